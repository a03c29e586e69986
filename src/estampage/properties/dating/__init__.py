"""Telling a piece's script group and period from its writing: the wording, the forms, the size, the cut."""

from estampage.models import fingerprint, shipped

TEXTS_MODEL, FORMS_MODEL = shipped("dating_texts.npz"), shipped("dating_forms.npz")
VERSION = 2
"""Raise it when the code changes an estimate."""


def dating_stamp() -> str:
    """Return a stamp of the code and the shipped models."""
    return f"{VERSION} {fingerprint(TEXTS_MODEL)} {fingerprint(FORMS_MODEL)}"
