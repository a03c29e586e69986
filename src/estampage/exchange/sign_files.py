"""Read catalogues, queries and corpora of signs from the files that people have."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.sign_drawings import FONT_SUFFIXES, draw_svg, font_signs
from estampage.exchange.tables import TABLE_SUFFIXES, Row, read_file, read_lines, read_table
from estampage.exchange.text_files import decode_text
from estampage.exchange.workbooks import is_workbook
from estampage.imaging.opening import SUFFIXES, find_pictures, open_picture
from estampage.messages import tr
from estampage.signs.catalogue import Catalogue, Polygon, Sign, box_polygon, compact, cut_out, texts_of
from estampage.signs.framing import is_blank
from estampage.signs.labels import is_lost

Notify = Callable[[str], None]
"""Is told of whatever was left out."""

_BOX_COLUMNS = (("x1", "y1", "x2", "y2"), ("x", "y", "width", "height"), ("x", "y", "w", "h"))
_NUMBER = re.compile(r"-?\d+\.?\d*")


def read_signs(path: Path, *, labelled: bool = False) -> list[Sign]:
    """The signs of a table, a folder, a font or one picture.

    In a folder, a sign's label is the subfolder that it is in, or else its file's name.
    """
    if not path.exists():
        raise EstampageError(f"{path}: there is no such file or folder")
    if path.is_dir():
        places = [file.relative_to(path) for file in find_pictures(path, SUFFIXES | {".svg"})]
        return [_whole(path / place, place) for place in places]
    if path.suffix.lower() in FONT_SUFFIXES:
        return font_signs(path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _table_signs(path, ("file", "label") if labelled else ("file",))
    return [_whole(path, Path(path.name))]


def read_queries(path: Path, notify: Notify) -> list[Sign]:
    """Signs to identify. Their labels, if they have any, are not looked at."""
    signs = [replace(sign, label="") for sign in read_signs(path)]
    if not signs:
        raise EstampageError(f"{path} holds no picture of a sign.")
    blank = [sign for sign in signs if is_blank(sign.image)]
    if len(blank) == len(signs):
        raise EstampageError(f"{blank[0].source} is blank: it shows no sign to identify.")
    for sign in blank:
        notify(f"{sign.source} is blank, and has no candidates.")
    return signs


def read_catalogue(path: Path, notify: Notify) -> Catalogue:
    """The labelled signs of `path`. One labelled `?`, or not at all, only keeps its place in its text."""
    signs = read_signs(path, labelled=True)
    texts = tuple(tuple(signs[i].label for i in text) for text in texts_of(signs) if signs[text[0]].text)
    kept = []
    for sign in signs:
        if is_lost(sign.label) or is_blank(sign.image):
            fault = "has no label" if is_lost(sign.label) else "is blank"
            notify(f"{sign.source} {fault}, and is left out of the catalogue.")
        else:
            kept.append(sign)
    if not kept:
        raise EstampageError(f"The catalogue {path} is empty: it holds no labelled picture of a sign.")
    return Catalogue(tuple(kept), texts)


def read_corpus(path: Path | str) -> list[str]:
    """The transcriptions in a text file, one to a line, or in a table's column `transcription` or `text`."""
    path = Path(path)
    data = read_file(path)
    if is_workbook(data) or path.suffix.lower() in (".csv", ".tsv"):
        lines = _corpus_cells(path)
    else:
        lines = decode_text(data, path).splitlines()
    if not (lines := [line.strip() for line in lines if line.strip()]):
        raise EstampageError(tr("The corpus {path} is empty.", path=path))
    return lines


def _corpus_cells(path: Path) -> list[str]:
    """A table with one column needs no heading."""
    lines = read_lines(path, "\t" if path.suffix.lower() == ".tsv" else ",")
    headed = {
        headings.key(part) for _, cells in lines[:50] for cell in cells for part in re.split("[;\t|]", cell)
    }
    column = next((name for name in ("transcription", "text") if name in headed), None)
    if column is None and all(len(cells) == 1 for _, cells in lines):
        return [line for _, cells in lines for line in cells[0].splitlines()]
    column = column or "transcription"
    return [line for row in read_table(path, [column]) for line in row[column].splitlines()]


def sign_image(path: Path, page: int = 0) -> np.ndarray:
    return draw_svg(path) if path.suffix.lower() == ".svg" else open_picture(path, page).grey


def _label(typed: str) -> str:
    # macOS stores the accents in a folder's name apart from their letters.
    return unicodedata.normalize("NFC", typed).strip()


def _whole(path: Path, place: Path) -> Sign:
    return Sign(
        compact(sign_image(path)),
        _label(place.parts[0] if place.parent.name else place.stem),
        place.as_posix(),
    )


def _table_signs(path: Path, required: tuple[str, ...]) -> list[Sign]:
    rows = read_table(path, required).rows
    picture = lru_cache(maxsize=1)(sign_image)
    signs = {}
    for row in sorted(
        rows, key=lambda row: (row["file"], row.get("page", ""))
    ):  # so that a page is opened once
        file, page, polygon, position = (
            row.path(),
            row.number("page") or 1,
            _polygon(row),
            row.number("position"),
        )
        try:
            whole = picture(file, int(page) - 1)
            image = cut_out(whole, polygon) if polygon else compact(whole)
        except EstampageError as error:
            raise row.error(str(error)) from error
        # Polygons on one picture are a block, unless the table says otherwise.
        block = f"{row['file']} {page:g}" if "text" not in row and _cell(row, "polygon") else ""
        label, text = _label(row.get("label", "")), row.get("text", block)
        signs[row.line] = Sign(
            image, label, row["file"], text, row.line if position is None else position, polygon
        )
    return [signs[row.line] for row in rows]


def _column(row: Row, name: str) -> str:
    return next((column for column in row if unicodedata.normalize("NFKC", column).casefold() == name), name)


def _cell(row: Row, name: str) -> str:
    return row.get(_column(row, name), "")


def _polygon(row: Row) -> Polygon:
    """From a `polygon` or `box` cell, however its numbers are parted, or from a box's four columns."""
    if typed := _cell(row, "polygon") or _cell(row, "box"):
        numbers = [float(number) for number in _NUMBER.findall(typed)]
    else:
        names = next(
            (names for names in _BOX_COLUMNS if all(_column(row, name) in row for name in names)), ()
        )
        if not (numbers := [n for name in names if (n := row.number(_column(row, name))) is not None]):
            return ()
        if "x" in names:
            numbers[2:] = np.add(numbers[2:], numbers[: len(numbers[2:])])
    if len(numbers) == 4:
        return box_polygon(*numbers)
    if len(numbers) < 6 or len(numbers) % 2 or _cell(row, "box"):
        raise row.error("a box needs x1, y1, x2 and y2, and a polygon an x and a y for three points or more")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))
