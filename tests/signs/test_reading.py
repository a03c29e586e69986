import json
import math
import shutil

import pytest
from PIL import Image

from estampage.collection import Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.exchange.annotations import read_annotations
from estampage.exchange.sign_files import read_catalogue
from estampage.messages import Message
from estampage.signs.catalogue import Catalogue, Sign, box_polygon
from estampage.signs.identification import Candidate
from estampage.workflows.exporting.signs import export_signs
from estampage.workflows.signs import edits, ordering
from estampage.workflows.signs.catalogue import (
    adjust_reading,
    choose_catalogue,
    drop_reading_choice,
    reading_settings,
)
from estampage.workflows.signs.read import read_signs
from estampage.workflows.signs.reading import read_scans, scan_inscriptions, scan_signs
from estampage.workflows.signs.reports import write_own_catalogue
from estampage.workflows.signs.results import ScanSign, transcription
from estampage.workflows.signs.search import occurrences_of_label, occurrences_of_picture, occurrences_of_sign
from estampage.workflows.texts.edits import set_transcription
from estampage.workflows.texts.search import find_phrase, signs_of_hit


@pytest.fixture
def collection(tmp_path, rubbing, catalogue):
    Image.fromarray(rubbing[0]).save(tmp_path / "page.png")
    with Collection(tmp_path / "bones", create=True) as collection:
        original = collection.store_original(tmp_path / "page.png")
        whole = Scan("a", "合1", original, "page.png", 300)
        collection.put_scans(
            [whole, Scan("b", "合2", original, "page.png", 300, region_px=(215, 30, 420, 530))]
        )
        choose_catalogue(collection, catalogue, "six", order="right-to-left")
        yield collection


@pytest.fixture
def scan(collection):
    list(read_scans(collection, collection.scans()))
    return collection.scan("a")


def read_scan(collection, scan):
    ((_, signs),) = read_scans(collection, [collection.scan(scan.key)])
    return signs


def written(collection, scan):
    return transcription(read_scan(collection, scan))


def test_the_draft_is_in_columns_and_marked_as_the_machines(collection, scan):
    assert written(collection, scan) == "田? 木? 五?\n貞? 大? 人?"
    assert all(len(sign.candidates) == 6 and not sign.corrected for sign in scan_signs(collection, scan))


def test_a_piece_of_a_page_is_read_in_the_pages_pixels(collection):
    signs = read_scan(collection, collection.scan("b"))
    assert transcription(signs) == "田? 木? 五?"
    assert all(sign.box_px[0] > 230 for sign in signs)


def test_corrections_outlive_the_cache_the_catalogue_and_a_move(collection, scan, catalogue, tmp_path):
    ids = [sign.id for sign in scan_signs(collection, scan)]
    edits.confirm_sign(collection, scan, ids[0], "周")
    edits.delete_sign(collection, scan, ids[1])
    edits.move_sign(collection, scan, ids[5], box_polygon(2, 2, 40, 40))
    edits.confirm_sign(collection, scan, ids[5], "x")
    ordering.group_signs(collection, scan, [ids[5], ids[2], ids[0]])
    choose_catalogue(collection, Catalogue(catalogue.signs[2:]), "four")
    shutil.copytree(collection.folder, tmp_path / "moved", ignore=shutil.ignore_patterns("cache"))
    with Collection(tmp_path / "moved") as moved:
        assert written(moved, scan) == "x 五? 周\n貞? 大?"


def test_undo_returns_to_the_draft_in_searches_too(collection, scan):
    edits.confirm_sign(collection, scan, scan_signs(collection, scan)[0].id, "周")
    assert [one.score for one in occurrences_of_label(collection, "周")] == [1]
    collection.undo()
    assert occurrences_of_label(collection, "周") == []
    assert len(occurrences_of_label(collection, "田")) == 2


def test_a_label_is_found_whichever_side_has_a_mark_of_doubt(collection, scan):
    edits.confirm_sign(collection, scan, scan_signs(collection, scan)[0].id, "\u200b周？")
    for typed in ("周", "周?", "周\u200b"):
        assert [one.sign.label for one in occurrences_of_label(collection, typed)] == ["周？"]


