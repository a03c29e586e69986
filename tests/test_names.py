import pytest

from estampage.names import (
    cited_name,
    cites_catalogue,
    in_figures,
    is_of_book,
    listed_book,
    name_key,
    parse_name,
    read_medium,
    read_side,
)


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
        ("合集1（正）", "合集1", "obverse"),
        ("合集1 (反面)", "合集1", "reverse"),
        ("合集1【臼】", "合集1", "socket"),
        ("合集1甲（背）", "合集1甲", "reverse"),
        ("h00003z", "h00003", "obverse"),
        ("h00003-f", "h00003", "reverse"),
        ("h00003Ｆ", "h00003", "reverse"),
        ("R27085_verso", "R27085", "reverse"),
        ("\ufeff合集\u200b1正\u200b", "合集1", "obverse"),
        ("合集五五四九反", "合集五五四九", "reverse"),
        ("c0a81e7f", "c0a81e7f", ""),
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


def test_numerals_are_numbers():
    typed = ["五五四九正", "合集五千五百四十九", "一〇二甲", "一萬零五", "十二", "一期卜辭"]
    assert list(map(in_figures, typed)) == ["5549正", "合集5549", "102甲", "10005", "12", "一期卜辭"]
    assert name_key("合集五五四九") == name_key("h05549")


def test_a_number_that_two_catalogues_write_alike_is_of_its_book_or_of_neither():
    assert [cited_name("B1915", book) for book in ("懷特", "合補", "")] == ["懷特B1915", "合補1915", "B1915"]
    assert name_key("懷特B1915") == name_key("W01915")
    assert not cites_catalogue("B1915")


def test_a_book_takes_only_the_names_that_may_be_of_it():
    names = ["7", "h00007", "IMG_7", "b00007", "W007", "乙7"]
    assert [name for name in names if is_of_book(name, "合集")] == ["7", "h00007", "IMG_7"]
    assert all(is_of_book(name, "My plates") for name in names)


def test_only_a_title_or_the_letters_that_it_came_with_list_a_fragment_in_a_book():
    ids = ["T1", "Test1", "ZR8", "b00007", "旅博5", "plain"]
    assert [listed_book(id_, "", "ZR7") for id_ in ids] == ["", "", "zr", "合补", "旅博", ""]


@pytest.mark.parametrize(
    "name",
    [
        "合集1「正」",
        "合集1·正",
        "合集1—正",
        "合集1\u2009正",
        "合集1\u3164正",
        "合集1正\ufe0f",
        "合集1正_拓片",
        "合集1（正、拓）",
        "合集1 obv",
    ],
)
def test_a_side_is_found_however_it_is_set_off(name):
    assert vars(parse_name(name)) == {"id": "合集1", "side": "obverse"}


def test_a_copy_of_a_file_keeps_its_side_and_stays_apart():
    named = [parse_name(name) for name in ("合集1反 (2)", "合集1反 - 副本", "合集1（甲）反")]
    assert [(one.id, one.side) for one in named] == [
        (id_, "reverse") for id_ in ("合集1 (2)", "合集1 - 副本", "合集1甲")
    ]
