"""Files in and out."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from urllib.parse import unquote

from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange.table_kinds import Use
from estampage.imaging.folders import list_folder
from estampage.messages import listing, tr, tr_later
from estampage.progress import Progress
from estampage.web.shapes import Name, Number
from estampage.web.uploads import files_in, files_named_by, report, tables_in
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.decisions import export_decisions
from estampage.workflows.exporting.signs import export_signs
from estampage.workflows.exporting.tables import export_duplicates, export_joins, export_transcriptions
from estampage.workflows.importing.files import import_files
from estampage.workflows.joins.known.importing import import_known_joins
from estampage.workflows.scans.add import add
from estampage.workflows.scans.backups import back_up

_EXPORTS: dict[str, Callable[[Collection, Path], object]] = {
    "joins.xlsx": export_joins,
    "duplicates.xlsx": export_duplicates,
    "transcriptions.xlsx": export_transcriptions,
    "signs.json": lambda collection, path: export_signs(collection, path, "w3c"),
    "decisions.json": export_decisions,
    "backup.zip": lambda collection, path: back_up(collection, path, pictures=False),
}

router = APIRouter()


def download(name: str, write: Callable[[Path], object]) -> Response:
    """The file that `write` makes. `name` is never a person's text."""
    with TemporaryDirectory() as folder:
        write(path := Path(folder) / name)
        headers = {"content-disposition": f'attachment; filename="{name}"'}
        return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)


@router.get("/exports/{name}")
def export(bench: Bench, name: str) -> Response:
    if name not in _EXPORTS:
        raise EstampageError(tr("What can be exported is {names}.", names=listing([*_EXPORTS])))
    return download(name, lambda path: _EXPORTS[name](bench.collection, path))


@router.post("/uploads")
def begin_upload(bench: Bench) -> str:
    return bench.uploads.begin()


@router.put("/uploads/{upload}")
def receive_files(bench: Bench, upload: str, files: list[UploadFile]) -> None:
    """Each file's name is its path within the upload, percent-encoded, since forms garble some characters."""
    for file in files:
        bench.uploads.receive(upload, unquote(file.filename or ""), file.file)


@router.delete("/uploads/{upload}")
def discard_upload(bench: Bench, upload: str) -> None:
    bench.uploads.discard(upload)


class Adding(BaseModel):
    book: Name = ""
    dpi: Number | None = None
    medium: Name = ""
    split: bool = False
    pages: Name = ""
    text_source: Name = ""
    as_new: bool = False


@router.post("/uploads/{upload}/add")
def add_scans(bench: Bench, upload: str, asked: Adding) -> Json:
    """A table that cannot be used is reported, and keeps out no picture."""

    def work(progress: Progress) -> Json:
        with bench.uploads.using(upload) as folder:
            tables, failures, found = {}, [], list_folder(folder)
            for path in (every_table := tables_in(folder)):
                try:
                    tables[path] = files_named_by(path, folder, Use.ADD)
                except EstampageError as error:
                    failures.append(str(error))
            listed = set().union(*tables.values())
            sources = [*tables, *(path for path in found.files if path not in listed)]
            decisions = [path for path in files_in(folder) if path.suffix.lower() == ".json"]
            notes = found.notes(used=[*every_table, *decisions])
            if decisions:
                names = listing([path.name for path in decisions])
                notes.append(tr("To import decisions or annotations, drop them alone: {names}.", names=names))
            if not sources:
                failures = failures or [tr("None of these files is a picture, a PDF or a table.")]
                return report(folder, notes, failures)
            summary = add(
                bench.collection, sources, root=folder, author=bench.author, progress=progress, **dict(asked)
            )
        summary.proof = None  # The page shows the pieces itself.
        summary.failures[:0] = failures
        doubts = {"number": any(scan.id_doubt for scan in summary.added), "outline": summary.doubtful_outline}
        return report(folder, [*summary.lines(), *notes], summary.failures) | {
            "doubts": [name for name, holds in (doubts | {"scale": summary.odd_scale}).items() if holds]
        }

    return bench.jobs.start(tr_later("Adding scans"), work)


@router.post("/uploads/{upload}/import/{kind}")
def import_work(bench: Bench, upload: str, kind: Literal["decisions", "known"]) -> Json:
    def work(progress: Progress) -> Json:
        collection, lines, failures = bench.collection, list[str](), list[str]()
        with bench.uploads.using(upload) as folder:
            if kind == "decisions":
                imported = import_files(collection, files_in(folder), author=bench.author, progress=progress)
                return report(folder, imported.lines(), imported.failures)
            for path in files_in(folder):
                try:
                    known = import_known_joins(collection, path, author=bench.author)
                    lines, failures = lines + known.lines(), failures + known.unresolved
                except EstampageError as error:
                    failures.append(str(error))
        return report(folder, lines, failures)

    return bench.jobs.start(tr_later("Importing"), work)
