import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import estampage
from estampage.cli.main import app
from estampage.exchange.lettering import __file__ as lettering
from estampage.exchange.tables import read_table, write_table
from estampage.joins.evidence.writing_size import size_log_odds
from estampage.properties.script_group import ScriptGroup
from estampage.workflows.classifying.answers import reasons
from estampage.workflows.classifying.classify import present_classification
from estampage.workflows.estimates import stored
from estampage.workflows.hands.compare import collection_choices
from estampage.workflows.properties import filter_choices, fragments_having
from estampage.workflows.signs.edits import add_sign

EARLY, LATE = "癸巳卜，㱿貞：旬亡𡆥。王占曰：㞢祟。", "癸卯王卜貞：旬亡畎。王占曰：吉。"
FONT = lettering.replace("lettering.py", "fonts/DroidSansFallbackFull.ttf")


@pytest.fixture
def typed(empty, save, amend):
    """An early and a late text, a late one that is on record as early, and a piece with none."""
    estampage.add(empty, [save(f"{id_}.png", n) for n, id_ in enumerate(["a", "b", "wrong", "blank"])])
    for id_, text in (("a", EARLY), ("b", LATE), ("wrong", LATE)):
        estampage.set_transcription(empty, id_, [text])
    amend(empty, empty.scans_of("wrong")[0].key, metadata={"分期": "武丁", "材質": "<b>腹甲"})
    return empty


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_command_gives_each_value_with_its_source_and_lists_disputes(typed, tmp_path):
    said = run("classify", typed.folder, "--csv", tmp_path / "t.csv", "--report", tmp_path / "r.html")
    rows = {row["id"]: row for row in read_table(tmp_path / "t.csv")}
    cells = {id_: [row[name] for name in ("period", "period_source")] for id_, row in rows.items()}
    assert cells == {
        "a": ["1", "machine"],
        "b": ["5", "machine"],
        "wrong": ["1", "typed"],
        "blank": ["", "cannot tell"],
    }
    assert (rows["b"]["script_group"], rows["wrong"]["material"]) == ("黃組", "shell")
    assert 0.9 < float(rows["b"]["period_probability"]) < 1
    assert "the machine says 5" in rows["wrong"]["disagreement"]
    assert "disagrees with the record of 1 fragment: wrong" in said
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert report.index("<h2>wrong") < report.index("<h2>a")
    assert "the diviner in" in report
    assert "<b>腹甲" not in report
    refused = estampage.add(typed, tmp_path / "t.csv").failures
    assert "estampage classify" in refused[0]


@pytest.mark.parametrize("columns", [["id", "period", "period_probability"], ["id", "sorted_as"]])
def test_estimates_do_not_come_back_as_records_from_a_table_that_was_cut_down(typed, tmp_path, columns):
    write_table(tmp_path / "cut.csv", columns, [["a", "1", "0.9"][: len(columns)]])
    estampage.add(typed, tmp_path / "cut.csv")
    assert typed.fragment("a").metadata == {}


def test_reasons_are_for_the_answer_that_is_given_and_name_the_record_behind_it(typed):
    wrong = estampage.classify(typed)["wrong"]
    why = reasons(typed, [wrong])[wrong.key]
    assert wrong.answers["script_group"].value == "賓組"
    assert why["script_group"][0].words == "Period: 武丁 is on record."
    assert why["script_group"][-1].words.endswith("as in Huang group.")
    assert why["period"][0].words == "Why the machine says 5:" and why["period"][1].words.startswith("For:")


def test_estimates_wait_to_be_asked_for_and_then_follow_every_edit(typed):
    def late():
        return {typed.own_id(key) for key in fragments_having(typed, {"script_group": "黃組"})}

    assert late() == set()
    estampage.classify(typed)
    assert late() == {"b"}
    estampage.set_transcription(typed, "a", [LATE])
    assert late() == {"a", "b"}
    typed.undo()
    typed.cache.open(stored.ESTIMATES).clear()
    assert late() == {"b"}
    assert [line.split()[0] for line in run("list", typed.folder, "--period", "5").splitlines()[:-1]] == [
        "b",
        "blank",
    ]


