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
from estampage.exchange.misreadings import read_text
from estampage.exchange.sign_drawings import FONT_SUFFIXES, draw_svg, font_signs
from estampage.exchange.table_kinds import (
    OCCURRENCES,
    SIGNS,
    Use,
    is_draft,
    kind_of_file,
    kind_of_table,
    read_for,
)
from estampage.exchange.tables import TABLE_SUFFIXES, Row, Table, read_file, read_lists
from estampage.exchange.workbooks import is_workbook
from estampage.imaging.folders import SUFFIXES, Listing, list_folder
from estampage.imaging.opening import open_picture
from estampage.messages import listing, tr
from estampage.signs.catalogue import Catalogue, Polygon, Sign, box_polygon, compact, cut_out, texts_of
from estampage.signs.framing import is_blank
from estampage.spelling import is_lost

Notify = Callable[[str], None]
"""Is told of whatever was left out."""

_BOX_COLUMNS = (("x1", "y1", "x2", "y2"), ("x", "y", "width", "height"), ("x", "y", "w", "h"))
_PICTURE_FOLDERS = ("images", "image", "img", "imgs", "pictures", "png", "svg", "图片", "圖片")
_NUMBER = re.compile(r"-?\d+\.?\d*")


def _tell_nobody(_: str) -> None:
    pass


