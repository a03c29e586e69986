"""A join's evidence, in words."""

import math
from dataclasses import dataclass

from estampage.joins.search import NOT_EXAMINED
from estampage.workflows.joins.results import Join

SURE = 0.9


@dataclass(frozen=True)
class Finding:
    """One kind of evidence, what was seen, and the log odds that it adds."""

    kind: str
    words: str
    log_odds: float


def confidence(probability: float) -> str:
    for least, words in ((SURE, "very likely"), (0.5, "likely"), (0.1, "possible")):
        if probability >= least:
            return words
    return "a long shot"


def explain(join: Join) -> list[Finding]:
    """The findings that bear on a join. Their log odds add up to its score."""
    evidence, measures = join.evidence, join.measures

    def either(kind: str, for_: str, against: str, neither: str) -> str:
        return for_ if evidence[kind] > 0.3 else against if evidence[kind] < -0.3 else neither

    overlap = f", overlapping by {measures['overlap_mm2']:.0f} mm²" if measures["overlap_mm2"] >= 1 else ""
    turn = abs(math.degrees(join.b_to_a.angle))
    words = {
        "edges": f"{measures['length_mm']:.0f} mm of edge run together, "
        f"{measures['gap_mm']:.1f} mm apart{overlap}.",
        "seam": either(
            "seam",
            "The seam network sees one surface across the break.",
            "The seam network sees two surfaces.",
            "The seam network cannot tell.",
        ),
        "strokes": _strokes(
            int(measures["strokes_crossing"]), int(measures["strokes_stopping"]), evidence["strokes"]
        ),
        "rim": either(
            "rim",
            "The outline runs on past the end of the seam.",
            "The outline does not run on past the seam.",
            "The outline at the seam's ends says little.",
        ),
        "grain": either(
            "grain",
            "The grain runs the same way.",
            "The grain runs different ways.",
            "The grain says little.",
        ),
        "surface": either(
            "surface", "The surfaces look alike.", "The surfaces look different.", "The surfaces say little."
        ),
        "turn": f"{join.b.fragment} is turned by {turn:.0f}°.",
        "rivals": either(
            "rivals",
            "Few other pieces fit these edges.",
            "Other pieces fit these edges too.",
            "No other piece fits these edges better.",
        ),
        "third piece": f"{join.third} fits both."
        if join.third
        else "No third piece confirms it."
        if evidence["third piece"] > -1
        else "It fits ill with other likely joins.",
        "catalogue": " ".join(f"The {trait} differs: {a} against {b}." for trait, a, b in join.conflicts),
        "older scan": join.witness and f"Both lie side by side in {join.witness}.",
        "rarity": "How rarely two pieces of this collection join.",
    }
    if measures["strokes_crossing"] == NOT_EXAMINED:
        words["seam"] = words["strokes"] = "Not examined: other candidates were more promising."
    return [Finding(kind, text, evidence[kind]) for kind, text in words.items() if text]


def _strokes(crossing: int, stopping: int, log_odds: float) -> str:
    if not crossing and log_odds > 0.3:
        return "Faint marks run on across the seam."
    if not crossing + stopping:
        return "No clear stroke or groove reaches the seam."
    return f"Strokes and grooves at the seam: {crossing} running across, {stopping} stopping."
