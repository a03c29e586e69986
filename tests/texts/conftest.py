import numpy as np
import pytest


def laid_out(columns, x=0, y=0, step=-70):
    """Boxes and labels for columns of signs, each `step` to the right of the last. A space is a blank."""
    places = [
        (c, r, sign) for c, column in enumerate(columns) for r, sign in enumerate(column) if sign != " "
    ]
    boxes = [[x + c * step, y + r * 95, x + c * step + 55, y + r * 95 + 80] for c, r, _ in places]
    return np.array(boxes, float), [sign for _, _, sign in places]


@pytest.fixture
def lay_out():
    return laid_out
