"""A catalogue and its corpus in one file, which a collection keeps so that it can be moved."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.messages import tr
from estampage.own_files import writing_own_files
from estampage.signs.catalogue import Catalogue, Sign


def write_archive(path: Path, catalogue: Catalogue, corpus: Sequence[str]) -> None:
    signs = [(sign.label, sign.source, sign.image.shape) for sign in catalogue.signs]
    facts = json.dumps([signs, catalogue.texts, list(corpus)]).encode()
    pixels = np.concatenate([sign.image.ravel() for sign in catalogue.signs])
    with writing_own_files(), replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, facts=np.frombuffer(facts, np.uint8), pixels=pixels)


def read_archive(path: Path) -> tuple[Catalogue, list[str]]:
    """What `write_archive` wrote. Raises if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            (signs, texts, corpus), pixels = json.loads(archive["facts"].tobytes()), archive["pixels"]
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise EstampageError(
            tr(
                "The collection's copy of a catalogue, {path}, is missing or damaged. Choose it again.",
                path=path,
            )
        ) from error
    images = np.split(pixels, np.cumsum([height * width for _, _, (height, width) in signs])[:-1])
    unpacked = (
        Sign(image.reshape(shape), label, source)
        for (label, source, shape), image in zip(signs, images, strict=True)
    )
    return Catalogue(tuple(unpacked), tuple(map(tuple, texts))), corpus
