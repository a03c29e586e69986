"""Long seams, notches and holes between two rubbings: a whole plate of one, and pieces of the other."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.outlines import find_outlines
from estampage.imaging.simulate import Print, print_pieces
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.lines import FAINTEST_BONE, Sheet, find_cores, grow_cores, part_sheet
from estampage.joins.pieces import cut_pieces, with_holes
from estampage.training.joins.material import Placed
from estampage.training.joins.plates import (
    PLATE_PX_PER_MM,
    PLATES_DPI,
    SMALLEST_PIECE_MM2,
    RubbedTwice,
    posed_on_bone,
)
from estampage.training.joins.rubbed_twice import Scanned

LIFTED_PIECES = 4
LIFTED_MM2 = (150, 1500)
"""A lifted piece takes in its neighbours until it has an area drawn from this range."""
SEAM_MM = 4.0
LEAST_BESIDE_MM2 = 35
"""A neighbour must have so much bone along the seam. One that meets a corner would hang by a thread."""
BETWEEN_LIFTED_MM = 9.0
UNEVENNESS = 0.3
Parting = Callable[[RubbedTwice, np.random.Generator], tuple[Print, list[Print]]]


def part_for_rejoining(shell: RubbedTwice, parting: Parting, rng: np.random.Generator) -> list[Scanned]:
    """Part a shell into a plate and some pieces, and outline them, holes too, as a user's scans are."""
    plate, pieces = parting(shell, rng)
    scanned = []
    for sheet, scan in ((1, plate), *((2, one) for one in pieces)):
        for outline in find_outlines(scan.grey, scan.dpi, medium="rubbing").outlines[:1]:
            (piece,) = cut_pieces(scan.grey, scan.dpi, [outline])
            rings = with_holes(piece, outline.holes_mm)
            scanned += [Scanned(scan, Placed(one, scan.to_slab, sheet)) for one in rings]
    return scanned


def added_pieces(shell: RubbedTwice, rng: np.random.Generator) -> tuple[Print, list[Print]]:
    """Print the first rubbing whole, and the pieces that only the second one shows."""
    first, second = shell.first.ink, shell.second
    old, shown = (_bone(ink) for ink in (first, second.ink))
    old = cv2.remap(old, second.on_bone_px, None, cv2.INTER_NEAREST)
    new = masks.shrink(shown & (1 - masks.grow(old, PLATE_PX_PER_MM)), 2 * PLATE_PX_PER_MM)
    cores = masks.shrink(old, 1.5 * PLATE_PX_PER_MM) + 2 * masks.grow(new, 0.7 * PLATE_PX_PER_MM)
    slab = Slab(second.ink, grow_cores(second.ink, cores, PLATE_PX_PER_MM), PLATE_PX_PER_MM)
    apart = cv2.connectedComponents((slab.labels == 2).view(np.uint8))[1].astype(np.uint8)
    return _print_whole(first, rng), _print_on_bone(replace(slab, labels=apart), second, rng)


def lifted_pieces(shell: RubbedTwice, rng: np.random.Generator) -> tuple[Print, list[Print]]:
    """Lift some pieces out of the first rubbing, and print the rest with those pieces of the second one."""
    cores = find_cores(shell.first.ink, PLATE_PX_PER_MM, rng)
    first, second = (part_sheet(sheet, cores, PLATE_PX_PER_MM) for sheet in (shell.first, shell.second))
    lifted = _choose_lifted(first.labels, np.unique(second.labels)[1:], rng)
    rest = np.where(lifted[first.labels] > 0, 0, shell.first.ink)
    pieces = _print_on_bone(replace(second, labels=lifted[second.labels]), shell.second, rng)
    return _print_whole(rest, rng), pieces


def _bone(ink: np.ndarray) -> np.ndarray:
    """Mark a plate's bone, with its strokes and cracks closed."""
    reach_px = SEAM_MM / 2 * PLATE_PX_PER_MM
    return masks.shrink(masks.grow((ink > FAINTEST_BONE).view(np.uint8), reach_px), reach_px)


def _choose_lifted(labels: np.ndarray, shown: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gather some of the `shown` labels into pieces that lie apart. Return each label's piece, or 0."""
    coarse, px_per_mm = labels[::4, ::4], PLATE_PX_PER_MM / 4
    areas_mm2 = np.bincount(coarse.ravel(), minlength=256) / px_per_mm**2
    lifted, free = (
        np.zeros(256, np.uint8),
        np.intersect1d(shown, np.flatnonzero(areas_mm2 < 2 * LIFTED_MM2[1])),
    )

    def near(number: int, reach_mm: float) -> np.ndarray:
        """Count each label's pixels within reach of a piece."""
        around = masks.grow((lifted[coarse] == number).view(np.uint8), reach_mm * px_per_mm)
        return np.bincount(coarse[around > 0], minlength=256)

    for number in range(1, LIFTED_PIECES + 1):
        choices, wanted_mm2 = (
            free[areas_mm2[free] > SMALLEST_PIECE_MM2 / 2],
            np.exp(rng.uniform(*np.log(LIFTED_MM2))),
        )
        while len(choices) and areas_mm2[lifted == number].sum() < wanted_mm2:
            lifted[rng.choice(choices)] = number
            beside_mm2 = near(number, SEAM_MM)[free] / px_per_mm**2
            choices = free[(lifted[free] == 0) & (beside_mm2 > LEAST_BESIDE_MM2)]
        free = free[near(number, BETWEEN_LIFTED_MM)[free] == 0]
    return lifted


def _print_whole(ink: np.ndarray, rng: np.random.Generator) -> Print:
    """Scan all that is left of a rubbing as one piece."""
    slab = Slab(ink, masks.grow((ink > FAINTEST_BONE).view(np.uint8), PLATE_PX_PER_MM), PLATE_PX_PER_MM)
    return print_pieces(slab, rng, dpi=PLATES_DPI, unevenness=UNEVENNESS, max_turn_degrees=3)[0]


def _print_on_bone(slab: Slab, sheet: Sheet, rng: np.random.Generator) -> list[Print]:
    """Scan the pieces of a sheet, with the poses that lead to the bone itself."""
    prints = print_pieces(slab, rng, dpi=PLATES_DPI, unevenness=UNEVENNESS, smallest_mm2=SMALLEST_PIECE_MM2)
    return posed_on_bone(prints, slab, sheet)
