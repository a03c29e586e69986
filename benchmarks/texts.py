"""Reading order, and reading with no catalogue.

python benchmarks/texts.py DATA order pictured drafts
"""

import argparse
import json
import re
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.exchange.tables import read_table
from estampage.signs.detection import overlaps
from estampage.signs.order import reading_order
from estampage.texts import find_inscriptions
from estampage.texts.formula import BRANCHES, STEMS
from estampage.training.texts.material import read_bones
from estampage.workflows.scans.add import add
from estampage.workflows.signs.read import read_signs


def order(data: Path, folder: Path) -> dict:
    """The F1 of the links from sign to sign, and the share of inscriptions that are exactly right."""
    bones, figures = read_bones(data / "inscriptions" / "test.csv"), {}
    ways = {
        "with labels": lambda bone: find_inscriptions(bone.boxes_px, bone.labels.tolist()),
        "boxes alone": lambda bone: find_inscriptions(bone.boxes_px),
        "a column as a text": lambda bone: reading_order(bone.boxes_px),
    }
    true = {
        (bone.name, *np.flatnonzero(bone.inscriptions == number).tolist())
        for bone in bones
        for number in set(bone.inscriptions)
    }
    for name, way in ways.items():
        found = {(bone.name, *signs) for bone in bones for signs in way(bone)}
        wanted, given = (
            {(text[0], link) for text in texts for link in pairwise(text[1:])} for texts in (true, found)
        )
        figures[name] = {
            "link F1": round(2 * len(wanted & given) / (len(wanted) + len(given)), 3),
            "exact": round(np.mean([text in found for text in true if len(text) > 2]), 3),
        }
    return figures


def pictured(data: Path, folder: Path) -> dict:
    """The share of legible signs that are found (IoU 0.5), and that are found and rightly read."""
    signs = defaultdict(list)
    for row in read_table(data / "inscriptions" / "pictured.csv"):
        box = np.array([row.number(corner) for corner in ("x1", "y1", "x2", "y2")])
        signs[row.path().resolve()] += [(box, row["labels"].split("|"))] * bool(row["labels"])
    found, right, claims = [], [], []
    with Collection(folder / "pictured", create=True) as collection:
        add(collection, list(signs))
        for scan, inscriptions in read_signs(collection):
            drafted = [sign for one in inscriptions for sign in one.signs]
            for box, labels in signs[Path(scan.file).resolve()]:
                shared = overlaps(box, np.reshape([sign.box_px for sign in drafted], (-1, 4)))[0]
                found.append(shared.max(initial=0) >= 0.5)
                right.append(found[-1] and drafted[shared.argmax()].label in labels)
                if found[-1] and drafted[shared.argmax()].label:
                    claims.append((right[-1], drafted[shared.argmax()].belief))
    return {
        "signs": len(found),
        "found": round(np.mean(found), 3),
        "read": round(np.mean(right), 3),
        "of those named, right and claimed": np.mean(claims, axis=0).round(3).tolist(),
    }


def drafts(data: Path, folder: Path) -> dict:
    """Count what the drafts of every sixth rubbing say that cannot be, and time the reading."""
    with Collection(folder / "drafts", create=True) as collection:
        add(collection, sorted((data / "rubbings").glob("*.jpg"))[::6])
        start = time.process_time()
        lines = [re.sub("[ ?]", "", one.text) for _, own in read_signs(collection) for one in own]
        seconds = time.process_time() - start
    text = "\n".join(lines)
    days = re.findall(f"(?<![祖且妣匕父母兄])([{STEMS}])([{BRANCHES}])", text)
    return {
        "inscriptions": len(lines),
        "running off the edge": sum("…" in line for line in lines),
        "days": len(days),
        "impossible days": sum((STEMS.find(stem) - BRANCHES.find(branch)) % 2 for stem, branch in days),
        "巳 outside a date": len(re.findall(f"(?<![{STEMS}])巳(?![卜貞王…□]|$)", text, re.MULTILINE)),
        "CPU seconds in this process": round(seconds, 1),
    }


def main() -> None:
    measures = {measure.__name__: measure for measure in (order, pictured, drafts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="+", choices=list(measures))
    parser.add_argument("--keep", type=Path, help="leave the collections in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.measures:
            figures = measures[name](options.data, options.keep or Path(temporary))
            print(json.dumps({name: figures}, indent=1, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
