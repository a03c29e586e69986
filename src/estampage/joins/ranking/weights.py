"""The few fitted numbers of the ranking, which `join_context.json` holds."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.ranking.curves import Curve

Stage = Literal["rivals", "loop", "rivals in loops", "loops"]
QUANTILES = 21


class ContextWeights:
    """The regressions for rivals and loops, and how wrong pairs score in ordinary material.

    The regressions work on calibrated log odds, so they hold for any networks. The references belong to the
    networks, and stand in for the decoys of a collection that has too few.
    """

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    @staticmethod
    def read(path: Path) -> "ContextWeights":
        return ContextWeights(json.loads(path.read_bytes()))

    def weigh(
        self, stage: Stage, features: list[np.ndarray], base: np.ndarray, *about: np.ndarray
    ) -> np.ndarray:
        """Return what `features` add to the log odds `base` that all the pairs in `about` are right."""
        return np.asarray(np.column_stack(features) @ self.values["stages"][stage])

    def reference(self, medium: str) -> Curve:
        """Return the curve from score to surprise in ordinary material of this medium, or in rubbings."""
        curves = self.values["surprise"]
        return Curve.from_json(curves.get(medium, curves["rubbing"]))

    def wrong_evidence(self, medium: str) -> np.ndarray:
        """Return the quantiles of each kind of evidence among the best wrong pairs of ordinary material."""
        tables = self.values["wrong evidence"]
        table = tables.get(medium, tables["rubbing"])
        return np.array([table.get(name, np.linspace(-1, 1, QUANTILES)) for name in SEAM_EVIDENCE])
