"""What the three methods have in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from estampage.messages import tr
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress
from estampage.signs.catalogue import Catalogue

Index = dict[str, np.ndarray]
"""All that a method worked out from a catalogue, as plain arrays that can be cached."""


@dataclass(frozen=True)
class Matches:
    """How each query's shape compares with each label. The first three are (queries, labels)."""

    scores: np.ndarray
    """Roughly log-likelihoods, so that context can be added to them."""
    distances: np.ndarray
    examples: np.ndarray
    """The catalogue's nearest sign of that label."""
    unfamiliar: np.ndarray
    """For each query, whether it is unlike every sign in the catalogue."""


class Method(Protocol):
    """A way to compare signs. It gives one result for a picture, its negative and, by default, its mirror."""

    @property
    def key(self) -> str:
        """Names every setting that an index depends on."""

    def index(self, catalogue: Catalogue, progress: Progress) -> Index: ...

    def match(self, catalogue: Catalogue, index: Index, images: Sequence[np.ndarray]) -> Matches: ...


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def either_way(images: Sequence[np.ndarray], mirror: bool) -> list[Sequence[np.ndarray]]:
    """Return the pictures as they are and, with `mirror`, their mirror images."""
    return [images, [image[:, ::-1] for image in images]] if mirror else [images]


def describe_catalogue(
    catalogue: Catalogue, describe: Callable[[Sequence[np.ndarray]], Iterable[np.ndarray]], progress: Progress
) -> list[np.ndarray]:
    """Describe every sign, a block at a time, on all cores."""
    described: list[np.ndarray] = []
    for block in map_blocks(describe, in_blocks([sign.image for sign in catalogue.signs], 64)):
        described.extend(block)
        progress(tr("Indexing the catalogue"), len(described), len(catalogue.signs))
    return described
