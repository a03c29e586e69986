from dataclasses import replace

import pytest

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.workflows.scans import edits
from estampage.workflows.scans.browsing import book_sizes, find_fragments, in_order
from estampage.workflows.scans.doubts import UNREADABLE, Doubts
from estampage.workflows.scans.numbering import correct_number
from estampage.workflows.scans.removing import remove
from estampage.workflows.scans.restoring import restore

IDS = ["合集 05549", "合集55490", "h10", "h9", "懷特7", "007"]


@pytest.fixture
def named(tmp_path):
    scans = [Scan(f"key{number}", id_, "", "", 300) for number, id_ in enumerate(IDS)]
    scans[1] = replace(scans[1], metadata={"組類": "黃組"})
    scans[2] = replace(scans[2], aliases=("乙8079",), metadata={"組類": "賓組 龜腹甲"})
    with Collection(tmp_path, create=True) as collection:
        collection.put_scans(scans)
        yield collection


def found(collection, query="", **options):
    return [one.id for one in in_order(collection, find_fragments(collection, query, **options).keys)]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("合集5549", ["合集 05549", "合集55490"]),
        ("h５５４９反", ["合集 05549", "合集55490"]),
        ("合集55490", ["合集55490"]),
        ("合集5549 黃組", ["合集55490"]),
        ("h10 宾组", ["h10"]),
        ("乙编8079", ["h10"]),
        ("龟 宾组", ["h10"]),
        ("怀特", ["懷特7"]),
        ("合集", ["h9", "h10", "合集 05549", "合集55490"]),
        ("7", ["007", "h10", "懷特7"]),
        ("key4", ["懷特7"]),
        ("%", []),
        ("《", []),
        (" ", ["007", "h9", "h10", "合集 05549", "合集55490", "懷特7"]),
    ],
)
def test_search_takes_any_spelling_and_puts_the_exact_id_first(named, query, ids):
    assert found(named, query) == ids


@pytest.mark.parametrize("query", ["", "合集55490 合", "7", "合集10"])
def test_pages_add_up_to_the_whole_list(named, query):
    whole = find_fragments(named, query)
    pages = [find_fragments(named, query, start=start, count=2) for start in range(0, 8, 2)]
    assert whole.keys and [key for page in pages for key in page.keys] == whole.keys
    assert {page.total for page in pages} == {len(whole.keys)}


def test_the_list_follows_renaming_removing_and_restoring(named):
    edits.rename(named, "h9", "懷特1")
    assert found(named, "h9") == ["懷特1"] and book_sizes(named) == {"合集": 3, "怀特": 2, "": 1}
    remove(named, "懷特7")
    assert found(named, book="懷") == ["懷特1"] and find_fragments(named, mark="removed").keys == ["@key4"]
    restore(named, ["key4"])
    assert found(named, book="懷") == ["懷特1", "懷特7"] and not find_fragments(named, mark="removed").total
    with pytest.raises(EstampageError, match="no removed scan"):
        restore(named, ["key4"])


def test_a_lost_original_is_a_doubt_that_goes_with_its_scan(named):
    doubts = Doubts(named)
    assert doubts.of_kind("outline")["@key0"] == {"key0": UNREADABLE}
    remove(named, "key0")
    assert len(doubts.of_kind("outline")) == len(IDS) - 1


def test_a_printed_number_is_confirmed_corrected_or_becomes_another_side(named):
    doubted = Scan("", "", "", "", 300, book="合集", id_doubt="unclear")
    named.put_scans(replace(doubted, key=f"read{number}", fragment=f"合集10{number}") for number in range(4))
    for number, typed in enumerate(["合集100", "2000反", "55490反"]):
        correct_number(named, named.scan(f"read{number}"), typed)
    with pytest.raises(EstampageError, match="here already"):
        correct_number(named, named.scan("read3"), "5549")
    assert [named.scan(f"read{number}").label for number in range(4)] == [
        "合集100",
        "合集2000反",
        "合集55490反",
        "合集103",
    ]
    assert found(named, mark="number") == ["合集103"] and named.fragment("key1").aliases == ()
    edits.rename(named, "read3", "合集102")  # The misread number is free for the piece that has it.
