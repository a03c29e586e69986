"""The fragments that may be of one bone with another, by their texts and properties alone."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from estampage.cache import Index, pack_json
from estampage.cache.files import Content
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.models import fingerprint
from estampage.parallel import in_blocks
from estampage.progress import Progress, silent
from estampage.properties.weighing import compare_properties, weigh_properties
from estampage.texts.corpus import Corpus
from estampage.texts.language import LANGUAGE_MODEL, Language, shipped_language
from estampage.texts.partners import DAYS_APART, PartnerTexts
from estampage.texts.profiles import Profiles
from estampage.workflows.properties import fragment_properties
from estampage.workflows.texts.corpus import CollectionTexts, collection_texts

PAIR = np.dtype([("a", "<i4"), ("b", "<i4"), ("score", "<f4")])
"""Two pieces of the corpus, and the log odds of their texts and properties."""
SHORTLISTED, FEWEST_SHORTLISTED = 15, 300
"""How many pieces are scored for each that is listed, and in any case."""
PAIRS_AT_ONCE = 200_000
PROFILES = Index("text-profiles", 1)
MANY_PIECES = 10_000
"""The profiles of fewer are measured sooner than they would be stored."""
REPORTED = 2000
WORTH_SAYING = 0.4
"""The least log odds, for or against, of a reason."""
_REASONS = {
    ("topic",): (tr_later("Their signs tend to stand on one bone."), tr_later("Their subjects differ.")),
    ("completion",): (tr_later("Their broken phrases may complete each other."), ""),
    ("dated", "same_day", *DAYS_APART): (
        tr_later("Their dates are the same or follow each other."),
        tr_later("Their dates lie apart."),
    ),
    ("other_month",): ("", tr_later("Their months lie apart.")),
    ("other_diviner",): ("", tr_later("Their diviners differ.")),
}
"""What to say of some measures that together speak for a pair, and against it."""


@dataclass(frozen=True)
class TextPartner:
    """The fragment `b` may be of one bone with `a`."""

    a: str
    b: str
    score: float
    """The log of how much likelier that is than for any two fragments."""
    shared_wording: str
    """The rarest run of signs that both have, if any."""
    reasons: tuple[str, ...]
    a_text: tuple[str, ...]
    b_text: tuple[str, ...]
    """The inscriptions of the two sides that were compared."""


@dataclass(frozen=True, eq=False)
class TextPartners:
    """Each fragment's partners, best first. Read them while the collection is open."""

    _collection: Collection
    _texts: CollectionTexts
    _pairs: np.ndarray

    def __len__(self) -> int:
        return len(self._pairs)

    def __iter__(self) -> Iterator[TextPartner]:
        for start in range(0, len(self), REPORTED):
            yield from self._described(self._pairs[start : start + REPORTED])

    def best(self, count: int) -> list[TextPartner]:
        """List the best pairs of all the lists, each once."""
        pairs, owners = (
            self._pairs[np.argsort(-self._pairs["score"], kind="stable")[: 2 * count]],
            self._texts.owners,
        )
        firsts: dict[frozenset[str], int] = {}
        for place, (a, b, _) in enumerate(pairs.tolist()):
            firsts.setdefault(frozenset((owners[a], owners[b])), place)
        return self._described(pairs[list(islice(firsts.values(), count))])

    def write_table(self, path: str | Path) -> None:
        """Write `a`, `b`, `score` and `shared_wording` for every list."""
        from estampage.exchange.table_kinds import TEXT_PARTNERS

        blocks = (self._pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(self), PAIRS_AT_ONCE))
        TEXT_PARTNERS.write(path, (row for block in blocks for row in self._rows(block)))

    def write_report(self, path: str | Path) -> None:
        """Write the best pairs as HTML, with their texts side by side."""
        from estampage.exchange.html import write_report

        write_report(Path(path), "text_partners.html", partners=self.best(REPORTED))

    def _rows(self, pairs: np.ndarray) -> Iterator[tuple[str, str, float, str]]:
        """Give each pair's ids, score and shared wording."""
        compared, owners = compared_texts(self._collection, self._texts), self._texts.owners
        id_of = cache(lambda piece: self._collection.own_id(owners[piece]))
        written = cache(lambda run: compared.wording.written(run) if run >= 0 else "")
        runs = compared.rarest_shared(pairs["a"], pairs["b"]).tolist()
        for (a, b, score), run in zip(pairs.tolist(), runs, strict=True):
            yield id_of(a), id_of(b), round(score, 3), written(run)

    def _described(self, pairs: np.ndarray) -> list[TextPartner]:
        compared, (corpus, owners) = (
            compared_texts(self._collection, self._texts),
            (self._texts.corpus, self._texts.owners),
        )
        measures, ends = compared.measures(pairs["a"], pairs["b"]), pairs[["a", "b"]].tolist()
        odds = {names: sum(compared.weights[name] * measures[name] for name in names) for names in _REASONS}
        values, partners = (
            fragment_properties(self._collection, (owners[one] for end in ends for one in end)),
            [],
        )
        for place, (row, (a, b)) in enumerate(zip(self._rows(pairs), ends, strict=True)):
            reasons = [tr("Both have {wording}.", wording=row[-1])] if row[-1] else []
            for names, (speaks_for, speaks_against) in _REASONS.items():
                if abs(own := np.asarray(odds[names])[place]) >= WORTH_SAYING:
                    reasons.append(tr(speaks_for if own > 0 else speaks_against))
            reasons += (
                one.sentence for one in compare_properties(*(values.get(owners[one], {}) for one in (a, b)))
            )
            a_text, b_text = (tuple(map(corpus.text, corpus.lines_of(one))) for one in (a, b))
            partners.append(TextPartner(*row, tuple(filter(None, reasons)), a_text, b_text))
        return partners


