"""From the captions on split pages to ids and sides. A wrong id is worse than none."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from estampage.collection import Scan
from estampage.imaging.pages.captions import PrintedNumber
from estampage.imaging.pages.runs import SURE_ALONE, NumberReading, check_run, starts_again
from estampage.messages import tr_later
from estampage.names import SIDE_SIGNS, ParsedName, book_key, cites_catalogue, parse_name
from estampage.workflows.scans.adding.drafts import Draft, Page
from estampage.workflows.scans.adding.entries import token

IdDoubt = Literal["", "missing", "unclear", "out_of_run", "repeated", "ambiguous", "side", "taken", "twice"]
ID_DOUBTS: dict[str, str] = {
    "missing": tr_later("No number was found for this piece."),
    "unclear": tr_later("Its number could not be read surely."),
    "out_of_run": tr_later("Its number does not fit among those around it."),
    "repeated": tr_later("Another piece nearby has the same number."),
    "ambiguous": tr_later("It is not clear which number belongs to it."),
    "side": tr_later("The sign after its number could not be read surely."),
    "taken": tr_later("Another fragment has its name. If both are one piece, merge them."),
    "twice": tr_later("Its fragment has this side twice. If they are two pieces, give this one its number."),
}
"""The words for each `Scan.id_doubt`, as templates for `tr`."""

FURTHER_NUMBERS = "further_numbers"
PAGES_AROUND = 3

Read = tuple[Page, list[Draft]]


def number_pages(read: Iterable[Read], book: str) -> Iterator[Read]:
    """Name the pieces of each page in turn, in the light of the pages before and after it."""
    before, waiting = deque[Read](maxlen=PAGES_AROUND), deque[Read]()

    def first_waiting() -> Read:
        page, drafts = waiting.popleft()
        if any(draft.piece for draft in drafts):
            earlier, later = (_of_same_book(page, pages) for pages in (before, waiting))
            later = [_as_printed(draft, book) if draft.piece else draft for draft in later]
            drafts = _numbered(page, drafts, earlier, later, book)
        before.append((page, drafts))
        return page, drafts

    for one in read:
        waiting.append(one)
        if len(waiting) > PAGES_AROUND:
            yield first_waiting()
    while waiting:
        yield first_waiting()


def printed_name(number: PrintedNumber, book: str) -> ParsedName:
    """The id and side that a printed number gives."""
    prefix, signs = number.prefix, number.signs
    # White's catalogue has S for shell or B for bone before its one run of numbers, and b for a back.
    if prefix in ("S", "B") and len(number.digits) == 4:
        prefix, signs = "" if book_key(book) == book_key("懷特") else prefix, signs.replace("b", "反")
    return parse_name(prefix + number.digits + signs, book=book)


def sure_name(draft: Draft) -> ParsedName | None:
    """What a piece's caption says, if it can be believed without any other."""
    piece = draft.piece
    number = piece and piece.caption and piece.caption.number
    if not piece or not number or piece.ambiguous or number.signs_unclear or number.sureness < SURE_ALONE:
        return None
    return printed_name(number, "")


def last_number(id_: str) -> int | None:
    figures = re.findall(r"\d{1,9}", id_)
    return int(figures[-1]) if figures else None


def _of_same_book(page: Page, pages: Iterable[Read]) -> list[Draft]:
    """A book is one file of many pages, or a folder of single pages."""
    return [
        draft
        for other, drafts in pages
        if other.original == page.original
        or (page.alone and other.alone and other.entry.origin == page.entry.origin)
        for draft in drafts
    ]


def _as_printed(draft: Draft, book: str) -> Draft:
    """The draft under the name that its caption gives, unchecked."""
    caption = draft.piece and draft.piece.caption
    if not caption or not caption.number:
        return draft
    number, scan = caption.number, draft.scan
    named = printed_name(replace(number, signs="") if number.signs_unclear else number, book)
    cells = {"caption": caption.text} | (
        {FURTHER_NUMBERS: "; ".join(number.further)} if number.further else {}
    )
    # A museum's number is often shared, and one with + is a part's, so neither may name this bone.
    aliases = [one for one in number.further if re.fullmatch(r"\D+\d+\D?", one) and cites_catalogue(one)]
    scan = replace(
        scan,
        fragment=named.id,
        side=named.side or scan.side,
        origin=token((scan.original, scan.page)),
        metadata=scan.metadata | cells,
        aliases=(*scan.aliases, *(parse_name(alias).id for alias in aliases)),
    )
    return replace(draft, scan=scan)


def _with_sign_lost(draft: Draft) -> Draft:
    """Where one picture of a bone is marked 正, every other has a sign too, read or not."""
    caption = draft.piece and draft.piece.caption
    if not draft.piece or not caption or not caption.number or draft.scan.side:
        return draft
    caption = replace(
        caption, number=replace(caption.number, signs=caption.number.signs or "反", signs_unclear=True)
    )
    return replace(draft, piece=replace(draft.piece, caption=caption))


