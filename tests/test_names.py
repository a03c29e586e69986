import pytest

from estampage.names import cites_catalogue, name_key, parse_name, read_medium, read_side


@pytest.mark.parametrize(
    ("name", "id_", "side"),
    [
        ("h05549F", "h05549", "reverse"),
        ("合5549反", "合5549", "reverse"),
        ("b00012GJ", "b00012", "socket"),
        ("b00012J", "b00012J", ""),
        ("b00012ZY", "b00012Y", "obverse"),
        ("合12甲正", "合12甲", "obverse"),
        ("007_Z", "合集007", "obverse"),
        ("PDF", "PDF", ""),
    ],
)
def test_file_names(name, id_, side):
    parsed = parse_name(name, book="合集")
    assert (parsed.id, parsed.side) == (id_, side)


def test_spellings_of_one_id_share_a_key():
    assert len({name_key(id_) for id_ in ["合集 05549", "合5549", "h05549", "《甲骨文合集》５５４９"]}) == 1
    assert name_key("合補1甲") == name_key("b00001J")
    assert len({name_key(id_) for id_ in ["合1", "合補1", "合10", "合1甲", "合1乙", "1"]}) == 6


def test_only_a_known_catalogue_with_a_number_is_a_citation():
    assert [cites_catalogue(id_) for id_ in ["懷特12", "h00007", "IMG_12", "12", "b7"]] == [True, True] + [
        False
    ] * 3


def test_words_for_sides_and_media():
    assert [read_side(word) for word in ["Verso", "正面", "?", "left"]] == ["reverse", "obverse", "", None]
    assert [read_medium(word) for word in ["摹本", "Photo", "clay"]] == ["copy", "photograph", None]
