"""Running a network that judges pictures of seams."""

from pathlib import Path

import numpy as np

from estampage.models import open_network


def judge_pictures(pictures: np.ndarray, model: Path) -> np.ndarray:
    """Run a network on patches or strips, and return its log odds for each."""
    network = open_network(model)
    # Small batches stay in the processor's cache.
    batches = (pictures[start : start + 16].astype(np.float32) for start in range(0, len(pictures), 16))
    return np.concatenate(
        [np.empty(0, np.float32), *(network.run(None, {"input": batch})[0] for batch in batches)]
    )
