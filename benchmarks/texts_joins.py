"""What text adds to the join search: real layouts, drawn as rubbings and broken straight.

python benchmarks/texts_joins.py DATA [--bones 500] [--keep FOLDER]
"""

import argparse
import json
import tempfile
import zlib
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from commands import estampage
from PIL import Image
from skimage.morphology import skeletonize

from estampage.collection import Collection
from estampage.exchange.tables import read_table, write_table
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.simulate import Slab, print_pieces
from estampage.imaging.simulate.noise import noise_field
from estampage.spelling import sign_key
from estampage.training.texts.material import HELD_OUT, MM_PER_PX, Bone, fold_of, read_bones
from estampage.workflows.signs.search import all_signs

PX_PER_MM, DPI = 10, 254
REACH_MM = 35  # a larger bone gives only the signs so near to one of its own
POSE_TOLERANCE_MM = 3


class Script:
    """Draws a label with one of its hand copies. A label that has none gets those of some numbered class."""

    def __init__(self, data: Path) -> None:
        named, numbered = (
            np.load(data / "signs" / f"oracle-{name}-copies.npz") for name in ("named", "hand")
        )
        self.named = defaultdict(list)
        for image, reading in zip(named["images"], named["readings"], strict=True):
            self.named[sign_key(str(reading))].append(image)
        for row in read_table(data / "signs" / "oracle-drawings" / "catalogue.csv"):
            self.named[sign_key(row["label"])].append(np.array(Image.open(row.path()).convert("L")))
        self.images, self.classes = numbered["images"], np.unique(numbered["labels"], return_inverse=True)[1]

    def strokes(self, label: str, size_px: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        forms = self.named.get(sign_key(label))
        if not forms:
            forms = self.images[self.classes == zlib.crc32(label.encode()) % (self.classes.max() + 1)]
        form = forms[rng.integers(len(forms))].astype(np.float32)
        ink = (np.abs(form - np.median(form[0])) > 100).astype(np.uint8)[:, :: rng.choice([-1, 1])]
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(ink))
        stretched = cv2.resize(255 * ink[y : y + height, x : x + width], np.maximum(size_px, 3).tolist())
        return skeletonize(np.pad(stretched > 100, 1))[1:-1, 1:-1]


def broken(
    bone: Bone, script: Script, rng: np.random.Generator
) -> tuple[Slab, np.ndarray, list[dict]] | None:
    """A bone in two pieces, the middle of the seam, and each piece's legible signs by their places."""
    boxes = bone.boxes_px * MM_PER_PX * PX_PER_MM
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    near = np.linalg.norm(middles - rng.choice(middles), axis=1) < REACH_MM * PX_PER_MM
    boxes = (boxes - np.tile(boxes[near, :2].min(axis=0) - 120, 2)).round().astype(int)
    shape, legible = tuple(boxes[near, 2:].max(axis=0)[::-1] + 120), near & (bone.labels != "?")
    hull = np.ones(shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(boxes[near][:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)), 0)
    body = cv2.distanceTransform(hull, cv2.DIST_L2, 3) < (60 + 20 * noise_field(rng, shape, 120)).clip(8, 110)

    middles = (boxes[:, :2] + boxes[:, 2:]) @ [0.5, 0.5j]
    for least in [2] * 30 + [1] * 30:
        point, normal = rng.choice(middles[near], 2).mean(), np.exp(2j * np.pi * rng.random())
        sides = ((middles[legible] - point) / normal).real
        if min((sides > 15).sum(), (sides < -15).sum()) >= least:
            break
    else:
        return None
    y, x = np.indices(shape)
    turned = (x + 1j * y - point) / normal
    across, along = turned.real + 2 * noise_field(rng, shape, 100), turned.imag
    ends = np.percentile(along[body & (np.abs(across) < 3)], [0, 100])
    labels = np.zeros(shape, np.uint8)
    for label, (side, end) in enumerate(zip((1, -1), rng.permutation(ends), strict=True), 1):
        # Each side is chipped in its own way, and loses one end of the seam.
        chipped = side * across > 3 * np.exp(0.5 * noise_field(rng, shape, 30))
        labels[body & chipped & (np.abs(across) + np.abs(along - end) > rng.uniform(20, 50))] = label

    carved = np.zeros(shape, np.uint8)
    for (x1, y1, x2, y2), label in zip(boxes[legible], bone.labels[legible], strict=True):
        strokes = script.strokes(label, np.array([x2 - x1, y2 - y1]) - 6, rng)
        carved[y1 + 3 : y1 + 3 + len(strokes), x1 + 3 : x1 + 3 + strokes.shape[1]] |= strokes
    width = cv2.distanceTransform(1 - carved, cv2.DIST_L2, 3) - 0.4 * noise_field(rng, shape, 12)
    pores = noise_field(rng, shape, 3.5) + 0.55 * noise_field(rng, shape, 70)
    ink = (0.93 + 0.03 * pores - np.clip(pores - 2.1, 0, 0.9)) * np.clip(width - rng.uniform(1, 1.6), 0.1, 1)
    slab = Slab((255 * ink.clip(0, 1) * (labels > 0)).astype(np.uint8), labels, PX_PER_MM)
    signs = [
        {
            place: middles[place] / PX_PER_MM
            for place, (x1, y1, x2, y2) in enumerate(boxes)
            if legible[place] and (labels[y1:y2, x1:x2] == label).mean() > 0.5
        }
        for label in (1, 2)
    ]
    seam = (point + 1j * normal * ends.mean()) / PX_PER_MM
    return slab, np.array([seam.real, seam.imag]), signs


