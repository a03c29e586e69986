"""Lists of known joins as scholars write them: `A+B+C`, and `A-B` for pieces that do not touch (遙綴).

An id may itself hold a space, a hyphen or a plus, so only the collection can tell where one ends. The reader
is given a function that looks names up.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.join_citations import Citation, CitationColumns, citations_in, words_beside
from estampage.exchange.table_kinds import Use, check_use, kind_of
from estampage.exchange.tables import read_lists
from estampage.messages import tr
from estampage.names import book_of, fold, parse_name

LookUp = Callable[[str], str]
"""Gives the id of the fragment that a name means, or raises `EstampageError` with the reason."""

_JOIN_HEADING = re.compile(
    r"(known)?joins?|(已知)?(缀合|拼合|遥缀)(号|组|片|片号|编号|情况|结果|内容|关系|成果)?"
)
_PAIR_HEADINGS = (
    ("a", "b"),
    ("ida", "idb"),
    ("id1", "id2"),
    ("片a", "片b"),
    ("片1", "片2"),
    ("片号1", "片号2"),
)
_VERDICT_HEADINGS = ("verdict", "status", "decision", "判定", "状态", "结论", "审核结果")
_JOINED = re.compile(
    r"accepted|known|confirmed|published|verified|checked|joined|distant|yes|true|ok|[y√✓]"
    r"|已?(接受|知|确认|确定|发表|核实|缀合?)|[实遥]缀|是|正确|成立"
)
# They print the pieces as they were dug up, so a number of theirs is never that of a joined whole.
_BOOKS_OF_PIECES = ("甲编", "乙编", "乙补")
_COMMENT = re.compile(r"#+\s*[^\d\s#]|#+\s+\d+\s*[+-]")
_DASHES = re.compile("[‐‑‒–—―−－]+")
_PUNCTUATION = re.compile(r"[;,\t|、。]|(?<=[^\x00-\x7f]):|:(?=[^\x00-\x7f])|: ")
_EQUALS = re.compile(r"=>|[=<>≈≒≡⊂⊃→←⇒]|(?<=[\d\s正反_])(?:即是?|等[于於])")
_DENIED = re.compile(r"误缀|错缀|不[能可]?缀|缀合?(有误|不成立)|存疑|(wrong|false) join")
_BRACKETS = re.compile(r"[(\[【〔][^()\[\]【】〔〕]*[)\]】〕]")
_GLUED_CITATION = re.compile(r"\d[正反]?(?=《|[一-鿿]{2,3}[《綴缀拼])")
_LIST_NUMBER = re.compile(r"^\s*(?:[①-⓿]|[•·*]|-\s|[(（]\d+[)）]|\d+\s*(?:[.．)）](?!\d)|、))")
_DATE = re.compile(r"(19|20)\d\d-[01]?\d-[0-3]?\d\b.*|[0-3]?\d-[0-3]?\d-(19|20)\d\d|(19|20)\d\d-0\d")
_SERIAL = re.compile(r"[#第]?\s*\d*\s*[組组則则.]?")
_TWO_NUMBERS = re.compile(r"\d[^\d=.]+\d")
_ROWS_ABOVE_HEADER = 50
_MOST_PARTS_OF_AN_ID = 5
_MOST_WORDS_OF_AN_ID = 6


@dataclass(frozen=True)
class KnownJoin:
    """Two fragments, by id, that stand next to each other in a list."""

    a: str
    b: str
    touching: bool
    in_chain: bool = False
    """Whether three or more stand in that row, so that these two need not be the ones that touch."""
    citations: tuple[Citation, ...] = ()


@dataclass
class JoinList:
    joins: list[KnownJoin] = field(default_factory=list)
    unresolved: list[str] = field(default_factory=list)
    """A message for each name that means no fragment, or more than one."""
    passed_over: list[str] = field(default_factory=list)
    """What could have been a join, by its column or a plus or hyphen, but was taken for a remark or pages."""
    not_accepted: list[str] = field(default_factory=list)
    """The first cells and the verdict of each row whose verdict is not one such as accepted or known."""
    is_exported: bool = False
    """Whether it is a table of `export joins`."""


def read_join_list(path: Path | str, look_up: LookUp, *, book: str = "") -> JoinList:
    """The joins in a text file or table. `book` is the catalogue of bare numbers. Raises if there are none.

    If a column is headed 綴合 or `join`, only it is read. Otherwise, `12-15` is a join only in a column
    that has other joins or stands alone.
    """
    reader = _ChainReader(look_up, book)
    for sheet in read_lists(path):
        rows = [_whole_remarks(row) for row in sheet if not _COMMENT.match(row[0])]
        header, headed, rows = _under_headings(_accepted_rows(Path(path), rows, reader.found))
        columns = headed or {n for row in rows for n, cell in enumerate(row) if _is_joins_column(cell, row)}
        cited = CitationColumns(header, is_exported=reader.found.is_exported)
        for row in rows:
            lines = [
                _read_line(reader, line, is_of_joins=column in columns, is_headed=bool(headed))
                for column, cell in enumerate(row)
                if column in columns or column not in cited.places
                for line in cell.splitlines()
            ]
            reader.found.joins += _cited_joins(lines, cited.read(row), other_cells_cite=not header)
    if not (reader.found.joins or reader.found.unresolved or reader.found.not_accepted):
        raise EstampageError(
            tr("{path}: no joins found. Write one to a line, such as 合集2235+乙補3283.", path=path)
        )
    reader.found.unresolved = list(dict.fromkeys(reader.found.unresolved))
    return reader.found


class _Chain(NamedTuple):
    """Some names in a row, as they were written, and the joins of those that were found."""

    names: list[str]
    joins: list[KnownJoin]


class _Line(NamedTuple):
    """One line of a cell, and the chains in it."""

    text: str
    chains: list[_Chain]


def _read_line(reader: "_ChainReader", line: str, *, is_of_joins: bool, is_headed: bool) -> _Line:
    """Read one line of a cell, given whether its column holds joins, and whether a heading says which do."""
    if _DENIED.search(fold(line)) and _has_operator(line) and not reader.found.is_exported:
        reader.found.not_accepted.append(line.strip())
        return _Line(line, [])
    chains = []
    for text, begins_line in _clauses(line):
        is_plain_join = (is_of_joins or not is_headed) and _is_plainly_a_join(text)
        if is_plain_join or (is_of_joins and begins_line and _has_operator(text)):
            chains += reader.read(text)
        elif (_has_operator(text) and not reader.found.is_exported) or (
            is_of_joins and is_headed and begins_line
        ):
            reader.found.passed_over.append(text)
    return _Line(_LIST_NUMBER.sub("", line), chains)


def _cited_joins(
    lines: list[_Line], of_row: list[Citation], *, other_cells_cite: bool
) -> Iterator[KnownJoin]:
    """Yield the joins of one row with their sources: those in its columns, or else the words beside them."""
    places = [place for place, line in enumerate(lines) if line.chains]
    leading, trailing = (
        [one.text for one in own if other_cells_cite]
        for own in ((lines[: places[0]], lines[places[-1] + 1 :]) if places else ((), ()))
    )
    is_line_for_line = len(of_row) == len(places) > 1
    for number, (text, chains) in enumerate(lines[place] for place in places):
        before, after = words_beside(text, [chain.names for chain in chains])
        for chain, words in zip(chains, after, strict=True):
            beside = [*(one for one in (*leading, before) if not _SERIAL.fullmatch(one)), words, *trailing]
            citations = [of_row[number]] if is_line_for_line else of_row or citations_in(beside)
            in_chain = len(chain.names) > 2
            yield from (replace(one, in_chain=in_chain, citations=tuple(citations)) for one in chain.joins)


def _accepted_rows(path: Path, rows: list[list[str]], found: JoinList) -> list[list[str]]:
    """Drop the rows whose verdict is no join, and note them. Raises for a table of the wrong kind."""
    for start, header in enumerate(rows[:_ROWS_ABOVE_HEADER], 1):
        check_use(Use.KNOWN, kind := kind_of(header, rows[start:]), path, header)
        found.is_exported |= kind is not None
        columns = [n for n, cell in enumerate(header) if headings.key(cell) in _VERDICT_HEADINGS]
        if not columns or any(map(_is_plainly_a_join, header)):
            continue
        kept = [] if kind else rows[: start - 1]
        for row in rows[start - 1 :]:
            verdicts = [fold(row[n]) for n in columns if n < len(row) and row[n]]
            if row == header or (all(map(_JOINED.fullmatch, verdicts)) and (verdicts or not kind)):
                kept.append(row)
            else:
                found.not_accepted.append(" ".join(dict.fromkeys(filter(None, [*row[:2], *verdicts]))))
        return kept
    return rows


def _whole_remarks(row: list[str]) -> list[str]:
    """Put together what a comma within brackets has parted."""
    cells = row[:1]
    for cell in row[1:]:
        if re.search(r"[(（][^()（）]*$", cells[-1]) and re.match(r"[^()（）]*[)）]", cell):
            cells[-1] += f", {cell}" if cell.isascii() and cells[-1].isascii() else f"，{cell}"
        else:
            cells.append(cell)
    return cells


def _clauses(cell: str) -> Iterator[tuple[str, bool]]:
    """What stands between a cell's punctuation marks, and whether it is its line's first possible join."""
    for line in cell.splitlines():
        text = unicodedata.normalize("NFKC", _LIST_NUMBER.sub("", line))
        text = _BRACKETS.sub(lambda remark: _PUNCTUATION.sub(" ", remark[0]), _DASHES.sub("-", text))
        text = _GLUED_CITATION.sub(r"\g<0> ", text.replace("->", "→"))
        clauses = [clause for part in _PUNCTUATION.split(text) if (clause := part.strip(" ."))]
        first = next((number for number, clause in enumerate(clauses) if _has_operator(clause)), 0)
        yield from ((clause, number == first) for number, clause in enumerate(clauses))


def _is_joins_column(cell: str, row: list[str]) -> bool:
    return len(row) == 1 or any(_is_plainly_a_join(text) for text, _ in _clauses(cell))


def _under_headings(rows: list[list[str]]) -> tuple[list[str], set[int], list[list[str]]]:
    """Find the header if there is one, the columns headed as joins, and the rows to read.

    Columns `a` and `b` become one.
    """
    for start, header in enumerate(rows[:_ROWS_ABOVE_HEADER], 1):
        keys = [headings.key(cell) for cell in header]
        if len(keys) == 1:
            continue  # a title
        body = rows[start:]
        columns = {column for column, key in enumerate(keys) if _JOIN_HEADING.fullmatch(key)}
        if columns := {n for row in body for n in columns if n < len(row) and _has_operator(row[n])}:
            return header, columns, body
        for pair in _PAIR_HEADINGS:
            if set(pair) <= set(keys):
                a, b = map(keys.index, pair)
                cited = sorted(CitationColumns(header).places)
                body = [row + [""] * len(header) for row in body if len(row) > max(a, b)]
                paired = [[f"{row[a]}+{row[b]}", *(row[n] for n in cited)] for row in body]
                return ["join", *(header[n] for n in cited)], {0}, paired
    above = takewhile(lambda row: not any(map(_has_operator, row)), rows[:_ROWS_ABOVE_HEADER])
    headers = [row for row in above if len(row) > 1 and not any(re.search(r"\d", cell) for cell in row)]
    return headers[-1] if headers else [], set(), rows


def _has_operator(text: str) -> bool:
    return bool(re.search(r"\S\s*[+＋-]\s*\S", _DASHES.sub("-", text)))


def _is_plainly_a_join(text: str) -> bool:
    """It has a plus, or a hyphen with a catalogue's title on either side."""
    return bool(re.search(r"\S\s*\+\s*\S|[^\W\d_]》?\s*\d+\D?\s*-\s*《?[^\W\d_]", text))


