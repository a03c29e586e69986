"""The position 部位: the place that a piece had in its plastron, carapace or scapula."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from estampage.messages import tr, tr_later
from estampage.properties.clues import Clues, Reason
from estampage.properties.material import (
    MATERIAL_HEADINGS,
    POSITION_HEADINGS,
    Material,
    estimated_wholes,
    plastron_reason,
)
from estampage.properties.property import Property, Value

SAME, APART = 0.5, -3.0
"""Log odds, set by judgement. Plates that touch say nothing."""


class Part(NamedTuple):
    """One class of position."""

    whole: str
    """`plastron`, `carapace` or `scapula`."""
    plate: str
    side: str
    label: str


PARTS = {
    f"{part.side} {part.plate}".strip(): part
    for part in (
        Part("plastron", "epiplastron", "left", tr_later("left epiplastron")),
        Part("plastron", "epiplastron", "right", tr_later("right epiplastron")),
        Part("plastron", "entoplastron", "", tr_later("entoplastron")),
        Part("plastron", "hyoplastron", "left", tr_later("left hyoplastron")),
        Part("plastron", "hyoplastron", "right", tr_later("right hyoplastron")),
        Part("plastron", "bridge", "left", tr_later("left bridge")),
        Part("plastron", "bridge", "right", tr_later("right bridge")),
        Part("plastron", "hypoplastron", "left", tr_later("left hypoplastron")),
        Part("plastron", "hypoplastron", "right", tr_later("right hypoplastron")),
        Part("plastron", "xiphiplastron", "left", tr_later("left xiphiplastron")),
        Part("plastron", "xiphiplastron", "right", tr_later("right xiphiplastron")),
        Part("carapace", "carapace", "left", tr_later("left carapace")),
        Part("carapace", "carapace", "right", tr_later("right carapace")),
        Part("scapula", "scapula", "left", tr_later("left scapula")),
        Part("scapula", "scapula", "right", tr_later("right scapula")),
    )
}
_WHOLES = {"plastron": tr_later("plastron"), "carapace": tr_later("carapace"), "scapula": tr_later("scapula")}
_ROWS = {
    "epiplastron": 0,
    "entoplastron": 1,
    "hyoplastron": 1,
    "bridge": 2,
    "hypoplastron": 2,
    "xiphiplastron": 3,
}
"""A plastron's rows of plates, from the head."""
# The lookahead finds both plates of 前後甲.
_PATTERNS = {
    "epiplastron": "首(?=[前、左右]*甲)|epiplastr",
    "entoplastron": "中(?=[前、]*甲)|entoplastr",
    "hyoplastron": "前(?=[后、左右]*甲(?!桥))|hyoplastr",
    "bridge": "甲桥|bridge",
    "hypoplastron": "后(?=[尾、左右]*甲(?!桥))|hypoplastr",
    "xiphiplastron": "尾(?=[左右]?甲)|xiphiplastr",
    "carapace": "背甲|carapace",
    "scapula": "胛|肩甲骨|骨[臼首颈扇条]|scapula|shoulder",
}
_SIDES = {"left": r"左|\bleft\b", "right": r"右|\bright\b"}


