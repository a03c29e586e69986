"""What a catalogue says of a fragment that bears on its joins. A missing value says nothing.

The log odds here are set by judgement: catalogues seldom mistake shell for bone, but often disagree on
periods and script groups, above all on those that follow each other.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, get_args

from estampage.names import fold
from estampage.properties.numbers import period_of

Trait = Literal["material", "period", "findspot", "script group", "position"]
TRAITS: tuple[Trait, ...] = get_args(Trait)

_HEADINGS = {
    "material": ("material", "材质", "材料", "质料", "质地"),
    "period": ("period", "时期", "分期", "期", "期别"),
    "findspot": ("findspot", "find spot", "出土地", "出土地点", "坑位"),
    "script group": (
        "script group",
        "script_group",
        "组类",
        "类组",
        "组别",
        "字体",
        "字体分类",
        "group",
        "组",
    ),
    "position": ("position", "部位", "位置", "part"),
}
_UNKNOWN = {"?", "-", "unknown", "n/a", "不明", "不详", "未知", "甲骨", "oracle bone"}
_SHELL = re.compile("shell|plastron|carapace|turtle|tortoise|龟|[腹背首中前后尾]甲|甲桥|^卜?甲$")
_BONE = re.compile(r"bone|scapula|\brib\b|(?<!甲)骨")
_NUMERALS = {
    "i": "1",
    "ii": "2",
    "iii": "3",
    "iv": "4",
    "v": "5",
    **dict(zip("一二三四五", "12345", strict=True)),
}
_NEIGHBOURING_PERIODS = [{"1", "2"}, {"2", "3"}, {"3", "4"}, {"3", "5"}, {"4", "5"}, {"1", "4"}]
"""The last because 合集 prints the group 歷 under period 4, and some of the group 師 under period 1."""

_GROUPS = {
    "师": "师|𠂤|\\bshi\\b|\\bdui\\b",
    "宾": "宾|𡧊|\\bbin\\b",
    "出": "出|\\bchu\\b",
    "何": "何|\\bhe\\b",
    "黄": "黄|\\bhuang\\b",
    "历": "历|\\bli\\b",
    "无名": "无名|历无|无黄|wuming|nameless",
    "子": "(?<!东)子|\\bzi\\b",
    "午": "午|\\bwu\\b",
    "花东": "花东|huadong",
}
_NEIGHBOURING_GROUPS = [
    {"师", "宾"},
    {"宾", "出"},
    {"出", "何"},
    {"何", "黄"},
    {"师", "历"},
    {"历", "无名"},
    {"无名", "黄"},
    {"何", "无名"},
    {"师", "子"},
]
_PLATES = {"首": 0, "中": 1, "前": 1, "桥": 2, "后": 2, "尾": 3}
_PLATES |= {"epiplastron": 0, "entoplastron": 1, "hyoplastron": 1, "hypoplastron": 2, "xiphiplastron": 3}
"""A plastron's rows of plates, from the head."""


def stated_traits(metadata: Mapping[str, str], id_: str = "", book: str = "") -> tuple[str, ...]:
    """The `TRAITS` as typed, from columns in English or Chinese. A catalogue number may give the period."""
    columns = {fold(name).strip(): value for name, value in metadata.items() if value}
    stated = {
        trait: next((columns[name] for name in _HEADINGS[trait] if name in columns), "") for trait in TRAITS
    }
    if not read_trait("period", stated["period"]):
        stated["period"] = period_of(id_, book) or ""
    # 腹甲 as the material is a position too, and 右前甲 as the position is a material.
    material, position = stated["material"], stated["position"]
    if not read_trait("material", material) and read_trait("material", position) in ("shell", "bone"):
        stated["material"] = position
    if not read_trait("position", position):
        stated["position"] = material
    return tuple(stated.values())


def read_traits(metadata: Mapping[str, str], id_: str = "", book: str = "") -> tuple[str, ...]:
    """The `stated_traits`, each in its one spelling."""
    return tuple(map(read_trait, TRAITS, stated_traits(metadata, id_, book)))


@lru_cache(maxsize=4096)
def read_trait(trait: Trait, text: str) -> str:
    """One spelling for a value: `腹甲` is `shell`, `第一期` is `1`, `典賓` is `宾`. It may be empty."""
    value = fold(text).strip()
    if not value or value in _UNKNOWN:
        return ""
    if trait == "material":
        return "shell" if _SHELL.search(value) else "bone" if _BONE.search(value) else value
    if trait == "period":
        value = re.sub(r"period|[第期附\s]", "", value)
        return _NUMERALS.get(value, value)
    if trait == "script group":
        return " ".join(group for group, pattern in _GROUPS.items() if re.search(pattern, value))
    return _read_position(value) if trait == "position" else re.sub(r"\s", "", value)


def _read_position(value: str) -> str:
    if re.search("背甲|carapace", value):
        return "carapace"
    if _BONE.search(value):
        hands = [
            hand
            for hand, pattern in (("left", "左|left"), ("right", "右|right"))
            if re.search(pattern, value)
        ]
        return f"scapula {hands[0]}" if len(hands) == 1 and re.search("胛|scapula", value) else ""
    if not re.search("plastron|[腹首中前后尾][左右]?甲|甲桥", value):
        return ""
    pattern = "[首中前后尾](?=[左右]?甲)|桥|[a-z]+plastron"
    rows = {str(_PLATES[name]) for name in re.findall(pattern, value) if name in _PLATES}
    return " ".join(["plastron", *sorted(rows)])


def weigh_traits(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[float, ...]:
    """For each of the `TRAITS` of two fragments, as `read_traits` spells them: its log odds of a join."""
    log_odds = {trait: _weigh(trait, *values) for trait, *values in zip(TRAITS, a, b, strict=True)}
    # What the finer trait says, the coarser only repeats.
    if log_odds["script group"]:
        log_odds["period"] = 0.0
    if log_odds["material"] < 0:
        log_odds["position"] = 0.0
    return tuple(log_odds.values())


def _weigh(trait: Trait, a: str, b: str) -> float:
    if not (a and b):
        return 0.0
    if trait == "material":
        return 0.0 if a == b else -4.0
    if trait == "findspot":
        return 0.5 if a == b else -1.5
    if trait == "period":
        return 0.3 if a == b else -1.5 if {a, b} in _NEIGHBOURING_PERIODS else -3.0
    if trait == "script group":
        pairs = [{one, other} for one in a.split() for other in b.split()]
        if any(len(pair) == 1 for pair in pairs):
            return 0.7
        return -1.5 if any(pair in _NEIGHBOURING_GROUPS for pair in pairs) else -4.0
    (kind_a, *parts_a), (kind_b, *parts_b) = a.split(), b.split()
    if kind_a != kind_b:
        return -3.0
    if not (parts_a and parts_b):
        return 0.0
    if kind_a == "scapula":
        return 0.3 if a == b else -3.0
    rows_apart = min(abs(int(one) - int(other)) for one in parts_a for other in parts_b)
    return (0.5, 0.0, -3.0, -3.0)[rows_apart]
