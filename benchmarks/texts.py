"""Reading order, reading with no catalogue, and the speed of searching texts.

python benchmarks/texts.py DATA order pictured phrases
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np

from estampage.collection import Change, Collection, Scan, kinds
from estampage.exchange.tables import read_table
from estampage.messages import Message
from estampage.signs.detection import overlaps
from estampage.signs.order import reading_order
from estampage.texts import find_inscriptions
from estampage.training.texts.material import read_bones, read_sentences
from estampage.workflows.scans.add import add
from estampage.workflows.signs.read import read_signs
from estampage.workflows.texts.search import find_parallels, find_phrase

PHRASES = ("婦好", "貞", "卜?貞", "王*往*雨", "旬亡禍")


def order(data: Path, folder: Path, count: int) -> dict:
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


def pictured(data: Path, folder: Path, count: int) -> dict:
    """The share of legible signs that are found (IoU 0.5), and that are found and rightly read."""
    signs = defaultdict(list)
    for row in read_table(data / "inscriptions" / "pictured.csv"):
        box = np.array([row.number(corner) for corner in ("x1", "y1", "x2", "y2")])
        signs[row.path().resolve()] += [(box, row["labels"].split("|"))] * bool(row["labels"])
    found, right = [], []
    with Collection(folder / "pictured", create=True) as collection:
        add(collection, list(signs))
        for scan, inscriptions in read_signs(collection):
            drafted = [sign for one in inscriptions for sign in one.signs]
            for box, labels in signs[Path(scan.file).resolve()]:
                shared = overlaps(box, np.reshape([sign.box_px for sign in drafted], (-1, 4)))[0]
                found.append(shared.max(initial=0) >= 0.5)
                right.append(found[-1] and drafted[shared.argmax()].label in labels)
    return {"signs": len(found), "found": round(np.mean(found), 3), "read": round(np.mean(right), 3)}


def timed(work) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return round(time.perf_counter() - start, 3), result


def phrases(data: Path, folder: Path, count: int) -> dict:
    """Seconds for the count and the first 50 hits, among real bones' texts repeated; FTS5's beside them."""
    bones = read_sentences(data / "inscriptions" / "sentences.csv").values()
    texts = [[" ".join(text) for text in bone] for bone in islice(cycle(bones), count)]
    if not (folder / "typed").exists():
        with Collection(folder / "typed", create=True) as collection, collection.step(Message("Type")):
            keys = [f"{number:016x}" for number in range(count)]
            scans = [
                Scan(key, f"T{n}", "none.png", "none.png", 300, fragment_key=f"@{key}")
                for n, key in enumerate(keys)
            ]
            collection.apply(
                change
                for scan, text in zip(scans, texts, strict=True)
                for change in (
                    Change(kinds.FRAGMENT, scan.fragment_key, scan.fragment),
                    Change(kinds.SCAN, scan.key, vars(scan)),
                    Change(kinds.TRANSCRIPTION, scan.fragment_key, text),
                )
            )

    def search(collection: Collection, phrase: str) -> int:
        hits = find_phrase(collection, phrase)
        return len(hits[:50]) and len(hits)

    figures: dict[str, object] = {"inscriptions": sum(map(len, texts))}
    with Collection(folder / "typed") as collection:
        figures["first search, which indexes"] = timed(lambda: search(collection, PHRASES[0]))
    with Collection(folder / "typed") as collection:
        figures["first search after opening"] = timed(lambda: search(collection, PHRASES[0]))
        figures |= {phrase: timed(lambda phrase=phrase: search(collection, phrase)) for phrase in PHRASES}
        figures["parallels"] = timed(lambda: len(find_parallels(collection, "T0")))
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE lines USING fts5(text)")
    database.executemany("INSERT INTO lines VALUES (?)", ([line] for bone in texts for line in bone))
    for phrase, words, pattern in (
        ("貞", "貞", "*"),
        ("卜?貞", "卜 貞", "*卜 ? 貞*"),
        ("旬亡禍", '"旬 亡 祸"', "*"),
    ):
        query = "SELECT count(*) FROM lines WHERE lines MATCH ? AND text GLOB ?", (words, pattern)
        figures[f"FTS5, count alone: {phrase}"] = timed(
            lambda query=query: database.execute(*query).fetchone()[0]
        )
    return figures


def main() -> None:
    measures = {measure.__name__: measure for measure in (order, pictured, phrases)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="+", choices=list(measures))
    parser.add_argument("--fragments", type=int, default=160_000, help="for phrases")
    parser.add_argument("--keep", type=Path, help="leave the collections in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.measures:
            figures = measures[name](options.data, options.keep or Path(temporary), options.fragments)
            print(json.dumps({name: figures}, indent=1, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
