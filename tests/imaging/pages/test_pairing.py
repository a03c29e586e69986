from itertools import product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from estampage.imaging.pages import pairing


@pytest.mark.parametrize("shape", list(product((0, 1, 3, 7), repeat=2)))
def test_tables_of_any_shape_are_paired_at_the_least_cost(shape):
    table = np.random.default_rng(0).random(shape) * pairing.REACH_MM
    rows, columns = linear_sum_assignment(table)
    chosen, total = pairing._cheapest(table)
    assert chosen == dict(zip(rows, columns, strict=True))
    assert total == pytest.approx(table[rows, columns].sum())
