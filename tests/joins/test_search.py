from dataclasses import replace

import numpy as np
import pytest

from estampage.errors import EstampageError
from estampage.joins.edges import index
from estampage.joins.edges.index import Finder, build_finder
from estampage.joins.edges.library import Library
from estampage.joins.groups import distances_mm
from estampage.joins.paper import eem
from estampage.joins.paper.search import PaperSettings, paper_measures, search_by_paper
from estampage.joins.ranking.pairs import own_score
from estampage.joins.search import SHIPPED, SearchSettings, search_piece


def search(finder, row, paper=None, chosen=None, **settings):
    others, settings = np.arange(len(finder.library)) != row, SearchSettings(**settings)
    if paper:
        return search_by_paper(finder.library, row, others, settings, paper, SHIPPED, chosen=chosen)
    return search_piece(finder, row, others, settings, SHIPPED, chosen=chosen)


def best_partners(puzzle, finder=None, **settings):
    rows = np.arange(len(puzzle.library))
    finder = finder or Finder(puzzle.library)
    lists = [search(finder, row, **settings) for row in rows]
    return [found[own_score(found).argmax()] for found in lists if len(found)]


def recovered(puzzle, candidates):
    return sum(puzzle.error_mm(one) < 1.5 for one in candidates)


def test_each_half_finds_the_other_in_its_true_pose(halves):
    best = best_partners(halves)
    assert recovered(halves, best) == 12
    assert max(one["overlap_mm2"] for one in best) < 3


@pytest.mark.parametrize("equal_pixel", [False, True])
def test_eem_picks_its_own_edges_and_recovers_poses(halves, equal_pixel):
    lists = [search(Finder(halves.library), row, PaperSettings(equal_pixel)) for row in range(12)]
    assert recovered(halves, np.concatenate(lists)) >= 7


def test_the_index_finds_what_the_exhaustive_search_finds(halves, monkeypatch):
    monkeypatch.setattr(index, "SMALLEST_INDEX_CODES", 0)
    finder = build_finder(halves.library)
    assert finder.index.ntotal == len(halves.library.codes)
    assert recovered(halves, best_partners(halves, finder)) == 12


def test_turned_pieces_are_found_only_with_any_rotation(puzzle_maker):
    puzzle = puzzle_maker(3, 2, seed=5, max_turn_degrees=180)
    upright = [row for row in range(6) if abs(np.degrees(puzzle.true_pose(row, row ^ 1).angle)) < 30]
    assert recovered(puzzle, best_partners(puzzle)) <= len(upright) < 6
    assert recovered(puzzle, best_partners(puzzle, any_rotation=True)) == 6


def seam_points(puzzle, a, b):
    return (
        distances_mm(puzzle.pieces[a].ring_mm, puzzle.true_pose(a, b).apply(puzzle.pieces[b].ring_mm)) < 3.5
    )


@pytest.mark.parametrize("paper", [None, PaperSettings()])
def test_a_chosen_edge_is_the_only_one_searched(halves, paper):
    def errors(chosen):
        found = search(Finder(halves.library), 0, paper, chosen)
        return [halves.error_mm(one) for one in found]

    seam = seam_points(halves, 0, 1)
    assert min(errors(seam)) < 1.5
    assert min(errors(~seam), default=np.inf) > 3


@pytest.mark.parametrize("query", [0, 1])
def test_natural_rim_is_not_searched_from_either_side(halves, query):
    marked = replace(halves.pieces[0], searchable=~seam_points(halves, 0, 1))
    library = Library.joined([Library.of(piece, SHIPPED) for piece in (marked, halves.pieces[1])])
    found = search_piece(Finder(library), query, np.arange(2) != query, SearchSettings(), SHIPPED)
    assert all(halves.error_mm(one) > 3 for one in found)


def test_the_papers_method_reports_eem_and_isn_and_obeys_its_threshold(halves):
    def measures(limit_mm):
        return paper_measures(search(Finder(halves.library), 0, PaperSettings(limit_mm=limit_mm)))

    loose = measures(1.5)
    limit_mm = float(np.median(loose["eem_mm"]))
    strict = measures(limit_mm)
    assert 0 < len(strict["eem_mm"]) < len(loose["eem_mm"])
    assert 0 < strict["eem_mm"].min() <= strict["eem_mm"].max() <= limit_mm + 1e-3
    assert len(set(loose["isn"].tolist())) > 1


@pytest.mark.parametrize(("samples", "step_mm", "is_seen"), [(4, 3, False), (4, 6, True), (6, 3, True)])
def test_eem_sees_a_chip_only_if_its_samples_reach_it(halves, samples, step_mm, is_seen):
    ring, library = halves.pieces[0].ring_mm, halves.library
    edge = eem.longest_edge(seam_points(halves, 0, 1))[0]
    chipped = ring.copy()
    chipped[(edge.first + edge.points // 2 + np.arange(9, 15)) % len(ring)] += 3

    def score(ring_mm):
        sampling = eem.Sampling(samples, step_mm, equal_pixel=True)
        return eem.match_edge(ring_mm, edge, library, np.arange(12) == 1, sampling, max_distance_mm=9)[
            "score"
        ][0]

    assert (score(chipped) != score(ring)) == is_seen


def test_eems_samples_stay_on_the_chosen_edge(halves):
    seam, finder = seam_points(halves, 0, 1), Finder(halves.library)
    found = search(finder, 0, PaperSettings(samples=20, step_mm=eem.longest_edge(seam)[0].points / 25), seam)
    assert min(halves.error_mm(one) for one in found) < 1.5
    with pytest.raises(EstampageError, match="span 200 mm"):
        search(finder, 0, PaperSettings(samples=20, step_mm=10), seam)
    assert not len(search(finder, 0, PaperSettings(samples=20, step_mm=10)))


def test_the_default_search_fills_every_column(halves):
    found = search(Finder(halves.library), 0)
    assert all(np.isfinite(found[name]).all() for name in found.dtype.names)
    assert found["run_score"].any()


def test_a_suggested_partner_is_kept_however_it_scores(halves):
    def partners(top, **hints):
        found = search_piece(
            Finder(halves.library), 0, np.arange(12) != 0, SearchSettings(top=top), SHIPPED, **hints
        )
        return found["b"].tolist()

    unlikely = partners(50)[-3:]
    assert not set(unlikely) & set(partners(3))
    assert set(partners(3, suggested=[0, *unlikely])) == {*partners(3), *unlikely}
