"""One piece against a library: retrieve, pose, measure, and look closely at the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.encoder import CODE_STEP, UNSEARCHED, EdgeCodes
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import best_runs
from estampage.joins.evidence import COLUMNS, IS_QUICK, SEAM_KINDS, measure, weigh
from estampage.joins.evidence.strokes import slide_to_strokes
from estampage.joins.models import SHIPPED as SHIPPED
from estampage.joins.models import JoinModels as JoinModels
from estampage.joins.seams.query import Query, posed_seams
from estampage.parallel import Result, in_blocks, map_blocks

MAX_TURN_DEGREES = 27
"""Upright means within 20°, and a short seam fixes the turn no better than this."""
TURNS_ALL_ROUND = 12
RUNS_PER_PARTNER = 4
"""So many runs are posed for each partner that is wanted."""
USUAL_EDGE_MM = 300
"""A longer edge has room for more partners, and more runs are posed in proportion."""
WEIGHED_SHARE = 0.45
"""Of as many poses of ink as there are runs, so many are weighed: those whose edges fit best."""
PHOTOGRAPH_EFFORT = 10
"""A photograph is large, eroded and at any turn, so this many times the runs are posed, and as many lines."""
STRAIGHT_BOW_MM = 0.7
SLID_PARTNERS, SLIDES_MM = 10, np.array([-12.0, -9, -6, -3, 3, 6, 9, 12])
"""A straight seam fits anywhere along itself, so the best few are also tried at these distances along it."""
STROKE_SLID_POSES = 25
"""So many of the best poses are also tried where their strokes meet best."""
CLOSE_PARTNERS, CLOSE_POSES = 28, 20
"""The close look is for the best partners and the best poses. Further down, it seldom changes anything."""
RETRIEVAL_STEP = 3
"""Ring points between two that ask for mates. One hit is enough for a run, so more find little more."""
SHOWN = ("length_mm", "gap_mm", "overlap_mm2", "strokes_crossing", "strokes_stopping")
"""The measures that a candidate keeps, to be shown to people."""
CANDIDATE = np.dtype(
    [
        ("a", "<i4"),
        ("b", "<i4"),
        ("turn", "<c8"),
        ("shift", "<c8"),
        *((name, "<i2") for name in ("at_a", "points_a", "at_b", "points_b")),
        ("evidence", "<f2", len(SEAM_KINDS)),
        *((name, "<f2") for name in (*SHOWN, "run_score", "completion")),
    ]
)
"""A point of b, as a complex number, lies at `turn * point + shift` in a's millimetres.

The fields that it shares with a `SEAM` mean the same. `completion` is the log odds of completed signs.
"""
Scorer = Callable[[np.ndarray], np.ndarray]
"""From a matrix of quick measures to a score for each seam."""


@dataclass(frozen=True)
class SearchSettings:
    """How partners are looked for."""

    any_rotation: bool = False
    top: int = 50
    """Partners kept for each piece."""

    @property
    def runs(self) -> int:
        """How many runs are posed."""
        return RUNS_PER_PARTNER * max(self.top, 20)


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
    """Find a piece's best `CANDIDATE`s among the `allowed` rows, along all its edge or the `chosen` points.

    The piece is `row` of `own`, or else of the finder's library. The `suggested` rows are compared with it
    point by point, and are kept however they score.
    """
    query = Query(own or finder.library, row, models, finder.library, chosen=chosen)
    is_suggested = np.zeros(len(allowed), bool)
    is_suggested[np.asarray(suggested, int)] = True
    found = _best_partners(query, finder, allowed & ~is_suggested, settings)
    if not (allowed & is_suggested).any():
        return found
    every_one = replace(settings, top=len(suggested))
    return np.concatenate(
        [found, _best_partners(query, Finder(finder.library), allowed & is_suggested, every_one)]
    )


def _best_partners(query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings) -> np.ndarray:
    """Propose seams, look closely at the leaders, and return the best `CANDIDATE` of each top partner."""
    seams, measures = propose(query, finder, allowed, settings, partial(quick_scores, query.models))
    best = best_for_each(seams["b"], -np.arange(len(seams)))[: settings.top]
    # Among the leading poses may be several of one partner, which the close look decides between.
    close = np.union1d(best[:CLOSE_PARTNERS], np.arange(min(CLOSE_POSES, len(seams))))
    kept = np.union1d(best, close)
    judged = judge(query, seams[kept], measures[kept], np.isin(kept, close))
    totals = judged["evidence"].sum(axis=1, dtype=np.float32)
    return judged[best_for_each(judged["b"], totals)[: settings.top]]


def quick_scores(models: JoinModels, measures: np.ndarray) -> np.ndarray:
    """Sum the log odds of the quick kinds of evidence, for each row of measures."""
    return np.asarray(weigh(measures, models.ranker, models.weights).compress(IS_QUICK, axis=1).sum(axis=1))


def propose(
    query: Query,
    finder: Finder,
    allowed: np.ndarray,
    settings: SearchSettings,
    score: Scorer,
    posed_too: Sequence[np.ndarray] = (),
) -> tuple[np.ndarray, np.ndarray]:
    """Find possible seams, several to a partner. Return them and their quick measures, best `score` first.

    The arrays of `SEAM`s in `posed_too` are tried beside those that the edge codes lead to.
    """
    allowed = allowed & finder.library.fitting(query.own, query.row)
    # The codes of a photograph do not depend on how it lies, so one pass finds its partners at every turn.
    codes = codes_by_turn(query, settings.any_rotation and not query.is_photograph)
    if query.is_photograph:
        seams = possible_seams(query, _pose_photograph(query, finder, allowed, settings, codes[0]), codes)
    else:
        seams = _best_fits_of_ink(query, finder, allowed, settings, codes)
    seams = np.concatenate([seams, *(possible_seams(query, posed, codes) for posed in posed_too)])
    measures = measure(query.batch(seams), "quick")
    scores = score(measures)
    for slide in () if query.is_photograph else (_slide_straight_seams, _slide_to_best_strokes):
        slid, more = measure_possible(query, slide(query, seams, scores), codes)
        seams, measures = np.concatenate([seams, slid]), np.concatenate([measures, more])
        scores = np.concatenate([scores, score(more)])
    order = np.argsort(-scores, kind="stable")
    return seams[order], measures[order]


def _slide_straight_seams(query: Query, seams: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return new poses at `SLIDES_MM` along those of the best partners' seams that are straight."""
    best = seams[best_for_each(seams["b"], scores)[:SLID_PARTNERS]]
    straight = best[best["bow_mm"] < STRAIGHT_BOW_MM]
    return query.slide(np.repeat(straight, len(SLIDES_MM)), np.tile(SLIDES_MM, len(straight)))


