"""Where joined pieces lay on their plastron, as a small drawing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement
from estampage.collection.outlines import scan_outlines
from estampage.properties import plastron
from estampage.properties.material import CLEAR
from estampage.properties.position import Position
from estampage.properties.property import LEAST_PROBABILITY, Value
from estampage.properties.shell_place import likeliest_points, plate_shares
from estampage.properties.values import Values
from estampage.workflows.estimates.shell_places import SHELL_PLACES, lies_on_plastron, place_on_shell

LENGTH_PX, MARGIN_PX = 1200, 40


class ShellFigure(NamedTuple):
    picture: Image.Image
    laid_on: dict[str, str]
    """By fragment id, the plate on which the machine laid its middle. Empty if only plates are shaded."""


def shell_figure(
    collection: Collection, pieces: Sequence[Placement], values: Mapping[str, Values]
) -> ShellFigure | None:
    """Draw the pieces' plates on a plastron, and the pieces as one where the largest can be placed.

    `values` are by fragment key. Returns None unless some piece is likely to be of a plastron, and none is
    on record as something else.
    """
    positions = {
        piece: _position(collection, piece.scan, values[piece.scan.fragment_key]) for piece in pieces
    }
    on_shell = {piece: value for piece, value in positions.items() if value and lies_on_plastron(value)}
    elsewhere = (value for piece, value in positions.items() if value and piece not in on_shell)
    if any(value.probabilities and value.source != "machine" for value in elsewhere):
        return None
    rings: list[np.ndarray] = []
    for anchor in sorted(on_shell, key=lambda piece: -piece.outline.area_mm2):
        is_largest = anchor.outline.area_mm2 >= scan_outlines(collection, anchor.scan).outlines[0].area_mm2
        place = place_on_shell(collection, anchor.scan, on_shell[anchor]) if is_largest else None
        if place is not None and max(plate_shares(place).values()) >= LEAST_PROBABILITY:
            back = anchor.pose.inverse()
            rings = [likeliest_points(place, back.apply(piece.laid.points_mm)) for piece in pieces]
            break
    stated = (value.classes for value in on_shell.values() if value.source != "machine")
    plates = {name for names in stated if len(names) <= 4 for name in names if name in plastron.PLATES}
    laid_on = {piece.scan.fragment: _plate_under(ring) for piece, ring in zip(pieces, rings, strict=False)}
    return ShellFigure(_draw(plates, rings), laid_on) if plates or rings else None


def _position(collection: Collection, scan: Scan, values: Values) -> Value | None:
    """Give a fragment's position. If nobody has asked for an estimate, one is made from this scan."""
    if (value := values.get(Position.name)) or not len(places := SHELL_PLACES.value(collection, scan)):
        return value
    return Value.of(plate_shares(places[0]), "machine") if places[0]["plastron"] >= CLEAR else None


def _plate_under(ring: np.ndarray) -> str:
    """Name the plate that holds the middle of a ring, or is nearest to it."""
    middle = ring.mean(axis=0).tolist()
    depths = {
        name: cv2.pointPolygonTest(own.astype(np.float32), middle, True)
        for name, own in plastron.PLATES.items()
    }
    return max(depths, key=depths.__getitem__)


def _draw(plates: set[str], rings: Sequence[np.ndarray]) -> Image.Image:
    """Draw a plastron with some plates shaded lightly, and some rings on it shaded darkly."""

    def points(line: np.ndarray) -> list[float]:
        return list(plastron.to_pixels(line, LENGTH_PX, MARGIN_PX).ravel().tolist())

    size = (round(2 * plastron.HALF_WIDTH * LENGTH_PX) + 2 * MARGIN_PX, LENGTH_PX + 2 * MARGIN_PX)
    pen = ImageDraw.Draw(picture := Image.new("L", size, 255))
    for name in plates:
        pen.polygon(points(plastron.PLATES[name]), fill=225)
    for lines, grey, width_px in ((plastron.GROOVES, 170, 2), (plastron.SUTURES, 0, 3)):
        for line in lines:
            pen.line(points(line), grey, width_px, joint="curve")
    pen.polygon(points(plastron.OUTLINE), outline=0, width=5)
    for ring in rings:
        pen.polygon(points(ring), fill=140, outline=0, width=3)
    return picture
