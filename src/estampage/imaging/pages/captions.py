"""What a line of print says: a piece's number and side, or further numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from estampage.imaging.pages.lines import TypeLine, cut_line
from estampage.imaging.pages.recognition import Recognised, recognise
from estampage.imaging.pdf import Phrase

SURE = 0.95
MOST_PHRASES_CHECKED = 40
# Each sign that may follow a number, with what a faint one is mistaken for.
_SIGNS = ("正止", "反及友皮", "臼日白曰", "甲", "乙", "b")
_CHINESE_DIGITS = "〇一二三四五六七八九"
_LOOK_ALIKE = ("〇○Oo0", "一-—ー", "二ニ")
_NOT_A_CAPTION = re.compile(r"plate|page|pl\.|[圖图]版|[頁页第]", re.IGNORECASE)
_NUMBER = re.compile(
    r"[^\w(]*(?P<prefix>[A-Z]{1,3}|[^\W\dA-Za-z〇一二三四五六七八九十百千]{1,7})?\s?"
    r"(?P<digits>\d{1,6}|[〇一二三四五六七八九十百千]{1,9})"
    r"\s?(?P<signs>[正反臼甲乙丙丁](?:\s?[正反臼甲乙丙丁](?!\s?\d))?(?!\s?\d)|[a-d]\b)?"
    r"(?P<rest>[\s(=;].*|[^\W\d_]{1,7}\d.*|\D{0,2})"
)


@dataclass(frozen=True)
class PrintedNumber:
    """A caption such as `合5549正(乙8079)`, taken apart."""

    prefix: str
    digits: str
    """In Arabic numerals, with any zeros in front."""
    signs: str = ""
    """What follows: a side, a part, or both."""
    further: tuple[str, ...] = ()
    sureness: float = 1.0
    """The probability of its least sure letter or digit."""
    signs_unclear: bool = False


@dataclass(frozen=True, eq=False)
class Caption:
    text: str
    box_mm: np.ndarray
    number: PrintedNumber | None
    """None for any other print."""
    typed: bool = False
    """It is a PDF's own text, and was not read from the picture."""


def typed_captions(phrases: Sequence[Phrase], px_per_mm: float) -> list[Caption]:
    """The phrases of a PDF that have a number in them. One of an unknown form is an id as it stands."""
    captions = []
    for phrase in phrases:
        text = phrase.text.rstrip("* ")  # An asterisk points to a footnote.
        if (
            len(text) <= 40
            and re.search(rf"[\d{_CHINESE_DIGITS}十]", text)
            and not _NOT_A_CAPTION.search(text)
        ):
            own, *further = re.split(r"\s*[(（=＝]\s*(?=\D*\d\d)", text, maxsplit=1)
            number = PrintedNumber(own or text, "", further=_further("".join(further)) if own else ())
            captions.append(Caption(text, np.array(phrase.box_px) / px_per_mm, number, typed=True))
    return captions