def _split(text: str) -> list[str]:
    """Names at the even places, and between them the pluses and hyphens that stand outside brackets."""
    cuts = [0, *(edge for one in re.finditer("[+-]", _masked(text)) for edge in one.span()), len(text)]
    return [text[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1)]


def _masked(text: str) -> str:
    return _BRACKETS.sub(lambda remark: "_" * len(remark[0]), text)


def _chains(text: str) -> list[str]:
    """Cut a clause wherever it equates a whole with its pieces. Returns the parts that have a join.

    An equals sign stays only where it gives one piece another name: 合集1=乙5+合集3, or 合集1+合集3=乙6.
    """
    masked, chains, start = _masked(text), [], 0
    if not _has_operator(masked):
        inside = (one[1:-1].lstrip("=") for one in _BRACKETS.findall(text) if "+" in one or one == text)
        return [chain for one in inside for chain in _chains(one)] or [text]
    has_other_names = False
    for sign in _EQUALS.finditer(masked):
        before = book_of(re.split(r"[-+=]", masked[: sign.start()])[-1])
        after, *further = (book_of(name) for name in re.split("[-+]", masked[sign.end() :]))
        if further:
            is_other_name = before == further[0] != after != ""
        else:
            is_other_name = has_other_names or (after in _BOOKS_OF_PIECES and before not in _BOOKS_OF_PIECES)
        if is_other_name and sign[0] == "=":
            has_other_names = True
        else:
            chains.append(text[start : sign.start()].strip())
            start = sign.end()
    chains.append(text[start:].strip())
    for place, (earlier, chain) in enumerate(pairwise(chains), 1):
        if chain[:1].isdigit() and (titles := re.findall(r"([^\W\d_][^\d\s+-]*)\s*\d", _masked(earlier))):
            chains[place] = titles[-1] + chain  # In 合集1=2+3, all are in one book.
    return [chain for chain in chains if _has_operator(_masked(chain))]


