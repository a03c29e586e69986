"""Who is who in the join library: which outline or group each row is, and whether it is still current."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from secrets import token_hex

import numpy as np

from estampage.exchange.atomic import replacing
from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import ITEM_TYPES
from estampage.joins.ranking.traits import TRAITS

ROW = np.dtype(
    [
        ("source", "S16"),  # A hash of all that the piece was made from.
        ("scan", "S16"),  # For a group: that of its first member, whose frame it has.
        ("outline", "<i4"),  # For a group: -1.
        ("since", "<i4"),  # The epoch since which the row has been searchable; 0 while it is not.
        # Numbers that stand for texts, 0 for none.
        ("fragment", "<i4"),
        ("side", "<i4"),
        ("batch", "<i4"),  # Only of photographs without a scale.
        ("book", "<i4"),
        ("traits", "<i4", len(TRAITS)),
    ]
)
MEMBER = np.dtype([("group", "<i4"), ("row", "<i4"), ("pose", "<f8", 3)])


@dataclass(eq=False)
class LibraryRows:
    """Rows are only ever added, so stored candidates can name pieces by row."""

    token: np.ndarray = field(default_factory=lambda: np.array(token_hex(8)))
    """Names this library among those that the cache has had."""
    revision: np.ndarray = field(default_factory=lambda: np.array(""))
    """The state of the collection that the roster describes."""
    epoch: np.ndarray = field(default_factory=lambda: np.array(0))
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, ROW))
    members: np.ndarray = field(default_factory=lambda: np.empty(0, MEMBER))
    texts: np.ndarray = field(default_factory=lambda: np.array([""]))
    lengths: np.ndarray = field(default_factory=lambda: np.zeros(len(ITEM_TYPES), np.int64))
    """How many items of each of the library's files are complete."""

    @classmethod
    def load(cls, folder: Path) -> "LibraryRows":
        if not (folder / "roster.npz").exists():
            return cls()
        with np.load(folder / "roster.npz") as stored:
            return cls(**stored)

    def save(self, folder: Path) -> None:
        with replacing(folder / "roster.npz") as draft, draft.open("wb") as file:
            np.savez(file, **{one.name: getattr(self, one.name) for one in fields(self)})

    @property
    def current(self) -> np.ndarray:
        return self.rows["since"] > 0

    def shared_numbers(self, representatives: Mapping[str, str]) -> np.ndarray:
        """For the number of each fragment, the number of the one that stands for it."""
        table = np.arange(len(self.texts))
        for id_, representative in representatives.items():
            if min(self.number_of(id_), self.number_of(representative)) > 0:
                table[self.number_of(id_)] = self.number_of(representative)
        return table

    def number_of(self, text: str) -> int:
        """The number that stands for a text, or -1."""
        return self._numbers.get(text, -1)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.texts.tolist())}

    def members_of(self, row: int) -> list[tuple[int, Pose]]:
        """The rows of a group's pieces with their poses in it. A single piece is its own member."""
        if self.rows["outline"][row] >= 0:
            return [(row, Pose())]
        return [(int(one["row"]), Pose(*one["pose"])) for one in self.members[self.members["group"] == row]]

    def scan_key(self, row: int) -> str:
        return str(self.rows["scan"][row].decode())

    def place_of(self, key: str) -> tuple[int, Pose] | None:
        """The current row that holds a scan's largest outline, and the scan's pose in it."""
        own = np.flatnonzero((self.rows["scan"] == key.encode()) & (self.rows["outline"] == 0))
        holders = np.concatenate([own, self.members["group"][np.isin(self.members["row"], own)]])
        places = (
            (row, pose)
            for row in holders[self.current[holders]].tolist()
            for member, pose in self.members_of(row)
            if member in own
        )
        return next(places, None)

    def rows_where(self, column: str, text: str, *, current: bool = True) -> np.ndarray:
        """Which rows, or which `current` ones, have this value themselves, or in a member."""
        chosen = self.rows[column] == self.number_of(text)
        chosen[self.members["group"][chosen[self.members["row"]]]] = True
        return chosen & self.current if current else chosen

    def partners_of(self, row: int) -> np.ndarray:
        """Which rows may be proposed for this one: not its own fragment, its other side or another scale."""
        rows, own = self.rows, self.rows[row]
        allowed = self.current & (rows["fragment"] != own["fragment"]) & (rows["batch"] == own["batch"])
        return allowed & ((rows["side"] == own["side"]) | (rows["side"] == 0) | (own["side"] == 0))
