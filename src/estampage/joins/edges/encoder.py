"""The edge encoder: a code for each point of an edge, such that the two sides of a break score highly."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.models import open_network

CODE_SIZE = 64
CODE_STEP = 2
"""Ring points, or millimetres, between two stored codes."""
SHARPNESS = 20.0
"""Log odds for each unit of cosine."""
CONTEXT_CODES = 9
"""The encoder sees this far along the edge, in each direction."""
MATE_SIGNS = np.where(np.arange(CODE_SIZE) < CODE_SIZE // 2, 1, -1).astype(np.int8)
"""Mating is symmetric but is not likeness: a bulge wants a hollow. So half the code changes sign."""
LOG_ODDS_PER_UNIT = SHARPNESS / 127**2
UNSEARCHED = -100.0


@dataclass(frozen=True, eq=False)
class EdgeCodes:
    """The log odds that two points mate are their biases plus the product of their codes, one as `mates`."""

    codes: np.ndarray
    """(points, `CODE_SIZE`) int8 vectors of length 127."""
    bias: np.ndarray
    """Low where an edge fits anything or nothing; `UNSEARCHED` where it is not to be matched."""

    @property
    def mates(self) -> np.ndarray:
        return self.codes * MATE_SIGNS


def windows_round(along: np.ndarray, firsts: Iterable[int] = (0,)) -> np.ndarray:
    """The features all round a ring from each of the points `firsts`, with context at both ends."""
    samples = 2 * CODE_STEP
    wrapped = np.arange(-CONTEXT_CODES * samples, len(along) + (CONTEXT_CODES - 1) * samples + 1)
    return np.stack([along.take(wrapped + 2 * first, axis=0, mode="wrap") for first in firsts])


def encode_edge(
    along: np.ndarray, searchable: np.ndarray, model: Path, *, step: int = CODE_STEP
) -> EdgeCodes:
    """Encode `EdgeFeatures.along` at every ring point (`step` 1) or every second one."""
    phases = windows_round(along, range(0, CODE_STEP, step))
    codes, bias = (output.swapaxes(0, 1) for output in open_network(model).run(None, {"input": phases}))
    return EdgeCodes(
        np.round(codes.reshape(-1, CODE_SIZE) * 127).astype(np.int8),
        np.where(searchable[::step], bias.ravel(), np.float32(UNSEARCHED)),
    )
