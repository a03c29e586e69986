"""How two rubbings of one shell differ, beside how two simulated ones do.

python benchmarks/two_rubbings.py DATA
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate import rub_again
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import outward_normals, smooth_ring
from estampage.training.joins.plates import PLATE_PX_PER_MM, plate_speckles, shells_rubbed_twice
from estampage.training.joins.rubbed_twice import cut_shell
from estampage.training.joins.trials import Trial

BANDS_MM = {"under 1 mm": (0.1, 0.3), "of 1 to 3 mm": (0.3, 1.0), "of 3 to 10 mm": (1.0, 3.0)}


def edge_differences(first, second) -> dict[str, float]:
    """Compare the outlines of one piece in two rubbings."""
    a, b = (one.pose.apply(one.piece.ring_mm) for one in (first, second))
    nearest = np.abs((a @ [1, 1j])[:, None] - b @ [1, 1j]).argmin(axis=1)
    offset_mm = np.sum((b[nearest] - a) * outward_normals(a), axis=1)
    fine_mm = offset_mm - smooth_ring(offset_mm, 2).real
    return {
        "edge: moved as a whole, mm": abs(np.median(offset_mm)),
        "edge: moved about that, mm": np.median(np.abs(offset_mm - np.median(offset_mm))),
        "edge: nicks that differ, mm": np.median(np.abs(fine_mm)),
        "edge: share over 0.7 mm off": np.mean(np.abs(offset_mm) > 0.7),
    }


def sheet_differences(shell) -> dict[str, float]:
    """Compare the ink of two rubbings away from their white lines, and measure the paper's stretch."""
    on_bone_px = shell.second.on_bone_px
    inks = cv2.remap(shell.first.ink, on_bone_px, None, cv2.INTER_CUBIC), shell.second.ink
    firm = np.minimum(*(cv2.blur(ink, (3, 3)) for ink in inks)) > 120
    inside = masks.shrink(firm.view(np.uint8), PLATE_PX_PER_MM) > 0

    def blurred(ink, sigma_mm):
        total, weight = (
            cv2.GaussianBlur((one * inside).astype(np.float32), (0, 0), sigma_mm * PLATE_PX_PER_MM)
            for one in (ink, 1)
        )
        return total[inside] / weight[inside]

    figures = {}
    for name, (fine_mm, coarse_mm) in BANDS_MM.items():
        a, b = (blurred(ink, fine_mm) - blurred(ink, coarse_mm) for ink in inks)
        figures[f"texture {name}: correlation"] = np.corrcoef(a, b)[0, 1]
        figures[f"texture {name}: log ratio of strengths"] = abs(np.log(a.std() / b.std()))
    rows, columns = (axis[::50] for axis in np.nonzero(inside))
    places = np.column_stack([columns, rows, np.ones(len(rows))])
    affine = np.linalg.lstsq(places, on_bone_px[rows, columns], rcond=None)[0]
    left_px = np.linalg.norm(places @ affine - on_bone_px[rows, columns], axis=1)
    figures["paper: stretch one way over the other, %"] = 100 * np.ptp(np.linalg.svd(affine[:2])[1])
    figures["paper: further shifts, mm"] = np.median(left_px) / PLATE_PX_PER_MM
    return figures


def measure(shells, models: JoinModels, seed: int) -> dict[str, list[float]]:
    """Cut the shells, compare their two sheets, and search the seams between them."""
    figures, bones, rng = defaultdict(list), [], np.random.default_rng(seed)
    for shell in shells:
        pieces, twins = cut_shell(shell, rng), defaultdict(list)
        bones.append([one.placed for one in pieces])
        for one in pieces:
            twins[one.scan.label].append(one.placed)
        found = [edge_differences(*pair) for pair in twins.values() if len(pair) == 2]
        for name, value in (item for one in [*found, sheet_differences(shell)] for item in one.items()):
            figures[name].append(value)
    trial = Trial(bones, models)
    found = trial.search(20)
    ranks = trial.ranks(found["a"], found, found["evidence"].sum(axis=1, dtype=np.float32), 20)
    return figures | {f"R@{k}": [np.mean(ranks <= k)] for k in (1, 10, 50)} | {"queries": [len(ranks)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, help="a folder of join models, instead of the shipped ones")
    parser.add_argument("--only", nargs="+", default=["one sheet", "real", "simulated"])
    options = parser.parse_args()
    models, rng = JoinModels.within(options.models) if options.models else SHIPPED, np.random.default_rng(0)
    real = shells_rubbed_twice(options.data / "plastrons/train", later_first=True)
    speckles = plate_speckles([one.first.ink for one in real], rng)

    def simulated(shell):
        first, second = (rub_again(shell.first.ink, PLATE_PX_PER_MM, rng, speckles) for _ in range(2))
        # The shifts are small and smooth, so those of the first are undone by subtracting them.
        on_first_px = second.on_bone_px - first.on_bone_px + shell.first.on_bone_px
        return replace(
            shell, first=replace(shell.first, ink=first.ink), second=replace(second, on_bone_px=on_first_px)
        )

    kinds = {
        "one sheet": [replace(one, second=one.first) for one in real],
        "real": real,
        "simulated": list(map(simulated, real)),
    }
    columns = {name: measure(kinds[name], models, 1) for name in options.only}
    print(f"| median | {' | '.join(columns)} |")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(f'{np.median(own[name]):.2f}' for own in columns.values())} |")


if __name__ == "__main__":
    main()
