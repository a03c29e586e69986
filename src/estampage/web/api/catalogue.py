"""How signs are read: with which catalogue, corpus and direction."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from PIL import Image
from pydantic import BaseModel

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange.sign_drawings import FONT_SUFFIXES
from estampage.exchange.sign_files import read_catalogue, read_corpus
from estampage.exchange.table_kinds import Use
from estampage.messages import listing, tr, tr_later
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.web.shapes import Name, picture
from estampage.web.uploads import as_known, files_in, files_named_by, tables_in
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.scans.pictures import encoded
from estampage.workflows.signs import catalogue as catalogues
from estampage.workflows.signs.identify import coverage
from estampage.workflows.signs.settings import Choices, ReadingOrder, Scope, kept_corpus

ORDERS: dict[ReadingOrder, str] = {
    "inscriptions": tr_later("Inscriptions, each in its own direction"),
    "right-to-left": tr_later("Columns, right to left"),
    "left-to-right": tr_later("Columns, left to right"),
    "paired": tr_later("Paired columns (Maya)"),
}
SCOPES: tuple[Scope, ...] = ("scan", "book", "collection")
"""The narrowest first, which counts before the others."""

router = APIRouter()


def choice_json(collection: Collection, scan: Scan) -> Json:
    choices = Choices(collection)
    settings = choices.of(scan)
    return {
        "name": settings.name,
        "version": settings.archive,
        "order": settings.order,
        "corpus": settings.corpus_name,
        "scope": choices.scope(scan),
        "book": scan_book(scan),
    }


@router.get("/scans/{key}/examples/{number}")
def example(bench: Bench, key: str, number: int) -> Response:
    grey = catalogues.example_picture(bench.collection, number, bench.collection.scan(key))
    return picture(encoded(Image.fromarray(grey), "JPEG"))


class Choice(BaseModel):
    """What is not given stays as it is."""

    scope: Scope = "scan"
    catalogue: Literal["shipped"] | Name = ""
    """An upload."""
    corpus: Name = ""
    """An upload."""
    order: ReadingOrder | None = None


@router.post("/scans/{key}/catalogue")
def choose(bench: Bench, key: str, asked: Choice) -> Json:
    collection, scan = bench.collection, bench.collection.scan(key)
    scopes: dict[Scope, Json] = {
        "scan": {"scans": [scan]},
        "book": {"book": scan_book(scan)},
        "collection": {},
    }
    given: Json = scopes[asked.scope] | {"order": asked.order, "author": bench.author}

    def work(progress: Progress) -> Json:
        settings, warnings = catalogues.reading_settings(collection, scan), list[str]()
        saved = [tr("The choice is saved.")]
        corpus, corpus_name = kept_corpus(collection.folder, settings), settings.corpus_name
        if asked.corpus:
            with bench.uploads.using(asked.corpus) as folder:
                corpus = [line for path in files_in(folder) for line in read_corpus(path)]
                corpus_name = listing([path.name for path in files_in(folder)])
        if SCOPES.index(Choices(collection).scope(scan)) < SCOPES.index(asked.scope):
            saved.append(tr("{scan} keeps the choice that was made for it or for its book.", scan=scan.label))
        if not asked.catalogue:
            given.update({"corpus": corpus, "corpus_name": corpus_name} if asked.corpus else {})
            catalogues.adjust_reading(collection, **given)
            return {"lines": saved, "failures": []}
        catalogue, name = (
            (None, "") if asked.catalogue == "shipped" else _uploaded(bench, asked.catalogue, warnings)
        )
        progress(tr("Indexing the catalogue"), 0, 0)
        catalogues.choose_catalogue(
            collection, catalogue, name, corpus=corpus, corpus_name=corpus_name, **given
        )
        identifier = catalogue and catalogues.collection_identifier(collection, scan)
        if len(saved) > 1 or not (catalogue and identifier):
            return {"lines": saved, "failures": warnings}
        counts = tr(
            "Pictures: {pictures:,}. Labels: {labels:,}.",
            pictures=len(catalogue.signs),
            labels=len(catalogue.labels),
        )
        return {"lines": [counts, coverage(identifier)], "failures": warnings}

    return bench.jobs.start(tr_later("Reading the catalogue"), work)


def _uploaded(bench: Workbench, upload: str, warnings: list[str]) -> tuple[Catalogue, str]:
    with bench.uploads.using(upload) as folder:
        source = _catalogue_in(folder)
        catalogue = read_catalogue(source, lambda warning: warnings.append(as_known(warning, folder)))
        return catalogue, next(iter(source.relative_to(folder).parts), files_in(folder)[0].name + "…")


def _catalogue_in(folder: Path) -> Path:
    """The table of pictures or the font, if one was chosen; else the chosen folder."""
    tables = [table for table in tables_in(folder) if files_named_by(table, folder, Use.CATALOGUE)]
    found = tables or [path for path in files_in(folder) if path.suffix.lower() in FONT_SUFFIXES]
    if len(found) > 1:
        names = listing([path.name for path in found])
        raise EstampageError(tr("Any of these could be the catalogue: {names}. Choose one.", names=names))
    chosen = list(folder.iterdir())
    return found[0] if found else chosen[0] if len(chosen) == 1 and chosen[0].is_dir() else folder
