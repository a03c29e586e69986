"""One piece against a library: retrieve, pose, measure, and look closely at the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from estampage.joins.edges.encoder import CODE_STEP, EdgeCodes
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import best_runs
from estampage.joins.evidence import COLUMNS, QUICK_KINDS, SEAM_KINDS, measure, weigh
from estampage.joins.models import SHIPPED as SHIPPED
from estampage.joins.models import JoinModels as JoinModels
from estampage.joins.paper import eem
from estampage.joins.paper.isn import patch_size_px
from estampage.joins.seams.judging import judge_pictures
from estampage.joins.seams.query import Query, posed_seams
from estampage.parallel import Result, in_blocks, map_blocks

MAX_TURN_DEGREES = 27
"""Upright means within 20°, and a short seam fixes the turn no better than this."""
TURNS_ALL_ROUND = 12
RUNS_PER_PARTNER = 4
"""So many runs are posed for each partner that is wanted."""
PHOTOGRAPH_EFFORT = 10
"""A photograph is large, eroded and at any turn, so this many times the runs are posed, and as many lines."""
SLID = 25
"""So many of the best poses are also tried where their strokes meet best."""
CLOSE_PARTNERS, CLOSE_POSES = 28, 20
"""The close look is for the best partners and the best poses. Further down, it seldom changes anything."""
ASK_STEP = 3
"""Ring points between two that ask for mates. One hit is enough for a run, so more find little more."""
SHOWN = ("length_mm", "gap_mm", "overlap_mm2", "strokes_crossing", "strokes_stopping")
CANDIDATE = np.dtype(
    [
        ("a", "<i4"),
        ("b", "<i4"),
        ("turn", "<c8"),
        ("shift", "<c8"),
        *((name, "<i2") for name in ("at_a", "points_a", "at_b", "points_b")),
        ("evidence", "<f2", len(SEAM_KINDS)),
        *((name, "<f2") for name in (*SHOWN, "eem_mm", "isn")),
    ]
)
"""A point of b, as a complex number, lies at `turn * point + shift` in a's millimetres.

`eem_mm` is EEM's mean distance and `isn` is ISN's log odds. Both are NaN unless the method is `eem`.
"""
Scorer = Callable[[np.ndarray], np.ndarray]
"""From a matrix of quick measures to a score for each seam."""


@dataclass(frozen=True)
class SearchSettings:
    """How partners are looked for."""

    method: Literal["learned", "eem"] = "learned"
    any_rotation: bool = False
    equal_pixel: bool = False
    """EEM's variant that spaces its samples along the edge."""
    top: int = 50
    """Partners kept for each piece."""
    eem_limit_mm: float = eem.USUAL_LIMIT_MM
    """EEM's threshold on the mean distance between the samples of two edges."""


