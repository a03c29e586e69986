import shutil

import pytest
from PIL import Image

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.signs.catalogue import Catalogue, box_polygon
from estampage.workflows.signs import edits
from estampage.workflows.signs.catalogue import choose_catalogue
from estampage.workflows.signs.reading import read_scan, read_scans, scan_signs, transcription
from estampage.workflows.signs.search import occurrences_of_label, occurrences_of_picture, occurrences_of_sign


@pytest.fixture
def collection(tmp_path, rubbing, catalogue):
    Image.fromarray(rubbing[0]).save(tmp_path / "page.png")
    with Collection(tmp_path / "bones", create=True) as collection:
        original = collection.store_original(tmp_path / "page.png")
        whole = Scan("a", "合1", original, "page.png", 300)
        collection.put_scans(
            [whole, Scan("b", "合2", original, "page.png", 300, region_px=(215, 30, 420, 530))]
        )
        choose_catalogue(collection, catalogue, "six")
        yield collection


@pytest.fixture
def scan(collection):
    list(read_scans(collection, collection.scans()))
    return collection.scan("a")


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
    edits.reorder_signs(collection, scan, [[ids[5], ids[2], ids[0]]])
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


def test_a_block_of_polygons_replaces_the_draft_there_as_one_line(collection, scan, rubbing):
    edits.add_block(collection, scan, [box_polygon(*rubbing[2][n]) for n in (3, 0)])
    assert written(collection, scan) == "貞? 田?\n木? 五?\n大? 人?"
    collection.undo()
    assert written(collection, scan) == "田? 木? 五?\n貞? 大? 人?"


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
        edits.add_block(collection, scan, [box_polygon(5, 5, 50, 50), polygon])
    assert collection.history() == before


def test_a_missing_original_stops_no_other_scan(collection):
    collection.put_scans([Scan("c", "合0", "gone.png", "gone.png", 300)])
    results = [signs for _, signs in read_scans(collection, collection.scans())]
    assert isinstance(results[0], EstampageError)
    assert [len(signs) for signs in results[1:]] == [6, 3]
