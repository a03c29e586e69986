"""Logistic regression with soft labels, and the sharpening of its scores."""

from typing import Any

import numpy as np
from scipy import optimize, special


def fit_softmax(features: Any, targets: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Fit (features, classes) weights and intercepts. Each row of `targets` sums to that row's weight."""
    shape, row_weights = (features.shape[1] + 1, targets.shape[1]), targets.sum(axis=1, keepdims=True)
    # The intercepts are fitted on a smaller scale, which spares most of the iterations.
    step = 0.1

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, base = flat.reshape(shape)[:-1], flat.reshape(shape)[-1] * step
        logs = special.log_softmax(features @ weights + base, axis=1)
        errors = np.exp(logs) * row_weights - targets
        slope = np.vstack([features.T @ errors + ridge * weights, errors.sum(axis=0) * step])
        return float(ridge * np.sum(weights**2) / 2 - np.sum(targets * logs)), slope.ravel()

    options = {"maxiter": 80, "maxcor": 5, "ftol": 1e-5}
    best = optimize.minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x
    return best.reshape(shape)[:-1], best.reshape(shape)[-1] * step


def fit_sharpening(scores: np.ndarray, targets: np.ndarray, merged: np.ndarray) -> float:
    """Find the factor on held-out scores that makes their probabilities truest: one over a temperature.

    `merged` is (classes, coarser classes), of ones and zeros. Only the coarser classes are judged.
    """

    def loss(factor: float) -> float:
        chances = special.softmax(factor * scores, axis=1) @ merged
        return float(-np.sum(special.xlogy(targets @ merged, chances)))

    return float(optimize.minimize_scalar(loss, bounds=(0.5, 2), method="bounded").x)
