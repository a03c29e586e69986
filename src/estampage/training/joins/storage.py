"""Bones on disk between the stages of training, their pictures as JPEG."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from estampage.exchange.atomic import replacing
from estampage.imaging.geometry import Pose
from estampage.joins.edges.packed import PackedPieces
from estampage.training.joins.material import Bone, Placed


def save_bones(path: Path, bones: Sequence[Bone]) -> None:
    placed = [one for bone in bones for one in bone]
    packed = PackedPieces.joined([PackedPieces.pack(one.piece) for one in placed])
    path.parent.mkdir(parents=True, exist_ok=True)
    sizes, poses = [len(bone) for bone in bones], [astuple(one.pose) for one in placed]
    arrays = {"sizes": sizes, "poses": poses, "sheets": [one.sheet for one in placed], **packed.arrays()}
    with replacing(path.with_suffix(".npz")) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def load_bones(path: Path) -> list[Bone]:
    with np.load(path.with_suffix(".npz")) as stored:
        arrays = dict(stored)
    sizes, poses, sheets = (arrays.pop(name).tolist() for name in ("sizes", "poses", "sheets"))
    packed = PackedPieces(**arrays)
    placed = (Placed(packed.piece(row), Pose(*pose), sheets[row]) for row, pose in enumerate(poses))
    return [[next(placed) for _ in range(size)] for size in sizes]
