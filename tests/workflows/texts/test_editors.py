"""A named editor's table follows the same rules as the user's own."""

import pytest

import estampage
from estampage import Collection, add, set_transcription
from estampage.exchange.tables import read_table
from estampage.workflows.exporting.tables import export_transcriptions

ROWS = "合1,貞：雨。\n合1,貞：風。\n合1反,王占曰吉。\n"


@pytest.fixture
def give(tmp_path):
    """Give tables to an empty collection, which is `give.collection`."""

    def give(rows, name="editor.csv", heading="id,釋文", **options):
        (tmp_path / name).write_text(f"{heading}\n{rows}", encoding="utf-8")
        summary = add(collection, tmp_path / name, **options)
        assert not summary.failures
        return summary

    with Collection(tmp_path / "texts", create=True) as collection:
        give.collection = collection
        yield give


def texts(collection, side="obverse"):
    return collection.fragment("合1").side(side).transcriptions


@pytest.mark.parametrize("again", [{}, {"name": "renamed.csv"}, {"text_source": ""}])
def test_an_editors_table_given_again_leaves_later_corrections(give, again):
    give(ROWS, text_source="摹釋")
    set_transcription(give.collection, "合1", ["貞：雪。", "貞：風。"], source="摹釋")
    summary = give(ROWS, **{"text_source": "摹釋"} | again)
    assert texts(give.collection) == {"摹釋": ("貞：雪。", "貞：風。")}
    assert "corrected" in " ".join(summary.notes) and len(give.collection.history()) == 2


def test_a_row_added_to_an_editors_table_keeps_the_corrections_and_the_other_texts(give):
    give("合1,貞：雨。\n", "own.csv")
    give(ROWS, text_source="摹釋")
    set_transcription(give.collection, "合1", ["貞：雪。", "貞：風。"], source="摹釋")
    set_transcription(give.collection, "合1反", [], source="摹釋")
    give(ROWS + "合1,貞：啟。\n", text_source="摹釋")
    assert texts(give.collection) == {"": ("貞：雨。",), "摹釋": ("貞：雪。", "貞：風。", "貞：啟。")}
    assert not texts(give.collection, "reverse")


def test_an_editors_table_corrects_its_own_text_and_is_taken_again_after_undo(give):
    give(ROWS, text_source="摹釋")
    for _ in range(2):
        give(ROWS.replace("風", "鳳"), text_source="摹釋")
        assert texts(give.collection) == {"摹釋": ("貞：雨。", "貞：鳳。")}
        give.collection.undo()
        assert texts(give.collection) == {"摹釋": ("貞：雨。", "貞：風。")}


def test_a_table_of_pictures_names_its_editor_and_its_sides_too(give, simulated):
    picture = next(simulated[0].rglob("*.png"))
    give("合1,貞：雨。\n", "own.csv")
    row = f'{picture},合1,"1反-1：吉。\n1正-1：貞：雪。",a library\n'
    for _ in range(2):
        give(row, heading="file,id,釋文,source", text_source="摹釋")
        assert texts(give.collection) == {"": ("貞：雨。",), "摹釋": ("1正-1：貞：雪。",)}
        assert texts(give.collection, "reverse") == {"摹釋": ("1反-1：吉。",)}


def test_the_source_column_of_an_export_names_no_editor(give):
    give("合1,貞：雨。\n")
    give("合1,貞：雪。,transcription\n", "cut.csv", "id,transcription,source")
    assert texts(give.collection) == {"": ("貞：雪。",)}


def test_a_table_whose_source_is_a_plain_cell_goes_on_correcting_the_users_text(give):
    give("合1,貞：雨。\n")
    give("合1,合集\n", heading="id,出處")
    give("合1,貞：雪。,合集\n", heading="id,釋文,出處")
    assert texts(give.collection) == {"": ("貞：雪。",)}


def test_a_colleagues_export_stands_beside_under_their_name(give, tmp_path):
    give("合1,貞：雨。\n")
    (tmp_path / "theirs.csv").write_text("id,釋文\n合1,貞：風。\n", encoding="utf-8")
    with Collection(tmp_path / "theirs", create=True) as theirs:
        add(theirs, tmp_path / "theirs.csv")
        for line in ("貞：雪。", "貞：霰。"):
            set_transcription(theirs, "合1", line)
            export_transcriptions(theirs, tmp_path / "sent.csv")
            add(give.collection, tmp_path / "sent.csv", text_source="同事")
            assert texts(give.collection) == {"": ("貞：雨。",), "同事": (line,)}


def test_an_export_has_every_editor_and_gives_each_their_edits_back(give, tmp_path):
    give("合1,貞：啟。\n", "own.csv")
    give(ROWS, text_source="摹釋")
    sent = tmp_path / "sent.csv"
    export_transcriptions(give.collection, sent)
    assert [(row["side"], row["text_source"]) for row in read_table(sent)] == [
        ("obverse", ""),
        ("obverse", "摹釋"),
        ("reverse", "摹釋"),
    ]
    set_transcription(give.collection, "合1反", "王占曰其雨。", source="摹釋")
    sent.write_text(sent.read_text(encoding="utf-8").replace("風", "鳳"), encoding="utf-8")
    assert not add(give.collection, sent).failures
    assert texts(give.collection) == {"": ("貞：啟。",), "摹釋": ("貞：雨。", "貞：鳳。")}
    assert texts(give.collection, "reverse") == {"摹釋": ("王占曰其雨。",)}
    (tmp_path / "theirs.csv").write_text("id,釋文\n合1,貞：雪。\n", encoding="utf-8")
    with Collection(tmp_path / "theirs", create=True) as theirs:
        add(theirs, tmp_path / "theirs.csv")
        add(theirs, sent)
        assert texts(theirs) == {"": ("貞：雪。",), "摹釋": ("貞：雨。", "貞：鳳。")}


def test_variant_spellings_reach_a_colleague_and_so_does_their_removal(give, tmp_path):
    give("合1,鼎：雨。\n")
    with Collection(tmp_path / "theirs", create=True) as theirs:

        def send():
            estampage.export_decisions(give.collection, tmp_path / "sent.json")
            assert not estampage.import_files(theirs, tmp_path / "sent.json").conflicts

        estampage.change_variants(give.collection, ["鼎=貞", "雨=雪"])
        estampage.change_variants(theirs, "雪=雨")
        send()
        assert len(estampage.find_phrase(theirs, "貞雪")) == 1
        estampage.change_variants(give.collection, remove="鼎=貞")
        send()
        assert estampage.variant_groups(theirs) == [["雪", "雨"]]
