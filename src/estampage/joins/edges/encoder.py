"""The edge encoder: a code for each point of an edge, such that the two sides of a break score highly."""

from dataclasses import dataclass
from functools import cached_property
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

    @cached_property
    def mates(self) -> np.ndarray:
        return self.codes * MATE_SIGNS


def window_round(along: np.ndarray, first: int = 0) -> np.ndarray:
    """A batch of one: the features all round a ring from the point `first`, with context at both ends."""
    samples = 2 * CODE_STEP
    wrapped = np.arange(-CONTEXT_CODES * samples, len(along) + (CONTEXT_CODES - 1) * samples + 1)
    return along.take(wrapped + 2 * first, axis=0, mode="wrap")[None]


def encode_edge(along: np.ndarray, searchable: np.ndarray, model: Path, *, first: int = 0) -> EdgeCodes:
    """Encode `EdgeFeatures.along` at every `CODE_STEP` ring points, from the point `first`."""
    codes, bias = open_network(model).run(None, {"input": window_round(along, first)})
    return EdgeCodes(
        np.round(codes[0] * 127).astype(np.int8),
        np.where(searchable[first::CODE_STEP], bias[0], np.float32(UNSEARCHED)),
    )


def interleaved(even: EdgeCodes, odd: EdgeCodes) -> EdgeCodes:
    """A code for every ring point, from those of the even points and those of the odd ones."""
    return EdgeCodes(
        np.stack([even.codes, odd.codes], axis=1).reshape(-1, CODE_SIZE),
        np.stack([even.bias, odd.bias], axis=1).ravel(),
    )
