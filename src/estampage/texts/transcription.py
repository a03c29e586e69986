"""Parse typed transcriptions (釋文), with the usual editorial marks."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from estampage.messages import Message, tr_later
from estampage.names import Side, in_figures, read_side
from estampage.spelling import codes_of, is_lost, sign_key, single_signs

State = Literal["read", "doubtful", "restored", "lost", "gap", "crack"]
"""`lost` is one sign and `gap` any number. `crack` is a crack number or note after the sentence's end."""

LOST_SIGN, GAP = "□", "…"
CRACK_NOTE = "[一二三四五六七八九十]|[一二三小]告|[上大引弘]?吉|不.?[冥黾鼄]"
_CRACK_NOTES = re.compile(f"(?:{CRACK_NOTE})+")
_AFTER_SENTENCE = re.compile(f"(?:{CRACK_NOTE}|兹[用御])+")
_NEVER_CLOSED = tr_later("The bracket {bracket} at character {place} is never closed.")
_NEVER_OPENED = tr_later("The bracket {bracket} at character {place} closes nothing.")

# Unified and compatibility ideographs, radicals, private-use characters, and the scripts of plane 1.
_IDEOGRAPH = "[\u2e80-\u2fdf\u3007\u3100-\u9fff\ue000-\ufaff\U00010000-\U0003ffff\U000f0000-\U0010ffff]"
_NUMERAL = "[一二三四五六七八九十]{1,3}"
# 殷契文淵 numbers its inscriptions `2：`, or with their side `10264正-2：`.
_LINE_NUMBER = r"^\s*(?:\d{0,6}[甲乙]?(?P<side>[正反臼])?[-－])?\d{1,3}[:：](?![\dA-Za-z])"
# Elsewhere in a line, （一） may be a gloss or a crack number.
_NUMBER = (
    rf"[(（]\s*\d{{1,3}}\s*[)）]|[①-⒛㈠-㈩㊀-㊉]|(?<![^\s。？！；;…])[(（]{_NUMERAL}[)）](?=\s*[^\s(（])"
    # Typed lists: 2. 2） [2] 二、, where an inscription follows and no crack number.
    rf"|(?<![^\s。？！])(?:\d{{1,3}}[.．、)）]|[\[［]\d{{1,3}}[\]］]|{_NUMERAL}、)"
    rf"(?=\s*(?!{CRACK_NOTE})(?:{_IDEOGRAPH}|[□☐…]))"
)
_SQUARE, _ROUND = r"\[［〔【\]］〕】", "()（）〈〉"
# A remark may quote a gloss: （“鼎（贞）”字缺刻）.
_GLOSS = rf"[(（〈<](?:[^{_ROUND}<>]++|[(（][^{_ROUND}<>]*+[)）])*+[)）〉>]"
_MARKS = re.compile(
    rf"""(?P<number>{_NUMBER}|{_LINE_NUMBER}|^\s*\d{{1,3}}[.．、](?!\d))
    |(?P<markup>_x00[01][0-9A-F]_|&[a-z]{{2,6}};)
    |(?P<sign>&\#(?:x[0-9A-Fa-f]{{4,6}}|\d{{5,7}});|{_IDEOGRAPH}[\ufe00-\ufe0f\U000e0100-\U000e01ef]?|\{{[^{{}}]{{1,40}}\}})
    |(?P<composed>[\u2ff0-\u2fff])
    |(?P<word>(?:(?!{_IDEOGRAPH})[^\W_]|['’ʼ\u0300-\u036f])+)
    |(?P<picture><img\b[^<>]*>)
    |(?P<gloss>{_GLOSS})
    |(?P<gap>[☐…⋯〼⍁⧄▨]|\.{{3,}}|。{{3,}})
    |(?P<lost>[□×※]|(?<![^\s\[［〔【?？：，、])[?？])
    |(?P<doubt>\?)
    |(?P<open>[\[［〔【﹝])
    |(?P<close>[\]］〕】﹞])
    |(?P<stop>[。？！]|\s\s|\u3000)
    |(?P<stray>[{_ROUND}])
    |(?P<other>[^\0-\xff，：、｜])""",
    re.VERBOSE,
)
_NEXT_INSCRIPTION = re.compile(f"(?={_NUMBER})")
_HTML_BREAK = re.compile(r"<br ?/?>|</?p>", re.IGNORECASE)
_NUMBERED_LINE = re.compile(_LINE_NUMBER)
_UNBRACKETED = rf"(?:[^{_SQUARE}{_ROUND}]++|{_GLOSS})"
_PAIRED = re.compile(rf"(?:{_UNBRACKETED}|[\[［〔【]{_UNBRACKETED}*+[\]］〕】])*+")


@dataclass(frozen=True, slots=True)
class TypedSign:
    """One sign, lost sign or gap. `start` and `end` are where it stands in the typed text, with its gloss."""

    label: str
    state: State
    start: int
    end: int
    gloss: str = ""

    @property
    def is_on_bone(self) -> bool:
        """Whether the editor saw it."""
        return self.state in ("read", "doubtful", "crack")


@dataclass(frozen=True)
class Parsed:
    """With a `fault`, the signs are still those of the text, taken as if it had no brackets."""

    signs: tuple[TypedSign, ...]
    fault: Message | None = None


def split_inscriptions(typed: Iterable[str]) -> list[str]:
    """Give one text for each inscription, where a cell has lines, or parts numbered （1） or （一）."""
    lines = (line for text in typed for line in _HTML_BREAK.sub("\n", text).splitlines())
    return [part.strip() for line in lines for part in _NEXT_INSCRIPTION.split(line) if part.strip()]


