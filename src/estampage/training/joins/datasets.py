"""Reading the sets that the shipped join models are trained on."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.opening import find_pictures, open_picture
from estampage.parallel import map_blocks
from estampage.training.joins.material import Bone, Placed, piece_of

RUBBINGS_DPI = 300


@dataclass(frozen=True)
class Bones:
    """Real material: shells in pieces, and single rubbings."""

    shells: Sequence[Bone]
    rubbings: Sequence[Bone]

    def split(self) -> tuple["Bones", "Bones"]:
        """Seven in ten for the networks, and the rest for the ranker, which must meet unseen seams."""

        def part(aside: bool) -> Bones:
            shells, rubbings = (
                [bone for number, bone in enumerate(bones) if (number % 10 in (2, 5, 8)) == aside]
                for bones in (self.shells, self.rubbings)
            )
            return Bones(shells, rubbings)

        return part(False), part(True)


def read_bones(data: Path) -> Bones:
    """Read `joins/shells-train` and `rubbings`."""
    paths = find_pictures(data / "rubbings")
    pieces = map_blocks(lambda path: piece_of(open_picture(path).grey, RUBBINGS_DPI), paths)
    rubbings = [[Placed(piece, Pose())] for piece in pieces if piece]
    return Bones(_read_shells(data / "joins/shells-train"), rubbings)


def _read_shells(folder: Path) -> list[Bone]:
    rows = {row["id"]: row for row in read_table(folder / "catalogue.csv", required=("file", "id", "dpi"))}
    found = map_blocks(
        lambda row: piece_of(open_picture(row.path("file")).grey, float(row["dpi"])), rows.values()
    )
    pieces = dict(zip(rows, found, strict=True))
    sources: dict[str, list[tuple[str, str, np.ndarray]]] = defaultdict(list)
    for row in read_table(folder / "joins.csv", required=("a", "b", "source", "b_to_a")):
        b_to_a = np.array([*json.loads(row["b_to_a"]), 0, 0, 1]).reshape(3, 3)
        b_to_a[:2, 2] *= MM_PER_INCH / float(rows[row["a"]]["dpi"])
        sources[row["source"]] += [(row["a"], row["b"], b_to_a), (row["b"], row["a"], np.linalg.inv(b_to_a))]

    shells = []
    for _, links in sorted(sources.items()):
        shell = []
        for id_, matrix in _lay_out(links).items():
            if piece := pieces[id_]:
                ring = piece.ring_mm
                shell.append(Placed(piece, Pose.fit(ring, ring @ matrix[:2, :2].T + matrix[:2, 2])))
        shells.append(shell)
    return shells


def _lay_out(links: list[tuple[str, str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Each piece's matrix into one frame. Parts of a shell that do not touch are laid side by side."""
    placed: dict[str, np.ndarray] = {}
    parts = 0
    for first, _, _ in links:
        if first in placed:
            continue
        placed[first] = np.array([[1, 0, 300.0 * parts], [0, 1, 0], [0, 0, 1]])
        parts += 1
        while reached := {b: placed[a] @ b_to_a for a, b, b_to_a in links if a in placed and b not in placed}:
            placed |= reached
    return placed
