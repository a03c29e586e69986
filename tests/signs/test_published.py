import numpy as np
import pytest

from estampage.errors import EstampageError
from estampage.signs.context import Context
from estampage.signs.published import published_method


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
