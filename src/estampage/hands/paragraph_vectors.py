"""Doc2Vec's distributed memory model, PV-DM (Le and Mikolov 2014), for a vocabulary of 256 words.

The mean of a document's vector and of the words around a place predicts the word there, by negative sampling.
The settings below are those with which gensim's Doc2Vec runs unless told otherwise.
"""

from collections.abc import Callable, Sequence

import numba
import numpy as np

from estampage.compiling import compiled_loop

WORDS = 256
NEGATIVES = 5
NOISE_POWER = 0.75
COMMON_SHARE = 0.001
"""A word that is commoner than this is thinned out."""
RATES = (0.025, 0.0001)
"""Of learning, at the start and at the end."""
_NOISE_DRAWS = 2**16
_SATURATED = 6.0


def document_vectors(
    documents: Sequence[np.ndarray],
    *,
    dimension: int,
    window: int,
    epochs: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> np.ndarray:
    """A vector for each document of uint8 words. `progress` gets the documents read so far and in all."""
    rng = np.random.default_rng(seed)
    counts = sum((np.bincount(words, minlength=WORDS) for words in documents), np.zeros(WORDS))
    rarity = COMMON_SHARE * counts.sum() / counts.clip(1)
    kept_share = np.sqrt(rarity) + rarity
    noise = rng.choice(WORDS, _NOISE_DRAWS, p=counts**NOISE_POWER / np.sum(counts**NOISE_POWER))
    vectors, inputs = (
        rng.uniform(-1 / dimension, 1 / dimension, (rows, dimension)).astype(np.float32)
        for rows in (len(documents), WORDS)
    )
    outputs = np.zeros_like(inputs)
    # The model drifts as it trains, so neighbours in the list come out alike; and lists are sorted by group.
    order = np.tile(rng.permutation(len(documents)), epochs)
    for done, (at, rate) in enumerate(zip(order, np.linspace(*RATES, len(order)), strict=True)):
        if done % 50 == 0:
            progress(done, len(order))
        words = documents[at][rng.random(len(documents[at])) < kept_share[documents[at]]]
        reaches = rng.integers(1, window + 1, len(words))
        targets = np.column_stack([words, noise[rng.integers(_NOISE_DRAWS, size=(len(words), NEGATIVES))]])
        _learn(vectors[at], inputs, outputs, targets, reaches, np.float32(rate))
    return vectors


@compiled_loop(fastmath=True)
def _learn(
    document: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    targets: np.ndarray,
    reaches: np.ndarray,
    rate: float,
) -> None:
    """One pass over a document. Each row of `targets` is a word of it, then words drawn as noise."""
    mean, change = np.empty_like(document), np.empty_like(document)
    for place in range(len(targets)):
        first, end = max(0, place - reaches[place]), min(len(targets), place + reaches[place] + 1)
        mean[:], change[:] = 0, 0
        _add(mean, document, 1 / (end - first))
        for near in range(first, end):
            if near != place:
                _add(mean, inputs[targets[near, 0]], 1 / (end - first))
        for draw, word in enumerate(targets[place]):
            output, logit = outputs[word], np.float32(0)
            for axis in range(len(mean)):
                logit += mean[axis] * output[axis]
            if abs(logit) < _SATURATED and (draw == 0 or word != targets[place, 0]):
                step = ((draw == 0) - 1 / (1 + np.exp(-logit))) * rate
                _add(change, output, step)
                _add(output, mean, step)
        _add(document, change, 1)
        for near in range(first, end):
            if near != place:
                _add(inputs[targets[near, 0]], change, 1)


@numba.njit(inline="always", fastmath=True)
def _add(total: np.ndarray, part: np.ndarray, weight: float) -> None:
    single = np.float32(weight)
    for axis in range(len(total)):
        total[axis] += single * part[axis]
