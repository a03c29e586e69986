"""What reading a scan gives: its signs, and the inscriptions that they form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Literal

import numpy as np

from estampage.texts.order import Direction, direction_of
from estampage.texts.transcription import GAP, LOST_SIGN, is_crack_note

if TYPE_CHECKING:  # They bring SciPy, which a search of texts does not need.
    from estampage.signs.catalogue import Polygon
    from estampage.signs.identification import Candidate

ReadBy = Literal["person", "transcription", "machine", "machine: broken", "machine: unlike the catalogue"]
READ_THOUGH_BROKEN = 0.35
"""The least belief at which the machine gives its reading of a broken sign."""
NO_EXAMPLE = -1
"""The `example` of a candidate from the shipped classes, which have no pictures."""


@dataclass(frozen=True)
class ScanSign:
    """One sign on a scan, in the original's pixels."""

    id: str
    polygon_px: "Polygon"
    corrected: bool = False
    """A person drew, moved, ordered or labelled it."""
    confirmed: str = ""
    """The label that a person gave, which need not be in the catalogue."""
    line: int = 0
    """Its inscription, or in other scripts its column or block, from 0."""
    candidates: tuple["Candidate", ...] = ()
    unfamiliar: bool = False
    broken: bool = False
    """Part of it is lost, or it may be only damage. The machine then gives no reading but a likely one."""
    ordered: bool = False
    """A person made its inscription what it is."""
    typed: str = ""
    """The sign of the fragment's transcription that was aligned with it."""
    typed_at: tuple[int, ...] = ()
    """Which typed inscription that is in, and then its place there: several for a ligature."""
    gap_before: bool = False
    gap_after: bool = False
    """Its inscription runs off the edge there. Only the last sign has a gap after it."""

    @property
    def box_px(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*self.polygon_px, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def read_by(self) -> ReadBy:
        if self.confirmed or self.typed:
            return "person" if self.confirmed else "transcription"
        if self.broken and not (self.candidates and self.candidates[0].score >= math.log(READ_THOUGH_BROKEN)):
            return "machine: broken"
        return "machine: unlike the catalogue" if self.unfamiliar else "machine"

    @property
    def is_guessed(self) -> bool:
        """Whether the machine labels it. For a sign unlike the catalogue, the belief must pass a half."""
        if not self.candidates or self.read_by not in ("machine", "machine: unlike the catalogue"):
            return False
        return not self.unfamiliar or math.exp(self.candidates[0].score) > 0.5

    @property
    def label(self) -> str:
        """The person's label, else the transcription's, else the machine's if it ventures one."""
        if self.is_guessed:
            return self.candidates[0].label
        return self.confirmed or self.typed

    @property
    def belief(self) -> float:
        """How likely the label is to be right: 1 unless it is the machine's, and 0 if there is none."""
        if self.is_guessed:
            return math.exp(self.candidates[0].score)
        return float(bool(self.label))

    @property
    def written(self) -> str:
        """The label, with `?` after it if it is the machine's. `□` is a sign that has none."""
        return self.confirmed or self.typed or (f"{self.label}?" if self.label else LOST_SIGN)


@dataclass(frozen=True)
class Inscription:
    """One sentence on a scan, or in other scripts one column or block. Its signs are in reading order."""

    number: int
    """From 1."""
    signs: tuple[ScanSign, ...]

    @property
    def words(self) -> list[tuple[str, ScanSign | None]]:
        """Each sign as it is written, and `…` with no sign where the text runs off the edge."""
        gap = [(GAP, None)]
        return [
            word
            for sign in self.signs
            for word in (*gap * sign.gap_before, (sign.written, sign), *gap * sign.gap_after)
        ]

    @property
    def text(self) -> str:
        return " ".join(word for word, _ in self.words)

    @property
    def direction(self) -> Direction:
        return direction_of(boxes_of(self.signs))

    @property
    def is_crack_note(self) -> bool:
        """Whether it is only crack numbers (兆序) or notes on cracks (兆辭)."""
        return is_crack_note(sign.label or LOST_SIGN for sign in self.signs)

    @property
    def ordered_by(self) -> Literal["person", "transcription", "machine"]:
        if self.signs[0].ordered:
            return "person"
        return "transcription" if any(sign.typed for sign in self.signs) else "machine"


def boxes_of(signs: Sequence[ScanSign]) -> np.ndarray:
    return np.array([sign.box_px for sign in signs], float).reshape(-1, 4)


def inscriptions_of(signs: Sequence[ScanSign]) -> list[Inscription]:
    """The inscriptions of a scan's signs, which are in reading order."""
    return [Inscription(line + 1, tuple(own)) for line, own in groupby(signs, key=lambda sign: sign.line)]


def transcription(signs: Sequence[ScanSign]) -> str:
    """The draft, with a line for each inscription."""
    return "\n".join(one.text for one in inscriptions_of(signs))
