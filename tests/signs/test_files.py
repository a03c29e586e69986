import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

from estampage.errors import EstampageError
from estampage.exchange.sign_files import read_catalogue, read_corpus, read_queries
from estampage.signs.catalogue import texts_of
from estampage.workflows.signs.identify import prepare_identifier


def table(folder, text, encoding="utf-8"):
    (folder / "signs.csv").write_text(text, encoding=encoding)
    return folder / "signs.csv"


def test_a_folder_gives_labels_and_variants(catalogue_folder, draw):
    Image.fromarray(draw("田", 1)).save(catalogue_folder / "田" / "2.jpg")
    Image.fromarray(draw("田", 2)).save(catalogue_folder / "007.png")
    Image.new("L", (20, 20)).save(catalogue_folder / "blank.png")
    notices = []
    catalogue = read_catalogue(catalogue_folder, notices.append)
    assert sorted(sign.label for sign in catalogue.signs) == sorted(["007", *"田田木五貞大人"])
    assert notices == ["blank.png is blank, and is left out of the catalogue."]


def test_a_folder_s_own_table_gives_the_labels(tmp_path, draw):
    (tmp_path / "images").mkdir()
    for number, label in enumerate("田木大"):
        Image.fromarray(draw(label)).save(tmp_path / "images" / f"{number}.png")
    assert read_catalogue(str(tmp_path)).labels == ("0", "1", "2")
    table(tmp_path, "file,label\nimages/0.png,田\nimages/1.png,木\n")
    notices = []
    assert read_catalogue(tmp_path, notices.append).labels == ("田", "木")
    assert len(notices) == 1 and "left out: images/2.png" in notices[0]


@pytest.mark.parametrize("colour", ["#111", "white", "gold"])
def test_svg_strokes_of_any_colour_are_recognised(colour, tmp_path, catalogue):
    path = '<path d="M1 1H9V9H1ZM5 1V9M1 5H9" fill="none" stroke-width=".4"'
    start = '<svg xmlns="http://www.w3.org/2000/svg" width="5mm" height="5mm" viewBox="0 0 10 10">'
    svg = f'{start}{path} stroke="{colour}"/></svg>'
    (tmp_path / "字.svg").write_text(svg, encoding="utf-8")
    queries = read_queries(tmp_path / "字.svg", print)
    assert prepare_identifier(catalogue).identify(queries)[0].candidates[0].label == "田"


def test_a_font_is_labelled_in_gardiners_spelling(tmp_path):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((300, 700))
    pen.lineTo((600, 0))
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "sign": pen.glyph()}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({0x41: "sign", 0x13153: "sign", 0x1340D: "sign"})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (700, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.save(tmp_path / "字.ttf")
    assert read_catalogue(tmp_path / "字.ttf", print).labels == ("G17", "Aa1")


def test_signs_boxed_on_a_page_are_a_catalogue_with_texts(tmp_path, rubbing, draw):
    page, labels, boxes = rubbing
    Image.fromarray(page).save(tmp_path / "page.png")
    rows = [
        f"page.png,{label},{str(box.tolist())[1:-1]},A,{-n}"
        for n, (label, box) in enumerate(zip(labels, boxes, strict=True))
    ]
    text = "\n".join(["File,Label,X1,Y1,X2,Y2,text,position", *rows, "page.png,?,9,9,60,90,A,-2.5"])
    catalogue = read_catalogue(table(tmp_path, text, "utf-8-sig"), print)
    assert catalogue.texts == (tuple("人大貞?五木田"),)
    readings = prepare_identifier(catalogue, context=False).identify(
        [type(catalogue.signs[0])(draw(x)) for x in labels]
    )
    assert [reading.candidates[0].label for reading in readings] == labels


@pytest.mark.parametrize("box", ["x,y,width,height\npage.png,10,20,30,40", "box\npage.png,10 20 40 60"])
def test_a_box_may_be_written_several_ways(box, tmp_path, draw):
    Image.fromarray(draw("田")).save(tmp_path / "page.png")
    (query,) = read_queries(table(tmp_path, f"file,{box}"), print)
    assert np.array_equal(query.image, draw("田")[20:60, 10:40])


def test_polygons_cut_a_block_into_one_text(tmp_path, draw, catalogue):
    block = np.full((150, 150), 255, np.uint8)
    block[:80, :80] = draw("田")
    block[70:, 70:] = np.minimum(block[70:, 70:], draw("木"))
    Image.fromarray(block).save(tmp_path / "block.png")
    text = 'file,polygon\nblock.png,"[[0,0],[149,0],[0,149]]"\nblock.png,"150,4 150,150 4,150"'
    queries = read_queries(table(tmp_path, text), print)
    assert texts_of(queries) == [[0, 1]]
    assert [r.candidates[0].label for r in prepare_identifier(catalogue).identify(queries)] == ["田", "木"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("font.ttf", "not a font", "not a readable font"),
        ("sign.svg", "<svg", "not a readable SVG"),
        ("signs.csv", "file,label\n", "empty|no rows"),
        ("signs.csv", "file,label\ngone.png,a", r"line 2: .*gone\.png"),
        ("signs.csv", "file,label,box\npage.png,a,1 2 3", "line 2: a box needs"),
        ("signs.csv", "file,label,box\npage.png,a,100 100 300 300", "line 2: .*off the picture"),
    ],
)
def test_a_bad_catalogue_names_its_fault(name, content, message, tmp_path, draw):
    Image.fromarray(draw("田")).save(tmp_path / "page.png")
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(EstampageError, match=message):
        read_catalogue(tmp_path / name, print)


def test_an_empty_folder_and_a_blank_query_are_named(tmp_path):
    with pytest.raises(EstampageError, match="is empty"):
        read_catalogue(tmp_path, print)
    Image.new("L", (40, 40), 255).save(tmp_path / "white.png")
    with pytest.raises(EstampageError, match=r"white\.png is blank"):
        read_queries(tmp_path / "white.png", print)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp950"])
@pytest.mark.parametrize("lines", [["癸 卯 卜 貞 旬 亡 禍", "貞 今 日 不 其 雨"], ["王其田亡災"]])
def test_a_corpus_is_read_as_it_was_saved(encoding, lines, tmp_path):
    (tmp_path / "corpus.txt").write_bytes("\r\n\r\n".join(lines).encode(encoding))
    assert read_corpus(tmp_path / "corpus.txt") == lines


@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", "贞 王 卜"), ("a.csv", "贞 王 卜"), ("a.csv", "编号;释文\n合集1;贞 王 卜")]
)
def test_a_short_corpus_in_gbk_or_in_a_table(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode("gbk"))
    assert read_corpus(str(tmp_path / name)) == ["贞 王 卜"]
