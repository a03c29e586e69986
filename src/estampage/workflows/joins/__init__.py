"""The jobs around joins: searching, deciding, grouping and showing."""
