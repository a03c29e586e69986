"""Finding which fragments were one piece."""
