"""Finding, reading, correcting and searching signs."""
