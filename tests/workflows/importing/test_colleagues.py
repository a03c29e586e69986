"""Three people who pass files of decisions to each other, in any order."""

import json
import shutil
from itertools import count

import pytest

import estampage
from estampage import Collection, FragmentSide
from estampage.collection import Scan, kinds
from estampage.collection.verdicts import JoinRecord
from estampage.messages import Message
from estampage.workflows.pairs.verdicts import defer_join
from estampage.workflows.scans import edits
from estampage.workflows.scans.entering import NewFragment, enter_fragments
from estampage.workflows.scans.numbering import correct_number

_files = count()


@pytest.fixture
def people(tmp_path):
    """The collections of An, Bo and Chen: A with both sides, B, C, and the reverse R."""
    scans = [
        ("a", "A", "obverse"),
        ("a2", "A", "reverse"),
        ("b", "B", ""),
        ("c", "C", ""),
        ("r", "R", "reverse"),
    ]
    opened = [Collection(tmp_path / name, create=True) for name in ("An", "Bo", "Chen")]
    for one in opened:
        for key, id_, side in scans:
            put(one, key, id_, side)
    yield opened
    for one in opened:
        one.close()


def put(collection, key, id_, side=""):
    home = next((scan.fragment_key for scan in collection.scans_of(id_)), "")
    collection.put_scans([Scan(key, id_, "0" * 64 + ".png", f"{key}.png", 300, side=side, fragment_key=home)])


def file_of(sender):
    estampage.export_decisions(sender, path := sender.folder / f"{next(_files)}.json")
    return path


def send(sender, *receivers):
    return [estampage.import_files(one, file_of(sender)) for one in receivers][-1]


def join(collection, author="An"):
    estampage.accept(collection, "A", "B", distant=True, author=author)


def is_joined(collection):
    return JoinRecord(collection).status("A", "B") == "accepted"


def bones(collection):
    return {one.id: "".join(sorted(scan.key for scan in one.scans)) for one in collection.fragments()}


def merge(*names):
    return lambda collection: edits.merge(collection, names)


def rename(old, new):
    return lambda collection: edits.rename(collection, old, new)


def number(key, typed):
    return lambda collection: correct_number(collection, collection.scan(key), typed)


def remove(name):
    return lambda collection: estampage.remove(collection, name)


def scale(key, dpi):
    return lambda collection: edits.describe_scans(collection, [collection.scan(key)], dpi=dpi)


def split(key, id_):
    return lambda collection: edits.split(collection, collection.scan(key), id_)


def transcribe(name):
    return lambda collection: estampage.set_transcription(collection, name, ["卜"])


def test_an_author_s_undoing_and_redoing_travel_in_their_name(people):
    an, bo, chen = people
    join(an)
    send(an, bo)
    an.undo(author="An")
    assert send(an, bo).withdrawn == ["Accept A-B · An"]
    assert [(str(step), step.undone) for step in bo.history(2)] == [
        ("Undo “Accept A-B” · An", False),
        ("Accept A-B · An", True),
    ]
    an.redo(author="An")
    send(an, bo)
    send(bo, chen)
    assert [one.decisions(kinds.JOIN)[0].step.author for one in people] == ["An"] * 3


@pytest.mark.parametrize("names", [("An", "Chen"), ("", "")])
def test_undoing_somebody_else_s_step_does_not_spread(people, names):
    an, bo, chen = people
    join(an, names[0])
    send(an, bo, chen)
    chen.undo(author=names[1])
    for other in (an, bo):
        (conflict,) = send(chen, other).conflicts
        assert is_joined(other) and conflict.startswith("Undo “Accept A-B”") and names[1] in conflict


def test_an_undone_import_is_not_made_again_but_can_be_redone(people):
    an, bo, _ = people
    merge("B", "C")(an)
    send(an, bo)
    step = bo.undo()
    (conflict,) = send(an, bo).conflicts
    assert f"redo step {step.id}" in conflict and bones(bo)["C"] == "c"
    bo.redo(step.id)
    assert send(an, bo).conflicts == send(bo, an).conflicts == []


