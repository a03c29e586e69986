"""Requests last, and stay out of the way of what people decide."""

from estampage.collection import Collection, Scan
from estampage.collection.requests import record_request, requests


def scopes(collection, topic="joins"):
    return [one["scope"] for one in requests(collection, topic)]


def test_a_request_replaces_that_of_its_scope_and_outlives_the_process(tmp_path):
    with Collection(tmp_path, create=True) as collection:
        record_request(collection, "joins", "book a", {"top": 50})
        record_request(collection, "joins", "book b")
        record_request(collection, "reading")
        record_request(collection, "joins", "book a", {"top": 80})
        clock = collection.clock
        record_request(collection, "joins", "book a", {"top": 80})
        assert collection.clock == clock
    with Collection(tmp_path) as collection:
        assert scopes(collection) == ["book a", "book b"]
        assert requests(collection, "joins")[0]["options"] == {"top": 80}
        record_request(collection, "joins", supersedes=lambda one: one["scope"] == "book a")
        assert (scopes(collection), scopes(collection, "reading")) == (["", "book b"], [""])


def test_undo_and_redo_pass_over_requests(tmp_path):
    with Collection(tmp_path, create=True) as collection:
        collection.put_scans([Scan("0" * 16, fragment="1", original="", file="1.png", dpi=300.0)])
        record_request(collection, "joins", "scan " + "0" * 16)
        assert len(collection.history()) == 1
        collection.undo()
        assert not collection.scans()
        record_request(collection, "duplicates")
        collection.redo()
        assert len(collection.scans()) == 1


def test_a_read_only_collection_keeps_its_requests_while_it_is_open(tmp_path):
    with Collection(tmp_path, create=True) as collection:
        record_request(collection, "joins", "book a")
        collection.database.query("PRAGMA query_only = ON")
        record_request(collection, "joins", "book b")
        assert scopes(collection) == ["book b", "book a"]
    with Collection(tmp_path) as collection:
        assert scopes(collection) == ["book a"]
