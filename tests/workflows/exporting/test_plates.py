import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import estampage
from estampage.collection.assemblies import Placement
from estampage.collection.outlines import scan_outlines
from estampage.errors import EstampageError
from estampage.exchange.plates import letter
from estampage.imaging.geometry import Pose
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.imaging.pdf import page_layout
from estampage.signs.catalogue import box_polygon
from estampage.workflows.exporting.captions import record_caption
from estampage.workflows.exporting.plates import draw_plate, export_placements, export_plate
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans.edits import describe_scans, rename
from estampage.workflows.signs.edits import add_sign


def text_of(path):
    return [phrase.text for phrase in page_layout(path, 0).phrases]


@pytest.mark.parametrize("name", ["plate.pdf", "plate.png", "plate.tif"])
def test_a_plate_is_at_natural_size(joined, tmp_path, name):
    export_plate(joined, ["乙補3283"], tmp_path / name, dpi=200)
    picture = open_picture(tmp_path / name)
    assert picture.tagged_dpi == (300 if name.endswith("pdf") else 200)
    x1, y1, x2, y2 = find_outlines(picture.grey, picture.tagged_dpi).outlines[0].box_mm
    assert (x2 - x1, y2 - y1) == pytest.approx((22 + 24, 30), abs=0.7)


def test_a_plate_is_lettered_and_captioned_in_an_embedded_font(joined, tmp_path):
    export_plate(joined, ["合2235"], tmp_path / "plate.pdf")
    wanted = {"合集2235正+乙補3283", "A", "B", "5 cm", "反 reverse", "The scale is only assumed."}
    assert wanted <= set(text_of(tmp_path / "plate.pdf"))
    assert (tmp_path / "plate.pdf").read_bytes().count(b"/FontFile2") == 2
    assert [letter(number) for number in (0, 25, 26, 27)] == ["A", "Z", "AA", "AB"]


def test_a_known_scale_needs_no_warning_and_photographs_get_no_bar(joined, tmp_path):
    def text_with(**fields):
        describe_scans(joined, joined.scans(), **fields)
        export_plate(joined, ["合2235"], tmp_path / "plate.pdf")
        joined.undo()
        return " ".join(text_of(tmp_path / "plate.pdf"))

    assert "assumed" not in text_with(dpi=300)
    photographs = text_with(medium="photograph")
    assert "Not to scale" in photographs and "5 cm" not in photographs


def test_the_reverse_mirrors_the_obverse(joined, tmp_path):
    obverse, reverse = export_plate(joined, ["合2235"], tmp_path / "plate.pdf").faces
    assert [layer.rgba is not None for layer in reverse.layers] == [True, False]
    front, back = obverse.layers[0].rgba, reverse.layers[0].rgba[:, ::-1]
    rows, columns = np.minimum(front.shape, back.shape)[:2]
    assert np.mean((front[:rows, :columns, 3] > 0) == (back[:rows, :columns, 3] > 0)) > 0.97
    assert reverse.layers[0].corner_px[0] > reverse.layers[1].corner_px[0]


def test_a_distant_join_has_a_dash_and_members_can_be_picked(joined, tmp_path):
    a, b = joined.scans_of("乙補3283")[0], joined.scans_of("007")[0]
    with pytest.raises(EstampageError, match="No accepted joins with a pose connect"):
        export_plate(joined, ["007", "乙補3283"], tmp_path / "plate.pdf")
    accept_join(joined, a, b, Pose(0, 0, 50), touching=False)
    assert (
        export_plate(joined, ["合2235", "乙補3283", "007"], tmp_path / "a.pdf").caption
        == "合集2235正+乙補3283-007"
    )
    assert export_plate(joined, ["乙補3283", "合2235"], tmp_path / "a.pdf").caption == "乙補3283+合集2235正"


def test_a_single_piece_gets_a_plate_with_its_sides_and_its_copy(joined, save, tmp_path):
    def drawn(name, **options):
        plate = export_plate(joined, name, tmp_path / "plate.pdf", **options)
        return plate.caption, [face.title for face in plate.faces]

    assert drawn("007") == ("007", ["正 obverse"])
    assert "A" not in text_of(tmp_path / "plate.pdf")
    estampage.add(joined, save("more/合集2235臼.png", 1))
    assert drawn("合2235", alone=True, copy=True) == (
        "合集2235",
        ["正 obverse", "machine tracing", "反 reverse", "machine tracing", "臼 socket", "machine tracing"],
    )
    assert drawn("合2235臼", alone=True) == ("合集2235臼", ["臼 socket"])


def test_a_group_has_a_copy_of_each_side_that_all_its_pieces_have(joined, save, tmp_path):
    def titles():
        return [face.title for face in export_plate(joined, "乙補3283", tmp_path / "a.pdf", copy=True).faces]

    assert titles() == ["正 obverse", "machine tracing", "反 reverse"]
    estampage.add(joined, save("more/乙補3283反.png", 3))
    assert titles() == ["正 obverse", "machine tracing", "反 reverse", "machine tracing"]


