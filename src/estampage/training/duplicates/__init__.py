"""How the models for duplicates are made: `python -m estampage.training.duplicates --help`."""
