"""The kinds of evidence for a join, the measures behind each, and the ranker that weighs them."""

from pathlib import Path

import numpy as np

from estampage.joins.seams.kinds.base import Evidence, Wording
from estampage.joins.seams.measures import MEASURES
from estampage.joins.seams.strokes import STROKE_MEASURES
from estampage.messages import tr_later
from estampage.models import open_network

SURFACE_MEASURES = [
    "turn_degrees",
    "grain_agreement",
    "grain_strength",
    "roughness_difference",
    "carving_difference",
    "ink_difference",
    "smaller_log_area",
    "larger_log_area",
]
JUDGED = ("seam_network", "strip_network")
COLUMNS = (*MEASURES, *SURFACE_MEASURES, *STROKE_MEASURES, *JUDGED)
"""The columns of a matrix of measures."""

EVIDENCE = {
    "edges": [
        *(name for name in MEASURES if not name.startswith("rim")),
        "smaller_log_area",
        "larger_log_area",
    ],
    "rim": [name for name in MEASURES if name.startswith("rim")],
    "turn": ["turn_degrees"],
    "grain": ["grain_agreement", "grain_strength"],
    "surface": ["roughness_difference", "carving_difference", "ink_difference"],
    "strokes": list(STROKE_MEASURES),
    "seam": list(JUDGED),
}
"""Each kind gives log odds from its own measures, and the score is their sum."""
QUICK_KINDS = 5
"""The first kinds need no pictures, so they choose which candidates are looked at more closely."""
KINDS = tuple(
    Evidence(
        name,
        Wording(
            tr_later("This fits better than in the rivals."),
            tr_later("This fits worse than in the rivals."),
            tr_later("This says little."),
        ),
        "quick" if number < QUICK_KINDS else "close",
    )
    for number, name in enumerate(EVIDENCE)
)


def measure_matrix(seams: np.ndarray, surface_a: np.ndarray, surfaces_b: np.ndarray) -> np.ndarray:
    """(seams, `COLUMNS`), with zeros for the measures that need pictures."""
    grain_a = complex(*surface_a[:2])
    grain_b = (surfaces_b[:, 0] + 1j * surfaces_b[:, 1]) * seams["turn"] ** 2
    grains = grain_a * grain_b.conj()
    columns = [
        *(seams[name] for name in MEASURES),
        np.abs(np.angle(seams["turn"], deg=True)),
        np.cos(np.angle(grains)),
        np.sqrt(np.abs(grains)),
        *np.abs(surfaces_b[:, 2:5] - surface_a[2:5]).T,
        np.minimum(surfaces_b[:, 5], surface_a[5]),
        np.maximum(surfaces_b[:, 5], surface_a[5]),
    ]
    measures = np.zeros((len(seams), len(COLUMNS)), np.float32)
    measures[:, : len(columns)] = np.column_stack(columns)
    return measures


def judge_pictures(pictures: np.ndarray, model: Path) -> np.ndarray:
    """A network's opinion of each patch or strip, as log odds."""
    network = open_network(model)
    # Small batches stay in the processor's cache.
    batches = (pictures[start : start + 16].astype(np.float32) for start in range(0, len(pictures), 16))
    return np.concatenate(
        [np.empty(0, np.float32), *(network.run(None, {"input": batch})[0] for batch in batches)]
    )


def weigh(measures: np.ndarray, ranker: Path) -> np.ndarray:
    """(seams, kinds of `EVIDENCE`) log odds."""
    if not len(measures):
        return np.empty((0, len(EVIDENCE)), np.float32)
    return np.asarray(open_network(ranker).run(None, {"input": measures})[0])
