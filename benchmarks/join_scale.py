"""How the join search grows: `shells-test`, then ten times as many, then a book against 40,000.

python benchmarks/join_scale.py DATA WORK tenfold exhaustive corpus book everything

The added fragments are simulated. Each stage builds on the ones before, in the folder WORK.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from joins import estampage, peak_gb
from PIL import Image

from estampage.collection import Collection
from estampage.exchange.tables import read_table, write_table
from estampage.imaging.geometry import MM_PER_INCH, Pose
from estampage.imaging.simulate import Slab, print_pieces, shatter, simulate_bone
from estampage.joins.edges.index import Finder
from estampage.joins.ranking.pairs import own_score
from estampage.joins.seams.query import seam_pose, stretch
from estampage.joins.search import SearchSettings, search_piece
from estampage.parallel import map_blocks
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.queue import stored_joins

DPI = 120
CORPUS, BOOK, WITH_PARTNERS = 40_000, 2_000, 200
PIECES_PER_BONE = 6


def simulate(folder: Path, bone: int, part: str) -> list[list]:
    """Rows of file, id, dpi, bone and pose. Piece 1 of each bone is the book's; the rest, the corpus's."""
    rng = np.random.default_rng(bone)
    slab = shatter(simulate_bone(rng, size_mm=(70, 85), px_per_mm=5), rng, PIECES_PER_BONE)
    own = Slab(slab.ink, slab.labels * ((slab.labels == 1) == (part == "book")), slab.px_per_mm)
    inking = {"scale": 1.02, "unevenness": 1.5} if part == "book" else {}
    rows = []
    for number, one in enumerate(print_pieces(own, rng, dpi=DPI, **inking)):
        id_ = f"{part}{bone}x{number}"
        Image.fromarray(one.grey).save(folder / f"{id_}.jpg", quality=85)
        rows.append([f"{id_}.jpg", id_, DPI, bone, json.dumps(list(vars(one.to_slab).values()))])
    return rows


def add_simulated(work: Path, name: str, bones: range, part: str, count: int) -> float:
    folder = work / name
    folder.mkdir()
    rows = [
        row for made in Parallel(-1)(delayed(simulate)(folder, bone, part) for bone in bones) for row in made
    ]
    assert len(rows) >= count
    write_table(folder / "catalogue.csv", ["file", "id", "dpi", "bone", "pose"], rows[:count])
    return estampage("add", work / "bones", folder / "catalogue.csv", "--book", part)


def tenfold(options: argparse.Namespace) -> dict:
    work, shells = options.work, options.data / "joins" / "shells-test"
    for name in ("small", "bones"):
        estampage("add", work / name, shells / "catalogue.csv")
    count = 9 * len(read_table(shells / "catalogue.csv").rows)
    add_simulated(work, "first", range(count * 10 // 47), "corpus", count)
    small_s, large_s = (
        estampage("join", work / name, "--csv", work / f"{name}.csv") for name in ("small", "bones")
    )
    return {
        "shells_s": small_s,
        "tenfold_s": large_s,
        "times": round(large_s / small_s, 1),
        "peak_gb": peak_gb(),
    }


def exhaustive(options: argparse.Namespace) -> dict:
    """R@10 of sampled shells by their own evidence: through the index, and against every point."""
    with Collection(options.work / "bones") as collection:
        prepared = prepare(collection)
        row_of = {scan.fragment: prepared.rows.row_of(scan.key) for scan in collection.scans()}
    rows, library = prepared.rows, prepared.library
    truth: dict[int, dict[int, tuple[Pose, float]]] = {}
    for row in read_table(options.data / "joins" / "shells-test" / "joins.csv"):
        a, b = row_of[row["a"]], row_of[row["b"]]
        pose, length = Pose.from_pixels(json.loads(row["b_to_a"]), MM_PER_INCH / DPI), float(row["seam_mm"])
        truth.setdefault(a, {})[b], truth.setdefault(b, {})[a] = (pose, length), (pose.inverse(), length)

    def hits(finder: Finder, a: int) -> list[bool]:
        found = search_piece(finder, a, rows.may_meet(a), SearchSettings(), prepared.models)
        scores, ranked = own_score(found), {}
        rivals = scores[~np.isin(found["b"], list(truth[a]))]
        for one, value in zip(found, scores, strict=True):
            if one["b"] in truth[a]:
                seam = stretch(library.ring_mm(one["b"]), one["at_b"], one["points_b"])
                error = np.linalg.norm(
                    seam_pose(one).apply(seam) - truth[a][one["b"]][0].apply(seam), axis=1
                ).mean()
                ranked[one["b"]] = error <= 3 and np.sum(rivals >= value) < 10
        return [ranked.get(b, False) for b, (_, length) in truth[a].items() if length >= 20]

    sample = np.random.default_rng(0).choice(sorted(truth), options.sample, replace=False).tolist()
    figures = {"pieces": len(library)}
    for name, finder in (("indexed", prepared.finder), ("exhaustive", Finder(library))):
        found = [hit for own in map_blocks(lambda a, finder=finder: hits(finder, a), sample) for hit in own]
        figures |= {"queries": len(found), f"{name} R@10": round(float(np.mean(found)), 3)}
    return figures


def corpus(options: argparse.Namespace) -> dict:
    work = options.work
    with Collection(work / "bones") as collection:
        count = CORPUS - len(collection.scans())
    add_s = add_simulated(work, "second", range(10_000, 10_000 + count * 10 // 47), "corpus", count)
    index_s = estampage("join", work / "bones", "--fragment", "p0000")
    one_s = [estampage("join", work / "bones", "--fragment", f"p{number:04}") for number in range(1, 6)]
    return {"added": count, "add_s": add_s, "index_s": index_s, "one_fragment_s": one_s, "peak_gb": peak_gb()}


def book(options: argparse.Namespace) -> dict:
    work = options.work
    add_simulated(work, "partnered", range(10_000, 10_010 + WITH_PARTNERS), "book", WITH_PARTNERS)
    add_simulated(work, "strays", range(90_000, 90_000 + BOOK), "book", BOOK - WITH_PARTNERS)
    figures = {"book_s": estampage("join", work / "bones", "--book", "book"), "peak_gb": peak_gb()}
    with Collection(work / "bones") as collection:
        sure = stored_joins(collection).narrowed(book="book", least_probability=0.9).best(50_000)

    def is_right(join) -> bool:
        if join.a.metadata.get("bone", "a") != join.b.metadata.get("bone", "b"):
            return False
        a, b = (Pose(*json.loads(scan.metadata["pose"])) for scan in (join.a, join.b))
        moved = (join.b_to_a @ b.inverse() @ a).apply(join.seam_mm)
        return np.linalg.norm(moved - join.seam_mm, axis=1).mean() <= 3

    right = [join for join in sure if is_right(join)]
    placed = {scan.fragment for join in right for scan in (join.a, join.b) if scan.book == "book"}
    return figures | {
        "sure": len(sure),
        "sure_right": round(len(right) / max(1, len(sure)), 3),
        "placed": len(placed),
    }


def everything(options: argparse.Namespace) -> dict:
    """All pairs of the corpus and the book, with nothing kept from the earlier searches."""
    bones = options.work / "bones"
    with Collection(bones) as collection:
        library, fragments = prepare(collection).stored.files.folder, len(collection.scans())
    shutil.rmtree(library)
    seconds = estampage("join", bones, "--csv", options.work / "everything.csv")
    return {"fragments": fragments, "all_pairs_s": seconds, "peak_gb": peak_gb()}


def main() -> None:
    stages = {stage.__name__: stage for stage in (tenfold, exhaustive, corpus, book, everything)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--sample", type=int, default=200, help="pieces searched exhaustively")
    options = parser.parse_args()
    for name in options.stages:
        print(name, json.dumps(stages[name](options)), flush=True)


if __name__ == "__main__":
    main()
