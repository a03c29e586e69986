"""What is written on the fragments: transcriptions, searches and text as evidence of a join."""