def test_only_what_changed_is_estimated_again(typed, monkeypatch):
    estampage.classify(typed)
    asked, estimate = [], stored._estimate
    monkeypatch.setattr(stored, "_estimate", lambda *own: asked.extend(own[1]) or estimate(*own))
    scan = typed.scans_of("b")[0]
    add_sign(typed, scan, [(99, 99), (150, 99), (150, 150), (99, 150)], label="王")
    estampage.classify(typed)
    assert asked == [scan.fragment_key]
    choices = collection_choices(typed)
    assert "黃組" in choices["estimated script group"]
    assert "script group" not in choices


@pytest.mark.parametrize("telling", [True, False])
def test_own_groups_are_learnt_and_applied_only_if_they_can_be_told_apart(empty, telling):
    from estampage.messages import Message
    from estampage.workflows.scans.entering import NewFragment, enter_fragments

    rng, topics = np.random.default_rng(0), {"典賓": "沚戓 土方 伐 受㞢又", "賓三": "令 省 㐭 十三月"}
    true = {f"n{number}": ["典賓", "賓三"][number % 2] for number in range(60)}
    new = []
    for number, (id_, group) in enumerate(true.items()):
        words = topics[group if telling else rng.choice(list(topics))].split()
        text = "癸巳卜賓貞" + "".join(rng.permutation(words)[:3])
        cells = {"組類": group} if number < 40 else {}
        new.append(NewFragment(id_, [estampage.FragmentSide("obverse", {"": (text,)}, cells)]))
    with empty.step(Message("Add {names}", {"names": "texts"})):
        enter_fragments(
            empty, [*new, NewFragment("late", [estampage.FragmentSide("obverse", {"": (LATE,)})])]
        )

    found = estampage.classify(empty)
    answers = {id_: found[id_].answers["script_group"].value for id_ in list(true)[40:]}
    assert found["late"].answers["script_group"].value == "黃組"
    assert "held-out fragments are placed rightly" in " ".join(found.summary())
    if telling:
        assert found.own_groups.separation.accuracy > 0.9
        assert sum(answers[id_] == true[id_] for id_ in answers) >= 16
        chosen = {empty.own_id(key) for key in fragments_having(empty, {"script_group": "宾三"})}
        assert {true[id_] for id_ in chosen} == {"賓三"} and len(chosen) >= 28
        assert len(fragments_having(empty, {"script_group": "賓組"})) == 60
        assert "n0" not in run("list", empty.folder, "--script-group", "賓三").split()
        assert "Script group 賓三 (estimated" in run("list", empty.folder)
        assert ("典賓", "典賓") in filter_choices(empty, ScriptGroup())
        estampage.set_transcription(empty, "n41", [LATE])
        assert present_classification(empty)["n41"].answers["script_group"].value == "黃組"
    else:
        assert set(answers.values()) == {"賓組"}


def test_a_running_head_reaches_the_pieces_of_its_page_and_of_the_facing_one(empty, plain_rubbing, tmp_path):
    pages = []
    for number, head in enumerate(["甲骨文摹本大系", "賓　一", "甲骨文摹本大系", "出　二"]):
        pages.append(page := Image.new("L", (900, 1300), 255))
        ImageDraw.Draw(page).text((450, 60), head, 0, ImageFont.truetype(FONT, 24), anchor="mm")
        ImageDraw.Draw(page).line((60, 90, 840, 90), 0, 2)
        page.paste(plain_rubbing(number, 150), (300, 400))
    pages[0].save(tmp_path / "book.pdf", save_all=True, append_images=pages[1:], resolution=150)
    estampage.add(empty, tmp_path / "book.pdf", split=True)
    scans = sorted(empty.scans(), key=lambda scan: scan.page)
    assert [scan.metadata["running head"] for scan in scans] == ["賓一", "賓一", "賓一或出二", "出二"]
    answer = estampage.classify(empty)[scans[0].fragment].answers["script_group"]
    assert (answer.value, answer.source) == ("賓一", "running head")


def test_sizes_of_writing_count_by_how_far_apart_and_how_well_measured_they_are():
    alike, apart, barely_seen = size_log_odds(np.log([1.05, 2, 2]), *[np.array([8, 8, 0.4])] * 2)
    assert alike > 0 > barely_seen > -1 > apart > -2.5
