"""Finding signs on a page, and ranking the labels of a sign catalogue for each."""
