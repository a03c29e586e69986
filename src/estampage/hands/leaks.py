"""Work out from the columns and file names which samples plainly share a writer, a bone or a sign."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from estampage.errors import EstampageError
from estampage.hands.design import Design, codes, lies_within, mixed
from estampage.hands.samples import Samples, common_signs
from estampage.messages import enumeration, tr, tr_later
from estampage.names import fold

MIN_IN_GROUP = 5
MAX_GROUPS = 200
FEW_SIGNS = 4
EVEN_WITHIN = 0.05
NAME_START = tr_later("start of the file name")
NAME_PART = tr_later("part {number} of the file name")
_OWN_COLUMNS = (
    tr_later("bone"),
    tr_later("whole bone"),
    tr_later("book"),
    tr_later("side"),
    tr_later("medium"),
    tr_later("sign"),
    tr_later("subfolder"),
)

# Words in a heading, folded. English ones count as whole words, Chinese ones wherever they stand.
_KINDS = {
    "writer": "writer carver scribe engraver author person participant subject volunteer drawer copyist"
    " 书写者 书写人 书手 写手 刻手 契刻者 作者 被试 姓名",
    "bone": "bone fragment shell tablet rubbing plate page sheet text inscription document subfolder"
    " 片号 骨号 著录号 拓片 甲骨",
    "sign": "sign character char glyph letter grapheme label 字头 单字 字形 释字 字符",
}
_FILLER = {"id", "no", "nr", "number", "name", "code", "source", "whole", "of", "the", "s"}
_HANDEDNESS = re.compile(r"left|right|handed|sinistr|dextr|左|右|^(l|r|lh|rh)$")


def kind_of(heading: str) -> str | None:
    """`writer`, `bone` or `sign`, if that is what a column with this heading names."""
    folded = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    words = {word.removesuffix("s") for word in re.findall("[a-z]+", folded) if word not in _FILLER}
    for kind, listed in _KINDS.items():
        if any(words == {word} if word.isascii() else word in folded for word in listed.split()):
            return kind
    return {"id": "bone", "字": "sign"}.get(folded)


def shown_column(name: str) -> str:
    """A column as people read it. A collection's, and those from file names, are not the user's words."""
    if part := re.fullmatch(NAME_PART.format(number=r"(\d+)"), name):
        return tr(NAME_PART, number=part[1])
    return tr(name) if name in (NAME_START, *_OWN_COLUMNS) else name


def is_handedness(by: str, groups: Sequence[str]) -> bool:
    return any(_HANDEDNESS.search(fold(text)) for text in (by, *groups))


def plan(samples: Samples, by: str, hold_out: Sequence[str] = ()) -> Design:
    """The groups of column `by`, with `hold_out` and every other column that would leak held out.

    Writers, bones and, as a rule, signs are held out. If `hold_out` is empty, so is any column whose
    values each fall in one group and, for want of a writer or a bone, what the file names share.
    """
    groups, labels = _groups(samples, by)
    if by in hold_out:
        raise EstampageError(
            tr("{column} is what is compared, so it cannot be held out too.", column=shown_column(by))
        )
    held_out = {}
    for name, values in samples.columns.items():
        units, kind = codes(values), kind_of(name)
        per_group = _values_per_group(units, labels)
        if name == by or (name not in hold_out and units.max() + 1 in (1, len(units))):
            continue
        confined = lies_within(units, labels)
        # A bone has but one carver, and a writer's number and name are one thing.
        implied = per_group.max() == 1 and kind_of(by) in (kind, "bone")
        leaky = not implied and (kind in ("writer", "bone") or (kind == "sign" and confined))
        if (name in hold_out or leaky) and per_group.min() < 2:
            raise EstampageError(
                tr(
                    "All samples of {by} {group} have the same {column}, so a difference could be that "
                    "{column}'s alone. Give each group two or more, or compare by {column}.",
                    by=shown_column(by),
                    group=groups[per_group.argmin()],
                    column=shown_column(name),
                )
            )
        guessed = not hold_out and confined and _is_grouping(units, labels)
        signs = kind == "sign" and per_group.min() > 1 and not _few_and_even(units, labels)
        if name in hold_out or leaky or guessed or signs:
            held_out[name] = units
    if not hold_out and all(kind_of(name) == "sign" for name in held_out):
        known = [codes(values) for name, values in samples.columns.items() if kind_of(name) == "sign"]
        known = [units for units in known if units.max() > 0]
        held_out |= _from_names(samples.names, labels, known)
    return Design(groups, labels, held_out)


def sign_column(references: Samples, unknowns: Samples, by: str | None) -> str | None:
    """The column of signs, if samples can fairly be set against the usual form of their sign.

    They cannot if most signs are rare or belong to one group, or if an unknown's sign is not among them.
    """
    for name, signs in references.columns.items():
        if name != by and kind_of(name) == "sign":
            common = common_signs(signs)
            shared = mixed(codes(signs), codes(references.column(by))) & np.isin(signs, list(common))
            if len(common) > 1 and shared.mean() > 0.5 and common >= set(unknowns.column(name)):
                return name
    return None


def witnesses(samples: Samples) -> np.ndarray:
    """Number unlabelled samples so that those of one writer or bone share a number."""
    sources = [
        codes(values) for name, values in samples.columns.items() if kind_of(name) in ("writer", "bone")
    ]
    sources = sources or list(_from_names(samples.names, np.zeros(len(samples), int), []).values())
    return min(sources, key=np.max, default=np.arange(len(samples)))


def _groups(samples: Samples, by: str) -> tuple[tuple[str, ...], np.ndarray]:
    names, labels, sizes = np.unique(samples.column(by), return_inverse=True, return_counts=True)
    groups = tuple(names.tolist())
    if not groups:
        raise EstampageError(
            tr("No sample has a {column}. A comparison needs at least two groups.", column=shown_column(by))
        )
    if len(groups) == 1:
        raise EstampageError(
            tr(
                "Every sample has {column} {group}. A comparison needs at least two groups, not a single "
                "group.",
                column=shown_column(by),
                group=groups[0],
            )
        )
    if few := [f"{group} ({size})" for group, size in zip(groups, sizes, strict=True) if size < MIN_IN_GROUP]:
        raise EstampageError(
            tr(
                "Too few samples: each {column} needs at least {least} different pictures. These have "
                "fewer: {groups}.",
                column=shown_column(by),
                least=MIN_IN_GROUP,
                groups=enumeration(few[:5] + ["…"] * (len(few) > 5)),
            )
        )
    if len(groups) > MAX_GROUPS:
        raise EstampageError(
            tr(
                "{column} has {count} groups; the limit is {limit}.",
                column=shown_column(by),
                count=len(groups),
                limit=MAX_GROUPS,
            )
        )
    return groups, labels


def _values_per_group(units: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(labels * len(units) + units) // len(units))


def _few_and_even(signs: np.ndarray, labels: np.ndarray) -> bool:
    """Signs that all groups wrote equally cannot leak, and two or three teach too little about another."""
    if signs.max() >= FEW_SIGNS:
        return False
    shares = [np.eye(FEW_SIGNS)[signs[labels == group]].mean(axis=0) for group in range(labels.max() + 1)]
    return bool(np.ptp(shares, axis=0).max() <= EVEN_WITHIN)


def _is_grouping(units: np.ndarray, labels: np.ndarray) -> bool:
    """Whether most samples share their value with another, and every group has several values."""
    shared = np.bincount(units)[units] > 1
    return bool(shared.mean() > 0.5 and units.max() > 1 and _values_per_group(units, labels).min() > 1)


def _from_names(names: Sequence[str], labels: np.ndarray, known: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Groupings in the file names that are not `known` already.

    One is the shortest start that groups them: `anna` of `anna07`, `h05554` of `h05554-2`. Others are
    later parts whose values each fall in one group: the 7 of `sign3_w7`.
    """
    parts = [re.findall(r"\d+|[^\W\d_]+", PurePath(name).stem) for name in names]
    found: dict[str, np.ndarray] = {}

    def is_new(units: np.ndarray) -> bool:
        covered = any(lies_within(units, other) for other in (*known, *found.values()))
        return not covered and _is_grouping(units, labels)

    for at in range(max(map(len, parts))):
        start = codes([" ".join(words[: at + 1]) for words in parts])
        part = codes(["".join(words[at : at + 1]) for words in parts])
        if NAME_START not in found and is_new(start):
            found[NAME_START] = start
        elif labels.any() and lies_within(part, labels) and is_new(part):
            found[NAME_PART.format(number=at + 1)] = part
    return found
