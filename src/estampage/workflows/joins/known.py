"""Importing a list of joins that are already known."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from estampage.collection import Collection, Fragment, pair_subject
from estampage.errors import EstampageError
from estampage.messages import Message
from estampage.names import parse_name
from estampage.workflows.joins.decisions import record_verdict
from estampage.workflows.joins.verdicts import JoinRecord

_REMARK = re.compile(r"[(\[【][^)\]】]*[)\]】]")
_LIST_NUMBER = re.compile(r"^\s*\d+\s*(?:[.)]\s+|、)")


@dataclass
class KnownJoins:
    """What came of a list."""

    added: int = 0
    already: int = 0
    unresolved: list[str] = field(default_factory=list)
    """A message for each id that names no fragment here, or more than one."""
    disputed: list[str] = field(default_factory=list)
    """Pairs that were rejected here or confirmed as duplicates. They stay so."""


def import_known_joins(
    collection: Collection, path: Path | str, *, book: str = "", author: str = ""
) -> KnownJoins:
    """Mark as known the joins in a text file or table, written as `A+B+C`, or `A-B` if they do not touch.

    `book` is the catalogue of bare numbers that nothing else explains.
    """
    path, result = Path(path), KnownJoins()
    joins = [cell for cell in _cells(path) if re.search(r"\S\s*[+-]\s*\S", cell)]
    groups = [_resolve_all(collection, join, book, result.unresolved) for join in joins]
    if not any("+" in join for join in joins) and not any(groups):
        raise EstampageError(f"{path}: no joins found. Write one to a line, such as 合集2235+乙補3283.")
    with collection.step(Message("Import known joins from {name}", {"name": path.name}), author=author):
        standing, written = JoinRecord(collection), set()
        for group in groups:
            for a, b in pairwise({fragment.id: fragment.scans[0] for fragment in group}.values()):
                status, subject = standing.status(a.fragment, b.fragment), pair_subject(a.key, b.key)
                if status == "rejected" or standing.are_duplicates(a.fragment, b.fragment):
                    result.disputed.append(f"{a.fragment}+{b.fragment}")
                elif status in ("accepted", "known") or subject in written:
                    result.already += 1
                else:
                    record_verdict(collection, "known", a, b)
                    written.add(subject)
    result.added, result.unresolved = len(written), list(dict.fromkeys(result.unresolved))
    return result


def _cells(path: Path) -> list[str]:
    from estampage.exchange.tables import read_cells

    cells = (unicodedata.normalize("NFKC", cell) for cell in read_cells(path))
    return [
        _LIST_NUMBER.sub("", re.sub("[–—−]", "-", part)).strip(" 。.")
        for cell in cells
        for part in re.split("[;,\t\n]", cell)
    ]


def _resolve_all(collection: Collection, join: str, book: str, unresolved: list[str]) -> list[Fragment]:
    fragments, complaints = [], []
    for name in filter(None, (part.strip() for part in join.split("+"))):
        try:
            fragments.append(_resolve(collection, name, book))
        except EstampageError as error:
            # A hyphen may be part of an id, so it parts two ids only if the whole is none.
            try:
                fragments += [_resolve(collection, part.strip(), book) for part in name.split("-")]
            except EstampageError:
                complaints.append(str(error))
        # In 合集1+2, the second number is in the same book.
        book = re.split(r"\d", _REMARK.sub("", name), maxsplit=1)[0].strip() or book
    if "+" in join or re.search(r"[^\W\d_]\s*\d+\D?\s*-", join):  # Not a date in another column.
        unresolved += complaints
    return fragments


def _resolve(collection: Collection, name: str, book: str) -> Fragment:
    """Try the id as cited, without its side, then each other number given for it after = or in brackets."""
    cited = [*_REMARK.sub("", name).split("="), *(remark[1:-1] for remark in _REMARK.findall(name))]
    errors = []
    for spelling in dict.fromkeys(
        form for one in cited for form in (parse_name(one, book=book).id, one.strip())
    ):
        try:
            return collection.fragment(spelling)
        except EstampageError as error:
            errors.append(error)
    raise errors[0]
