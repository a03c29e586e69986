"""Choose the catalogue, corpus and direction for some scans, a book or the rest. Copies are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from estampage.cache import pack_json, short_hash
from estampage.collection import Collection, Scan, kinds
from estampage.collection.kinds.signs import CatalogueValue
from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.sign_archive import write_archive
from estampage.messages import Message, tr, tr_later
from estampage.models import fingerprint
from estampage.own_files import writing_own_files
from estampage.signs.catalogue import Catalogue
from estampage.signs.encoder import Encoder
from estampage.signs.identification import Identifier
from estampage.texts.language import EDGE, shipped_language
from estampage.workflows.signs.naming import load_namer
from estampage.workflows.signs.ordering import fix_inscriptions
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.results import inscriptions_of
from estampage.workflows.signs.settings import (
    FOLDER,
    Choices,
    ReadingOrder,
    ReadingSettings,
    book_subject,
    load_identifier,
    scan_subject,
)

ORACLE_SHARE = 0.4
"""A catalogue is of oracle-bone script if the language model knows this share of its signs' labels."""


def reading_settings(collection: Collection, scan: Scan | None = None) -> ReadingSettings:
    """What a scan is read with; or else what those are that have no choice of their own or of their book."""
    return Choices(collection).of(scan) if scan else Choices(collection).under("")


def choose_catalogue(
    collection: Collection,
    catalogue: Catalogue | None,
    name: str = "",
    *,
    scans: Sequence[Scan] = (),
    book: str = "",
    corpus: Sequence[str] = (),
    corpus_name: str = "",
    context: bool = True,
    order: ReadingOrder | None = None,
    model: str | Path | None = None,
    method: str = "encoder",
    options: Mapping[str, Any] | None = None,
    alpha: float | None = None,
    author: str = "",
) -> None:
    """Read `scans`, or a `book`, or else all the rest, with this catalogue. None is the shipped classes.

    Without `order`, the direction stays as it is unless the script changes. What people corrected stays.
    """
    if catalogue is None and (model or method != "encoder" or alpha is not None):
        raise EstampageError(tr("Another model, method or alpha needs a catalogue."))
    folder, oracle = collection.folder / FOLDER, catalogue is None or _is_oracle(catalogue)
    archive = kept_model = ""
    if catalogue:
        archive = f"{short_hash(catalogue.digest, catalogue.texts)}.npz"
        write_archive(folder / archive, catalogue, ())
    if model:
        kept_model = f"{fingerprint(Encoder(Path(model)).model)}.onnx"
        with writing_own_files(), replacing(folder / kept_model) as draft:
            draft.write_bytes(Path(model).read_bytes())
    given = tuple(sorted((key, value) for key, value in (options or {}).items() if value is not None))
    chosen = ReadingSettings(name, archive, kept_model, context, oracle=oracle, method=method, options=given)
    chosen = replace(chosen, corpus=_keep_corpus(collection, corpus), corpus_name=corpus_name, alpha=alpha)
    usual: ReadingOrder = "inscriptions" if oracle else "right-to-left"
    changed = {
        subject: replace(chosen, order=order or (old.order if old.oracle == oracle else usual))
        for subject, old in _standing(collection, scans, book).items()
    }
    shipped = tr_later("Read signs with the shipped classes")
    template = tr_later("Read signs with the catalogue {name}") if catalogue else shipped
    _decide(collection, changed, Message(template, {"name": name}), author)


def adjust_reading(
    collection: Collection,
    *,
    scans: Sequence[Scan] = (),
    book: str = "",
    order: ReadingOrder | None = None,
    corpus: Sequence[str] = (),
    corpus_name: str = "",
    context: bool | None = None,
    like: Scan | None = None,
    author: str = "",
) -> None:
    """Like `choose_catalogue`, but keep the catalogue and all else that is not given.

    With `like`, those are taken from that scan's choice, and a choice that would change nothing is not made.
    """
    given: dict[str, Any] = {"order": order} if order else {}
    if corpus:
        given |= {"corpus": _keep_corpus(collection, corpus), "corpus_name": corpus_name, "context": True}
    if context is not None:
        given["context"] = context
    changed = {
        subject: new
        for subject, old in _standing(collection, scans, book).items()
        if (new := replace(reading_settings(collection, like) if like else old, **given)) != old or not like
    }
    _decide(collection, changed, Message(tr_later("Change how signs are read")), author)


