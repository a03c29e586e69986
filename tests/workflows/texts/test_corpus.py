"""Texts without pictures: from a table to the concordance, the partners and the restorations."""

import shutil

import pytest
from typer.testing import CliRunner

import estampage
from estampage import EstampageError, add, find_phrase
from estampage.cli.main import app
from estampage.exchange.tables import read_table
from estampage.workflows.signs.search import occurrences_of_label

CATALOGUE = """片號,分期,釋文
合10正,第一期,"10反-1：王占曰：吉。
10正-1：甲子卜，𡧊（宾）鼎（贞）：王比沚戓伐巴方。  一"
合10反,第一期,"10反-1：王占曰：吉。
10正-1：甲子卜，𡧊（宾）鼎（贞）：王比沚戓伐巴方。  一"
合11,第一期,乙丑卜：王勿比□戓伐巴方。
合11,第一期,貞：雨。
屯南5,第四期,癸酉貞：王比沚戓。
屯南6,第四期,其雨。
"""


@pytest.fixture
def table(tmp_path):
    def table(text, name="texts.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return table


@pytest.fixture
def corpus(tmp_path, table):
    with estampage.Collection(tmp_path / "corpus", create=True) as collection:
        assert add(collection, table(CATALOGUE)).entered == ["合10", "合11", "屯南5", "屯南6"]
        yield collection


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def labels(hits):
    return [hit.label for hit in hits]


def test_a_table_makes_fragments_by_side_once_and_is_undone_whole(corpus, table):
    bone = corpus.fragment("合集10")
    assert [(one.side, len(one.transcription)) for one in bone.sides] == [("obverse", 1), ("reverse", 1)]
    assert bone.metadata == {"分期": "第一期"} and len(corpus.fragment("合11").transcription) == 2
    again = add(corpus, table(CATALOGUE))
    assert not (again.entered or again.near_misses or again.failures) and len(corpus.history()) == 1
    corpus.undo()
    assert not corpus.fragments() and not find_phrase(corpus, "王")


def test_near_misses_are_named_and_make_no_fragment(corpus, table):
    estampage.remove(corpus, ["屯南6"])
    misses = ["11", "合11甲", "合集1O", "合及11", "合11-2", "合12+13", "合12.0", "屯南6", "合及20"]
    path = table("id,釋文\n" + "".join(f"{id_},雨\n" for id_ in [*misses, "合補11", "合20", "合21", "合22"]))
    summary = add(corpus, path)
    assert summary.entered == ["合20", "合21", "合22", "合補11"] and len(summary.near_misses) == len(misses)
    assert "line 2 (11) may mean 合11" in "".join(summary.lines())
    assert "合11甲" in add(corpus, path, as_new=True).entered


def test_an_alias_that_names_a_fragment_makes_no_second_one(corpus, table):
    summary = add(corpus, table("id,aliases,釋文\n乙1,合集11,雨\n乙2,R9,雨\n乙3,R9,雨\n"))
    assert summary.entered == ["乙2", "乙3"] and corpus.fragment("R9").id == "乙2"
    assert summary.near_misses == ["line 2 (乙1) may mean 合集11"]


def test_tables_without_texts_and_exports_make_no_fragment(corpus, table, tmp_path):
    run("export", "transcriptions", corpus.folder, "--out", exported := tmp_path / "exported.csv")
    with estampage.Collection(tmp_path / "other", create=True) as other:
        for path in (exported, table("id,period\n合1,1\n"), table("id,釋文\n合1,\n", "blank.csv")):
            assert add(other, path).unmatched_rows and not other.fragments()


def test_fragments_without_pictures_are_listed_and_corrected_through_the_list(corpus, table, tmp_path):
    assert "no picture" in run("list", corpus.folder)
    run("list", corpus.folder, "--csv", path := tmp_path / "list.csv")
    assert add(corpus, path).lines() == ["Added 0 scans of 0 fragments."] and len(corpus.history()) == 1
    edited = path.read_text("utf-8-sig").replace("第四期", "第三期").replace("屯南6,", "屯南7,")
    assert not add(corpus, table(edited, "list.csv")).failures
    assert corpus.fragment("屯南7").metadata == {"分期": "第三期"}
    assert not add(corpus, table(CATALOGUE)).entered
    assert corpus.fragment("屯南5").metadata == {"分期": "第三期"}


def test_a_second_editor_stands_beside_the_first_and_is_searched_by_name(bones, table):
    estampage.set_transcription(bones, "A", "貞：雨。")
    add(bones, table("id,釋文,釋文來源\nA,貞：雪。,摹釋\nE,貞：雪。,摹釋\n"))
    add(bones, table("id,釋文\nA,貞：霰。\n", "third.csv"), text_source="校釋")
    found = [(hit.id, hit.source, hit.text) for hit in find_phrase(bones, "貞")]
    assert found == [
        ("A", "", "貞：雨。"),
        ("A", "摹釋", "貞：雪。"),
        ("A", "校釋", "貞：霰。"),
        ("E", "摹釋", "貞：雪。"),
    ]


def test_the_concordance_filters_and_aligns(corpus, tmp_path):
    assert labels(find_phrase(corpus, "沚馘")) == ["合10", "屯南5"]
    assert labels(find_phrase(corpus, "^王")) == ["合10反"]
    for limit in ({"diviner": "賓"}, {"date": "甲子"}, {"period": "武丁"}, {"book": "合集"}):
        assert labels(find_phrase(corpus, "沚馘", **limit)) == ["合10"]
    assert labels(find_phrase(corpus, date="癸")) == ["屯南5"]
    for limit, cause in (({"book": "花東"}, "No fragment is of"), ({"period": "九"}, "not understood")):
        with pytest.raises(EstampageError, match=cause):
            find_phrase(corpus, "王", **limit)
    said = run("texts", "find", corpus.folder, "巴 AND 王", "--period", 1, "--csv", tmp_path / "found.csv")
    assert "«巴»" in said
    row = read_table(tmp_path / "found.csv").rows[1]
    assert [row[name] for name in ("keyword", "after", "date", "charge")] == [
        "巴",
        "方。",
        "乙丑",
        "王勿比□戓伐巴方",
    ]
    estampage.set_transcription(corpus, "屯南6", "沚戓")
    assert labels(find_phrase(corpus, "沚馘$")) == ["屯南5", "屯南6"]


def test_labels_and_phrases_share_one_list_of_variants(bones, carve):
    carve("a", ["㞢雪"], 70)

    def counts(sign):
        return len(find_phrase(bones, sign)), len(occurrences_of_label(bones, sign))

    assert (counts("又"), counts("霰")) == ((1, 1), (0, 0))
    assert "雪=霰" in run("texts", "variants", bones.folder, "雪霰")
    assert counts("霰") == (1, 1)
    estampage.change_variants(bones, remove="霰=雪")
    assert counts("霰") == (0, 0)
    with pytest.raises(EstampageError, match="two or more"):
        estampage.change_variants(bones, "雪")


def test_partners_are_ranked_by_wording_dates_and_period(corpus, tmp_path):
    first, second, _ = estampage.find_text_partners(corpus, "合10")
    assert (first.b, second.b) == ("合11", "屯南5") and first.score > second.score
    assert "巴" in first.shared_wording and "dates" in first.reasons[-2] and "differs" in second.reasons[-1]
    files = tmp_path / "partners.csv", tmp_path / "partners.html"
    run("texts", "partners", corpus.folder, "--top", 1, "--csv", files[0], "--report", files[1])
    assert [(row["a"], row["b"]) for row in read_table(files[0])][:2] == [("合10", "合11"), ("合11", "合10")]
    assert "王勿比□戓" in files[1].read_text("utf-8")


def test_a_restoration_cites_its_parallel_and_changes_nothing(corpus):
    lost, whole = estampage.restore_text(corpus, "合11")
    assert (
        lost.restored == "乙丑卜：王勿比⟦沚⟧戓伐巴方。"
        and lost.signs[0].cited == ("合10",)
        and not whole.signs
    )
    assert "The parallel 合10 has" in run("texts", "restore", corpus.folder, "合11")
    assert len(corpus.history()) == 1


def test_an_empty_collection_has_no_partners(bones):
    assert "listed: 0" in run("texts", "partners", bones.folder)


def test_a_title_alone_or_a_letter_for_a_digit_makes_no_fragment(corpus, table):
    summary = add(corpus, table("id,釋文\n合集,雨\n合554O,雨\n合554l,雨\n合554甲,雨\n"))
    assert summary.entered == ["合554甲"] and len(summary.near_misses) == 3


def test_changed_texts_without_pictures_are_counted(corpus, table):
    assert add(corpus, table(CATALOGUE.replace("其雨", "不雨"))).lines()[0] == "Texts taken: 1."


def test_a_scan_named_by_digits_alone_is_pointed_to_its_text(corpus, simulated, tmp_path):
    picture = shutil.copy(next(simulated[0].rglob("*.png")), tmp_path / "00011.png")
    assert "with their book: 00011 may mean 合11." in "".join(add(corpus, picture).lines())
    assert not add(corpus, picture, book="合集").bare_twins and corpus.fragment("合11").scans


def test_a_draft_stays_one_in_an_export_cut_to_its_texts(corpus, simulated, table, tmp_path):
    add(corpus, shutil.copy(next(simulated[0].rglob("*.png")), tmp_path / "合30.png"))
    estampage.read_signs(corpus)
    run("export", "transcriptions", corpus.folder, "--out", path := tmp_path / "exported.csv")
    (draft,) = (row["transcription"] for row in read_table(path) if row["id"] == "合30")
    summary = add(corpus, table(f'id,釋文\n合30,"{draft}"\n合31,"{draft}"\n'))
    assert "stay drafts" in summary.notes[0] and not summary.entered
    assert not corpus.fragment("合30").transcription
    add(corpus, table("id,釋文\n合30,貞 龜?\n"))
    assert corpus.fragment("合30").transcription == ("貞 龜?",)


@pytest.mark.parametrize("query", ["(沚戓) AND (巴方)", "（沚戓）ＡＮＤ　巴方", "沚戓 NOT (癸酉)"])
def test_brackets_around_a_phrase_group_and_operators_may_be_full_width(corpus, query):
    assert labels(find_phrase(corpus, query)) == ["合10"]


def test_a_side_without_text_is_named_as_a_side(corpus):
    with pytest.raises(EstampageError, match="合11反 has no text"):
        estampage.find_parallels(corpus, "合11反")


def test_a_second_editor_is_no_second_witness_for_a_restoration(corpus, table):
    before = estampage.restore_text(corpus, "合11")
    add(corpus, table(CATALOGUE.replace("□", "望"), "second.csv"), text_source="摹釋 總集")
    after = estampage.restore_text(corpus, "合11")
    assert after[:2] == before and [one.label for one in after[2:]] == ["合11 [摹釋 總集]"] * 2