def find_text_partners(
    collection: Collection, fragments: Iterable[str] | str = (), *, top: int = 20, progress: Progress = silent
) -> TextPartners:
    """Rank the `top` partners of some fragments, or of every one that has a text. No picture is needed.

    Raises `EstampageError` if a fragment that is named has no text.
    """
    if top < 1:
        raise EstampageError(tr("At least one partner must be asked for."))
    named = [
        collection.fragment_and_side(name)
        for name in ([fragments] if isinstance(fragments, str) else fragments)
    ]
    texts = collection_texts(collection, progress)
    compared = compared_texts(collection, texts)
    wanted = [piece for one in named for piece in texts.pieces_of(*one)] or range(len(texts.corpus))
    by_owner: dict[str, set[int]] = {}
    for piece in (one for one in wanted if compared.has_text[one]):
        by_owner.setdefault(texts.owners[piece], set()).add(piece)
    count, lists = max(SHORTLISTED * top, FEWEST_SHORTLISTED), [np.empty(0, PAIR)]
    at_once = max(PAIRS_AT_ONCE // count, 1)
    for done, block in enumerate(in_blocks(list(by_owner.values()), at_once)):
        progress(tr("Comparing the texts"), done * at_once, len(by_owner))
        lists.append(
            _best_pairs(collection, texts, [piece for own in block for piece in sorted(own)], count, top)
        )
    return TextPartners(collection, texts, np.concatenate(lists))


@lru_cache(maxsize=1)
def compared_texts(collection: Collection, texts: CollectionTexts) -> PartnerTexts:
    """Prepare a collection's texts for comparing. A last piece, with no text, stands for any that is gone."""
    read = partial(_stored_profiles, collection, texts) if len(texts.corpus) > MANY_PIECES else Profiles.of
    return PartnerTexts(texts.corpus.with_empty_piece(), shipped_language(), read_profiles=read)


def _stored_profiles(
    collection: Collection, texts: CollectionTexts, corpus: Corpus, language: Language
) -> Profiles:
    """Read the profiles of a collection's texts from its cache, measuring them if they are not there."""

    def build() -> Iterator[dict[str, Content]]:
        arrays = Profiles.of(corpus, language).to_arrays()
        yield {name: np.ascontiguousarray(own) for name, own in arrays.items()}
        yield {"layout": pack_json({name: (own.dtype.str, own.shape) for name, own in arrays.items()})}

    index = collection.cache.index(PROFILES, fingerprint(LANGUAGE_MODEL))
    try:
        files = index.fetch([texts.inputs.stamp, zlib.crc32(texts.files["stamps"])], build)
    except EstampageError:  # A cache that cannot be written costs only time.
        return Profiles.of(corpus, language)
    layout = json.loads(bytes(files.read("layout"))).items()
    return Profiles.from_arrays(
        {name: np.frombuffer(files.read(name), kind).reshape(shape) for name, (kind, shape) in layout}
    )


def _best_pairs(
    collection: Collection, texts: CollectionTexts, pieces: Sequence[int], count: int, top: int
) -> np.ndarray:
    """Score `count` candidates for each piece, and keep the `top` other fragments of each fragment."""
    compared = compared_texts(collection, texts)
    a, b, log_odds = compared.candidates(np.array(pieces), compared.has_text, count)
    # Fragments are numbered in the order of the pieces asked for.
    involved, places = np.unique(np.concatenate([a, b]), return_inverse=True)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(texts.owners[one] for one in pieces))}
    owners = np.array([numbers.setdefault(texts.owners[one], len(numbers)) for one in involved.tolist()])
    owner_a, owner_b = owners[places].reshape(2, -1)
    values = fragment_properties(collection, numbers)
    scores = log_odds + sum(
        weigh_properties([values.get(key, {}) for key in numbers], owner_a, owner_b).values()
    )
    order = np.lexsort((b, -scores, owner_a))
    order = order[owner_a[order] != owner_b[order]]
    order = order[np.sort(np.unique((owner_a * len(numbers) + owner_b)[order], return_index=True)[1])]
    order = order[np.arange(len(order)) - np.searchsorted(owner_a[order], owner_a[order]) < top]
    pairs = np.empty(len(order), PAIR)
    pairs["a"], pairs["b"], pairs["score"] = a[order], b[order], scores[order]
    return pairs
