"""Whether two pieces of a plastron come from neighbouring places of one shell.

Each piece has a distribution over the shell for its centre, and a pose says how far apart the two centres
are. So one sum asks whether the sides of the seam agree, the rim runs on, and the two fit in one shell.
"""

import numpy as np

from estampage.joins.compiled import compiled
from estampage.joins.evidence.kind import PairEvidence, Wording
from estampage.joins.evidence.pair_batch import PairBatch
from estampage.messages import tr_later
from estampage.parallel import in_blocks
from estampage.properties.shell_place import CELLS, LENGTHS_MM, mirrored_places

CELLS_ON_SHELL = 190
"""Two pieces of which nothing is known agree by one in so many."""
TRUST, DOUBT = 0.7, 0.08
"""The weight of the log ratio, and the share of true joins for which a piece is confidently misplaced.
Both were chosen on seams between two rubbings of the training shells."""
PLASTRON_RAMP = (0.35, 0.65)
"""A piece counts not at all if it is less likely a plastron than the first, and fully from the second."""
PAIRS_AT_ONCE = 10_000


def _log_odds(batch: PairBatch) -> np.ndarray:
    return place_log_odds(
        batch.library.shell_places, batch.a, batch.b, batch.turn, batch.shift, batch.mirrored
    )


def place_log_odds(
    places: np.ndarray,
    rows_a: np.ndarray,
    rows_b: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    mirrored: bool = False,
) -> np.ndarray:
    """Weigh posed pairs of rows by the rows' `SHELL_PLACE`s. With `mirrored`, each a is its mirror image."""
    log_odds = np.zeros(len(rows_a))
    counts = np.prod(
        [np.interp(places["plastron"][rows], PLASTRON_RAMP, (0, 1)) for rows in (rows_a, rows_b)], 0
    )
    for pairs in in_blocks(np.flatnonzero(counts).tolist(), PAIRS_AT_ONCE):
        a, b = places[rows_a[pairs]], places[rows_b[pairs]]
        ratio = agreement(mirrored_places(a) if mirrored else a, b, turn[pairs], shift[pairs])
        log_odds[pairs] = TRUST * counts[pairs] * np.log(DOUBT + (1 - DOUBT) * ratio)
    return log_odds


def agreement(a: np.ndarray, b: np.ndarray, turn: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Say how many times likelier two `SHELL_PLACE`s make a pose than chance does, if both are plastrons."""
    centre_a, centre_b = (places["centre_mm"] @ np.array([1, 1j]) for places in (a, b))
    # Each piece is printed roughly upright, so the shell's axis lies between their two.
    apart_mm = (turn * centre_b + shift - centre_a) / np.sqrt(turn)
    lengths = a["lengths"].astype(np.float32) * b["lengths"] + 1e-6
    lengths /= lengths.sum(axis=1, keepdims=True)
    cells_a, cells_b = (places["cells"].astype(np.float32) for places in (a, b))
    steps = apart_mm[:, None] * CELLS[0] / LENGTHS_MM
    return np.asarray(CELLS_ON_SHELL * _overlap(cells_a, cells_b, steps, lengths))


@compiled
def _overlap(a: np.ndarray, b: np.ndarray, steps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average sum(a[cell] * b[cell + step]) over some complex steps, for each pair of grids."""
    sums, (rows, columns) = np.zeros(len(a)), CELLS
    for pair, length in np.argwhere(weights > 0.02):
        x, y = steps[pair, length].real, steps[pair, length].imag
        for down in range(int(np.floor(y)), int(np.floor(y)) + 2):
            for right in range(int(np.floor(x)), int(np.floor(x)) + 2):
                total = np.float32(0)
                for row in range(max(0, -down), min(rows, rows - down)):
                    for column in range(max(0, -right), min(columns, columns - right)):
                        total += a[pair, row, column] * b[pair, row + down, column + right]
                sums[pair] += total * weights[pair, length] * (1 - abs(x - right)) * (1 - abs(y - down))
    return sums


PLACE = PairEvidence(
    tr_later("place on the shell"),
    Wording(
        tr_later("The two pieces come from neighbouring places on a plastron."),
        tr_later("On a plastron, the two pieces would not lie side by side like this."),
        tr_later("Their places on a plastron do not decide."),
    ),
    _log_odds,
)
