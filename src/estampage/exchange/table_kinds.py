"""The kinds of table that Estampage writes: their columns, how each is recognised, and what it is good for.

Every table is written through its entry in `KINDS`, and every table that a user gives is read by `read_for`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import islice
from pathlib import Path

from estampage.errors import EstampageError
from estampage.exchange import headings
from estampage.exchange.row_records import RECORD_COLUMN
from estampage.exchange.tables import Table, read_table, write_table
from estampage.messages import enumeration, sentences, tr, tr_later

_ROWS_LOOKED_AT = 1000


class Use(Enum):
    """What a table may be given for. The value is the command or option that does it."""

    ADD = "estampage add"
    KNOWN = "estampage known"
    IMPORT = "estampage import"
    ORDER = "estampage order"
    HANDS = "estampage hands"
    QUERIES = "estampage identify"
    CATALOGUE = "--catalogue"
    CORPUS = "--corpus"


@dataclass(frozen=True, eq=False)
class TableKind:
    """One kind of table. Columns may be added to it, but none is renamed: people keep their old tables."""

    title: str
    written_by: str
    columns: tuple[str, ...]
    marks: tuple[str, ...]
    """Groups of headings, any one of which shows the kind. `source=draft` is a heading with such a cell."""
    uses: tuple[Use, ...] = ()
    needs: tuple[str, ...] = ()
    """The columns without which its rows would be misread."""
    editable: tuple[str, ...] = ()
    """The columns whose edits `add` takes. So are all that are not in `columns`."""

    def write(
        self,
        path: Path | str,
        rows: Iterable[Sequence[object] | Mapping[str, object]],
        columns: Sequence[str] = (),
    ) -> None:
        """Write the rows as xlsx or CSV. Give `columns` where they are not just the kind's own."""
        write_table(path, columns or self.columns, rows)


KINDS: list[TableKind] = []


def _kind(
    title: str,
    written_by: str,
    columns: str,
    *,
    marks: str,
    uses: tuple[Use, ...] = (),
    needs: str = "",
    editable: str = "",
) -> TableKind:
    """Register a kind. Spaces part the headings, and commas the groups of `marks`."""
    groups = tuple(filter(None, map(str.strip, marks.split(","))))
    kind = TableKind(
        title, written_by, tuple(columns.split()), groups, uses, tuple(needs.split()), tuple(editable.split())
    )
    KINDS.append(kind)
    return kind


_VERDICT = "a b verdict a_side b_side author date note b_to_a a_file b_file"
_SIGN = "id side file sign line label read_by alternatives polygon"
_PICTURES_OF_SIGNS = (Use.CATALOGUE, Use.QUERIES, Use.HANDS)

