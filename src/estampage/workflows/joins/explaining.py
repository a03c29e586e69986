"""A join's evidence, in words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from estampage.collection import Scan
from estampage.joins.evidence import KINDS
from estampage.joins.evidence.catalogue import CATALOGUE
from estampage.joins.evidence.edges import EDGES
from estampage.joins.evidence.half_signs import HALF_SIGNS
from estampage.joins.evidence.kind import Evidence, SeamEvidence, Verdict, Wording
from estampage.joins.paper.search import ISN
from estampage.messages import listing, sentences, tr, tr_count, tr_later
from estampage.workflows.joins.join import SMALLEST_CHANCE, SURE, Join

FAINT_LOG_ODDS = 0.3
STRONG_LOG_ODDS = 1.0
UNUSUAL_SHARE = 0.1
"""Evidence is praised only if so few of the best wrong pairs do better by it."""
MOST_REASONS = 3
"""For the join, and as many against it."""

_RIVALS = Evidence(
    tr_later("rivals"),
    Wording(
        tr_later("Few other pieces fit these edges."),
        tr_later("Other pieces fit these edges too."),
        tr_later("These edges have the usual rivals."),
    ),
    is_reason=lambda verdict, slots: verdict == "opposes",
)
_THIRD = Evidence(
    tr_later("third piece"),
    Wording(
        tr_later("{third} fits both."),
        tr_later("It fits ill with other likely joins."),
        tr_later("No third piece confirms it."),
    ),
    telling_log_odds=0.0,
)
_RARITY = Evidence(tr_later("rarity"), lambda *_: tr("How rarely two pieces of such a collection join."))
_CALIBRATION = Evidence(
    tr_later("calibration"), lambda *_: tr("What such evidence is worth, going by pieces that cannot join.")
)
_WITHOUT_VERDICT = (ISN, _RARITY, _CALIBRATION)


@dataclass(frozen=True, eq=False)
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
    is_reason: bool = False
    """Whether it is among the few that a scholar would give. The others are folded away."""
    pictures: tuple[np.ndarray, ...] = ()
    """Grey pictures of what it speaks of."""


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
    if one_in(chance) < 2:
        return tr("Most wrong pairs fit as well.")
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
    """List the findings that bear on a join, the reasons first. Their log odds add up to its score."""
    slots = {**join.measures, **join.details, "third": join.third}
    kinds = (*KINDS, _RIVALS, _THIRD, *_WITHOUT_VERDICT)
    findings = [finding for kind in kinds for finding in _findings_of(kind, join, slots)]
    findings.sort(key=lambda one: (one.verdict == "neutral", -abs(one.log_odds)))
    support, objections = (
        [one for one in findings if one.is_reason and one.verdict == verdict][:MOST_REASONS]
        for verdict in ("supports", "opposes")
    )
    # With nothing else for it, the reader should learn that a pair has only a common fit.
    common_fit = [one for one in findings if one.kind == EDGES.name and one.verdict == "neutral"]
    chosen = (support or common_fit) + objections
    return chosen + [replace(one, is_reason=False) for one in findings if one not in chosen]


def reasons(join: Join) -> list[Finding]:
    """List the few findings that a scholar would give for a join, and then those against it."""
    return [finding for finding in explain(join) if finding.is_reason]


def reason_words(join: Join) -> list[tuple[str, str]]:
    """Write the reasons as up to two paragraphs, each with its heading: for the join, and against it."""
    headings = {"supports": tr("For the join: "), "neutral": "", "opposes": tr("Against it: ")}
    grouped = groupby(reasons(join), key=lambda one: one.verdict)
    return [(headings[verdict], sentences(one.words for one in own)) for verdict, own in grouped]


def _findings_of(kind: Evidence, join: Join, slots: Mapping[str, Any]) -> Iterator[Finding]:
    """Yield what one kind says, if anything. Each property speaks for itself, since they may disagree."""
    log_odds, beaten, name = join.evidence.get(kind.name), join.beaten.get(kind.name), kind.name
    if log_odds is None or not (log_odds or kind in _WITHOUT_VERDICT):
        return
    if kind is CATALOGUE and join.traits:
        for match in join.traits:
            verdict = _verdict(match.log_odds, None, FAINT_LOG_ODDS) if match.is_clear else "neutral"
            yield Finding(name, tr(name), match.sentence, match.log_odds, verdict, is_reason=True)
        return
    verdict = _verdict(log_odds, beaten, kind.telling_log_odds)
    if kind in _WITHOUT_VERDICT or (kind is _THIRD and verdict == "supports" and not join.third):
        verdict = "neutral"
    elif isinstance(kind, SeamEvidence) and kind.ceiling and kind.ceiling(slots) < 0:
        verdict = "opposes"
    pictures = tuple(sign.picture for sign in join.completed_signs if kind is HALF_SIGNS)
    words, is_reason = kind.wording(verdict, slots), kind.is_reason(verdict, slots)
    yield Finding(name, tr(name), words, log_odds, verdict, beaten, is_reason, pictures)


def _verdict(log_odds: float, beaten: float | None, telling_log_odds: float) -> Verdict:
    """Judge log odds by their size, and by the share of wrong pairs that do worse where that is known."""
    if log_odds > (telling_log_odds if beaten is None else FAINT_LOG_ODDS) and (
        beaten is None or beaten >= 1 - UNUSUAL_SHARE
    ):
        return "supports"
    unusual = beaten is None or beaten <= UNUSUAL_SHARE
    return "opposes" if log_odds < -(FAINT_LOG_ODDS if unusual else STRONG_LOG_ODDS) else "neutral"
