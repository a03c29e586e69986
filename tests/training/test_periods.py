import numpy as np
import pytest
from scipy import special

from estampage.properties.dating.groups import GROUPS
from estampage.properties.dating.wording import typed_line
from estampage.training.periods import material
from estampage.training.periods.regression import fit_sharpening
from estampage.training.periods.wording import WordingTable


def test_a_fold_that_is_held_out_teaches_nothing():
    def text(name, words, group):
        return material.Text(name, [typed_line(words, {})], np.eye(len(GROUPS))[GROUPS.index(group)])

    texts = [
        text("合集5", "爭貞", "宾"),
        text("合集23000", "旅貞", "出"),
        text("合集23100", "行貞", "出"),
    ] * 9
    table, line = WordingTable(texts, np.ones(len(texts)), 2), [typed_line("行", {})]
    assert GROUPS[table.fit().scores(line).argmax()] == "出"
    assert np.abs(table.fit(held_out=texts[2].fold).scores(line)).max() < 1e-6


def test_misreading_spoils_some_signs_and_says_how_sure_it_is():
    rng = np.random.default_rng(0)
    texts = list(material.formula_texts({}, rng))[::10]
    misread = map(material.Misreader({}, rng), texts)
    right = {True: [], False: []}
    for text, spoilt in zip(texts, misread, strict=True):
        true = {word.key for line in text.lines for word in line}
        for word in (word for line in spoilt.lines for word in line if word.key != "□"):
            right[word.belief > 0.9].append(word.key in true)
    assert np.mean(right[True]) > 0.85 > 0.7 > np.mean(right[False])


@pytest.mark.parametrize("factor", [0.8, 1.3])
def test_sharpening_finds_the_factor_by_which_scores_are_too_modest(factor):
    scores = np.random.default_rng(0).normal(size=(200, 4))
    targets, merged = special.softmax(factor * scores, axis=1), np.eye(3)[[0, 0, 1, 2]]
    assert fit_sharpening(scores, targets, merged) == pytest.approx(factor, abs=0.01)
