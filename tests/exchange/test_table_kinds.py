"""Every table that Estampage writes, given to every reader."""

import ast
import inspect
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import estampage
from estampage import EstampageError
from estampage.cli.main import app
from estampage.collection import Collection
from estampage.collection.verdicts import JoinRecord
from estampage.exchange import table_kinds
from estampage.exchange.sign_files import read_corpus
from estampage.exchange.table_kinds import KINDS, TableKind, Use, kind_of, kind_of_file
from estampage.exchange.tables import read_table, write_table
from estampage.progress import silent
from estampage.web.uploads import files_named_by
from estampage.workflows.demo import simulate_scans
from estampage.workflows.hands.samples import table_entries
from estampage.workflows.scans.adding.proofs import write_proof
from estampage.workflows.signs.edits import add_sign

SOURCE = Path(estampage.__file__).parent
# A new writer needs a line here. `{out}` is the table, and the working folder holds the rest.
COMMANDS = [
    "list bones --csv {out}",
    "export joins bones --out {out}",
    "export duplicates bones --out {out}",
    "export transcriptions bones --out {out}",
    "join bones --csv {out}",
    "duplicates bones --csv {out}",
    "read bones --csv {out}",
    "classify bones --csv {out}",
    "signs find bones --label 卜 --csv {out}",
    "texts find bones 卜 --csv {out}",
    "texts like bones sim001 --csv {out}",
    "texts partners bones --csv {out}",
    "evaluate bones --pictures-only --csv {out}",
    "order boxes.csv --csv {out}",
    "identify samples.csv --catalogue samples.csv --csv {out}",
    "hands samples.csv --by label --csv {out}",
]
# The headings that the first release with these tables wrote.
RELEASED = {
    "SCANS": "id side file dpi area_mm2 width_mm height_mm medium aliases dpi_source page region_px outlines "
    "doubt scan_key id_doubt id_guess",
    "PROOFS": "id side id_guess id_doubt file page scan_key",
    "TRANSCRIPTIONS": "id side transcription signs confirmed file source draft across_seams",
    "JOINS": "join group a b verdict a_side b_side author date note b_to_a a_file b_file",
    "DUPLICATES": "duplicate a b verdict a_side b_side author date note b_to_a a_file b_file",
    "JOIN_CANDIDATES": "a b score probability b_to_a a_file b_file status a_side b_side seam_mm gap_mm with "
    "found_on chance",
    "DUPLICATE_CANDIDATES": "a b score relation a_file b_file b_to_a mirrored size_ratio verdict",
    "SIGNS": "id side file sign line label read_by alternatives polygon inscription position direction crack "
    "belief",
    "OCCURRENCES": "id side file sign line label read_by alternatives polygon score",
    "SIGN_CATALOGUE": "file label id side inscription place read_by",
    "RANKINGS": "file rank label score shape_rank unfamiliar text polygon",
    "TEXT_HITS": "id text source match",
    "ATTRIBUTIONS": "file group likeliest probability",
}


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def fill(folder, link):
    """Makes the collection `bones`, with every sort of verdict, typed texts and drafts; and two tables."""
    simulate_scans(folder / "scans", bones=1, strays=1, seed=1)
    with Collection(folder / "bones", create=True) as bones:
        estampage.add(bones, folder / "scans" / "catalogue.csv")
        shutil.copytree(folder / "scans", folder, dirs_exist_ok=True)
        scans = bones.scans()
        estampage.accept(bones, "sim001", "sim002", distant=True)
        estampage.reject(bones, "sim001", "sim003")
        link(bones, scans[3].key, scans[4].key, relation="same")
        for id_ in ("sim001", "sim002"):
            estampage.set_transcription(bones, id_, ["癸巳卜賓貞旬亡禍"])
        for scan in scans:
            for label, top in (("卜", 90), ("貞", 130)):
                add_sign(bones, scan, [(90, top), (130, top), (130, top + 35), (90, top + 35)], label=label)
    run("signs collect bones --out catalogue")
    signs = [(f"catalogue/{row['file']}", row["label"]) for row in read_table("catalogue/catalogue.csv")]
    write_table("samples.csv", ["file", "label"], signs)
    boxes = [("A", *sign, 0, 0, 20, 20 + place) for place, sign in enumerate(signs)]
    write_table("boxes.csv", ["fragment", "file", "label", "x1", "y1", "x2", "y2"], boxes)


@pytest.fixture(scope="module")
def written(tmp_path_factory, link):
    """The folder, the tables of each kind in it, and the places in the source that wrote them."""
    folder, places, write = tmp_path_factory.mktemp("tables"), set(), TableKind.write

    def watched(kind, *arguments):
        caller = inspect.currentframe().f_back
        places.add((Path(caller.f_code.co_filename), caller.f_lineno))
        write(kind, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TableKind, "write", watched)
        patch.chdir(folder)
        fill(folder, link)
        paths = [folder / "catalogue" / "catalogue.csv"]
        for number, command in enumerate(COMMANDS):
            run(command.format(out=f"{number}.xlsx"))
            paths.append(folder / f"{number}.xlsx")
        with Collection("bones") as bones:
            scans = bones.scans()
            write_proof(bones, scans, {scan.key: ["data:,"] for scan in scans}, silent)
    paths += (Path(shutil.copy(path, folder)) for path in folder.glob("bones/proofs/*.xlsx"))
    tables = {kind: [path for path in paths if kind_of_file(path) is kind] for kind in KINDS}
    return folder, tables | {table_kinds.PICTURES: [folder / "scans" / "catalogue.csv"]}, places


