import json
from collections.abc import Mapping

import pytest
import typer
from typer.testing import CliRunner

from estampage.cli.join import command
from estampage.cli.property_options import with_property_options
from estampage.errors import EstampageError
from estampage.properties import PROPERTIES
from estampage.properties.property import Property, read_terms
from estampage.properties.values import in_words
from estampage.web.candidates import join_card
from estampage.workflows import properties
from estampage.workflows.hands.collection_signs import collection_entries
from estampage.workflows.hands.compare import collection_choices
from estampage.workflows.joins.explaining import explain
from estampage.workflows.joins.search import find_joins
from estampage.workflows.pairs.verdicts import accept_join, reject_join
from estampage.workflows.properties import fragment_properties, properties_stamp, unread_notices
from estampage.workflows.scans.add import add
from estampage.workflows.signs.edits import add_sign
from estampage.workflows.texts.edits import set_transcription


@pytest.fixture
def four(empty, save, amend):
    """Fragments a to d. Only a is described."""
    add(empty, [save(f"{id_}.png", number) for number, id_ in enumerate("abcd")])
    amend(empty, empty.scans_of("a")[0].key, metadata={"分期": "武丁", "部位": "左後甲"})
    return empty


def words(collection, id_, *, of_all=False):
    key = collection.fragment(id_).key
    values = fragment_properties(collection, None if of_all else [key])[key]
    return {name: text for name, text in in_words(values).items() if text and name != "material"}


@pytest.mark.parametrize("of_all", [False, True])
def test_values_pass_to_confirmed_duplicates_and_through_accepted_groups(four, link, amend, of_all):
    a, b, c, d = (four.scans_of(id_)[0] for id_ in "abcd")
    link(four, a.key, b.key)
    accept_join(four, b, c, None, touching=False)
    reject_join(four, a, d)
    assert words(four, "b", of_all=of_all) == {
        "period": "武丁 (from a duplicate)",
        "position": "左後甲 (from a duplicate)",
    }
    assert words(four, "c", of_all=of_all) == {
        "period": "武丁 (from a joined piece)",
        "position": "plastron (from a joined piece)",
    }
    assert words(four, "d", of_all=of_all) == {}
    amend(four, c.key, metadata={"period": "2"})
    assert words(four, "c", of_all=of_all)["period"] == "2"
    assert words(four, "b", of_all=of_all)["period"] == "武丁 (from a duplicate)"


def test_a_verdict_outdates_rankings_only_if_it_passes_a_value_on(four):
    a, b, c, d = (four.scans_of(id_)[0] for id_ in "abcd")
    before = properties_stamp(four)
    accept_join(four, c, d, None, touching=False)
    assert properties_stamp(four) == before
    accept_join(four, a, b, None, touching=False)
    assert properties_stamp(four) != before
    four.undo()
    assert (properties_stamp(four), words(four, "b")) == (before, {})


def test_many_fragments_read_as_few_do_also_after_an_edit(four, amend, monkeypatch):
    keys = [one.key for one in four.fragments()]
    fragment_properties(four)
    amend(four, four.scans_of("d")[0].key, fragment="合集36000")
    few = fragment_properties(four, keys)
    monkeypatch.setattr(properties, "MANY_FRAGMENTS", 0)
    assert fragment_properties(four, keys) == few
    assert words(four, "合集36000") == {"period": "5"}


def test_a_value_that_is_not_understood_is_named_once(four, amend):
    assert unread_notices(four) == []
    for id_ in "bcd":
        amend(four, four.scans_of(id_)[0].key, metadata={"組類": "偽刻", "材質": "甲骨", "備註": "殘"})
    assert unread_notices(four) == ["These values are not understood, and say nothing: 組類 = 偽刻."]


def test_hands_group_by_a_period_however_it_is_stated(four, amend):
    amend(four, four.scans_of("b")[0].key, metadata={"period": "I"})
    amend(four, four.scans_of("c")[0].key, fragment="合集7")
    amend(four, four.scans_of("d")[0].key, fragment="合集20000")
    for scan in four.scans():
        add_sign(four, scan, [(99, 99), (150, 99), (150, 150), (99, 150)], label="貞")
    assert collection_choices(four)["period"] == {"武丁": 3, "1附": 1}


@pytest.mark.parametrize(
    ("limit", "message"), [({"period": "櫃3"}, "not understood"), ({"colour": "red"}, "findspot")]
)
def test_a_limit_that_means_nothing_is_refused(searched, limit, message):
    with pytest.raises(EstampageError, match=message):
        find_joins(searched, **limit)


class Diviner(Property):
    """All that a new property needs."""

    name, label, headings = "diviner", "Diviner", ("diviner", "贞人")
    classes: Mapping[str, str] = {"宾": "Bin", "争": "Zheng", "旅": "Lü"}
    agrees, differs = "One diviner: {a} and {b}.", "Two diviners: {a} and {b}."
    limit_help = "Leave out other diviners."

    def read(self, text):
        return read_terms(text, {name: [name] for name in self.classes}, filler="贞")

    def predict(self, clues):
        texts = [(key, writing.typed) for key, writing in clues.writing.items()]
        return {key: {"旅": 0.9, "宾": 0.1} for key, lines in texts if "旅貞" in "".join(lines)}

    def log_odds(self, a, b):
        return 1.0 if a == b else -2.0


@pytest.fixture
def diviner(monkeypatch):
    monkeypatch.setattr(command, "__signature__", command.__signature__)
    PROPERTIES.append(Diviner())
    yield
    PROPERTIES.pop()


def test_a_new_property_is_one_class_and_one_line(diviner, searched, amend, tmp_path):
    (before,) = find_joins(searched).best(1)
    a, b = before.a, before.b
    amend(searched, a.key, metadata={"貞人": "爭貞"})
    set_transcription(searched, b.fragment, ["癸巳卜，旅貞"])

    results = find_joins(searched)
    join = results.between(a.fragment, b.fragment)
    assert join.evidence["catalogue"] == -2
    assert "Two diviners: 爭貞 and Lü (estimated, 90%)." in [one.words for one in explain(join)]
    assert "Two diviners" in json.dumps(join_card(searched, join))
    assert {a.key in (one.a.key, one.b.key) for one in results.narrowed(diviner="争").best()} == {True}

    app, table = typer.Typer(), tmp_path / "joins.csv"
    app.command()(with_property_options(command))
    answer = CliRunner().invoke(app, [str(searched.folder), "--diviner", "賓", "--csv", str(table)])
    listed = {line.partition(",")[0] for line in table.read_text(encoding="utf-8-sig").splitlines()}
    assert (answer.exit_code, a.fragment in listed, b.fragment in listed) == (0, False, True)

    add_sign(searched, a, [(10, 10), (30, 10), (30, 30), (10, 30)], label="貞")
    assert {one.cells["diviner"] for one in collection_entries(searched) if one.scan == a.key} == {"爭貞"}
