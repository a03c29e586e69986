"""Many texts as flat arrays, which a search can pass over in milliseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from estampage.spelling import Variants, codes_of, shipped_variants
from estampage.texts.formula import Heading, heading_of
from estampage.texts.transcription import GAP, LOST_SIGN, TypedSign, parse_inscription

SIGN = np.dtype([("code", "<i4"), ("gloss", "<i4"), ("belief", "<f4"), ("box_mm", "<f4", 4)])
"""`belief` is how sure the reading is. `box_mm` is NaN where the sign is unplaced."""
LINE = np.dtype(
    [
        ("signs", "<i4"),
        ("bytes", "<i4"),
        ("typed", "?"),
        ("searched", "?"),
        *((name, "<i4") for name in Heading._fields),
    ]
)
ARRAYS = {"line_counts": np.dtype("<i4"), "lines": LINE, "signs": SIGN, "utf8": np.dtype("u1")}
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


class CodedSign(NamedTuple):
    """A sign as a corpus keeps it. A ligature gives several, with one `place` among the parsed signs."""

    code: int
    gloss: int
    """The code of its gloss, or else its own."""
    place: int
    typed: TypedSign


def coded_signs(text: str) -> list[CodedSign]:
    """Parse an inscription into the signs that a corpus keeps."""
    coded = []
    for place, sign in enumerate(parse_inscription(text).signs):
        codes = codes_of(sign.label)
        for code, gloss in zip_longest(codes, codes_of(sign.gloss) if sign.gloss else codes):
            coded.append(CodedSign(code or codes[-1], gloss or code, place, sign))
    return coded


def formula_input(signs: Sequence[CodedSign]) -> tuple[str, int]:
    """Write the signs one character each, as their glosses read them, and count those typed as cracks."""
    words = "".join(chr(sign.gloss) if sign.gloss < 0x110000 else "〓" for sign in signs)
    return words, next(
        (len(signs) - place for place, one in enumerate(signs) if one.typed.state == "crack"), 0
    )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pieces, each with some lines, each with some signs. A piece is known by its place."""

    line_counts: np.ndarray
    lines: np.ndarray
    signs: np.ndarray
    utf8: np.ndarray
    variants: Variants = field(default_factory=shipped_variants)

    @classmethod
    def of(cls, pieces: Iterable[Sequence[Line]]) -> "Corpus":
        counts, (lines, signs, utf8) = [], (bytearray() for _ in range(3))
        for piece in pieces:
            counts.append(len(piece))
            for line in piece:
                boxes, beliefs = line.boxes_mm or {}, line.beliefs or {}
                coded = coded_signs(line.text)
                own = [
                    (code, gloss, beliefs.get(place, _BELIEF[sign.state]), boxes.get(place, UNPLACED))
                    for code, gloss, place, sign in coded
                ]
                text, heading = line.text.encode(errors="replace"), heading_of(*formula_input(coded))
                signs += np.array(own, SIGN).tobytes()
                lines += np.array((len(own), len(text), line.typed, line.searched, *heading), LINE).tobytes()
                utf8 += text
        return cls.from_buffers(
            [np.array(counts, "<i4").tobytes(), *(memoryview(one) for one in (lines, signs, utf8))]
        )

    @classmethod
    def from_buffers(cls, buffers: Iterable[bytes | memoryview]) -> "Corpus":
        """From the bytes of `arrays`, in order."""
        counts, lines, signs, utf8 = map(np.frombuffer, buffers, ARRAYS.values())
        return cls(counts, lines, signs, utf8)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ARRAYS}

    def __len__(self) -> int:
        return len(self.line_counts)

    def __add__(self, other: "Corpus") -> "Corpus":
        counts, lines, signs, utf8 = (
            np.concatenate([getattr(self, name), getattr(other, name)]) for name in ARRAYS
        )
        return Corpus(counts, lines, signs, utf8, self.variants)

    def with_empty_piece(self) -> "Corpus":
        return replace(self, line_counts=np.append(self.line_counts, 0))

    def take(self, pieces: np.ndarray) -> "Corpus":
        """A corpus of these pieces, in this order."""
        # Most pieces keep their neighbours, so whole runs of them are copied.
        firsts, lasts = pieces[np.diff(pieces, prepend=-2) != 1], pieces[np.diff(pieces, append=-2) != 1]
        lines = self.first_lines[np.column_stack([firsts, lasts + 1])]

        def copied(array: np.ndarray, bounds: np.ndarray) -> np.ndarray:
            return np.concatenate([array[:0], *(array[start:end] for start, end in bounds.tolist())])

        signs, utf8 = copied(self.signs, self.first_signs[lines]), copied(self.utf8, self._first_bytes[lines])
        return Corpus(self.line_counts[pieces], copied(self.lines, lines), signs, utf8, self.variants)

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
        words = np.stack([self.signs["code"], self.signs["gloss"]])
        varied = np.isin(words, list(self.variants.words))
        codes, places = np.unique(words[varied], return_inverse=True)
        words[varied] = np.array([self.variants.words[code] for code in codes.tolist()], np.int32)[places]
        return words

    @cached_property
    def in_sentence(self) -> np.ndarray:
        """For each sign, whether it comes before its line's crack numbers."""
        ends = self.first_signs[1:] - self.lines["cracks"]
        return np.arange(len(self.signs)) < ends[self.line_of_sign]

    def lines_of(self, piece: int) -> range:
        return range(*self.first_lines[piece : piece + 2])

    def text(self, line: int) -> str:
        return self.utf8[self._first_bytes[line] : self._first_bytes[line + 1]].tobytes().decode()


def spans(starts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The indices from `starts[i]` up to `starts[i + 1]`, for each chosen i in turn."""
    lengths = starts[chosen + 1] - starts[chosen]
    return np.repeat(starts[chosen] - _starts(lengths)[:-1], lengths) + np.arange(lengths.sum())


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
