"""Measure signs against their targets: python benchmarks/signs.py DATA [PART...] [--scorer FILE]."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from signs_maya import maya
from signs_papers import hoosc_study, isomap_study
from sklearn.manifold import Isomap as PlainIsomap

from estampage.exchange.sign_files import read_catalogue, read_corpus, read_queries, read_signs
from estampage.exchange.sign_reports import write_rankings
from estampage.progress import silent
from estampage.signs.catalogue import Catalogue
from estampage.signs.encoder import Encoder
from estampage.signs.hoosc import Hoosc
from estampage.signs.isomap import Isomap
from estampage.workflows.signs.detect import detect_files
from estampage.workflows.signs.identify import prepare_identifier

DRAWINGS = "oracle-drawings/catalogue.csv"
TASKS = [
    ("oracle-crops", DRAWINGS),
    ("oracle-mnist", DRAWINGS),
    ("oracle-mnist", "oracle-mnist/catalogue.csv"),
    ("unas", "unas/catalogue.csv"),
    ("unas", "fonts/NewGardinerSMP.ttf"),
]


def score(options, kind: str, truth: Path, answer: Path) -> dict:
    command = [sys.executable, options.scorer or options.data.parent / "score.py", kind, truth, answer]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def ranks(options, method, tasks=TASKS) -> None:
    """Each task by shape alone, and with both models of context."""
    folder = options.data / "signs"
    unas_texts = [" ".join(text) for text in read_catalogue(folder / "unas/catalogue.csv", print).texts]
    for name, known in tasks:
        queries, catalogue = (
            read_queries(folder / name / "queries.csv", print),
            read_catalogue(folder / known, print),
        )
        corpus = unas_texts if name == "unas" else read_corpus(folder / "oracle-corpus.txt")
        counted = prepare_identifier(catalogue, method, corpus=corpus)
        ways = {"shape": replace(counted, context=None), "counts": counted}
        if queries[0].text:
            ways["alpha 0.2"] = replace(counted, alpha=0.2)
        for way, identifier in ways.items():
            readings = identifier.identify(queries)
            write_rankings(options.scratch / "ranked.csv", queries, readings)
            figures = score(options, "signs", folder / name, options.scratch / "ranked.csv")
            unfamiliar = np.mean([reading.unfamiliar for reading in readings])
            print(f"{name} → {known}, {way}: {figures}, unfamiliar {unfamiliar:.2f}", flush=True)


def boxes(options) -> None:
    start = time.perf_counter()
    found = list(detect_files([options.data / "boxes"], options.scratch / "boxes"))
    print(f"{len(found)} pictures in {time.perf_counter() - start:.1f} s")
    print(score(options, "boxes", options.data / "boxes", options.scratch / "boxes"))


def speed(options) -> None:
    folder = options.data / "signs"
    catalogue = read_catalogue(folder / DRAWINGS, print)
    rates = {}
    for method in (Isomap(), Hoosc(), Encoder()):
        identifier = prepare_identifier(catalogue, method)
        start = time.perf_counter()
        readings = identifier.identify(read_queries(folder / "oracle-mnist/queries.csv", print))
        rates[type(method).__name__] = len(readings) / (time.perf_counter() - start)
    for name, rate in rates.items():
        print(
            f"{name}: {rate:.0f} queries a second, files read included; {rate / rates['Hoosc']:.1f} x HOOSC"
        )
    some = Catalogue(tuple(read_signs(folder / "oracle-mnist/catalogue.csv")[:800]))
    for method in (Isomap(), Isomap(size_px=128, dimensions=3, epsilon=0.6, landmarks=800)):
        start = time.perf_counter()
        points = method.index(some, silent)["points"]
        middle = time.perf_counter()
        PlainIsomap(n_neighbors=10, n_components=method.dimensions).fit(points)
        own, plain = middle - start, time.perf_counter() - middle
        print(
            f"ISOMAP, 800 images at {method.size_px} px: {own:.2f} s; {own / plain:.1f} x scikit-learn's fit"
        )


PARTS = {
    "encoder": lambda options: ranks(options, Encoder()),
    "hoosc": lambda options: ranks(options, Hoosc(), [TASKS[0], *TASKS[2:4]]),
    "isomap": lambda options: ranks(options, Isomap(), [TASKS[0], *TASKS[2:4]]),
    "boxes": boxes,
    "speed": speed,
    "maya": lambda options: maya(options.data / "signs"),
    "hoosc-study": lambda options: hoosc_study(options.data / "signs"),
    "isomap-study": lambda options: isomap_study(options.data / "signs"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--scorer", type=Path, help="by default DATA/../score.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.scratch, os.environ["ESTAMPAGE_CACHE"] = Path(scratch), scratch
        for part in arguments.parts or PARTS:
            print(f"\n## {part}", flush=True)
            PARTS[part](arguments)
