"""The join search among 160,000 fragments: two test sets, hidden among simulated pieces.

python benchmarks/corpus.py DATA WORK fill everything real fragment newcomers

Each stage builds on the ones before, in the folder WORK, which grows to about 12 GB.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

import cv2
import httpx
import numpy as np
from commands import estampage, served, watched
from joins import POSE_TOLERANCE_MM, TestSet
from PIL import Image

from estampage import Collection, Join, JoinResults, Pose, Scan, find_joins
from estampage.collection import scan_key
from estampage.collection.outlines import remember_outlines
from estampage.exchange.tables import read_table, write_table
from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH, Outline
from estampage.imaging.outlines import Outlined
from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.parallel import in_blocks, map_on_workers

DPI = 120
PIECES_PER_BONE = 4
JOINED_BONES = 25
"""One bone in so many has pieces that join. Those of the others are turned apart by quarter turns."""
SETS = ("rerubbed", "published")
NEWCOMERS = 100


def simulated(bone: int) -> Iterator[tuple[str, np.ndarray, dict[str, str]]]:
    """The id, picture and metadata of each piece. They are about as large as the real `rubbings`."""
    rng, joined = np.random.default_rng(bone), bone % JOINED_BONES == 0
    size_mm = tuple(np.clip(rng.lognormal(0, 0.25), 0.6, 1.8) * np.array([48, 62]))
    slab = shatter(simulate_bone(rng, size_mm=size_mm, px_per_mm=DPI / MM_PER_INCH), rng, PIECES_PER_BONE)
    for number, one in enumerate(print_pieces(slab, rng, dpi=DPI, unevenness=0)):
        known = {"bone": str(bone), "pose": json.dumps(astuple(one.to_slab))} if joined else {}
        yield f"s{bone}x{number}", np.rot90(one.grey, 0 if joined else number).copy(), known


def planted(folder: Path, bones: range) -> list[tuple[Scan, Outlined]]:
    """Write pieces straight among the originals. Their paper is clean, so a threshold outlines them."""
    made, px_per_mm = [], DPI / MM_PER_INCH
    for id_, grey, known in chain.from_iterable(map(simulated, bones)):
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        original = f"{hashlib.sha256(jpeg).hexdigest()}.jpg"
        (path := folder / "originals" / original[:2] / original).parent.mkdir(exist_ok=True)
        path.write_bytes(jpeg)
        ring = masks.outer_contours(masks.enclose((grey < 170).view(np.uint8), px_per_mm))[0]
        scan = Scan(scan_key(original), id_, original, f"{id_}.jpg", DPI, "option", metadata=known)
        made.append((scan, Outlined((Outline.around(ring / px_per_mm),), "rubbing")))
    return made


def fill(options: argparse.Namespace) -> dict:
    work = options.work
    for name in SETS:
        rows = read_table(options.data / "joins" / name / "catalogue.csv")
        listed = [[row.path("file").resolve(), f"{name}.{row['id']}", row["dpi"]] for row in rows]
        write_table(work / f"{name}.csv", ["file", "id", "dpi"], listed)
        estampage("add", work / "bones", work / f"{name}.csv", "--book", name)
    with Collection(work / "bones") as collection:
        missing = options.fragments - len(collection.scan_keys())
        for made in map_on_workers(partial(planted, collection.folder), in_blocks(range(missing), 100)):
            collection.put_scans(scan for scan, _ in made[:missing])
            remember_outlines(collection, made[:missing])
            if (missing := missing - len(made)) <= 0:
                break
        return {"fragments": len(collection.scan_keys())}


def sure_pairs(results: JoinResults, data: Path) -> dict:
    """How many pairs are sure, and how many of those are right, by how many of their two pieces are real."""
    sets = {name: TestSet(data / "joins" / name, f"{name}.") for name in SETS}

    def is_right(join: Join) -> bool:
        if test_set := sets.get(join.a.fragment.partition(".")[0]):
            row = {"a": join.a.fragment, "b": join.b.fragment, "b_to_a": json.dumps(join.b_to_a_px)}
            return test_set.is_right(row)
        if join.a.metadata.get("bone", "a") != join.b.metadata.get("bone", "b"):
            return False
        a, b = (Pose(*json.loads(scan.metadata["pose"])) for scan in (join.a, join.b))
        moved = (join.b_to_a @ b.inverse() @ a).apply(join.seam_mm)
        return np.linalg.norm(moved - join.seam_mm, axis=1).mean() <= POSE_TOLERANCE_MM

    sure, figures = results.narrowed(least_probability=0.9).best(100_000), {}
    for kind, reals in (("real", 2), ("mixed", 1), ("simulated", 0)):
        own = [one for one in sure if ("." in one.a.fragment) + ("." in one.b.fragment) == reals]
        figures[f"sure, {kind}"] = {"pairs": len(own), "right": int(sum(map(is_right, own)))}
    return figures


def everything(options: argparse.Namespace) -> dict:
    """All pairs, with the encoding and indexing if it is the first search."""
    figures = watched("join", options.work / "bones", "--pictures-only")
    with Collection(options.work / "bones") as collection:
        return figures | sure_pairs(find_joins(collection, pictures_only=True), options.data)


def real(options: argparse.Namespace) -> dict:
    """Each test set, searched as a book against all the rest."""
    figures, table = {}, options.work / "lists.csv"
    with Collection(options.work / "bones") as collection:
        for name in SETS:
            results = find_joins(collection, book=name, pictures_only=True)
            results.write_table(table)
            scored = TestSet(options.data / "joins" / name, f"{name}.").score(table)
            figures[name] = {key: value for key, value in scored.items() if "@" in key}
            figures[name] |= sure_pairs(results, options.data)
    return figures


def fragment(options: argparse.Namespace) -> dict:
    """Seconds from asking a running server for a fragment's partners to having them."""
    seconds = []
    with (
        served(options.work / "bones") as (address, headers),
        httpx.Client(headers=headers, base_url=address, timeout=60) as client,
    ):
        for number in range(0, 357, 17):
            start, asked = time.perf_counter(), {"fragment": f"rerubbed.p{number:04}"}
            job = client.post("api/search/partners", json=asked).raise_for_status().json()
            while job["state"] == "running":
                time.sleep(0.01)
                job = client.get(f"api/jobs/{job['id']}").json()
            assert job["result"]["items"], job
            seconds.append(round(time.perf_counter() - start, 3))
    return {"first_s": seconds[0], "median_s": np.median(seconds[1:]), "worst_s": max(seconds[1:])}


def newcomers(options: argparse.Namespace) -> dict:
    bones, pieces = options.work / "bones", chain.from_iterable(map(simulated, count(10**6)))
    (folder := options.work / "new").mkdir()
    for id_, grey, _ in islice(pieces, NEWCOMERS):
        Image.fromarray(grey).save(folder / f"{id_}.jpg")
    add_s = estampage("add", bones, folder, "--book", "new", "--dpi", DPI)
    return {"add_s": add_s} | watched("join", bones, "--book", "new", "--pictures-only")


def main() -> None:
    stages = {stage.__name__: stage for stage in (fill, everything, real, fragment, newcomers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--fragments", type=int, default=160_000)
    options = parser.parse_args()
    for name in options.stages:
        print(name, json.dumps(stages[name](options)), flush=True)


if __name__ == "__main__":
    main()
