"""Pairs of patches that show one place in two prints, centred where the detector really puts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from estampage.duplicates.keypoints import find_keypoints, polar_patches
from estampage.duplicates.tracing import crop_bone, trace
from estampage.imaging.opening import open_picture
from estampage.parallel import map_blocks
from estampage.training.duplicates.reprints import Reprint
from estampage.training.duplicates.sources import three_prints

PAIRS_PER_TWO_PRINTS = 120


@dataclass(frozen=True, eq=False)
class PatchPairs:
    patches: np.ndarray
    """(n, 2, rays, rings, 2)."""
    turns: np.ndarray
    """The angle by which the second patch of each pair must be turned to lie like the first."""
    bones: np.ndarray
    """Which bone each pair is from."""


@dataclass(frozen=True, eq=False)
class _Placed:
    """A print's patches, with their places, their scales and the print's turn in the original."""

    patches: np.ndarray
    places: np.ndarray
    scales: np.ndarray
    turn: float


def make_patch_pairs(paths: Sequence[Path], signs: np.ndarray) -> PatchPairs:
    """Print each rubbing three times and pair up the keypoints that coincide."""

    def pairs_of(bone: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        rng = np.random.default_rng(bone)
        prints = filter(None, map(_place, three_prints(open_picture(paths[bone]).grey, rng, signs)))
        made = [(_coinciding(a, b, rng), b.turn - a.turn) for a, b in combinations(prints, 2)]
        return [(both, np.full(len(both), turn), np.full(len(both), bone)) for both, turn in made]

    parts = [part for made in map_blocks(pairs_of, range(len(paths))) for part in made]
    return PatchPairs(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _place(print_: Reprint) -> _Placed | None:
    if (crop := crop_bone(print_.grey)) is None:
        return None
    tracing = trace(crop)
    if not len(points := find_keypoints(tracing)):
        return None
    enlargement = tracing.to_original[0, 0]
    places = print_.in_original(points[:, :2] * enlargement + tracing.to_original[:2, 2])
    right, down = (np.diff(print_.source[::8, ::8], axis=axis).mean(axis=(0, 1)) @ [1, 1j] for axis in (1, 0))
    step = (right - 1j * down) / 16
    scales = points[:, 2] * enlargement * abs(step)
    return _Placed(polar_patches(tracing, points), places, scales, float(np.angle(step)))


def _coinciding(a: _Placed, b: _Placed, rng: np.random.Generator) -> np.ndarray:
    apart = cdist(a.places, b.places) / np.sqrt(np.outer(a.scales, b.scales))
    misfit = (apart / 0.9) ** 2 + (np.log(a.scales[:, None] / b.scales) / 0.42) ** 2
    nearest, own = misfit.argmin(axis=1), np.arange(len(misfit))
    mutual = own[(misfit.argmin(axis=0)[nearest] == own) & (misfit[own, nearest] < 1)]
    chosen = rng.permutation(mutual)[:PAIRS_PER_TWO_PRINTS]
    return np.stack([a.patches[chosen], b.patches[nearest[chosen]]], axis=1)
