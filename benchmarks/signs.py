"""Measure the finding and naming of signs: python benchmarks/signs.py DATA [PART...]."""

import argparse
import json
import os
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.exchange.sign_files import read_catalogue, read_corpus, read_queries
from estampage.exchange.tables import read_table
from estampage.imaging.folders import find_pictures
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.signs.classes import load_classes
from estampage.signs.detection import detect_signs, overlaps
from estampage.signs.finding import find_signs
from estampage.workflows.signs.detect import detect_files
from estampage.workflows.signs.identify import prepare_identifier

DPI = 300
DRAWINGS = "oracle-drawings/catalogue.csv"
TASKS = {
    "crops": [("oracle-crops", DRAWINGS)],
    "mnist": [("oracle-mnist", DRAWINGS), ("oracle-mnist", "oracle-mnist/catalogue.csv")],
    "unas": [("unas", "unas/catalogue.csv"), ("unas", "fonts/NewGardinerSMP.ttf")],
    "maya": [("maya", "maya/catalogue.csv")],
}


def identifying(data: Path, tasks: list[tuple[str, str]]) -> None:
    """The share of queries whose label ranks first, and in the first ten."""
    folder = data / "signs"
    for name, known in tasks:
        queries = read_queries(folder / name / "queries.csv", print)
        truth = {
            Path(row["file"]).name: row["label"].split("|")
            for row in read_table(folder / name / "labels.csv")
        }
        corpus = read_corpus(folder / "oracle-corpus.txt") if name.startswith("oracle") else []
        if name == "unas":
            corpus = [" ".join(text) for text in read_catalogue(folder / "unas/catalogue.csv", print).texts]
        identifier = prepare_identifier(read_catalogue(folder / known, print), corpus=corpus)
        ways = {"shape": replace(identifier, context=None)} | ({"context": identifier} if corpus else {})
        for way, one in ways.items():
            readings = dict(
                zip((Path(sign.source).name for sign in queries), one.identify(queries), strict=True)
            )
            hits = [[c.label in labels for c in readings[file].candidates] for file, labels in truth.items()]
            first, ten = (np.mean([any(row[:top]) for row in hits]) for top in (1, 10))
            unfamiliar = np.mean([reading.unfamiliar for reading in readings.values()])
            print(f"{name} → {known}, {way}: {first:.3f} / {ten:.3f}; unfamiliar {unfamiliar:.2f}")


def boxes(data: Path) -> None:
    """F1 at an overlap of 0.5. A box on one that the truth lists under `ignore` counts neither way."""
    counts: dict[str, Counter] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as out:
        list(detect_files([data / "boxes"], out))
        for path in (data / "boxes").glob("*.json"):
            true, count = json.loads(path.read_bytes()), counts["Unas" if "unas" in path.stem else "rubbings"]
            left, ignored = (np.reshape(true.get(key, []), (-1, 4)) for key in ("boxes", "ignore"))
            for box in np.array(json.loads(Path(out, path.name).read_bytes())["boxes"]):
                if (overlap := overlaps(box, left)[0]).max(initial=0) >= 0.5:
                    left = np.delete(left, overlap.argmax(), axis=0)
                    count["right"] += 1
                elif overlaps(box, ignored)[0].max(initial=0) < 0.5:
                    count["wrong"] += 1
            count["missed"] += len(left)
    for name, count in counts.items():
        print(f"{name}: F1 {2 * count['right'] / (count['right'] + count.total()):.3f}, {dict(count)}")


def coverage(data: Path) -> None:
    """The share of the transcriptions' legible running signs that have a shipped class."""
    rows, known = read_table(data / "inscriptions/sentences.csv"), set(load_classes().corpus_labels)
    named = [label in known for row in rows for label in row["text"].split() if label != "?"]
    print(f"{len(known)} classes name {np.mean(named):.3f} of {len(named)} signs")


def speed(data: Path) -> None:
    """Processor time for each of 128 rubbings, against searching the whole page for the scale."""
    spent: Counter = Counter()
    for path in find_pictures(data / "rubbings")[:128]:
        grey = open_picture(path).grey
        rings = [outline.points_mm * DPI / MM_PER_INCH for outline in find_outlines(grey, DPI).outlines]
        start = time.process_time()
        find_signs(grey, dpi=DPI, outlines_px=rings)
        middle = time.process_time()
        detect_signs(grey)
        spent.update({"finding and describing": middle - start, "searching": time.process_time() - middle})
    print({name: f"{1000 * seconds / 128:.0f} ms" for name, seconds in spent.items()})


PARTS = {name: lambda data, tasks=tasks: identifying(data, tasks) for name, tasks in TASKS.items()} | {
    part.__name__: part for part in (boxes, coverage, speed)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["ESTAMPAGE_CACHE"]:
        for part in arguments.parts or PARTS:
            print(f"\n## {part}", flush=True)
            PARTS[part](arguments.data)
