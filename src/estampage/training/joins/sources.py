"""The kinds of seam that the join models learn from, and how many of each are made."""

from dataclasses import dataclass
from typing import Literal

from estampage.joins.pieces import PX_PER_MM
from estampage.training.joins.remaking import Remake


@dataclass(frozen=True)
class Source:
    """One material, parted in one way."""

    material: Literal["shells", "rubbings", "photographs"]
    how: Remake | None
    """None for the real pieces, as they were scanned."""
    versions: int
    """How often the training bones are remade in this way."""
    aside_versions: int
    """How often the bones that are set aside are."""
    encoder_share: float
    """Of each of the edge encoder's batches."""
    stroke_share: float
    """Of each of the stroke encoder's."""
    searched_versions: int
    """How many of the versions are searched, for the strip network to learn from."""

    def name(self, version: int) -> str:
        if self.how is None:
            return f"{self.material}-real"
        return f"{self.material}-{self.how.parted}{'-apart' * self.how.apart}-{version}"


SOURCES = (
    Source("shells", None, 1, 1, 0.05, 0.04, 1),
    Source("shells", Remake("seams"), 14, 1, 0.23, 0.16, 2),
    Source("shells", Remake("seams", apart=True), 5, 1, 0.07, 0.04, 1),
    Source("shells", Remake("lines"), 8, 1, 0.13, 0.07, 1),
    Source("shells", Remake("breaks"), 3, 0, 0.05, 0.03, 0),
    Source("shells", Remake("breaks", apart=True), 1, 0, 0.02, 0.0, 0),
    Source("rubbings", Remake("lines", False, PX_PER_MM), 3, 2, 0.02, 0.03, 2),
    Source("rubbings", Remake("breaks", False, PX_PER_MM), 6, 1, 0.06, 0.06, 1),
    Source("rubbings", Remake("breaks", True, PX_PER_MM), 6, 1, 0.06, 0.05, 1),
    Source("rubbings", Remake("straight", False, PX_PER_MM), 28, 3, 0.18, 0.17, 4),
    Source("rubbings", Remake("straight", True, PX_PER_MM), 4, 1, 0.02, 0.02, 0),
    Source("photographs", Remake("breaks"), 20, 0, 0.04, 0.0, 1),
    Source("photographs", Remake("breaks", apart=True), 40, 0, 0.07, 0.0, 2),
)
