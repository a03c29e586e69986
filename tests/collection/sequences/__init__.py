"""The parts of the state machine that `test_sequences.py` runs."""
