"""Many pieces in a few flat arrays, which can be mapped from disk."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import cv2
import numpy as np

from estampage.joins.pieces import Piece

PIECE = np.dtype(
    [
        ("points", "<i8"),
        ("bytes", "<i8"),
        ("ink_bytes", "<i8"),
        ("corner_mm", "<f8", 2),
        ("photograph", "?"),
        ("rim_checked", "?"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class PackedPieces:
    """Pieces are known by their row. Each array holds all the pieces' items end to end."""

    pieces: np.ndarray
    rings_mm: np.ndarray
    searchable: np.ndarray
    inks: np.ndarray
    """For each piece a JPEG file of its ink and, for a photograph, a PNG file of its colour."""

    ITEM_TYPES: ClassVar[dict[str, np.dtype]] = {
        "pieces": PIECE,
        "rings_mm": np.dtype(("<f4", 2)),
        "searchable": np.dtype(bool),
        "inks": np.dtype("u1"),
    }

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each piece's ring starts, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.pieces["points"])])

    @cached_property
    def _ink_starts(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.pieces["bytes"])])

    def __len__(self) -> int:
        return len(self.pieces)

    @staticmethod
    def pack(piece: Piece) -> "PackedPieces":
        files = [cv2.imencode(".jpg", piece.ink, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].ravel()]
        if piece.colour is not None:
            files.append(cv2.imencode(".png", piece.colour)[1].ravel())
        entry = np.zeros(1, PIECE)
        entry[0] = (
            len(piece.ring_mm),
            sum(map(len, files)),
            len(files[0]),
            piece.corner_mm,
            len(files) > 1,
            piece.rim_checked,
        )
        return PackedPieces(entry, piece.ring_mm, piece.searchable, np.concatenate(files))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays = (
            np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)], dtype=kind.base)
            for name, kind in cls.ITEM_TYPES.items()
        )
        return cls(*arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def ring_mm(self, row: int) -> np.ndarray:
        return self.rings_mm[self.starts[row] : self.starts[row + 1]]

    def piece(self, row: int) -> Piece:
        entry = self.pieces[row]
        ink, colour = np.split(
            self.inks[self._ink_starts[row] : self._ink_starts[row + 1]], [entry["ink_bytes"]]
        )
        return Piece(
            self.ring_mm(row),
            cv2.imdecode(ink, cv2.IMREAD_GRAYSCALE),
            entry["corner_mm"],
            self.searchable[self.starts[row] : self.starts[row + 1]],
            cv2.imdecode(colour, cv2.IMREAD_COLOR) if entry["photograph"] else None,
            bool(entry["rim_checked"]),
        )
