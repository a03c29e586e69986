"""A piece on the drawing of a plastron, and putting its position on record."""

from fastapi import APIRouter
from pydantic import BaseModel

from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.messages import Message, tr
from estampage.properties import plastron
from estampage.properties.material import POSITION_HEADINGS
from estampage.properties.position import PARTS, Position
from estampage.properties.property import read_value
from estampage.properties.shell_place import likeliest_points
from estampage.properties.values import heading_key
from estampage.web.workbench import Bench, Json
from estampage.workflows.estimates.shell_places import lies_on_plastron, place_on_shell
from estampage.workflows.properties import fragment_properties
from estampage.workflows.scans.edits import set_notes

router = APIRouter(prefix="/scans/{key}")
_POSITION = Position()


@router.get("/shell")
def shell(bench: Bench, key: str) -> Json:
    """Give the drawing with the likely plates, and the piece's outline on it if the machine can place it."""
    scan = bench.collection.scan(key)
    value = fragment_properties(bench.collection, [scan.fragment_key])[scan.fragment_key].get(Position.name)
    on_record = bool(value and value.source != "machine")
    shares, ring = dict(value.probabilities) if value else {}, None
    if value and (place := place_on_shell(bench.collection, scan, value)) is not None:
        outline = scan_outlines(bench.collection, scan).outlines[0]
        ring = likeliest_points(place, outline.points_mm[::4]).round(4).tolist()
    choices, chosen = _POSITION.choices(), ""
    if value and on_record:
        same = (name for name, _ in choices if read_value(_POSITION, name).classes == value.classes)
        if not (chosen := next(same, "")):
            choices.append((chosen := _POSITION.words(value), chosen))
    return {
        "words": _POSITION.words(value) if value and _POSITION.is_answer(value) else "",
        "choices": choices,
        "chosen": chosen,
        "on_plastron": bool(value and lies_on_plastron(value)),
        "plates": [
            {"name": name, "label": tr(PARTS[name].label), "share": shares.get(name, 0), "ring": own.tolist()}
            for name, own in plastron.PLATES.items()
        ],
        "grooves": [line.tolist() for line in plastron.GROOVES],
        "piece": ring,
    }


class Placing(BaseModel):
    position: str
    """One of the choices of `Position`, or empty to clear what is typed."""


@router.put("/shell")
def place(bench: Bench, key: str, asked: Placing) -> Json:
    """Write a position into the fragment's own column for it, as if it had been typed."""
    labels = dict(_POSITION.choices())
    if asked.position and asked.position not in labels:
        raise EstampageError(tr("There is no position {name}.", name=asked.position))
    with bench.step() as answer:
        fragment = bench.collection.fragment(key)
        columns = [column for column in fragment.metadata if heading_key(column) in POSITION_HEADINGS]
        cell = asked.position and labels[asked.position]
        with bench.collection.step(
            Message("Set the position of {id}", {"id": fragment.id}), author=bench.author
        ):
            set_notes(bench.collection, fragment.key, dict.fromkeys(columns or [Position.name], cell))
    return answer
