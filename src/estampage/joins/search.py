"""One piece against a library: retrieve, pose, measure, and look closely at the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from estampage.joins.edges import eem
from estampage.joins.edges.encoder import EdgeCodes
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import best_runs
from estampage.joins.models import SHIPPED as SHIPPED
from estampage.joins.models import JoinModels as JoinModels
from estampage.joins.seams.evidence import COLUMNS, KINDS, QUICK_KINDS, measure, weigh
from estampage.joins.seams.patches import judge_pictures, patch_size_px
from estampage.joins.seams.query import Query, posed_seams
from estampage.parallel import Result, in_blocks, map_blocks

MAX_TURN_DEGREES = 27
"""Upright means within 20°, and a short seam fixes the turn no better than this."""
TURNS_ALL_ROUND = 12
RUNS_POSED = 600
PHOTOGRAPH_EFFORT = 3
"""A photograph is large, eroded and at any turn, so this many times the runs are posed, and as many lines."""
WITHIN_REACH = 2.5
"""The close look seldom adds more log odds than this."""
SHOWN = ("length_mm", "gap_mm", "overlap_mm2", "strokes_crossing", "strokes_stopping")
CANDIDATE = np.dtype(
    [
        ("a", "<i4"),
        ("b", "<i4"),
        ("turn", "<c8"),
        ("shift", "<c8"),
        *((name, "<i2") for name in ("at_a", "points_a", "at_b", "points_b")),
        ("evidence", "<f2", len(KINDS)),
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


def _measured(
    query: Query, seams: np.ndarray, codes: EdgeCodes, settings: SearchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The posed seams that touch without lying on each other, and their quick measures."""
    query.measure_geometry(seams, codes)
    seams = seams[query.is_possible(seams)]
    return seams, measure(query.meeting(seams, any_rotation=settings.any_rotation), "quick")


def _joined(parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    seams, measures = zip(*parts, strict=True)
    return np.concatenate(seams), np.concatenate(measures)


def propose(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings, score: Scorer
) -> tuple[np.ndarray, np.ndarray]:
    """Possible seams, several to a partner, and their quick measures: by `score`, or by EEM's distance."""
    learned, count = settings.method == "learned", max(RUNS_POSED, 6 * settings.top)
    # The codes of a photograph do not depend on how it lies, so one pass finds its partners at every turn.
    at_once = learned and query.is_photograph and settings.any_rotation
    turns, effort = (
        (1, PHOTOGRAPH_EFFORT) if at_once else (TURNS_ALL_ROUND if settings.any_rotation else 1, 1)
    )
    found = []
    for turn in np.arange(turns) * 2 * np.pi / turns:
        codes = query.codes(turn)
        if learned:
            seeds = finder.seeds(codes, allowed, effort)
            seams = query.pose(best_runs(codes, query.library, seeds, effort * count))
            if query.is_photograph:
                seams = np.concatenate([seams, query.along_paint(allowed, effort * count)])
        else:
            seams = _eem_seams(query, turn, allowed, settings, count)
        if not at_once:
            seams = seams[np.abs(np.angle(seams["turn"] * np.exp(-1j * turn), deg=True)) <= MAX_TURN_DEGREES]
        found.append(measured := _measured(query, seams, codes, settings))
        if learned and not query.is_photograph:
            promising = np.argsort(-score(measured[1]), kind="stable")[: settings.top]
            found.append(_measured(query, query.slid(measured[0][promising]), codes, settings))
    seams, measures = _joined(found)
    order = np.argsort(-score(measures) if learned else seams["eem_mm"], kind="stable")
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


def _judge(query: Query, seams: np.ndarray, measures: np.ndarray, any_rotation: bool) -> np.ndarray:
    """The seams as `CANDIDATE`s, with all their evidence."""
    measure(query.meeting(seams, any_rotation=any_rotation), "close", measures)
    return as_candidates(query.row, seams, measures, weigh(measures, query.models.ranker))


def paper_score(candidates: np.ndarray) -> np.ndarray:
    """What the paper ranks by: ISN's log odds, for candidates that passed EEM's threshold; else -inf."""
    return np.nan_to_num(candidates["isn"].astype(np.float32), nan=-np.inf)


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
        seams, measures = propose(query, finder, rows, settings, score)
        best = best_for_each(seams["b"], -np.arange(len(seams)))[:top]
        if settings.method == "eem":
            return _judge(query, seams[best], measures[best], settings.any_rotation)
        # Further partners and poses get the close look only if it could lift them among the first ten.
        scores = score(measures[: 2 * settings.top])
        in_doubt = np.flatnonzero(scores > score(measures[best[:10]]).min(initial=np.inf) - WITHIN_REACH)
        looked_at = np.union1d(best, in_doubt)
        judged = _judge(query, seams[looked_at], measures[looked_at], settings.any_rotation)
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
