"""A piece on the drawing of a plastron, and putting its position on record."""

from fastapi import APIRouter
from pydantic import BaseModel

from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.messages import Message, tr
from estampage.properties import plastron
from estampage.properties.material import CLEAR, POSITION_HEADINGS
from estampage.properties.position import PARTS, Position
from estampage.properties.shell_place import likeliest_points
from estampage.properties.values import heading_key
from estampage.web.workbench import Bench, Json
from estampage.workflows.estimates.shell_places import SHELL_PLACES
from estampage.workflows.properties import fragment_properties
from estampage.workflows.scans.edits import set_notes

router = APIRouter(prefix="/scans/{key}")


@router.get("/shell")
def shell(bench: Bench, key: str) -> Json:
    """Give the drawing with the likely plates, and the piece's outline on it if the machine can place it."""
    scan = bench.collection.scan(key)
    value = fragment_properties(bench.collection, [scan.fragment_key])[scan.fragment_key].get(Position.name)
    on_record = bool(value and value.probabilities and value.source != "machine")
    shares, ring = dict(value.probabilities) if value else {}, None
    places = SHELL_PLACES.value(bench.collection, scan)
    if len(places) and places[0]["plastron"] >= CLEAR:
        estimate = dict(zip(plastron.PLATES, places[0]["plates"].tolist(), strict=True))
        shares = shares if on_record else estimate
        if shares.get(max(estimate, key=estimate.__getitem__)):
            outline = scan_outlines(bench.collection, scan).outlines[0]
            ring = likeliest_points(places[0], outline.points_mm[::4]).round(4).tolist()
    return {
        "words": Position().words(value) if value else "",
        "on_record": on_record,
        "parts": [
            {"name": name, "label": tr(part.label), "share": shares.get(name, 0)}
            | {"ring": plastron.PLATES[name].tolist() if name in plastron.PLATES else None}
            for name, part in PARTS.items()
        ],
        "grooves": [line.tolist() for line in plastron.GROOVES],
        "piece": ring,
    }


class Placing(BaseModel):
    position: str
    """A class of `Position`, or empty to clear what is typed."""


@router.put("/shell")
def place(bench: Bench, key: str, asked: Placing) -> Json:
    """Write a position into the fragment's own column for it, as if it had been typed."""
    if asked.position and asked.position not in PARTS:
        raise EstampageError(tr("There is no position {name}.", name=asked.position))
    with bench.step() as answer:
        fragment = bench.collection.fragment(key)
        columns = [column for column in fragment.metadata if heading_key(column) in POSITION_HEADINGS]
        cell = asked.position and tr(PARTS[asked.position].label)
        with bench.collection.step(
            Message("Set the position of {id}", {"id": fragment.id}), author=bench.author
        ):
            set_notes(bench.collection, fragment.key, dict.fromkeys(columns or [Position.name], cell))
    return answer
