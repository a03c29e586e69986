import pytest
from typer.testing import CliRunner

import estampage
from estampage import Collection, EstampageError
from estampage.cli.main import app
from estampage.messages import Message
from estampage.workflows.scans.entering import NewFragment, enter_fragments


@pytest.fixture
def bones(empty):
    with empty.step(Message("Enter")):
        enter_fragments(empty, [NewFragment(f"合集{number}") for number in (1, 2, 3, 10)])
    return empty


def ids(bones, name="rain"):
    return [one.id for one in estampage.working_set(bones, name)]


def test_a_set_follows_renames_merges_removal_and_undo(bones):
    done = estampage.add_to_set(bones, " rain ", ["合10", "h00002", bones.fragment("合集1"), "合集1反"])
    assert (done.name, done.changed, done.size) == ("rain", 3, 3)
    assert ids(bones, "RAIN") == ["合集1", "合集2", "合集10"]
    estampage.rename(bones, "合集10", "合集11")
    estampage.merge(bones, ["合集3", "合集2"])
    estampage.remove(bones, "合集1")
    assert ids(bones) == ["合集3", "合集11"]
    assert estampage.add_to_set(bones, "rain", "合集3").changed == 0
    bones.undo()
    assert estampage.working_sets(bones) == {"rain": 3}
    assert estampage.remove_from_set(bones, "rain", "合集3").size == 2
    estampage.rename_set(bones, "rain", "卜雨 一")
    estampage.delete_set(bones, "卜雨 一")
    assert estampage.working_sets(bones) == {}
    for _ in range(4):
        bones.undo()
    assert ids(bones) == ["合集1", "合集2", "合集11"]


def test_colleagues_add_to_one_set_and_hear_of_what_was_taken_out(bones, tmp_path):
    def send(sender, receiver):
        estampage.export_decisions(sender, tmp_path / "sent.json")
        assert not estampage.import_files(receiver, tmp_path / "sent.json").conflicts

    with Collection(tmp_path / "other", create=True) as other:
        estampage.add_to_set(bones, "rain", ["合集1", "合集2"], author="An")
        send(bones, other)
        estampage.add_to_set(other, "rain", "合集3", author="Bo")
        estampage.remove_from_set(bones, "rain", "合集1", author="An")
        send(other, bones)
        send(bones, other)
        assert ids(bones) == ids(other) == ["合集2", "合集3"]


def test_a_colleagues_set_in_another_case_is_the_same_set(bones, tmp_path):
    with Collection(tmp_path / "other", create=True) as other:
        estampage.export_decisions(bones, tmp_path / "sent.json")
        estampage.import_files(other, tmp_path / "sent.json")
        estampage.add_to_set(bones, "x", ["合集1", "合集2"])
        estampage.add_to_set(other, "X", ["合集2", "合集3"])
        estampage.export_decisions(other, tmp_path / "sent.json")
    estampage.import_files(bones, tmp_path / "sent.json")
    assert estampage.working_sets(bones) == {"X": 3}
    assert ids(bones, "x") == ids(bones, "X") == ["合集1", "合集2", "合集3"]
    for name in ("x", "X", "rain"):
        estampage.rename_set(bones, "x", name)
        assert estampage.working_sets(bones) == {name: 3}
        bones.undo()
    assert estampage.remove_from_set(bones, "x", "合集2").size == 2
    estampage.delete_set(bones, "x")
    assert estampage.working_sets(bones) == {}


@pytest.mark.parametrize(
    "text",
    [
        "合集1\n合10\n合集99\n",
        "id\n合集1+合集10\n合集99\n",
        "合集1、合10，合集99",
        "合集1,合10\n合集99\n",
        "title\n\n片号,note\n合集1,2\n合集10正,3\n合集99,\n",
        "合集號\n1\n10\n99\n",
        "a,b,score\n合集1,合集10,3\n合集1,合集99,2\n",
    ],
)
def test_any_list_or_table_becomes_a_set(bones, tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    assert estampage.add_to_set(bones, "rain", file=tmp_path / "list.csv").unknown == ["合集99"]
    assert ids(bones) == ["合集1", "合集10"]


def test_what_cannot_be_meant_is_refused_and_changes_nothing(bones, tmp_path):
    (tmp_path / "pages.csv").write_text("1,2\n10,3\n")
    estampage.add_to_set(bones, "卜雨", "合集1")
    estampage.add_to_set(bones, "田獵", "合集2")
    for cause, attempt in {
        "no fragment 合集99": lambda: estampage.add_to_set(bones, "new", ["合集1", "合集99"]),
        "several columns": lambda: estampage.add_to_set(
            bones, "new", file=tmp_path / "pages.csv", book="合集"
        ),
        "at least one": lambda: estampage.add_to_set(bones, "new"),
        "needs a name": lambda: estampage.add_to_set(bones, " ", "合集1"),
        "田獵 already": lambda: estampage.rename_set(bones, "卜雨", "田猎"),
        "There are: 卜雨, 田獵": lambda: estampage.working_set(bones, "rain"),
    }.items():
        with pytest.raises(EstampageError, match=cause):
            attempt()
    assert estampage.working_sets(bones) == {"卜雨": 1, "田獵": 1}


def test_the_commands(bones, tmp_path):
    def run(command, *arguments):
        words = [*command.split(), str(bones.folder), *arguments]
        return CliRunner().invoke(app, words, catch_exceptions=False).output

    assert "rain now has 3" in run("sets add", "rain", "1", "2", "10", "--book", "合集")
    assert "rain now has 2" in run("sets remove", "rain", "合2")
    run("sets rename", "rain", "wet")
    assert run("sets list").split() == ["2", "wet"]
    assert run("sets list", "wet").split() == ["合集1", "合集10"]
    assert "Fragments: 2." in run("list", "--set", "wet")
    run("sets delete", "wet")
    assert "no working sets" in run("sets list")


@pytest.mark.parametrize(
    "text",
    [
        "組號,綴合,綴合者\n2,合集1+10,甲某\n3,合集10＋合集99,乙某",
        "合集1+10+99 某某《綴合集》第2組",
        "合集1-合集10\n合集99",
    ],
)
def test_a_list_of_joins_becomes_a_set(bones, tmp_path, text):
    with bones.step(Message("Enter")):
        enter_fragments(bones, [NewFragment("10")])
    (tmp_path / "joins.txt").write_text(text, encoding="utf-8")
    assert estampage.add_to_set(bones, "rain", file=tmp_path / "joins.txt").unknown == ["合集99"]
    assert ids(bones) == ["合集1", "合集10"]
