"""Gather samples of hands from a table or a folder per group, choose among them and open them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.tables import read_table
from estampage.hands.ink import is_blank
from estampage.hands.leaks import kind_of
from estampage.hands.samples import Samples
from estampage.imaging.opening import find_pictures, open_picture
from estampage.names import fold
from estampage.progress import Progress, silent

MAX_SAMPLES = 20_000
LONGEST_PX = 512
FOLDER_COLUMN = "group"
_NOT_KNOWN = {"?", "unknown", "未知", "不明"}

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


def table_entries(path: Path, required: Iterable[str]) -> list[SampleFile]:
    table = read_table(path, dict.fromkeys(("file", *required)))
    return [SampleFile(row["file"], row, partial(_open, row.path())) for row in table]


def folder_entries(folder: Path, column: str) -> list[SampleFile]:
    """Each picture's first folder is its value of `column`, and the next, if any, its `subfolder`."""
    entries = []
    for path in find_pictures(folder):
        name = path.relative_to(folder)
        cells = dict(zip((column, "subfolder"), name.parts[:-1], strict=False))
        entries.append(SampleFile(name.as_posix(), cells, partial(_open, path)))
    if not entries:
        raise EstampageError(f"{folder} holds no pictures.")
    return entries


def select(entries: Sequence[SampleFile], required: Iterable[str], where: Where) -> list[SampleFile]:
    """The entries that meet `where`, with the `required` columns spelled as asked for."""
    if not entries:
        raise EstampageError("There are no samples. In a collection, `estampage read` finds the signs.")
    columns = list(dict.fromkeys(name for entry in entries for name in entry.cells))
    wanted = (*required, *where)
    spelling = dict(zip(columns, headings.standard_names(columns, wanted), strict=True))
    if missing := [name for name in wanted if name not in spelling.values()]:
        has = ", ".join(columns) or "none"
        raise EstampageError(f"There is no column {' or '.join(missing)}. The samples have: {has}.")
    entries = [
        replace(entry, cells={spelling[name]: text for name, text in entry.cells.items()})
        for entry in entries
    ]
    for column, values in where.items():
        keys, present = {_key(column, value) for value in values}, [e.cells.get(column, "") for e in entries]
        if absent := [
            value for value in values if _key(column, value) not in {_key(column, v) for v in present}
        ]:
            some = ", ".join(sorted(set(present) - {""})[:10])
            raise EstampageError(f"No sample has {column} {' or '.join(absent)}. Its values include: {some}.")
        entries = [entry for entry, text in zip(entries, present, strict=True) if _key(column, text) in keys]
    return list(entries)


def open_samples(
    entries: Sequence[SampleFile], by: str | None, progress: Progress = silent
) -> tuple[Samples, tuple[str, ...]]:
    """The usable samples, and a note on each kind that was left out.

    A picture that stands twice in a group counts once, or it would be tested against itself.
    """
    if len(entries) > MAX_SAMPLES:
        raise EstampageError(
            f"There are {len(entries):,} samples; the limit is {MAX_SAMPLES:,}. Choose some."
        )
    names = dict.fromkeys(name for entry in entries for name in entry.cells if name != "file")
    columns = {name: _one_spelling(name, [e.cells.get(name, "") for e in entries]) for name in names}
    pictures = []
    for done, entry in enumerate(entries):
        progress("Opening the samples", done, len(entries))
        pictures.append(_shrunk(entry.open()))
    samples = Samples(tuple(entry.name for entry in entries), tuple(pictures), columns)

    seen, usable, left_out = set(), [], defaultdict(list)
    for name, grey, label in zip(samples.names, pictures, samples.column(by), strict=True):
        identity = (label, grey.shape, grey.tobytes())
        fault = "blank" if is_blank(grey) else "a repeated picture" if identity in seen else None
        seen.add(identity)
        usable.append(not fault)
        if fault:
            left_out[fault].append(name)
    notes = tuple(
        f"Left out as {fault}: {', '.join(files[:5])}"
        + (f" and {len(files) - 5} more." if files[5:] else ".")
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
    """`Left` is `left` and 賓 is 宾; but two signs may differ in just that way."""
    return text.strip() if kind_of(column) == "sign" else fold(text.strip())


def _one_spelling(column: str, texts: list[str]) -> tuple[str, ...]:
    first: dict[str, str] = dict.fromkeys(_NOT_KNOWN, "")
    spelled = {text: first.setdefault(_key(column, text), text.strip()) for text in dict.fromkeys(texts)}
    return tuple(spelled[text] for text in texts)
