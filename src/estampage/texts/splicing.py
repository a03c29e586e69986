"""Put the inscriptions of pieces that lie together into one transcription, across the seams."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, permutations, takewhile, zip_longest

import numpy as np

from estampage.spelling import word_key
from estampage.texts.corpus import Box
from estampage.texts.language import NEXT, Language
from estampage.texts.order import find_inscriptions
from estampage.texts.transcription import GAP, State, is_crack_note, parse_inscription

SEAM = "｜"
LEAST_BY_TEXT = 1.0
"""The log odds at which two inscriptions that have no boxes are taken for one."""
_RESTORING = ("［］", "〔〕", "【】", "[]")
_WITHOUT_RESTORING = str.maketrans("", "", "".join(_RESTORING))


@dataclass(frozen=True, eq=False)
class PieceSign:
    """A sign, lost sign or gap of one piece's text. A machine's reading is `doubtful`."""

    label: str
    state: State
    piece: str
    gloss: str = ""
    box_mm: Box | None = None
    """In the frame that the pieces share."""
    typed: bool = True
    """False for a sign of a draft."""
    completed: bool = False
    """The join supplies it: its halves lie on two pieces, or the other's text has it lost or restored."""
    spelled: str = ""
    """As the scholar typed it, with its gloss. Empty in a draft."""
    punctuation: str = ""
    """What the scholar typed between it and the next sign."""
    brackets: str = "［］"
    """The scholar's way to mark it, if it is restored."""

    @property
    def is_seen(self) -> bool:
        """Whether there is anything of it on the bone."""
        return self.box_mm is not None or self.state in ("read", "doubtful", "crack")

    @property
    def written(self) -> str:
        """Write it with its gloss and doubt, but without brackets or punctuation."""
        label = f" {self.label} " if self.label.isascii() else self.label
        label += f"（{self.gloss}）" if self.gloss else ""
        return self.spelled or label + "?" * (self.state == "doubtful")


Signs = list[PieceSign]


def piece_signs(text: str, piece: str, boxes_mm: Mapping[int, Box], *, typed: bool) -> Signs:
    """Parse an inscription of one piece. `boxes_mm` are by the places of the signs."""
    parsed, signs = parse_inscription(text).signs, []
    brackets = next((pair for pair in _RESTORING if pair[0] in text), _RESTORING[0])
    for place, (sign, following) in enumerate(zip_longest(parsed, parsed[1:])):
        own = PieceSign(sign.label, sign.state, piece, sign.gloss, boxes_mm.get(place), typed)
        if typed:
            parts = text[sign.start : sign.end], text[sign.end : following.start if following else None]
            spelled, punctuation = (part.translate(_WITHOUT_RESTORING) for part in parts)
            own = replace(own, spelled=spelled, punctuation=punctuation, brackets=brackets)
        signs.append(own)
    return signs


def spliced_parts(signs: Sequence[PieceSign]) -> Iterator[tuple[str, bool]]:
    """Write signs in a row, with `｜` at each seam. Each part comes with whether the join completes it."""
    for place, sign in enumerate(signs):
        before, after = signs[max(place - 1, 0)], signs[min(place + 1, len(signs) - 1)]
        if sign.state != "crack":
            yield SEAM * (sign.piece != before.piece), False
        elif (before.state != "crack" or before.piece != sign.piece) and not before.punctuation[
            -1:
        ].isspace():
            yield "\N{IDEOGRAPHIC SPACE}", False
        opens, closes = (
            sign.state == "restored"
            and (other is sign or (other.state, other.piece) != (sign.state, sign.piece))
            for other in (before, after)
        )
        yield sign.brackets[0] * opens, False
        yield sign.written, sign.completed
        yield sign.brackets[1] * closes + sign.punctuation, False


def spliced_text(signs: Sequence[PieceSign]) -> str:
    """Write the signs in a row, with `｜` at each seam and `⟦⟧` around each completed sign."""
    return "".join(f"⟦{text}⟧" if completed else text for text, completed in spliced_parts(signs)).strip()