@pytest.mark.parametrize("withdraw", [Collection.undo, lambda an: estampage.retract_join(an, "A", "B")])
def test_an_older_file_does_not_bring_back_what_was_withdrawn(people, withdraw):
    an, bo, chen = people
    join(an)
    send(an, bo)
    withdraw(an)
    send(an, chen)
    (line,) = send(bo, chen).outdated
    assert not is_joined(chen) and "nothing here, a distant join there" in line
    send(chen, bo)
    assert not is_joined(bo)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (number("r", "B"), number("r", "X")),
        (number("r", "B"), rename("B", "X")),
        (merge("B", "C"), rename("C", "X")),
        (merge("B", "C"), merge("C", "B")),
        (merge("B", "C"), merge("R", "C")),
        (merge("B", "C"), merge("C", "R")),
        (rename("B", "X"), rename("C", "X")),
        (remove("B"), rename("B", "X")),
        (remove("B"), scale("b", 600)),
        (split("a2", "X"), transcribe("A反")),
    ],
)
def test_work_on_one_bone_that_cannot_both_hold_is_a_conflict_for_each(people, first, second):
    an, bo, _ = people
    first(an)
    second(bo)
    before = an.fragments(), bo.fragments()
    assert send(an, bo).conflicts and send(bo, an).conflicts
    assert (an.fragments(), bo.fragments()) == before
    bo.undo()
    assert send(an, bo).conflicts == send(bo, an).conflicts == []
    assert an.fragments() == bo.fragments() == before[0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (merge("B", "C"), merge("B", "C")),
        (merge("B", "C"), rename("B", "X")),
        (merge("B", "C"), scale("c", 600)),
        (split("a2", "X"), split("a2", "X")),
        (split("a2", "X"), transcribe("A正")),
        (remove("A反"), rename("A", "X")),
        (remove("B"), remove("B")),
    ],
)
def test_other_work_on_one_bone_adds_up(people, first, second):
    an, bo, _ = people
    first(an)
    second(bo)
    files = file_of(an), file_of(bo)
    assert [estampage.import_files(one, files).conflicts for one in people] == [[], [], []]
    assert people[0].fragments() == people[1].fragments() == people[2].fragments()


def test_steps_that_are_sound_only_together_go_in_beside_a_refused_one(people):
    an, bo, _ = people
    for old, new in ("BT", "CB", "TC", "RX"):
        edits.rename(an, old, new)
    edits.rename(bo, "A", "X")
    assert len(send(an, bo).conflicts) == 1
    assert bones(bo) == {"X": "aa2", "B": "c", "C": "b", "R": "r"}


def test_a_merge_does_not_take_along_a_second_picture_of_one_side(people):
    an, bo, _ = people
    number("r", "B")(an)
    put(bo, "b2", "B", "reverse")
    (conflict,) = send(an, bo).conflicts
    assert "has b.png, r.png there, but would have b.png, b2.png, r.png here" in conflict


def test_a_side_that_only_we_have_is_not_left_behind_with_another_bone(people):
    an, bo, _ = people
    estampage.merge(an, ["B", "C"], author="An")
    number("b", "X")(an)
    put(bo, "b2", "B", "reverse")
    assert "has c.png there, but would have b2.png, c.png here" in send(an, bo).conflicts[0]
    assert bo.scan("b2").fragment_key != bo.scan("c").fragment_key


def test_scans_that_were_added_as_one_fragment_in_only_one_collection_are_named(people):
    an, bo, _ = people
    for collection, id_ in ((an, "B"), (bo, "Z")):
        put(collection, "b2", id_, "reverse")
    rename("B", "X")(an)
    assert send(an, bo).conflicts == ["b.png, b2.png are one fragment there, and not here"]


def test_a_copy_of_the_database_is_imported_and_its_further_scans_are_named(people, tmp_path):
    an = people[0]
    scale("b", 400)(an)
    with Collection(shutil.copytree(an.folder, tmp_path / "laptop")) as laptop:
        join(laptop)
        put(laptop, "d", "D")
    copy = shutil.copy(laptop.folder / "collection.sqlite", an.folder / "collection (conflicted copy).sqlite")
    before = copy.read_bytes()
    imported = estampage.import_files(an, copy)
    assert (imported.added, imported.known, is_joined(an), copy.read_bytes()) == (1, 1, True, before)
    assert imported.left_out == [f"scans that only {copy.name} has; add them again: d.png"]
    copy.write_bytes(before[:200])
    assert copy.name in estampage.import_files(an, copy).failures[0]


def test_a_file_of_version_2_gives_a_text_its_side_and_names_what_was_undone(people):
    an, bo, _ = people
    join(an)
    send(an, bo)
    step = {"summary": "Transcribe R", "author": "An", "at": "2026-01-01", "note": "", "uid": "1"}
    text = {"kind": "fragment.transcription", "subject": "@r", "value": ["卜"], "replaces": []}
    document = {
        "format": "Estampage decisions",
        "version": 2,
        "actions": [step | {"decisions": [text]}],
        "scans": {},
        "fragments": {"@r": {"id": "R", "scans": ["r"], "split_off": False}},
        "undone": [an.history(1)[0].uid],
    }
    (an.folder / "old.json").write_text(json.dumps(document))
    (conflict,) = estampage.import_files(bo, an.folder / "old.json").conflicts
    assert conflict == "Undo “Accept A-B”: here it stands, as step 6: Accept A-B · An"
    assert bo.fragment("R").side("reverse").transcription == ("卜",)
    assert [step.summary for step in bo.log.steps(limit=1)] == ["Transcribe R"]


