"""A side owns its text and notes, and neither it nor its fragment needs a picture."""

import pytest

import estampage
from estampage import EstampageError, FragmentSide, add, merge, remove, set_notes, set_transcription
from estampage.messages import Message
from estampage.workflows.scans import edits
from estampage.workflows.scans.browsing import book_sizes, find_fragments
from estampage.workflows.scans.entering import NewFragment, enter_fragments
from estampage.workflows.scans.numbering import correct_number
from estampage.workflows.scans.restoring import restore

FRONT, BACK = "貞勿使人于畫", "王占曰吉"


def texts(collection, name):
    return {side.side: side.transcription for side in collection.fragment(name).sides if side.transcription}


def enter(collection, *fragments):
    with collection.step(Message("Enter")):
        return enter_fragments(collection, fragments)


@pytest.fixture
def entered(empty):
    """合集7, with two sides' texts and no picture."""
    sides = [
        FragmentSide("obverse", {"": (FRONT,)}, {"period": "1"}),
        FragmentSide("reverse", {"": (BACK,)}, {"note": "記事刻辭"}),
    ]
    enter(empty, NewFragment("7", sides, aliases=["乙9"], book="合集"))
    return empty


def test_a_table_gives_each_side_its_text_and_note_and_both_are_found(empty, files, table):
    add(empty, files("合集1正", "合集1反"))
    add(empty, table(f"id,釋文,備註,material\n合集1正,{FRONT},朱書,\n合集1反,{BACK},記事刻辭,shell\n"))
    fragment = empty.fragment("合集1")
    assert (fragment.transcription, fragment.metadata) == ((FRONT,), {"material": "shell", "備註": "朱書"})
    assert fragment.side("reverse") == FragmentSide("reverse", {"": (BACK,)}, {"備註": "記事刻辭"})
    assert [find_fragments(empty, word).total for word in ("朱書", "记事")] == [1, 1]
    (hit,) = estampage.find_phrase(empty, "王占曰")
    assert (hit.label, hit.scan_key) == ("合集1反", empty.scans_named("合集1反")[0].key)


def test_saving_one_side_leaves_the_other(empty, files):
    add(empty, files("1Z", "1F"))
    set_transcription(empty, "1", FRONT)
    set_transcription(empty, empty.scans_named("1反")[0].key, BACK, seen=[])
    set_notes(empty, "1反", {"note": "burnt"})
    assert texts(empty, "1") == {"obverse": (FRONT,), "reverse": (BACK,)}
    assert [str(text) for text in estampage.group_texts(empty, "1")] == [FRONT, BACK]
    with pytest.raises(EstampageError, match="changed elsewhere"):
        set_notes(empty, "1反", {"note": "red"}, seen={"note": ""})
    set_transcription(empty, "1反", [])
    assert texts(empty, "1") == {"obverse": (FRONT,)}


def test_a_text_follows_its_scan_to_another_side_and_two_may_swap(empty, files):
    add(empty, files("1"))
    set_transcription(empty, "1", BACK)
    edits.describe_scans(empty, empty.scans(), side="reverse")
    assert (texts(empty, "1"), empty.fragment("1").transcription) == ({"reverse": (BACK,)}, (BACK,))
    add(empty, files("1Z"))
    set_transcription(empty, "1正", FRONT)
    with empty.step(Message("Swap")):
        edits.set_sides(empty, dict(zip(empty.scan_keys(), ("obverse", "reverse"), strict=True)))
    assert texts(empty, "1") == {"obverse": (BACK,), "reverse": (FRONT,)}


def test_merging_and_splitting_keep_each_side_s_text(empty, files):
    add(empty, files("A1Z", "A1F", "B2F"))
    for name, text in (("A1正", FRONT), ("A1反", BACK), ("B2", "婦井示")):
        set_transcription(empty, name, text)
    (other,) = empty.scans_named("B2")
    merge(empty, ["A1", "B2"])
    assert texts(empty, "A1") == {"obverse": (FRONT,), "reverse": (BACK, "婦井示")}
    edits.split(empty, other, "B2")
    assert (texts(empty, "A1")["reverse"], texts(empty, "B2")) == ((BACK,), {"reverse": ("婦井示",)})


def test_a_second_editor_s_text_stands_beside_the_first(empty, files):
    add(empty, files("1"))
    set_transcription(empty, "1", "貞使人", source="摹釋總集")
    assert empty.fragment("1").transcription == ("貞使人",)
    set_transcription(empty, "1", FRONT, seen=["貞使人"])
    (side,) = empty.fragment("1").sides
    assert list(side.transcriptions.items()) == [("", (FRONT,)), ("摹釋總集", ("貞使人",))]


def test_a_group_s_reverses_have_their_own_text_even_without_a_picture(joined):
    set_transcription(joined, "合集2235", FRONT)
    set_transcription(joined, "合集2235反", BACK)
    set_transcription(joined, "乙補3283反", "婦井示")
    front, back = estampage.group_texts(joined, "乙補3283")
    assert (str(front), back.side, sorted(str(back).split())) == (FRONT, "reverse", ["婦井示", BACK])


def test_a_fragment_without_a_picture_is_found_listed_and_searched(entered):
    fragment = entered.fragment("h00007")
    assert (fragment.scans, fragment.metadata, entered.fragments()) == ((), {"period": "1"}, [fragment])
    assert entered.fragment("乙9") == fragment
    assert find_fragments(entered, "記事", mark="unscanned").keys == [fragment.key]
    assert (book_sizes(entered), find_fragments(entered, mark="scanned").total) == ({"合集": 1}, 0)
    assert [hit.label for hit in estampage.find_phrase(entered, "王占曰")] == ["7反"]
    assert estampage.check(entered).faults == []
    with pytest.raises(EstampageError, match="7 has no scan yet"):
        entered.scans_named("合集7")


def test_it_is_edited_renamed_removed_and_restored(entered):
    edits.set_aliases(entered, "7", ["丙3"])
    set_notes(entered, "7反", {"note": ""})
    edits.rename(entered, "丙3", "合集8")
    fragment = entered.fragment("合集8")
    assert (fragment.aliases, fragment.side("reverse").notes) == (("丙3",), {})
    remove(entered, "合集8")
    assert (entered.fragments(), find_fragments(entered, mark="removed").keys) == ([], [fragment.key])
    restore(entered, [fragment.key])
    assert entered.fragments() == [fragment]


def test_a_later_scan_finds_it_and_a_misread_one_leaves_it_whole(entered, files):
    before = entered.fragment("7")
    add(entered, files("h00007F"))
    (scan,) = entered.fragment("7").scans
    assert (scan.aliases, scan.metadata) == (("乙9",), {"note": "記事刻辭"})
    assert [hit.scan_key for hit in estampage.find_phrase(entered, "王占曰")] == [scan.key]
    correct_number(entered, scan, "合集17反")
    assert (entered.fragment("7"), texts(entered, "合集17"), entered.scan(scan.key).aliases) == (
        before,
        {},
        (),
    )
    correct_number(entered, scan, "合集7")
    assert [one.id for one in entered.fragments()] == ["7"]
    remove(entered, "7反")
    assert texts(entered, "7") == {"obverse": (FRONT,), "reverse": (BACK,)}


def test_one_number_is_not_entered_twice(entered):
    for twice in (["h00007"], ["合集8", "h00008"]):
        with pytest.raises(EstampageError, match=r"would mean both|are one number"):
            enter(entered, *map(NewFragment, twice))
    edits.rename(entered, "7", "合集70")
    enter(entered, NewFragment("合集7"))
    assert [one.id for one in entered.fragments()] == ["合集7", "合集70"]
