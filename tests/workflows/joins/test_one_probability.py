"""A pair has one probability, however the collection grew and whatever part of it is searched.

The collection is large enough to calibrate itself. The sizes at which the method changes are set below it.
Loops are left out, since among so many joins they take most of a minute.
"""

import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image

import estampage
from estampage.imaging.simulate import print_pieces, shatter, simulate_bone
from estampage.joins.ranking.calibration import LARGE_PIECES
from estampage.workflows.joins import lists, queue, searcher

AGREED = 0.05
BONES, PIECES, NEWCOMERS, DPI = 22, 145, 3, 127

find_joins = partial(estampage.find_joins, pictures_only=True, loops=False)


def probabilities(joins):
    return {frozenset((join.a.fragment, join.b.fragment)): join.probability for join in joins}


def before_calibration(joins):
    return {
        frozenset((join.a.fragment, join.b.fragment)): join.score - join.evidence["calibration"]
        for join in joins
    }


def assert_agree(results, expected, within=AGREED):
    """Allow one pair in 100 to differ more: a list that was kept may have another weak rival for its edge."""
    found = probabilities(results.best(2 * len(expected) + 20))
    apart = sorted(abs(found.get(pair, 0) - one) for pair, one in expected.items())
    assert apart[-1 - len(apart) // 100] <= within and apart[-1] <= 3 * AGREED


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The folder of a collection that was searched before a small book came, and its fresh best 100.

    They come with their probabilities, and with their log odds before calibration.
    """
    folder = tmp_path_factory.mktemp("many")
    rng = np.random.default_rng(2)
    bones = (shatter(simulate_bone(rng, size_mm=(50, 55), px_per_mm=5), rng, 7) for _ in range(BONES))
    prints = [one for bone in bones for one in print_pieces(bone, rng, dpi=DPI)]
    pictures = [folder / f"{number}.png" for number in range(PIECES)]
    for picture, place in zip(pictures, rng.permutation(len(prints)), strict=False):
        Image.fromarray(prints[place].grey).save(picture)
    with estampage.Collection(folder / "grown", create=True) as grown:
        estampage.add(grown, pictures[NEWCOMERS:], dpi=DPI)
        find_joins(grown)
        estampage.add(grown, pictures[:NEWCOMERS], dpi=DPI, book="new")
    shutil.copytree(folder / "grown", folder / "fresh", ignore=shutil.ignore_patterns("entries"))
    with estampage.Collection(folder / "fresh") as fresh:
        best = find_joins(fresh).best(100)
        return folder, probabilities(best), before_calibration(best)


@pytest.fixture
def fresh(prepared):
    return prepared[1]


@pytest.fixture
def opened(prepared, tmp_path, monkeypatch):
    """Opens a copy of one of the two collections, as one too large to be searched again after a change."""
    for module in (lists, queue, searcher):
        monkeypatch.setattr(module, "EXACT_PIECES", 0)
    monkeypatch.setattr(lists, "TOLERATED_CHANGE", 0.03)

    def open_copy(name, *without):
        ignore = shutil.ignore_patterns(*without)
        return estampage.Collection(shutil.copytree(prepared[0] / name, tmp_path / name, ignore=ignore))

    return open_copy


def test_a_grown_collection_agrees_with_a_fresh_one_without_searching_all_again(opened, fresh):
    with opened("grown") as grown:
        results = find_joins(grown)
        assert NEWCOMERS < results.searched < results.pieces
        assert_agree(results, fresh)
        assert find_joins(grown).searched == 0


def test_a_fragments_long_list_shows_the_ranking_of_a_collection_never_searched(opened, fresh):
    with opened("fresh", "join-rankings") as collection:
        for pair in list(fresh)[::40]:
            join = find_joins(collection, fragment=min(pair), top=80).between(*sorted(pair))
            assert join.probability == fresh[pair]


def test_parts_of_a_large_collection_are_ranked_alone_and_agree(opened, prepared, fresh, monkeypatch):
    """They keep the calibration from before the book came, so the evidence agrees better than the odds."""
    monkeypatch.setattr(searcher, "SAMPLE_PIECES", 100)
    monkeypatch.setattr(searcher.Searcher, "rank_all", None)
    with opened("grown") as grown:
        of_book = {pair: one for pair, one in fresh.items() if any(id_.startswith("new") for id_ in pair)}
        assert of_book
        book = find_joins(grown, book="new")
        evidence = before_calibration(book.best(30))
        assert max(abs(evidence[pair] - prepared[2][pair]) for pair in of_book) <= 0.2
        assert_agree(book, of_book, within=2 * AGREED)
        for pair in list(fresh)[::20]:
            partners = find_joins(grown, fragment=min(pair))
            assert_agree(partners, {pair: fresh[pair]}, within=2 * AGREED)
            assert estampage.stored_joins(grown).between(*pair).score == partners.between(*pair).score


def test_a_large_collection_that_was_never_searched_is_judged_by_a_sample(opened, fresh, monkeypatch):
    monkeypatch.setattr(searcher, "SAMPLE_PIECES", LARGE_PIECES)
    with opened("fresh", "join-rankings") as collection:
        for pair in list(fresh)[:50:20]:
            partners = find_joins(collection, fragment=min(pair))
            assert "rest on a sample" in " ".join(partners.notices())
            assert_agree(partners, {pair: fresh[pair]})
        assert not find_joins(collection).estimated
