"""Telling a piece's script group and period from its writing: the wording, the forms and the size."""