def splice(lines: Sequence[Signs], language: Language, *, by_text: bool = True) -> list[Signs]:
    """The pieces' inscriptions, with those that run on from one piece to another made one.

    The order network reads all the boxes as one bone, and only its steps from piece to piece are taken, so
    each piece's own order stays. `by_text` also joins inscriptions that have no boxes, where the words fit.
    Crack numbers and notes take no part: they follow the sentence that their own has become part of.
    """
    alone = [line for line in lines if is_crack_note(sign.label for sign in line if sign.is_seen)]
    parted = [_apart_from_cracks(line) for line in lines if line not in alone]
    lines = _with_halves_united([sentence for sentence, _ in parted])
    cracks = {line[-1]: own for line, (_, own) in zip(lines, parted, strict=True)}
    links = _links_by_place(lines, language)
    if by_text:
        links += _links_by_text(lines, links, language)
    runs, own_next = _cut(lines, {first for first, _ in links}, {second for _, second in links})
    run_of = {sign: place for place, run in enumerate(runs) for sign in run}
    chains = {place: [place] for place in range(len(runs))}
    for first, second in [*((run_of[a], run_of[b]) for a, b in links), *own_next]:
        if (one := chains[first]) is not (other := chains[second]):
            one += other
            chains.update(dict.fromkeys(other, one))
    spliced = []
    for chain in {id(chain): chain for chain in chains.values()}.values():
        signs = runs[chain[0]]
        for place in chain[1:]:
            signs = _meet(signs, runs[place])
        spliced.append(signs + [sign for place in chain for sign in cracks.get(runs[place][-1], ())])
    return [signs for signs in spliced if any(sign.state != "gap" for sign in signs)] + alone


def _apart_from_cracks(line: Signs) -> tuple[Signs, Signs]:
    """Part an inscription into its sentence and the crack numbers that were typed after it."""
    first = next((place for place, sign in enumerate(line) if place and sign.state == "crack"), len(line))
    return line[:first], line[first:]


def fit(first: PieceSign, second: PieceSign, language: Language) -> float:
    """The log of how much likelier than chance the second is after the first; 0 if either is lost."""
    if "lost" in (first.state, second.state):
        return 0.0
    ends = language.ends([first.label, second.label])
    return float(language.affinity[NEXT, ends[0, 1], ends[1, 0]])


def _unit_mm(signs: Signs) -> float:
    return float(np.median([max(box[2] - box[0], box[3] - box[1]) for sign in signs if (box := sign.box_mm)]))


def _with_halves_united(lines: Sequence[Signs]) -> list[Signs]:
    """Of a sign that the break runs through, the better half stands for both; the other becomes a gap."""
    placed = [sign for line in lines for sign in line if sign.box_mm]
    unit, changed = _unit_mm(placed) if placed else 0, dict[PieceSign, PieceSign]()
    for one, other in combinations(sorted(placed, key=lambda sign: sign.state == "lost"), 2):
        if one.piece == other.piece or one in changed or other in changed:
            continue
        if other.state == "lost" or word_key(one.label) == word_key(other.label):
            corners = np.reshape([one.box_mm, other.box_mm], (4, 2))
            size, sizes = np.ptp(corners, axis=0), corners[1::2] - corners[::2]
            if (size < np.multiply((1.0, 1.35), unit)).all() and (
                size - sizes.sum(axis=0) < 0.3 * unit
            ).all():
                changed[one] = replace(
                    one, box_mm=(*corners.min(axis=0), *corners.max(axis=0)), completed=True
                )
                changed[other] = PieceSign(GAP, "gap", other.piece, typed=other.typed)
    return [[changed.get(sign, sign) for sign in line] for line in lines]


def _links_by_place(lines: Sequence[Signs], language: Language) -> list[tuple[PieceSign, PieceSign]]:
    placed = [sign for line in lines for sign in line if sign.box_mm]
    if len({sign.piece for sign in placed}) < 2:
        return []
    unit = _unit_mm(placed)
    # Nothing can come between a sign and one that follows it close below.
    tight = [(a, b) for line in lines for a, b in pairwise(line) if -1 < _drop(a, b) / unit < 0.5]
    ending, starting = {a for a, _ in tight}, {b for _, b in tight}
    boxes, labels = np.array([sign.box_mm for sign in placed]), [sign.label for sign in placed]
    return [
        (a, b)
        for found in find_inscriptions(boxes, labels, language=language)
        for a, b in pairwise(placed[place] for place in found)
        if a.piece != b.piece and a not in ending and b not in starting
    ]


