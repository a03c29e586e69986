"""Putting the cues behind an estimate into a scholar's words."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from estampage.messages import tr, tr_later
from estampage.properties.clues import Reason, Writing
from estampage.properties.dating.cues import Cue
from estampage.properties.dating.forms import FORM_NAMES
from estampage.properties.dating.groups import DIVINERS, GROUPS
from estampage.properties.dating.model import group_probabilities, load_dating
from estampage.properties.dating.wording import BRANCHES, NUMERALS, STEMS
from estampage.spelling import sign_key

MOST_FOR, MOST_AGAINST = 4, 2
LEAST_LOG_ODDS = 0.25
_FOR, _AGAINST = tr_later("For: {cue}."), tr_later("Against: {cue}, as in {other}.")
_DIVINERS = {sign_key(name) for names in DIVINERS.values() for name in names.split()} - {"王"}
_COMMONPLACE = STEMS | BRANCHES | NUMERALS | {"卜"}
"""Every group writes these. Their weights only offset those of the phrases around them."""
_ANCESTOR = re.compile("[父母兄且匕大小中上武康南][甲乙丙丁戊己庚辛壬癸]")


def dating_reasons(writing: Writing, groups: Sequence[str], name_of: Callable[[str], str]) -> list[Reason]:
    """Give the strongest reasons that a piece is of one of some script groups, and then against it.

    `name_of` names the answer that each other script group stands for.
    """
    if (probabilities := group_probabilities(writing)) is None:
        return []
    names = np.array([name_of(group) for group in GROUPS])
    chosen = np.isin(GROUPS, groups)

    def log_odds(shares: np.ndarray) -> float:
        return float(np.log(shares[chosen].sum() / shares[~chosen].sum()))

    reasons = []
    for cue in load_dating().cues(writing):
        if cue.kind == "wording" and set(cue.subject) <= _COMMONPLACE:
            continue
        if (
            abs(weight := log_odds(probabilities) - log_odds(probabilities / np.exp(cue.scores)))
            >= LEAST_LOG_ODDS
        ):
            other = names[np.where(chosen, 0, probabilities * np.exp(cue.scores)).argmax()]
            words = tr(_FOR if weight > 0 else _AGAINST, cue=_cue_words(cue), other=other)
            reasons.append(Reason(words, round(weight, 2), cue.excerpts))
    reasons.sort(key=lambda one: -abs(one.log_odds))
    for_it, against = ([one for one in reasons if sign * one.log_odds > 0] for sign in (1, -1))
    return for_it[:MOST_FOR] + against[:MOST_AGAINST]


def _cue_words(cue: Cue) -> str:
    """Name a cue, as a phrase."""
    if cue.kind == "form":
        return tr(FORM_NAMES[cue.form], sign=cue.subject)
    if cue.kind == "size":
        return tr("signs about {height} mm high", height=cue.subject)
    if cue.kind == "cut":
        return tr("the cut of the strokes")
    key = sign_key(cue.subject)
    if (named := re.fullmatch("卜?(.)贞|卜(.)", key)) and (named[1] or named[2]) in _DIVINERS:
        return tr("the diviner in {phrase}", phrase=cue.subject)
    if _ANCESTOR.search(key):
        return tr("the ancestor in {phrase}", phrase=cue.subject)
    return tr("the wording {phrase}", phrase=cue.subject)
