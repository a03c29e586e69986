"""Measure `add --split` on pasted catalogue pages and on real ones.

python benchmarks/pages.py DATA pasted [--scanner NAME] [--part tuning|measuring|all]
python benchmarks/pages.py DATA real
python benchmarks/pages.py DATA book [--pages 500]
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pypdfium2
from pasted_pages import Pasted, Scanner, captioned, write_book

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_outlines
from estampage.imaging.folders import find_pictures
from estampage.workflows.scans.add import add

BOOKS = [("h05", "合集"), ("020", "合集"), ("W0", "懷特")]
SCANNERS = {
    "plain": Scanner(),
    "cuttings": Scanner(keeps_paper=True),
    "shuffled": Scanner(shuffled=True),
    "200dpi": Scanner(dpi=200),
    "1-bit": Scanner(one_bit=True),
    "blotted": Scanner(blotted=0.1),
}
# What is printed on the pages of 丙編 whose file is named otherwise, and which are reverses. Model-labelled.
PRINTED = {354: 360, 355: 361, 397: 409, 398: 410, 437: 455, 438: 456, 518: 537, 519: 538, 600: 621, 601: 622}
REVERSES = {6, 62, 105, 152, 215, 246, 301, 355, 398, 438, 601}


def outcome(pasted: Pasted, scan: Scan | None, book: str) -> str:
    """A caption without a sign shows an obverse, so there either no side or that one is right."""
    if scan is None:
        return "lost"
    if scan.id_doubt:
        return "marked"
    same_id = re.fullmatch(rf"{book}0*{pasted.number}{pasted.part}", scan.fragment)
    unsigned = not pasted.side or (pasted.side == "obverse" and book == "懷特")
    return "right" if same_id and scan.side in (("", "obverse") if unsigned else (pasted.side,)) else "wrong"


def largest_within(pasted: Pasted, scans: list[Scan]) -> Scan | None:
    def holds(scan: Scan) -> bool:
        (x1, y1, x2, y2), (left, top, right, bottom) = scan.region_px, pasted.box
        return scan.page == pasted.page and left < (x1 + x2) / 2 < right and top < (y1 + y2) / 2 < bottom

    return max(filter(holds, scans), key=lambda scan: scan.region_px[3] - scan.region_px[1], default=None)


def pasted(data: Path, scratch: Path, arguments: argparse.Namespace) -> dict:
    counts, processor_s = Counter(), 0.0
    for prefix, book in BOOKS:
        path, rubbings = scratch / f"{prefix}.pdf", captioned(data / "rubbings", prefix, arguments.part)
        truth = write_book(path, rubbings, SCANNERS[arguments.scanner], arguments.seed)
        with Collection(tempfile.mkdtemp(dir=scratch), create=True) as collection:
            start = time.process_time()
            add(collection, path, split=True, book=book)
            processor_s += time.process_time() - start
            scans = collection.scans()
        for one in truth:
            scan = largest_within(one, scans)
            counts[result := outcome(one, scan, book)] += 1
            scans = [other for other in scans if other is not scan]
            if result != "right":
                said = scan and (scan.label, scan.id_doubt, scan.id_guess, scan.metadata.get("caption"))
                print(one.name, f"page {one.page + 1}", result, said, file=sys.stderr)
        for scan in scans:
            counts["extra, marked" if scan.id_doubt else "extra, unmarked"] += 1
            print("extra", prefix, f"page {scan.page + 1}", scan.label, scan.region_px, file=sys.stderr)
        counts.update(pieces=len(truth), pages=truth[-1].page + 1)
    return dict(counts) | {"processor_s_a_page": round(processor_s / counts["pages"], 2)}


def real(data: Path, scratch: Path, _: argparse.Namespace) -> dict:
    counts = Counter()
    sets = {
        "丙編": (sorted((data / "pages").glob("bingbian*")), 120),
        "合集": (sorted((data / "pages").glob("heji*")), 300),
        "plates": (find_pictures(data / "duplicates" / "plates"), 120),
    }
    for name, (paths, dpi) in sets.items():
        with Collection(scratch / name, create=True) as collection:
            add(collection, paths, dpi=dpi)
            for scan in collection.scans():
                if name != "plates" or scan.medium != "copy":
                    counts[f"{name}: pages"] += 1
                    counts[f"{name}: one outline"] += len(scan_outlines(collection, scan).outlines) == 1
                if name == "丙編":
                    is_reverse = int(scan.fragment[-3:]) in REVERSES
                    counts[f"丙編: {'reverses' if is_reverse else 'others'} called reverse"] += (
                        scan.side == "reverse"
                    )
    with Collection(scratch / "split", create=True) as collection:
        add(collection, sets["丙編"][0], dpi=120, split=True, book="丙編")
        for scan in collection.scans():
            plate = int(Path(scan.file).stem[-3:])
            right = int(re.findall(r"\d+", scan.fragment)[-1]) == PRINTED.get(plate, plate)
            counts[f"丙編, split: {'marked' if scan.id_doubt else 'right' if right else 'wrong'}"] += 1
    return dict(counts)


def book(data: Path, scratch: Path, arguments: argparse.Namespace) -> dict:
    """The whole command, on pages of twelve pieces. A long book repeats the same pages."""
    small = [path for path in captioned(data / "rubbings", "W0", "all") if path.stat().st_size < 40_000][:96]
    truth = write_book(scratch / "twelves.pdf", small, Scanner(), arguments.seed, most_a_page=12)
    source, figures = (
        pypdfium2.PdfDocument(scratch / "twelves.pdf"),
        {"pieces_a_page": len(truth) / (truth[-1].page + 1)},
    )
    for count in (1, arguments.pages):
        whole = pypdfium2.PdfDocument.new()
        for number in range(count):
            whole.import_pages(source, [number % len(source)])
        whole.save(path := scratch / f"book{count}.pdf")
        start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "estampage", "add", tempfile.mkdtemp(dir=scratch), path, "--split"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        figures[f"{count} pages"] = {
            "s_a_page": round((time.perf_counter() - start) / count, 2),
            "processor_s_a_page": round((sum(after[:2]) - sum(before[:2])) / count, 2),
            "peak_mb": after.ru_maxrss // 1024,
        }
    return figures


def main() -> None:
    measures = {"pasted": pasted, "real": real, "book": book}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--scanner", choices=SCANNERS, default="plain")
    parser.add_argument("--part", choices=("tuning", "measuring", "all"), default="measuring")
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the books and collections")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        print(json.dumps(measures[arguments.measure](arguments.data, folder, arguments), ensure_ascii=False))


if __name__ == "__main__":
    main()
