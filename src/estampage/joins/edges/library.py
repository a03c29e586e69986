"""Many encoded pieces: all that the search needs of each, in flat arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from estampage.imaging.geometry import Outline
from estampage.joins.edges.encoder import CODE_SIZE, CODE_STEP, EdgeCodes, encode_edge, interleaved
from estampage.joins.edges.features import measure_edge
from estampage.joins.edges.margins import MARGIN_SIZE, SAMPLES_PER_POINT, describe_margin, margin_band
from estampage.joins.edges.marks import FAINT, find_marks
from estampage.joins.edges.natural import rim_probability
from estampage.joins.edges.packed import PackedPieces
from estampage.joins.edges.paint import PAINT_LINE, find_paint_lines
from estampage.joins.edges.traits import COLOUR_DEPTHS_MM, TRAITS, edge_colours, measure_traits
from estampage.joins.models import JoinModels
from estampage.joins.pieces import Piece
from estampage.mapped import release_pages
from estampage.properties.shell_place import SHELL_PLACE

LIBRARY_VERSION = 9
"""Raise it whenever what is stored for a piece changes."""
LARGEST_FILL = 1.15
"""Two rubbings differ, so a piece may seem so many times as large as the hole that it fills."""
ITEM_TYPES = PackedPieces.ITEM_TYPES | {
    "traits": TRAITS,
    "codes": np.dtype(("i1", CODE_SIZE)),
    "bias": np.dtype("<f4"),
    "odd_codes": np.dtype(("i1", CODE_SIZE)),
    "odd_bias": np.dtype("<f4"),
    "margins": np.dtype(("i1", MARGIN_SIZE)),
    "marks": np.dtype("u1"),
    "colours": np.dtype(("u1", (len(COLOUR_DEPTHS_MM), 3))),
    "paint_lines": PAINT_LINE,
    "shell_places": SHELL_PLACE,
}
"""The type of one item of each of a library's arrays, in their order."""


@dataclass(frozen=True, eq=False)
class Library(PackedPieces):
    """Pieces with their descriptions."""

    traits: np.ndarray
    """One for each piece."""
    codes: np.ndarray
    """With `bias`: one for every `CODE_STEP` ring points."""
    bias: np.ndarray
    odd_codes: np.ndarray
    """With `odd_bias`: for the points between. Only a query needs them, and no index holds them."""
    odd_bias: np.ndarray
    margins: np.ndarray
    """`SAMPLES_PER_POINT` for each ring point."""
    marks: np.ndarray
    """As many. A photograph's are all `FAINT`, which says nothing."""
    colours: np.ndarray
    """One for each ring point."""
    paint_lines: np.ndarray
    """As many for each piece as its traits say."""
    shell_places: np.ndarray
    """One for each piece. A hole has that of the piece around it. Blank until a workflow fills it in."""

    ITEM_TYPES: ClassVar[dict[str, np.dtype]] = ITEM_TYPES

    @classmethod
    def of(cls, piece: Piece, models: JoinModels) -> "Library":
        """A library of one piece."""
        features = measure_edge(piece)
        even, odd = (encode_edge(features.along, piece.searchable, models.encoder, first=n) for n in (0, 1))
        guessed = piece.colour is None and not piece.rim_checked
        rim = rim_probability(features.along, models.rim) if guessed else np.zeros(len(features.along))
        traits = measure_traits(piece, features)
        paint_lines = find_paint_lines(piece, traits["ground"][0])
        traits["paint_lines"] = len(paint_lines)
        band = margin_band(piece)
        return cls(
            **cls.pack(piece).arrays(),
            traits=traits,
            codes=even.codes,
            bias=even.bias,
            odd_codes=odd.codes,
            odd_bias=odd.bias,
            margins=describe_margin(piece, band, features, rim, models.strokes),
            marks=find_marks(band) if piece.colour is None else np.full(len(rim), FAINT, np.uint8),
            colours=edge_colours(piece),
            paint_lines=paint_lines,
            shell_places=np.zeros(1, SHELL_PLACE),
        )

    @cached_property
    def paint_starts(self) -> np.ndarray:
        """Where each piece's `paint_lines` start, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.traits["paint_lines"])])

    @cached_property
    def is_hole(self) -> np.ndarray:
        """For each row: whether it is a hole, of the last row before it that is none."""
        return np.asarray(self.traits["ring_mm2"] < 0)

    def with_holes(self, row: int) -> range:
        """Return the row of a piece and those of its holes, given any one of them."""
        first, end = row, row + 1
        while self.is_hole[first]:
            first -= 1
        while end < len(self) and self.is_hole[end]:
            end += 1
        return range(first, end)

    def outline(self, row: int) -> Outline:
        """Return the smoothed outline, holes and all, of the piece that a row belongs to."""
        edge, *holes = map(self.ring_mm, self.with_holes(row))
        return Outline(edge, tuple(holes))

    @cached_property
    def _sizes_mm2(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the room that it needs and the room that it has. A hole fits in no other hole."""
        areas_mm2 = self.traits["ring_mm2"]
        return np.where(self.is_hole, np.inf, areas_mm2), np.where(
            self.is_hole, -LARGEST_FILL * areas_mm2, np.inf
        )

    def fitting(self, own: "Library", row: int) -> np.ndarray:
        """Mark the rows that have room for a row of `own`, and that it has room for."""
        (needs, has), (own_needs, own_has) = self._sizes_mm2, own._sizes_mm2
        return np.asarray(needs <= own_has[row] if own.is_hole[row] else own_needs[row] <= has)

    def release_pages(self) -> None:
        """Let go of the arrays that a query reads little of. Over a whole search it would add up to all."""
        for array in (self.inks, self.odd_codes, self.margins, self.colours):
            release_pages(array)

    def paint_of(self, row: int) -> np.ndarray:
        return self.paint_lines[self.paint_starts[row] : self.paint_starts[row + 1]]

    def edge_codes(self, row: int) -> EdgeCodes:
        """For every point of a piece's ring."""
        own = slice(self.starts[row] // CODE_STEP, self.starts[row + 1] // CODE_STEP)
        return interleaved(
            EdgeCodes(self.codes[own], self.bias[own]), EdgeCodes(self.odd_codes[own], self.odd_bias[own])
        )

    def margin(self, row: int) -> np.ndarray:
        return self.margins[SAMPLES_PER_POINT * self.starts[row] : SAMPLES_PER_POINT * self.starts[row + 1]]

    def marks_of(self, row: int) -> np.ndarray:
        return self.marks[SAMPLES_PER_POINT * self.starts[row] : SAMPLES_PER_POINT * self.starts[row + 1]]
