from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import softmax

from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.context import EDGE, OPEN, Context, neighbour_gains
from estampage.signs.labels import Lexicon
from estampage.workflows.signs.identify import coverage, prepare_identifier


def context_of(lines, labels="abcde"):
    return Context.of(map(Lexicon(list(labels)).signs, lines), len(labels))


def test_both_neighbours_settle_a_doubtful_sign():
    context = context_of(["a b", "c d"] * 20)
    a, b_or_d, a_or_c, d = [9, 0, 0, 0, 0], [0, 9, 0, 9.5, 0], [9.5, 0, 9, 0, 0], [0, 0, 0, 9, 0]
    assert context.rescore(np.array([a, b_or_d])).argmax(axis=1).tolist() == [0, 1]
    assert context.rescore(np.array([a_or_c, d])).argmax(axis=1).tolist() == [2, 3]


def test_a_lost_sign_joins_no_pair():
    assert context_of(["a ? b", "a z b"]).pairs.nnz == 0


def test_a_label_that_the_corpus_lacks_keeps_its_lead():
    scores = np.array([[9.0, 0, 0, 0, 0], [0, 0, 8, 8, 9], [0, 9, 0, 0, 0]])
    assert context_of(["a b", "c d"] * 20).rescore(scores).argmax(axis=1).tolist() == [0, 4, 1]


def test_a_common_reading_does_not_bury_a_clear_shape(catalogue, draw):
    identifier = prepare_identifier(catalogue, corpus=["田 大 五"] * 5000 + ["木", "人", "貞"])
    text = [Sign(draw(label, 1), text="t") for label in "田木五"]
    assert [reading.candidates[0].label for reading in identifier.identify(text)] == list("田木五")


def test_a_corpus_of_other_signs_changes_nothing_and_says_so(catalogue, draw):
    text = [Sign(draw(label, 1), text="t") for label in "田木"]
    identifier = prepare_identifier(catalogue, corpus=["G17 ? N35"])
    assert identifier.identify(text) == prepare_identifier(catalogue).identify(text)
    assert "covers 0 of the catalogue's 6" in coverage(identifier)


@pytest.mark.parametrize("alpha", [None, 0.2])
def test_the_catalogues_texts_part_two_labels_of_one_shape(alpha, catalogue, draw):
    twins = Catalogue((*catalogue.signs, Sign(draw("大"), "夫")), (("田", "大"), ("木", "夫")) * 5)
    text = [Sign(draw("大", 1), text="t", position=2), Sign(draw("木", 1), text="t", position=1)]
    assert prepare_identifier(twins, alpha=alpha).identify(text)[0].candidates[0].label == "夫"
    assert prepare_identifier(twins, context=False).identify(text)[0].candidates[0].label == "大"
    confirmed = [text[0], Sign(draw("木", 1), "田", text="t", position=1)]
    assert prepare_identifier(twins, alpha=alpha).identify(confirmed)[0].candidates[0].label == "大"


def test_the_alpha_model_scores_the_best_path_through_each_label():
    distances = np.random.default_rng(0).random((4, 3))
    likelihood = -distances / distances.mean(axis=1, keepdims=True)
    expected = np.full((4, 3), -np.inf)
    for path in product(range(3), repeat=4):
        unattested = sum(pair not in {(0, 1), (1, 2)} for pair in pairwise(path))
        score = likelihood[range(4), path].sum() + unattested * np.log(0.2)
        expected[range(4), path] = np.maximum(expected[range(4), path], score)
    assert np.allclose(context_of(["a b c"], "abc").rescore_attested(distances, 0.2), expected)


def test_with_alpha_zero_a_text_with_no_path_falls_back_to_shape():
    distances = np.random.default_rng(0).random((4, 3))
    scores = context_of(["a b c"], "abc").rescore_attested(distances, 0)
    assert (np.argsort(-scores) == np.argsort(distances)).all()


@pytest.mark.parametrize("settled", [None, np.array([OPEN, 3, OPEN, OPEN])])
def test_the_decoder_sums_every_path(settled):
    rng = np.random.default_rng(0)
    scores, factors = rng.normal(size=(4, 3)), rng.random((5, 5, 5))
    expected = np.zeros((4, 4))
    for path in product(range(3), range(3) if settled is None else [3], range(3), range(3)):
        edged = np.array([EDGE, EDGE, *path, EDGE, EDGE])
        shapes = np.exp(np.pad(scores, ((0, 0), (0, 1)))[range(4), path].sum())
        expected[range(4), path] += shapes * factors[edged[:-2], edged[1:-1], edged[2:]].prod()
    found = softmax(scores + neighbour_gains(scores, lambda *labels: factors[labels], 3, settled), axis=1)
    assert np.allclose(found[[0, 2, 3]], expected[[0, 2, 3], :3] / expected[0].sum())
