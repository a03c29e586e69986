"""The material: turtle shell or bone."""

import re
from collections.abc import Mapping

from estampage.messages import tr_later
from estampage.properties.property import Property

DIFFERENT = -4.0
"""Log odds, set by judgement: catalogues seldom mistake shell for bone."""
MATERIAL_HEADINGS = ("material", "材质", "材料", "质料", "质地")
POSITION_HEADINGS = ("position", "部位", "位置", "part", "place")

_EITHER = r"(?<!肩)甲骨|oracle[\s-]*bones?"
_PATTERNS = {
    "shell": r"shell|plastr(on|a)|carapace|turtle|tortoise|龟|[腹背首中前后尾卜][左右]?甲|甲桥|\b甲\b",
    "bone": r"\bbones?\b|scapula|shoulder|\b(ribs?|ox|cattle|bovine)\b|[骨胛]",
}


class Material(Property):
    name, label = "material", tr_later("Material")
    headings, other_headings = MATERIAL_HEADINGS, POSITION_HEADINGS
    classes: Mapping[str, str] = {"shell": tr_later("Shell"), "bone": tr_later("Bone")}
    agrees = tr_later("The material agrees: {a} and {b}.")
    differs = tr_later("The material differs: {a} against {b}.")
    limit_help = tr_later("Leave out fragments on record as another material.")

    def read(self, text: str) -> set[str] | None:
        """Find shell or bone in a description. 甲骨 and "oracle bone" mean either."""
        text, either = re.subn(_EITHER, " ", text)
        found = {name for name, pattern in _PATTERNS.items() if re.search(pattern, text)}
        return found or (set(self.classes) if either else None)

    def log_odds(self, a: str, b: str) -> float:
        return 0.0 if a == b else DIFFERENT
