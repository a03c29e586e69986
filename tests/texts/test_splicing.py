import pytest

from estampage.texts import shipped_language
from estampage.texts.splicing import PieceSign, piece_signs, splice, spliced_text


def column(piece, *signs):
    return [
        PieceSign(label, "lost" if label == "□" else "read", piece, "", (0, y1, 5, y2))
        for label, y1, y2 in signs
    ]


def test_a_sign_that_the_break_runs_through_is_given_once_and_marked():
    upper = column("A", ("癸", 0, 8), ("巳", 9, 17), ("□", 18, 21))
    lower = column("B", ("卜", 21.5, 26), ("貞", 27, 35))
    assert list(map(spliced_text, splice([upper, lower], shipped_language()))) == ["癸巳｜⟦卜⟧貞"]


def test_inscriptions_far_from_the_seam_stay_as_they_are():
    lines = [
        column("A", ("貞", 0, 8), ("雨", 9, 17)),
        column("B", ("貞", 80, 88), ("不", 89, 97), ("雨", 98, 106)),
    ]
    assert splice(lines, shipped_language()) == lines


@pytest.mark.parametrize(
    ("upper", "lower", "joined"),
    [
        ("（3）癸巳卜，〔賓貞〕：☐", "☐賓貞旬亡禍。", "癸巳卜，｜⟦賓⟧⟦貞⟧：旬亡禍。"),
        (
            "〔癸巳〕卜，賓…  一 二告",
            "…貞：旬亡𡆥（憂）。  三",
            "〔癸巳〕卜，賓｜貞：旬亡𡆥（憂）。  一 二告　三",
        ),
        ("癸巳卜…", "…［卜］，賓貞", "癸巳⟦卜⟧，｜賓貞"),
    ],
)
def test_a_joined_text_keeps_the_scholar_s_punctuation_and_ends_with_the_crack_numbers(upper, lower, joined):
    lines = [piece_signs(text, piece, {}, typed=True) for piece, text in (("A", upper), ("B", lower))]
    assert list(map(spliced_text, splice(lines, shipped_language()))) == [joined]