def test_signs_are_found_by_label_picture_and_example(collection, scan, draw):
    assert [one.scan.fragment for one in occurrences_of_label(collection, "贞")] == ["合1"]
    assert [one.sign.label for one in occurrences_of_picture(collection, draw("木"), top=2)] == ["木", "木"]
    (twin,) = occurrences_of_sign(collection, scan, scan_signs(collection, scan)[2].id, top=1)
    assert (twin.scan.fragment, twin.sign.label) == ("合2", "五")


@pytest.mark.parametrize(
    "polygon",
    [
        [(0, 0), (9, 9)],
        box_polygon(900, 0, 990, 50),
        box_polygon(0, 0, 1, 50),
        box_polygon(0, 0, float("nan"), 50),
    ],
)
def test_a_bad_polygon_changes_nothing(polygon, collection, scan):
    before = collection.history()
    with pytest.raises(EstampageError):
        edits.add_sign(collection, scan, polygon)
    assert collection.history() == before


def test_a_missing_original_stops_no_other_scan(collection):
    collection.put_scans([Scan("c", "合0", "gone.png", "gone.png", 300)])
    results = [signs for _, signs in read_scans(collection, collection.scans())]
    assert isinstance(results[0], EstampageError)
    assert [len(signs) for signs in results[1:]] == [6, 3]


def ids(collection, scan):
    return {sign.label: sign.id for sign in scan_signs(collection, scan)}


def plain(collection, scan):
    return written(collection, scan).replace("? ", "").replace("?", "").replace(" ", "").split("\n")


def test_with_no_catalogue_the_shipped_classes_find_the_inscription(collection, scan):
    collection.undo()
    assert reading_settings(collection, scan).name == ""
    signs = scan_signs(collection, scan)
    assert len({"田", "木", "五", "貞", "大", "人"} & {sign.label for sign in signs}) >= 4
    assert all(len(sign.candidates) == 10 for sign in signs)


def test_a_person_s_inscriptions_outlive_every_later_reading(collection, scan, catalogue):
    of = ids(collection, scan)
    ordering.merge_inscriptions(collection, scan, of["木"], of["大"])
    assert plain(collection, scan) == ["田木五貞大人"]
    ordering.reverse_inscription(collection, scan, of["田"])
    assert [one.direction for one in scan_inscriptions(collection, scan)] == ["rightward"]
    ordering.split_inscription(collection, scan, of["木"])
    ordering.place_sign(collection, scan, of["五"], of["貞"], before=True)
    ordering.group_signs(collection, scan, [of["田"], of["人"]])
    assert plain(collection, scan) == ["木", "田人", "五貞大"]
    adjust_reading(collection, order="inscriptions")
    assert sorted(plain(collection, scan)) == sorted(["田人", "五貞大", "木"])
    ordering.release_inscription(collection, scan, of["貞"])
    by = {
        one.ordered_by for one in scan_inscriptions(collection, scan) if of["貞"] in [s.id for s in one.signs]
    }
    assert by == {"machine"}


def test_a_choice_for_a_scan_or_a_book_rewrites_no_other(collection, scan, catalogue):
    egyptian = Catalogue(tuple(Sign(sign.image, f"G{n}") for n, sign in enumerate(catalogue.signs)))
    other = collection.scan("b")
    choose_catalogue(collection, egyptian, "gardiner", scans=[other])
    adjust_reading(collection, book="合補", order="left-to-right")
    assert (written(collection, other), plain(collection, scan)) == ("G0? G1? G2?", ["田木五", "貞大人"])
    adjust_reading(collection, book="甲骨文合集", order="left-to-right")
    assert (written(collection, other), plain(collection, scan)) == ("G0? G1? G2?", ["貞大人", "田木五"])
    assert reading_settings(collection, scan).name == "six"


def test_a_scan_s_choice_spreads_to_its_book_and_can_be_dropped(collection, scan, catalogue):
    other, steps = collection.scan("b"), len(collection.history())
    adjust_reading(collection, book="合集", like=scan)
    assert len(collection.history()) == steps
    choose_catalogue(collection, Catalogue(catalogue.signs[2:]), "four", scans=[scan])
    adjust_reading(collection, book="合集", like=scan)
    assert reading_settings(collection, other).name == "four"
    drop_reading_choice(collection, book="合集")
    assert [reading_settings(collection, one).name for one in (scan, other)] == ["four", "six"]
    with pytest.raises(EstampageError, match="none can be dropped"):
        drop_reading_choice(collection, scans=[other])


