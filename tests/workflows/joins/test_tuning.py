import numpy as np
import pytest

import estampage
from estampage.errors import EstampageError
from estampage.joins.search import SHIPPED
from estampage.training.joins.weights import Contest, fit_weights
from estampage.workflows.joins import tuning
from estampage.workflows.joins.preparing import collection_models
from estampage.workflows.joins.tuning import Comparison, forget_tuning, tune_joins


@pytest.fixture
def listed(searched, is_right, tmp_path):
    """The collection, with four known joins that share no piece."""
    lines, taken = [], set()
    for join in estampage.stored_joins(searched).best():
        ids = join.a.fragment, join.b.fragment
        if len(taken) < 8 and is_right(join) and taken.isdisjoint(ids):
            lines.append("+".join(ids))
            taken.update(ids)
    (tmp_path / "known.txt").write_text("\n".join(lines))
    estampage.import_known_joins(searched, tmp_path / "known.txt")
    return searched


def test_tuning_needs_joins(searched):
    with pytest.raises(EstampageError, match="there are 0"):
        tune_joins(searched)


@pytest.mark.parametrize(
    ("gains", "is_better"),
    [
        ([0] * 50, False),
        ([0.5] + [0] * 49, False),
        ([0.5, -0.4] * 25, False),
        ([0.5, 0] * 25, True),
        ([1], False),
    ],
)
def test_only_a_gain_beyond_chance_is_better(gains, is_better):
    before = np.full((len(gains), 2), 0.5)
    assert Comparison.of(before, before + np.array(gains)[:, None]).is_better == is_better


def test_weights_favour_the_evidence_that_tells():
    rng = np.random.default_rng(0)
    contests = [Contest(rng.normal([2, 0], 1), rng.normal(size=(30, 2))) for _ in range(30)]
    telling, noise = fit_weights(contests)
    assert telling > 2 * noise > 0
    assert np.hypot(telling, noise) == pytest.approx(2**0.5, rel=0.1)


def test_weights_that_gain_nothing_are_not_kept(listed):
    result = tune_joins(listed)
    assert (result.joins, result.networks, result.adopted) == (4, None, False)
    assert result.weights.before > 0.8
    assert result.lines()[-1] == "Nothing was changed."
    assert collection_models(listed) == SHIPPED


def test_kept_weights_need_no_torch_and_count_in_the_search_but_not_in_evaluate(listed, monkeypatch):
    before = estampage.stored_joins(listed).best(1)[0]
    monkeypatch.setattr(Comparison, "is_better", True)
    monkeypatch.setattr(tuning, "JOINS_FOR_NETWORKS", 4)
    monkeypatch.setattr(tuning, "find_spec", lambda _: None)
    assert "needs PyTorch" in tune_joins(listed).lines()[-2]
    models = collection_models(listed)
    assert (models.files, len(set(models.weights)) > 1) == (SHIPPED.files, True)
    after = estampage.find_joins(listed, pictures_only=True).between(before.a.key, before.b.key)
    assert after.evidence["edges"] != before.evidence["edges"]
    assert estampage.evaluate(listed, pictures_only=True).is_tuned
    forget_tuning(listed)
    assert collection_models(listed) == SHIPPED


def test_a_collection_uses_its_tuned_networks(listed, is_right, monkeypatch):
    monkeypatch.setattr(Comparison, "is_better", True)
    monkeypatch.setattr(tuning, "JOINS_FOR_NETWORKS", 4)
    result = tune_joins(listed, steps=4)
    assert (result.networks.joins, result.networks.after > 0.2) == (1, True)
    models = collection_models(listed)
    assert models.weights
    assert models.encoder.read_bytes() != SHIPPED.encoder.read_bytes()
    results = estampage.find_joins(listed, pictures_only=True)
    assert results.searched == results.pieces
    assert is_right(results.best(1)[0])