def contradicts_print(phrases: Sequence[Phrase], grey: np.ndarray) -> bool:
    """Tell whether a PDF's text has other figures or sides than its drawn page shows.

    A font's map from glyphs to text can be wrong. Each character is checked once, in a short level line.
    """
    checked: set[str] = set()
    for phrase in sorted(phrases, key=lambda one: len(one.text))[:MOST_PHRASES_CHECKED]:
        x1, y1, x2, y2 = (max(0, round(edge)) for edge in phrase.box_px)
        line = grey[y1:y2, x1:x2]
        if checked >= set(phrase.text) or not 8 <= len(line) < 1.5 * line.shape[1] < 30 * len(line):
            continue
        seen = recognise(np.pad(line, len(line) // 8, constant_values=line.max()))
        if seen.text and seen.sureness.min() > SURE:
            if _figures(seen.text) and _figures(seen.text) != _figures(phrase.text):
                return True
            checked.update(phrase.text)
    return False


def _figures(text: str) -> list[str]:
    """Return the figures and the signs of sides in a line, with letters that look like figures as those."""
    plain = unicodedata.normalize("NFKC", text).translate(str.maketrans("Oo〇○Il|", "0000111"))
    return re.findall(f"[0-9{_CHINESE_DIGITS}十正反臼]", plain)


def read_captions(
    grey: np.ndarray, px_per_mm: float, lines: Sequence[TypeLine], dark_ground: bool
) -> list[Caption]:
    """Read each line. What is unsure is read again in other ways, and the readings must agree."""
    captions = []
    for line in lines:
        readings = []
        for margin in (0.25, 0.12, 0.45):
            seen = recognise(cut_line(grey, px_per_mm, line, margin=margin, dark_ground=dark_ground))
            readings.append(_caption(seen, line))
            number = readings[-1].number
            if number and number.sureness > SURE and not number.signs_unclear and len(readings) == 1:
                break
            if not number and len(readings) == 1 and not _nearly_a_number(seen):
                break
        if (caption := _agreed(readings)).text and not _is_speck(caption, line):
            captions.append(caption)
    # Among numbers of four figures, one of two is a speck or a note.
    lengths = [len(one.number.digits) for one in captions if one.number and one.number.sureness > SURE]
    fewest = np.median(lengths) - 1.5 if len(lengths) >= 3 else 0
    return [
        replace(one, number=None) if one.number and len(one.number.digits) < fewest else one
        for one in captions
    ]


def _is_speck(caption: Caption, line: TypeLine) -> bool:
    """Specks and scratches are read as a figure or two, and seldom surely."""
    if not (number := caption.number) or len(number.digits) > 2 or number.prefix:
        return False
    if len(number.digits) == 2 and number.digits not in caption.text:  # in Chinese
        return False
    return number.sureness < 0.85 or not int(number.digits) or (line.ink < 0.35 or line.height_mm < 1.6)


def _nearly_a_number(seen: Recognised) -> bool:
    digits = sum(character.isdigit() or character in _CHINESE_DIGITS for character in seen.text)
    return digits >= 2 and len(seen.text) <= 9 and not ("." in seen.text and seen.sureness.min() > 0.8)


def _agreed(readings: list[Caption]) -> Caption:
    """The surest reading, made less sure by each that gives another number."""
    numbers = [one.number for one in readings if one.number]
    if 2 * len(numbers) < len(readings):
        return next(one for one in readings if not one.number)
    best = max(numbers, key=lambda number: number.sureness)
    alike = [one for one in numbers if (one.prefix, one.digits) == (best.prefix, best.digits)]
    against = max((one.sureness for one in numbers if one not in alike), default=0)
    clear = [one.signs for one in alike if not one.signs_unclear]
    signs = max(clear, key=clear.count, default=best.signs)
    unclear = len(set(clear)) != 1 or (not signs and 2 * len(clear) < len(alike))
    caption = next(one for one in readings if one.number is best)
    number = replace(best, sureness=best.sureness * (1 - against / 2), signs=signs, signs_unclear=unclear)
    return replace(caption, number=number)


def _caption(seen: Recognised, line: TypeLine) -> Caption:
    # A reader's ① is no figure. The text keeps its length, so that its probabilities stay in step.
    text = "".join(
        " " if unicodedata.category(one) == "No" else unicodedata.normalize("NFKC", one)[0]
        for one in seen.text
    )
    sureness = seen.sureness.copy()
    if re.search(f"[{_CHINESE_DIGITS[1:]}]", text) and not re.search("[1-9]", text):
        for alike in _LOOK_ALIKE:
            text = re.sub(f"[{re.escape(alike)}]", alike[0], text)
            for place in (found.start() for found in re.finditer(alike[0], text)):
                sureness[place] = max(sureness[place], seen.chance_at(place, alike))
    match = None if _NOT_A_CAPTION.search(text) else _NUMBER.fullmatch(text)
    if not match:
        legible = seen.sureness.size and seen.sureness.mean() > 0.9
        return Caption(text.strip() if legible else "?" * (len(text) > 2), line.box_mm, None)
    start, end = match.start("prefix" if match["prefix"] else "digits"), match.end("digits")
    least = min(sureness[place] for place in range(start, end) if text[place] != " ")
    signs, rest, unclear = (match["signs"] or "").replace(" ", ""), match["rest"].strip(), False
    if not signs and re.match(r"[A-Za-z]?\d{1,4}(?![\d.+-])", rest):
        least, rest = min(least, 0.5), ""  # A figure is missing or misread in the middle of the number.
    if signs:
        unclear = seen.sureness[match.end("signs") - 1] < 0.6
    # A side's sign is often printed paler than its number, and read as a like character or not at all.
    unread = len(seen.chances) - seen.steps[end - 1] > 7 and not seen.text[end:].strip().isnumeric()
    if not re.search(r"\d", rest) and (unclear or (not signs and (unread or rest.isalpha()))):
        chances = np.array([seen.chance_after(end - 1, alike) for alike in _SIGNS])
        second, first = np.sort(chances)[-2:]
        signs = _SIGNS[chances.argmax()][0] if first > 1e-3 else signs
        unclear = first < max(0.1, 20 * second)
    number = PrintedNumber(
        match["prefix"] or "", _arabic(match["digits"]), signs, _further(rest), float(least), bool(unclear)
    )
    return Caption(text.strip(), line.box_mm, number)


def _further(text: str) -> tuple[str, ...]:
    parts = (part.strip() for part in re.split(r"[()（）=＝;；,，、]", text))
    return tuple(part for part in parts if re.search(r"\d", part))


def _arabic(digits: str) -> str:
    """`一〇四` and `一百〇四` are both 104."""
    plain = digits.translate(str.maketrans(_CHINESE_DIGITS, "0123456789"))
    if plain.isdecimal():
        return plain
    units = {"": 1, "十": 10, "百": 100, "千": 1000}
    terms = re.findall(r"(\d*)([十百千]?)", plain)
    return str(sum(int(count or 1) * units[unit] for count, unit in terms if count or unit))
