from dataclasses import replace

import numpy as np
import pytest
import torch

from estampage.joins.seams.judging import judge_pictures
from estampage.training.joins.isn import (
    RESNET_50,
    SLIM,
    GradientMap,
    SeamNetwork,
    SimilarityPool,
)
from estampage.training.joins.judging import train_judge
from estampage.training.loop import Schedule, seeded
from estampage.training.onnx_files import load_weights


def test_cfgm_keeps_the_larger_difference_and_the_size():
    features = torch.tensor([[[[0.0, 1, 5], [3, 2, 4], [3, 9, 1]]]])
    assert GradientMap()(features)[0, 0].tolist() == [[0, 1, 4], [3, 1, 2], [0, 7, -3]]


def test_second_order_cfgm_is_blind_to_a_ramp_but_not_to_a_curve():
    ramp = torch.arange(5.0).expand(1, 1, 5, 5)
    assert GradientMap(2)(ramp).abs().max() == 0
    assert GradientMap(2)(ramp**2)[0, 0, 2].tolist() == [0, 2, 2, 2, 0]


@pytest.mark.parametrize(("largest", "across_the_step"), [("difference", np.exp(-3 / 2)), ("similarity", 1)])
def test_isp_keeps_a_grid_for_each_direction(largest, across_the_step):
    features = torch.zeros(1, 1, 4, 4)
    features[..., 3] = 3
    across, down = SimilarityPool(largest, sigma=2)(features)[0]
    assert across.numpy() == pytest.approx(np.array([[1, across_the_step]] * 2))
    assert down.tolist() == [[1, 1], [1, 1]]


def test_the_papers_preset_is_resnet_50_on_121_pixels():
    with torch.device("meta"):
        network = SeamNetwork(RESNET_50)
        assert network(torch.zeros(2, 2, 121, 121)).shape == (2,)
    assert sum(weight.numel() for weight in network.parameters()) == pytest.approx(23.5e6, rel=0.01)


def lined(count, seed):
    """A line comes down to the seam. In a right patch it runs on; in a wrong one another starts elsewhere."""
    rng, right = np.random.default_rng(seed), np.arange(count) % 2 == 0
    patches = rng.integers(170, 230, (count, 2, 64, 64), np.uint8)
    for patch, runs_on in zip(patches, right, strict=True):
        above = rng.integers(20, 40)
        below = above if runs_on else above + rng.choice([-1, 1]) * rng.integers(10, 18)
        patch[0, :32, above : above + 4] = patch[0, 32:, below : below + 4] = 0
    return patches, right


def test_it_learns_a_line_that_runs_on_and_survives_export(tmp_path):
    with seeded():
        network = SeamNetwork()
    train_judge(network, *lined(200, 0), Schedule(50, 4e-3), batch_size=12)
    patches, right = lined(60, 1)
    network.export(tmp_path / "seam.onnx")
    log_odds = judge_pictures(patches, tmp_path / "seam.onnx")
    assert np.mean(log_odds[right, None] > log_odds[~right]) > 0.95

    reloaded = SeamNetwork().eval()
    load_weights(reloaded, tmp_path / "seam.onnx")
    assert reloaded(torch.from_numpy(patches[:2]).float()).tolist() == pytest.approx(log_odds[:2], abs=1e-3)
    assert b"isn.py" not in (tmp_path / "seam.onnx").read_bytes()


def test_as_published_it_ignores_the_mask_and_learns_by_adam():
    with seeded():
        network = SeamNetwork(replace(SLIM, as_published=True))
    first = network.layers[0].weight.detach().clone()
    train_judge(network, *lined(12, 0), Schedule(1, 1e-3), batch_size=12)
    # Adam's first step moves every weight by the rate.
    assert (network.layers[0].weight - first).abs().median().item() == pytest.approx(1e-3, rel=0.01)
    patches = torch.from_numpy(lined(2, 1)[0]).float()
    assert torch.equal(network(patches), network(patches * torch.tensor([1, 0])[:, None, None]))
