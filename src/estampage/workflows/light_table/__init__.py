"""Pieces that a person lays out by hand."""
