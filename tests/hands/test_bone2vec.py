import numpy as np
import pytest

from estampage.hands import bone2vec, probe
from estampage.hands.bone2vec import Settings, augment, choose_settings, document, embed, gram_losses
from estampage.hands.design import Design
from estampage.hands.maps import cluster_distances, draw_map

SMALL = Settings(dimension=16, window=4, epochs=10, side_px=24)
LABELS = np.arange(30) // 15


@pytest.fixture(scope="module")
def squares():
    rng = np.random.default_rng(0)
    return [rng.integers(60 * label, 60 * label + 90, (24, 24), np.uint8) for label in LABELS]


def test_a_document_is_the_rows_then_the_transpose():
    assert document(np.array([[1, 2], [3, 4]], np.uint8)).tolist() == [1, 2, 3, 4, 1, 3, 2, 4]


def test_the_same_seed_gives_the_same_unit_vectors(squares):
    vectors = embed(squares, SMALL, seed=1)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert np.array_equal(vectors, embed(squares, SMALL, seed=1))
    assert not np.array_equal(vectors, embed(squares, SMALL, seed=2))


def test_copies_are_mirrored_only_on_request():
    square = np.full((32, 32), 255, np.uint8)
    square[6:12, 6:12] = 0

    def corners(flips):
        rng = np.random.default_rng(0)
        return {tuple(np.argwhere(augment(square, rng, flips=flips) == 0).mean(0) > 16) for _ in range(40)}

    assert (len(corners(False)), len(corners(True))) == (1, 4)


def test_the_gram_loss_ignores_rotation_and_finds_the_odd_one():
    rng = np.random.default_rng(0)
    vectors, other = rng.normal(size=(2, 10, 4))
    same, turned, odd = gram_losses([vectors, vectors @ np.linalg.qr(rng.normal(size=(4, 4)))[0], other])
    assert same == pytest.approx(turned) and odd == pytest.approx(2 * same)


def test_the_settings_with_least_loss_are_chosen(squares):
    choice = choose_settings(squares[::3], SMALL, dimensions=(2, 16, 32), windows=(1, 4, 8))
    assert choice.dimension_losses[choice.settings.dimension] == min(choice.dimension_losses.values())
    assert choice.window_losses[choice.settings.window] == min(choice.window_losses.values())


def test_the_probe_parts_groups_and_augments_only_training_pictures(squares, monkeypatch):
    copied, embedded = [], []
    monkeypatch.setattr(probe, "augment", lambda square, *_, **__: copied.append(square) or square)
    monkeypatch.setattr(
        probe, "embed", lambda given, *a, **k: embedded.extend(given) or embed(given, *a, **k)
    )
    result = probe.probe(squares, Design(("a", "b"), LABELS, {}), SMALL, copies=2)
    assert result.groups["a"] == probe.GroupScore(1, 1, 1, 6) and result.accuracy == 1
    assert len(copied) == 36 and not set(map(id, copied)) & set(map(id, embedded[:12]))


def test_the_order_of_the_pictures_leaves_no_trace():
    squares = list(np.random.default_rng(0).integers(0, 50, (200, 12, 12), np.uint8))
    vectors = bone2vec.embed(squares, Settings(dimension=8, epochs=1))
    assert max(abs(np.corrcoef(axis, np.arange(200))[0, 1]) for axis in vectors.T) < 0.25


def test_cluster_distance_is_the_mean_over_all_pairs():
    points = np.array([[0, 0], [0, 8], [3, 4]])
    assert cluster_distances(points, np.array([0, 0, 1])).tolist() == [[4, 5], [5, 0]]


def test_a_crowded_map_keeps_the_small_group(monkeypatch):
    monkeypatch.setattr("estampage.hands.maps.MAX_POINTS", 30)
    labels = (np.arange(100) >= 90).astype(int)
    drawn = draw_map(np.random.default_rng(0).normal(size=(100, 5)) + 9 * labels[:, None], labels)
    assert np.bincount(labels[drawn.shown]).tolist() == [20, 10]
    assert drawn.distances[0, 1] > max(drawn.distances.diagonal())