def _reading(draft: Draft) -> NumberReading | None:
    """A named draft as a member of the run. One from an earlier page counts only if it was believed."""
    scan, caption = draft.scan, draft.piece and draft.piece.caption
    parts = re.fullmatch(r"(\D*)(\d{1,9})(\D*)", scan.fragment)
    if not parts or "caption" not in scan.metadata or scan.id_doubt not in ("", "side"):
        return None
    number = caption and caption.number
    side = "?" if scan.id_doubt or (number and number.signs_unclear) else scan.side or "obverse"
    return NumberReading(
        book_key(parts[1]),
        int(parts[2]),
        f"{parts[3]} {side} {scan.medium}",
        number.sureness if number else 1.0,
    )


def _numbered(
    page: Page, drafts: list[Draft], earlier: list[Draft], later: list[Draft], book: str
) -> list[Draft]:
    printed = [_as_printed(draft, book) for draft in drafts]
    obverses = {
        one.scan.fragment
        for one in (*earlier, *printed, *later)
        if "正" in one.scan.metadata.get("caption", "")
    }
    printed = [_with_sign_lost(one) if one.scan.fragment in obverses else one for one in printed]
    readings = {number: reading for number, one in enumerate(printed) if (reading := _reading(one))}
    before, after = (list(filter(None, map(_reading, others))) for others in (earlier, later))
    checks = dict(zip(readings, check_run(list(readings.values()), before, after), strict=True))
    if readings and starts_again(list(readings.values()), before + after):
        earlier = later = []

    numbered = []
    for number, (draft, named) in enumerate(zip(drafts, printed, strict=True)):
        doubt, guess = _doubt(named, *checks.get(number, ("", None)))
        if not draft.piece or (len(drafts) == 1 and _own_name_holds(page, named, doubt)):
            scan = _with_caption_of(named.scan, draft.scan) if doubt in ("", "side") else draft.scan
        elif doubt in ("", "side"):
            scan = _beside_siblings(named.scan, earlier, [*printed, *later])
            scan = replace(scan, id_doubt=doubt, id_guess=guess)
        else:
            scan = replace(draft.scan, id_doubt=doubt, id_guess=guess, metadata=named.scan.metadata)
        numbered.append(replace(draft, scan=scan))
    return numbered


def _doubt(named: Draft, in_run: IdDoubt, likeliest: int | None) -> tuple[IdDoubt, str]:
    """What is doubtful about a piece's name, and if anything is, the best guess at it."""
    caption = named.piece and named.piece.caption
    if not named.piece or not caption or not caption.number:
        return "missing", ""
    if caption.typed:
        return "", ""
    number, id_ = caption.number, named.scan.fragment
    doubt = in_run or ("ambiguous" if named.piece.ambiguous else "side" if number.signs_unclear else "")
    if likeliest is None and number.sureness < SURE_ALONE:
        doubt = doubt or "unclear"
    if number.sureness <= 0.5 and likeliest in (None, int(number.digits)):
        return doubt, ""
    if likeliest is not None:
        id_ = id_.replace(number.digits, f"{likeliest:0{len(number.digits) * number.digits.startswith('0')}}")
    sign = number.signs if doubt == "side" else SIDE_SIGNS[named.scan.side]
    return doubt, id_ + sign if doubt else ""


def _own_name_holds(page: Page, named: Draft, doubt: IdDoubt) -> bool:
    """A picture of one piece keeps an id from a table, or a file's name that no caption contradicts."""
    caption = named.piece and named.piece.caption
    if caption and caption.typed:
        return False
    if "fragment" in page.entry.stated:
        return True
    own = parse_name(page.entry.name).id
    agrees = doubt == "missing" or last_number(own) == last_number(named.scan.fragment)
    return page.alone and cites_catalogue(own) and agrees


def _with_caption_of(named: Scan, scan: Scan) -> Scan:
    return replace(scan, side=scan.side or named.side, metadata=named.metadata, aliases=named.aliases)


def _beside_siblings(scan: Scan, earlier: Sequence[Draft], others: Sequence[Draft]) -> Scan:
    """A bone's sides may fall on two pages. The one that has no sign, where another has, is the obverse."""
    filed = [one.scan for one in earlier if one.scan.fragment == scan.fragment]
    siblings = filed + [one.scan for one in others if one.scan.fragment == scan.fragment]
    if not scan.side and any(one.side in ("reverse", "socket") for one in siblings):
        scan = replace(scan, side="obverse")
    return replace(scan, origin=filed[0].origin) if filed else scan
