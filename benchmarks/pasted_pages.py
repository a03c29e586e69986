"""Catalogue pages made of real captioned rubbings, and scanned in simulation."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

PX_PER_MM = 300 / 25.4
A4_PX = np.array([2480, 3508])
SIDES = {"": "", "Z": "obverse", "F": "reverse", "GJ": "socket"}
# These pictures show more than their names say, from left to right.
SHOWING_TWO = {
    "020043": [(20043, ""), (20044, "")],
    "020095": [(20095, "obverse"), (20095, "reverse")],
    "020149": [(20149, "obverse"), (20149, "reverse")],
}


@dataclass(frozen=True)
class Scanner:
    dpi: int = 300
    keeps_paper: bool = False
    """Each rubbing is pasted with its own grey paper."""
    one_bit: bool = False
    shuffled: bool = False
    blotted: float = 0.0
    """The share of captions on which a figure is replaced by the one beside it, or wiped out."""


@dataclass(frozen=True)
class Pasted:
    name: str
    page: int
    box: tuple[float, ...]
    """x1, y1, x2, y2, in the scanned page's pixels."""
    number: int
    part: str
    side: str


def captioned(rubbings: Path, prefix: str, part: str) -> list[Path]:
    """A book's rubbings in order. Each run of twenty numbers goes to `tuning` or to `measuring` in turn."""
    paths = [path for path in rubbings.glob("*.jpg") if path.name.lower().startswith(prefix.lower())]
    paths = [path for path in paths if path.stem != "020044"]  # It is in 020043 too.
    paths.sort(key=lambda path: (_named(path.stem)[0], path.stem.endswith("F"), path.stem.endswith("GJ")))
    return [
        path for path in paths if part in ("all", ("tuning", "measuring")[_named(path.stem)[0] // 20 % 2])
    ]


def _named(stem: str) -> tuple[int, str, str]:
    number, mark = re.fullmatch(r"\D?(\d+)(\D*)", stem).groups()
    return int(number), {"J": "甲", "Y": "乙"}.get(mark, ""), SIDES.get(mark, "")


def write_book(
    path: Path, rubbings: list[Path], scanner: Scanner, seed: int, most_a_page: int = 99
) -> list[Pasted]:
    """Write a PDF of scanned pages without a text layer, and say what is where."""
    rng, canvas, truth = np.random.default_rng(seed), Canvas(str(path)), []
    if scanner.shuffled:
        rubbings = [rubbings[number] for number in rng.permutation(len(rubbings))]
    for number, (page, boxes) in enumerate(_pages(rubbings, scanner, rng, most_a_page)):
        cv2.putText(
            page, f"PLATE {number + 1}", (page.shape[1] // 2 - 130, 110), cv2.FONT_HERSHEY_COMPLEX, 1.5, 30, 3
        )
        cv2.putText(
            page,
            str(number + 301),
            (page.shape[1] // 2 - 40, len(page) - 70),
            cv2.FONT_HERSHEY_COMPLEX,
            1.2,
            30,
            3,
        )
        scanned, to_scan = _scan(page, scanner, rng, left=number % 2 == 1)
        encoded = cv2.imencode(
            *((".png", scanned) if scanner.one_bit else (".jpg", scanned, [cv2.IMWRITE_JPEG_QUALITY, 70]))
        )
        size_pt = np.array(scanned.shape[::-1]) * 72 / scanner.dpi
        canvas.setPageSize(size_pt.tolist())
        canvas.drawImage(ImageReader(io.BytesIO(encoded[1].tobytes())), 0, 0, *size_pt)
        canvas.showPage()
        for stem, box in boxes:
            (x1, y1), (x2, y2) = cv2.transform(np.reshape(box, (1, 2, 2)).astype(float), to_scan)[0].tolist()
            if stem in SHOWING_TWO:
                middle = x1 + (x2 - x1) * (0.7 if stem == "020043" else 0.5)
                for (own, side), (left, right) in zip(
                    SHOWING_TWO[stem], [(x1, middle), (middle, x2)], strict=True
                ):
                    truth.append(Pasted(stem, number, (left, y1, right, y2), own, "", side))
            else:
                truth.append(Pasted(stem, number, (x1, y1, x2, y2), *_named(stem)))
    canvas.save()
    return truth


def _pages(
    rubbings: list[Path], scanner: Scanner, rng: np.random.Generator, most: int
) -> Iterator[tuple[np.ndarray, list]]:
    """Rows of rubbings with 3 to 9 mm between their ink, on A4 or on a sheet that fits a larger one."""
    margin = round(15 * PX_PER_MM)
    page, boxes, x, top, lowest = None, [], 0, 0, 0
    for path in rubbings:
        cutting = _cutting(path, scanner, rng)
        height, width = cutting.shape
        if page is not None and x + width > page.shape[1] - margin:
            x, top = margin, lowest + round(rng.uniform(1, 7) * PX_PER_MM)
        if (
            page is None
            or len(boxes) == most
            or top + height > len(page) - margin
            or x + width > page.shape[1] - margin
        ):
            if boxes:
                yield page, boxes
            size = np.maximum(A4_PX, np.array([width, height]) + 2 * margin + 60)
            page, boxes, x, top, lowest = np.full(size[::-1], 250, np.uint8), [], margin, margin, margin
        y = top + round(rng.uniform(0, 4) * PX_PER_MM)
        page[y : y + height, x : x + width] = cutting
        boxes.append((path.stem, (x, y, x + width, y + height)))
        x, lowest = x + width + round(rng.uniform(1, 7) * PX_PER_MM), max(lowest, y + height)
    if boxes:
        yield page, boxes


def _cutting(path: Path, scanner: Scanner, rng: np.random.Generator) -> np.ndarray:
    """A rubbing with its caption, cut 1 mm outside the ink."""
    grey = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    paper = np.median(grey[grey > cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]])
    ink = cv2.medianBlur(grey, 3) < 0.75 * paper
    x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
    if rng.random() < scanner.blotted:
        _spoil_a_figure(grey, ink, paper, rng)
    grey = grey[max(0, y - 12) : y + height + 12, max(0, x - 12) : x + width + 12]
    return grey if scanner.keeps_paper else np.minimum(grey * np.float32(250 / paper), 250).astype(np.uint8)


def _spoil_a_figure(grey: np.ndarray, ink: np.ndarray, paper: float, rng: np.random.Generator) -> None:
    boxes = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:, :4]
    bone_ends = (boxes[:, 1] + boxes[:, 3])[np.argmax(boxes[:, 2] * boxes[:, 3])]
    figures = boxes[
        (boxes[:, 1] > bone_ends + 20) & (boxes[:, 3] > 22) & (boxes[:, 3] < 50) & (boxes[:, 2] < 40)
    ]
    figures = figures[figures[:, 1] < figures[:, 1].min(initial=10**6) + 15]
    if len(figures) >= 4:
        spoilt, other = figures[np.argsort(figures[:, 0])[rng.choice(4, 2, replace=False)]]
        (x, y, width, height), source = spoilt, grey[other[1] :, other[0] :][: other[3], : other[2]].copy()
        grey[y - 2 : y + height + 2, x - 1 : x + width + 1] = paper
        if rng.random() < 0.5:
            grey[y : y + height, x : x + width] = cv2.resize(source, (width, height))


def _scan(
    page: np.ndarray, scanner: Scanner, rng: np.random.Generator, *, left: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Askew by up to 1°, blurred, shadowed at the gutter, with the book's dark edge, and noisy."""
    zoom, (height, width) = scanner.dpi / 300, page.shape
    to_scan = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-1, 1), 1) * zoom
    blurred = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.5, 0.9) / zoom)
    scanned = cv2.warpAffine(blurred, to_scan, (round(width * zoom), round(height * zoom)), borderValue=250)
    across_mm = np.arange(scanned.shape[1], dtype=np.float32) / (PX_PER_MM * zoom)
    light = rng.uniform(0.85, 1) * (1 - rng.uniform(0.15, 0.45) * np.exp(-across_mm / 9))
    light[across_mm > across_mm[-1] - rng.uniform(1, 5)] = 0.12
    scanned = scanned * light[:: 1 if left else -1].astype(np.float32)
    scanned += rng.uniform(2, 5) * rng.standard_normal(scanned.shape, np.float32)
    scanned = scanned.clip(0, 255).astype(np.uint8)
    return (scanned > 0.68 * 250 * light.max()).astype(
        np.uint8
    ) * 255 if scanner.one_bit else scanned, to_scan
