from urllib.parse import quote

import pytest

from estampage.exchange.misreadings import mended_name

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
