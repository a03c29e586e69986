import numpy as np
import pytest

from estampage.joins.evidence.seam_strips import STRIP_ROWS, STRIP_SAMPLES
from estampage.joins.seams.judging import judge_pictures
from estampage.training.joins.judging import train_judge
from estampage.training.joins.strip_network import StripNetwork
from estampage.training.loop import Schedule, seeded


def grooved(count, seed):
    """Each side has one groove. In a right strip the two meet."""
    rng, right = np.random.default_rng(seed), np.arange(count) % 2 == 0
    strips = np.full((count, 2, STRIP_ROWS, STRIP_SAMPLES), 0, np.int8)
    for strip, meets in zip(strips, right, strict=True):
        at = rng.integers(35, 75)
        for side, place in zip(strip, (at, at if meets else at + rng.choice([-20, 20])), strict=True):
            side[:2, place : place + 3] = 100
    return strips, right


def opinions(known, strips, tmp_path):
    with seeded():
        network = StripNetwork(16)
    seen, right = grooved(200, 0)
    train_judge(network, seen, right, Schedule(80, 4e-3), known=known(right), batch_size=24)
    network.export(tmp_path / "strip.onnx")
    return [judge_pictures(own, tmp_path / "strip.onnx") for own in (strips, strips[:, ::-1])]


def test_it_learns_grooves_that_meet_whichever_side_comes_first(tmp_path):
    strips, right = grooved(40, 1)
    log_odds, exchanged = opinions(lambda _: None, strips, tmp_path)
    assert log_odds[right].min() > log_odds[~right].max()
    assert exchanged == pytest.approx(log_odds, abs=1e-3)


def test_it_makes_up_for_a_head_start_that_is_too_generous(tmp_path):
    strips, _ = grooved(40, 1)
    lifted, lowered = (
        opinions(lambda right, odds=odds: np.full(len(right), odds), strips, tmp_path)[0]
        for odds in (3.0, -3.0)
    )
    assert lifted.mean() < lowered.mean() - 2
