"""Which real pictures the models may learn from, and the prints made of each."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging.folders import find_pictures
from estampage.training.duplicates.reprints import Original, Reprint, inscribe, reprint, take_apart
from estampage.training.joins.material import Bone
from estampage.training.joins.remaking import assemble

LARGEST_PX = 900


def split_rubbings(data: Path) -> tuple[list[Path], list[Path]]:
    """Those to learn from, and the third kept for measuring. Bones of the listed pairs are in neither."""
    listed = read_table(data / "duplicates" / "rubbings" / "duplicates.csv", required=("a", "b"))
    tested = {_number(row[column]) for row in listed for column in "ab"}
    paths = [path for path in find_pictures(data / "rubbings") if _number(path.stem) not in tested]
    kept = {path for path in paths if zlib.crc32(_number(path.stem).encode()) % 3 == 0}
    return [path for path in paths if path not in kept], [path for path in paths if path in kept]


def learnable_rubbings(data: Path) -> list[Path]:
    """The first part of the split, less the bones that the tests of joins and signs were cut from."""
    tested = ("h05", *(_number(path.stem) for path in find_pictures(data / "boxes")))
    return [path for path in split_rubbings(data)[0] if not path.stem.startswith(tested)]


def large_shell_pieces(data: Path) -> list[Path]:
    """Pieces of plastrons, whose signs are small and crossed by cracks."""
    return sorted(
        find_pictures(data / "joins" / "shells-train" / "images"), key=lambda path: -path.stat().st_size
    )[:400]


def whole_shells(shells: Sequence[Bone], count: int) -> list[np.ndarray]:
    """The shells with most pieces, put together again. Any two share their midline and grooves."""
    rng = np.random.default_rng(0)
    return [255 - assemble(shell, rng).ink for shell in sorted(shells, key=len, reverse=True)[:count]]


def load_signs(data: Path) -> np.ndarray:
    return np.load(data / "signs" / "oracle-hand-copies.npz")["images"]


def three_prints(grey: np.ndarray, rng: np.random.Generator, signs: np.ndarray) -> list[Reprint]:
    """A rubbing, a hand copy, and either of them again, half of the time of a part only."""
    original = _original(grey)
    if original is None:
        return []
    if rng.random() < 0.55:
        original = inscribe(original, rng, signs)
    return [
        reprint(original, rng, drawn=False),
        reprint(original, rng, drawn=True),
        reprint(original, rng, drawn=rng.random() < 0.3, part=rng.random() < 0.5),
    ]


def look_alike(grey: np.ndarray, rng: np.random.Generator, signs: np.ndarray) -> list[Reprint]:
    """Another bone of this one's shape, or of its mirror image, as a reverse and any two plastrons are."""
    if (original := _original(grey)) is None:
        return []
    bone = original.bone[:, :: rng.choice([-1, 1])].copy()
    blank = Original(bone.astype(np.float32), bone, np.zeros_like(bone))
    return [reprint(inscribe(blank, rng, signs), rng, drawn=rng.random() < 0.4)]


def _original(grey: np.ndarray) -> Original | None:
    zoom = min(1.0, LARGEST_PX / max(grey.shape))
    return take_apart(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def _number(name: str) -> str:
    """Both sides of a bone go to the same side of the split."""
    return name.rstrip("ZFGJY")
