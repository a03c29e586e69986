"""Distances between rows of traits, and the axes along which they vary most."""

import numpy as np


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the squared distance from each of `rows` to each of `others`."""
    squares = -2 * rows @ others.T
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)


def principal_components(rows: np.ndarray, count: int) -> np.ndarray:
    """Return the rows on at most `count` axes, those of the most variance first."""
    centred = rows - rows.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count])
