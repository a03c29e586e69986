import numpy as np
import pytest
from typer.testing import CliRunner

import estampage
from estampage import Collection, EstampageError
from estampage.cli.main import app
from estampage.properties.nearness import neighbour_log_odds
from estampage.properties.shell_place import SHELL_PLACE
from estampage.workflows import properties
from estampage.workflows.texts import partners

ROWS = """id,組類,部位,釋文
A1,賓組,左前甲,甲申卜，殼貞：婦好娩嘉。
A2,黃組,左前甲,癸巳卜，貞：王旬亡禍。
A3,賓組,右尾甲,貞：婦好娩不其嘉。
A4,典賓,左後甲,貞：其雨。
A5,賓組,左前甲,貞：受年。
A6,賓組,左後甲,貞：王往。
A7,,,貞：亡尤。
"""


@pytest.fixture
def bones(empty, tmp_path):
    (tmp_path / "texts.csv").write_text(ROWS, encoding="utf-8")
    estampage.add(empty, tmp_path / "texts.csv")
    return empty


def ids(bones, name, which):
    return [one.fragment.id for one in estampage.hunt(bones, name, which)]


def test_the_three_lists_need_no_picture(bones):
    assert ids(bones, "A1", "parallels") == ["A3"]
    assert ("不其", False) in estampage.hunt(bones, "A1", "parallels")[0].text
    assert ids(bones, "A1", "partners")[0] in ("A3", "A5")
    assert ids(bones, "A1", "neighbours") == ["A5", "A4", "A6"]
    assert "Position" in " ".join(estampage.hunt(bones, "A1", "neighbours")[0].reasons)
    estampage.set_notes(bones, "A5", {"組類": "歷組"})
    assert ids(bones, "A1", "neighbours") == ["A4", "A6"]
    with pytest.raises(EstampageError, match="Classify"):
        estampage.hunt(bones, "A7", "neighbours")


def test_the_command_saves_what_it_lists_and_goes_on_without_a_list(bones):
    def run(*arguments):
        return CliRunner().invoke(app, ["hunt", str(bones.folder), *arguments], catch_exceptions=False).output

    assert "婦好娩»不其" in run("A1", "--top", "1", "--save", "leads")
    assert [one.id for one in estampage.working_set(bones, "leads")] == ["A3", "A5"]
    assert [hit.id for hit in estampage.find_phrase(bones, "婦好", working_set="leads")] == ["A3"]
    assert "Neither the script group" in run("A7")


def test_a_neighbour_lies_next_to_a_piece_and_neither_on_it_nor_far_off():
    places = np.zeros(5, SHELL_PLACE)
    places["plastron"], places["area_mm2"], places["lengths"][:, 3] = [1, 1, 1, 1, 0], 1200, 1
    places["cells"][range(5), [5, 9, 5, 17, 9], 7] = 1
    beside, on_it, far_off, of_a_scapula = neighbour_log_odds(places[0], places[1:])
    assert beside > 0.5 > 0 == of_a_scapula > max(on_it, far_off)


@pytest.mark.parametrize(
    "limits",
    [
        {"script_group": "賓組"},
        {"script_group": "典賓"},
        {"position": "腹甲", "period": "5"},
        {"material": "甲"},
    ],
)
def test_the_table_of_properties_filters_as_each_fragments_values_do(bones, limits):
    estampage.classify(bones)
    keys = [one.key for one in bones.fragments()]
    assert (
        properties.fragments_having(bones, limits)
        == properties.fragments_having(bones, limits, keys)
        != set()
    )


def test_stored_profiles_give_the_same_partners_and_follow_an_edit(bones, monkeypatch):
    def found():
        with Collection(bones.folder) as again:
            return list(estampage.find_text_partners(again, "A1"))

    measured = found()
    monkeypatch.setattr(partners, "MANY_PIECES", 0)
    assert found() == measured
    with monkeypatch.context() as patch:
        patch.setattr(partners.Profiles, "of", None)
        assert found() == measured
    estampage.set_transcription(bones, "A6", "甲申卜，殼貞：婦好娩嘉。")
    assert found()[0].b == "A6"


def test_the_command_says_when_it_has_nothing_to_save(empty, tmp_path):
    (tmp_path / "texts.csv").write_text("id,釋文\nA1,貞：其雨。\n", encoding="utf-8")
    estampage.add(empty, tmp_path / "texts.csv")
    result = CliRunner().invoke(app, ["hunt", str(empty.folder), "A1", "--save", "leads"])
    assert "Parallels\n  Nothing found" in result.output
    assert "nothing is saved to leads" in str(result.exception)
