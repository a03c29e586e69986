"""Measuring the seams of many ranked pairs as their cards do, for tables."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from estampage.collection import Collection
from estampage.collection.outlines import OUTLINES
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.joins.contact import SampledEdge, lengths_and_gaps_mm
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.stored import Ranking

MEASURED_AHEAD = 50_000
"""So many of a ranking's best pairs are measured before it is stored. A table measures any others."""


class ContactMeasurer:
    """Fills in the `contact_mm` of `PAIR`s. It reads each piece's outline once."""

    def __init__(self, collection: Collection, prepared: Prepared) -> None:
        self._collection, self._prepared = collection, prepared
        self._edges: dict[int, SampledEdge] = {}

    def measure(self, pairs: np.ndarray) -> None:
        """Measure, in place, those of the pairs that are not yet measured."""
        if len(due := np.flatnonzero(~pairs["is_measured"])):
            a, b, turn, shift = (pairs[name][due].tolist() for name in ("a", "b", "turn", "shift"))
            self._read_edges({*a, *b} - self._edges.keys())
            edges_a, edges_b = ([self._edges[row] for row in rows] for rows in (a, b))
            pairs["contact_mm"][due] = lengths_and_gaps_mm(zip(edges_a, edges_b, turn, shift, strict=True))
            pairs["is_measured"][due] = True

    def _read_edges(self, rows: set[int]) -> None:
        """Sample some rows' outlines. The library's smoother ring stands in for one that cannot be had."""
        scans, by_scan = self._prepared.unchanged_scans(self._collection, rows), defaultdict(list)
        for row, scan in scans.items():
            by_scan[scan.key].append(row)
        for scan, found in OUTLINES.values(self._collection, [scans[own[0]] for own in by_scan.values()]):
            if not isinstance(found, EstampageError):
                for row in by_scan[scan.key]:
                    self._edges[row] = SampledEdge.of(found.outlines[self._prepared.rows.outline[row]])
        for row in rows - self._edges.keys():
            self._edges[row] = SampledEdge.of(Outline(self._prepared.library.ring_mm(row)))


def with_contacts(collection: Collection, prepared: Prepared, ranking: Ranking) -> Ranking:
    """Measure a ranking's best pairs, so that whoever reads it need not load the compiled loops."""
    pairs = ranking.pairs.copy()
    ContactMeasurer(collection, prepared).measure(pairs[:MEASURED_AHEAD])
    return replace(ranking, pairs=pairs)
