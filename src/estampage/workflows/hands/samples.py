"""Gather samples of hands from a table or a folder per group, choose among them and open them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.table_kinds import Use, read_for
from estampage.hands.ink import is_blank
from estampage.hands.leaks import kind_of
from estampage.hands.samples import Samples
from estampage.imaging.folders import SUFFIXES, list_folder
from estampage.imaging.opening import open_picture
from estampage.messages import enumeration, sentences, tr, tr_later
from estampage.names import fold
from estampage.progress import Progress, silent
from estampage.properties.property import read_value
from estampage.properties.values import property_of

MAX_SAMPLES = 20_000
LONGEST_PX = 512
FOLDER_COLUMN = "group"
ESTIMATED = "estimated "
FROM_ESTIMATES = tr_later(
    "These groups were partly estimated from the same signs, so a difference proves little."
)
_NOT_KNOWN = {"?", "unknown", "未知", "不明"}
_BLANK = tr_later("Left out as blank ({count}): {files}.")
_REPEATED = tr_later("Left out as a repeated picture ({count}): {files}.")

Where = Mapping[str, Sequence[str]]
"""For each column named, the values of which a sample must have one."""


@dataclass(frozen=True)
class SampleFile:
    """A sample whose picture is not yet open."""

    name: str
    cells: Mapping[str, str]
    open: Callable[[], np.ndarray]
    scan: str = ""
    """The scan's key, for a sign of a collection."""
    sign: str = ""
    """Its id on that scan."""


def table_entries(path: Path, required: Iterable[str], notes: list[str]) -> list[SampleFile]:
    """The rows of a table with the column `file`. What the reader has to say of it is added to `notes`."""
    table = read_for(Use.HANDS, path, dict.fromkeys(("file", *required)))
    notes += table.notes
    return [SampleFile(row["file"], row, partial(_open, row.path())) for row in table]


def folder_entries(folder: Path, column: str, notes: list[str]) -> list[SampleFile]:
    """Each picture's first folder is its value of `column`, and the next, if any, its `subfolder`."""
    entries, listed = [], list_folder(folder, SUFFIXES)
    notes += listed.notes()
    for path in listed.files:
        name = path.relative_to(folder)
        cells = dict(zip((column, "subfolder"), name.parts[:-1], strict=False))
        entries.append(SampleFile(name.as_posix(), cells, partial(_open, path)))
    if not entries:
        raise EstampageError(sentences([tr("{folder} holds no pictures.", folder=folder), *notes]))
    return entries


def in_one_spelling(entries: Sequence[SampleFile]) -> list[SampleFile]:
    """Spell each value as it first stands, so that 賓組 and 宾组 are one. "Unknown" becomes empty."""
    spellings: dict[str, dict[str, str]] = defaultdict(lambda: dict.fromkeys(_NOT_KNOWN, ""))

    @cache
    def spelled(column: str, text: str) -> str:
        return spellings[column].setdefault(_key(column, text), text.strip())

    return [
        replace(one, cells={name: spelled(name, text) for name, text in one.cells.items()}) for one in entries
    ]


def with_estimates(entries: list[SampleFile], columns: Iterable[str], notes: list[str]) -> list[SampleFile]:
    """Use the estimates of each property in `columns` that has under two stated values, and note it."""
    for prop in filter(None, map(property_of, columns)):
        stated, estimated = (
            {one.cells.get(name) or "" for one in entries} - {""}
            for name in (prop.name, ESTIMATED + prop.name)
        )
        if len(stated) < 2 and len(estimated) > len(stated):
            entries = [
                replace(one, cells={**one.cells, prop.name: one.cells.get(ESTIMATED + prop.name, "")})
                for one in entries
            ]
            notes.append(tr(FROM_ESTIMATES))
    return entries


def select(entries: Sequence[SampleFile], required: Iterable[str], where: Where) -> list[SampleFile]:
    """The entries that meet `where`, with the `required` columns spelled as asked for."""
    if not entries:
        raise EstampageError(
            tr("There are no samples. A collection has some once its signs have been read or drawn.")
        )
    columns = list(dict.fromkeys(name for entry in entries for name in entry.cells))
    wanted = (*required, *where)
    spelling = dict(zip(columns, headings.standard_names(columns, wanted), strict=True))
    if missing := [name for name in wanted if name not in spelling.values()]:
        raise EstampageError(
            tr(
                "There is no column {name}. The samples have: {columns}.",
                name=missing[0],
                columns=enumeration(columns) or "–",
            )
        )
    entries = [
        replace(entry, cells={spelling[name]: text for name, text in entry.cells.items()})
        for entry in entries
    ]
    for column, values in where.items():
        keys, present = {_key(column, value) for value in values}, [e.cells.get(column, "") for e in entries]
        held = {text: _key(column, text) for text in set(present)}
        for absent in (value for value in values if _key(column, value) not in held.values()):
            raise EstampageError(
                tr(
                    "No sample has {column} {value}. Its values include: {values}.",
                    column=column,
                    value=absent,
                    values=enumeration(sorted(set(held) - {""})[:10]),
                )
            )
        entries = [entry for entry, text in zip(entries, present, strict=True) if held[text] in keys]
    return list(entries)


def open_samples(
    entries: Sequence[SampleFile], by: str | None, progress: Progress = silent
) -> tuple[Samples, tuple[str, ...]]:
    """The usable samples, and a note on each kind that was left out.

    A picture that stands twice in a group counts once, or it would be tested against itself.
    """
    if len(entries) > MAX_SAMPLES:
        raise EstampageError(
            tr(
                "There are {count:,} samples; the limit is {limit:,}. Choose some.",
                count=len(entries),
                limit=MAX_SAMPLES,
            )
        )
    entries = in_one_spelling(entries)
    names = dict.fromkeys(name for entry in entries for name in entry.cells if name != "file")
    columns = {name: tuple(entry.cells.get(name, "") for entry in entries) for name in names}
    pictures = []
    for done, entry in enumerate(entries):
        progress(tr("Opening the samples"), done, len(entries))
        pictures.append(_shrunk(entry.open()))
    samples = Samples(tuple(entry.name for entry in entries), tuple(pictures), columns)

    seen, usable, left_out = set(), [], defaultdict(list)
    for name, grey, label in zip(samples.names, pictures, samples.column(by), strict=True):
        identity = (label, grey.shape, grey.tobytes())
        fault = _BLANK if is_blank(grey) else _REPEATED if identity in seen else None
        seen.add(identity)
        usable.append(not fault)
        if fault:
            left_out[fault].append(name)
    notes = tuple(
        tr(fault, count=len(files), files=enumeration(files[:5] + ["…"] * (len(files) > 5)))
        for fault, files in left_out.items()
    )
    return samples.where(usable), notes


def _open(path: Path) -> np.ndarray:
    return open_picture(path).grey


def _shrunk(grey: np.ndarray) -> np.ndarray:
    if (scale := LONGEST_PX / max(grey.shape)) >= 1:
        return grey.copy()  # A crop would otherwise keep its whole page in memory.
    size = [max(1, round(length * scale)) for length in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _key(column: str, text: str) -> str:
    """Spell a cell so that `Left` is `left`, 賓 is 宾 and 武丁 is period 1. Signs keep their spelling."""
    if prop := property_of(column):
        return prop.spelling(read_value(prop, text))
    return text.strip() if kind_of(column) == "sign" else fold(text.strip())
