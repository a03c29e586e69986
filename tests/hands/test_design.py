import numpy as np
import pytest

from estampage.errors import EstampageError
from estampage.hands.design import Design, lies_within, shuffles
from estampage.hands.leaks import NAME_START, kind_of, plan, witnesses
from estampage.hands.samples import Samples

WRITER, SIGN = np.divmod(np.arange(80), 8)
HAND = WRITER // 5


def table(names=None, **columns):
    columns = {name: tuple(map(str, values)) for name, values in columns.items()}
    names = names or [f"{at}.png" for at in range(80)]
    return Samples(tuple(names), (np.zeros((1, 1)),) * 80, columns)


def test_no_value_of_any_column_crosses_a_split():
    design = Design(("a", "b"), HAND, {"writer": WRITER, "sign": SIGN, "bone": np.arange(80) // 4})
    folds = design.folds()
    assert (sum(test for _, test in folds) == 1).all()
    for train, test in [*folds, design.split(0.4, np.random.default_rng(0))]:
        assert train.any() and test.any()
        for units in design.units:
            assert not set(units[train]) & set(units[test])


def test_the_probes_split_is_sixty_forty_in_each_group():
    _, test = Design(("a", "b"), HAND, {}).split(0.4, np.random.default_rng(0))
    assert np.bincount(HAND[test]).tolist() == [16, 16]


def test_shuffles_move_writers_whole_and_keep_each_signs_counts():
    rng = np.random.default_rng(0)
    by_writer = np.concatenate(list(shuffles(HAND, WRITER, 30, 7, rng)))
    assert len(by_writer) == 30 and len(np.unique(by_writer, axis=0)) > 20
    assert all(lies_within(WRITER, labels) and labels.sum() == 40 for labels in by_writer)
    for labels in next(shuffles(HAND, SIGN, 30, 30, rng)):
        assert (np.bincount(SIGN, labels) == 5).all() and (labels != HAND).any()


@pytest.mark.parametrize(
    "heading", ["writer", "Writer ID", "scribeName", "刻手", "書寫者", "Fragment no.", "who"]
)
def test_shared_sources_are_held_out_unasked(heading):
    assert list(plan(table(hand=HAND, **{heading: WRITER}), "hand").held_out) == [heading]


def test_writers_stay_held_out_beside_what_is_asked_for():
    samples = table(hand=HAND, writer=WRITER, day=SIGN, pen=np.arange(80) // 20)
    assert list(plan(samples, "hand", ["day"]).held_out) == ["writer", "day"]


def test_a_few_signs_are_held_out_only_if_they_would_betray_the_group():
    assert not plan(table(hand=HAND, sign=SIGN % 3), "hand").held_out
    assert list(plan(table(hand=HAND, sign=SIGN > 1 + 4 * HAND), "hand").held_out) == ["sign"]


def test_columns_that_only_mention_a_bone_are_not_bones():
    assert [kind_of(name) for name in ("bone type", "context", "writer's age", "字")] == [None] * 3 + ["sign"]
    assert not plan(table(hand=HAND, author=["one"] * 80, note=[""] * 80), "hand").held_out


def test_file_names_reveal_a_shared_bone():
    names = [
        f"{hand}/scan-h{writer}_{sign}.png" for hand, writer, sign in zip(HAND, WRITER, SIGN, strict=True)
    ]
    assert (plan(table(names, hand=HAND), "hand").held_out[NAME_START] == WRITER).all()
    assert (witnesses(table(names)) == WRITER).all()
    assert not plan(table([f"{hand}_{at}.png" for at, hand in enumerate(HAND)], hand=HAND), "hand").held_out


def test_file_names_reveal_a_writer_who_is_named_last():
    names = [f"sign{sign}_w{writer}.png" for writer, sign in zip(WRITER, SIGN, strict=True)]
    signs, writers = plan(table(names, hand=HAND), "hand").held_out.values()
    assert (signs == SIGN).all() and (writers == WRITER).all()


def test_bones_can_be_compared_though_each_has_one_carver():
    assert not plan(table(bone=WRITER, carver=HAND), "bone").held_out


@pytest.mark.parametrize(
    ("columns", "hold_out", "cause"),
    [
        ({"hand": ["left"] * 80}, [], "Every sample has hand left"),
        ({"hand": ["left"] * 77 + ["right"] * 3}, [], "Too few samples.*right .3."),
        ({"hand": HAND, "writer": np.minimum(WRITER, 5)}, [], "hand 1 have the same writer"),
        ({"hand": HAND, "sign": HAND}, [], "hand 0 have the same sign"),
        ({"hand": HAND}, ["hand"], "cannot be held out"),
    ],
)
def test_questions_that_have_no_answer_name_the_cause(columns, hold_out, cause):
    with pytest.raises(EstampageError, match=cause):
        plan(table(**columns), "hand", hold_out)
