"""The script groups that the model tells apart, and how they go with the periods."""

from collections.abc import Mapping

PERIOD_OF = {
    **dict.fromkeys(["师", "宾", "子", "午", "花东", "妇女", "圆体"], "1"),
    **{"出": "2", "何": "3", "无名": "3", "历": "4", "黄": "5"},
}
"""The period under which 合集 prints most of each group."""
GROUPS = tuple(PERIOD_OF)

_ALSO = {
    "师": {"4": 0.05},
    "宾": {"2": 0.03},
    "出": {"1": 0.02},
    "何": {"2": 0.1},
    "无名": {"4": 0.2},
    "历": {"1": 0.1, "2": 0.1},
}
"""Set by judgement: how often catalogues give a group another period. Some date 歷 early, and some 師 late."""
MISDATED = 0.002


def period_shares(group: str) -> Mapping[str, float]:
    """Return how often catalogues give each period to a piece of this group."""
    return dict.fromkeys("12345", MISDATED) | _ALSO.get(group, {}) | {PERIOD_OF[group]: 1.0}
