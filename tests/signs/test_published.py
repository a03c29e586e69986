import numpy as np
import pytest

from estampage.errors import EstampageError
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.context import Context
from estampage.signs.identification import Accuracy, identification_accuracy
from estampage.signs.published import published_method
from estampage.workflows.signs.identify import prepare_identifier


def test_a_step_to_a_label_that_the_corpus_lacks_weighs_alpha():
    context = Context.of([[(0,), (1,)]], labels=3)
    scores = context.rescore_attested(np.array([[0.0, 1, 1], [1, 1, 1]]), 0.2)
    assert scores[1, 1] - scores[1, 2] == pytest.approx(-np.log(0.2))


def test_isomaps_greys_and_size_shape_its_rows(draw):
    def row(**options):
        return published_method("isomap", options).describe([draw("大")])[0]

    assert (len(row(size_px=128)), np.linalg.norm(row(epsilon=None))) == (128**2, pytest.approx(1))
    assert not np.allclose(row(low_grey=0.6), row())
    assert not np.allclose(row(high_grey=0.3), row())


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("sift", {}, "no method sift"),
        ("hoosc", {"voters": 3}, "no option voters"),
        ("isomap", {"low_grey": 0.9}, "under the high"),
        ("isomap", {"size_px": 4000}, "8 to 256"),
        ("isomap", {"neighbours": 3, "epsilon": 0.2}, "not by both"),
    ],
)
def test_wrong_options_are_named(name, options, cause):
    with pytest.raises(EstampageError, match=cause):
        published_method(name, options)


@pytest.mark.parametrize("name", ["hoosc", "isomap"])
def test_without_mirror_matching_a_sign_and_its_mirror_image_are_two(name, draw):
    left = np.full((80, 80), 255, np.uint8)
    left[10:70, 15:19] = left[10:14, 15:65] = left[36:40, 15:50] = 0  # An F.
    catalogue = Catalogue((Sign(left, "left"), Sign(left[:, ::-1], "right"), Sign(draw("田"), "田")))

    def best(mirror):
        identifier = prepare_identifier(catalogue, published_method(name, {"mirror": mirror}))
        readings = identifier.identify([Sign(left), Sign(left[:, ::-1])])
        return [reading.candidates[0].label for reading in readings]

    assert best(mirror=False) == ["left", "right"]
    assert len(set(best(mirror=True))) == 1


def test_an_expected_label_is_ranked_among_all_and_changes_nothing(catalogue, draw):
    identifier, picture = prepare_identifier(catalogue, published_method("isomap")), draw("貞", 1)
    [plain] = identifier.identify([Sign(picture)])
    order = [one.label for one in plain.candidates]
    expected = ["贞", order[4], f"{order[5]} | {order[3]}", "馬", ""]
    readings = identifier.identify([Sign(picture, expected=label) for label in expected], top=1)
    assert [reading.expected_rank for reading in readings] == [1, 5, 4, None, None]
    assert {reading.candidates[0].label for reading in readings} == {"貞"}
    assert identification_accuracy(readings) == Accuracy(3, 1 / 3, 1, 10 / 3)
    assert identification_accuracy([plain]) is None
