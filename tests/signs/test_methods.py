from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold

from estampage.errors import EstampageError
from estampage.progress import silent
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.encoder import Encoder
from estampage.signs.framing import frame
from estampage.signs.hoosc import Hoosc
from estampage.signs.isomap import Isomap, votes
from estampage.workflows.signs.identify import prepare_identifier

every_method = pytest.mark.parametrize("method", [Encoder, Hoosc, Isomap])


def test_margins_and_polarity_do_not_change_the_frame(draw):
    sign = draw("人")
    assert np.allclose(frame(sign), frame(255 - sign), atol=1e-3)
    assert np.allclose(frame(sign), frame(np.pad(sign, ((5, 300), (90, 0)), constant_values=255)), atol=1e-3)


@every_method
@pytest.mark.parametrize("change", [np.asarray, np.invert, np.fliplr])
def test_another_hand_is_recognised_negative_or_mirrored(method, change, catalogue, draw):
    queries = [Sign(change(draw(label, seed=1, size=120))) for label in catalogue.labels]
    readings = prepare_identifier(catalogue, method()).identify(queries)
    assert tuple(reading.candidates[0].label for reading in readings) == catalogue.labels
    assert not any(reading.unfamiliar for reading in readings)


@every_method
def test_each_label_stands_once_with_its_nearest_variant(method, catalogue, draw):
    signs = (*catalogue.signs[:5], Sign(draw("人"), "田"))
    (reading,) = prepare_identifier(Catalogue(signs), method()).identify([Sign(draw("人", 2))])
    assert sorted(one.label for one in reading.candidates) == sorted(catalogue.labels[:5])
    assert (reading.candidates[0].label, reading.candidates[0].example) == ("田", 5)


@every_method
def test_one_sign_is_a_catalogue_and_a_blank_query_has_no_candidates(method, draw):
    identifier = prepare_identifier(Catalogue((Sign(draw("木"), "木"),)), method())
    blank, sign = identifier.identify([Sign(np.zeros((30, 30), np.uint8)), Sign(draw("木", 1))])
    assert (blank.candidates, sign.candidates[0].label) == ((), "木")


def test_many_examples_outweigh_one_that_is_mislabelled(draw):
    signs = [Sign(draw(label, seed), label) for label in "大木" for seed in range(20, 32)]
    queries = [Sign(draw("大", seed)) for seed in range(3)]
    identifier = prepare_identifier(Catalogue((*signs, Sign(draw("大"), "木"))))
    assert [reading.candidates[0].label for reading in identifier.identify(queries)] == ["大"] * 3


def test_a_sign_unlike_the_catalogue_is_marked(catalogue):
    rings = (np.hypot(*np.mgrid[-50:50, -50:50]).clip(max=47) % 16 < 3).astype(np.uint8) * 255
    assert prepare_identifier(catalogue).identify([Sign(rings)])[0].unfamiliar


def test_the_index_is_cached_by_content_and_settings(catalogue, draw, tmp_path, monkeypatch):
    built, index = [], Isomap.index
    monkeypatch.setattr(Isomap, "index", lambda *arguments: built.append(1) or index(*arguments))
    redrawn = Catalogue((replace(catalogue.signs[0], image=draw("田", 3)), *catalogue.signs[1:]))
    counts = []
    for known, method in [(catalogue, Isomap())] * 2 + [(redrawn, Isomap()), (catalogue, Isomap(2))]:
        prepare_identifier(known, method)
        counts.append(len(built))
    assert counts == [1, 1, 2, 3]
    for path in filter(lambda path: path.is_file(), (tmp_path / "indexes").rglob("*")):
        path.write_bytes(path.read_bytes()[:200])
    assert (
        prepare_identifier(catalogue, Isomap()).identify(catalogue.signs[:1])[0].candidates[0].label == "田"
    )


@pytest.mark.parametrize(("rings", "position", "length"), [(1, False, 64), (2, False, 128), (2, True, 130)])
def test_hoosc_has_the_papers_layout(rings, position, length, draw):
    assert Hoosc(rings=rings, position=position).describe(draw("田")).shape[1] == length


def test_hoosc_sees_a_horizontal_line_only_to_its_sides_and_at_one_angle():
    line = np.zeros((60, 60), np.uint8)
    line[29:32, 5:55] = 255
    counts = (Hoosc(rings=1, position=False).describe(line).astype(float) ** 2).mean(axis=0).reshape(8, 8)
    assert counts[[0, 4], 4].sum() > 0.85


def test_hoosc_distances_are_those_of_histograms_that_sum_to_one(catalogue):
    method = Hoosc()
    distances = method.match(
        catalogue, method.index(catalogue, silent), [s.image for s in catalogue.signs]
    ).distances
    assert np.allclose(distances.diagonal(), 0, atol=1e-6)
    assert 0.5 < distances.max() <= 2


def spiral(turns):
    return np.stack([turns * np.cos(turns), turns * np.sin(turns)], axis=1)


@pytest.mark.parametrize("method", [Isomap(1, 4), Isomap(1, epsilon=0.05), Isomap(1, 4, landmarks=12)])
def test_isomap_unrolls_a_spiral_and_places_new_points_on_it(method):
    turns, between = np.linspace(3, 12, 300), np.linspace(3.2, 11.8, 20)
    index = method.fit(spiral(turns))
    assert abs(np.corrcoef(index["places"][:, 0], turns**2)[0, 1]) > 0.999
    expected = np.interp(between, turns, index["places"][:, 0])
    assert np.allclose(method.place(index, spiral(between))[:, 0], expected, atol=0.2)


def test_isomap_agrees_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(80, 5))
    theirs = manifold.Isomap(n_neighbors=8, n_components=3).fit_transform(points)
    assert np.allclose(pdist(Isomap(3, 8).fit(points)["places"]), pdist(theirs), atol=1e-3)


def test_isomap_bridges_a_graph_that_falls_apart():
    points = np.random.default_rng(0).normal(size=(30, 2)) + np.repeat(
        [[0, 0], [50, 0], [200, 0]], 10, axis=0
    )
    places = Isomap(1, epsilon=0).fit(points)["places"].reshape(3, 10).mean(axis=1)
    assert np.allclose(np.abs(np.diff(places)), [50, 150], rtol=0.2)


def test_the_nearest_signs_vote():
    distances = cdist([[0.0]], [[1], [2], [3], [4], [5]])
    assert votes(distances, np.array([0, 1, 1, 0, 0]), 3).tolist() == [[1, 2]]


@pytest.mark.parametrize("make", [lambda: Hoosc(radius=0), lambda: Hoosc(rings=3), lambda: Isomap(epsilon=9)])
def test_impossible_settings_are_refused(make):
    with pytest.raises(EstampageError):
        make()
