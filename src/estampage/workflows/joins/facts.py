"""What a collection knows of the pieces in its join library, for the evidence and the limits of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from typing import Any

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Collection
from estampage.imaging.geometry import Pose
from estampage.joins.evidence import PAIR_EVIDENCE, pair_details
from estampage.joins.evidence.catalogue import CATALOGUE
from estampage.joins.evidence.pair_batch import OnePair
from estampage.joins.evidence.text import TEXT
from estampage.joins.evidence.writing_size import WRITING_SIZE
from estampage.joins.pair_evidence import weigh_pairs
from estampage.joins.ranking.pool import Pool
from estampage.joins.seams.query import seam_pose
from estampage.joins.search import posed_candidates
from estampage.properties.dating.size import Size
from estampage.properties.limits import Limits, wanted_values
from estampage.properties.values import Values
from estampage.properties.weighing import weigh_properties
from estampage.workflows.duplicates.links import SideBySide, side_by_side
from estampage.workflows.estimates.stored import SIZES, each_estimate
from estampage.workflows.joins.library_rows import SIDES
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.properties import (
    fragment_properties,
    fragments_having,
    fragments_within,
    properties_stamp,
)
from estampage.workflows.signs.settings import Choices
from estampage.workflows.texts.evidence import ScanTexts, join_texts, phrase_across, texts_stamp
from estampage.workflows.texts.groups import ScanText, scan_texts

PAIRS_READ_AHEAD = 40


class CollectionFacts:
    """The `Facts` of a library's rows. Making one costs nothing: each fact is read when it is first used."""

    def __init__(self, collection: Collection, prepared: Prepared, *, older_scans: bool = True) -> None:
        self._collection, self._rows, self._uses_older_scans = collection, prepared.rows, older_scans
        self._library = prepared.library
        self._properties: dict[int, Values] = {}
        self._sizes: dict[int, Size] = {}
        self._texts: dict[int, ScanText | None] = {}

    @property
    def stamp(self) -> str:
        """Changes whenever a fact may."""
        older_scans = sorted(astuple(seen) for seen in self._side_by_side.values())
        return short_hash(
            older_scans, self._scripts, texts_stamp(self._collection), properties_stamp(self._collection)
        )

    def log_odds(self, candidates: np.ndarray, pool: Pool) -> np.ndarray:
        """Weigh candidates and decoys by every `PairEvidence`, as (candidates, `PAIR_EVIDENCE`) log odds."""
        return weigh_pairs(candidates, pool.library, pool.models, self, pool.mirrors)

    def details(self, pair: np.void, log_odds: Mapping[str, float]) -> Mapping[str, Any]:
        """Find the `Join.details` of a candidate, given its log odds under the name of each kind."""
        return pair_details(
            OnePair(int(pair["a"]), int(pair["b"]), seam_pose(pair), self._library, self), log_odds
        )

    def read_ahead(self, pairs: np.ndarray) -> None:
        """Read what the `details` of the first `PAIR` need, and with it what those of the next few will."""
        for kind, known, read in (
            (CATALOGUE, self._properties, self.properties),
            (WRITING_SIZE, self._sizes, self.writing_sizes),
            (TEXT, self._texts, self._scan_texts),
        ):
            first, log_odds = pairs[0], pairs["facts"][:PAIRS_READ_AHEAD, PAIR_EVIDENCE.index(kind.name)]
            wanted = log_odds > 0 if kind is TEXT else log_odds != 0
            if wanted[0] and not (first["a"] in known and first["b"] in known):
                read([row for end in "ab" for row in pairs[end][:PAIRS_READ_AHEAD][wanted].tolist()])

    def within(self, limits: Limits) -> np.ndarray:
        """Mark the rows that may have the wanted properties, those with none on record included."""
        if not wanted_values(limits):
            return np.ones(len(self._rows), bool)
        return self._rows.where("fragment", *fragments_within(self._collection, limits))

    def having(self, limits: Limits) -> np.ndarray:
        """Mark the rows that are on record with the wanted properties, or likely to have them."""
        if not wanted_values(limits):
            return np.ones(len(self._rows), bool)
        return self._rows.where("fragment", *fragments_having(self._collection, limits))

    def properties(self, rows: Sequence[int]) -> list[Values]:
        """Return the values of each row's fragment."""
        if scans := {row: self._rows.scan_key(row) for row in rows if row not in self._properties}:
            holders = self._collection.holders(scans.values())
            values = fragment_properties(self._collection, holders.values())
            self._properties |= {row: values.get(holders.get(key, ""), {}) for row, key in scans.items()}
        return [self._properties[row] for row in rows]

    def writing_sizes(self, rows: Sequence[int]) -> list[Size]:
        """Return the size of the writing on each row's scan."""
        if scans := {row: self._rows.scan_key(row) for row in rows if row not in self._sizes}:
            found = each_estimate(self._collection, self._collection.holders(scans.values()).values())
            sizes = {scan: size for _, own in found for scan, size in own.get(SIZES, {}).items()}
            self._sizes |= {row: Size(*sizes.get(scan, (0.0, 0.0))) for row, scan in scans.items()}
        return [self._sizes[row] for row in rows]

    def in_oracle_script(self, rows: Sequence[int]) -> list[bool]:
        """Tell for each row whether it is read as an oracle bone."""
        if not self._scripts:
            return [True] * len(rows)
        choices, keys = Choices(self._collection), [self._rows.scan_key(row) for row in rows]
        scans = self._collection.scans_by_key(set(keys))
        return [key in scans and choices.of(scans[key]).oracle for key in keys]

    @cached_property
    def _scripts(self) -> list[tuple[str, bool]]:
        """Whether each choice of a way to read is for oracle bones. It is empty if all are."""
        chosen = sorted((name, one.oracle) for name, one in Choices(self._collection).by_subject.items())
        return [] if all(oracle for _, oracle in chosen) else chosen

    @property
    def other_faces(self) -> np.ndarray:
        return self._rows.other_faces

    @cached_property
    def reverses(self) -> np.ndarray:
        return np.asarray(self._rows.side == SIDES.index("reverse"))

    @cached_property
    def texts(self) -> ScanTexts | None:
        if not texts_stamp(self._collection):
            return None
        return join_texts(self._collection, self._rows.scan.astype(str).tolist()) or None

    def text_partners(self, rows: Sequence[int], count: int) -> list[dict[int, float]]:
        """Find for each row the others that its text and properties speak for, best first, with log odds."""
        partners: dict[int, dict[int, float]] = {row: {} for row in rows}
        if self.texts:
            a, b, log_odds = self.texts.partners(list(partners), 3 * count)
            involved = np.zeros(len(self._rows), bool)
            involved[a] = involved[b] = True
            values, places = self.properties(np.flatnonzero(involved).tolist()), np.cumsum(involved) - 1
            log_odds += sum(weigh_properties(values, places[a], places[b]).values())
            kept = np.flatnonzero(self._rows.may_meet(a, b) & (log_odds > 0))
            kept = kept[np.lexsort((-log_odds[kept], a[kept]))]
            kept = kept[np.arange(len(kept)) - np.searchsorted(a[kept], a[kept]) < count]
            for row, other, own in zip(*(one[kept].tolist() for one in (a, b, log_odds)), strict=True):
                partners[row][other] = own
        return [partners[row] for row in rows]

    def phrase_across(self, a: int, b: int, b_to_a: Pose) -> partial[str]:
        """Return a function that finds the words across the seam of two posed rows, or else ""."""
        text_a, text_b = self._scan_texts([a, b])
        return partial(phrase_across, text_a, text_b, b_to_a)

    def _scan_texts(self, rows: Sequence[int]) -> list[ScanText | None]:
        """Return the text of each row's scan, or None for a scan that is gone."""
        if keys := {row: self._rows.scan_key(row) for row in rows if row not in self._texts}:
            texts = scan_texts(self._collection, list(self._collection.scans_by_key(keys.values()).values()))
            self._texts |= {row: texts.get(key) for row, key in keys.items()}
        return [self._texts[row] for row in rows]

    @cached_property
    def older_scans(self) -> dict[tuple[int, int], str]:
        scans = self._collection.scans_by_key({seen.witness for seen in self._side_by_side.values()})
        return {
            (min(rows), max(rows)): scans[seen.witness].label for rows, seen in self._side_by_side.items()
        }

    @cached_property
    def older_scan_candidates(self) -> np.ndarray:
        """The `CANDIDATE`s, only posed, that older scans show in place."""
        return posed_candidates(
            [
                (a, b, Pose.from_pixels(seen.b_to_a, self._collection.scan(seen.a).mm_per_px))
                for (a, b), seen in self._side_by_side.items()
            ]
        )

    @cached_property
    def _side_by_side(self) -> dict[tuple[int, int], SideBySide]:
        """The pairs that lie edge to edge in another scan, under their rows."""
        found = {}
        for seen in side_by_side(self._collection) if self._uses_older_scans else ():
            a, b = self._rows.row_of(seen.a), self._rows.row_of(seen.b)
            if a is not None and b is not None:
                found[a, b] = seen
        return found