class Position(Property):
    name, label = "position", tr_later("Position")
    headings, other_headings = POSITION_HEADINGS, MATERIAL_HEADINGS
    classes: Mapping[str, str] = {name: part.label for name, part in PARTS.items()}
    refines = "material"
    weighs_two_estimates = False  # The evidence "place on the shell" weighs them, and knows the pose.
    agrees = tr_later("The positions agree: {a} and {b}.")
    differs = tr_later("The positions lie apart: {a} against {b}.")
    limit_help = tr_later("Leave out fragments on record as from another part of the shell or bone.")

    def read(self, text: str) -> set[str] | None:
        """Read plates and their side. 腹甲 allows all its plates, and a bare material says nothing."""
        plates = {plate for plate, pattern in _PATTERNS.items() if re.search(pattern, text)}
        if not plates & _ROWS.keys() and re.search("腹甲|plastr", text):
            plates |= _ROWS.keys()
        if not plates:
            return Material().read(text) and set(PARTS)
        sides = {side for side, pattern in _SIDES.items() if re.search(pattern, text)} or _SIDES.keys()
        return {name for name, part in PARTS.items() if part.plate in plates and part.side in {"", *sides}}

    @property
    def stamp(self) -> str:
        return Material().stamp

    def predict(self, clues: Clues) -> dict[str, dict[str, float]]:
        """Share a plastron's probability among its plates, and that of any other bone between its sides."""
        from estampage.properties.shell_place import plate_shares  # It brings OpenCV.

        found = {}
        for key, wholes in estimated_wholes(clues).items():
            plates = plate_shares(clues.shell_places[key])
            found[key] = {name: wholes[part.whole] * plates.get(name, 0.5) for name, part in PARTS.items()}
        return found

    def explain(self, clues: Clues, key: str, classes: Sequence[str]) -> Sequence[Reason]:
        from estampage.properties.shell_place import is_nearly_whole, likeliest_length_mm

        place, of_plastron = clues.shell_places[key], PARTS[classes[0]].whole == "plastron"
        if of_plastron and is_nearly_whole(place):
            return [Reason(tr("It is most of a plastron, so no one plate is named."), 1.0)]
        if not of_plastron or len(classes) > 1 or place["plastron"] < 0.5:
            return [plastron_reason(clues, key, of_plastron=of_plastron)]
        words = tr(
            "Its rim, grooves and cracks fit this place on a plastron some {cm:.0f} cm long.",
            cm=likeliest_length_mm(place) / 10,
        )
        return [Reason(words, 1.0)]

    def may_dispute(self, value: Value) -> bool:
        """Leave a carapace alone: the network has learnt none, and takes it for something else."""
        return all(PARTS[name].whole != "carapace" for name in value.classes)

    def narrowed(self, estimate: Mapping[str, float], known: Mapping[str, Value]) -> Mapping[str, float]:
        """Keep the parts of the material that is on record."""
        materials = known["material"].classes if "material" in known else ()
        return {
            name: share + 1e-9  # However sure the machine is of the other material.
            for name, share in estimate.items()
            if not materials or ("bone" if PARTS[name].whole == "scapula" else "shell") in materials
        }

    def likeliest(self, value: Value) -> tuple[Sequence[str], float]:
        """Name one plate if it is likely enough, else only the plastron, carapace or scapula."""
        name, share = value.probabilities[0]
        if PARTS[name].whole == "plastron" and share >= 1 / 3:
            return [name], share
        shares = dict(value.probabilities)
        wholes = [(parts, sum(shares.get(part, 0) for part in parts)) for parts in map(_parts_of, _WHOLES)]
        return max(wholes, key=lambda whole: whole[1])

    def of_partner(self, name: str) -> list[str]:
        """Return every part of the same plastron or carapace. A scapula is left or right as a whole."""
        whole = PARTS[name].whole
        return [name] if whole == "scapula" else _parts_of(whole)

    def choices(self) -> list[tuple[str, str]]:
        return [*((whole, tr(label)) for whole, label in _WHOLES.items()), *super().choices()]

    def class_names(self, classes: Sequence[str]) -> str:
        whole = PARTS[classes[0]].whole
        return tr(_WHOLES[whole]) if set(classes) == set(_parts_of(whole)) else super().class_names(classes)

    def log_odds(self, a: str, b: str) -> float:
        one, other = PARTS[a], PARTS[b]
        if a == b:
            return SAME
        if not one.whole == other.whole == "plastron":  # A carapace was sawn in two before it was used.
            return APART
        if "bridge" in (one.plate, other.plate) and one.side != other.side:
            return APART
        return 0.0 if abs(_ROWS[one.plate] - _ROWS[other.plate]) <= 1 else APART


def _parts_of(whole: str) -> list[str]:
    return [name for name, part in PARTS.items() if part.whole == whole]
