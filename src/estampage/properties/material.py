"""The material: turtle shell or bone."""

import math
import re
from collections.abc import Mapping, Sequence

from estampage.messages import tr, tr_later
from estampage.models import fingerprint, shipped
from estampage.properties.clues import Clues, Reason
from estampage.properties.property import Property

DIFFERENT = -4.0
"""Log odds, set by judgement: catalogues seldom mistake shell for bone."""
CLEAR = 0.7
"""The machine names a plastron, or another piece, only when it is so sure."""
SMALLEST_BONE_MM2 = 600
"""A smaller piece of shell often shows no groove or suture, and then looks like bone."""
CARAPACE_SHARE = 0.15
"""Of the pieces that are no plastron, by judgement. There were too few carapaces to learn them from."""
MATERIAL_HEADINGS = ("material", "材质", "材料", "质料", "质地")
POSITION_HEADINGS = ("position", "部位", "位置", "part", "place")

_EITHER = r"(?<!肩)甲骨|oracle[\s-]*bones?"
_PATTERNS = {
    "shell": r"shell|plastr(on|a)|carapace|turtle|tortoise|龟|[腹背首中前后尾卜字][左右]?甲|甲[桥片]|\b甲\b",
    "bone": r"\bbones?\b|scapula|shoulder|\b(ribs?|ox|cattle|bovine)\b|[骨胛]",
}


def estimated_wholes(clues: Clues) -> dict[str, dict[str, float]]:
    """Give the probabilities of plastron, carapace and scapula, for each fragment whose rubbing tells."""
    wholes = {}
    for key, place in clues.shell_places.items():
        other = 1 - float(place["plastron"])
        if 1 - other >= CLEAR or (other >= CLEAR and place["area_mm2"] >= SMALLEST_BONE_MM2):
            wholes[key] = {
                "plastron": 1 - other,
                "carapace": CARAPACE_SHARE * other,
                "scapula": (1 - CARAPACE_SHARE) * other,
            }
    return wholes


def plastron_reason(clues: Clues, key: str, *, of_plastron: bool) -> Reason:
    """Say how a piece looks, as a reason for or against the answer that it is, or is not, of a plastron."""
    plastron = min(max(float(clues.shell_places[key]["plastron"]), 1e-6), 1 - 1e-6)
    if plastron > 0.5:
        words = tr("Its outline and lines look like those of a plastron.")
    else:
        words = tr("It lacks the grooves and sutures of a plastron.")
    return Reason(words, math.log(plastron / (1 - plastron)) * (1 if of_plastron else -1))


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

    @property
    def stamp(self) -> str:
        return fingerprint(shipped("shell_place.onnx"))

    def predict(self, clues: Clues) -> dict[str, dict[str, float]]:
        wholes = estimated_wholes(clues).items()
        return {key: {"shell": 1 - own["scapula"], "bone": own["scapula"]} for key, own in wholes}

    def explain(self, clues: Clues, key: str, classes: Sequence[str]) -> Sequence[Reason]:
        return [plastron_reason(clues, key, of_plastron="shell" in classes)]

    def log_odds(self, a: str, b: str) -> float:
        return 0.0 if a == b else DIFFERENT