class _ChainReader:
    def __init__(self, look_up: LookUp, book: str) -> None:
        self._look_up, self._book, self.found = look_up, book, JoinList()
        self._answers: dict[str, str | EstampageError] = {}

    def read(self, text: str) -> list[_Chain]:
        """Read a clause. In `A=B+C`, and in `A(B+C)`, A is the whole that B and C make."""
        return [chain for part in _chains(text) for chain in self._read_with_remarks(part) if chain.names]

    def _read_with_remarks(self, text: str) -> Iterator[_Chain]:
        """Read one join and whatever follows it. In what follows, only a plus makes another join."""
        while text:
            if _DATE.fullmatch(text.strip()) and not self._id(text, ""):
                self.found.passed_over.append(text)
                return
            chain, rest = self._read_chain(text)
            yield chain
            text = rest if _is_plainly_a_join(rest) else ""

    def _read_chain(self, text: str) -> tuple[_Chain, str]:
        """Read the chain that a text begins with, which is empty if it is none. Also return the rest."""
        parts, book, start = _split(text), self._book, 0
        last, touching, complaints, rest, chain = "", True, [], "", _Chain([], [])
        while start < len(parts) and not rest:
            id_, name, end, remark = self._longest_name(parts, start, book)
            chain.names.extend(filter(None, [name]))
            if id_ and last and id_ != last:
                chain.joins.append(KnownJoin(last, id_, touching))
            if id_:
                last, touching = id_, True
            elif name:
                complaints.append(str(self._answer(next(_spellings(name, book)))))
                if _TWO_NUMBERS.search(_masked(name)):  # In 1+2/3+4, one chain may end and another begin.
                    last, touching = "", True
            # In 合集1+2, the second number is in the same book.
            book = re.split(r"\d", _BRACKETS.sub("", name), maxsplit=1)[0].strip() or book
            touching = touching and parts[end : end + 1] != ["-"]
            if re.search(r"\d", _BRACKETS.sub("", remark)) or (remark and parts[end : end + 1] != ["+"]):
                rest = "".join([remark, *parts[end:]])
            start = end + 1
        if "+" in text or re.search(r"[^\W\d_]\s*\d+\D?\s*-", text) or last:
            self.found.unresolved += complaints
            return chain, rest
        self.found.passed_over.append(text)
        return _Chain([], []), rest

    def _longest_name(self, parts: list[str], start: int, book: str) -> tuple[str, str, int, str]:
        """The id of the longest name that begins at a part, the name, the place after it, and any remark."""
        ends = range(start + 1, min(len(parts), start + 2 * _MOST_PARTS_OF_AN_ID) + 1, 2)
        for end in reversed(ends):
            for name, remark in _names_in("".join(parts[start:end]), may_have_label=start == 0):
                reaches_last_part = len(remark) < len(parts[end - 1].strip())
                if reaches_last_part and (id_ := self._id(name, book, is_one_part=end == start + 1)):
                    return id_, name, end, remark
        # A number after the name may begin another join, which must not be taken for more of this one.
        cited = re.match(r"\s*(.*?[^\W\d_]\s*\d+\S*)\s+(.*\d.*)", _BRACKETS.sub("", parts[start]))
        name, remark = cited.groups() if cited and start else (parts[start].strip(), "")
        return "", name, start + 1, remark

    def _id(self, name: str, book: str, *, is_one_part: bool = False) -> str:
        for spelling in _spellings(name, book) if is_one_part else _forms(name, book):
            answer = self._answer(spelling)
            # A look-up ignores spaces, but 合集9 12 is not 合集912.
            if isinstance(answer, str) and (answer == spelling or not re.search(r"\d\s+\d", spelling)):
                return answer
        return ""

    def _answer(self, spelling: str) -> str | EstampageError:
        if spelling not in self._answers:
            try:
                self._answers[spelling] = self._look_up(spelling)
            except EstampageError as error:
                self._answers[spelling] = error.with_traceback(None)
        return self._answers[spelling]


