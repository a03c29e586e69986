"""A catalogue page: its pieces, its printed numbers, and which number is whose."""
