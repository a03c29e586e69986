"""The script groups that the model tells apart, and how they go with the periods."""

from collections.abc import Mapping

PERIOD_OF = {
    **dict.fromkeys(["师", "宾", "子", "午", "花东", "妇女", "圆体"], "1"),
    **{"出": "2", "何": "3", "无名": "3", "历": "4", "黄": "5"},
}
"""The period under which 合集 prints most of each group."""
GROUPS = tuple(PERIOD_OF)
USUAL_SHARES = dict(
    zip(GROUPS, (0.04, 0.49, 0.01, 0.003, 0.007, 0.005, 0.005, 0.12, 0.04, 0.08, 0.08, 0.12), strict=True)
)
"""Roughly, among the published bones."""

DIVINERS = {
    "师": "扶 師 勺 叶 王",
    "宾": "賓 㱿 爭 亘 古 韋 永 內 箙 㕣 品 史 掃 充 共 邑 耳 吅",
    "子": "子 余 我 巡",
    "出": "出 大 旅 行 即 尹 兄 祝 喜 洋 逐 中 㱃 犬 涿 疑 肩",
    "何": "何 彭 狄 宁 貯 壴 口 卬 逆 暊 㫃 教 徉",
    "黄": "黃 泳 永 派 立",
}
"""The best-known ones. The list is model-labelled."""

_ALSO = {
    "师": {"4": 0.05},
    "宾": {"2": 0.03},
    "出": {"1": 0.02},
    "何": {"2": 0.1},
    "无名": {"4": 0.2},
    "历": {"1": 0.1, "2": 0.1},
}
"""Set by judgement: how often catalogues give a group another period. Some date 歷 early, or 師 late."""
MISDATED = 0.0005


def period_shares(group: str) -> Mapping[str, float]:
    """Return how often catalogues give each period to a piece of this group."""
    return dict.fromkeys("12345", MISDATED) | _ALSO.get(group, {}) | {PERIOD_OF[group]: 1.0}


def periods_of(groups: Mapping[str, float]) -> dict[str, float]:
    """Add up the probabilities of script groups by period."""
    return {
        period: sum(share for group, share in groups.items() if PERIOD_OF[group] == period)
        for period in "12345"
    }
