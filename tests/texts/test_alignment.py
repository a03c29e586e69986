import numpy as np

from estampage.texts import align


def aligned(boxes, seen, *texts):
    """`seen` is what each box looks like; x is a sign whose shape is unknown."""
    likenesses = [
        np.array([[1 if sign == "x" else 80 if sign == shape else 0.01 for shape in seen] for sign in text])
        for text in texts
    ]
    no_gaps = [np.zeros(len(text), bool) for text in texts]
    return [one.tolist() for one in align(boxes, [range(len(boxes))], likenesses, no_gaps)]


def test_unknown_signs_are_placed_between_known_ones_and_missed_ones_stay_unplaced(lay_out):
    boxes, _ = lay_out(["1234", "5 78"])
    assert aligned(boxes, "癸巳卜?貞亡禍", "癸巳卜x貞旬亡禍") == [[0, 1, 2, 3, 4, -1, 5, 6]]


def test_inscriptions_that_share_a_formula_get_their_own_boxes(lay_out):
    boxes = np.vstack([lay_out(["1234"])[0], lay_out(["1234"], x=500)[0]])
    assert aligned(boxes, "癸巳卜貞癸卯卜貞", "癸卯卜貞", "癸巳卜貞") == [[4, 5, 6, 7], [0, 1, 2, 3]]


def test_another_bone_s_text_is_not_placed(lay_out):
    assert aligned(lay_out(["1234"])[0], "癸巳卜貞", "王其田x") == [[-1] * 4]
    assert aligned(np.zeros((0, 4)), "", "王") == [[-1]]