SCANS = _kind(
    tr_later("a list of scans"),
    "list --csv",
    "id side file dpi area_mm2 width_mm height_mm medium aliases dpi_source page region_px outlines doubt "
    f"scan_key id_doubt id_guess sorted_as {RECORD_COLUMN}",
    marks=f"scan_key, {RECORD_COLUMN}, sorted_as, dpi_source area_mm2, dpi_source outlines, "
    "region_px outlines",
    uses=(Use.ADD,),
    editable="id side dpi medium aliases",
)
PROOFS = _kind(
    tr_later("the table of a proof sheet"),
    "add --split",
    f"id side id_guess id_doubt file page scan_key {RECORD_COLUMN}",
    marks="id_guess, id_doubt",
    uses=(Use.ADD,),
    editable="id side dpi medium aliases",
)
TRANSCRIPTIONS = _kind(
    tr_later("a table of transcriptions and drafts"),
    "export transcriptions",
    f"id side transcription signs confirmed file source draft across_seams scan_key {RECORD_COLUMN} "
    "text_source",
    marks="across_seams, transcription signs confirmed, transcription draft, transcription source=draft",
    uses=(Use.ADD, Use.CORPUS),
    needs="transcription",
    editable="transcription",
)
PICTURES = _kind(
    tr_later("a list of pictures"), "demo", "file id dpi", marks="", uses=(Use.ADD, Use.QUERIES, Use.HANDS)
)
JOINS = _kind(
    tr_later("a table of verdicts on joins"),
    "export joins",
    f"join group {_VERDICT} joined_by published_in",
    marks="join verdict, join b_to_a, join a_side, group b_to_a, group a_side",
    uses=(Use.KNOWN,),
    needs="join verdict",
)
DUPLICATES = _kind(
    tr_later("a table of verdicts on duplicates"),
    "export duplicates",
    f"duplicate {_VERDICT}",
    marks="duplicate a, duplicate verdict, verdict b_to_a author",
)
JOIN_CANDIDATES = _kind(
    tr_later("a table of candidates for joins"),
    "join --csv",
    "a b score probability b_to_a a_file b_file status a_side b_side seam_mm gap_mm with found_on chance",
    marks="a b probability, a b score, seam_mm gap_mm, found_on chance",
)
EVALUATED_JOINS = _kind(
    tr_later("a table of known joins with their ranks"),
    "evaluate --csv",
    "a b b_to_a pose_probability rank rank_of_a seam_mm left_out origin joined_by published_in "
    "a_file b_file a_side b_side a_medium b_medium",
    marks="pose_probability, rank_of_a, a b rank, a b left_out",
)
DUPLICATE_CANDIDATES = _kind(
    tr_later("a table of candidates for duplicates"),
    "duplicates --csv",
    "a b score relation a_file b_file b_to_a mirrored size_ratio verdict",
    marks="a b score relation, a b relation=same, a b relation=contained, mirrored size_ratio",
)
SIGNS = _kind(
    tr_later("a table of signs as they were read"),
    "read --csv",
    f"{_SIGN} inscription position direction crack belief runs_off",
    marks="read_by alternatives, read_by belief, alternatives belief",
    uses=(Use.QUERIES,),
)
OCCURRENCES = _kind(
    tr_later("a table of signs that were found"),
    "signs find --csv",
    f"{_SIGN} score",
    marks="read_by score, alternatives score, sign line read_by",
    uses=(Use.QUERIES,),
)
SIGN_CATALOGUE = _kind(
    tr_later("a catalogue of signs"),
    "signs collect",
    "file label id side inscription place read_by",
    marks="place read_by, inscription read_by, label inscription place",
    uses=_PICTURES_OF_SIGNS,
)
RANKINGS = _kind(
    tr_later("a table of candidates for signs"),
    "identify --csv",
    "file rank label score shape_rank unfamiliar text polygon",
    marks="shape_rank, rank unfamiliar, rank label score",
)
ORDERED_BOXES = _kind(
    tr_later("a table of ordered boxes"),
    "order --csv",
    "fragment x1 y1 x2 y2 inscription position direction crack",
    marks="direction crack, x1 inscription position",
    uses=(Use.ORDER, *_PICTURES_OF_SIGNS),
)
TEXT_HITS = _kind(
    tr_later("a table of inscriptions that were found"),
    "texts find --csv",
    "id text score source match side text_source before keyword after "
    "date diviner place charge prognostication outcome month postscript cracks",
    marks="text match, source match, text source=transcription, text source=draft",
    uses=(Use.CORPUS,),
    needs="text source",
)
TEXT_PARTNERS = _kind(
    tr_later("a table of partners by text"),
    "texts partners --csv",
    "a b score shared_wording",
    marks="shared_wording",
)
ATTRIBUTIONS = _kind(
    tr_later("a table of samples with their likeliest hands"),
    "hands --csv",
    "file group likeliest probability",
    marks="likeliest, file group probability",
    uses=(Use.HANDS, Use.QUERIES),
)
CLASSIFIED = _kind(
    tr_later("a table of estimated periods and script groups"),
    "classify --csv",
    "id period period_probability period_source script_group script_group_probability script_group_source "
    "material material_probability material_source position position_probability position_source "
    "findspot findspot_probability findspot_source disagreement",
    marks="period_source, script_group_source, material_source, position_source, period_probability, "
    "script_group_probability, material_probability, position_probability",
)


