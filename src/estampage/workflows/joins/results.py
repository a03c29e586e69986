"""What a join search found, and writing it out."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from estampage.joins.paper.search import PAPER_MEASURES, paper_measures
from estampage.workflows.joins.candidates import Candidates
from estampage.workflows.joins.contacts import ContactMeasurer
from estampage.workflows.joins.join import chance_of, probability_of
from estampage.workflows.joins.statuses import PairStatuses


class JoinResults(Candidates):
    """What a search found: its `best` pairs, the `lists` of each fragment, and the pair `between` two."""

    def write_table(self, path: Path | str) -> None:
        """Write the `lists` as CSV or xlsx. A fragment's partners stand under its duplicates too."""
        from estampage.exchange.table_kinds import JOIN_CANDIDATES

        more = PAPER_MEASURES if self.by_paper else ()
        columns, measurer = (
            (*JOIN_CANDIDATES.columns, *more),
            ContactMeasurer(self.collection, self._prepared),
        )

        def rows(block: PairStatuses, listed: np.ndarray) -> Iterator[tuple[object, ...]]:
            measurer.measure(pairs := block.pairs.take(listed))
            cells = _scan_cells(block, listed) | _number_cells(block, pairs, more)
            return _under_duplicates(block, zip(*(cells[name] for name in columns), strict=False), columns)

        JOIN_CANDIDATES.write(path, chain.from_iterable(rows(*one) for one in self._listed()), columns)

    def write_report(self, path: Path | str, *, count: int = 200, notice: str = "") -> None:
        """Write the `best` pairs and the groups that they form, as one HTML file."""
        from estampage.workflows.joins.report import write_join_report

        write_join_report(self, Path(path), count, notice)


def _scan_cells(block: PairStatuses, listed: np.ndarray) -> dict[str, Iterable[object]]:
    """Give the columns that name the pieces of some listed pairs, and say where those stand."""
    a, b = ([block.scans[row] for row in block.pairs[end][listed].tolist()] for end in "ab")
    decided = [block.near_verdicts.get(position) for position in listed.tolist()]
    return {
        "a": [scan.fragment for scan in a],
        "b": [scan.fragment for scan in b],
        "a_file": [scan.file for scan in a],
        "b_file": [scan.file for scan in b],
        "a_side": [scan.side for scan in a],
        "b_side": [scan.side for scan in b],
        "status": [one.status if one else "" for one in decided],
        "with": [" ".join(scan.fragment for scan, _ in one.companions) if one else "" for one in decided],
        "found_on": repeat(""),
    }


def _number_cells(
    block: PairStatuses, pairs: np.ndarray, more: tuple[str, ...]
) -> dict[str, Iterable[object]]:
    """Give the columns of numbers of some measured `PAIR`s, with `more` of the paper's measures."""
    mm_per_px = np.zeros(max(block.scans, default=0) + 1)
    mm_per_px[list(block.scans)] = [scan.mm_per_px for scan in block.scans.values()]
    of_a, of_b = mm_per_px[pairs["a"]], mm_per_px[pairs["b"]]
    turn, shift = pairs["turn"] * (of_b / of_a), pairs["shift"] / of_a
    matrices = np.column_stack([turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag]).round(6)
    # Edges that lie too far apart to touch keep the search's own measures.
    searched_mm, contact_mm = np.column_stack([pairs["length_mm"], pairs["gap_mm"]]), pairs["contact_mm"]
    length_mm, gap_mm = np.where(contact_mm[:, :1] > 0, contact_mm, searched_mm).astype(float).T
    surprises, places = np.unique(pairs["surprise"].astype(float), return_inverse=True)
    chances = np.array([f"{chance_of(one):.2g}" for one in surprises.tolist()], float)
    scores = pairs["score"].astype(float)
    numbers = {
        "score": scores.round(4),
        "probability": probability_of(scores).round(5),
        "seam_mm": length_mm.round().astype(int),
        "gap_mm": gap_mm.round(1),
        "chance": chances[places],
        **{name: paper_measures(pairs)[name].astype(float).round(3) for name in more},
    }
    return {"b_to_a": _as_json(matrices)} | {name: own.tolist() for name, own in numbers.items()}


def _as_json(matrices: np.ndarray) -> Iterable[str]:
    """Write each row as a list of numbers, four times as fast as `json` does."""
    from pydantic_core import to_json

    return (to_json(row).decode().replace(",", ", ") for row in matrices.tolist())


def _under_duplicates(
    block: PairStatuses, rows: Iterable[tuple[object, ...]], columns: tuple[str, ...]
) -> Iterator[tuple[object, ...]]:
    """Yield each row, and then again under the id of each duplicate of its first fragment."""
    found_on = columns.index("found_on")
    for row in rows:
        yield row
        if row[0] in block.record.bones:
            for id_ in sorted(block.record.same_bone(str(row[0]))):
                yield id_, *row[1:found_on], row[0], *row[found_on + 1 :]
