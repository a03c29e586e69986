"""Place unknown samples among reference groups, or say that it cannot be done."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from estampage.hands.classifier import Discriminant
from estampage.hands.comparison import Comparison
from estampage.hands.design import Design
from estampage.hands.separation import Separation

DRAWS = 1000
# With more strangers than this, the unknowns are of another kind, the familiar-looking ones too.
MOST_STRANGERS = 1 / 3

Obstacle = Literal["references_alike", "references_confounded", "unknowns_unlike"]


@dataclass(frozen=True)
class Share:
    """The estimated part of the unknowns that belongs to a group, with its 95% interval."""

    estimate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Attribution:
    obstacle: Obstacle | None
    """Why nothing can be told, if so."""
    unlike: np.ndarray
    """For each unknown, whether it is unlike all the references."""
    groups: tuple[str | None, ...]
    """Each unknown's likeliest group; None means "cannot tell"."""
    probabilities: tuple[float | None, ...]
    shares: dict[str, Share]
    """Among the unknowns that could be placed. Empty if there is an obstacle."""


def attribute(
    vectors: np.ndarray, comparison: Comparison, unlike: np.ndarray, units: np.ndarray, *, seed: int = 0
) -> Attribution:
    """Attribute the rows of `vectors` that follow the references of `comparison`.

    `unlike` is from `novelty.strangers`. `units` numbers the unknowns' bones or writers: signs of one bone
    count as one witness when the shares are estimated.
    """
    design, count = comparison.design, len(unlike)
    obstacle: Obstacle | None = None
    if not comparison.separation.significant:
        obstacle = "references_alike"
    elif unlike.mean() > MOST_STRANGERS:
        obstacle = "unknowns_unlike"
    elif comparison.verdict == "confounded":
        obstacle = "references_confounded"
    if obstacle:
        return Attribution(obstacle, unlike, (None,) * count, (None,) * count, {})

    chances = group_chances(vectors, design, comparison.separation)
    placed = chances.argmax(axis=1)
    return Attribution(
        None,
        unlike,
        tuple(None if odd else design.groups[group] for group, odd in zip(placed, unlike, strict=True)),
        tuple(None if odd else float(row.max()) for row, odd in zip(chances, unlike, strict=True)),
        _shares(placed[~unlike], units[~unlike], comparison, np.random.default_rng(seed)),
    )


def group_chances(vectors: np.ndarray, design: Design, separation: Separation) -> np.ndarray:
    """Return (unknowns, groups) probabilities for the rows that follow the references. Groups count alike."""
    from scipy.special import softmax

    known = np.arange(len(vectors)) < len(design.labels)
    labels = np.pad(design.labels, (0, len(vectors) - len(design.labels)))
    (scores,) = Discriminant(vectors, [(known, ~known)]).scores(labels[None], len(design.groups))
    return np.asarray(softmax(scores[:, 0] * _sharpness(design, separation), axis=1))


def _sharpness(design: Design, separation: Separation) -> float:
    """The factor that turns the held-out references' scores into honest probabilities."""
    from scipy import optimize, special

    labels, scores = design.labels, separation.scores
    scored = np.isfinite(scores).all(axis=1)
    sizes = np.bincount(labels)
    # Platt's soft targets: a few references, all placed rightly, do not warrant certainty.
    targets = (np.eye(len(sizes)) * sizes + 1)[labels] / (sizes[labels, None] + len(sizes))
    weighted = (targets / sizes[labels, None])[scored]

    def loss(factor: float) -> float:
        return -float(np.sum(weighted * special.log_softmax(scores[scored] * factor, axis=1)))

    return float(optimize.minimize_scalar(loss, bounds=(0.01, 20), method="bounded").x)


def _shares(
    placed: np.ndarray, units: np.ndarray, comparison: Comparison, rng: np.random.Generator
) -> dict[str, Share]:
    """Correct the counts for the mistakes made on the references.

    A classifier that is right four times in five finds 20% left-handers where there are none. The
    interval is from a Bayesian bootstrap over the units of both the references and the unknowns.
    """
    from scipy.optimize import nnls

    design, groups = comparison.design, len(comparison.design.groups)
    confused = design.labels * groups + comparison.separation.predicted

    def solve(confusion: np.ndarray, counts: np.ndarray) -> np.ndarray:
        rates = confusion.reshape(groups, groups) / confusion.reshape(groups, groups).sum(1, keepdims=True)
        mixture = nnls(rates.T, counts / counts.sum())[0] + 1e-12
        return mixture / mixture.sum()

    def redraw(cells: np.ndarray, owners: np.ndarray, size: int) -> np.ndarray:
        weights = rng.exponential(size=owners.max() + 1)[owners] * len(np.unique(owners)) / len(owners)
        return np.bincount(cells, weights, size) + rng.gamma(1 / groups, size=size)

    estimate = solve(comparison.confusion, np.bincount(placed, minlength=groups))
    draws = [
        solve(redraw(confused, design.coarsest[0], groups**2), redraw(placed, units, groups))
        for _ in range(DRAWS)
    ]
    lows, highs = np.quantile(draws, (0.025, 0.975), axis=0)
    return {
        group: Share(float(share), (float(min(low, share)), float(max(high, share))))
        for group, share, low, high in zip(design.groups, estimate, lows, highs, strict=True)
    }
