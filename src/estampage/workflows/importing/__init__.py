"""What other people decided or drew, laid beside a collection's own decisions."""