@pytest.mark.parametrize(("place", "label"), [(0, "周"), (2, "周"), (5, "周"), (0, "五"), (3, "□")])
def test_a_relabelled_sign_keeps_its_place_in_a_typed_inscription(collection, scan, place, label):
    set_transcription(collection, "合1", "貞大人田木五")
    before = [sign.id for sign in scan_signs(collection, scan)]
    edits.confirm_sign(collection, scan, before[place], label)
    (inscription,) = scan_inscriptions(collection, scan)
    assert [sign.id for sign in inscription.signs] == before and inscription.signs[place].label == label


@pytest.mark.parametrize(("belief", "shown"), [(0.92, "王?"), (0.6, "王?"), (0.3, "□")])
def test_a_likely_reading_is_shown_though_the_sign_is_unlike_the_catalogue(belief, shown):
    candidates = (Candidate("王", math.log(belief), 0, 1),)
    assert ScanSign("a", box_polygon(0, 0, 9, 9), candidates=candidates, unfamiliar=True).written == shown


def test_exports_keep_inscriptions_and_say_who_read_each_sign(collection, scan, tmp_path):
    set_transcription(collection, "合1", "貞大人")
    export_signs(collection, tmp_path / "w3c.json", "w3c")
    items = json.loads((tmp_path / "w3c.json").read_bytes())["first"]["items"]
    places = [(one["dcterms:isPartOf"]["schema:position"], one["schema:position"]) for one in items]
    assert places == [(number, position) for number in (1, 2, 3) for position in (1, 2, 3)]
    assert [one["body"]["value"] for one in items if "creator" not in one["body"]] == list("貞大人")
    export_signs(collection, tmp_path / "out", "labelme")
    document = json.loads((tmp_path / "out" / "page.json").read_bytes())
    assert [(one["label"], one["group_id"]) for one in document["shapes"][:3]] == [(x, 1) for x in "貞大人"]
    document["shapes"][1]["label"] = "鼎"
    (picture,) = read_annotations("page.json", document)
    assert [one.read_by for one in picture.shapes[1:4]] == ["person", "transcription", "machine"]


def test_a_new_direction_does_not_turn_a_text_that_a_person_has_read(collection, scan):
    adjust_reading(collection, order="paired")
    before = plain(collection, scan)
    edits.confirm_sign(collection, scan, ids(collection, scan)["田"])
    adjust_reading(collection, order="right-to-left")
    assert plain(collection, scan) == before == ["貞田大木人五"]


def test_a_choice_stored_by_format_1_keeps_its_columns(collection, scan):
    first = dict(list(collection.decision(kinds.SIGN_CATALOGUE, "").value.items())[:5])
    with collection.step(Message("Choose")):
        collection.decide(kinds.SIGN_CATALOGUE, "", first | {"order": "left-to-right"})
    assert plain(collection, scan) == ["貞大人", "田木五"]


def test_a_box_says_which_found_ones_it_replaces_and_gives_them_back(collection, scan):
    large = box_polygon(240, 90, 335, 330)
    assert len(edits.replaced_signs(collection, scan, large)) == 2
    drawn = edits.add_sign(collection, scan, large)
    assert "in place of 2" in collection.history(1)[0].summary
    edits.delete_sign(collection, scan, drawn)
    assert plain(collection, scan) == ["田木五", "貞大人"]


def test_a_transcription_is_aligned_preferred_and_cut_into_a_catalogue(collection, scan, tmp_path):
    assert set_transcription(collection, "合1", ["贞：夨人，田［于］木五。", "王其往。"]) == []
    (inscription,) = scan_inscriptions(collection, scan)
    assert (inscription.text, inscription.ordered_by) == ("贞 夨 人 田 木 五", "transcription")
    (hit,) = find_phrase(collection, "貞?人")
    assert [sign.label for sign in signs_of_hit(collection, hit)] == ["贞", "夨", "人"]
    assert write_own_catalogue(collection, tmp_path / "own") == 6
    assert read_catalogue(tmp_path / "own" / "catalogue.csv", pytest.fail).labels == tuple("贞夨人田木五")
    set_transcription(collection, "合1", "王其往。")
    assert {sign.read_by for sign in scan_signs(collection, scan)} == {"machine"}


