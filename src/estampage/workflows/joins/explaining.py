"""A join's evidence, in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from estampage.collection import Scan
from estampage.joins.evidence import SEAM_KINDS
from estampage.joins.evidence.kind import Evidence, Wording
from estampage.messages import listing, sentences, tr, tr_count, tr_later
from estampage.workflows.joins.join import SMALLEST_CHANCE, SURE, Join, TraitMatch

Verdict = Literal["supports", "opposes", "neutral"]
FAINT_LOG_ODDS = 0.3
STRONG_LOG_ODDS = 1.0
UNUSUAL_SHARE = 0.1
"""Evidence is praised only if so few of the best wrong pairs do better by it."""

_OTHER_FACE = Evidence(
    tr_later("other face"),
    Wording(
        tr_later("Turned over, the two pieces fit too."),
        tr_later("Turned over, the two pieces do not fit."),
        tr_later("The other faces do not decide."),
    ),
    "given",
)
_TEXT = Evidence(
    tr_later("text"),
    Wording(
        tr_later("The texts go together."),
        tr_later("The texts do not go together."),
        tr_later("The texts say little."),
    ),
    "given",
)
_RIVALS = Evidence(
    tr_later("rivals"),
    Wording(
        tr_later("Few other pieces fit these edges."),
        tr_later("Other pieces fit these edges too."),
        tr_later("These edges have the usual rivals."),
    ),
    "given",
)
_THIRD = Evidence(
    tr_later("third piece"),
    Wording(
        tr_later("{third} fits both."),
        tr_later("It fits ill with other likely joins."),
        tr_later("No third piece confirms it."),
    ),
    "given",
)
_CATALOGUE, _OLDER_SCAN = tr_later("catalogue"), tr_later("older scan")
_ISN = tr_later("ISN")
_RARITY, _CALIBRATION = tr_later("rarity"), tr_later("calibration")
_TRAITS = {
    "material": (tr_later("The material agrees: {a}."), tr_later("The material differs: {a} against {b}.")),
    "period": (tr_later("The period agrees: {a}."), tr_later("The period differs: {a} against {b}.")),
    "findspot": (tr_later("The findspot agrees: {a}."), tr_later("The findspot differs: {a} against {b}.")),
    "script group": (
        tr_later("The script groups agree: {a} and {b}."),
        tr_later("The script groups differ: {a} against {b}."),
    ),
    "position": (
        tr_later("The positions agree: {a} and {b}."),
        tr_later("The positions lie apart: {a} against {b}."),
    ),
}


@dataclass(frozen=True)
class Finding:
    """One term of a join's score."""

    kind: str
    """Its name in `Join.evidence`."""
    label: str
    """That name in the reader's language."""
    words: str
    log_odds: float
    verdict: Verdict
    """For the pictures' evidence, by how it compares with that of the best wrong pairs."""
    beaten: float | None = None
    """The share of those that do worse by it."""


def confidence(probability: float) -> str:
    if probability >= SURE:
        return tr("very likely")
    if probability >= 0.5:
        return tr("likely")
    return tr("possible") if probability >= 0.1 else tr("a long shot")


def one_in(chance: float) -> int:
    """Of how many wrong pairs one fits so well, to two digits."""
    return round(float(f"{1 / chance:.2g}"))


def chance_words(chance: float) -> str:
    """A sentence for `Join.chance`."""
    if chance <= SMALLEST_CHANCE:
        return tr("Fewer than one wrong pair in {count:,} fits so well.", count=one_in(chance))
    return tr("One wrong pair in {count:,} fits so well.", count=one_in(chance))


def expected_words(probabilities: Sequence[float]) -> str:
    """A sentence on how many of some listed pairs are true."""
    listed, expected = len(probabilities), sum(probabilities)
    if expected < 0.5:
        return tr_count(
            "The {count} pair listed is probably no true join.",
            "Probably none of the best {count:,} pairs is a true join.",
            listed,
        )
    return tr_count(
        "About {count} of the best {listed:,} pairs is likely to be a true join.",
        "About {count:,} of the best {listed:,} pairs are likely to be true joins.",
        math.floor(expected + 0.5),
        listed=listed,
    )


def left_out_notice(scans: Sequence[Scan]) -> str:
    return tr(
        "These were not searched, since the collection's copies of their files are missing or damaged: "
        "{scans}. Add the files again.",
        scans=listing([f"{scan.label} ({scan.file_name})" for scan in scans]),
    )


def explain(join: Join) -> list[Finding]:
    """The findings that bear on a join. Their log odds add up to its score."""
    evidence = join.evidence
    slots = {**join.measures, "turn_degrees": abs(math.degrees(join.b_to_a.angle)), "third": join.third}

    def finding(name: str, words: str, verdict: Verdict | None = None) -> Finding:
        verdict = verdict or _verdict(evidence[name], None)
        return Finding(name, tr(name), words, evidence[name], verdict, join.beaten.get(name))

    def worded(kind: Evidence) -> Finding:
        verdict = _verdict(evidence[kind.name], join.beaten.get(kind.name))
        if kind is _THIRD and verdict != "opposes":
            verdict = "supports" if join.third else "neutral"
        words = tr(getattr(kind.wording, verdict), **slots)
        if kind is _TEXT and join.phrase:
            words = tr("{verdict} Across the seam they read {phrase}.", verdict=words, phrase=join.phrase)
        return finding(kind.name, words, verdict)

    findings = [
        worded(kind) for kind in (*SEAM_KINDS, _OTHER_FACE, _TEXT, _RIVALS, _THIRD) if evidence.get(kind.name)
    ]
    if _ISN in evidence:
        words = tr("ISN's opinion, of edges that EEM found {eem_mm:.2f} mm apart.", **join.measures)
        findings.append(finding(_ISN, words, "neutral"))
    if evidence.get(_CATALOGUE):
        findings.append(finding(_CATALOGUE, sentences(map(_trait_words, join.traits))))
    if evidence.get(_OLDER_SCAN):
        findings.append(finding(_OLDER_SCAN, tr("Both lie side by side in {scan}.", scan=join.witness)))
    return [
        *findings,
        finding(_RARITY, tr("How rarely two pieces of such a collection join."), "neutral"),
        finding(
            _CALIBRATION, tr("What such evidence is worth, going by pieces that cannot join."), "neutral"
        ),
    ]


def _verdict(log_odds: float, beaten: float | None) -> Verdict:
    if log_odds > (STRONG_LOG_ODDS if beaten is None else FAINT_LOG_ODDS) and (
        beaten is None or beaten >= 1 - UNUSUAL_SHARE
    ):
        return "supports"
    unusual = beaten is None or beaten <= UNUSUAL_SHARE
    return "opposes" if log_odds < -(FAINT_LOG_ODDS if unusual else STRONG_LOG_ODDS) else "neutral"


def _trait_words(match: TraitMatch) -> str:
    return tr(_TRAITS[match.trait][match.log_odds < 0], a=match.a, b=match.b)
