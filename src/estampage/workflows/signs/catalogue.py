"""The sign catalogue that a collection is read with. The collection keeps its own copy."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from estampage.collection import Collection, kinds
from estampage.collection.kinds.signs import CatalogueValue
from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.sign_archive import read_archive, write_archive
from estampage.messages import Message
from estampage.models import fingerprint
from estampage.signs.catalogue import Catalogue
from estampage.signs.encoder import Encoder
from estampage.signs.identification import Identifier
from estampage.signs.order import Order
from estampage.workflows.signs.identify import prepare_identifier


@dataclass(frozen=True)
class ReadingSettings:
    """`archive` and `model` are files in the collection's `signs` folder; no model means the shipped one."""

    name: str = ""
    archive: str = ""
    model: str = ""
    context: bool = True
    order: Order = "right-to-left"


def reading_settings(collection: Collection) -> ReadingSettings:
    chosen = collection.decision(kinds.SIGN_CATALOGUE, "")
    return ReadingSettings(**cast(Any, chosen.value)) if chosen else ReadingSettings()


def choose_catalogue(
    collection: Collection,
    catalogue: Catalogue,
    name: str,
    *,
    corpus: Sequence[str] = (),
    context: bool = True,
    order: Order = "right-to-left",
    model: Path | None = None,
    author: str = "",
) -> None:
    """Read the collection with this catalogue from now on. What people corrected stays."""
    folder = collection.folder / "signs"
    digest = hashlib.sha256(repr((catalogue.digest, catalogue.texts, list(corpus))).encode()).hexdigest()
    kept_model = f"{fingerprint(Encoder(model).model)}.onnx" if model else ""
    settings = ReadingSettings(name, f"{digest[:16]}.npz", kept_model, context, order)
    write_archive(folder / settings.archive, catalogue, corpus)
    if model:
        with replacing(folder / kept_model) as draft:
            draft.write_bytes(model.read_bytes())
    if settings != reading_settings(collection):
        with collection.step(Message("Read signs with the catalogue {name}", {"name": name}), author=author):
            collection.decide(kinds.SIGN_CATALOGUE, "", cast(CatalogueValue, asdict(settings)))


def collection_encoder(collection: Collection) -> Encoder:
    return _encoder(collection.folder, reading_settings(collection))


def collection_identifier(collection: Collection) -> Identifier | None:
    """None until a catalogue is chosen."""
    settings = reading_settings(collection)
    return _identifier(collection.folder, collection.cache.folder, settings) if settings.archive else None


def example_picture(collection: Collection, example: int) -> np.ndarray:
    """The grey picture of a candidate's `example`."""
    identifier = collection_identifier(collection)
    if identifier is None or not 0 <= example < len(identifier.catalogue.signs):
        raise EstampageError(f"The collection's catalogue has no sign number {example}.")
    return identifier.catalogue.signs[example].image


def _encoder(folder: Path, settings: ReadingSettings) -> Encoder:
    return Encoder(folder / "signs" / settings.model) if settings.model else Encoder()


@lru_cache(maxsize=2)
def _identifier(folder: Path, cache_folder: Path, settings: ReadingSettings) -> Identifier:
    if not (path := folder / "signs" / settings.archive).is_file():
        raise EstampageError(f"{path} is missing. Give `estampage read` the catalogue {settings.name} again.")
    catalogue, corpus = read_archive(path)
    return prepare_identifier(
        catalogue,
        _encoder(folder, settings),
        corpus=corpus,
        context=settings.context,
        cache_folder=cache_folder,
    )
