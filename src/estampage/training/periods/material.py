"""The dated texts to learn from: real ones and formulas, as typed and as a machine misreads them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from estampage.exchange.tables import read_table
from estampage.names import fold, name_key
from estampage.properties.dating.groups import DIVINERS, GROUPS, PERIOD_OF
from estampage.properties.dating.wording import Line, Word, typed_line, words_of
from estampage.properties.numbers import period_of
from estampage.properties.property import read_value
from estampage.properties.script_group import ScriptGroup
from estampage.signs.classes import load_classes
from estampage.spelling import sign_key
from estampage.texts.transcription import LOST_SIGN, split_inscriptions
from estampage.training.periods.knowledge import APPENDIX, FORMULAS, PLACES, SPELLINGS

FOLDS = 5
FORMULA_SHARE = 0.25
"""The corpus has about this share of the bones of 合集, and so the formulas get it too."""
HUADONG_SHARE = 0.007
MISSED, BROKEN, SPLIT = 0.12, 0.12, 0.12
"""How often a reading misses a sign, cannot read it, or ends an inscription after it."""
BELIEFS = (0.1, 0.2, 0.3, 0.45, 0.65, 0.85, 0.95, 0.98, 0.99, 0.99, 0.99, 0.99, 0.99)
"""Equally common beliefs in the signs that are read on real rubbings."""
_GROUP_OF = {"1": "宾", "2": "出", "4": "历", "5": "黄"}
_DAYS = ["甲乙丙丁戊己庚辛壬癸"[day % 10] + "子丑寅卯辰巳午未申酉戌亥"[day % 12] for day in range(60)]


@dataclass(frozen=True, eq=False)
class Text:
    """One bone's inscriptions, and the probability of each of `GROUPS`."""

    name: str
    """Empty for a formula."""
    lines: Sequence[Line]
    groups: np.ndarray

    @property
    def period(self) -> str:
        return PERIOD_OF[GROUPS[self.groups.argmax()]]

    @property
    def fold(self) -> int:
        """Neighbouring numbers have like texts, so a hundred stays together. Formulas are in no fold."""
        return number_of(self.name) // 100 % FOLDS if self.name else -1


def number_of(name: str) -> int:
    return int(re.sub(r"\D", "", name))


def read_aliases(folder: Path) -> dict[str, str]:
    """Map the key of each other spelling of a sign to the key that the corpus has for it."""
    counts = Counter(
        sign_key(one) for row in read_table(folder / "sentences.csv") for one in row["text"].split()
    )
    rarest_first = sorted(read_table(folder / "readings.csv"), key=lambda row: counts[sign_key(row["label"])])
    pairs = [
        (sign_key(other), sign_key(row["label"])) for row in rarest_first for other in row["also"].split()
    ]
    aliases = {other: key for other, key in pairs if not counts[other]}
    return aliases | {sign_key(other): sign_key(label) for other, label in SPELLINGS.items()}


def read_texts(folder: Path, aliases: Mapping[str, str]) -> list[Text]:
    """Read the corpus and the typed transcriptions. A bone that is in both gives two texts."""
    corpus, typed = defaultdict[str, list[Line]](list), dict[str, list[Line]]()
    for row in read_table(folder / "sentences.csv"):
        labels = (SPELLINGS.get(label, label) for label in row["text"].split())
        # Nobody types OBIMD's own ids for signs, so they count as lost.
        words = (words_of("" if label.isascii() else label, aliases) for label in labels)
        corpus[row["fragment"]].append([word for own in words for word in own])
    for row in read_table(folder / "typed.csv", ("id", "transcription")):
        name = re.sub(r"^合(?=\d)", "合集", re.sub(r"(?<=\d)\D.*", "", row["id"]))
        if period_of(name):  # Those that it files under 花東 are worded like 歷 and 無名.
            typed[name] = [typed_line(text, aliases) for text in split_inscriptions([row["transcription"]])]
    listed, texts = read_listed_groups(folder), []
    for name, lines in [*corpus.items(), *typed.items()]:
        if groups := _groups_by_number(name, lines):
            # The list settles the group within the period, and never moves a bone to another.
            period = PERIOD_OF[groups[0]]
            finer = [one for one in listed.get(name_key(name), ()) if PERIOD_OF[one] == period]
            texts.append(Text(name, lines, _shares(finer or groups)))
    return texts


def read_listed_groups(folder: Path) -> dict[str, tuple[str, ...]]:
    """Read `script-groups.csv` as the groups that each bone may have, by `name_key`."""
    rows, prop = read_table(folder / "script-groups.csv"), ScriptGroup()
    return {name_key(row["fragment"]): own for row in rows if (own := read_value(prop, row["group"]).classes)}


def period_priors(folder: Path) -> dict[str, float]:
    """Return each period's share of the numbers of 合集 and 合補."""
    counts: Counter[str] = Counter()
    for row in read_table(folder / "periods.csv"):
        counts[row["period"][0]] += int(row["last"]) - int(row["first"]) + 1
    return {period: count / counts.total() for period, count in counts.items()}


