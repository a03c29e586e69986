"""A small simulated collection whose joins are known, put through the real search."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from estampage.collection import Collection
from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.exchange.outputs import OutputFolder
from estampage.exchange.table_kinds import PICTURES
from estampage.imaging.geometry import Pose
from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.joins.groups import distances_mm
from estampage.messages import tr, tr_later
from estampage.progress import Progress, silent
from estampage.workflows.joins.results import JoinResults
from estampage.workflows.joins.search import find_joins
from estampage.workflows.scans.add import add

NOTICE = tr_later("These rubbings are simulated: the bones, their signs and their breaks are invented.")
BONES, STRAYS = 6, 12
LONG_SEAM_POINTS = 80
MARKER = "SIMULATED.txt"


@dataclass(frozen=True)
class Demo:
    """Where the demo is, and how the search did."""

    report: Path
    fragments: int
    known: int
    """True joins with a seam of 20 mm or more."""
    found: int
    """Those among as many best candidates as there are true joins, in the right pose."""


def simulate_scans(
    folder: Path, *, bones: int = BONES, strays: int = STRAYS, seed: int = 0
) -> dict[str, tuple[int, Pose]]:
    """Write scans and their `catalogue.csv`, and return each id's bone and its pose on it.

    Each stray is one piece of another bone.
    """
    rng, prints = np.random.default_rng(seed), []
    for bone in range(bones + strays):
        size_mm = (rng.uniform(55, 70), rng.uniform(65, 90)) if bone < bones else (50, 55)
        slab = shatter(simulate_bone(rng, size_mm=size_mm, px_per_mm=8), rng, 4 if bone < bones else 3)
        prints += [(bone, one) for one in print_pieces(slab, rng, dpi=200)[: None if bone < bones else 1]]
    out, truth = OutputFolder(folder), {}
    for number, place in enumerate(rng.permutation(len(prints)), 1):
        bone, one = prints[place]
        with out.writing(f"sim{number:03}.png") as path:
            Image.fromarray(one.grey).save(path)
        truth[f"sim{number:03}"] = bone, one.to_slab
    with out.writing("catalogue.csv") as path:
        PICTURES.write(path, [[f"{id_}.png", id_, 200] for id_ in truth])
    return truth


def run_demo(folder: Path | str, *, progress: Progress = silent) -> Demo:
    """Make `folder` a collection of simulated rubbings, search it, and write `joins.html` in it."""
    folder, out = Path(folder), OutputFolder(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / MARKER).exists():
        raise EstampageError(
            tr("{folder} already holds other files. Give the demo an empty or new folder.", folder=folder)
        )
    if out.is_free(MARKER):
        with out.writing(MARKER) as path:
            path.write_text(tr(NOTICE) + "\n", encoding="utf-8")
    truth = simulate_scans(folder / "scans")
    with Collection(folder, create=True) as collection:
        add(collection, [folder / "scans" / "catalogue.csv"], progress=progress)
        results = find_joins(collection, progress=progress)
        with out.writing(out.free_name("joins.html")) as report:
            results.write_report(report, count=50, notice=tr(NOTICE))
        return Demo(report, len(truth), *_count_found(results, truth))


def _count_found(results: JoinResults, truth: dict[str, tuple[int, Pose]]) -> tuple[int, int]:
    collection = results.collection
    rings = {
        scan.fragment: truth[scan.fragment][1].apply(scan_outlines(collection, scan).outlines[0].points_mm)
        for scan in collection.scans()
        if scan.fragment in truth
    }
    neighbours = (pair for pair in combinations(rings, 2) if truth[pair[0]][0] == truth[pair[1]][0])
    contact = {
        frozenset((a, b)): np.count_nonzero(distances_mm(rings[a], rings[b]) < 3) for a, b in neighbours
    }
    known = {pair for pair, points in contact.items() if points >= LONG_SEAM_POINTS}
    found = 0
    for join in results.best(
        sum(map(bool, contact.values())), statuses=("", "deferred", "known", "accepted")
    ):
        if {join.a.fragment, join.b.fragment} in known:
            true_a_to_b = truth[join.b.fragment][1].inverse() @ truth[join.a.fragment][1]
            found += (
                np.linalg.norm((join.b_to_a @ true_a_to_b).apply(join.seam_mm) - join.seam_mm, axis=1).mean()
                < 3
            )
    return len(known), int(found)
