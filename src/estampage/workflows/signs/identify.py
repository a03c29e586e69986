"""Make a catalogue ready for queries: its index, cached, and its context."""

import io
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from estampage.cache import Cache
from estampage.cache import Index as CachedIndex
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.context import Context
from estampage.signs.encoder import Encoder
from estampage.signs.identification import Identifier, Reading, identification_accuracy
from estampage.signs.labels import Lexicon
from estampage.signs.matching import Index, Method

INDEXES = CachedIndex("sign-indexes", 3, keep=20)


def prepare_identifier(
    catalogue: Catalogue,
    method: Method | None = None,
    *,
    corpus: Sequence[str] = (),
    context: bool = True,
    alpha: float | None = None,
    cache_folder: Path | str | None = None,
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
        raise EstampageError(tr("Alpha weighs context, so it needs a corpus or a catalogue with texts."))
    folder = Path(cache_folder or os.environ.get("ESTAMPAGE_CACHE") or Path.home() / ".cache" / "estampage")
    return Identifier(catalogue, method, _index(catalogue, method, folder, progress), counted, alpha)


def coverage(identifier: Identifier) -> str:
    """A sentence on how much of the catalogue the context knows."""
    if identifier.context is None:
        return tr("Ranked by shape alone.")
    covered, labels = identifier.context.covered, len(identifier.catalogue.labels)
    if not covered:
        return tr(
            "The corpus covers 0 of the catalogue's {labels:,} labels. Ranked by shape alone.", labels=labels
        )
    return tr(
        "The corpus covers {covered:,} of the catalogue's {labels:,} labels ({share:.0%}).",
        covered=covered,
        labels=labels,
        share=covered / labels,
    )


def accuracy_words(queries: Sequence[Sign], readings: Sequence[Reading]) -> list[str]:
    """Say how well the labelled queries were identified. Without any, say nothing."""
    words, left_out = [], sum(bool(query.expected) for query in queries)
    if accuracy := identification_accuracy(readings):
        left_out -= accuracy.queries
        words.append(
            tr(
                "Labelled queries: {queries:,}. Right label first: {first:.1%}. In the first ten: "
                "{first_ten:.1%}. Its mean rank: {mean_rank:.1f}.",
                **asdict(accuracy),
            )
        )
    if left_out:
        words.append(
            tr(
                "Not scored, since they are blank or the catalogue lacks their label: {count:,}.",
                count=left_out,
            )
        )
    return words


def _index(catalogue: Catalogue, method: Method, folder: Path, progress: Progress) -> Index:
    """Load a catalogue's index from the cache in `folder`, or else compute and store it."""

    @cache
    def packed() -> bytes:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **method.index(catalogue, progress))
        return file.getvalue()

    with closing(Cache(folder)) as stored:
        builder = stored.index(INDEXES, method.key, catalogue.digest)
        try:
            content = bytes(builder.fetch((), lambda: [{"index": packed()}]).read("index"))
        except EstampageError:  # A cache that cannot be written costs only time.
            content = packed()
    with np.load(io.BytesIO(content)) as arrays:
        return dict(arrays)