def split_number(inscription: str) -> tuple[int, str]:
    """Part the editor's number, such as `（2）` or `10264正-2：`, from the text. It is 0 if there is none."""
    mark = _MARKS.match(inscription)
    if not mark or mark.lastgroup != "number":
        return 0, inscription
    figures = re.findall(r"\d+", in_figures(unicodedata.normalize("NFKC", mark[0]).strip("() ")))
    return int(figures[-1]) if figures else 0, inscription[mark.end() :].lstrip()


def lines_by_side(typed: str, side: Side) -> dict[Side, list[str]]:
    """Sort a cell's lines by the sides that their numbers name. Those before the first such are `side`'s."""
    lines: dict[Side, list[str]] = {}
    for line in filter(None, map(str.strip, typed.splitlines())):
        if (number := _NUMBERED_LINE.match(line)) and number["side"]:
            side = read_side(number["side"]) or side
        lines.setdefault(side, []).append(line)
    return lines


def transcription_fault(typed: str) -> Message | None:
    """Why a typed text cannot be parsed, if it cannot."""
    return None if _PAIRED.fullmatch(typed) else parse_inscription(typed).fault


def parse_inscription(typed: str) -> Parsed:
    """The signs of one inscription. Punctuation and spaces part signs and are otherwise passed over.

    `□` or a `?` that stands alone is one lost sign, and `☐` or `…` several. `［貞］` is restored, `（惠）`
    glosses the sign before it, and `貞?` or `貞（？）` is doubtful. Any other symbol, such as ※ or the
    place of a picture, stands for a sign that is not known, and so counts as lost unless it has a gloss.
    """
    signs: list[TypedSign] = []
    opened, fault, sentence, parts_owed, stopped_at = None, None, 0, 0, 0
    for mark in _MARKS.finditer(typed):
        kind, text, (start, end) = mark.lastgroup, mark[0], mark.span()
        if kind == "picture" or (kind == "other" and unicodedata.category(text) in ("So", "Cn")):
            kind = "lost"
        if parts_owed and kind in ("sign", "composed", "lost"):  # ⿰木目 describes one sign
            parts_owed += _parts(text) - 1
            signs[-1] = replace(signs[-1], label=signs[-1].label + text, end=end)
        elif kind in ("sign", "word", "composed"):
            parts_owed = _parts(text)
            signs.append(
                TypedSign(html.unescape(text).strip("{}"), "restored" if opened else "read", start, end)
            )
        elif kind == "lost":
            signs.append(TypedSign(LOST_SIGN, "lost", start, end))
        elif kind == "gap":
            start = signs.pop().start if signs and signs[-1].state == "gap" else start
            signs.append(TypedSign(GAP, "gap", start, end))
        elif kind in ("gloss", "doubt") and len(signs) > stopped_at:  # After a stop it is a remark.
            _annotate(signs, text[1:-1].strip() if kind == "gloss" else text, end)
        elif kind == "stop":
            stopped_at = len(signs)
            if (
                not sentence
                and end < len(typed)
                and _AFTER_SENTENCE.fullmatch(_letters(typed[end : end + 200]))
            ):
                sentence = len(signs)
        elif kind == "open" and not opened:
            opened = mark
        elif kind == "close" and opened:
            opened = None
        elif kind in ("open", "close", "stray"):
            fault = fault or _bracket_fault(opened if opened and kind == "open" else mark)
    if fault := fault or (opened and _bracket_fault(opened)):
        return Parsed(tuple(replace(s, state="read") if s.state == "restored" else s for s in signs), fault)
    if sentence:
        signs[sentence:] = [replace(s, state="crack") if s.is_on_bone else s for s in signs[sentence:]]
    return Parsed(tuple(signs))


def is_crack_note(labels: Iterable[str]) -> bool:
    """Whether an inscription is only crack numbers (兆序) and notes on cracks (兆辭), such as 二告."""
    keys = (sign_key(label) or "unread" for label in labels if not label or not is_lost(label))
    return bool(_CRACK_NOTES.fullmatch("".join(keys)))


def _letters(text: str) -> str:
    """Give the signs of a text in one spelling, without its glosses and remarks."""
    return "".join(map(sign_key, filter(str.isalpha, re.sub(_GLOSS, "", text))))


def _parts(character: str) -> int:
    """How many parts follow an ideographic description character; none after any other."""
    return 3 if character in "⿲⿳" else 2 if "\u2ff0" <= character[0] <= "\u2fff" else 0


def _annotate(signs: list[TypedSign], note: str, end: int) -> None:
    """Apply a gloss or a doubt to the last sign. A gloss of several signs is a ligature's, or is spread."""
    last, gloss = signs[-1], re.split(r"[\s?？、，,/／;；]", note)[0].rpartition("—")[2].strip("[]［］〔〕")
    glosses = single_signs(gloss)
    if last.state == "lost" and gloss and len(glosses) <= 3 and not is_lost(gloss):
        last, glosses = replace(last, label=gloss, state="read"), []
    elif 1 < len(glosses) <= 3 and (len(codes_of(last.label)) > 1 or not last.label.isalpha()):
        glosses = [gloss]
    doubtful = last.state == "read" and note.endswith(("?", "？"))
    signs[-1] = replace(last, end=end, state="doubtful" if doubtful else last.state)
    if len(glosses) <= min(3, len(signs)):
        for place, one in enumerate(glosses, -len(glosses)):
            signs[place] = replace(signs[place], gloss=signs[place].gloss or one)


def _bracket_fault(mark: re.Match[str]) -> Message:
    template = _NEVER_CLOSED if mark[0] in "[［〔【﹝(（〈" else _NEVER_OPENED
    return Message(template, {"bracket": mark[0], "place": mark.start() + 1})
