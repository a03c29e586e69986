import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.texts.transcription import (
    is_crack_note,
    parse_inscription,
    split_inscriptions,
    transcription_fault,
)

MARKS = {"read": "", "doubtful": "?", "restored": "+", "lost": "", "gap": "", "crack": "#"}


def written(typed):
    signs = parse_inscription(typed).signs
    return " ".join(s.label + MARKS[s.state] + (f"={s.gloss}" if s.gloss else "") for s in signs)


@pytest.mark.parametrize(
    ("typed", "signs"),
    [
        ("癸巳卜，㱿貞：旬亡𡆥（憂）。", "癸 巳 卜 㱿 貞 旬 亡 𡆥=憂"),
        ("□□卜，［貞］☐雨？", "□ □ 卜 貞+ … 雨"),
        ("[癸]巳...〔卜，貞〕……【王】", "癸+ 巳 … 卜+ 貞+ … 王+"),
        ("? 教 ? ? 一月", "□ 教 □ □ 一 月"),
        ("貞? 王（？）田(畋?)", "貞? 王? 田?=畋"),
        ("（2）㞢于且乙（祖乙）。一 二 二告", "㞢 于 且=祖 乙=乙 一# 二# 二# 告#"),
        ("貞：雨。十一月。", "貞 雨 十 一 月"),
        ("王⿰木⿱目儿{bird with net}\ue123", "王 ⿰木⿱目儿 bird with net \ue123"),
        ("貞nr79m4u3lq其", "貞 nr79m4u3lq 其"),
        ("T229.683b:130 G17-M17", "T229 683b 130 G17 M17"),
        ("王（此字殘，據同文補）田", "王 田"),
        ("（正）王", "王"),
        ("10264正-1：鼎（贞）：※（灾）…■※△\ufffc  一  二", "鼎=贞 灾 … □ □ □ □ 一# 二#"),
        ("2：于㘡（上甲）\ue0af（义京）\ue3c5（兽—狩）。（倒刻）", "于 㘡=上甲 \ue0af=义京 \ue3c5=狩"),
        ("（一）其牢。  兹用  二", "其 牢 兹# 用# 二#"),
        ("Si\u0302no 又（［有］）", "Si\u0302no 又=有"),
    ],
)
def test_editorial_marks(typed, signs):
    assert written(typed) == signs
    assert parse_inscription(typed).fault is None


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("貞［王其田", "［ at character 2 is never closed"),
        ("貞王］其田", "］ at character 3 closes nothing"),
        ("貞王（其田", "never closed"),
    ],
)
def test_a_text_that_cannot_be_parsed_keeps_its_signs_and_names_the_fault(typed, said):
    assert written(typed) == "貞 王 其 田"
    assert said in str(parse_inscription(typed).fault)


def test_a_remark_may_quote_a_gloss():
    typed = "鼎（贞）：雨。    （“鼎（贞）”字缺刻中画）"
    assert [sign.label for sign in parse_inscription(typed).signs] == ["鼎", "雨"]
    assert parse_inscription(typed).fault is None


@given(st.text(st.sampled_from("貞卜?？□☐…[]（）()⿰{}a1 。一\n"), max_size=14))
def test_any_text_is_parsed_into_signs_that_follow_each_other(typed):
    places = [place for sign in parse_inscription(typed).signs for place in (sign.start, sign.end)]
    assert places == sorted(places) and all(place <= len(typed) for place in places)


def test_a_cell_may_hold_several_inscriptions():
    assert split_inscriptions(["（1）貞雨。（2）不雨。", "王\r\n田"]) == [
        "（1）貞雨。",
        "（2）不雨。",
        "王",
        "田",
    ]


@pytest.mark.parametrize(
    ("cell", "count"),
    [("（一）貞雨。（二）貞啟。", 2), ("貞雪\x0b貞雷", 2), ("㈠雨㈡雪", 2), ("𠄞（二）牛。（一）（二）", 1)],
)
def test_numbers_and_every_line_break_part_inscriptions_but_glosses_and_cracks_do_not(cell, count):
    assert len(split_inscriptions([cell])) == count


@given(st.text(st.sampled_from("貞[]［〕（）()〈>"), max_size=9))
def test_the_quick_check_of_brackets_agrees_with_the_parser(typed):
    assert transcription_fault(typed) == parse_inscription(typed).fault


def test_crack_notes():
    assert is_crack_note(["二告"]) and is_crack_note(["一", "?", "二"])
    assert not any(map(is_crack_note, (["一", "月"], ["一", ""], ["?"], [])))
