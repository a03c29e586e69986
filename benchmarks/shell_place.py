"""How well pieces are placed on a plastron, and told from bone.

    python benchmarks/shell_place.py DATA [--plates aside|test] [--network FILE]

Pieces are cut from whole plates that the network has not seen, and turned by up to 10 degrees.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np

from estampage.properties.shell_place import (
    MOST_PX_PER_MM,
    NETWORK,
    cell_centres,
    centre_px,
    main_plates,
    predict_place,
    spread_points_px,
)
from estampage.training.place.__main__ import RUBBINGS_ASIDE, pieces_of, twice_rubbed
from estampage.training.place.shells import read_labelled_rubbings, read_plates


def predicted(ink, mask, degrees, network):
    layers = np.pad(np.dstack([ink, mask]).astype(np.float32), [(40, 40), (40, 40), (0, 0)])
    size = layers.shape[1::-1]
    ink, mask = cv2.split(
        cv2.warpAffine(layers, cv2.getRotationMatrix2D(np.array(size) / 2, degrees, 1), size)
    )
    return predict_place(ink, (mask > 0.5).astype(np.uint8), MOST_PX_PER_MM, np.zeros(2), network)[0]


def placing(plates, network):
    rng, rows = np.random.default_rng(0), []
    for cut in pieces_of([one for one in plates if one.is_plastron], 5, (600, 4000), seed=7):
        place = predicted(cut.whole.ink[cut.box], cut.mask, rng.uniform(-10, 10), network)
        plate = main_plates(cut.on_drawing(spread_points_px(cut.mask, 200)))
        centre = cell_centres().reshape(-1, 2)[place["cells"].argmax()]
        near = np.hypot(*(centre - cut.on_drawing(centre_px(cut.mask)))) < 0.15
        rows.append(
            [cut.area_mm2, place["plates"].argmax() == plate, place["plates"].max(), near, place["plastron"]]
        )
    rows, names = np.array(rows, float), ("right plate", "claimed", "within 0.15", "claimed plastron")
    sizes = {"over 12 cm2": (1200, np.inf), "5 to 12": (500, 1200), "under 5": (0, 500)}
    chosen = {
        name: rows[(rows[:, 0] >= low) & (rows[:, 0] < high), 1:] for name, (low, high) in sizes.items()
    }
    return {
        size: {"n": len(own), **dict(zip(names, own.mean(axis=0).round(3).tolist(), strict=True))}
        for size, own in chosen.items()
    }


def material(rubbings, network):
    start = time.process_time()
    claimed = np.array([predicted(one.ink, one.mask, 0, network)["plastron"] for one in rubbings], float)
    return {
        "n": len(rubbings),
        "right": np.mean((claimed > 0.5) == [one.is_plastron for one in rubbings]).round(3),
        "claimed": np.maximum(claimed, 1 - claimed).mean().round(3),
        "ms a piece": round(1000 * (time.process_time() - start) / len(rubbings), 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plates", choices=["aside", "test"], default="test")
    parser.add_argument("--network", type=Path, default=NETWORK)
    options = parser.parse_args()
    if options.plates == "test":
        plates = read_plates(options.data / "plastrons/test")
    else:
        plates = read_plates(options.data / "plastrons/train", twice_rubbed(options.data).__contains__)
    figures = placing(plates, options.network)
    figures["material"] = material(
        read_labelled_rubbings(options.data / "rubbings")[::RUBBINGS_ASIDE], options.network
    )
    print(json.dumps(figures, indent=1))
