import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.errors import EstampageError
from estampage.texts import Corpus, find_parallels, shipped_language
from estampage.texts.corpus import Line
from estampage.texts.phrases import typed_spans
from estampage.texts.queries import lines_of_date, lines_of_diviner, parse_query, run_query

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
    answer, hits = run_query(corpus, parse_query(phrase)), []
    for line in np.flatnonzero(answer.lines):
        text, places = corpus.text(line), [place for run in answer.places(line) for place in run]
        hits.append("+".join(text[start:end] for start, end in typed_spans(text, places)))
    return hits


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
        ("^貞", ["贞"]),
        ("^王*祟$", ["王占曰：㞢祟"]),
        ("有$", ["祐"]),
        ("貞 惠 王", ["贞：惠王"]),
        ("𠂤（次）于", ["𠂤（次）于"]),
        ("貞 AND 方", ["贞+方"]),
        ("貞 NOT 方", ["貞"]),
        ("祟 | 田", ["祟", "田"]),
        ("王 and not (祟 or 田)", ["王"]),
        ("旬 OR 王 AND 祟", ["旬", "王+祟"]),
        ("NOT 王", [""]),
    ],
)
def test_phrases_are_found_across_spellings_and_within_one_inscription(phrase, hits):
    assert found(phrase) == hits


@given(
    st.lists(st.text("王田雨", max_size=7), max_size=5), st.from_regex(r"\^?[王田?*]{0,5}\$?", fullmatch=True)
)
def test_a_search_agrees_with_a_regular_expression(texts, phrase):
    if set(phrase) - set("?*^$"):
        pattern = phrase.replace("?", ".").replace("*", ".*")
        lines = np.flatnonzero(run_query(corpus_of([texts]), parse_query(phrase)).lines)
        assert lines.tolist() == [line for line, text in enumerate(texts) if re.search(pattern, text)]


@pytest.mark.parametrize("phrase", ["", "?*", "，", "王" * 300])
def test_a_phrase_without_a_sign_or_without_an_end_is_refused(phrase):
    with pytest.raises(EstampageError):
        found(phrase)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("雨 AND", "missing at the end"),
        ("OR 雨", "missing before OR, at character 1"),
        ("(雨 OR 雪", "never closed"),
        ("雨)", "closes nothing"),
        ("卜(賓 OR 爭)貞", "AND or OR is missing before character 2"),
        ("貞^雨", "can only stand first"),
    ],
)
def test_a_wrong_query_gets_its_cause(query, cause):
    with pytest.raises(EstampageError, match=cause):
        found(query)


@given(st.text(st.sampled_from("王?*^$&|()（）{} \n\0a"), max_size=8))
def test_any_query_is_answered_or_refused(query):
    with suppress(EstampageError):
        assert len(found(query)) <= 4


@pytest.mark.parametrize(
    ("typed", "phrase", "is_found"),
    [
        ("賓貞\U000e0100：旬", "賓貞旬", True),
        ("貞：\u2ee9\u2f5c。", "黃牛", True),
        ("貞：\ufffc不其受年。", "貞不", False),
        ("貞：\ufffc不其受年。", "貞?不", True),
        ("王比沚戓", "沚馘", True),
        ("貞：雨。一 二告", "雨$", True),
        ("…貞：雨", "^貞", False),
        ("宜于\ue0af（義京）", "于義京", True),
    ],
)
def test_texts_are_found_as_people_type_and_copy_them(typed, phrase, is_found):
    assert bool(found(phrase, [[typed]])) == is_found


def test_the_date_and_the_diviner_are_those_of_the_preface():
    corpus = corpus_of([["癸子（巳）卜，𡧊鼎（贞）：雨。", "甲午卜，爭貞：王賓，翌癸巳雨。", "癸□卜，貞"]])
    assert lines_of_diviner(corpus, "賓").tolist() == lines_of_date(corpus, "癸巳").tolist() == [1, 0, 0]
    assert lines_of_date(corpus, "癸").tolist() == [1, 0, 1]
    for date, cause in (("甲丑", "no day"), ("三月", "no date")):
        with pytest.raises(EstampageError, match=cause):
            lines_of_date(corpus, date)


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
