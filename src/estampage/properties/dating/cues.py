"""One thing about a piece's writing that speaks for some script groups."""

from typing import Literal, NamedTuple

import numpy as np

from estampage.properties.clues import Excerpt


class Cue(NamedTuple):
    kind: Literal["wording", "form", "size", "cut"]
    scores: np.ndarray
    """What it adds to the log probability of each of `GROUPS`."""
    subject: str
    """The words, the sign, or the height in millimetres."""
    excerpts: tuple[Excerpt, ...] = ()
    form: str = ""
    """A key of `FORM_NAMES`."""
