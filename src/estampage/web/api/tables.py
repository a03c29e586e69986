"""The light table: saving it, fitting pieces, and recording or drawing an arrangement."""

from dataclasses import astuple
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.errors import EstampageError
from estampage.exchange.html import data_uri
from estampage.imaging.geometry import Pose
from estampage.joins.evidence.half_signs import sign_words
from estampage.messages import tr, tr_later
from estampage.progress import Progress
from estampage.properties.limits import wanted_values
from estampage.web.candidates import join_card, verdict_json
from estampage.web.shapes import (
    LONGEST_PAGE,
    MOST_PIECES,
    Count,
    JoinMethod,
    Line,
    Name,
    Note,
    Point,
    PosedPiece,
    step_json,
)
from estampage.web.workbench import Bench, Json
from estampage.workflows.joins.half_signs import OtherHalf, find_other_halves
from estampage.workflows.joins.options import queue_request
from estampage.workflows.joins.search import find_edge_partners, warm_up
from estampage.workflows.light_table import tables as light_tables
from estampage.workflows.light_table.arrangements import laid_joins, record_arrangement
from estampage.workflows.light_table.seams import measure_seams
from estampage.workflows.light_table.snapping import snap
from estampage.workflows.pairs.verdicts import require_view, view_token

router = APIRouter()


class TablePiece(PosedPiece):
    opacity: Annotated[float, Field(ge=0, le=1)] = 1


class Table(BaseModel):
    id: Name = ""
    version: Count = 0
    name: Name
    pieces: Annotated[list[TablePiece], Field(max_length=MOST_PIECES)]
    turned: bool = False
    inverted: bool = False
    contrast: Annotated[float, Field(ge=0, le=10)] = 1


@router.get("/tables")
def tables(bench: Bench) -> list[Json]:
    return [
        {name: one[name] for name in ("id", "name", "version")}
        for one in light_tables.light_tables(bench.collection)
    ]


@router.get("/tables/{id_}")
def table(bench: Bench, id_: str) -> Json:
    return light_tables.light_table(bench.collection, id_)


@router.put("/tables")
def save(bench: Bench, asked: Table) -> Json:
    table = asked.model_dump(exclude={"pieces": {"__all__": {"version"}}}, exclude_none=True)
    with bench.stamped() as answer:
        answer |= light_tables.save_light_table(bench.collection, table, author=bench.author)
    return answer


@router.delete("/tables/{id_}")
def delete(bench: Bench, id_: str) -> Json:
    with bench.step() as answer:
        light_tables.delete_light_table(bench.collection, id_, author=bench.author)
    return answer


@router.post("/edges/prepare")
def prepare_edges(bench: Bench) -> Json:
    return bench.jobs.start(
        tr_later("Preparing the edges"), lambda progress: warm_up(bench.collection, progress)
    )


class EdgeSearch(BaseModel):
    scan: Name
    any_rotation: bool = False
    working_set: Name = ""
    limits: dict[Name, Name] = {}
    count: Annotated[int, Field(ge=1, le=LONGEST_PAGE)] = 20

    def options(self, collection: Collection) -> dict[str, Any]:
        """Return the search's keywords. It asks for one partner too many, to know if there are more."""
        queued = queue_request(collection)
        return {
            "any_rotation": self.any_rotation,
            "working_set": self.working_set,
            "top": self.count + 1,
            "loops": queued.options.loops,
            "pictures_only": queued.pictures_only,
            **{prop.key: value.text for prop, value in wanted_values(self.limits)},
        }


class Edge(EdgeSearch, JoinMethod):
    line_mm: Line


@router.post("/edges/partners")
def edge_partners(bench: Bench, asked: Edge) -> Json:
    collection, scan = bench.collection, bench.collection.scan(asked.scan)
    line_px = [(x / scan.mm_per_px, y / scan.mm_per_px) for x, y in asked.line_mm]

    def work(progress: Progress) -> Json:
        options = asked.options(collection) | asked.model_dump(include=set(JoinMethod.model_fields))
        found = find_edge_partners(collection, scan, line_px, progress=progress, **options)
        best = found.best(asked.count + 1, statuses=("", "deferred", "known"))
        return {
            "items": [join_card(collection, one) for one in best[: asked.count]],
            "more": len(best) > asked.count,
        }

    return bench.jobs.start(tr_later("Searching an edge"), work)


