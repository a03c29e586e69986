import numpy as np
import pytest
import torch

from estampage.errors import EstampageError
from estampage.models import shipped
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.detection import overlaps
from estampage.signs.encoder import Encoder
from estampage.training.onnx_files import load_weights
from estampage.training.signs import detector, grounds, media, pages, tuning
from estampage.training.signs.networks import SignDetector
from estampage.training.signs.real import Rubbing
from estampage.workflows.signs.tuning import train_signs


@pytest.fixture
def ground(rubbing):
    return grounds.wipe(rubbing[0][::2, ::2].copy(), np.random.default_rng(0))


@pytest.fixture
def shapes(catalogue):
    return np.array([media.shape_of(sign.image) for sign in catalogue.signs])


def test_wiping_takes_the_signs_and_leaves_the_paper(ground):
    inside = np.s_[45:235, 55:170]
    assert (ground.original[inside] > 0.5).mean() > 0.05
    assert (ground.wiped[inside] > 0.5).sum() == 0
    assert ground.wiped[:15].min() > 0.9


@pytest.mark.parametrize("medium", ["drawing", "rubbing", "photograph"])
def test_a_simulated_sign_is_still_that_sign(medium, ground, shapes, catalogue):
    rng, network = np.random.default_rng(0), Encoder()
    patches = grounds.patches([ground], 5, rng)
    seen = network.embed([media.picture(shape, medium, patches, rng) for shape in [*shapes] * 4])
    nearest = (seen @ network.embed([sign.image for sign in catalogue.signs]).T).argmax(axis=1)
    assert np.mean(nearest == np.tile(range(6), 4)) > 0.7


def test_the_shipped_detector_agrees_with_simulated_boxes_and_its_loss_knows_it(ground, shapes, rubbing):
    corners, labels = rubbing[2].reshape(-1, 2, 2), rubbing[1]
    layout = np.hstack([corners.mean(axis=1), np.ptp(corners, axis=1)]), labels
    script = pages.Script(shapes, {label: np.array([row]) for row, label in enumerate(labels)}, [layout])
    batch = detector.TileMaker(script, shapes, [ground]).batch(12, np.random.default_rng(0))
    images, targets = map(torch.from_numpy, batch)
    network = SignDetector()
    load_weights(network, shipped("detector.onnx"))
    with torch.no_grad():
        cells = network.eval()(images)
    assert detector.box_loss(cells, targets) < detector.box_loss(cells, targets.flip(0)) / 2


@pytest.mark.parametrize("seed", range(4))
def test_boxes_on_a_real_rubbing_follow_the_view(seed, rubbing):
    page, labels, boxes = rubbing
    tile = pages.real(
        Rubbing(page, boxes, np.full(6, "whole"), np.array(labels)), np.random.default_rng(seed)
    )
    assert len(tile.boxes) + len(tile.doubtful) == 6
    for box in tile.boxes:
        x1, y1, x2, y2 = box.astype(int).clip(0)
        assert (tile.image[y1:y2, x1:x2] > 0.35).mean() > 0.08
        assert (overlaps(box, tile.boxes)[0] > 0).sum() == 1


def test_tuning_parts_two_signs_that_looked_alike(tmp_path, draw, monkeypatch):
    def sign(label, seed=None):
        image = draw("田", seed)
        if label == "dotted":
            image[20:26, 20:26] = 0
        return Sign(image, label)

    monkeypatch.setattr(tuning, "BATCH", 24)
    catalogue = Catalogue(tuple(sign(label, seed) for label in ("plain", "dotted") for seed in range(4)))
    tuned = train_signs(catalogue, tmp_path / "tuned.onnx", steps=16)
    pair = [sign("plain").image, sign("dotted").image]
    before, after = (np.dot(*one.embed(pair)) for one in (Encoder(), Encoder(tmp_path / "tuned.onnx")))
    assert after < before - 0.05
    assert (tuned.held_out, tuned.after) == (2, 1)


def test_another_network_is_no_encoder():
    with pytest.raises(EstampageError, match="not a sign encoder"):
        Encoder(shipped("detector.onnx"))
