"""Format 2 had one text for a fragment. Each must come to the side that it described."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from estampage import Collection, add, check, import_files

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def stored(tmp_path):
    """What `stored/make_format2.py` made with the second release."""
    shutil.unpack_archive(STORED / "format2-sides.zip", tmp_path)
    return tmp_path


def texts(collection):
    return {
        one.label(side.side): side.transcription
        for one in collection.fragments()
        for side in one.sides
        if side.transcription
    }


TEXTS = {
    "合集1正": ("貞勿使人于畫",),
    "合集2反": ("王占曰吉",),
    "合集3": ("癸巳卜", "旬亡禍"),
    "合集5": ("甲子卜",),
}


def test_it_opens_with_all_that_the_release_read(stored):
    with Collection(stored / "bones") as bones:
        read = {
            one.id: {
                "scans": [scan.key for scan in one.scans],
                "aliases": list(one.aliases),
                "former_ids": list(one.former_ids),
                "transcription": list(one.transcription),
                "cells": [scan.metadata for scan in one.scans],
            }
            for one in bones.fragments()
        }
        assert read == json.loads((stored / "released.json").read_bytes())
        assert texts(bones) == TEXTS
        assert [side.notes for side in bones.fragment("合集1").sides] == [
            {"備註": "朱書"},
            {"備註": "記事刻辭"},
        ]
        assert check(bones).faults == []


def test_two_obverses_that_their_name_fused_are_shown_as_a_doubt(stored):
    with Collection(stored / "bones") as bones:
        assert [(scan.fragment, scan.id_doubt) for scan in bones.scans() if scan.id_doubt] == [
            ("合集7", "twice")
        ]


def test_its_steps_are_redone_and_undone_on_their_sides(stored):
    with Collection(stored / "bones") as bones:
        bones.redo()
        assert texts(bones)["合集2反"] == ("王占曰其雨",)
        while texts(bones):
            bones.undo()
        assert [one.id for one in bones.fragments() if len(one.scans) > 1] == ["合集1", "合集7"]


def test_its_file_of_decisions_imports_onto_the_same_sides_and_once(stored):
    with Collection(stored / "colleague", create=True) as colleague, Collection(stored / "bones") as bones:
        add(colleague, [stored / "scans", stored / "again"], dpi=100)
        imported = import_files(colleague, stored / "decisions.json")
        assert (imported.conflicts, imported.failures, texts(colleague)) == ([], [], TEXTS)
        for collection in (colleague, bones):
            again = import_files(collection, stored / "decisions.json")
            assert (again.added, again.conflicts, texts(collection)) == (0, [], TEXTS)


def test_each_side_gets_back_the_text_that_its_scan_had_in_format_1(tmp_path):
    shutil.unpack_archive(STORED / "format1.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as database, database:
        database.execute(
            """UPDATE scans SET imported = json_set(imported, '$.metadata.transcription',
            iif(json_extract(imported, '$.side') = 'reverse', '王占曰吉', '貞雨'))
            WHERE json_extract(imported, '$.side') != ''"""
        )
    with Collection(tmp_path) as bones:
        assert texts(bones) == {"合集2235正": ("貞雨",), "合集2235反": ("王占曰吉",)}
