import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

from estampage import EstampageError
from estampage.exchange import font_files
from estampage.exchange.documents import plain
from estampage.exchange.lettering import Lettering
from estampage.exchange.pdf_lines import break_lines

PRIVATE = "\uf000"
"""DejaVu Sans has a glyph of its own there."""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a font that has one character. Only those saved in `fonts` count as installed."""

    def install(family, character, folder="fonts"):
        pen = TTGlyphPen(None)
        pen.moveTo((100, 0))
        pen.lineTo((500, 800))
        pen.lineTo((900, 0))
        pen.closePath()
        font = FontBuilder(1000)
        font.setupGlyphOrder([".notdef", "sign"])
        font.setupCharacterMap({ord(character): "sign"})
        font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "sign": pen.glyph()})
        font.setupHorizontalMetrics(dict.fromkeys([".notdef", "sign"], (1000, 100)))
        font.setupHorizontalHeader(ascent=880, descent=-120)
        font.setupNameTable({"familyName": family, "styleName": "Regular", "psName": "Sign"})
        font.setupPost()
        (tmp_path / folder).mkdir(exist_ok=True)
        font.save(path := tmp_path / folder / f"{family}.ttf")
        font_files.installed_fonts.cache_clear()
        return path

    monkeypatch.setattr(font_files, "font_folders", lambda: [tmp_path / "fonts"])
    font_files.installed_fonts.cache_clear()
    yield install
    font_files.installed_fonts.cache_clear()


def test_a_private_sign_is_never_taken_from_a_font_of_icons(install):
    install("Icons", PRIVATE)
    lettering = Lettering()
    assert lettering.spans(f"貞{PRIVATE}\ufffc{PRIVATE}") == ["貞", "{sign 1}", "{sign 2}", "{sign 1}"]
    assert "{sign 1} = U+F000" in lettering.notices()[0] and "U+" not in lettering.legend()[0]
    assert Lettering(["icons"]).spans(PRIVATE)[0].font.families == ("Icons",)
    install("Oracle Bone Forms", PRIVATE)
    assert Lettering().spans(PRIVATE)[0].font.families == ("Oracle Bone Forms",)


def test_fonts_are_tried_as_named_then_installed_then_shipped(install, tmp_path):
    assert Lettering().spans("𡆥")[0].font == font_files.RARE
    install("Wide", "𡆥")
    (tmp_path / "fonts/broken.ttf").write_bytes(b"no font")
    assert Lettering().spans("𡆥")[0].font.families == ("Wide",)
    named = install("Mine", "𡆥", "elsewhere")
    assert Lettering([named]).spans("𡆥")[0].font == font_files.Font(named)
    for name, words in ((tmp_path / "fonts/broken.ttf", "not a readable font"), ("Absent", "neither a font")):
        with pytest.raises(EstampageError, match=words):
            Lettering([name])


def test_ids_and_names_become_pictures_but_ordinary_words_do_not(install):
    picture = Image.new("L", (8, 8))
    lettering = Lettering(picture_of=lambda label: picture if label in ("k3x9q0w2ab", "獵網") else None)
    lettering.learn_ids(["王 k3x9q0w2ab 于 zzzzzzzzzz", "王（carapaces, incomplete）"])
    spans = lettering.spans("incomplete carapaces1 王 k3x9q0w2ab 于{獵網}{𡆥} zzzzzzzzzz 貞\ufe00\x07")
    assert [one if isinstance(one, str) else [one.label] for one in spans] == [
        *("incomplete carapaces1 王", ["k3x9q0w2ab"], "于", ["獵網"], "{", ["𡆥"], "}", "{sign 1}", "貞")
    ]


def test_lines_break_by_the_rules_of_both_scripts():
    def lines(text, width):
        set_lines = break_lines(plain(text), width, Lettering())
        return ["".join(letter.shown for letter in line.letters) for line in set_lines]

    assert lines("癸巳卜，賓貞（旬）", 33) == ["癸巳", "卜，賓", "貞", "（旬）"]
    assert lines("two words", 45) == ["two", "words"]
    assert lines("合集1、合集5549", 60) == ["合集1、", "合集5549"]
