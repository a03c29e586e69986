"""Show a workbook's number as Excel does, by its format code (ECMA-376 part 1, 18.8.30 and 18.8.31).

Ids depend on it: 5549 formatted `"H"00000` is H05549, and 1985.1 formatted `0.00` is 1985.10.
Conditions, fractions, exponents and Chinese numerals are not followed: those numbers are given plainly.
"""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

# Excel shows 14 and 22 in the computer's own style, so they are given in that of ISO 8601.
# 27 to 36 and 50 to 58 depend on Excel's language, and are given as in simplified Chinese.
_BUILT_IN = {
    "0": (1,),
    "0.00": (2,),
    "#,##0": (3, 37, 38),
    "#,##0.00": (4, 39, 40),
    "0%": (9,),
    "0.00%": (10,),
    "yyyy-mm-dd": (14,),
    "d-mmm-yy": (15,),
    "d-mmm": (16,),
    "mmm-yy": (17,),
    "h:mm": (18, 20),
    "h:mm:ss": (19, 21, 46),
    "yyyy-mm-dd h:mm": (22,),
    "mm:ss": (45, 47),
    "yyyy年m月": (27, 36, 50, 52, 57),
    "m月d日": (28, 29, 51, 53, 54, 58),
    "m-d-yy": (30,),
    "yyyy年m月d日": (31,),
    "h时mm分": (32, 34, 55),
    "h时mm分ss秒": (33, 35, 56),
}
BUILT_IN_FORMATS = {number: code for code, numbers in _BUILT_IN.items() for number in numbers}

_TOKEN = re.compile(
    r'"[^"]*"|[\\!_*].|\[[^\]]*\]|general|g/通用格式|am/pm|上午/下午|e[+-](?=[0#?])|'
    r"y+|m+|d+|h+|s+|e+|g+|a{3,4}|.",
    re.I | re.S,
)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|e+|g+|a{3,4}", re.I)
_DIGIT_PLACES = ("0", "#", "?")
_GENERAL = ("general", "g/通用格式", "@")
_LAST_DAY = 2_958_465  # 31 December 9999
_HALF_DAYS = ("am/pm", "上午/下午")
# By the locale that a format names, as a number or a tag: each era's first day, and its short and long names.
_ERAS = {
    r"404\]|zh-tw": [(datetime(1912, 1, 1), ("民國", "民國", "中華民國"))],
    r"411\]|ja-jp": [
        (datetime(2019, 5, 1), ("R", "令", "令和")),
        (datetime(1989, 1, 8), ("H", "平", "平成")),
        (datetime(1926, 12, 25), ("S", "昭", "昭和")),
        (datetime(1912, 7, 30), ("T", "大", "大正")),
        (datetime(1868, 1, 1), ("M", "明", "明治")),
    ],
}

Tokens = tuple[str, ...]


def show_number(value: float, code: str, *, from_1904: bool = False) -> str:
    """The text of a numeric cell. Dates are days counted from 1900, or in old Mac workbooks from 1904."""
    sections = _sections(code)
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens, plain = sections[section], f"{value:.15g}"
    if any(map(_DATE_PART.fullmatch, tokens)):
        return _show_date(value, tokens, from_1904) if 0 <= value <= _LAST_DAY else plain
    is_fraction = "/" in tokens and "?" in tokens
    if is_fraction or any(
        token.lower() in ("e+", "e-") or token[:2] in ("[<", "[>", "[=") for token in tokens
    ):
        return plain
    return ("-" if value < 0 and not section else "") + _show_digits(abs(value), tokens)


def show_text(text: str, code: str) -> str:
    """The text of a text cell, which a format such as `"合集"@` adds to."""
    if "@" not in (tokens := _sections(code)[-1]):
        return text
    return "".join(text if token == "@" else _literal(token) for token in tokens)


