"""One piece against a library: retrieve, pose, measure, and look closely at the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from estampage.joins.edges import eem
from estampage.joins.edges.encoder import EdgeCodes
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import best_runs
from estampage.joins.models import SHIPPED as SHIPPED
from estampage.joins.models import JoinModels as JoinModels
from estampage.joins.seams.evidence import COLUMNS, EVIDENCE, JUDGED, QUICK_KINDS, judge_pictures, weigh
from estampage.joins.seams.query import Query, posed_seams
from estampage.parallel import Result, in_blocks, map_blocks

MAX_TURN_DEGREES = 27
"""Upright means within 20°, and a short seam fixes the turn no better than this."""
TURNS_ALL_ROUND = 12
RUNS_POSED = 600
NOT_EXAMINED = -1
SHOWN = ("length_mm", "gap_mm", "overlap_mm2", "strokes_crossing", "strokes_stopping")
CANDIDATE = np.dtype(
    [
        ("a", "<i4"),
        ("b", "<i4"),
        ("turn", "<c8"),
        ("shift", "<c8"),
        *((name, "<i2") for name in ("at_a", "points_a", "at_b", "points_b")),
        ("evidence", "<f2", len(EVIDENCE)),
        *((name, "<f2") for name in SHOWN),
    ]
)
"""A point of b, as a complex number, lies at `turn * point + shift` in a's millimetres."""


@dataclass(frozen=True)
class SearchSettings:
    """How partners are looked for."""

    method: Literal["learned", "eem"] = "learned"
    any_rotation: bool = False
    equal_pixel: bool = False
    """EEM's variant that spaces its samples along the edge."""
    top: int = 50
    """Partners kept for each piece. The better half is looked at closely."""