def test_a_scan_is_aligned_only_with_the_text_of_its_own_side(collection, scan):
    set_transcription(collection, "合1反", "贞：夨人，田［于］木五。")
    assert {sign.read_by for sign in scan_signs(collection, scan)} == {"machine"}
    with collection.step(Message("Turn")):
        collection.decide(kinds.SIDE, scan.key, "reverse")
    assert {sign.read_by for sign in scan_signs(collection, collection.scan(scan.key))} == {"transcription"}


def test_a_reading_follows_the_outline_and_survives_a_damaged_cache(collection, scan):
    with collection.step(Message("Outline")):
        collection.decide(kinds.OUTLINE, scan.key, [list(box_polygon(40, 50, 215, 500))])
    assert transcription(scan_signs(collection, scan)) == "貞? 大? 人?"
    for path in collection.folder.glob("cache/scans/sign*/*/*"):
        path.write_bytes(bytes(path.stat().st_size))
    assert transcription(scan_signs(collection, scan)) == "貞? 大? 人?"


def test_what_was_read_comes_back_when_the_cache_is_deleted_and_nothing_else_is_read(collection, tmp_path):
    read_signs(collection, "合2")

    def answers(bones):
        texts = [transcription(scan_signs(bones, scan)) for scan in bones.scans()]
        return texts, len(find_phrase(bones, "田木")), len(occurrences_of_label(bones, "田"))

    shutil.copytree(collection.folder, tmp_path / "moved", ignore=shutil.ignore_patterns("cache"))
    with Collection(tmp_path / "moved") as moved:
        assert answers(moved) == answers(collection) == (["", "田? 木? 五?"], 1, 1)


def test_a_reading_that_is_stopped_keeps_what_it_read(collection):
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_signs(collection, progress=stop)
    assert [len(scan_signs(collection, scan)) for scan in collection.scans()] == [6, 0]


def test_a_published_method_reads_a_collection(collection, scan, catalogue):
    choose_catalogue(collection, catalogue, "six", method="hoosc", options={"rings": 1})
    assert len(set("".join(plain(collection, scan))) & set("田木五貞大人")) >= 4
    with pytest.raises(EstampageError):
        choose_catalogue(collection, catalogue, "six", method="hoosc", options={"voters": 1})
    assert reading_settings(collection).options == (("rings", 1),)


def test_a_cluster_reads_as_one_machine_does(collection):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, protocol="tcp", host="127.0.0.1"
    ) as cluster:
        read = list(read_signs(collection, scheduler=cluster.scheduler_address))
    assert [[one.text for one in texts] for _, texts in read] == [
        ["田? 木? 五?", "貞? 大? 人?"],
        ["田? 木? 五?"],
    ]


def test_a_draft_marks_where_it_runs_off_the_edge_and_is_still_searched(tmp_path, rubbing):
    page = rubbing[0].copy()
    page[:98] = 235
    Image.fromarray(page).save(tmp_path / "cut.png")
    with Collection(tmp_path / "cut", create=True) as collection:
        collection.put_scans(
            [Scan("a", "合1", collection.store_original(tmp_path / "cut.png"), "cut.png", 300)]
        )
        signs = read_scan(collection, scan := collection.scan("a"))
        assert transcription(signs).count("… 田?") == 1
        (hit,) = find_phrase(collection, "田")
        assert [sign.label for sign in signs_of_hit(collection, hit)] == ["田"]
        set_transcription(collection, "合1", ["田木五", "貞大人"])
        assert "…" not in written(collection, scan)


def test_a_broken_sign_is_read_only_if_the_reading_is_likely():
    def broken(belief):
        return ScanSign("a", (), broken=True, candidates=(Candidate("貞", math.log(belief), -1, 1),))

    assert (broken(0.8).written, broken(0.8).belief) == ("貞?", pytest.approx(0.8))
    assert (broken(0.2).written, broken(0.2).read_by) == ("□", "machine: broken")
