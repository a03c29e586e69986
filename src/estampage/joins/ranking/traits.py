"""What a catalogue says of a fragment that bears on its joins. A missing value says nothing."""

import re
from collections.abc import Mapping

import numpy as np

from estampage.names import fold

TRAITS = ("material", "period", "findspot")
CONFLICT_LOG_ODDS = np.array([-4.0, -1.5, -1.5])
"""Set by judgement: catalogues seldom mistake shell for bone, but often disagree on the rest."""

_HEADINGS = {
    "material": ("material", "材质", "材料", "质料", "质地"),
    "period": ("period", "时期", "分期", "期", "期别"),
    "findspot": ("findspot", "find spot", "出土地", "出土地点", "坑位"),
}
_SHELL = re.compile("shell|plastron|carapace|turtle|tortoise|龟|[腹背]甲|^卜?甲$")
_BONE = re.compile(r"bone|scapula|\brib\b|(?<!甲)骨")
_PERIODS = {
    spelling: str(number)
    for number, spellings in enumerate(
        (("i", "一"), ("ii", "二"), ("iii", "三"), ("iv", "四"), ("v", "五")), 1
    )
    for spelling in spellings
}
_UNKNOWN = {"?", "-", "unknown", "n/a", "不明", "不详", "未知", "甲骨", "oracle bone"}


def read_trait(trait: str, text: str) -> str:
    """One spelling for a value: `腹甲` and `Plastron` are `shell`; `第一期` and `I` are `1`."""
    value = fold(text).strip()
    if value in _UNKNOWN:
        return ""
    if trait == "material":
        return "shell" if _SHELL.search(value) else "bone" if _BONE.search(value) else value
    if trait == "period":
        value = re.sub("period|第|期", "", value).strip()
        return _PERIODS.get(value, value)
    return re.sub(r"\s", "", value)


def read_traits(metadata: Mapping[str, str]) -> tuple[str, ...]:
    """The `TRAITS`, from columns in English or Chinese."""
    columns = {fold(name).strip(): value for name, value in metadata.items() if value}
    texts = (next((columns[name] for name in _HEADINGS[trait] if name in columns), "") for trait in TRAITS)
    return tuple(read_trait(trait, text) for trait, text in zip(TRAITS, texts, strict=True))


def conflicts(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For (..., `TRAITS`) numbers that stand for values, 0 for none: where both are given and differ."""
    return (a != b) & (a > 0) & (b > 0)
