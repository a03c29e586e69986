"""Rising curves, by which one scale of scores is read on another."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight between its knots, which rise in both `x` and `y`, and running straight on past both ends."""

    x: np.ndarray
    y: np.ndarray

    def __call__(self, x: np.ndarray | float) -> np.ndarray:
        slopes = np.diff(self.y) / np.diff(self.x)
        below, above = np.minimum(x - self.x[0], 0), np.maximum(x - self.x[-1], 0)
        return np.asarray(np.interp(x, self.x, self.y) + slopes[0] * below + slopes[-1] * above)

    def inverse(self) -> "Curve":
        return Curve(self.y, self.x)

    def to_json(self) -> list[list[float]]:
        return [self.x.tolist(), self.y.tolist()]

    @classmethod
    def from_json(cls, knots: list[list[float]]) -> "Curve":
        return cls(*np.array(knots, float))


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
