"""Make a catalogue ready for queries: its index, cached, and its context."""

import hashlib
import os
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue
from estampage.signs.context import Context
from estampage.signs.encoder import Encoder
from estampage.signs.identification import Identifier
from estampage.signs.labels import Lexicon
from estampage.signs.matching import Index, Method

INDEX_VERSION = 1
KEPT_INDEXES = 20


def prepare_identifier(
    catalogue: Catalogue,
    method: Method | None = None,
    *,
    corpus: Sequence[str] = (),
    context: bool = True,
    alpha: float | None = None,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> Identifier:
    """Context comes from the lines of `corpus`, or else from the catalogue's own texts.

    The method is the shipped encoder unless given. `alpha` chooses the attested-or-not model.
    """
    method = method or Encoder()
    lexicon = Lexicon(catalogue.labels)
    texts = map(lexicon.signs, corpus) if corpus else ([*map(lexicon.find, text)] for text in catalogue.texts)
    counted = Context.of(texts, len(catalogue.labels)) if context and (corpus or catalogue.texts) else None
    if alpha is not None and counted is None:
        raise EstampageError("Alpha weighs context, so it needs a corpus or a catalogue with texts.")
    folder = cache_folder or Path(os.environ.get("ESTAMPAGE_CACHE") or Path.home() / ".cache" / "estampage")
    return Identifier(catalogue, method, _index(catalogue, method, folder, progress), counted, alpha)


def coverage(identifier: Identifier) -> str:
    """A sentence on how much of the catalogue the context knows."""
    if identifier.context is None:
        return "Ranked by shape alone."
    covered, labels = identifier.context.covered, len(identifier.catalogue.labels)
    sentence = f"The corpus covers {covered:,} of the catalogue's {labels:,} labels ({covered / labels:.0%})."
    return sentence if covered else f"{sentence} Ranked by shape alone."


def _index(catalogue: Catalogue, method: Method, folder: Path, progress: Progress) -> Index:
    key = hashlib.sha256(f"{INDEX_VERSION} {method.key} {catalogue.digest}".encode()).hexdigest()[:24]
    path = folder / f"signs-{key}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        return dict(stored)
    index = method.index(catalogue, progress)
    with suppress(EstampageError, OSError):  # A cache that cannot be written costs only time.
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **index)
        for old in sorted(folder.glob("signs-*.npz"), key=os.path.getmtime)[:-KEPT_INDEXES]:
            old.unlink()
    return index