def weights_of(texts: Sequence[Text], priors: Mapping[str, float]) -> np.ndarray:
    """Weigh texts so that each period has its share, and 花東, which is in neither book, a small one."""
    kinds = ["花东" if text.groups[GROUPS.index("花东")] else text.period for text in texts]
    counts, shares = Counter(kinds), {**priors, "花东": HUADONG_SHARE}
    return np.array([len(texts) * shares[kind] / counts[kind] for kind in kinds])


def formula_texts(aliases: Mapping[str, str], rng: np.random.Generator) -> Iterator[Text]:
    """Yield made-up fragments with one to three inscriptions each, most of them broken off."""
    for formula in FORMULAS:
        for _ in range(round(formula.bones * FORMULA_SHARE)):
            pattern, lines = rng.choice(formula.texts.split()), list[Line]()
            for _ in range(rng.integers(1, 4)):
                words = typed_line(_filled(pattern, formula.group, rng), aliases)
                start, end = np.sort(rng.integers(-len(words) // 2, 3 * len(words) // 2 + 1, 2)).clip(0)
                lost = [Word(LOST_SIGN)]
                if len(kept := words[start:end]) > 1 or not lines:
                    lines.append(
                        lost * int(start > 0) + kept + lost * int(end < len(words)) if kept else words
                    )
            yield Text("", lines, _shares([formula.group]))


class Misreader:
    """Spoils a text as the machine's reading does. A sign is mistaken for common ones that look like it."""

    def __init__(self, aliases: Mapping[str, str], rng: np.random.Generator) -> None:
        classes, self._rng = load_classes(), rng
        centres = np.zeros((len(classes.labels), classes.forms.shape[1]), np.float32)
        np.add.at(centres, classes.form_classes, classes.forms * classes.form_shares[:, None])
        odds = np.exp(8 * centres @ centres.T + 0.7 * classes.log_frequencies) * (1 - np.eye(len(centres)))
        self._mistakes = np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1)
        self._words = [words_of(label, aliases) for label in classes.labels]
        self._classes = {own[0].key: row for row, own in enumerate(self._words) if len(own) == 1}

    def __call__(self, text: Text) -> Text:
        lines: list[list[Word]] = []
        for line in text.lines:
            lines.append([])
            for word, (fate, sure, right, which, split) in zip(
                line, self._rng.random((len(line), 5)), strict=True
            ):
                if word.key == LOST_SIGN or fate < MISSED + BROKEN:
                    lines[-1] += [Word(LOST_SIGN)] * int(sure < 0.5)
                    continue
                row = self._classes.get(word.key)
                belief = BELIEFS[int(sure * (len(BELIEFS) if row is not None else 5))]
                if row is None or right > 0.92 * belief:
                    mistakes = self._mistakes[int(right * len(self._words)) if row is None else row]
                    read = self._words[min(int(mistakes.searchsorted(which)), len(self._words) - 1)]
                else:
                    read = [word]
                lines[-1] += [one._replace(belief=belief) for one in read]
                lines += [[]] * int(split < SPLIT)
        return replace(text, lines=[line for line in lines if line])


def _groups_by_number(name: str, lines: Sequence[Line]) -> Sequence[str]:
    """List the groups that a bone may have by its number. In period 3, 何 says 貞 and 無名 seldom does."""
    period = period_of(name)
    if period == "1附":
        ranges = APPENDIX if fold(name).startswith("合集") else ()
        return [group for last, group in ranges if number_of(name) <= last][:1] or ["师", "师", "子", "妇女"]
    if period == "3":
        texts = ["".join(word.key for word in line) for line in lines]
        if not any("贞" in text for text in texts):
            return ["无名"] if len("".join(texts).replace(LOST_SIGN, "")) > 5 else ["无名"] * 3 + ["何"]
        return ["何", "无名"] if any(re.search("卜贞王其田", text) for text in texts) else ["何"]
    return [_GROUP_OF[period]] if period else ["花东"] * fold(name).startswith("花东")


def _shares(groups: Sequence[str]) -> np.ndarray:
    return np.array([groups.count(group) for group in GROUPS]) / len(groups)


def _filled(pattern: str, group: str, rng: np.random.Generator) -> str:
    """Fill the slots of a formula at random."""
    if pattern == "TABLE":
        first = 10 * rng.integers(6)
        return "".join(_DAYS[first : first + 10])
    choices = {
        "D": _DAYS,
        "G": _DAYS[9::10],
        "S": list("乙丁戊辛壬"),
        "N": DIVINERS.get(group, "").split(),
        "M": [f"{month}月" for month in [*"一二三四五六七八九十", "十一", "十二"]],
        "P": PLACES.split(),
    }
    return re.sub("[A-Z]", lambda slot: str(rng.choice(choices[slot[0]])), pattern)
