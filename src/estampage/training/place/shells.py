"""Whole rubbings to cut pieces from: plates of plastrons fitted to the drawing, and other labelled bones."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import minimize

from estampage.exchange.tables import read_table
from estampage.imaging import masks
from estampage.imaging.outlines import find_outlines
from estampage.joins.pieces import FULL_INK, PX_PER_MM, cut_pieces
from estampage.properties import plastron
from estampage.properties.shell_place import MOST_PX_PER_MM

PLATE_DPI, RUBBING_DPI = 120, 300
CARAPACES = {"b065"}
MISFITTED = {
    f"b{number:03}" for number in (26, 104, 239, 257, 296, 417, 422, 428, 430, 444, 448, 455, 488, 576)
}
"""Plates on which the drawing visibly misses the sutures (model-labelled)."""
_FITTED_PX, _MARGIN_PX = 120, 30
_FILLING = 0.4
"""The reward for filling the drawing, inside which a small whole shell would otherwise fit anywhere."""


@dataclass(frozen=True, eq=False)
class Whole:
    """A rubbing at `MOST_PX_PER_MM`."""

    name: str
    ink: np.ndarray
    mask: np.ndarray
    is_plastron: bool
    to_drawing: np.ndarray | None = None
    """The 2 x 3 matrix from its pixels to the drawing of the plastron, where its place is known."""

    @property
    def length_mm(self) -> float:
        assert self.to_drawing is not None
        return float(1 / np.hypot(*self.to_drawing[1, :2]) / MOST_PX_PER_MM)


def read_plates(folder: Path, wanted: Callable[[str], bool] = bool) -> list[Whole]:
    """Read the obverses among a folder's plates whose names are wanted, and fit the drawing to each."""
    reverses = set()
    if (catalogue := folder / "catalogue.csv").exists():
        reverses = {row["file"] for row in read_table(catalogue) if row["side"] != "obverse"}
    plates = []
    for path in sorted(folder.glob("*.jpg")):
        if path.name not in reverses and path.stem not in MISFITTED and wanted(path.stem):
            ink, mask = _largest_piece(path, PLATE_DPI)
            is_plastron = path.stem not in CARAPACES
            plates.append(
                Whole(path.stem, ink, mask, is_plastron, fit_drawing(ink, mask) if is_plastron else None)
            )
    return plates


def read_labelled_rubbings(folder: Path) -> list[Whole]:
    """Read the rubbings whose material was plain to see. `materials.csv` is model-labelled."""
    return [
        Whole(
            row["name"],
            *_largest_piece(next(folder.glob(f"{row['name']}.*")), RUBBING_DPI),
            row["material"] == "plastron",
        )
        for row in read_table(Path(__file__).with_name("materials.csv"))
    ]


def _largest_piece(path: Path, dpi: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut the largest piece out of a picture as the search does, and give its ink and its inked body."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    (piece,) = cut_pieces(grey, dpi, find_outlines(grey, dpi).outlines[:1])
    zoom = MOST_PX_PER_MM / PX_PER_MM
    ink, outlined = (
        cv2.resize(one.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for one in (piece.ink / FULL_INK, piece.mask())
    )
    return ink, masks.bridge((ink > 0.4).astype(np.uint8), 2.5 * MOST_PX_PER_MM) & (outlined > 0.5)


def fit_drawing(ink: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Find the matrix that lays a plate inside the drawing, with its rim and white lines on the drawing's."""
    wanted, shown = _drawing_layers(), _plate_layers(ink, mask)
    centre = np.array(shown.shape[1::-1]) / 2

    def placed(log_zoom: float, log_aspect: float, turn: float, x: float, y: float) -> np.ndarray:
        linear = (
            np.diag(np.exp([log_zoom + log_aspect, log_zoom]))
            @ cv2.getRotationMatrix2D((0, 0), np.degrees(turn), 1)[:, :2]
        )
        return np.column_stack([linear, [x, y] - linear @ centre])

    def misfit(values: np.ndarray) -> float:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        under = cv2.warpAffine(
            wanted, placed(*values), shown.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return float(3 * (values[1] ** 2 + values[2] ** 2) - _FILLING * values[0] - (under * shown).sum())

    starts = []
    for zoom in _FITTED_PX / np.geomspace(105, 340, 45):
        small = cv2.resize(shown, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) / np.float32(zoom**2)
        if (np.array(small.shape) <= wanted.shape).all():
            _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(wanted, small, cv2.TM_CCORR))
            starts.append((score + _FILLING * np.log(zoom), [np.log(zoom), 0, 0, *(corner + centre * zoom)]))
    start = np.array(max(starts)[1])
    simplex = np.vstack([start, start + np.diag([0.03, 0.05, 0.03, 1, 1])])
    matrix = placed(
        *minimize(misfit, start, method="Nelder-Mead", options={"maxfev": 150, "initial_simplex": simplex}).x
    )
    matrix[:, 2] -= plastron.to_pixels(np.zeros(2), _FITTED_PX, _MARGIN_PX)
    return matrix / [MOST_PX_PER_MM, MOST_PX_PER_MM, 1] / _FITTED_PX


def _drawing_layers() -> np.ndarray:
    """Draw what a plate is matched with: a cost for lying outside, the inner lines, and the rim."""

    def blurred(lines: list[np.ndarray], sigma: float, filled: bool = False) -> np.ndarray:
        return cv2.GaussianBlur(
            plastron.draw(lines, _FITTED_PX, filled=filled, margin_px=_MARGIN_PX), (0, 0), sigma
        )

    inside, lines = (
        blurred([plastron.OUTLINE], 2.5, True),
        blurred([*plastron.SUTURES, *plastron.GROOVES], 1.2),
    )
    lines = (lines - cv2.GaussianBlur(lines, (0, 0), 5)) * inside
    bridges = [ring for name, ring in plastron.PLATES.items() if "bridge" in name]  # Often lost.
    rim = blurred([np.vstack([ring, ring[:1]]) for ring in (plastron.OUTLINE, *bridges)], 1.6)
    return np.dstack(
        [
            np.log((inside / 0.4).clip(0.02, 1)),
            lines / lines[inside > 0.5].std(),
            (rim / rim.max() * 2).clip(0, 1) * 0.7,
        ]
    )


def _plate_layers(ink: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Measure the same three things on a plate, at one pixel to the millimetre, weighted alike."""
    body, lines = (
        cv2.resize(
            one.astype(np.float32),
            None,
            fx=1 / MOST_PX_PER_MM,
            fy=1 / MOST_PX_PER_MM,
            interpolation=cv2.INTER_AREA,
        )
        for one in (mask, (1 - ink.clip(0, 1)) * masks.shrink(mask, MOST_PX_PER_MM))
    )
    usual = cv2.GaussianBlur(lines, (0, 0), 8) / (cv2.GaussianBlur(body, (0, 0), 8) + 0.05)
    lines = (cv2.GaussianBlur(lines, (0, 0), 1) - usual) * body
    rim = cv2.morphologyEx(body, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    layers = 2 * body / body.sum(), lines / lines[body > 0.5].std() / body.sum(), 1.2 * rim / rim.sum()
    return np.dstack(layers).astype(np.float32)
