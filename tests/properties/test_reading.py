import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.messages import speaking
from estampage.properties import PROPERTIES
from estampage.properties.limits import has_values, may_have_values, wanted_values
from estampage.properties.property import read_value
from estampage.properties.values import in_words, property_of, stated_values

PLASTRON = "; ".join(sorted(read_value(property_of("position"), "plastron").classes))
READINGS = {
    "period": {
        "1": "1|1.0|01|I|Ⅰ|Period I|第一期|第1期|一期|１|1附|第一期附|武丁|第一期（武丁）"
        "|第一期（賓組一類）|董作賓第一期|武丁時期|武丁晚期|武丁及以前|Wu Ding|Wuding"
        "|Late Shang, reign of Wu Ding (ca. 1250-1192 BCE)|商代武丁时期|1?|Ia|1st period|第I期|\u200b一期",
        "2": "II|庚甲|祖庚、祖甲|祖庚祖甲|Zu Jia|二期",
        "3": "III|廩康|廩辛康丁|庚丁|第三期",
        "4": "IV|武文|武乙、文丁|文武丁|Wen Wu Ding|第四期",
        "5": "V|乙辛|帝乙帝辛|Di Xin|第五期（帝乙、帝辛）",
        "1; 2": "1-2|1–2|1~2|1/2|I-II|一至二期|一、二期|一二期|第一期至第二期|1 or 2|武丁至祖甲|武丁—祖庚",
        "2; 3; 4": "2-4|II to IV|二至四期|祖庚至文丁",
        "1; 4": "1, 4|一期或四期",
        "": "Late Shang|商代晚期|殷|晚商|Shang dynasty (ca. 1600-1046 BCE)|?|-|不詳|unknown|1-5",
        None: "6|12|殷墟二期|西周|Late Minoan II|2024-01-02|1月2日|not 1",
    },
    "script group": {
        "宾": "賓組|宾组三类|典賓|典賓B|典賓B晚|典賓A？|賓三|賓一—典賓A|Bin group|Bin II|𡧊組",
        "师": "師組|𠂤組|自組|師小字B|師肥筆|師組※類",
        "宾; 师": "師賓間|師賓間類|師賓間或典賓|Shi-Bin transitional",
        "出; 宾": "賓出|典賓—賓出",
        "历": "歷組|第四期歷組（父丁類）|歷二B1|歷草|歷一B、二B1同版|曆組",
        "历; 无名": "歷無|歷無名間類",
        "何": "事何類（何）|何一",
        "花东": "花東子組|花園莊東地子卜辭",
        "圆体": "非王圓體類和劣體類",
        "妇女": "婦女類|非王無名組",
        "": "無|不明",
        None: "偽刻|A|3|出土於小屯|Heji",
    },
    "material": {
        "shell": "甲片|shell|Plastron|龜甲|龜腹甲|背甲|卜甲|甲|左後甲|"
        "Oracle bone (turtle shell)|turtle shells",
        "bone": "bone|骨|牛肩胛骨|肩甲骨|獸骨|Ox scapula|oracle bone, scapula",
        "": "甲骨|oracle bones|Oracle-bone|龜甲獸骨|shell or bone|甲、骨",
        None: "plaster|陶",
    },
    "position": {
        "left hypoplastron": "左後甲|龜腹甲左後甲|後左甲|left hypoplastron",
        "left hyoplastron; left hypoplastron": "左前甲、左後甲|左前後甲",
        "left epiplastron; right epiplastron": "首甲",
        "entoplastron": "中甲",
        "right bridge": "右甲橋|右後甲橋",
        PLASTRON: "腹甲|龜腹甲",
        "right carapace": "右背甲",
        "left scapula": "左肩胛骨|left scapula",
        "": "龜甲|甲骨|骨",
        None: "櫃3|左",
    },
    "findspot": {
        "小屯村北:127": "YH127|YH 127|yh127坑|小屯YH127|河南安陽小屯村北YH127坑",
        ":127": "H127|127坑|pit 127",
        "花园庄东地:3": "花園莊東地H3|花東H3",
        "小屯南地:": "小屯南地|屯南",
        "小屯:": "小屯|Xiaotun, Anyang",
        "": "殷墟|河南安陽|Anyang, China",
        None: "purchased|傳世|YH127" + "a" * 300,
    },
}


@pytest.mark.parametrize(
    ("name", "classes", "texts"),
    [(name, *reading) for name, readings in READINGS.items() for reading in readings.items()],
)
def test_what_scholars_type_reads_as_a_set(name, classes, texts):
    values = {text: read_value(property_of(name), text) for text in texts.split("|")}
    read = {text: "; ".join(sorted(one.classes)) if one.understood else None for text, one in values.items()}
    assert read == dict.fromkeys(values, classes)


@given(st.text("一二期至-15iv 武丁賓組出甲骨左後YH坑()?", max_size=12) | st.text(max_size=12))
def test_any_text_gives_a_distribution_or_nothing(text):
    for prop in PROPERTIES:
        value = read_value(prop, text)
        assert sum(share for _, share in value.probabilities) == pytest.approx(1 if value.classes else 0)
        assert not prop.classes or set(value.classes) < prop.classes.keys()


@pytest.mark.parametrize("prop", PROPERTIES, ids=lambda prop: prop.name)
def test_every_choice_of_a_filter_and_every_name_in_any_language_is_understood(prop):
    for language in ("en", "zh-Hans", "zh-Hant"):
        with speaking(language):
            for text, label in prop.choices():
                assert read_value(prop, label).classes == read_value(prop, text).classes != ()


@pytest.mark.parametrize(
    ("metadata", "classes", "source"),
    [
        ({}, ("1",), "number"),
        ({"期": "四"}, ("4",), "typed"),
        ({"Period": "Late Shang"}, ("1",), "number"),
        ({"period": "櫃3", "分期": "二期"}, ("2",), "typed"),
        ({"running head": "第三期"}, ("3",), "running head"),
    ],
)
def test_the_first_source_that_says_something_counts(metadata, classes, source):
    period = stated_values(metadata, "合集20000")["period"]
    assert (period.classes, period.source) == (classes, source)


def test_material_and_position_are_read_from_each_others_columns():
    assert in_words(stated_values({"部位": "左後甲", "script_group": "偽刻"})) == {
        "period": "",
        "script group": "偽刻",
        "material": "Shell",
        "position": "左後甲",
        "findspot": "",
    }
    assert in_words(stated_values({"材質": "腹甲"}))["position"] == "plastron"
    assert "material" not in stated_values({"位置": "櫃3", "notes": "shell"})


@pytest.mark.parametrize(
    ("typed", "wanted", "has", "may_have"),
    [
        ("典賓B", "典宾", True, True),
        ("典賓", "第一期賓組", True, True),
        ("賓組", "典賓", False, True),
        ("典賓", "典賓B", False, True),
        ("賓組三類", "賓三", True, True),
        ("賓三", "典賓", False, False),
    ],
)
def test_a_filter_by_a_subgroup_tells_it_from_the_others(typed, wanted, has, may_have):
    values, limits = stated_values({"組類": typed}), wanted_values({"script_group": wanted})
    assert (has_values(values, limits), may_have_values(values, limits)) == (has, may_have)