def test_a_merge_waits_until_its_maker_has_seen_that_a_part_was_split_off(people):
    an, bo, _ = people
    merge("B", "A")(an)
    split("a2", "X")(bo)
    assert send(an, bo).conflicts
    assert send(bo, an).conflicts == send(an, bo).conflicts == []
    assert bones(an) == bones(bo) == {"B": "ab", "X": "a2", "C": "c", "R": "r"}


def enter(collection, *ids, author="An"):
    sides = [FragmentSide("obverse", {"": ("貞雨",)}, {"period": "1"})]
    with collection.step(Message("{text}", {"text": "Enter"}), author=author) as step:
        enter_fragments(collection, [NewFragment(id_, sides * (id_ != "合集3")) for id_ in ids])
    return step


def test_fragments_without_pictures_reach_colleagues_and_leave_when_undone(people):
    an, bo, chen = people
    put(bo, "h", "h00002")
    step = enter(an, "合集1", "合集2", "合集3")
    imported = send(an, bo)
    assert (imported.conflicts, imported.left_out) == ([], [])
    assert bo.fragment("合集1") == an.fragment("合集1")
    assert (bones(bo)["h00002"], bo.fragment("合集2").transcription) == ("h", ("貞雨",))
    assert not send(bo, chen).conflicts
    assert {"合集1", "合集3"} <= bones(chen).keys()
    assert not send(an, bo).added
    an.undo(step.id, author="An")
    assert not send(an, bo).conflicts
    assert set(bones(bo)) == {"A", "B", "C", "R", "h00002"}


def test_two_people_who_enter_one_list_agree_and_share_later_changes(people):
    an, bo, chen = people
    enter(an, "合集1", "合集3", "合集4")
    enter(bo, "合集1", "合集3", author="Bo")
    edits.rename(an, "合集4", "合集5")
    estampage.remove(an, "合集3")
    for sender, receiver in ((an, bo), (bo, an), (an, chen), (bo, chen)):
        assert not send(sender, receiver).conflicts
    assert bones(an) == bones(bo) == bones(chen)
    assert set(bones(an)) == {"A", "B", "C", "R", "合集1", "合集5"}


def test_an_entry_that_has_got_a_picture_reaches_those_with_and_without_it(people):
    an, bo, chen = people
    enter(an, "合集1")
    home = an.fragment("合集1").key
    an.put_scans([Scan("p", "合集1", "0" * 64 + ".png", "p.png", 300, fragment_key=home)])
    put(bo, "p", "IMG_7")
    assert not send(an, bo).conflicts and not send(an, chen).conflicts
    assert bo.fragment("IMG_7").transcription == chen.fragment("合集1").transcription == ("貞雨",)
    assert ("合集1" in bones(bo), bones(chen)["合集1"]) == (False, "")


def test_a_verdict_is_not_redone_on_a_piece_that_was_removed_meanwhile(people):
    an, bo, _ = people
    verdict = estampage.reject(an, "B", "C", author="An")
    estampage.remove(an, ["C"], author="An")
    an.undo(verdict.id, author="An")
    with pytest.raises(estampage.EstampageError, match="would have no scan"):
        an.redo(verdict.id, author="An")
    assert send(an, bo).conflicts == []


def test_a_deferral_does_not_outweigh_the_rejection_of_a_duplicate_in_either_order(people, link):
    an, bo, _ = people
    for one in (an, bo):
        link(one, "b", "c")
    estampage.reject(an, "A", "B", author="An")
    defer_join(bo, bo.scan("a"), bo.scan("c"), author="Bo")
    send(an, bo)
    send(bo, an)
    assert [JoinRecord(one).status("A", "C") for one in (an, bo)] == ["rejected", "rejected"]


def test_numbering_a_merged_scan_leaves_its_removed_side_out_of_the_other_bone(people):
    an, *_ = people
    estampage.remove(an, ["a2"])
    estampage.merge(an, ["B", "A"])
    number("a", "R")(an)
    holders = an.holders(["a", "a2", "r"])
    assert holders["a"] == holders["r"] != holders["a2"]
