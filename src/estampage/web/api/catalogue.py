"""How signs are read: with which catalogue, corpus and direction."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from PIL import Image
from pydantic import BaseModel

from estampage.cache import short_hash
from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange.sign_drawings import FONT_SUFFIXES
from estampage.exchange.sign_files import read_catalogue, read_corpus
from estampage.exchange.table_kinds import Use
from estampage.messages import listing, tr, tr_later
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue
from estampage.web.shapes import Name, picture, require_seen
from estampage.web.uploads import as_known, files_in, files_named_by, tables_in
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.scans.pictures import encoded
from estampage.workflows.signs import catalogue as catalogues
from estampage.workflows.signs.identify import coverage
from estampage.workflows.signs.naming import load_namer
from estampage.workflows.signs.settings import Choices, ReadingOrder, Scope, kept_corpus

ORDERS: dict[ReadingOrder, str] = {
    "inscriptions": tr_later("Inscriptions, each in its own direction"),
    "right-to-left": tr_later("Columns, right to left"),
    "left-to-right": tr_later("Columns, left to right"),
    "paired": tr_later("Paired columns (Maya)"),
}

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
        "is_made": choices.subject_for(scan) in choices.by_subject,
        "book": scan_book(scan),
        "seen": short_hash(settings),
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
    seen: Name | None = None
    """Names the choice that the person was shown, of which the rest is kept."""


@router.post("/scans/{key}/catalogue")
def choose(bench: Bench, key: str, asked: Choice) -> Json:
    """Give the scan's present choice, with what is asked, to the scan, its book or the collection."""
    collection, scan = bench.collection, bench.collection.scan(key)
    given: Json = _whom(scan, asked.scope) | {"order": asked.order, "author": bench.author}

    def work(progress: Progress) -> Json:
        settings, warnings = catalogues.reading_settings(collection, scan), list[str]()
        if asked.seen:
            require_seen(short_hash(settings), asked.seen)
        corpus: Json = {}
        if asked.corpus:
            with bench.uploads.using(asked.corpus) as folder:
                lines = [line for path in files_in(folder) for line in read_corpus(path)]
                corpus = {"corpus": lines, "corpus_name": listing([path.name for path in files_in(folder)])}
        before, catalogue = Choices(collection).by_subject, None
        if not asked.catalogue:
            catalogues.adjust_reading(collection, like=scan, **corpus, **given)
        else:
            name = ""
            if asked.catalogue != "shipped":
                catalogue, name = _uploaded(bench, asked.catalogue, warnings)
            progress(tr("Indexing the catalogue"), 0, 0)
            kept = {"corpus": kept_corpus(collection.folder, settings), "corpus_name": settings.corpus_name}
            catalogues.choose_catalogue(collection, catalogue, name, **(corpus or kept), **given)
        if asked.scope != "scan" and Choices(collection).scope(scan) == "scan":
            catalogues.drop_reading_choice(collection, scans=[scan], author=bench.author)
        if Choices(collection).by_subject == before:
            return {"lines": [tr("Nothing was changed.")], "failures": warnings}
        return {"lines": _outcome(collection, scan, asked.scope, catalogue), "failures": warnings}

    return bench.jobs.start(tr_later("Reading the catalogue"), work)


@router.delete("/scans/{key}/catalogue/{scope}")
def drop(bench: Bench, key: str, scope: Scope) -> Json:
    with bench.step() as answer:
        whom = _whom(bench.collection.scan(key), scope)
        catalogues.drop_reading_choice(bench.collection, author=bench.author, **whom)
    return answer


def _whom(scan: Scan, scope: Scope) -> Json:
    """Give the keywords that name a scan, its book or the collection."""
    if scope == "book" and not scan_book(scan):
        raise EstampageError(tr("{scan} is in no book.", scan=scan.label))
    return {"scans": [scan]} if scope == "scan" else {"book": scan_book(scan)} if scope == "book" else {}


def _outcome(collection: Collection, scan: Scan, scope: Scope, catalogue: Catalogue | None) -> list[str]:
    """Say what a saved choice holds, and how many scans a narrower choice keeps from it."""
    choices, lines = Choices(collection), [tr("The choice is saved.")]
    if catalogue and choices.scope(scan) == scope:
        namer = load_namer(collection.folder.absolute(), choices.of(scan))
        sizes = {"pictures": len(catalogue.signs), "labels": len(catalogue.labels)}
        lines = [tr("Pictures: {pictures:,}. Labels: {labels:,}.", **sizes)]
        if namer.identifier and not namer.uses_language_model:
            lines.append(coverage(namer.identifier))
    if scope != "scan" and len(choices.by_subject) > 1:
        meant = [one for one in collection.scans() if scope != "book" or scan_book(one) == scan_book(scan)]
        if count := sum(choices.scope(one) not in (scope, "collection") for one in meant):
            lines.append(
                tr("Scans that keep a choice of their own or of their book: {count:,}.", count=count)
            )
    return lines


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
