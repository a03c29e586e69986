"""Many texts as flat arrays, which a search can pass over in milliseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from estampage.spelling import codes_of, word_key
from estampage.texts.transcription import GAP, LOST_SIGN, TypedSign, parse_inscription

SIGN = np.dtype([("code", "<i4"), ("gloss", "<i4"), ("belief", "<f4"), ("box_mm", "<f4", 4)])
"""`belief` is how sure the reading is. `box_mm` is NaN where the sign is unplaced."""
LINE = np.dtype([("signs", "<i4"), ("bytes", "<i4"), ("typed", "?"), ("searched", "?")])
LOST_CODE, GAP_CODE = ord(LOST_SIGN), ord(GAP)
UNPLACED = (np.nan,) * 4
_BELIEF = {"read": 1.0, "crack": 1.0, "doubtful": 0.7, "restored": 0.0, "lost": 0.0, "gap": 0.0}

Box = tuple[float, float, float, float]


class Line(NamedTuple):
    """One inscription, typed or drafted. `boxes_mm` and `beliefs` go by the place of each parsed sign."""

    text: str
    typed: bool = True
    searched: bool = True
    """False where another scan of the fragment has the same line."""
    boxes_mm: dict[int, Box] | None = None
    beliefs: dict[int, float] | None = None


def as_words(codes: np.ndarray) -> np.ndarray:
    """The codes, with one for all the signs that write one word."""
    return np.where(codes == ord("㞢"), ord(word_key("㞢")), codes)


def coded_signs(text: str) -> list[tuple[int, int, TypedSign]]:
    """For each sign that a corpus keeps of a text: its code, its place among the parsed signs, and that."""
    signs = enumerate(parse_inscription(text).signs)
    return [(code, place, sign) for place, sign in signs for code in codes_of(sign.label)]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pieces, each with some lines, each with some signs. A piece is known by its place."""

    line_counts: np.ndarray
    lines: np.ndarray
    signs: np.ndarray
    utf8: np.ndarray

    @classmethod
    def of(cls, pieces: Iterable[Sequence[Line]]) -> "Corpus":
        counts, lines, signs, texts = [], [], [], []
        for piece in pieces:
            counts.append(len(piece))
            for line in piece:
                boxes, beliefs = line.boxes_mm or {}, line.beliefs or {}
                own = [
                    (
                        code,
                        codes_of(sign.gloss)[0] if sign.gloss else code,
                        beliefs.get(place, _BELIEF[sign.state]),
                        boxes.get(place, UNPLACED),
                    )
                    for code, place, sign in coded_signs(line.text)
                ]
                signs.append(np.array(own, SIGN).tobytes())
                texts.append(line.text.encode(errors="replace"))
                lines.append((len(own), len(texts[-1]), line.typed, line.searched))
        return cls(
            np.array(counts, "<i4"),
            np.array(lines, LINE),
            np.frombuffer(b"".join(signs), SIGN),
            np.frombuffer(b"".join(texts), np.uint8),
        )

    @classmethod
    def from_buffers(cls, buffers: Iterable[bytes | memoryview]) -> "Corpus":
        """From the bytes of `arrays`, in order."""
        types: list[np.dtype] = [np.dtype("<i4"), LINE, SIGN, np.dtype("u1")]
        return cls(*(np.frombuffer(buffer, type_) for buffer, type_ in zip(buffers, types, strict=True)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.line_counts)

    def __add__(self, other: "Corpus") -> "Corpus":
        return Corpus(*map(np.concatenate, zip(self.arrays().values(), other.arrays().values(), strict=True)))

    def with_empty_piece(self) -> "Corpus":
        return replace(self, line_counts=np.append(self.line_counts, 0))

    def take(self, pieces: np.ndarray) -> "Corpus":
        """A corpus of these pieces, in this order."""
        lines = spans(self.first_lines, pieces)
        signs, text = spans(self.first_signs, lines), spans(self._first_bytes, lines)
        return Corpus(self.line_counts[pieces], self.lines[lines], self.signs[signs], self.utf8[text])

    @cached_property
    def first_lines(self) -> np.ndarray:
        """Where each piece's lines start, and at the end their number."""
        return _starts(self.line_counts)

    @cached_property
    def first_signs(self) -> np.ndarray:
        """Where each line's signs start, and at the end their number."""
        return _starts(self.lines["signs"])

    @cached_property
    def _first_bytes(self) -> np.ndarray:
        return _starts(self.lines["bytes"])

    @cached_property
    def piece_of_line(self) -> np.ndarray:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.line_counts)

    @cached_property
    def line_of_sign(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lines), dtype=np.int32), self.lines["signs"])

    @cached_property
    def words(self) -> np.ndarray:
        """(2, signs): the word of each sign, and of its gloss."""
        return as_words(np.stack([self.signs["code"], self.signs["gloss"]]))

    def text(self, line: int) -> str:
        return self.utf8[self._first_bytes[line] : self._first_bytes[line + 1]].tobytes().decode()


def spans(starts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The indices from `starts[i]` up to `starts[i + 1]`, for each chosen i in turn."""
    lengths = starts[chosen + 1] - starts[chosen]
    return np.repeat(starts[chosen] - _starts(lengths)[:-1], lengths) + np.arange(lengths.sum())


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