def test_a_single_piece_s_plate_has_all_its_parts(empty, save, tmp_path):
    part = np.asarray(Image.open(save("part.png")))
    Image.fromarray(np.hstack([part, part])).save(tmp_path / "1.png")
    estampage.add(empty, tmp_path / "1.png", dpi=300)
    rubbing, copy = export_plate(empty, "1", tmp_path / "plate.pdf", copy=True).faces
    assert len(rubbing.layers) == 2 and "A" not in text_of(tmp_path / "plate.pdf")
    assert copy.size_px == pytest.approx(rubbing.size_px, abs=12)


def test_a_rare_sign_in_a_caption_is_never_a_code_point(joined, tmp_path):
    add_sign(joined, *joined.scans_named("乙補3283"), box_polygon(110, 130, 240, 260), label="\ue52b")
    plate = export_plate(joined, "007", tmp_path / "plate.pdf", caption="亡𡆥\ue52b\ue067")
    [page] = PdfReader(tmp_path / "plate.pdf").pages
    assert "U+" not in page.extract_text() and "{sign 1}" in page.extract_text()
    assert list(plate.lettering.stand_ins) == ["\ue067"] and len(page.images) == 2


def test_openraster_has_a_layer_for_each_piece(joined, tmp_path):
    export_plate(joined, ["合2235"], tmp_path / "join.ora")
    assert (tmp_path / "join.ora").read_bytes()[30:54] == b"mimetypeimage/openraster"
    with zipfile.ZipFile(tmp_path / "join.ora") as archive:
        image = ElementTree.fromstring(archive.read("stack.xml"))
        pictures = {
            name: Image.open(io.BytesIO(archive.read(name))) for name in archive.namelist() if ".png" in name
        }
    layers = image.findall("stack/layer")
    assert [layer.get("name") for layer in layers] == ["A 合集2235正", "B 乙補3283", "A 合集2235反", "paper"]
    assert (int(layers[1].get("x")) - int(layers[0].get("x"))) * 25.4 / int(
        image.get("xres")
    ) == pytest.approx(22, abs=0.3)
    assert pictures[layers[0].get("src")].getpixel((0, 0))[3] == 0
    assert pictures["mergedimage.png"].size == (int(image.get("w")), int(image.get("h")))
    assert max(pictures["Thumbnails/thumbnail.png"].size) <= 256


def laid(collection, **poses):
    scans = {"A": "合集2235正", "B": "乙補3283", "C": "007"}
    return [
        Placement(scan, scan_outlines(collection, scan).outlines[0], pose)
        for name, pose in poses.items()
        for scan in collection.scans_named(scans[name])
    ]


def test_a_caption_says_only_what_is_on_record(joined):
    pieces = laid(joined, A=Pose(), C=Pose(0, 48, 0), B=Pose(0, 22, 0))
    assert record_caption(joined, pieces) == "合集2235正+乙補3283, 007"
    assert record_caption(joined, laid(joined, A=Pose(), B=Pose(0, 22, 5))) == "合集2235正, 乙補3283"
    estampage.reject(joined, "007", "乙補3283")
    estampage.retract_join(joined, "合集2235", "乙補3283")
    rename(joined, "007", "b00979")
    assert record_caption(joined, laid(joined, B=Pose(), C=Pose(0, 26, 0))) == "乙補3283, 合補979"


def test_overlap_is_shown_and_stated_and_the_orientation_is_kept(joined, tmp_path):
    turn = Pose(np.pi / 2)
    pieces = laid(joined, B=turn, C=turn @ Pose(0, 17, 0))
    plate = export_placements(joined, pieces, tmp_path / "plate.png", caption="my own")
    (overlap,) = plate.faces[0].overlaps
    assert 70 < overlap.area_mm2 < 130
    assert (plate.caption, plate.notes[0]) == (
        "my own",
        f"A and B overlap by {overlap.area_mm2:.0f} mm².",
    )
    assert plate.faces[0].size_px[1] > 1.4 * plate.faces[0].size_px[0]
    red, green, _ = np.asarray(Image.open(tmp_path / "plate.png"), int).T
    assert np.count_nonzero(red - green > 100) > 1000
    assert not export_plate(joined, "乙補3283", str(tmp_path / "plate.png")).faces[0].overlaps


def test_the_front_of_a_reverse_may_be_unmarked(joined):
    describe_scans(joined, joined.scans_named("合集2235正"), side="")
    (back,) = joined.scans_named("合集2235反")
    piece = Placement(back, scan_outlines(joined, back).outlines[0], Pose())
    assert [face.title for face in draw_plate(joined, [piece]).faces] == ["正 obverse", "反 reverse"]
