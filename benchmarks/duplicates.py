"""Measure the search for duplicates: python benchmarks/duplicates.py DATA PART... [--method dhf] [--sift].

plates, rubbings, copies  the listed pairs, through the command line
paper                     noise, blur and darkness against five look-alikes
third                     a third of a rubbing, inked again, among 1,000
pixels                    DHF on a grid and on every pixel of its regions, for the pairs of `rubbings`
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from itertools import combinations, groupby, permutations
from pathlib import Path

import cv2
import duplicates_sift as sift
import numpy as np
from commands import estampage
from threadpoolctl import threadpool_limits

from estampage import Collection, add
from estampage.duplicates.search import examine_alone
from estampage.duplicates.tracing import crop_bone
from estampage.exchange.tables import read_table, write_table
from estampage.imaging.folders import find_pictures
from estampage.imaging.opening import open_picture
from estampage.parallel import map_blocks
from estampage.training.duplicates import reprints
from estampage.training.duplicates.sources import split_rubbings
from estampage.workflows.duplicates.methods import duplicate_method
from estampage.workflows.duplicates.search import find_duplicates

LEVELS = {"noise": (10, 20, 30, 40, 50), "blur": (1, 2, 3, 4, 5), "darkness": (0.8, 0.6, 0.4, 0.25, 0.1)}


def scored(folder: Path, table: Path) -> dict:
    """R@1 and R@10 of each listed pair, both ways. Other listed partners are no rivals, and a tie is lost."""
    truth = {frozenset((row["a"], row["b"])) for row in read_table(folder / "duplicates.csv")}
    lists = defaultdict(dict)
    for row in read_table(table):
        lists[row["a"]][row["b"]] = float(row["score"])
    ranks = np.array(
        [
            1 + sum(score >= lists[a][b] and {a, other} not in truth for other, score in lists[a].items())
            if b in lists[a]
            else np.inf
            for pair in truth
            for a, b in permutations(pair)
        ]
    )
    return {f"R@{rank}": round(float(np.mean(ranks <= rank)), 3) for rank in (1, 10)}


def filled(folder: Path, files: dict[str, Path], book: str = "") -> Collection:
    """A collection to which these pictures were added with default settings."""
    collection, table = Collection(folder, create=True), folder.parent / "added.csv"
    write_table(table, ("file", "id"), [(path.resolve(), name) for name, path in files.items()])
    add(collection, table, book=book)
    return collection


def listed_pairs(options, name: str) -> dict:
    folder, out = options.data / "duplicates" / name, options.out
    files = {row["id"]: row.path() for row in read_table(folder / "catalogue.csv")}
    filled(out / name, files).close()
    seconds = estampage("duplicates", out / name, "--method", options.method, "--csv", out / f"{name}.csv")
    truth = {frozenset((row["a"], row["b"])) for row in read_table(folder / "duplicates.csv")}
    verified = {frozenset((row["a"], row["b"])) for row in read_table(out / f"{name}.csv") if row["relation"]}
    figures = scored(folder, out / f"{name}.csv") | {
        "listed and verified": f"{len(truth & verified)} of {len(truth)}",
        "verified but unlisted": len(verified - truth),
        "seconds": seconds,
    }
    if options.sift:
        figures["SIFT"] = sift_on_listed(options, folder, files, set().union(*truth))
    return figures


def sift_on_listed(options, folder: Path, files: dict[str, Path], queries: set[str]) -> dict:
    """Only the scored queries are matched against all. The time of all pairs comes from 1,000 at random."""
    start = time.perf_counter()
    described = dict(
        zip(
            files,
            map_blocks(lambda path: sift.describe(open_picture(path).grey), files.values()),
            strict=True,
        )
    )
    every = list(combinations(files, 2))
    sample = [every[place] for place in np.random.default_rng(0).choice(len(every), 1000, replace=False)]

    def inliers(pairs):
        return dict(
            zip(pairs, sift.inliers_of([(described[a], described[b]) for a, b in pairs]), strict=True)
        )

    describing, start = time.perf_counter() - start, time.perf_counter()
    inliers(sample)
    seconds = describing + (time.perf_counter() - start) * len(every) / len(sample)
    counts = inliers([pair for pair in every if queries & set(pair)])
    rows = [(*way, count) for pair, count in counts.items() for way in (pair, pair[::-1])]
    write_table(options.out / "sift.csv", ("a", "b", "score"), rows)
    return scored(folder, options.out / "sift.csv") | {"seconds for all pairs": round(seconds)}


def disturbed(grey: np.ndarray, kind: str, level: float, rng: np.random.Generator) -> np.ndarray:
    if kind == "blur":
        return cv2.GaussianBlur(grey, (0, 0), level)
    changed = grey * level if kind == "darkness" else grey + rng.normal(0, level, grey.shape)
    return changed.round().clip(0, 255).astype(np.uint8)


def thumbnail(grey: np.ndarray) -> np.ndarray:
    small = cv2.resize(crop_bone(grey).grey, (24, 24), interpolation=cv2.INTER_AREA).ravel().astype(float)
    return (small - small.mean()) / small.std()


def paper(options, _: str) -> dict:
    """As in the paper, the 300 are dealt into three groups, one for each kind of interference."""
    method = duplicate_method(options.method)
    paths = find_pictures(options.data / "rubbings")
    greys = [open_picture(path).grey for path in paths]
    thumbnails = np.array(list(map_blocks(thumbnail, greys)))
    unseen = [paths.index(path) for path in split_rubbings(options.data)[1]]
    chosen = np.random.default_rng(0).choice(unseen, 300, replace=False)
    kinds = {own: kind for kind, group in zip(LEVELS, np.split(chosen, 3), strict=True) for own in group}

    def ours(grey):
        return (crop := crop_bone(grey)) and method.describe(crop)

    def our_score(query, other):
        match = query and examine_alone(method, query, other)
        return match.score if match else -np.inf

    judges = {options.method: (ours, our_score)}
    if options.sift:
        judges["SIFT"] = sift.describe, sift.inliers
    six = {
        own: [own, *(n for n in np.argsort(-thumbnails @ thumbnails[own])[:6] if n != own)] for own in chosen
    }
    return {name: recognised(greys, six, kinds, *judge) for name, judge in judges.items()}


def recognised(greys, six, kinds, describe, score) -> dict:
    needed = sorted({one for group in six.values() for one in group})
    described = dict(zip(needed, map_blocks(lambda one: describe(greys[one]), needed), strict=True))

    def firsts(own):
        rng = np.random.default_rng(own)
        queries = (describe(disturbed(greys[own], kinds[own], level, rng)) for level in LEVELS[kinds[own]])
        scores = np.array([[score(query, described[other]) for other in six[own]] for query in queries])
        return scores[:, 0] > scores[:, 1:].max(axis=1)

    hits = np.array(list(map_blocks(firsts, kinds)))
    return {kind: hits[[kinds[own] == kind for own in kinds]].mean(axis=0).tolist() for kind in LEVELS}


def third(options, _: str) -> dict:
    """The thirds come from rubbings that no model has learned from, and are turned and rescaled too."""
    learned, unseen = split_rubbings(options.data)
    wholes, parts = {path.stem: path for path in [*unseen, *learned][:1000]}, {}
    rng = np.random.default_rng(0)
    for path in rng.permutation(unseen):
        if len(parts) < 200 and (original := reprints.take_apart(open_picture(path).grey)):
            ink = reprints.ink_again(reprints.break_off(original, rng, 1 / 3), rng)
            parts[f"third of {path.stem}"] = target = options.out / f"third of {path.stem}.png"
            cv2.imwrite(
                target, reprints.print_on_page(ink, rng, zoom=rng.uniform(0.8, 1.2), stray_px=0.5).grey
            )
    filled(options.out / "third", wholes).close()
    with filled(options.out / "third", parts, book="thirds") as collection:
        search = find_duplicates(collection, book="thirds", method=options.method)
        lists = groupby(search.lists(), lambda one: one.a.fragment)
        bests = [next((one for one in found if not one.b.book), None) for _, found in lists]
    right = [one for one in bests if one and one.a.fragment == f"third of {one.b.fragment}"]
    figures = {
        "R@1": len(right) / len(parts),
        "called contained": sum(one.relation == "contained" for one in right) / len(parts),
    }
    if options.sift:
        # Fifty queries keep the exhaustive baseline short.
        library = list(map_blocks(lambda path: sift.describe(open_picture(path).grey), wholes.values()))
        hits = []
        for name in list(parts)[:50]:
            query = sift.describe(open_picture(parts[name]).grey)
            counts = sift.inliers_of([(query, whole) for whole in library])
            own = counts.pop(list(wholes).index(name.removeprefix("third of ")))
            hits.append(own > max(counts))
        figures["SIFT R@1"] = float(np.mean(hits))
    return figures


def pixels(options, _: str) -> dict:
    """Lay each listed pair of `rubbings` on each other by both forms of DHF, with no retrieval."""
    folder, figures = options.data / "duplicates/rubbings", {}
    files = {row["id"]: row.path() for row in read_table(folder / "catalogue.csv")}
    pairs = [
        [crop_bone(open_picture(files[row[side]]).grey) for side in "ab"]
        for row in read_table(folder / "duplicates.csv")
    ]
    for name in ("grid", "every pixel"):
        method = duplicate_method("dhf", every_pixel=name != "grid")
        method.describe(pairs[0][0])  # This compiles, and is not timed.
        start = time.process_time()
        described = [list(map(method.describe, pair)) for pair in pairs]
        seconds = (time.process_time() - start) / (2 * len(pairs))
        matches = [examine_alone(method, *pair) for pair in described]
        figures[name] = {
            "verified": sum(bool(match and match.relation) for match in matches),
            "scores": [match and round(match.score, 1) for match in matches],
            "processor seconds a scan": round(seconds, 2),
        }
    return figures


PARTS = dict.fromkeys(("plates", "rubbings", "copies"), listed_pairs) | {
    "paper": paper,
    "third": third,
    "pixels": pixels,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--method", default="learned", choices=("learned", "dhf"))
    parser.add_argument("--sift", action="store_true", help="measure the baseline too")
    parser.add_argument("--out", type=Path, help="a new folder to keep the collections and tables in")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")
    with tempfile.TemporaryDirectory() as scratch:
        options.out = options.out or Path(scratch)
        options.out.mkdir(parents=True, exist_ok=True)
        for part in options.parts:
            print(part, json.dumps(PARTS[part](options, part)), flush=True)