def drop_reading_choice(
    collection: Collection, *, scans: Sequence[Scan] = (), book: str = "", author: str = ""
) -> None:
    """Withdraw the choice made for `scans`, a `book` or else the collection, so that the wider one holds.

    Raises `EstampageError` if there is none.
    """
    subjects = _standing(collection, scans, book).keys() & Choices(collection).by_subject.keys()
    if not subjects:
        raise EstampageError(tr("No choice of how to read signs was made here, so none can be dropped."))
    _decide(
        collection, dict.fromkeys(subjects), Message(tr_later("Drop a choice of how signs are read")), author
    )


def collection_identifier(collection: Collection, scan: Scan | None = None) -> Identifier | None:
    """The catalogue of `reading_settings`, ready for queries. None where the shipped classes are used."""
    settings = reading_settings(collection, scan)
    return load_identifier(collection.folder.absolute(), settings) if settings.archive else None


def example_picture(collection: Collection, example: int, scan: Scan | None = None) -> np.ndarray:
    """The grey picture of the `example` of a candidate on `scan`."""
    identifier = collection_identifier(collection, scan)
    if identifier is None or not 0 <= example < len(identifier.catalogue.signs):
        raise EstampageError(tr("The catalogue has no sign number {number}.", number=example))
    return identifier.catalogue.signs[example].image


def _is_oracle(catalogue: Catalogue) -> bool:
    known = shipped_language().ends(catalogue.labels)[:, 0] > EDGE
    # A catalogue of thousands has many signs that no corpus has twice.
    return bool(known[catalogue.classes].mean() >= ORACLE_SHARE or known.sum() >= 100)


def _keep_corpus(collection: Collection, corpus: Sequence[str]) -> str:
    if not corpus:
        return ""
    name = f"{short_hash(list(corpus))}.json"
    with writing_own_files(), replacing(collection.folder / FOLDER / name) as draft:
        draft.write_bytes(pack_json(list(corpus)))
    return name


def _standing(collection: Collection, scans: Sequence[Scan], book: str) -> dict[str, ReadingSettings]:
    """The subjects of a choice, with the settings that now hold for each."""
    choices = Choices(collection)
    if scans:
        return {scan_subject(scan): choices.of(scan) for scan in scans}
    subject = book_subject(book) if book else ""
    return {subject: choices.under(subject)}


def _decide(
    collection: Collection, changed: Mapping[str, ReadingSettings | None], what: Message, author: str
) -> None:
    """Log the settings of some subjects as one step. None withdraws a subject's choice."""
    for usable in set(filter(None, changed.values())):
        load_namer(collection.folder.absolute(), usable)  # Settings that cannot work are never stored.
    with collection.step(what, author=author):
        before, after = Choices(collection), Choices(collection)
        after.by_subject = {subject: one for subject, one in {**before.by_subject, **changed}.items() if one}
        _fix_confirmed(collection, before, after)
        for subject, settings in changed.items():
            if not settings:
                collection.decide(kinds.SIGN_CATALOGUE, subject, None)
            elif settings != (before.by_subject.get(subject) if subject else before.under("")):
                collection.decide(kinds.SIGN_CATALOGUE, subject, cast(CatalogueValue, asdict(settings)))


def _fix_confirmed(collection: Collection, before: Choices, after: Choices) -> None:
    """A direction that is not chosen for the very scan must not turn a text that a person has read."""
    labelled = {one.key for one in collection.decisions(kinds.SIGN) if one.value["label"]}
    turned = [
        scan
        for scan in collection.scans_by_key(labelled).values()
        if before.of(scan).order != after.of(scan).order and after.scope(scan) != "scan"
    ]
    for scan, signs in list(Readings(collection, turned).signs()):
        if not isinstance(signs, EstampageError):
            lines = [one.signs for one in inscriptions_of(signs) if one.ordered_by != "person"]
            fix_inscriptions(collection, scan, [line for line in lines if any(s.confirmed for s in line)], ())
