"""What the machine estimates a property from, and how it gives its reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np


class Excerpt(NamedTuple):
    """A part of a scan, to be shown beside a reason."""

    scan: str
    """The scan's key."""
    box_px: tuple[float, float, float, float]
    sign: str = ""
    """The id of the sign that it shows, if any."""


class Reason(NamedTuple):
    """One ground for an estimate, or against it."""

    words: str
    """In the reader's language."""
    log_odds: float
    """What it adds for the likeliest class against the others."""
    excerpts: tuple[Excerpt, ...] = ()


class SeenSign(NamedTuple):
    """A sign on a scan."""

    label: str
    """Empty if it is not read."""
    belief: float
    vector: "np.ndarray"
    """The shipped encoder's."""
    height_mm: float
    """0 if the sign is broken or the scan has no scale."""
    rubbed: bool
    """Whether the scan is a rubbing."""
    excerpt: Excerpt


@dataclass(frozen=True, eq=False)
class Writing:
    """All that is written on a fragment."""

    typed: Sequence[str] = ()
    """The typed inscriptions of every side."""
    drafted: Sequence[Sequence[SeenSign]] = ()
    """The inscriptions as they were read on the sides that have no typed text."""
    aligned: Sequence[Sequence[SeenSign]] = ()
    """Those on the other sides, whose wording `typed` gives better."""
    sure_scale: bool = True
    """False if nobody has given the scale of its scans."""

    @property
    def signs(self) -> list[SeenSign]:
        return [sign for line in (*self.drafted, *self.aligned) for sign in line]


class Clues(Protocol):
    """The clues of some fragments, under their keys. Each is fetched when it is first used."""

    @property
    def writing(self) -> Mapping[str, Writing]:
        """What is typed or was read. A blank piece has no entry."""

    @property
    def shell_places(self) -> Mapping[str, "np.void"]:
        """The `SHELL_PLACE` of the largest piece on a rubbing of the obverse, if there is one."""
