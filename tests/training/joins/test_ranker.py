import numpy as np

from estampage.joins.evidence import COLUMNS, SEAM_EVIDENCE, weigh
from estampage.training.joins.ranker import train_ranker


def candidates(count, seed):
    """Right ones have more `strokes_best`, and also more `overlap_mm2`, which may only count against."""
    rng = np.random.default_rng(seed)
    measures, right = rng.normal(0, 1, (count, len(COLUMNS))).astype(np.float32), rng.random(count) < 0.2
    measures[:, 0] = np.arange(count) % 2
    # No stroke stops, so their kind has no ceiling.
    measures[:, [COLUMNS.index("strokes_crossing"), COLUMNS.index("strokes_stopping")]] = 0
    for name in ("strokes_best", "overlap_mm2", "pattern_shared"):
        measures[:, COLUMNS.index(name)] += 2.5 * right
    return measures, right


def test_each_kind_keeps_to_its_own_measures_their_direction_and_its_medium(tmp_path):
    train_ranker(*candidates(4000, 0), np.ones(4000), 120).export(tmp_path / "ranker.onnx")
    measures, right = candidates(1000, 1)
    evidence, ink = weigh(measures, tmp_path / "ranker.onnx"), measures[:, 0] == 0
    strokes, colour = (evidence[:, SEAM_EVIDENCE.index(kind)] for kind in ("strokes", "colour"))
    assert min(strokes[right & ink].mean(), colour[right & ~ink].mean()) > 2
    assert abs(np.median(strokes[~right & ink])) < 0.5
    assert np.abs([*strokes[~ink], *colour[ink]]).max() < 1e-4

    measures[:, COLUMNS.index("overlap_mm2")] += 1
    change = weigh(measures, tmp_path / "ranker.onnx") - evidence
    assert change[:, 0].max() <= 1e-5
    assert np.abs(change[:, 1:]).max() < 1e-5