def _eem_seams(
    query: Query, turn: float, allowed: np.ndarray, settings: SearchSettings, count: int
) -> np.ndarray:
    piece = query.piece
    edges = (
        eem.pick_edges(piece.ring_mm, piece.searchable)
        if query.chosen is None
        else eem.longest_edge(piece.searchable)
    )
    match = partial(
        eem.match_edge, turn=turn, equal_pixel=settings.equal_pixel, max_distance_mm=settings.eem_limit_mm
    )
    matches = (match(piece.ring_mm, edge, query.library, allowed) for edge in edges)
    runs = np.concatenate([np.empty(0, eem.RUN), *(runs[: count // len(edges)] for runs in matches)])
    seams = query.pose(runs)
    seams["eem_mm"] = -runs["score"]
    return seams


def _posed(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings, codes: dict[float, EdgeCodes]
) -> np.ndarray:
    """Seams that are posed but not yet measured, at the turns that the `codes` were made for."""
    count = RUNS_PER_PARTNER * max(settings.top, 20)
    if settings.method == "eem":
        found = [_eem_seams(query, turn, allowed, settings, 2 * count) for turn in codes]
    elif query.is_photograph:
        seeds = finder.seeds(codes[0], allowed, PHOTOGRAPH_EFFORT / 3)
        runs = best_runs(codes[0], query.library, seeds, PHOTOGRAPH_EFFORT * count)
        found = [np.concatenate([query.pose(runs), query.along_paint(allowed, PHOTOGRAPH_EFFORT * count)])]
        if settings.any_rotation:
            return found[0]
    else:
        # The turns share their effort: only the best runs of them all are posed.
        many = len(codes) > 1
        effort, step, count = (0.25, 2 * CODE_STEP, 2 * count) if many else (1, ASK_STEP, count)
        turns = [
            best_runs(own, query.library, finder.seeds(own, allowed, effort, step), count)
            for own in codes.values()
        ]
        floor = np.sort(np.concatenate([runs["score"] for runs in turns]))[-count:].min(initial=np.inf)
        found = [query.pose(runs[runs["score"] >= floor]) for runs in turns]
    return np.concatenate(
        [
            seams[np.abs(np.angle(seams["turn"] * np.exp(-1j * turn), deg=True)) <= MAX_TURN_DEGREES]
            for turn, seams in zip(codes, found, strict=True)
        ]
    )


def _measured(
    query: Query, seams: np.ndarray, codes: dict[float, EdgeCodes], settings: SearchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The posed seams that touch without lying on each other, and their quick measures."""
    nearest = np.round(np.angle(seams["turn"]) * len(codes) / (2 * np.pi)) % len(codes)
    parts = [seams[nearest == place] for place in range(len(codes))]
    for part, own in zip(parts, codes.values(), strict=True):
        query.measure_geometry(part, own)
    seams = np.concatenate(parts)
    seams = seams[query.is_possible(seams)]
    return seams, measure(query.meeting(seams, any_rotation=settings.any_rotation), "quick")


def propose(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings, score: Scorer
) -> tuple[np.ndarray, np.ndarray]:
    """Possible seams, several to a partner, and their quick measures: by `score`, or by EEM's distance."""
    learned = settings.method == "learned"
    # The codes of a photograph do not depend on how it lies, so one pass finds its partners at every turn.
    turns = TURNS_ALL_ROUND if settings.any_rotation and not (learned and query.is_photograph) else 1
    codes = {turn: query.codes(turn) for turn in (np.arange(turns) * 2 * np.pi / turns).tolist()}
    seams, measures = _measured(query, _posed(query, finder, allowed, settings, codes), codes, settings)
    scores = score(measures) if learned else -seams["eem_mm"]
    if learned and not query.is_photograph:
        promising = seams[np.argsort(-scores, kind="stable")[:SLID]]
        slid, more = _measured(query, query.slid(promising), codes, settings)
        seams, measures = np.concatenate([seams, slid]), np.concatenate([measures, more])
        scores = np.concatenate([scores, score(more)])
    order = np.argsort(-scores, kind="stable")
    return seams[order], measures[order]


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


def as_candidates(
    a: int | np.ndarray, seams: np.ndarray, measures: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    candidates = np.zeros(len(seams), CANDIDATE)
    candidates["a"], candidates["evidence"], candidates["isn"] = a, evidence, np.nan
    for name in ("b", "turn", "shift", "at_a", "points_a", "at_b", "points_b", "eem_mm"):
        candidates[name] = seams[name]
    for name in SHOWN:
        candidates[name] = measures[:, COLUMNS.index(name)]
    return candidates


def _judge(
    query: Query,
    seams: np.ndarray,
    measures: np.ndarray,
    any_rotation: bool,
    close: np.ndarray | None = None,
) -> np.ndarray:
    """The seams as `CANDIDATE`s. All of them, or those marked `close`, have the close kinds of evidence."""
    close = np.ones(len(seams), bool) if close is None else close
    measures[close] = measure(
        query.meeting(seams[close], any_rotation=any_rotation), "close", measures[close]
    )
    evidence = weigh(measures, query.models.ranker)
    evidence[~close, QUICK_KINDS:] = 0
    return as_candidates(query.row, seams, measures, evidence)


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
        measures = query.measure(seams, query.codes(), any_rotation=any_rotation)
        evidence = weigh(measures, models.ranker)
        evidence[:, QUICK_KINDS:] = 0
        settled[places], possible[places] = (
            as_candidates(query.row, seams, measures, evidence),
            query.is_possible(seams),
        )

    for_each_row(posed["a"], fill)
    return settled, possible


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
        measures = query.measure(seams, query.codes(), any_rotation=any_rotation)
        touching = seams["points_a"] > 0
        examined[places[touching]] = _judge(query, seams[touching], measures[touching], any_rotation)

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
    """A piece's best `CANDIDATE`s among the `allowed` rows, along all its edge or the `chosen` points.

    The piece is `row` of `own`, or else of the finder's library. The `suggested` rows are compared with it
    point by point, and are kept however they score.
    """
    query = Query(own or finder.library, row, models, finder.library, chosen=chosen)

    def score(measures: np.ndarray) -> np.ndarray:
        return np.asarray(weigh(measures, models.ranker)[:, :QUICK_KINDS].sum(axis=1))

    def best_among(rows: np.ndarray, finder: Finder, top: int) -> np.ndarray:
        seams, measures = propose(query, finder, rows, replace(settings, top=top), score)
        best = best_for_each(seams["b"], -np.arange(len(seams)))[:top]
        if settings.method == "eem":
            return _judge(query, seams[best], measures[best], settings.any_rotation)
        # Among the leading poses may be several of one partner, which the close look decides between.
        close = np.union1d(best[:CLOSE_PARTNERS], np.arange(min(CLOSE_POSES, len(seams))))
        kept = np.union1d(best, close)
        judged = _judge(query, seams[kept], measures[kept], settings.any_rotation, np.isin(kept, close))
        totals = judged["evidence"].sum(axis=1, dtype=np.float32)
        return judged[best_for_each(judged["b"], totals)[:top]]

    hinted = np.zeros(len(allowed), bool)
    hinted[np.asarray(suggested, int)] = True
    found = best_among(allowed & ~hinted, finder, settings.top)
    if (allowed & hinted).any():
        found = np.concatenate([found, best_among(allowed & hinted, Finder(finder.library), len(suggested))])
    if settings.method == "eem":
        found["isn"] = judge_pictures(query.patches(found, patch_size_px(models.seam)), models.seam)
    return found
