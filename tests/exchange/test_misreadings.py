from pathlib import Path
from urllib.parse import quote

import pytest

from estampage.errors import EstampageError
from estampage.exchange.misreadings import mended_name, read_text

NAME = "合集5549正.png"


@pytest.mark.parametrize(
    ("garbled", "encoding"),
    [
        (NAME.encode("cp950").decode("utf-8", "surrogateescape"), "cp950"),
        (NAME.encode("gbk").decode("cp437"), "gb18030"),
        (NAME.encode("gbk").decode("latin-1"), "gb18030"),
        (NAME.encode().decode("cp437"), "utf-8"),
        (quote(NAME), "utf-8"),
        ("#U5408#U96c65549#U6b63.png", "utf-8"),
    ],
)
def test_a_garbled_name_is_mended(garbled, encoding):
    assert mended_name(garbled) == (NAME, encoding)


@pytest.mark.parametrize("name", [NAME, "Musée 12.png", "Эрмитаж 7.png", "100% #1.png", "a%20b.png"])
def test_a_sound_name_is_left_alone(name):
    assert mended_name(name) == (name, "")


@pytest.mark.parametrize(
    ("row", "encoding", "named"),
    [
        ("合集1,갑골문 조각", "cp949", "EUC-KR .* is 合集"),
        ("A1,癸巳卜貞旬亡禍", "cp949", "EUC-KR .* is 癸巳卜"),
        ("A1,서울대학교 박물관 소장", "cp949", "EUC-KR .* is 서울대학교"),
        ("A1,Musée Guimet", "mac_roman", "Mac Roman is Musée"),
        ("A1,Museum für Völkerkunde", "mac_roman", "Mac Roman is für"),
    ],
)
def test_korean_and_mac_roman_are_refused_by_name(row, encoding, named):
    with pytest.raises(EstampageError, match=named):
        read_text(f"id,note\n{row}\n".encode(encoding), Path("a.csv"))


@pytest.mark.parametrize(
    ("row", "encoding"),
    [("北大1,龟甲 旅顺博物馆藏 刘体智 罗振玉", "gbk"), ("A1,Žižek’s gift to the Musée™ – “red”", "cp1252")],
)
def test_their_neighbours_are_still_read(row, encoding):
    assert read_text(f"id,note\n{row}".encode(encoding), Path("a.csv")).text.endswith(row)
