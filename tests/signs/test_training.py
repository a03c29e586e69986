import joblib
import numpy as np
import pytest
import torch

from estampage.errors import EstampageError
from estampage.models import shipped
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.detection import overlaps
from estampage.signs.encoder import Encoder
from estampage.training.signs import detector, encoder, grounds, media, pages, tuning
from estampage.training.signs.networks import SignDetector
from estampage.training.signs.saving import saved_weights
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


def test_the_shipped_detector_agrees_with_simulated_boxes_and_its_loss_knows_it(ground, shapes):
    rng, network = np.random.default_rng(0), SignDetector()
    network.load_state_dict(network.state_dict() | saved_weights(shipped("detector.onnx")))
    images, targets = detector._examples(12, shapes, shapes, [ground], [], rng.integers(9))
    with torch.no_grad():
        right, wrong = (
            detector._loss(network.eval(), images, one) for one in (targets, targets[::-1].copy())
        )
    assert right < wrong / 2


def test_boxes_on_a_real_rubbing_follow_the_view(ground, rubbing):
    tile = pages.real(ground, rubbing[2] / 2, np.empty((0, 4)), np.random.default_rng(1))
    assert len(tile.boxes)
    for box in tile.boxes:
        x1, y1, x2, y2 = box.astype(int).clip(0)
        assert (tile.image[y1:y2, x1:x2] > 0.4).mean() > 0.08
        assert (overlaps(box, tile.boxes)[0] > 0).sum() == 1


def test_tuning_parts_two_signs_that_looked_alike(tmp_path, draw, monkeypatch):
    def sign(label, seed=None):
        image = draw("田", seed)
        if label == "dotted":
            image[20:26, 20:26] = 0
        return Sign(image, label)

    monkeypatch.setattr(encoder, "DRAWN_AHEAD", 2)
    monkeypatch.setattr(tuning, "BATCH", 24)
    catalogue = Catalogue(tuple(sign(label, seed) for label in ("plain", "dotted") for seed in range(4)))
    with joblib.parallel_config(backend="sequential"):
        tuned = train_signs(catalogue, tmp_path / "tuned.onnx", steps=16)
    pair = [sign("plain").image, sign("dotted").image]
    before, after = (np.dot(*one.embed(pair)) for one in (Encoder(), Encoder(tmp_path / "tuned.onnx")))
    assert after < before - 0.05
    assert (tuned.held_out, tuned.after) == (2, 1)


def test_another_network_is_no_encoder():
    with pytest.raises(EstampageError, match="not a sign encoder"):
        Encoder(shipped("detector.onnx"))