def calls():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call):
                yield path, node.lineno, ast.unparse(node.func)


def test_every_writer_is_registered_and_tried_here(written):
    _, tables, places = written
    names = {f"{name}.write" for name, one in vars(table_kinds).items() if isinstance(one, TableKind)}
    found = list(calls())
    assert {
        (path, line) for path, line, name in found if name.removeprefix("table_kinds.") in names
    } == places
    assert [kind.title for kind, paths in tables.items() if not paths] == []
    low_level = (
        "write_table",
        "tables.write_table",
        "csv.writer",
        "csv.DictWriter",
        "Workbook",
        "read_table",
    )
    users = {path.name for path, _, name in found if name in low_level and "training" not in path.parts}
    assert users == {"table_kinds.py", "tables.py", "workbook_writing.py"}


def failing(outcome):
    if outcome.failures:
        raise EstampageError(outcome.failures[0])


READERS = {
    Use.ADD: lambda bones, path: failing(estampage.add(bones, path)),
    Use.KNOWN: estampage.import_known_joins,
    Use.IMPORT: lambda bones, path: failing(estampage.import_files(bones, path)),
    Use.ORDER: lambda _, path: estampage.order_boxes(path),
    Use.HANDS: lambda _, path: table_entries(path, [], []),
    Use.QUERIES: lambda _, path: estampage.read_queries(path),
    Use.CATALOGUE: lambda _, path: estampage.read_catalogue(path),
    Use.CORPUS: lambda _, path: read_corpus(path),
}


def as_saved_again(path):
    """Gives the table as it is, and in the other format with its rows sorted and a title above."""
    table = read_table(path)
    columns = [name for name in table.columns if name != "id" or "fragment" not in table.columns]
    other = path.with_name(f"again-{path.stem}{'.csv' if path.suffix == '.xlsx' else '.xlsx'}")
    rows = sorted([row[name] for name in columns] for row in table)
    write_table(other, ["Sent by a colleague"], [[], [name.title() for name in columns], *rows])
    return path, other


@pytest.mark.parametrize("use", Use, ids=lambda use: use.name)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.marks], ids=lambda kind: kind.written_by)
def test_a_table_is_taken_or_refused_by_name_and_changes_nothing(written, kind, use):
    folder, tables, _ = written
    with Collection(folder / "bones") as bones:
        steps = len(bones.history())
        for path in (saved for one in tables[kind] for saved in as_saved_again(one)):
            if use in kind.uses:
                READERS[use](bones, path)
                continue
            with pytest.raises(EstampageError, match=f"is {kind.title}, as `estampage {kind.written_by}`"):
                READERS[use](bones, path)
            with pytest.raises(
                EstampageError, match=kind.uses[0].value if kind.uses else "No command|sets add"
            ):
                files_named_by(path, folder, use)
        assert len(bones.history()) == steps


def test_a_colleague_gets_only_accepted_joins_and_typed_texts(written, tmp_path):
    _, tables, _ = written
    with Collection(tmp_path, create=True) as theirs:
        estampage.add(theirs, *tables[table_kinds.PICTURES])
        known = estampage.import_known_joins(theirs, *tables[table_kinds.JOINS])
        assert [one.label for one in JoinRecord(theirs).verdicts] == ["sim001-sim002"]
        assert known.not_accepted == ["sim001+sim003 rejected"]
        estampage.add(theirs, *tables[table_kinds.TRANSCRIPTIONS])
        assert [one.id for one in theirs.fragments() if one.transcription] == ["sim001", "sim002"]
    for path in (*tables[table_kinds.TRANSCRIPTIONS], *tables[table_kinds.TEXT_HITS]):
        assert set(read_corpus(path)) == {"癸巳卜賓貞旬亡禍"}


def test_verdicts_without_their_verdict_are_refused(written, tmp_path):
    folder, tables, _ = written
    table = read_table(*tables[table_kinds.JOINS])
    write_table(tmp_path / "t.csv", [name for name in table.columns if name != "verdict"], table)
    with (
        Collection(folder / "bones") as bones,
        pytest.raises(EstampageError, match="Without the column verdict"),
    ):
        estampage.import_known_joins(bones, tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        *((kind, kind.columns) for kind in KINDS if kind.marks),
        *((getattr(table_kinds, name), columns.split()) for name, columns in RELEASED.items()),
    ],
)
def test_a_kind_is_known_without_any_one_of_its_columns(kind, columns):
    for dropped in (None, *columns):
        left = [name for name in columns if name != dropped]
        found = kind_of(left, [["draft" * (name == "source") for name in left]])
        assert found is kind or (dropped and found and found.uses == kind.uses), dropped


@pytest.mark.parametrize(
    "columns",
    [
        "id text source",
        "id transcription signs",
        "a b source seam_mm b_to_a",
        "join group note",
        "file group",
    ],
)
def test_a_person_s_own_table_is_of_no_kind(columns):
    assert kind_of(columns.split(), [["合集"] * 5]) is None