def read_signs(path: Path | str, *, labelled: bool = False, notify: Notify = _tell_nobody) -> list[Sign]:
    """The signs of a table, a folder, a font or one picture. Raises if one of them cannot be read.

    In a folder, a sign's label is the subfolder that it is in, or else its file's name. If signs are to be
    `labelled` and the folder has a table with the columns `file` and `label`, that table is read instead.
    """
    path = Path(path)
    if not path.exists():
        raise EstampageError(tr("{path}: there is no such file or folder", path=path))
    if path.is_dir():
        return _folder_signs(path, labelled, notify)
    if path.suffix.lower() in FONT_SUFFIXES:
        return font_signs(path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _table_signs(_read_labels(path) if labelled else read_for(Use.QUERIES, path, ["file"]), notify)
    return [Sign(compact(sign_image(path)), _label(path.stem), path.name)]


def read_queries(path: Path | str, notify: Notify = _tell_nobody) -> list[Sign]:
    """Read signs to identify. A label only says what is `expected` of one. Raises if all are blank."""
    signs = read_signs(path, notify=notify)
    signs = [
        replace(sign, label="", expected="" if is_lost(label) else label)
        for sign, label in zip(signs, _stated_labels(Path(path), signs), strict=True)
    ]
    if not signs:
        raise EstampageError(tr("{path} holds no picture of a sign.", path=path))
    blank = [sign for sign in signs if is_blank(sign.image)]
    if len(blank) == len(signs):
        raise EstampageError(tr("{name} is blank: it shows no sign to identify.", name=blank[0].source))
    for sign in blank:
        notify(tr("{name} is blank, and has no candidates.", name=sign.source))
    return signs


def _stated_labels(path: Path, signs: list[Sign]) -> list[str]:
    """Keep the labels of a table, a font or subfolders. A file's name or a machine's guess is no answer."""
    if path.is_dir():
        return [sign.label * (sign.label in map(_label, Path(sign.source).parent.parts)) for sign in signs]
    is_stated = path.suffix.lower() in FONT_SUFFIXES or (
        path.suffix.lower() in TABLE_SUFFIXES and kind_of_file(path) not in (SIGNS, OCCURRENCES)
    )
    return [sign.label * is_stated for sign in signs]


def read_catalogue(path: Path | str, notify: Notify = _tell_nobody) -> Catalogue:
    """The labelled signs of `path`. One labelled `?`, or not at all, only keeps its place in its text."""
    signs = read_signs(path, labelled=True, notify=notify)
    texts = tuple(tuple(signs[i].label for i in text) for text in texts_of(signs) if signs[text[0]].text)
    kept = []
    for sign in signs:
        if is_lost(sign.label):
            notify(tr("{name} has no label, and is left out of the catalogue.", name=sign.source))
        elif is_blank(sign.image):
            notify(tr("{name} is blank, and is left out of the catalogue.", name=sign.source))
        else:
            kept.append(sign)
    if not kept:
        raise EstampageError(
            tr("The catalogue {path} is empty: it holds no labelled picture of a sign.", path=path)
        )
    return Catalogue(tuple(kept), texts)


def read_corpus(path: Path | str) -> list[str]:
    """The transcriptions in a text file, one to a line, or in a table's column `transcription` or `text`."""
    path = Path(path)
    data = read_file(path)
    if is_workbook(data) or path.suffix.lower() in (".csv", ".tsv") or kind_of_file(path):
        lines = _corpus_cells(path)
    else:
        lines = read_text(data, path).text.splitlines()
    if not (lines := [line.strip() for line in lines if line.strip()]):
        raise EstampageError(tr("The corpus {path} is empty.", path=path))
    return lines


def _corpus_cells(path: Path) -> list[str]:
    """Read a table's texts, without the machine's drafts. A table with one column needs no heading."""
    rows = [row for sheet in read_lists(path, ",;\t") for row in sheet]
    headers = (set(map(headings.key, row)) for row in rows[:50])
    column = next((name for keys in headers for name in ("transcription", "text") if name in keys), None)
    if column is None and not any(any(row[1:]) for row in rows):
        return [line for row in rows for line in row[0].splitlines()]
    table = read_for(Use.CORPUS, path, [column := column or "transcription"])
    has_drafts = kind_of_table(table) is not None
    return [line for row in table if not (has_drafts and is_draft(row)) for line in row[column].splitlines()]


def sign_image(path: Path, page: int = 0) -> np.ndarray:
    return draw_svg(path) if path.suffix.lower() == ".svg" else open_picture(path, page).grey


def _label(typed: str) -> str:
    # macOS stores the accents in a folder's name apart from their letters.
    return unicodedata.normalize("NFC", typed).strip()


def _folder_signs(folder: Path, labelled: bool, notify: Notify) -> list[Sign]:
    found = list_folder(folder, SUFFIXES | {".svg"})
    table = _table_of_labels(found, notify) if labelled else None
    for note in found.notes(used=[table.path] if table else []):
        notify(note)
    if table:
        named = {row.path().resolve() for row in table}
        if others := [
            path.relative_to(folder).as_posix() for path in found.files if path.resolve() not in named
        ]:
            notify(
                tr(
                    "{path} does not list these, so they are left out: {names}.",
                    path=table.path,
                    names=listing(others),
                )
            )
        return _table_signs(table, notify)
    places = [path.relative_to(folder) for path in found.files]
    depth = _wrapping_depth(places)
    labels = (place.parts[depth] if len(place.parts) > depth + 1 else place.stem for place in places)
    return [
        Sign(compact(sign_image(folder / place)), _label(label), place.as_posix())
        for place, label in zip(places, labels, strict=True)
    ]


def _read_labels(path: Path) -> Table:
    return read_for(Use.CATALOGUE, path, ("file", "label"))


def _table_of_labels(found: Listing, notify: Notify) -> Table | None:
    """The table at the top of a folder that gives files and labels, if there is one."""
    tables = []
    for path in found.passed_over.get("table", []):
        if path.parent == found.folder and path.suffix.lower() in TABLE_SUFFIXES - {".txt"}:
            try:
                tables.append(_read_labels(path))
            except EstampageError as error:
                if path.stem.lower() in ("catalogue", "catalog", "labels"):
                    raise
                notify(str(error))
    if len(tables) > 1:
        names = listing([table.path.name for table in tables])
        raise EstampageError(
            tr(
                "{path} has several tables of signs: {names}. Give the one to use.",
                path=found.folder,
                names=names,
            )
        )
    return next(iter(tables), None)


def _wrapping_depth(places: list[Path]) -> int:
    """How many folders, such as `images`, stand around all the signs and so are no labels."""
    depth = 0
    while len({place.parts[depth] for place in places}) == 1 and all(
        len(one.parts) > depth + 1 for one in places
    ):
        has_subfolders = any(len(place.parts) > depth + 2 for place in places)
        if not (has_subfolders or places[0].parts[depth].lower() in _PICTURE_FOLDERS):
            break
        depth += 1
    return depth


def _table_signs(table: Table, notify: Notify) -> list[Sign]:
    rows = table.rows
    for note in table.notes:
        notify(note)
    picture = lru_cache(maxsize=1)(sign_image)
    signs = {}
    # Sorted, so that a page is opened once.
    for row in sorted(rows, key=lambda row: (row["file"], row.get("page", ""))):
        file, polygon = row.path(), _polygon(row)
        page, position = row.page() or row.number("page") or 1, row.number("position")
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
        raise row.error(
            tr("a box needs x1, y1, x2 and y2, and a polygon an x and a y for three points or more")
        )
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))
