"""Joins that were known before the search: their lists, their poses, and the search measured by them."""
