"""Print a catalogue of real rubbings, and read it back: `python benchmarks/printing.py DATA FOLDER [COUNT]`.

FOLDER gets the collections and the files. Every second fragment is given a published transcription of some
other bone, and an invented alias, so that all parts of the catalogue have their usual bulk.
"""

import csv
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
from commands import estampage
from corpus import watched

from estampage import Collection
from estampage.collection.outlines import scan_outlines
from estampage.names import parse_name


def write_table(data: Path, path: Path, count: int) -> None:
    """List the scans of `count` fragments, drawn evenly from the rubbings."""
    sides: dict[str, list[Path]] = {}
    for file in sorted((data / "rubbings").resolve().glob("*.jpg")):
        sides.setdefault(parse_name(file.stem).id, []).append(file)
    chosen = [list(sides.values())[place] for place in np.linspace(0, len(sides) - 1, count).astype(int)]
    with (data / "inscriptions/typed.csv").open(encoding="utf-8-sig") as file:
        texts = cycle([row["釋文"] for row in csv.DictReader(file) if "-" not in row["釋文"]])
    with path.open("w", encoding="utf-8", newline="") as file:
        (table := csv.writer(file)).writerow(["file", "aliases", "transcription"])
        for number, (first, *others) in enumerate(chosen, 1):
            table.writerow([first, *([f"乙{number}", next(texts)] if number % 2 else ["", ""])])
            table.writerows([other, "", ""] for other in others)


def described(folder: Path) -> dict[tuple[str, str, str], float]:
    """Give each scan's id, side and medium, with the length of its largest piece in millimetres."""
    with Collection(folder) as bones:
        outlines = ((scan, scan_outlines(bones, scan).outlines) for scan in bones.scans())
        return {
            (scan.fragment, scan.side, scan.medium): float(np.ptp(own[0].points_mm, axis=0).max())
            if own
            else 0
            for scan, own in outlines
        }


def main(data: Path, folder: Path, count: int = 500) -> None:
    folder.mkdir(parents=True)
    write_table(data, folder / "scans.csv", count)
    estampage("add", folder / "bones", folder / "scans.csv")
    for label, name in (("PDF, nothing traced or read yet", "a.pdf"), ("Word, traced and read", "a.docx")):
        figures = watched("export", "catalogue", folder / "bones", "--out", folder / name)
        print(f"{label}: {figures}; a file of {(folder / name).stat().st_size / 2**20:.0f} MB", flush=True)
    print("Reading the PDF back:", watched("add", folder / "back", folder / "a.pdf", "--split"))
    printed, back = described(folder / "bones"), described(folder / "back")
    errors_mm = np.abs([printed[key] - back[key] for key in printed.keys() & back.keys()])
    print(f"{len(errors_mm)} of {len(printed)} scans came back, and {len(back) - len(errors_mm)} others.")
    print(f"Median change of length: {np.median(errors_mm):.2f} mm. Over 1 mm: {np.sum(errors_mm > 1)}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