class HalfSign(EdgeSearch):
    point_mm: Point


@router.post("/edges/other-halves")
def other_halves(bench: Bench, asked: HalfSign) -> Json:
    """Start the search for a half sign's other half. The result has the stretch that was searched."""
    collection, scan = bench.collection, bench.collection.scan(asked.scan)

    def card(half: OtherHalf) -> Json:
        whole = half.sign and {"words": sign_words(half.sign), "picture": data_uri(half.sign.picture)}
        return join_card(collection, half.join) | {"whole": whole}

    def work(progress: Progress) -> Json:
        point_px, options = [at / scan.mm_per_px for at in asked.point_mm], asked.options(collection)
        line_px, partners = find_other_halves(collection, scan, point_px, progress=progress, **options)
        return {
            "line": (line_px * scan.mm_per_px).tolist(),
            "items": list(map(card, partners[: asked.count])),
            "more": len(partners) > asked.count,
        }

    return bench.jobs.start(tr_later("Searching an edge"), work)


class Pair(BaseModel):
    fixed: PosedPiece
    moving: PosedPiece


@router.post("/edges/snap")
def snap_piece(bench: Bench, asked: Pair) -> Json:
    """The result is the moving piece's new pose."""
    a, b = asked.fixed.placement(bench.collection), asked.moving.placement(bench.collection)

    def work(_: Progress) -> tuple[float, ...]:
        fit: Pose | None = snap(bench.collection, a.scan, b.scan, a.pose.inverse() @ b.pose)
        if fit is None:
            raise EstampageError(
                tr("{b} has no fit with {a} nearby. Lay it closer.", a=a.scan.label, b=b.scan.label)
            )
        return astuple(a.pose @ fit)

    return bench.jobs.start(tr_later("Snapping"), work)


class Arrangement(BaseModel):
    pieces: Annotated[list[PosedPiece], Field(min_length=1, max_length=MOST_PIECES)]

    def placements(self, collection: Collection) -> list[Placement]:
        return [piece.placement(collection) for piece in self.pieces]


@router.post("/arrangements/seams")
def seams(bench: Bench, asked: Arrangement) -> list[Json]:
    """Which pieces touch, by their places in the list, and what is on record about them."""
    pieces = asked.placements(bench.collection)
    return [
        {
            "a": pieces.index(one.a),
            "b": pieces.index(one.b),
            "status": one.status,
            "through_others": one.through_others,
            "step": one.step and step_json(one.step),
            "verdict": one.verdict and verdict_json(bench.collection, one.verdict),
            "lines": [line.round(2).tolist() for line in one.contact.lines_mm],
            "measures": one.measure_words(),
            "overlap_mm2": round(one.contact.overlap_mm2),
        }
        for one in measure_seams(bench.collection, pieces)
    ]


@router.post("/arrangements/joins")
def arrangement_joins(bench: Bench, asked: Arrangement) -> Json:
    """What recording would log, and the token that names what this rests on."""
    with bench.collection.gate():
        pieces = asked.placements(bench.collection)
        joins = [
            {
                "label": one.label,
                "touching": one.contact.touching,
                "gap_mm": one.contact.gap_mm,
                "overlap_mm2": round(one.contact.overlap_mm2),
            }
            for one in laid_joins(bench.collection, pieces)
        ]
        return {"joins": joins, "seen": view_token(bench.collection, [piece.scan for piece in pieces])}


class Recording(Arrangement):
    seen: Name
    distant: bool = False
    note: Note = ""


@router.post("/arrangements/record")
def record(bench: Bench, asked: Recording) -> Json:
    with bench.step(name_replaced=True) as answer:
        pieces = asked.placements(bench.collection)
        require_view(bench.collection, [piece.scan for piece in pieces], asked.seen)
        record_arrangement(
            bench.collection, pieces, distant=asked.distant, author=bench.author, note=asked.note
        )
    return answer