def _names_in(text: str, *, may_have_label: bool) -> Iterator[tuple[str, str]]:
    """The text, then shorter runs of its words, each with the remark that would follow it."""
    words = text.split()
    for first in range(min(len(words), _MOST_WORDS_OF_AN_ID) if may_have_label else min(len(words), 1)):
        if first and (words[first][0].isdigit() or re.search("[+-]", "".join(words[:first]))):
            continue  # The word before a number is its catalogue's title.
        for last in range(min(len(words), first + _MOST_WORDS_OF_AN_ID), first, -1):
            if words[last : last + 1] not in (["甲"], ["乙"]) and (not first or last == len(words)):
                yield " ".join(words[first:last]), " ".join(words[last:])


def _forms(name: str, book: str) -> list[str]:
    return [parse_name(name, book=book).id, name.strip()]


def _spellings(name: str, book: str) -> Iterator[str]:
    """The name as cited; then without brackets; then each other name given after = or in brackets."""
    bare = _BRACKETS.sub("", name).split("=")
    others = [remark[1:-1].lstrip("=") for remark in _BRACKETS.findall(name)]
    titled = [other for other in bare[1:] + others if not other.strip()[:1].isdigit()]
    names = (one for one in (name, bare[0], *titled) if one.strip())
    yield from dict.fromkeys(form for one in names for form in _forms(one, book))