def _drop(first: PieceSign, second: PieceSign) -> float:
    """The space between two signs, if the second stands under the first; else minus infinity."""
    a, b = first.box_mm, second.box_mm
    below = a and b and min(a[2], b[2]) > max(a[0], b[0]) and b[1] + b[3] > a[1] + a[3]
    return b[1] - a[3] if a and b and below else -np.inf


def _links_by_text(
    lines: Sequence[Signs], taken: list[tuple[PieceSign, PieceSign]], language: Language
) -> list[tuple[PieceSign, PieceSign]]:
    """From the end of one inscription to the start of another, the best fit first."""
    seen = [(line, own) for line in lines if (own := [sign for sign in line if sign.is_seen])]
    offers = []
    for (one, ones), (other, others) in permutations(seen, 2):
        first, second = ones[-1], others[0]
        if first.piece != second.piece and not (first.box_mm and second.box_mm):
            tail, head = _unseen(one[::-1])[::-1], _unseen(other)
            restored = _supplied(tail, others, lost=False) + _supplied(head[::-1], ones[::-1], lost=False)
            odds = fit(first, second, language) + bool(tail) + bool(head) + 2 * restored - 1.5
            offers.append((odds, first, second))
    links = list(taken)
    for odds, first, second in sorted(offers, key=lambda offer: -offer[0]):
        if odds >= LEAST_BY_TEXT and all(first is not a and second is not b for a, b in links):
            links.append((first, second))
    return links[len(taken) :]


def _cut(
    lines: Sequence[Signs], leaving: set[PieceSign], entering: set[PieceSign]
) -> tuple[list[Signs], list[tuple[int, int]]]:
    """The lines in runs, cut where a link leaves or enters, and the pairs of runs that were one line."""
    runs: list[Signs] = []
    own_next: list[tuple[int, int]] = []
    for line in lines:
        placed = [place for place, sign in enumerate(line) if sign.box_mm]
        # Unplaced signs go with the placed one that no gap parts them from.
        cuts = [
            next((place for place in range(b, a, -1) if not line[place - 1].is_seen), b)
            for a, b in pairwise(placed)
            if line[a] in leaving or line[b] in entering
        ]
        own_next += pairwise(range(len(runs), len(runs) + len(cuts) + 1))
        runs += [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]
    return runs, own_next


def _unseen(signs: Signs) -> Signs:
    return list(takewhile(lambda sign: not sign.is_seen, signs))


def _supplied(missing: Signs, present: Signs, *, lost: bool = True) -> int:
    """How many of the signs that one text lacks are, in turn, those that the other has."""
    pairs = zip(missing, present, strict=False)
    same = (
        b.is_seen and (word_key(a.label) == word_key(b.label) or (lost and a.state == "lost"))
        for a, b in pairs
    )
    return len(list(takewhile(bool, same)))


def _meet(before: Signs, after: Signs) -> Signs:
    """One run after another. At a seam, what either marks as missing gives way to what the other has."""
    if before[-1].piece == after[0].piece:
        return before + after
    tail, head = _unseen(before[::-1])[::-1], _unseen(after)
    before, after = before[: len(before) - len(tail)], after[len(head) :]
    forward, backward = _supplied(tail, after), _supplied(head[::-1], before[::-1])
    after = [*map(_completed, after[:forward], tail), *after[forward:]]
    kept = len(before) - backward
    before = [*before[:kept], *map(_completed, before[kept:], head[len(head) - backward :])]
    between = []
    if not (forward or backward):  # The break may have taken some signs with it.
        between = max(([sign for sign in own if sign.state != "gap"] for own in (tail, head)), key=len)
        drop_mm = _drop(before[-1], after[0]) if before and after and not between else 0
        if drop_mm > 0 and drop_mm > _unit_mm([before[-1], after[0]]):
            between = [PieceSign(GAP, "gap", before[-1].piece)]
    if before and head and not (between or before[-1].punctuation):  # As the comma of …，賓貞.
        before[-1] = replace(before[-1], punctuation=head[-1].punctuation)
    return before + between + after


def _completed(sign: PieceSign, missing: PieceSign) -> PieceSign:
    """Mark a sign that the other text lacks. It takes that one's punctuation if it has none."""
    return replace(sign, completed=True, punctuation=sign.punctuation or missing.punctuation)
