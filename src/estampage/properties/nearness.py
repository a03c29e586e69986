"""Whether two pieces lay next to each other on a plastron, before any pose is known."""

from functools import cache

import numpy as np

from estampage.properties import plastron
from estampage.properties.shell_place import CELLS, LENGTHS_MM, cell_centres

DOUBT = 0.1
"""The share of true neighbours of which one is confidently misplaced."""
_DISTANCES = np.arange(2 * CELLS[0]) / CELLS[0]
"""Between two centres, in lengths of the shell."""


def neighbour_log_odds(own: np.void, others: np.ndarray) -> np.ndarray:
    """Give the log of how much likelier than chance some `SHELL_PLACE`s touch one, if all are plastrons.

    The centres of two pieces that touch lie about as far apart as their radii add up to.
    """
    lengths = own["lengths"].astype(np.float32) * others["lengths"] + 1e-6
    length_mm = np.exp(lengths @ np.log(LENGTHS_MM) / lengths.sum(axis=1))
    reach = ((np.sqrt(own["area_mm2"] / np.pi) + np.sqrt(others["area_mm2"] / np.pi)) / length_mm)[:, None]
    touching = np.exp(-0.5 * ((_DISTANCES - reach) / (0.3 * reach + 1 / CELLS[0])) ** 2)
    # For each cell, how likely the own centre is to lie at each distance from it.
    by_distance = np.tensordot(own["cells"].astype(np.float32).ravel(), _distances_between_cells(), 1)
    found = others["cells"].astype(np.float32).reshape(len(others), -1) @ by_distance
    anywhere = plastron.draw([plastron.OUTLINE], CELLS[0], filled=True).ravel()
    ratio = (found * touching).sum(axis=1) / (touching @ (anywhere @ by_distance) / anywhere.sum() + 1e-9)
    return np.asarray(own["plastron"] * others["plastron"] * np.log(DOUBT + (1 - DOUBT) * ratio))


@cache
def _distances_between_cells() -> np.ndarray:
    """Mark, as (cells, cells, `_DISTANCES`), how far apart each two cells are."""
    centres = cell_centres().reshape(-1, 2) @ [1, 1j]
    steps = np.round(np.abs(centres[:, None] - centres) * CELLS[0]).astype(int)
    return np.eye(len(_DISTANCES), dtype=np.float32)[steps]
