from functools import partial

import numpy as np
import pytest

import estampage
from estampage.joins.edges.index import Finder
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.preparing import Prepared

find_joins = partial(estampage.find_joins, pictures_only=True)


def pairs(joins):
    return {frozenset((one.a.fragment, one.b.fragment)): one.probability for one in joins}


def edge_of(join):
    return (join.seam_mm[:: len(join.seam_mm) // 4] / join.a.mm_per_px).tolist()


@pytest.fixture
def best(searched):
    """The three best joins. The set `some` has the pieces of the second and third."""
    joins = estampage.stored_joins(searched).best(3)
    estampage.add_to_set(searched, "some", [scan.fragment for one in joins[1:] for scan in (one.a, one.b)])
    return joins


def test_a_set_keeps_the_probabilities_of_the_whole(searched, best):
    members = {one.id for one in estampage.working_set(searched, "some")}
    found = pairs(find_joins(searched, working_set="some").best())
    assert set().union(*found) == members
    assert pairs(best[1:]).items() <= found.items()
    join = best[1]
    by_fragment = find_joins(searched, fragment=join.a.fragment, working_set="some")
    by_edge = estampage.find_edge_partners(
        searched, join.a, edge_of(join), working_set="some", pictures_only=True
    )
    for results in (by_fragment, by_edge):
        assert {one.b.fragment for one in results.best()} <= members
        assert pairs(results.best(1)) == pairs([join])
    narrowed = estampage.stored_joins(searched).narrowed(working_set="some").best()
    assert all(pair & members for pair in pairs(narrowed))


def test_members_are_tried_though_the_index_finds_none_of_them(searched, best, monkeypatch):
    class Blind(Finder):
        def seeds(self, *_):
            return np.empty((0, 3), np.int64)

    monkeypatch.setattr(Prepared, "finder", property(lambda self: Blind(self.library)))
    monkeypatch.setattr(JoinOptions, "search_stamp", lambda *_: "nothing is stored for this")
    join = best[1]
    assert not find_joins(searched).best()
    for results in (
        find_joins(searched, working_set="some"),
        find_joins(searched, fragment=join.a.fragment, working_set="some"),
        estampage.find_edge_partners(searched, join.a, edge_of(join), working_set="some", pictures_only=True),
    ):
        assert pairs([join]).keys() <= pairs(results.best(2)).keys()
    estampage.rename_set(searched, "some", "other")
    assert pairs([join]).keys() <= pairs(estampage.stored_joins(searched).best(2)).keys()
