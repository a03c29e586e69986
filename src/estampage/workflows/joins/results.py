"""What a join search found, and writing it out."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from estampage.collection.outlines import OUTLINES
from estampage.errors import EstampageError
from estampage.imaging.geometry import Outline
from estampage.joins.contact import SampledEdge, lengths_and_gaps_mm
from estampage.joins.paper.search import PAPER_MEASURES, paper_measures
from estampage.workflows.joins.candidates import Candidates
from estampage.workflows.joins.join import chance_of, probability_of
from estampage.workflows.joins.report import write_join_report
from estampage.workflows.joins.statuses import PairStatus, PairStatuses


class JoinResults(Candidates):
    """What a search found: its `best` pairs, the `lists` of each fragment, and the pair `between` two."""

    def write_table(self, path: Path | str) -> None:
        """Write the `lists` as CSV or xlsx. A fragment's partners stand under its duplicates too."""
        from estampage.exchange.table_kinds import JOIN_CANDIDATES

        more = PAPER_MEASURES if self.by_paper else ()
        edges: dict[int, SampledEdge] = {}
        rows = (
            row
            for block, listed in self._listed()
            for row in _table_rows(block, listed, self._seams_mm(block, listed, edges), more)
        )
        JOIN_CANDIDATES.write(path, rows, (*JOIN_CANDIDATES.columns, *more))

    def write_report(self, path: Path | str, *, count: int = 200, notice: str = "") -> None:
        """Write the `best` pairs and the groups that they form, as one HTML file."""
        write_join_report(self, Path(path), count, notice)

    def _seams_mm(
        self, block: PairStatuses, listed: list[PairStatus], edges: dict[int, SampledEdge]
    ) -> np.ndarray:
        """Measure each listed pair's length and gap as its card does. `edges` keeps the pieces, by row."""
        own, new = block.pairs[[one.position for one in listed]], defaultdict(list)
        for row in set(np.union1d(own["a"], own["b"]).tolist()) - edges.keys():
            new[block.scans[row].key].append(row)
        for scan, found in OUTLINES.values(self.collection, [block.scans[rows[0]] for rows in new.values()]):
            for row in new[scan.key]:
                # The library's own, smoother ring stands in if the outline cannot be had again.
                edges[row] = SampledEdge.of(
                    Outline(self._prepared.library.ring_mm(row))
                    if isinstance(found, EstampageError)
                    else found.outlines[self._prepared.rows.outline[row]]
                )
        poses = own[["a", "b", "turn", "shift"]].tolist()
        measured = lengths_and_gaps_mm((edges[a], edges[b], turn, shift) for a, b, turn, shift in poses)
        # Edges that lie too far apart to touch keep the search's own measures.
        return np.where(measured[:, :1] > 0, measured, np.column_stack([own["length_mm"], own["gap_mm"]]))


def _table_rows(
    block: PairStatuses, listed: list[PairStatus], seams_mm: np.ndarray, more: tuple[str, ...]
) -> Iterator[list[object]]:
    """Yield the rows of some listed pairs. They are rounded as arrays, since each fragment has fifty."""
    own = block.pairs[[one.position for one in listed]]
    mm_per_px = np.reshape([(one.a.mm_per_px, one.b.mm_per_px) for one in listed], (-1, 2)).T
    turn, shift = own["turn"] * (mm_per_px[1] / mm_per_px[0]), own["shift"] / mm_per_px[0]
    matrices = np.column_stack([turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag]).round(6)
    numbers = np.column_stack(
        [
            own["score"].astype(float).round(4),
            probability_of(own["score"].astype(float)).round(5),
            seams_mm[:, 1].round(1),
            *(paper_measures(own)[name].astype(float).round(3) for name in more),
        ]
    )
    chance = cache(lambda surprise: float(f"{chance_of(surprise):.2g}"))
    columns = (matrices, numbers, seams_mm[:, 0].round().astype(int), own["surprise"])
    for one, matrix, values, length_mm, surprise in zip(listed, *(c.tolist() for c in columns), strict=True):
        a, b, (score, claimed, gap_mm, *measures) = one.a, one.b, values
        companions = " ".join([scan.fragment for scan, _ in one.companions])
        cells = [b.fragment, score, claimed, str(matrix), a.file, b.file, one.status, a.side, b.side]
        cells += length_mm, gap_mm, companions
        yield [a.fragment, *cells, "", chance(surprise), *measures]
        for id_ in sorted(block.record.same_bone(a.fragment)):
            yield [id_, *cells, a.fragment, chance(surprise), *measures]
