import base64
import json

import pytest
from PIL import Image

from estampage.errors import EstampageError
from estampage.messages import Message
from estampage.workflows.exporting.signs import export_signs
from estampage.workflows.importing.files import import_files
from estampage.workflows.signs.edits import add_sign
from estampage.workflows.signs.ordering import group_signs
from estampage.workflows.signs.reading import placed_signs

BOX = ((120.0, 150.0), (160.0, 150.0), (160.0, 190.0), (120.0, 190.0))
TRIANGLE = ((120.0, 200.0), (170.0, 210.0), (130.0, 260.0))


def signs(collection):
    return [
        (one.polygon_px, one.confirmed) for one in placed_signs(collection, collection.scans_of("007")[0])
    ]


def draw(collection):
    with collection.step(Message("Draw")):
        add_sign(collection, collection.scans_of("007")[0], BOX, label="貞")
        add_sign(collection, collection.scans_of("007")[0], TRIANGLE)


def take(collection, folder, document):
    (folder / "boxes.json").write_text(json.dumps(document), encoding="utf-8-sig")
    return import_files(collection, [folder / "boxes.json"])


def labelme(label="貞", points=((160, 190), (120, 150)), **more):
    shape = {"label": label, "shape_type": "rectangle", "points": points}
    return {"imagePath": "..\\scans\\007.jpg", "shapes": [shape], **more}


@pytest.mark.parametrize("form", ["coco", "labelme"])
def test_signs_survive_the_round_trip_once(joined, tmp_path, form):
    draw(joined)
    assert export_signs(joined, tmp_path / "out", form) == 2
    joined.undo()
    assert (tmp_path / "out" / "007.png").exists()
    assert [import_files(joined, [tmp_path / "out"]).added for _ in range(2)] == [2, 0]
    assert signs(joined) == [(BOX, "貞"), (TRIANGLE, "")]


@pytest.mark.parametrize("form", ["coco", "labelme"])
def test_a_person_s_inscription_survives_the_round_trip(joined, tmp_path, form):
    with joined.step(Message("Draw")):
        draw(joined)
        scan = joined.scans_of("007")[0]
        group_signs(joined, scan, [one.id for one in placed_signs(joined, scan)][::-1])
    export_signs(joined, tmp_path / "out", form)
    joined.undo()
    import_files(joined, [tmp_path / "out"])
    assert signs(joined) == [(TRIANGLE, ""), (BOX, "貞")]


def test_web_annotations_select_by_box_or_polygon(joined, tmp_path):
    draw(joined)
    export_signs(joined, tmp_path / "signs.json", "w3c")
    box, triangle = json.loads((tmp_path / "signs.json").read_bytes())["first"]["items"]
    assert (box["body"]["value"], box["target"]["selector"]["value"]) == ("貞", "xywh=pixel:120,150,40,40")
    assert 'points="120,200 170,210 130,260"' in triangle["target"]["selector"]["value"]
    assert "body" not in triangle


def test_boxes_drawn_on_a_smaller_copy_are_scaled(joined, tmp_path):
    image = {"id": 5, "file_name": "train/007.jpg", "width": 224, "height": 236}
    box = {"image_id": 5, "category_id": 0, "bbox": [60, 75, 20, 20], "segmentation": []}
    take(joined, tmp_path, {"images": [image], "annotations": [box], "categories": [{"id": 0, "name": "王"}]})
    ((polygon, label),) = signs(joined)
    assert (polygon[2], label) == (pytest.approx((160, 190), abs=0.5), "王")


@pytest.mark.parametrize("label", ["貞?", "貞？", "貞（？）", "☐", "character"])
def test_a_doubtful_reading_does_not_come_in_as_a_person_s(joined, tmp_path, label):
    take(joined, tmp_path, labelme(label))
    assert signs(joined) == [(BOX, "")]


@pytest.mark.parametrize("where", ["nowhere", "beside", "embedded"])
def test_signs_on_another_volume_s_007_do_not_land_on_this_one(joined, tmp_path, save, where):
    other = save("vol2/007.png")
    Image.open(tmp_path / "scans" / "007.png").rotate(180).save(other)
    document = labelme(imagePath="007.png" if where == "embedded" else "vol2/007.png")
    if where == "embedded":
        document["imageData"] = base64.b64encode(other.read_bytes()).decode()
    if where != "beside":
        other.unlink()
    (failure,) = take(joined, tmp_path, document).failures
    assert "007.png is not in the collection" in failure
    assert signs(joined) == []


def test_a_converted_copy_is_known_by_its_look_in_any_folder(joined, tmp_path, save):
    copy = save("vol2/007.jpg", 8, drawn_dpi=150)
    assert take(joined, tmp_path, labelme(imagePath=copy.relative_to(tmp_path).as_posix())).added == 1


def test_points_and_lines_are_counted(joined, tmp_path):
    document = labelme()
    document["shapes"] += [{"shape_type": "point", "points": [[5, 5]]}] * 2
    assert take(joined, tmp_path, document).left_out[0].startswith("2 points, lines or crowds")


@pytest.mark.parametrize("form", ["coco", "labelme"])
def test_an_export_replaces_only_its_own_files(joined, tmp_path, form):
    draw(joined)
    original = (tmp_path / "scans" / "007.png").read_bytes()
    with pytest.raises(EstampageError, match=r"007\.png was not written by Estampage"):
        export_signs(joined, tmp_path / "scans", form)
    assert (tmp_path / "scans" / "007.png").read_bytes() == original
    assert not any(tmp_path.glob("scans/*.json"))
    assert [export_signs(joined, str(tmp_path / "out"), form) for _ in range(2)] == [2, 2]
    assert all(path.read_bytes().isascii() for path in tmp_path.glob("out/*.json"))


def test_another_label_is_a_conflict(joined, tmp_path):
    take(joined, tmp_path, labelme())
    assert take(joined, tmp_path, labelme("鼎")).conflicts == ["鼎 on 007 is 貞 here"]
    assert signs(joined) == [(BOX, "貞")]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (labelme(imagePath="8.png"), "8.png is not in the collection"),
        (labelme(imageWidth=100, imageHeight=300), "cut or turned"),
        (labelme(points=[[0, 0], [9000, 9000]]), "off the picture"),
        (labelme(points=[[0, 0], [float("nan"), 9]]), "not valid LabelMe"),
        ({"images": [], "annotations": [{}]}, "not valid COCO"),
        ({"images": [{"id": 1}, {"id": "1"}], "annotations": []}, "two images have the id 1"),
        ({"boxes": []}, "not a file of decisions, LabelMe or COCO"),
    ],
)
def test_what_does_not_fit_is_named(joined, tmp_path, document, cause):
    (failure,) = take(joined, tmp_path, document).failures
    assert cause in failure
    assert signs(joined) == []