def _runs(
    query: Query, codes: EdgeCodes, turn: float, finder: Finder, allowed: np.ndarray, settings: SearchSettings
) -> np.ndarray:
    count = max(RUNS_POSED, 6 * settings.top)
    if settings.method == "learned":
        return best_runs(codes, query.library, finder.seeds(codes, allowed), count)
    piece = query.piece
    edges = (
        eem.pick_edges(piece.ring_mm, piece.searchable)
        if query.chosen is None
        else eem.longest_edge(piece.searchable)
    )
    matches = (
        eem.match_edge(
            piece.ring_mm, edge, query.library, allowed, turn=turn, equal_pixel=settings.equal_pixel
        )
        for edge in edges
    )
    return np.concatenate([np.empty(0, eem.RUN), *(runs[: count // len(edges)] for runs in matches)])


def propose(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Posed seams that touch without lying on each other, and their quick measures."""
    found = []
    for turn in np.arange(TURNS_ALL_ROUND if settings.any_rotation else 1) * 2 * np.pi / TURNS_ALL_ROUND:
        codes = query.codes(turn)
        seams = query.pose(_runs(query, codes, turn, finder, allowed, settings))
        seams = seams[np.abs(np.angle(seams["turn"] * np.exp(-1j * turn), deg=True)) <= MAX_TURN_DEGREES]
        measures = query.measure(seams, codes, any_rotation=settings.any_rotation)
        sound = query.is_possible(seams)
        found.append((seams[sound], measures[sound]))
    seams, measures = (np.concatenate(part) for part in zip(*found, strict=True))
    return seams, measures


def turned_round(candidates: np.ndarray) -> np.ndarray:
    """The same candidates with a and b exchanged."""
    turned = candidates.copy()
    for one, other in (("a", "b"), ("at_a", "at_b"), ("points_a", "points_b")):
        turned[one], turned[other] = candidates[other], candidates[one]
    turned["turn"] = candidates["turn"].conj()
    turned["shift"] = -candidates["shift"] * turned["turn"]
    return turned


def best_for_each(partners: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The position of each partner's highest score, best first."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(partners[order], return_index=True)[1])]


def judge_views(views: np.ndarray, measures: np.ndarray, models: JoinModels) -> None:
    """Add the networks' opinions to `measures`."""
    for name, picture, model in zip(JUDGED, ("patch", "strip"), (models.seam, models.strip), strict=True):
        measures[:, COLUMNS.index(name)] = judge_pictures(views[picture], model)


def as_candidates(
    a: int | np.ndarray, seams: np.ndarray, measures: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    candidates = np.zeros(len(seams), CANDIDATE)
    candidates["a"], candidates["evidence"] = a, evidence
    for name in ("b", "turn", "shift", "at_a", "points_a", "at_b", "points_b"):
        candidates[name] = seams[name]
    for name in SHOWN:
        candidates[name] = measures[:, COLUMNS.index(name)]
    return candidates


def judge(query: Query, seams: np.ndarray, measures: np.ndarray, models: JoinModels) -> np.ndarray:
    """The seams as `CANDIDATE`s, with all their evidence."""
    judge_views(query.look(seams, measures), measures, models)
    return as_candidates(query.row, seams, measures, weigh(measures, models.ranker))


def for_each_row(rows: np.ndarray, work: Callable[[np.ndarray], Result]) -> list[Result]:
    """Call `work`, on every core, with the positions at which each distinct row stands."""
    order = np.argsort(rows, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(rows[order])) + 1) if len(rows) else []
    blocks = map_blocks(lambda block: [work(places) for places in block], in_blocks(groups, 32))
    return [result for block in blocks for result in block]


def settle(
    posed: np.ndarray,
    library: Library,
    models: JoinModels,
    *,
    own: Library | None = None,
    any_rotation: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Move roughly posed `CANDIDATE`s to the nearest fit, with quick evidence; and say which are possible."""
    settled, possible = posed.copy(), np.zeros(len(posed), bool)

    def fill(places: np.ndarray) -> None:
        rough = posed[places]
        query = Query(own or library, rough["a"][0], models, library)
        seams = query.settle(rough["b"], rough["turn"], rough["shift"])
        measures = query.measure(seams, query.stored_codes(), any_rotation=any_rotation)
        evidence = weigh(measures, models.ranker)
        evidence[:, QUICK_KINDS:] = 0
        settled[places], possible[places] = (
            as_candidates(query.row, seams, measures, evidence),
            query.is_possible(seams),
        )

    for_each_row(posed["a"], fill)
    return settled, possible


def is_examined(candidates: np.ndarray) -> np.ndarray:
    return np.asarray(candidates["strokes_crossing"] != NOT_EXAMINED)


def examine(
    posed: np.ndarray,
    library: Library,
    models: JoinModels,
    *,
    own: Library | None = None,
    any_rotation: bool = False,
) -> np.ndarray:
    """Given `CANDIDATE`s that have their rows and pose, the same with all their evidence."""
    examined = posed.copy()

    def fill(places: np.ndarray) -> None:
        given = posed[places]
        query = Query(own or library, given["a"][0], models, library)
        seams = posed_seams(given["b"], given["turn"], given["shift"])
        measures = query.measure(seams, query.stored_codes(), any_rotation=any_rotation)
        touching = seams["points_a"] > 0
        examined[places[touching]] = judge(query, seams[touching], measures[touching], models)

    for_each_row(posed["a"], fill)
    return examined


def search_piece(
    finder: Finder,
    row: int,
    allowed: np.ndarray,
    settings: SearchSettings,
    models: JoinModels,
    *,
    own: Library | None = None,
    chosen: np.ndarray | None = None,
    suggested: Sequence[int] = (),
) -> np.ndarray:
    """A piece's best `CANDIDATE`s among the `allowed` rows, along all its edge or the `chosen` points."""
    query = Query(own or finder.library, row, models, finder.library, chosen=chosen)
    seams, measures = propose(query, finder, allowed, settings)
    if len(suggested):
        hinted = allowed & np.isin(np.arange(len(allowed)), suggested)
        more = propose(query, Finder(finder.library), hinted, settings)
        seams, measures = np.concatenate([seams, more[0]]), np.concatenate([measures, more[1]])
    evidence = weigh(measures, models.ranker)
    best = best_for_each(seams["b"], evidence[:, :QUICK_KINDS].sum(axis=1))[: settings.top]
    leading, rest = np.split(best, [settings.top // 2])
    judged = judge(query, seams[leading], measures[leading], models)
    return np.concatenate(
        [judged, unexamined(as_candidates(row, seams[rest], measures[rest], evidence[rest]), judged)]
    )


def unexamined(candidates: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Mark candidates whose pictures were not looked at, and credit them with less than most that were."""
    if len(candidates):
        candidates["evidence"][:, QUICK_KINDS:] = np.quantile(
            judged["evidence"][:, QUICK_KINDS:], 0.3, axis=0
        ).clip(None, 0)
        candidates["strokes_crossing"] = NOT_EXAMINED
    return candidates
