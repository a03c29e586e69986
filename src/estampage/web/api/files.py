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
from estampage.imaging.opening import find_pictures
from estampage.progress import Progress
from estampage.web.shapes import Name, Number
from estampage.web.uploads import as_known, files_in, tables_in
from estampage.web.workbench import Bench, Json
from estampage.workflows.exporting.decisions import export_decisions
from estampage.workflows.exporting.signs import export_signs
from estampage.workflows.exporting.tables import export_duplicates, export_joins, export_transcriptions
from estampage.workflows.importing.files import import_files
from estampage.workflows.joins.known import import_known_joins
from estampage.workflows.scans.add import add

_EXPORTS: dict[str, Callable[[Collection, Path], object]] = {
    "joins.xlsx": export_joins,
    "duplicates.xlsx": export_duplicates,
    "transcriptions.xlsx": export_transcriptions,
    "signs.json": lambda collection, path: export_signs(collection, path, "w3c"),
    "decisions.json": export_decisions,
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
        raise EstampageError(f"What can be exported is {', '.join(_EXPORTS)}.")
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


@router.post("/uploads/{upload}/add")
def add_scans(bench: Bench, upload: str, asked: Adding) -> Json:
    def work(progress: Progress) -> Json:
        with bench.uploads.using(upload) as folder:
            tables = tables_in(folder)
            listed = set().union(*tables.values())
            loose = [path for path in find_pictures(folder) if path not in listed]
            if not (tables or loose):
                raise EstampageError("None of these files is a picture, a PDF or a table.")
            summary = add(bench.collection, [*tables, *loose], root=folder, progress=progress, **dict(asked))
        summary.proof = None  # The page shows the pieces itself.
        return _report(folder, summary.lines(), summary.failures)

    return bench.jobs.start("Adding scans", work)


@router.post("/uploads/{upload}/import/{kind}")
def import_work(bench: Bench, upload: str, kind: Literal["decisions", "known"]) -> Json:
    def work(progress: Progress) -> Json:
        with bench.uploads.using(upload) as folder:
            if kind == "decisions":
                imported = import_files(
                    bench.collection, files_in(folder), author=bench.author, progress=progress
                )
                return _report(folder, imported.lines(), imported.failures)
            lists = [
                import_known_joins(bench.collection, path, author=bench.author) for path in files_in(folder)
            ]
        lines = [f"New known joins: {one.added:,}. Already there: {one.already:,}." for one in lists]
        lines += [
            f"{pair} was decided otherwise here, and stays so." for one in lists for pair in one.disputed
        ]
        return _report(folder, lines, [message for one in lists for message in one.unresolved])

    return bench.jobs.start("Importing", work)


def _report(folder: Path, lines: list[str], failures: list[str]) -> Json:
    return {
        "lines": [as_known(line, folder) for line in lines],
        "failures": [as_known(line, folder) for line in failures],
    }
