import numpy as np
import pytest

from estampage.texts import find_inscriptions
from estampage.texts.order import MOST_TOGETHER, direction_of, reversed_columns


def read(boxes, labels):
    return ["".join(labels[sign] for sign in signs) for signs in find_inscriptions(boxes, labels)]


def test_a_mirrored_pair_is_read_each_its_own_way_with_the_crack_number_apart(lay_out):
    left, right = lay_out(["丙戌卜賓", "貞今日雨"], x=200), lay_out(["貞今日", "不其雨"], x=620, step=70)
    boxes = np.vstack([left[0], right[0], [[400, 420, 460, 445]]])
    labels = [*left[1], *right[1], "二"]
    shuffled = np.random.default_rng(0).permutation(len(labels))
    assert read(boxes[shuffled], [labels[i] for i in shuffled]) == ["貞今日不其雨", "丙戌卜賓貞今日雨", "二"]
    assert [direction_of(one) for one in (left[0], right[0], left[0][:4])] == [
        "leftward",
        "rightward",
        "downward",
    ]


def test_the_unit_and_the_spelling_make_no_difference(lay_out):
    boxes, _ = lay_out(["癸巳卜㱿", "貞旬亡禍"], step=70)
    assert find_inscriptions(boxes / 1000 + 5, list("癸巳卜殼贞旬無𡆥")) == [list(range(8))]


def test_without_labels_each_column_is_read_downward(lay_out):
    boxes = np.vstack([lay_out(["1234"])[0], lay_out(["123"], x=900, y=600)[0]])
    assert find_inscriptions(boxes) == [[0, 1, 2, 3], [4, 5, 6]]


def test_a_large_bone_is_read_in_parts(lay_out):
    texts = [lay_out(["癸卯卜貞", "旬亡禍"], x=500 * (n % 4), y=700 * (n // 4)) for n in range(16)]
    boxes, labels = np.vstack([one[0] for one in texts]), [label for one in texts for label in one[1]]
    assert len(labels) > 2 * MOST_TOGETHER
    assert read(boxes, labels) == ["癸卯卜貞旬亡禍"] * 16


@pytest.mark.parametrize("count", [0, 1, 3, 70])
def test_boxes_with_no_size_in_one_place_are_each_given_once(count):
    found = find_inscriptions(np.zeros((count, 4)))
    assert sorted(sign for signs in found for sign in signs) == list(range(count))


def test_reversing_turns_the_columns_and_keeps_each_downward(lay_out):
    assert reversed_columns(lay_out(["123", "45"])[0]) == [3, 4, 0, 1, 2]
    assert reversed_columns(lay_out(["1", "2", "3"])[0]) == reversed_columns(lay_out(["123"])[0]) == [2, 1, 0]
