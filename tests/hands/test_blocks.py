"""What is done for a block of signs at once, against the library that does it for one."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize, thin

from estampage.hands.runs import Runs
from estampage.hands.thinning import thinned


def test_skeletons_are_thin_and_follow_scikit_images(draw):
    masks = np.array([draw(sign, np.random.default_rng(0), side=144) < 128 for sign in range(12)])
    for mask, skeleton in zip(masks, thinned(masks), strict=True):
        assert (skeleton <= mask).all() and (thin(skeleton) == skeleton).all()
        apart_px = cdist(np.argwhere(skeleton), np.argwhere(skeletonize(mask)))
        assert min((apart_px.min(axis=side) <= 1).mean() for side in (0, 1)) > 0.97


def test_thinning_keeps_the_pieces_and_holes_of_every_small_mask():
    def pieces_and_holes(masks):
        stacked = np.pad(masks, ((0, 0), (1, 1), (1, 1))).reshape(-1, 6).view(np.uint8)
        return cv2.connectedComponents(stacked)[0], cv2.connectedComponents(1 - stacked, connectivity=4)[0]

    masks = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool).reshape(-1, 4, 4)
    skeletons = thinned(masks)
    assert skeletons[1:].any(axis=(1, 2)).all()
    assert pieces_and_holes(skeletons) == pieces_and_holes(masks)


def test_runs_give_what_numpy_gives_for_each():
    parts = [np.random.default_rng(size).normal(size=size) for size in (7, 1, 40, 2)]
    runs, values, percents = Runs([len(part) for part in parts]), np.concatenate(parts), (0, 5, 50, 100)
    np.testing.assert_allclose(runs.mean(values), [part.mean() for part in parts])
    np.testing.assert_allclose(
        runs.percentiles(values, percents).T, [np.percentile(part, percents) for part in parts]
    )


def test_an_empty_run_sums_to_nothing():
    runs = Runs([0, 2, 0, 1, 0])
    assert runs.sum(np.array([1.0, 2.0, 4.0])).tolist() == [0, 3, 0, 4, 0]
    assert runs.index().tolist() == [0, 1, 0]
