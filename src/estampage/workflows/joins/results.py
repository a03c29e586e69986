"""What a join search found, and writing it out."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from estampage.workflows.joins.candidates import PAPER_MEASURES, Candidates
from estampage.workflows.joins.join import chance_of, probability_of
from estampage.workflows.joins.reading import PairStatus, Reader
from estampage.workflows.joins.report import write_join_report

COLUMNS = (
    *("a", "b", "score", "probability", "b_to_a", "a_file", "b_file", "status", "a_side", "b_side"),
    *("seam_mm", "gap_mm", "with", "found_on", "chance"),
)


class JoinResults(Candidates):
    """What a search found: its `best` pairs, the `lists` of each fragment, and the pair `between` two."""

    def write_table(self, path: Path | str) -> None:
        """The `lists` as CSV or xlsx. A fragment's partners stand under its confirmed duplicates too."""
        from estampage.exchange.tables import write_table

        more = () if np.isnan(self._pairs["isn"]).all() else PAPER_MEASURES
        write_table(
            path, (*COLUMNS, *more), (row for block in self._listed() for row in _table_rows(*block, more))
        )

    def write_report(self, path: Path | str, *, count: int = 200, notice: str = "") -> None:
        """The `best` pairs and the groups that they form, as one HTML file."""
        write_join_report(self, Path(path), count, notice)


def _table_rows(
    pairs: np.ndarray, reader: Reader, read: list[PairStatus], more: tuple[str, ...]
) -> Iterator[list[object]]:
    columns = pairs[["score", "surprise", "turn", "shift", "length_mm", "gap_mm", *more]].tolist()
    for one in read:
        a, b = one.a, one.b
        score, surprise, turn, shift, length_mm, gap_mm, *measures = columns[one.position]
        turn, shift = turn * b.mm_per_px / a.mm_per_px, shift / a.mm_per_px
        matrix = [
            round(number, 6)
            for number in (turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag)
        ]
        cells = [
            *(b.fragment, round(score, 4), round(probability_of(score), 5), json.dumps(matrix)),
            *(a.file, b.file, one.status, a.side, b.side, round(length_mm), round(gap_mm, 1)),
            " ".join(scan.fragment for scan, _ in one.companions),
        ]
        last = [float(f"{chance_of(surprise):.2g}"), *(round(value, 3) for value in measures)]
        yield [a.fragment, *cells, "", *last]
        for id_ in sorted(reader.record.duplicates_of(a.fragment)):
            yield [id_, *cells, a.fragment, *last]
