from types import SimpleNamespace

import numpy as np

from estampage.joins.models import SHIPPED
from estampage.joins.ranking.weights import ContextWeights
from estampage.joins.search import CANDIDATE
from estampage.training.joins.context import SearchedTrial, references


def searched(medium, count):
    decoys = np.zeros(count, CANDIDATE)
    decoys["evidence"][:, 0] = np.random.default_rng(0).exponential(2, count)
    return SearchedTrial(SimpleNamespace(pool=100), medium, decoys[:0], decoys, np.arange(100))


def test_a_curve_follows_its_decoys_and_a_medium_with_few_keeps_its_own():
    before = ContextWeights.read(SHIPPED.context).values
    after = references([searched("rubbing", 5000), searched("photograph", 20)], before)
    slope, _ = np.polyfit(*after["surprise"]["rubbing"], 1)
    assert abs(slope - 1 / 2) < 0.05
    assert after["surprise"]["photograph"] == before["surprise"]["photograph"]
    assert after["stages"] == before["stages"]
