import pytest

import estampage
from estampage.errors import EstampageError
from estampage.joins.search import SHIPPED
from estampage.workflows.joins.preparing import collection_models
from estampage.workflows.joins.tuning import Tuning, forget_tuning, tune_joins


def test_tuning_needs_joins(searched):
    with pytest.raises(EstampageError, match="there are 0"):
        tune_joins(searched)


@pytest.mark.parametrize(
    ("tuned", "queries", "adopted"),
    [(0.7, 600, True), (0.58, 20, True), (0.58, 600, False), (0.5, 20, False)],
)
def test_tuned_models_are_adopted_unless_worse_by_more_than_chance(tuned, queries, adopted):
    assert Tuning(groups=30, queries=queries, shipped=0.6, tuned=tuned).adopted == adopted


def test_a_collection_uses_its_tuned_models_until_they_are_forgotten(searched, is_right, monkeypatch):
    # With two queries set aside, a near tie could decide whether the models are adopted.
    monkeypatch.setattr("estampage.workflows.joins.tuning.CHANCE_CHANGE", 2)
    taken = set()
    for join in estampage.stored_joins(searched).best():
        ids = join.a.fragment, join.b.fragment
        if len(taken) < 8 and is_right(join) and taken.isdisjoint(ids):
            estampage.accept(searched, *ids)
            taken.update(ids)
    result = tune_joins(searched, steps=4)
    assert (result.groups, result.queries) == (3, 2)
    assert result.tuned > 0.2
    assert collection_models(searched).encoder.read_bytes() != SHIPPED.encoder.read_bytes()

    results = estampage.find_joins(searched)
    assert results.searched == results.pieces
    assert is_right(results.best(1)[0])
    forget_tuning(searched)
    assert collection_models(searched) == SHIPPED