def _slide_to_best_strokes(query: Query, seams: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return new poses for those of the best seams whose strokes meet better a little further along."""
    return slide_to_strokes(query, seams[np.argsort(-scores, kind="stable")[:STROKE_SLID_POSES]])


def codes_by_turn(query: Query, all_round: bool) -> dict[float, EdgeCodes]:
    """Encode the piece's edge for each turn, in radians, at which partners are looked for."""
    turns = TURNS_ALL_ROUND if all_round else 1
    return {turn: query.codes(turn) for turn in (np.arange(turns) * 2 * np.pi / turns).tolist()}


def near_turn(seams: np.ndarray, turn: float) -> np.ndarray:
    """Keep the posed seams whose other piece is turned by about `turn` radians."""
    return np.asarray(
        seams[np.abs(np.angle(seams["turn"] * np.exp(-1j * turn), deg=True)) <= MAX_TURN_DEGREES]
    )


def _best_fits_of_ink(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings, codes: dict[float, EdgeCodes]
) -> np.ndarray:
    """Pose the best runs of a rubbing or copy, in one budget for all turns. Keep the best seams."""
    many = len(codes) > 1
    count = round(settings.runs * max(1, np.count_nonzero(codes[0].bias > UNSEARCHED) / USUAL_EDGE_MM))
    effort, step, count = (0.25, 2 * CODE_STEP, 2 * count) if many else (1, RETRIEVAL_STEP, count)
    runs_by_turn = {
        turn: best_runs(own, query.library, finder.seeds(own, allowed, effort, step), count)
        for turn, own in codes.items()
    }
    scores = np.concatenate([runs["score"] for runs in runs_by_turn.values()])
    floor = np.sort(scores)[-count:].min(initial=np.inf)
    posed = [near_turn(query.pose(runs[runs["score"] >= floor]), turn) for turn, runs in runs_by_turn.items()]
    seams = possible_seams(query, np.concatenate(posed), codes)
    return seams.take(np.argsort(-edge_fit(seams), kind="stable")[: round(WEIGHED_SHARE * count)])


def edge_fit(seams: np.ndarray) -> np.ndarray:
    """Guess the log odds of seams from their geometry alone, but for a constant."""
    return np.asarray(seams["code_mean"] + 2 * np.log1p(seams["snug_mm"]))


def _pose_photograph(
    query: Query, finder: Finder, allowed: np.ndarray, settings: SearchSettings, codes: EdgeCodes
) -> np.ndarray:
    """Retrieve and pose the best runs of a photograph, and the pieces that continue its paint."""
    count = PHOTOGRAPH_EFFORT * settings.runs
    runs = best_runs(codes, query.library, finder.seeds(codes, allowed, PHOTOGRAPH_EFFORT / 3), count)
    seams = np.concatenate([query.pose(runs), query.pose_along_paint(allowed, count)])
    return seams if settings.any_rotation else near_turn(seams, 0.0)


def possible_seams(query: Query, seams: np.ndarray, codes: dict[float, EdgeCodes]) -> np.ndarray:
    """Fill in the geometry of posed seams, and keep those that touch without lying on each other."""
    nearest = np.round(np.angle(seams["turn"]) * len(codes) / (2 * np.pi)) % len(codes)
    parts = [seams.compress(nearest == place) for place in range(len(codes))]
    for part, own in zip(parts, codes.values(), strict=True):
        query.measure_geometry(part, own)
    seams = np.concatenate(parts)
    return seams.compress(query.is_possible(seams))


def measure_possible(
    query: Query, seams: np.ndarray, codes: dict[float, EdgeCodes]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `possible_seams` among some posed ones, and their quick measures."""
    seams = possible_seams(query, seams, codes)
    return seams, measure(query.batch(seams), "quick")


def measure_quickly(query: Query, seams: np.ndarray, *, turn: float = 0.0) -> np.ndarray:
    """Fill in the geometry of seams that are posed at about `turn`, and return their quick measures."""
    query.measure_geometry(seams, query.codes(turn))
    return measure(query.batch(seams), "quick")


def judge(query: Query, seams: np.ndarray, measures: np.ndarray, close: np.ndarray) -> np.ndarray:
    """Weigh quickly measured seams as `CANDIDATE`s. Those marked `close` get the close kinds too."""
    measures[close] = measure(query.batch(seams[close]), "close", measures[close])
    evidence = weigh(measures, query.models.ranker, query.models.weights)
    return as_candidates(query.row, seams, measures, np.where(close[:, None] | IS_QUICK, evidence, 0))


def as_candidates(
    a: int | np.ndarray, seams: np.ndarray, measures: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    """Pack the seams of row `a`, their measures and their log odds into `CANDIDATE`s."""
    candidates = np.zeros(len(seams), CANDIDATE)
    candidates["a"], candidates["evidence"] = a, evidence
    for name in ("b", "turn", "shift", "at_a", "points_a", "at_b", "points_b", "run_score"):
        candidates[name] = seams[name]
    for name in SHOWN:
        candidates[name] = measures[:, COLUMNS.index(name)]
    return candidates


def posed_candidates(posed: Sequence[tuple[int, int, Pose]]) -> np.ndarray:
    """Make `CANDIDATE`s that have only their rows and the pose from b to a."""
    candidates = np.zeros(len(posed), CANDIDATE)
    candidates[["a", "b", "turn", "shift"]] = [
        (a, b, np.exp(1j * pose.angle), complex(pose.x_mm, pose.y_mm)) for a, b, pose in posed
    ]
    return candidates


def turned_round(candidates: np.ndarray) -> np.ndarray:
    """Return the same candidates with a and b exchanged."""
    turned = candidates.copy()
    for one, other in (("a", "b"), ("at_a", "at_b"), ("points_a", "points_b")):
        turned[one], turned[other] = candidates[other], candidates[one]
    turned["turn"] = candidates["turn"].conj()
    turned["shift"] = -candidates["shift"] * turned["turn"]
    return turned


def best_for_each(partners: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the position of each partner's highest score, best first."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(partners[order], return_index=True)[1])]


def for_each_row(rows: np.ndarray, work: Callable[[np.ndarray], Result]) -> list[Result]:
    """Call `work`, on every core, with the positions at which each distinct row stands."""
    order = np.argsort(rows, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(rows[order])) + 1) if len(rows) else []
    blocks = map_blocks(lambda block: [work(places) for places in block], in_blocks(groups, 32))
    return [result for block in blocks for result in block]


def settle(
    posed: np.ndarray, library: Library, models: JoinModels, *, own: Library | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Move roughly posed `CANDIDATE`s to the nearest fit, with quick evidence; and say which are possible."""
    settled, possible = posed.copy(), np.zeros(len(posed), bool)

    def settle_row(places: np.ndarray) -> None:
        rough = posed[places]
        query = Query(own or library, rough["a"][0], models, library)
        seams = query.settle(rough["b"], rough["turn"], rough["shift"])
        measures = measure_quickly(query, seams)
        evidence = np.where(IS_QUICK, weigh(measures, models.ranker, models.weights), 0)
        settled[places] = as_candidates(query.row, seams, measures, evidence)
        possible[places] = query.is_possible(seams)

    for_each_row(posed["a"], settle_row)
    return settled, possible


def examine(
    posed: np.ndarray, library: Library, models: JoinModels, *, own: Library | None = None
) -> np.ndarray:
    """Measure posed `CANDIDATE`s where they lie. Those that touch come back with all their seam evidence."""
    examined = posed.copy()

    def examine_row(places: np.ndarray) -> None:
        pairs = posed[places]
        query = Query(own or library, pairs["a"][0], models, library)
        seams = posed_seams(pairs["b"], pairs["turn"], pairs["shift"])
        measures = measure_quickly(query, seams)
        touching = seams["points_a"] > 0
        close = np.ones(touching.sum(), bool)
        examined[places[touching]] = judge(query, seams[touching], measures[touching], close)

    for_each_row(posed["a"], examine_row)
    return examined
