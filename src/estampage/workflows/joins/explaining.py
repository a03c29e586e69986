"""A join's evidence, in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from estampage.collection import Scan
from estampage.joins.evidence import KINDS
from estampage.joins.evidence.kind import Evidence, Verdict, Wording
from estampage.joins.paper.search import ISN
from estampage.messages import listing, tr, tr_count, tr_later
from estampage.workflows.joins.join import SMALLEST_CHANCE, SURE, Join

FAINT_LOG_ODDS = 0.3
STRONG_LOG_ODDS = 1.0
UNUSUAL_SHARE = 0.1
"""Evidence is praised only if so few of the best wrong pairs do better by it."""

_RIVALS = Evidence(
    tr_later("rivals"),
    Wording(
        tr_later("Few other pieces fit these edges."),
        tr_later("Other pieces fit these edges too."),
        tr_later("These edges have the usual rivals."),
    ),
)
_THIRD = Evidence(
    tr_later("third piece"),
    Wording(
        tr_later("{third} fits both."),
        tr_later("It fits ill with other likely joins."),
        tr_later("No third piece confirms it."),
    ),
)
_RARITY = Evidence(tr_later("rarity"), lambda *_: tr("How rarely two pieces of such a collection join."))
_CALIBRATION = Evidence(
    tr_later("calibration"), lambda *_: tr("What such evidence is worth, going by pieces that cannot join.")
)
_WITHOUT_VERDICT = (ISN, _RARITY, _CALIBRATION)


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
    """Put a probability in a word or two."""
    if probability >= SURE:
        return tr("very likely")
    if probability >= 0.5:
        return tr("likely")
    return tr("possible") if probability >= 0.1 else tr("a long shot")


def one_in(chance: float) -> int:
    """Return the number of wrong pairs among which one fits so well, to two digits."""
    return round(float(f"{1 / chance:.2g}"))


def chance_words(chance: float) -> str:
    """Write a sentence for `Join.chance`."""
    if chance <= SMALLEST_CHANCE:
        return tr("Fewer than one wrong pair in {count:,} fits so well.", count=one_in(chance))
    return tr("One wrong pair in {count:,} fits so well.", count=one_in(chance))


def expected_words(probabilities: Sequence[float]) -> str:
    """Write a sentence on how many of some listed pairs are true."""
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
    """Write a sentence that names the scans whose pictures could not be read."""
    return tr(
        "These were not searched, since the collection's copies of their files are missing or damaged: "
        "{scans}. Add the files again.",
        scans=listing([f"{scan.label} ({scan.file_name})" for scan in scans]),
    )


def explain(join: Join) -> list[Finding]:
    """List the findings that bear on a join. Their log odds add up to its score."""
    turn_degrees = abs(math.degrees(join.b_to_a.angle))
    slots = {**join.measures, **join.details, "turn_degrees": turn_degrees, "third": join.third}
    findings = []
    for kind in (*KINDS, _RIVALS, _THIRD, *_WITHOUT_VERDICT):
        log_odds, beaten = join.evidence.get(kind.name), join.beaten.get(kind.name)
        if log_odds is None or not (log_odds or kind in _WITHOUT_VERDICT):
            continue
        verdict = "neutral" if kind in _WITHOUT_VERDICT else _verdict(log_odds, beaten)
        if kind is _THIRD and verdict != "opposes":
            verdict = "supports" if join.third else "neutral"
        words = kind.wording(verdict, slots)
        findings.append(Finding(kind.name, tr(kind.name), words, log_odds, verdict, beaten))
    return findings


def _verdict(log_odds: float, beaten: float | None) -> Verdict:
    """Judge log odds by their size, and by the share of wrong pairs that do worse where that is known."""
    if log_odds > (STRONG_LOG_ODDS if beaten is None else FAINT_LOG_ODDS) and (
        beaten is None or beaten >= 1 - UNUSUAL_SHARE
    ):
        return "supports"
    unusual = beaten is None or beaten <= UNUSUAL_SHARE
    return "opposes" if log_odds < -(FAINT_LOG_ODDS if unusual else STRONG_LOG_ODDS) else "neutral"
