"""Reading the sets that the shipped join models are trained on."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging.folders import find_pictures
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.opening import open_picture
from estampage.joins.pieces import Piece
from estampage.parallel import map_blocks
from estampage.training.joins.material import Bone, Placed, piece_of

RUBBINGS_DPI = 300
PHOTOGRAPHS_DPI = 100
BETWEEN_PARTS_MM = 8
ASIDE = (2, 5, 8)
"""The last digits of the numbers of the bones that the networks do not see."""


@dataclass(frozen=True)
class Bones:
    """Real material: shells in pieces, single rubbings, and single photographs. A bone may be empty."""

    shells: Sequence[Bone]
    rubbings: Sequence[Bone]
    photographs: Sequence[Bone] = ()

    def split(self) -> tuple["Bones", "Bones"]:
        """Seven in ten for the networks, and the rest for the ranker, which must meet unseen seams."""

        def part(aside: bool) -> Bones:
            return Bones(
                *(
                    [bone for number, bone in enumerate(bones) if bone and (number % 10 in ASIDE) == aside]
                    for bones in (self.shells, self.rubbings, self.photographs)
                )
            )

        return part(False), part(True)


def held_out_rubbings(data: Path) -> set[str]:
    """The names of the `rubbings` that test sets were made from. No model may learn from them."""
    names = {path.stem for path in (data / "rubbings").glob("h05*")}
    names |= {path.stem for path in (data / "boxes").glob("*")}
    if (published := data / "joins/published/joins.csv").exists():
        names |= {row["source"].partition(":")[2] for row in read_table(published, required=("source",))}
    return names


def read_bones(data: Path, *, every: int = 1) -> Bones:
    """Read `every` so many of `joins/shells-train`, `rubbings` and `photos-train`. Test bones stay empty."""
    left_out = held_out_rubbings(data)

    def rubbing(path: Path) -> Bone:
        return _alone(None if path.stem in left_out else piece_of(open_picture(path).grey, RUBBINGS_DPI))

    def photograph(path: Path) -> Bone:
        picture = open_picture(path)
        return _alone(piece_of(picture.grey, PHOTOGRAPHS_DPI, picture.colour))

    return Bones(
        _read_shells(data / "joins/shells-train", every),
        list(map_blocks(rubbing, find_pictures(data / "rubbings")[::every])),
        list(map_blocks(photograph, find_pictures(data / "photos-train")[::every])),
    )


def _alone(piece: Piece | None) -> Bone:
    return [Placed(piece, Pose())] if piece else []


def _read_shells(folder: Path, every: int) -> list[Bone]:
    rows = {row["id"]: row for row in read_table(folder / "catalogue.csv", required=("file", "id", "dpi"))}
    sources: dict[str, list[tuple[str, str, np.ndarray]]] = defaultdict(list)
    for row in read_table(folder / "joins.csv", required=("a", "b", "source", "b_to_a")):
        b_to_a = np.array([*json.loads(row["b_to_a"]), 0, 0, 1]).reshape(3, 3)
        b_to_a[:2, 2] *= MM_PER_INCH / float(rows[row["a"]]["dpi"])
        sources[row["source"]] += [(row["a"], row["b"], b_to_a), (row["b"], row["a"], np.linalg.inv(b_to_a))]

    chosen = [links for _, links in sorted(sources.items())][::every]
    ids = sorted({a for links in chosen for a, _, _ in links})
    found = map_blocks(
        lambda id_: piece_of(open_picture(rows[id_].path("file")).grey, float(rows[id_]["dpi"])), ids
    )
    pieces = dict(zip(ids, found, strict=True))
    shells = []
    for links in chosen:
        parts = [
            [_placed(piece, matrix) for id_, matrix in part.items() if (piece := pieces[id_])]
            for part in _touching_parts(links)
        ]
        shells.append(_side_by_side(parts))
    return shells


def _placed(piece: Piece, matrix: np.ndarray) -> Placed:
    return Placed(piece, Pose.fit(piece.ring_mm, piece.ring_mm @ matrix[:2, :2].T + matrix[:2, 2]))


def _touching_parts(links: list[tuple[str, str, np.ndarray]]) -> list[dict[str, np.ndarray]]:
    """For each part of a shell whose pieces hang together, their matrices into one frame."""
    parts: list[dict[str, np.ndarray]] = []
    for first, _, _ in links:
        if any(first in part for part in parts):
            continue
        parts.append(placed := {first: np.eye(3)})
        while reached := {b: placed[a] @ b_to_a for a, b, b_to_a in links if a in placed and b not in placed}:
            placed |= reached
    return parts


def _side_by_side(parts: list[Bone]) -> Bone:
    shell, left_mm = [], 0.0
    for part in filter(None, parts):
        points = np.vstack([one.pose.apply(one.piece.ring_mm) for one in part])
        moved = Pose(0, left_mm - points[:, 0].min(), -points[:, 1].min())
        shell += [Placed(one.piece, moved @ one.pose) for one in part]
        left_mm += np.ptp(points[:, 0]) + BETWEEN_PARTS_MM
    return shell
