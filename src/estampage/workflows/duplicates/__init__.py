"""The jobs around duplicates: searching, deciding and showing."""
