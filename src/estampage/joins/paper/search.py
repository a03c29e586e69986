"""Searching as the paper does: EEM lets seams through, and ISN's log odds are their whole score."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from estampage.joins.edges.library import Library
from estampage.joins.edges.runs import RUN
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.evidence.kind import Evidence
from estampage.joins.models import JoinModels
from estampage.joins.paper import eem
from estampage.joins.paper.isn import patch_size_px, seam_patches
from estampage.joins.seams.judging import judge_pictures
from estampage.joins.seams.query import Query
from estampage.joins.search import (
    SearchSettings,
    as_candidates,
    best_for_each,
    codes_by_turn,
    measure_possible,
    near_turn,
)
from estampage.messages import tr, tr_later

ISN = Evidence(
    tr_later("ISN"),
    lambda verdict, slots: tr("ISN's opinion, of edges that EEM found {eem_mm:.2f} mm apart.", **slots),
)
PAPER_MEASURES = ("eem_mm", "isn")


@dataclass(frozen=True)
class PaperSettings:
    """The choices that only the paper's method has."""

    equal_pixel: bool = False
    """EEM's variant that spaces its samples along the edge."""
    limit_mm: float = eem.USUAL_LIMIT_MM
    """EEM's threshold on the mean distance between the samples of two edges."""
    isn: str = ""
    """The path of an ISN to use instead of the shipped one."""
    samples: int = eem.SAMPLES
    step_mm: float | None = None
    """These two are those of `eem.Sampling`."""


def search_by_paper(
    library: Library,
    row: int,
    allowed: np.ndarray,
    settings: SearchSettings,
    paper: PaperSettings,
    models: JoinModels,
    *,
    own: Library | None = None,
    chosen: np.ndarray | None = None,
) -> np.ndarray:
    """Find a piece's `CANDIDATE`s as `search_piece` does, but by EEM. Their evidence is all ISN's."""
    query = Query(own or library, row, models, library, chosen=chosen)
    allowed = allowed & ~library.is_hole & ~query.own.is_hole[row]  # The paper knows no holes.
    codes = codes_by_turn(query, settings.any_rotation)
    posed = [near_turn(_eem_seams(query, turn, allowed, paper, 2 * settings.runs), turn) for turn in codes]
    seams, measures = measure_possible(query, np.concatenate(posed), codes)
    best = best_for_each(seams["b"], seams["run_score"])[: settings.top]
    network = Path(paper.isn) if paper.isn else models.seam
    evidence = np.zeros((len(best), len(SEAM_EVIDENCE)))
    evidence[:, 0] = judge_pictures(seam_patches(query, seams[best], patch_size_px(network)), network)
    return as_candidates(row, seams[best], measures[best], evidence)


def paper_measures(found: np.ndarray | np.void) -> dict[str, np.ndarray]:
    """Return the `PAPER_MEASURES` of one or more candidates: EEM's mean distance and ISN's log odds."""
    return {"eem_mm": -found["run_score"], "isn": found["evidence"].sum(axis=-1)}


def paper_evidence(found: np.void) -> dict[str, float]:
    """Name the evidence of one candidate: all of it is ISN's."""
    return dict.fromkeys(SEAM_EVIDENCE, 0.0) | {ISN.name: float(paper_measures(found)["isn"])}


def _eem_seams(
    query: Query, turn: float, allowed: np.ndarray, paper: PaperSettings, count: int
) -> np.ndarray:
    """Pose up to `count` matches of the chosen stretch of edge, or of the few that EEM picks."""
    piece, sampling = query.piece, eem.Sampling(paper.samples, paper.step_mm, paper.equal_pixel)
    edges = (
        eem.pick_edges(piece.ring_mm, piece.searchable, sampling)
        if query.chosen is None
        else eem.longest_edge(piece.searchable)
    )
    match = partial(eem.match_edge, sampling=sampling, turn=turn, max_distance_mm=paper.limit_mm)
    matches = (match(piece.ring_mm, edge, query.library, allowed) for edge in edges)
    return query.pose(np.concatenate([np.empty(0, RUN), *(runs[: count // len(edges)] for runs in matches)]))
