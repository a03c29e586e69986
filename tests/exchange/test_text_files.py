import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.errors import EstampageError
from estampage.exchange.json_files import read_json, write_json
from estampage.exchange.text_files import decode


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8_is_never_refused_or_misread(text):
    assert decode(text.encode(), "a.txt").text == text


def test_chinese_after_much_ascii_still_tells_the_encoding():
    text = "1.jpg,300\n" * 30_000 + "2.jpg,合集7正"
    assert decode(text.encode("gbk"), "a.csv").text == text


def test_json_is_read_in_gbk_and_written_for_any_code_page(tmp_path):
    (tmp_path / "a.json").write_bytes('{"label": "今日其雨"}'.encode("gbk"))
    write_json(str(tmp_path / "b.json"), read_json(str(tmp_path / "a.json")))
    assert (tmp_path / "b.json").read_bytes().isascii()
    assert read_json(tmp_path / "b.json") == {"label": "今日其雨"}


def test_a_workbook_given_for_json_is_named_without_a_codec_s_words(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04\x14\0\0\0\x08\0\xa7\x83")
    with pytest.raises(EstampageError, match=r"a\.xlsx: this is not a JSON file in UTF-8$"):
        read_json(tmp_path / "a.xlsx")
