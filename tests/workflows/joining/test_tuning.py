import pytest

import estampage
from estampage.errors import EstampageError
from estampage.joins.search import SHIPPED
from estampage.workflows.joining.preparing import collection_models
from estampage.workflows.joining.tuning import forget_tuning, tune_joins


def test_tuning_needs_joins(searched):
    with pytest.raises(EstampageError, match="there are 0"):
        tune_joins(searched)


def test_a_collection_uses_its_tuned_models_until_they_are_forgotten(searched, is_right):
    taken = set()
    for join in estampage.stored_joins(searched).best():
        ids = {join.a.fragment, join.b.fragment}
        if len(taken) < 8 and is_right(join) and not ids & taken:
            estampage.accept(searched, *ids)
            taken |= ids
    result = tune_joins(searched, steps=4)
    assert (result.groups, result.queries, result.adopted) == (3, 2, True)
    assert collection_models(searched).encoder.read_bytes() != SHIPPED.encoder.read_bytes()

    results = estampage.find_joins(searched)
    assert results.searched == results.pieces
    assert is_right(results.best(1)[0])
    forget_tuning(searched)
    assert collection_models(searched) == SHIPPED
