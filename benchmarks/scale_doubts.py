"""How often a scale is doubted: on right scans, and on the same scans enlarged."""

import argparse
from pathlib import Path

import cv2

from estampage.collection import Scan
from estampage.collection.outlines import outline_scan
from estampage.imaging.opening import Picture, open_picture
from estampage.workflows.scans.doubts import Look, look_at, scale_doubts
from estampage.workflows.scans.sign_sizes import measure_signs_mm

A4_PRINT_MM = (184, 272)


def look(path: Path, dpi: float, factor: float | None) -> Look:
    """Look at a scan that is enlarged by a factor, or else stretched to fill A4."""
    grey = open_picture(path).grey
    factor = factor or min(mm * dpi / 25.4 / px for mm, px in zip(A4_PRINT_MM, grey.shape[::-1], strict=True))
    # Enlarged to 150 dpi, which is all that outlining uses.
    zoom = max(1.0, 150 * factor / dpi) if factor > 1 else 1.0
    grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    scan = Scan(path.name, "", "", path.name, dpi / factor * zoom, medium="")
    outlined = outline_scan(scan, picture := Picture(grey))
    return look_at(scan, outlined, measure_signs_mm(scan, outlined, lambda: picture))._replace(
        batch=("", "", dpi)
    )


def report(name: str, looks: list[Look]) -> None:
    """Print how many are doubted when added together, and when each is added alone."""
    alone = [one.scan for one in looks if scale_doubts([one])]
    print(f"{name}: of {len(looks)}, {len(scale_doubts(looks))} together and {len(alone)} alone", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--demo", type=Path, help="the folder that `estampage demo` made")
    parser.add_argument("--enlarged", type=int, default=45, help="how many rubbings to enlarge")
    options = parser.parse_args()
    rubbings = sorted((options.data / "rubbings").glob("*.[jp][pn]g"))
    right = {
        "rubbings": (rubbings, 300),
        "worn": (sorted((options.data / "joins/worn/images").iterdir()), 300),
        "pages": (sorted((options.data / "pages").glob("bingbian*")), 120),
        "walk-through": (sorted(options.demo.glob("scans/*.png")) if options.demo else [], 200),
    }
    for name, (paths, dpi) in right.items():
        report(name, [look(path, dpi, 1) for path in paths])
    small = [path for path in rubbings[1::2] if max(open_picture(path).grey.shape) < 800]
    for factor in (0.5, 2, 3, 4, 6, None):
        chosen = small[:: len(small) // options.enlarged][: options.enlarged]
        report(f"{factor} times" if factor else "filling A4", [look(path, 300, factor) for path in chosen])


if __name__ == "__main__":
    main()
