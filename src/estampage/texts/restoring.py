"""Propose the signs that an inscription has lost, and say on what grounds.

The shipped bigram model gives a first guess. Parallels refine it, each longer agreement more than the last.
Then the bone's other inscriptions and the calendar have their say.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from estampage.spelling import codes_of
from estampage.texts.corpus import GAP_CODE, LOST_CODE, Corpus
from estampage.texts.formula import BRANCHES, CYCLE, NEGATIVES, STEMS, day_number
from estampage.texts.language import EDGE, NEXT, NEXT_BUT_ONE, Language

GroundName = Literal["parallel", "mirror", "repeat", "cycle", "series", "usage"]

REACH = 5
"""How many signs on each side of a lost one are compared."""
LIKELY = 0.5
"""A proposal of this probability is written into the text, and informs the next."""
LONGEST_FILL = 6
"""The most signs that are proposed at each end of a gap."""
ALTERNATIVES = 3
DOUBT_OF_PARALLELS = 12.0
"""Each different sign that parallels offer leaves the shorter context the weight of so many of them, if they
agree in one sign; half as many if in two, and so on."""
SAME_WITNESSES = 0.5
"""What a longer context counts for if it has all the parallels of the shorter."""
TRUST_IN_OWN_BONE = (0.0, 0.15, 0.35, 0.55, 0.7)
"""The probability that a sign repeats another inscription of its bone, by how many signs around it do."""
ELSEWHERE_ON_BONE = 2.5
"""How much likelier a sign is for standing anywhere on the bone."""
SOFTENING = 0.95
"""The power to which probabilities are raised, since the grounds partly repeat each other."""
NO_SUCH_DAY = 0.02
_DAYS_APART = np.abs((np.arange(CYCLE)[:, None] - np.arange(CYCLE) + CYCLE // 2) % CYCLE - CYCLE // 2)
_NEAR_DAYS = np.where(_DAYS_APART == 0, 12, 0.4 + 4 * np.exp(-_DAYS_APART / 5))
"""How likely each day is on a bone that has another."""
_NEXT_WEEKS = np.select([_DAYS_APART == 0, _DAYS_APART == 10, _DAYS_APART == 20], [0.3, 3, 1.2], 1)
"""The same for the last day of a ten-day week, in a series of questions about the next one (卜旬)."""

_STEMS, _BRANCHES = codes_of(STEMS), codes_of(BRANCHES)
_CRACKING, _ASKING, _WEEK = codes_of("卜貞旬")
_MIRRORING = frozenset(codes_of(NEGATIVES + "其"))
_NEGATIVES = frozenset(codes_of(NEGATIVES))
_UNSEEN = (LOST_CODE, GAP_CODE)
_LINE_END = -1


class Ground(NamedTuple):
    """One reason for a proposal, and the line of the corpus that it cites, if any."""

    name: GroundName
    line: int = -1


class Candidate(NamedTuple):
    word: int
    probability: float


@dataclass(frozen=True)
class Proposal:
    """What may have stood at one `place` of a line: for a lost sign, or as one of those in a gap."""

    place: int
    candidates: tuple[Candidate, ...]
    """The likeliest first."""
    grounds: tuple[Ground, ...]
    """For the first candidate."""
    offset: int = 0
    """In a gap: 1, 2, … after the sign before it, or -1, -2, … before the sign after it."""


class Restorer:
    """Proposes signs for the lines of one bone, from a corpus that holds them."""

    def __init__(
        self,
        corpus: Corpus,
        own_pieces: Sequence[int],
        language: Language,
        ignored_pieces: Sequence[int] = (),
    ) -> None:
        self._corpus, self._language, self._words = corpus, language, corpus.words[1]
        own = [line for piece in own_pieces for line in corpus.lines_of(piece)]
        self._own = {line: self._sentence(line) for line in own if corpus.lines["searched"][line]}
        # An editor's restoration is no witness, and neither is a machine's unsure reading.
        witnesses = corpus.lines["searched"] & ~np.isin(corpus.piece_of_line, ignored_pieces)
        witnesses[own] = False
        self._witnessed = (
            witnesses[corpus.line_of_sign] & (corpus.signs["belief"] > LIKELY) & corpus.in_sentence
        )
        self._places: dict[int, np.ndarray] = {}

    def propose(self, line: int) -> list[Proposal]:
        """Propose a sign for each lost one, and the likely signs at each end of each gap."""
        words, proposals = list(self._own.get(line, ())), []
        if all(word in _UNSEEN for word in words):
            return []
        for place in (place for place, word in enumerate(words) if word == LOST_CODE):
            proposals.append(proposal := Proposal(place, *self._at(line, words, place)))
            if proposal.candidates[0].probability >= LIKELY:
                words[place] = proposal.candidates[0].word
        for place in (place for place, word in enumerate(words) if word == GAP_CODE):
            onward = list(self._fill(line, self._own[line], place, 1))
            known = {one.candidates[0].word for one in onward}
            for one in self._fill(line, self._own[line], place, -1):
                if one.candidates[0].word in known:
                    break
                onward.append(one)
            proposals += onward
        return sorted(proposals, key=lambda one: (one.place, one.offset < 0, one.offset))

    def _fill(self, line: int, words: list[int], gap: int, step: int) -> Iterator[Proposal]:
        """Read into a gap from one side, for as long as all that is proposed is likely together."""
        before, after, sure = words[:gap], words[gap + 1 :], 1.0
        beside, beyond = (before[-1:], after[:1]) if step > 0 else (after[:1], before[-1:])
        for count in range(1, LONGEST_FILL + 1 if beside and beside != [LOST_CODE] else 0):
            slot = [LOST_CODE, GAP_CODE][::step]
            candidates, grounds = self._at(
                line, [*before, *slot, *after], len(before) + (step < 0), in_gap=True
            )
            best = candidates[0]
            if best.probability * sure < LIKELY or [best.word] == beyond or grounds[0].name == "usage":
                return
            candidates = tuple(Candidate(one.word, one.probability * sure) for one in candidates)
            yield Proposal(gap, candidates, grounds, step * count)
            sure = candidates[0].probability
            before, after = ([*before, best.word], after) if step > 0 else (before, [best.word, *after])

    def _at(
        self, line: int, words: list[int], place: int, *, in_gap: bool = False
    ) -> tuple[tuple[Candidate, ...], tuple[Ground, ...]]:
        """Weigh every sign for one place. Returns the likeliest, and the grounds of the first."""
        context, cited = _context(words, place), defaultdict[int, list[Ground]](list)
        odds = bigram_odds(self._language, words, place)
        parallels = self._weigh_parallels(odds, context, in_gap)
        for word in {word for own in self._own.values() for word in own} - {*words} & odds.keys():
            odds[word] *= ELSEWHERE_ON_BONE
        _normalise(odds)
        if days := self._weigh_days(line, words, place):
            for word, (weight, ground) in days.items():
                odds[word] *= weight
                cited[word] += [ground] if ground else []
        elif echo := self._echo(line, words, place):
            word, agreeing, ground = echo
            _mix(odds, {word: 1}, TRUST_IN_OWN_BONE[min(agreeing, len(TRUST_IN_OWN_BONE) - 1)])
            cited[word].append(ground)
        _normalise(odds, SOFTENING)
        best = sorted((word for word in odds if word > 0), key=lambda word: -odds[word])[:ALTERNATIVES]
        grounds = (*cited[best[0]], *parallels.get(best[0], ())) or (Ground("usage"),)
        return tuple(Candidate(word, float(odds[word])) for word in best), grounds

    def _weigh_parallels(
        self, odds: dict[int, float], context: list[tuple[int, int]], in_gap: bool
    ) -> dict[int, list[Ground]]:
        """Mix into `odds` what other bones have there, in ever longer contexts. Returns who has each sign."""
        corpus, cited = self._corpus, dict[int, list[Ground]]()
        if not (legible := [one for one in context if one[1] != _LINE_END]):
            return cited
        # Parallels are known by where they have the nearest legible sign.
        reach, anchors = legible[0][0], self._places_of(legible[0][1])
        offered = self._word_near(anchors, -reach)
        is_seen = self._witnessed[(anchors - reach).clip(0, len(self._words) - 1)]
        # Where parallels end, a gap may be the start of another inscription.
        agree, count, agreeing = np.where(offered == _LINE_END, in_gap, is_seen), 0, 0
        for offset, word in context:
            kept = agree & (self._word_near(anchors, offset - reach) == word)
            if not kept.any():
                continue
            anchors, offered, agree = anchors[kept], offered[kept], kept[kept]
            found, firsts, counts = np.unique(offered, return_index=True, return_counts=True)
            shares = dict(zip(found.tolist(), (counts / len(offered)).tolist(), strict=True))
            agreeing += word != _LINE_END
            weight = len(offered) / (len(offered) + DOUBT_OF_PARALLELS * len(found) / max(agreeing, 1))
            _mix(odds, shares, weight * (SAME_WITNESSES if len(offered) == count else 1))
            count = len(offered)
            for one, line in zip(shares, corpus.line_of_sign[anchors[firsts]].tolist(), strict=True):
                is_telling = shares[one] >= 0.3 and (agreeing > 1 or count < 10)
                cited[one] = [Ground("parallel", line)] if is_telling else []
        return cited

    def _echo(self, line: int, words: list[int], place: int) -> tuple[int, int, Ground] | None:
        """Find the sign that the bone's likest other inscription has there, negations aside.

        Returns it, how many signs around it agree, and the ground.
        """
        plain = [word for word in words if word not in _MIRRORING]
        context = _context(plain, sum(word not in _MIRRORING for word in words[:place]))
        best: tuple[int, int, Ground] | None = None
        for other, own in self._own.items():
            is_mirrored = _NEGATIVES.isdisjoint(own) != _NEGATIVES.isdisjoint(words)
            own = [word for word in own if word not in _MIRRORING] if other != line else []
            for at, word in enumerate(own):
                around = dict(_context(own, at))
                seen = [(around[offset] == one, one) for offset, one in context if offset in around]
                agreeing = sum(1 if same else -(one != _LINE_END) for same, one in seen)
                is_near = any(around.get(offset) == one != _LINE_END for offset, one in context[:2])
                if word not in _UNSEEN and is_near and agreeing > (best[1] if best else 0):
                    best = word, agreeing, Ground("mirror" if is_mirrored else "repeat", other)
        return best

    def _weigh_days(self, line: int, words: list[int], place: int) -> dict[int, tuple[float, Ground | None]]:
        """Weigh the stems or the branches for a place that is half of a date; none for any other place."""
        before, after = words[place - 1] if place else _LINE_END, [*words[place + 1 :], _LINE_END, _LINE_END]
        opening = after[0] == LOST_CODE and after[1] in (_CRACKING, _ASKING)
        if after[0] in _BRANCHES or (place == 0 and opening):
            signs, other, halves = _STEMS, after[0], _BRANCHES
        elif (before in _STEMS and (place > 1 or after[0] != _ASKING or _WEEK in words)) or (
            place == 1 and before == LOST_CODE and after[0] in (_CRACKING, _ASKING)
        ):
            signs, other, halves = _BRANCHES, before, _STEMS
        else:
            return {}
        days, lines = np.arange(CYCLE), self._corpus.lines
        possible = days % len(halves) == halves.index(other) if other in halves else days >= 0
        is_series = place < 2 and _WEEK in words
        weights = np.where(days % 10 == 9, 1, NO_SUCH_DAY) if is_series else np.ones(CYCLE)
        dated = {
            int(day_number(lines["stem"][one], lines["branch"][one])): one
            for one in self._own
            if min(lines["stem"][one], lines["branch"][one]) >= 0 and (one != line or place > 1)
        }
        if dated:
            table = (_NEXT_WEEKS if is_series else _NEAR_DAYS)[list(dated)]
            weights = weights * (table.prod(axis=0) if is_series else table.mean(axis=0))
        weights, weighed = weights * possible / weights[possible].max(), {}
        for number, sign in enumerate(signs):
            day = int((weights * (days % len(signs) == number)).argmax())
            nearest = min(dated, key=lambda one: _DAYS_APART[day, one], default=None)
            cited = dated[nearest] if nearest is not None and _DAYS_APART[day, nearest] <= 10 else -1
            weight = float(weights[day]) if day % len(signs) == number else 0.0
            ground = Ground("series" if is_series else "cycle", cited) if weight else None
            weighed[sign] = weight / weights[possible].mean() + NO_SUCH_DAY, ground
        return weighed

    def _sentence(self, line: int) -> list[int]:
        first, after = self._corpus.first_signs[line : line + 2]
        return list(self._words[first : after - self._corpus.lines["cracks"][line]].tolist())

    def _places_of(self, word: int) -> np.ndarray:
        if word not in self._places:
            self._places[word] = np.flatnonzero((self._words == word) & self._witnessed)
        return self._places[word]

    def _word_near(self, places: np.ndarray, offset: int) -> np.ndarray:
        """Give the word at an offset from each place, or `_LINE_END` beyond its sentence."""
        corpus, near = self._corpus, (places + offset).clip(0, len(self._words) - 1)
        within = (corpus.line_of_sign[near] == corpus.line_of_sign[places]) & (near == places + offset)
        return np.where(within & corpus.in_sentence[near], self._words[near], _LINE_END)


def bigram_odds(language: Language, words: Sequence[int], place: int) -> dict[int, float]:
    """Give each word's probability at a place from its two neighbours, or from the next but one."""
    log_odds = np.log(language.shares)
    for offset, word in _context(words, place):
        is_first = abs(offset) == 1 or (abs(offset) == 2 and words[place + offset // 2] == LOST_CODE)
        if is_first:
            table = language.affinity[NEXT if abs(offset) == 1 else NEXT_BUT_ONE]
            neighbour = EDGE if word == _LINE_END else language.ids_of_codes(np.array([word]))[0]
            log_odds = log_odds + (table[neighbour] if offset < 0 else table[:, neighbour])
    shares = np.exp(log_odds) / np.exp(log_odds).sum()
    odds = defaultdict(float, zip(language.codes.tolist(), shares[EDGE + 1 :].tolist(), strict=True))
    odds[0] = float(shares[: EDGE + 1].sum())  # Signs that the model does not know.
    return odds


def _context(words: Sequence[int], place: int) -> list[tuple[int, int]]:
    """List the (offset, word) of the legible signs and line ends near a place, nearest first, up to a gap."""
    sides: list[list[tuple[int, int]]] = [[], []]
    for side, step in zip(sides, (-1, 1), strict=True):
        for offset in range(step, step * (REACH + 1), step):
            word = words[place + offset] if 0 <= place + offset < len(words) else _LINE_END
            side += [(offset, word)] * (word not in _UNSEEN)
            if word in (GAP_CODE, _LINE_END):
                break
    nearest = (one for pair in zip_longest(*sides) for one in pair if one)
    return sorted(nearest, key=lambda one: (abs(one[0]), one[1] == _LINE_END))


def _mix(odds: dict[int, float], shares: dict[int, float], weight: float) -> None:
    """Give `shares` that weight in the probabilities `odds`."""
    for word in odds:
        odds[word] *= 1 - weight
    for word, share in shares.items():
        odds[word] += weight * share


def _normalise(odds: dict[int, float], power: float = 1) -> None:
    raised = np.fromiter(odds.values(), float) ** power
    odds.update(zip(odds, (raised / raised.sum()).tolist(), strict=True))
