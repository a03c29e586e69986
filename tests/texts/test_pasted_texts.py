import pytest

from estampage.texts.transcription import parse_inscription, split_inscriptions


def labels(typed):
    return [
        "".join(one.label for one in parse_inscription(line).signs) for line in split_inscriptions([typed])
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "一、貞雨。二、貞啟。",
        "1.貞雨。2.貞啟。",
        "1）貞雨。 2）貞啟。",
        "[1]貞雨。[2]貞啟。",
        "貞雨<br>貞&nbsp;啟",
        "貞雨_x000D_\n貞啟",
    ],
)
def test_lists_and_line_breaks_part_inscriptions(typed):
    assert labels(typed) == ["貞雨", "貞啟"]


def test_crack_numbers_are_no_list():
    assert labels("貞雨。一、二、小告") == ["貞雨一二小告"]


@pytest.mark.parametrize(
    ("typed", "sign"),
    [('<img src="a.png">', "□"), ("?", "□"), ("&#x211A5;", "𡆥"), ("﹝其﹞", "其")],
)
def test_nothing_that_stands_for_a_sign_is_dropped(typed, sign):
    assert labels(f"貞：{typed}雨") == [f"貞{sign}雨"]
