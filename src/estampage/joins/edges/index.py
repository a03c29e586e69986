"""Finding, among millions of edge points, those that may mate with a query's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estampage.joins.edges.encoder import CODE_SIZE, CODE_STEP, LOG_ODDS_PER_UNIT, UNSEARCHED, EdgeCodes
from estampage.joins.edges.library import Library
from estampage.mapped import load_faiss

SMALLEST_INDEX_CODES = 20_000
"""Below this, comparing with every code is as quick."""
NEIGHBOURS = 48
CROWDED_CODES = (1e6, 8e6)
"""Between these sizes the neighbours double, as chance hits push a seam's best point down the list."""
CELLS_PROBED = 40
"""With fewer, the probabilities depend on how the cells happened to be fitted."""
DIAGONAL_POINTS = 24
CODES_AT_ONCE = 1 << 17
CODES_COMPARED_AT_ONCE = 1 << 11


def _unit(codes: np.ndarray) -> np.ndarray:
    return codes / np.float32(127)


def cells_for(codes: int) -> int:
    """Cells grow with the square root of the library, and so does the cost of a query."""
    return int(2 ** round(np.log2(2 * np.sqrt(codes))))


def new_index(codes: np.ndarray) -> Any:
    """Make an empty FAISS index whose cells are fitted to a library's codes."""
    import faiss

    cells = cells_for(len(codes))
    index = faiss.index_factory(CODE_SIZE, f"IVF{cells},PQ{CODE_SIZE}x4fs", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.spherical, index.cp.min_points_per_centroid = 8, True, 1
    sample = np.random.default_rng(0).permutation(len(codes))[: 48 * cells]
    index.train(_unit(codes[np.sort(sample)]))
    return index


def fill_index(index: Any, code_numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Add the codes that an index lacks. Takes and returns its `Finder.code_numbers`."""
    absent = np.ones(len(codes), bool)
    absent[code_numbers[code_numbers >= 0]] = False
    new = np.flatnonzero(absent).astype("<i4")
    for start in range(0, len(new), CODES_AT_ONCE):
        index.add(_unit(codes[new[start : start + CODES_AT_ONCE]]))
    return np.concatenate([code_numbers, new], dtype="<i4")


@dataclass(frozen=True, eq=False)
class Finder:
    """Proposes where runs may start: through a FAISS index or, without one, exhaustively."""

    library: Library
    index: Any = None
    code_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, "<i4"))
    """For each entry of the index, the number of its code in the library; -1 if that is gone."""

    def seeds(self, query: EdgeCodes, allowed: np.ndarray, effort: float = 1, step: int = 1) -> np.ndarray:
        """(n, 3): the row of an `allowed` piece, a point of the query, and the number of the piece's code.

        `effort` asks for about so many times the usual number. Only every `step` points of the query ask.
        """
        asked = step * np.flatnonzero(query.bias[::step] > UNSEARCHED)
        if not len(asked) or not allowed.any():
            return np.empty((0, 3), np.int64)
        points, found = (
            self._exhaustive(query, asked, allowed, effort)
            if self.index is None
            else self._indexed(query, asked, allowed, effort)
        )
        # One seed for each stretch of each diagonal is enough. In this order, memory is read from end to end.
        diagonals, points = np.divmod(np.sort(((points + CODE_STEP * found) << 16) + points), 1 << 16)
        is_first = np.ones(len(points), bool)
        is_first[1:] = (np.diff(diagonals) != 0) | (np.diff(points // DIAGONAL_POINTS) != 0)
        points, found = points[is_first], (diagonals - points)[is_first]
        rows = np.searchsorted(self.library.starts, found, side="right") - 1
        seeds = np.column_stack([rows, points, (found - self.library.starts[rows]) // CODE_STEP])
        return seeds.compress(allowed[rows], axis=0)

    def _indexed(
        self, query: EdgeCodes, asked: np.ndarray, allowed: np.ndarray, effort: float
    ) -> tuple[np.ndarray, np.ndarray]:
        # Ask for more where few pieces are allowed, or the query has few points to ask with.
        wider = min(8.0, max(len(allowed) / np.count_nonzero(allowed), 60 / len(asked), effort / 2))
        probes = load_faiss().SearchParametersIVF(nprobe=round(CELLS_PROBED * np.sqrt(wider)))
        count = NEIGHBOURS * max(wider, float(np.interp(len(self.library.codes), CROWDED_CODES, (1, 2))))
        _, found = self.index.search(_unit(query.mates[asked]), round(count), params=probes)
        found = np.where(found >= 0, self.code_numbers[found], np.int64(-1))
        return np.repeat(asked, found.shape[1])[found.ravel() >= 0], found[found >= 0]

    def _exhaustive(
        self, query: EdgeCodes, asked: np.ndarray, allowed: np.ndarray, effort: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compare every point with every code, and keep each code's best point if it is at all likely."""
        usable = np.flatnonzero(np.repeat(allowed, self.library.pieces["points"] // CODE_STEP))
        mates, bias = query.mates[asked] * np.float32(LOG_ODDS_PER_UNIT), query.bias[asked, None]

        def log_odds(codes: np.ndarray) -> np.ndarray:
            return np.asarray(mates @ self.library.codes.take(codes, axis=0).astype(np.float32).T + bias)

        blocks = np.array_split(usable, 1 + len(usable) // CODES_COMPARED_AT_ONCE)
        best = np.concatenate([log_odds(block).max(axis=0) for block in blocks]) + self.library.bias[usable]
        count = min(len(usable), round(effort * max(4000, len(usable) // 10)))
        likely = np.argpartition(-best, count - 1)[:count]
        likely = usable[likely[np.argsort(-best[likely])]]
        return asked[log_odds(likely).argmax(axis=0)], likely


def build_finder(library: Library) -> Finder:
    """With an index, if the library is large enough to need one."""
    if len(library.codes) < SMALLEST_INDEX_CODES:
        return Finder(library)
    index = new_index(library.codes)
    return Finder(library, index, fill_index(index, np.empty(0, "<i4"), library.codes))
