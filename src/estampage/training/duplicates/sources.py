"""Which real pictures the models may learn from, and the prints made of each."""

import zlib
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.tables import read_table
from estampage.imaging.opening import find_pictures, open_picture
from estampage.training.duplicates.reprints import Original, Reprint, inscribe, reprint, take_apart

LARGEST_PX = 900


def split_rubbings(data: Path) -> tuple[list[Path], list[Path]]:
    """Those to learn from, and the third kept for measuring. Bones of the listed pairs are in neither."""
    listed = read_table(data / "duplicates" / "rubbings" / "duplicates.csv", required=("a", "b"))
    tested = {_number(row[column]) for row in listed for column in "ab"}
    paths = [path for path in find_pictures(data / "rubbings") if _number(path.stem) not in tested]
    kept = {path for path in paths if zlib.crc32(_number(path.stem).encode()) % 3 == 0}
    return [path for path in paths if path not in kept], [path for path in paths if path in kept]


def large_shell_pieces(data: Path) -> list[Path]:
    """Pieces of plastrons, whose signs are small and crossed by cracks."""
    return sorted(
        find_pictures(data / "joins" / "shells-train" / "images"), key=lambda path: -path.stat().st_size
    )[:400]


def load_signs(data: Path) -> np.ndarray:
    return np.load(data / "signs" / "oracle-hand-copies.npz")["images"]


def three_prints(path: Path, rng: np.random.Generator, signs: np.ndarray) -> list[Reprint]:
    """A rubbing, a hand copy, and either of them again, half of the time of a part only."""
    original = _original(path)
    if original is None:
        return []
    if rng.random() < 0.55:
        original = inscribe(original, rng, signs)
    return [
        reprint(original, rng, drawn=False),
        reprint(original, rng, drawn=True),
        reprint(original, rng, drawn=rng.random() < 0.3, part=rng.random() < 0.5),
    ]


def look_alike(path: Path, rng: np.random.Generator, signs: np.ndarray) -> list[Reprint]:
    """Another bone of this one's shape, or of its mirror image, as a reverse and any two plastrons are."""
    if (original := _original(path)) is None:
        return []
    bone = original.bone[:, :: rng.choice([-1, 1])].copy()
    blank = Original(bone.astype(np.float32), bone, np.zeros_like(bone))
    return [reprint(inscribe(blank, rng, signs), rng, drawn=rng.random() < 0.4)]


def _original(path: Path) -> Original | None:
    grey = open_picture(path).grey
    zoom = min(1.0, LARGEST_PX / max(grey.shape))
    return take_apart(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def _number(name: str) -> str:
    """Both sides of a bone go to the same side of the split."""
    return name.rstrip("ZFGJY")
