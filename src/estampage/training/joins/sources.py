"""The kinds of seam that the join models learn from, and how many of each are made."""

from dataclasses import dataclass
from typing import Literal

from estampage.training.joins.remaking import Remake


@dataclass(frozen=True)
class Source:
    """One material, parted in one way. The two sides of a seam are always inked apart."""

    material: Literal["plates", "rubbings", "photographs"]
    how: Remake
    versions: int
    """How often the training bones are remade in this way, for each of `Config.remakes`."""
    aside_versions: int
    """How often the bones that are set aside are."""
    encoder_share: float
    """Of each of the edge encoder's batches."""
    stroke_share: float
    """Of each of the stroke encoder's."""
    searched_versions: int
    """How many of the versions are searched, for the strip network to learn from."""

    def name(self, version: int) -> str:
        return f"{self.material}-{self.how.parted}{'-worn' * self.how.worn}-{version}"


SOURCES = (
    Source("plates", Remake("seams"), 2, 2, 0.58, 0.42, 1),
    Source("rubbings", Remake("straight"), 3, 3, 0.2, 0.18, 1),
    Source("rubbings", Remake("breaks"), 1, 1, 0.05, 0.03, 0),
    Source("rubbings", Remake("breaks", worn=True), 1, 1, 0.07, 0.03, 1),
    Source("photographs", Remake("breaks"), 2, 0, 0.03, 0.0, 0),
    Source("photographs", Remake("breaks", worn=True), 4, 0, 0.07, 0.0, 1),
)
