"""Many encoded pieces, packed into a few flat arrays that can be mapped from disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from estampage.joins.edges.encoder import CODE_SIZE, CODE_STEP, encode_edge
from estampage.joins.edges.features import SURFACE_SIZE, measure_edge
from estampage.joins.models import JoinModels
from estampage.joins.pieces import Piece

LIBRARY_VERSION = 2
PIECE = np.dtype(
    [
        ("points", "<i8"),
        ("bytes", "<i8"),
        ("corner_mm", "<f8", 2),
        ("surface", "<f4", SURFACE_SIZE),
        ("photograph", "?"),
    ],
    align=True,
)
ITEM_TYPES = {
    "pieces": PIECE,
    "rings_mm": np.dtype(("<f4", 2)),
    "searchable": np.dtype(bool),
    "codes": np.dtype(("i1", CODE_SIZE)),
    "bias": np.dtype("<f4"),
    "inks": np.dtype("u1"),
}


@dataclass(frozen=True, eq=False)
class Library:
    """Pieces are known by their row. Each array holds all the pieces' items end to end."""

    pieces: np.ndarray
    rings_mm: np.ndarray
    searchable: np.ndarray
    codes: np.ndarray
    bias: np.ndarray
    inks: np.ndarray
    """JPEG files."""

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each piece's ring starts, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.pieces["points"])])

    @cached_property
    def _ink_starts(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.pieces["bytes"])])

    def __len__(self) -> int:
        return len(self.pieces)

    @classmethod
    def of(cls, piece: Piece, models: JoinModels | Path) -> "Library":
        """A library of one piece."""
        features = measure_edge(piece)
        edge = encode_edge(
            features.along, piece.searchable, models if isinstance(models, Path) else models.encoder
        )
        ink = cv2.imencode(".jpg", piece.ink, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].ravel()
        entry = np.array(
            [(len(piece.ring_mm), len(ink), piece.corner_mm, features.surface, piece.colour is not None)],
            PIECE,
        )
        return cls(entry, piece.ring_mm, piece.searchable, edge.codes, edge.bias, ink)

    @classmethod
    def joined(cls, parts: Sequence["Library"]) -> "Library":
        arrays = (
            np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)])
            for name, kind in ITEM_TYPES.items()
        )
        return cls(*arrays)

    def ring_mm(self, row: int) -> np.ndarray:
        return self.rings_mm[self.starts[row] : self.starts[row + 1]]

    def code_rows(self, row: int) -> slice:
        return slice(self.starts[row] // CODE_STEP, self.starts[row + 1] // CODE_STEP)

    def piece(self, row: int) -> Piece:
        ink = cv2.imdecode(self.inks[self._ink_starts[row] : self._ink_starts[row + 1]], cv2.IMREAD_GRAYSCALE)
        searchable = self.searchable[self.starts[row] : self.starts[row + 1]]
        return Piece(
            self.ring_mm(row),
            ink,
            self.pieces["corner_mm"][row],
            searchable,
            ink if self.pieces["photograph"][row] else None,
        )