def kind_of(columns: Sequence[str], rows: Iterable[Iterable[str]] = ()) -> TableKind | None:
    """Tell the kind from a table's headings and the cells under them. None is a person's own table."""
    keys = [headings.key(column) for column in columns]
    found = set(keys)
    coded = {mark.partition("=")[0] for kind in KINDS for mark in " ".join(kind.marks).split() if "=" in mark}
    for cells in islice(rows, _ROWS_LOOKED_AT if coded & found else 0):
        found.update(f"{key}={cell.casefold()}" for key, cell in zip(keys, cells, strict=False))

    def is_marked(kind: TableKind) -> bool:
        return any(found.issuperset(map(headings.key, group.split())) for group in kind.marks)

    def likeness(kind: TableKind) -> tuple[int, int]:
        own = set(map(headings.key, kind.columns))
        return len(own & found), -len(own - found)

    return max(filter(is_marked, KINDS), key=likeness, default=None)


def kind_of_table(table: Table) -> TableKind | None:
    return kind_of(table.columns, (row.values() for row in table))


def check_use(use: Use, kind: TableKind | None, path: Path, columns: Iterable[str]) -> None:
    """Raise `EstampageError`, naming the kind, if a table of it with these columns is not good for `use`."""
    if kind is None:
        return
    what = tr(
        "{path} is {kind}, as `estampage {command}` writes it.",
        path=path,
        kind=tr(kind.title),
        command=kind.written_by,
    )
    if use not in kind.uses:
        readers = [one.value for one in kind.uses]
        if not readers and ("id" in kind.columns or {"a", "b"} <= set(kind.columns)):
            readers = ["estampage sets add --from"]
        commands = enumeration(f"`{one}`" for one in readers)
        advice = tr("It is for {commands}.", commands=commands) if commands else tr("No command reads it.")
        raise EstampageError(sentences([what, tr("It cannot be used here."), advice]))
    keys = set(map(headings.key, columns))
    if lacking := [name for name in kind.needs if headings.key(name) not in keys]:
        cause = tr("Without the column {column} its rows would be misread.", column=lacking[0])
        raise EstampageError(sentences([what, cause]))


def read_for(use: Use, path: Path | str, required: Iterable[str] = ()) -> Table:
    """Read a table as `read_table` does, but refuse by name one that Estampage wrote for something else."""
    path, required = Path(path), tuple(required)
    try:
        table = read_table(path, required)
    except EstampageError:
        if required:
            refuse_wrong_kind(use, path)
        raise
    check_use(use, kind := kind_of_table(table), path, table.columns)
    return _respelled(table, kind) if kind and not required else table


def read_names(path: Path | str, columns: Sequence[str]) -> list[str]:
    """List the cells under some headings, row by row. A table of any kind may name fragments."""
    return [row[column] for row in read_table(path, columns) for column in columns]


def kind_of_file(path: Path) -> TableKind | None:
    """Tell the kind of any file. None if it is no table, or a person's own."""
    try:
        return kind_of_table(read_table(path))
    except EstampageError:
        return None


def refuse_wrong_kind(use: Use, path: Path) -> None:
    """Raise if a file is one of Estampage's tables, and is not for `use`. Pass any other file."""
    if kind := kind_of_file(path):
        check_use(use, kind, path, kind.columns)


def _respelled(table: Table, kind: TableKind) -> Table:
    """Spell the kind's columns as it does, where someone has made `Scan Key` of `scan_key`."""
    columns = tuple(headings.standard_names(list(table.columns), kind.columns))
    if columns == table.columns:
        return table
    rows = (replace(row, cells=dict(zip(columns, row.values(), strict=True))) for row in table)
    return replace(table, columns=columns, rows=tuple(rows))


def is_draft(row: Mapping[str, str]) -> bool:
    """Tell whether a row of `TRANSCRIPTIONS` or `TEXT_HITS` was exported with the machine's reading."""
    cells = {headings.key(column): cell for column, cell in row.items()}
    if source := cells.get("source"):
        return source.casefold() == "draft"
    text = cells.get("transcription", "")
    return text == cells.get("draft") or has_guesses(text)


def has_guesses(text: str) -> bool:
    """Tell whether a draft still has signs with the question mark that the machine gave them."""
    return any(word.endswith("?") for word in text.split())