@lru_cache(maxsize=1024)
def _sections(code: str) -> tuple[Tokens, ...]:
    """The tokens for positive numbers, negative numbers, zero and text, as far as the code gives them."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections))


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token.startswith("[$"):  # a currency sign, then perhaps a locale
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "!": token[1:]}.get(token[0], "")


def _show_digits(value: float, tokens: Tokens) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [place for place, token in enumerate(tokens) if token in _DIGIT_PLACES]
    if not places:
        return "".join(f"{value:.15g}" if token.lower() in _GENERAL else _literal(token) for token in tokens)
    whole_places, decimal_places = [p for p in places if p < point], [p for p in places if p > point]
    commas = [place for place, token in enumerate(tokens) if token == "," and place > places[0]]
    # A comma among the digits parts the thousands; one after them divides by a thousand.
    power = 2 * tokens.count("%") - 3 * sum(place > places[-1] for place in commas)
    rounded = Decimal(f"{value:.15g}").scaleb(power)
    rounded = rounded.quantize(Decimal(1).scaleb(-len(decimal_places)), ROUND_HALF_UP, Context(prec=1000))
    whole, _, decimals = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[place] == "0" for place in whole_places))
    if whole and any(place < places[-1] for place in commas):
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    decimals = decimals.rstrip("0").ljust(sum(tokens[place] == "0" for place in decimal_places), "0")

    shown = ["" if place in places + commas else _literal(token) for place, token in enumerate(tokens)]
    for place, digit in zip(decimal_places, decimals, strict=False):
        shown[place] = digit
    for place in reversed(whole_places):
        shown[place], whole = whole[-1:], whole[:-1]
    first = whole_places[0] if whole_places else point
    shown[first] = whole + shown[first]  # The first place takes the digits that are left.
    return "".join(shown)


def _era(moment: datetime, tokens: Tokens) -> tuple[int, tuple[str, str, str]]:
    """Find the year in the calendar of the format's locale, and the era's names for `g`, `gg` and `ggg`."""
    locale = "".join(token for token in tokens if token.startswith("[$")).lower()
    eras = next((eras for pattern, eras in _ERAS.items() if re.search(pattern, locale)), [])
    years = ((moment.year - start.year + 1, names) for start, names in eras if start <= moment)
    return next(years, (moment.year, ("", "", "")))


def _show_date(days: float, tokens: Tokens, from_1904: bool) -> str:
    # Excel counts a 29 February 1900, which there was not.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    moment = start + timedelta(seconds=min(round(days * 86_400), (datetime.max - start).days * 86_400))
    parts = {place: token.lower() for place, token in enumerate(tokens) if _DATE_PART.fullmatch(token)}
    letters = "".join(part[0] for part in parts.values())
    shown = [_literal(token) for token in tokens]
    half_days = [place for place, token in enumerate(tokens) if token.lower() in _HALF_DAYS]
    for place in half_days:
        shown[place] = tokens[place].upper().split("/")[moment.hour >= 12]
    year_of_era, era_names = _era(moment, tokens)
    for index, (place, part) in enumerate(parts.items()):
        # `m` means minutes after hours or before seconds, and otherwise the month.
        is_minute = letters[:index].endswith("h") or letters[index + 1 :].startswith("s")
        numbers = {
            "m": moment.minute if is_minute else moment.month,
            "d": moment.day,
            "h": (moment.hour % 12 or 12) if half_days else moment.hour,
            "s": moment.second,
            "e": year_of_era,
        }
        if part[0] == "y":
            shown[place] = f"{moment:%Y}" if len(part) > 2 else f"{moment:%y}"
        elif part[0] == "g":
            shown[place] = era_names[min(len(part), 3) - 1]
        elif part[0] == "a":
            shown[place] = "星期" * (len(part) == 4) + "一二三四五六日"[moment.weekday()]
        elif name := {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}.get(part[:4]):
            shown[place] = moment.strftime(name)
        else:
            shown[place] = str(numbers[part[0]]).zfill(len(part))
    return "".join(shown)
