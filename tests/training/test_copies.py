import cv2
import numpy as np
import torch

from estampage.copies.network import MODEL, toned
from estampage.training.copies.aligning import align_copy
from estampage.training.copies.material import Plate, label_copy, prepare_fragment
from estampage.training.copies.network import Tracer, tracing_loss
from estampage.training.copies.tiles import make_batch
from estampage.training.loop import TrainingStep
from estampage.training.onnx_files import load_weights
from estampage.training.signs.real import Rubbing


def plate(shift_px=(0, 0)):
    """A rubbing, and its copy at twice the size. The copy's two halves are shifted opposite ways."""
    rubbing = cv2.rectangle(np.full((260, 260), 230, np.uint8), (15, 15), (245, 245), 30, -1)
    copy, rng = np.full((520, 520), 255, np.uint8), np.random.default_rng(0)
    for x in (50, 80, 180, 210):
        for y in range(45, 220, 34):
            line = np.array([x, y]) + rng.integers(-11, 12, (4, 2))
            cv2.polylines(rubbing, [line], False, 220, 1, cv2.LINE_AA)
            cv2.polylines(copy, [2 * line + np.sign(x - 130) * np.array(shift_px)], False, 0, 2)
    return rubbing, copy


def test_a_copy_is_bent_onto_its_rubbing():
    rubbing, shifted = plate((6, -5))
    off_px = cv2.distanceTransform(plate()[1], cv2.DIST_L2, 5)
    assert off_px[shifted < 128].mean() > 2
    assert off_px[align_copy(rubbing, shifted) < 128].mean() < 0.4


def test_the_shipped_tracer_fits_the_recipe_and_its_labels():
    (rubbing, copy), rng = plate(), np.random.default_rng(0)
    blank = cv2.circle(np.full((500, 500), 230, np.uint8), (250, 250), 210, 30, -1)
    fragment = prepare_fragment(Rubbing(blank, np.empty((0, 4)), np.array([]), np.array([])), rng)
    batch = [*map(torch.from_numpy, make_batch([Plate(toned(rubbing), **label_copy(copy))], [fragment], rng))]
    load_weights(tracer := Tracer().eval(), MODEL)

    def loss(tones):
        with torch.no_grad():
            return tracing_loss(tracer, TrainingStep(0, rng, torch.device("cpu"), [tones, *batch[1:]]))

    assert loss(batch[0]) < 0.8 * loss(batch[0].roll(4, -1))