def typed(bone: Bone, places: dict) -> list[str]:
    """What an editor would type of one piece, with … for whatever is not on it."""
    return [
        "".join(
            "".join(f" {label} " if label.isascii() else label for label in bone.labels[list(run)])
            if seen
            else "…"
            for seen, run in groupby(np.flatnonzero(bone.inscriptions == number), places.__contains__)
        )
        for number in np.unique(bone.inscriptions[list(places)])
    ]


def make_set(data: Path, bones: list[Bone], count: int, folder: Path) -> dict[str, dict]:
    """Write the scans and their tables. For each id: its partner, the seam's pixel, and its signs' pixels."""
    rng, script, truth, texts = np.random.default_rng(0), Script(data), {}, []
    for bone in bones:
        made = broken(bone, script, rng) if len(truth) < 2 * count else None
        prints = print_pieces(made[0], rng, dpi=DPI, max_turn_degrees=5) if made else []
        if not made or len(prints) != 2 or not all(made[2]):
            continue
        ids = [f"p{len(truth) + side:04d}" for side in (0, 1)]
        for id_, other, scan, signs in zip(ids, ids[::-1], prints, made[2], strict=True):
            Image.fromarray(scan.grey).save(folder / f"{id_}.png", compress_level=1)
            points_mm = np.array([made[1], *([one.real, one.imag] for one in signs.values())])
            seam, *middles = (scan.to_slab.inverse().apply(points_mm) * DPI / MM_PER_INCH).tolist()
            truth[id_] = {
                "partner": other,
                "seam": seam,
                "signs": middles,
                "labels": [*bone.labels[[*signs]]],
            }
            texts += [(id_, text) for text in typed(bone, signs)]
    write_table(folder / "scans.csv", ("file", "id", "dpi"), [(f"{id_}.png", id_, DPI) for id_ in truth])
    write_table(folder / "texts.csv", ("id", "transcription"), texts)
    return truth


def recall(table: Path, truth: dict[str, dict]) -> dict[str, float]:
    """A piece's partner counts only in a pose that puts the seam within the tolerance."""
    lists, sure = defaultdict(list), []
    for row in read_table(table):
        a, b = truth[row["a"]], truth[row["b"]]
        error_px = np.linalg.norm(np.reshape(json.loads(row["b_to_a"]), (2, 3)) @ [*b["seam"], 1] - a["seam"])
        right = a["partner"] == row["b"] and error_px * MM_PER_INCH / DPI <= POSE_TOLERANCE_MM
        lists[row["a"]].append((-float(row["score"]), right))
        sure += [right] * (float(row["probability"]) >= 0.9)
    ranked = [[right for _, right in sorted(lists[id_])] for id_ in truth]
    figures = {f"R@{top}": round(np.mean([any(one[:top]) for one in ranked]), 3) for top in (1, 10)}
    return figures | {"sure": len(sure), "sure and right": int(sum(sure))}


def labelled(folder: Path, truth: dict[str, dict], by: str) -> dict[str, float]:
    """The share of all signs that the machine or the transcription labels rightly, and of its own labels."""
    right = []
    with Collection(folder) as collection:
        for scan, signs in all_signs(collection):
            own = truth[scan.fragment]
            for sign in (sign for sign in signs if sign.read_by == by):
                inside = (
                    (own["signs"] >= np.array(sign.box_px[:2])) & (own["signs"] <= np.array(sign.box_px[2:]))
                ).all(1)
                right.append(
                    any(sign_key(sign.label) in sign_key(label) for label in np.array(own["labels"])[inside])
                )
    every = sum(len(own["labels"]) for own in truth.values())
    return {"of all signs": round(sum(right) / every, 3), "of its labels": round(np.mean(right), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bones", type=int, default=500)
    parser.add_argument("--held-out", action="store_true", help="use a fold of train.csv, to choose settings")
    parser.add_argument("--keep", type=Path, help="leave the scans and the collection in this new folder")
    options = parser.parse_args()
    bones = read_bones(options.data / "inscriptions" / ("train.csv" if options.held_out else "test.csv"))
    bones = [bone for bone in bones if not options.held_out or fold_of(bone.name) == HELD_OUT]
    with tempfile.TemporaryDirectory() as temporary:
        (folder := options.keep or Path(temporary)).mkdir(exist_ok=True)
        truth, collection = make_set(options.data, bones, options.bones, folder), folder / "bones"
        figures: dict[str, object] = {"pieces": len(truth)}
        for name, command, by in (
            ("no text", ("add", collection, folder / "scans.csv"), ""),
            ("machine's reading", ("read", collection), "machine"),
            ("true transcription", ("add", collection, folder / "texts.csv"), "transcription"),
        ):
            estampage(*command)
            estampage("join", collection, "--pictures-only", "--csv", table := folder / f"{name}.csv")
            figures[name] = recall(table, truth) | (labelled(collection, truth, by) if by else {})
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
