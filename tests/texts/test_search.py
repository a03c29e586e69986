import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.errors import EstampageError
from estampage.texts import Corpus, find_parallels, find_phrase, shipped_language
from estampage.texts.corpus import Line
from estampage.texts.phrases import typed_span

TEXTS = [
    ["癸巳卜，㱿貞：旬亡𡆥。", "王占曰：㞢祟。"],
    ["贞：惠王往伐土方，受有祐。"],
    [],
    ["□巳卜，☐王［其］田，𠂤（次）于㘡"],
]


def corpus_of(texts):
    return Corpus.of([Line(text) for text in piece] for piece in texts)


def found(phrase, texts=TEXTS):
    corpus = corpus_of(texts)
    spans = [(corpus.text(line), first, after) for line, first, after in find_phrase(corpus, phrase)]
    return [text[slice(*typed_span(text, first, after))] for text, first, after in spans]


@pytest.mark.parametrize(
    ("phrase", "hits"),
    [
        ("殼贞", ["㱿貞"]),
        ("貞叀王", ["贞：惠王"]),
        ("有祟", ["㞢祟"]),
        ("受㞢又", ["受有祐"]),
        ("旬無禍", ["旬亡𡆥"]),
        ("?巳卜", ["癸巳卜", "□巳卜"]),
        ("卜？貞", ["卜，㱿貞"]),
        ("卜?王", []),
        ("卜王", []),
        ("卜*王", ["卜，☐王"]),
        ("貞*方*受", ["贞：惠王往伐土方，受"]),
        ("王其田次于上甲", ["王［其］田，𠂤（次）于㘡"]),
        ("禍王", []),
        ("禍?", []),
        ("貞*祟", []),
    ],
)
def test_phrases_are_found_across_spellings_and_within_one_inscription(phrase, hits):
    assert found(phrase) == hits


@given(st.lists(st.text("王田雨", max_size=7), max_size=5), st.text("王田?*", max_size=5))
def test_a_search_agrees_with_a_regular_expression(texts, phrase):
    if set(phrase) - set("?*"):
        pattern = phrase.replace("?", ".").replace("*", ".*")
        lines = find_phrase(corpus_of([texts]), phrase)[:, 0]
        assert lines.tolist() == [line for line, text in enumerate(texts) if re.search(pattern, text)]


@pytest.mark.parametrize("phrase", ["", "?*", "，", "王" * 300])
def test_a_phrase_without_a_sign_or_without_an_end_is_refused(phrase):
    with pytest.raises(EstampageError):
        found(phrase)


def test_a_corpus_can_be_stored_cut_and_put_together():
    corpus = corpus_of(TEXTS)
    stored = Corpus.from_buffers(array.tobytes() for array in corpus.arrays().values())
    mixed = (stored + corpus_of([["雨"]])).take(np.array([4, 2, 0]))
    expected = corpus_of([["雨"], [], TEXTS[0]])
    assert [a.tobytes() for a in mixed.arrays().values()] == [a.tobytes() for a in expected.arrays().values()]


def test_parallels_share_rare_wording_and_not_formulae():
    texts = [
        ["癸巳卜，㱿貞：旬亡禍。婦好娩嘉。"],
        ["癸巳卜，㱿貞：旬亡禍。"],
        ["甲申卜，爭貞：帚好娩，不其嘉。"],
        ["丁卯卜，貞：今夕雨。"],
    ]
    corpus = corpus_of(texts)
    best, *others = find_parallels(corpus, [0], shipped_language(), 10)
    assert best.piece == 2 and best.shared[:3] == (5, 6, 7)
    assert all(other.score < best.score / 2 and other.piece == 1 for other in others)
