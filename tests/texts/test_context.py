import numpy as np
import pytest

from estampage.signs.classes import load_classes
from estampage.texts import shipped_language
from estampage.texts.context import LabelContext
from estampage.texts.formula import BRANCHES, STEMS
from estampage.texts.gaps import find_gaps

LABELS = [*STEMS, *BRANCHES, *"卜貞商御父牛七旬亡禍匕"]


def read(*shapes, settled=None, language=True):
    """Each shape is the likelihood of some labels; the others have next to none."""
    scores = np.log([[shape.get(label, 1e-7) for label in LABELS] for shape in shapes])
    context = LabelContext(shipped_language() if language else None, LABELS)
    return "".join(LABELS[i] for i in context.rescore(scores, settled or [""] * len(shapes)).argmax(axis=1))


def test_context_settles_a_close_call_and_leaves_a_clear_shape():
    assert read({"旬": 1}, {"亡": 0.05, "匕": 1}, {"禍": 1}) == "旬亡禍"
    assert read({"亡": 0.01, "匕": 1}) == "匕"
    assert read({"旬": 1}, {"亡": 1}, {"牛": 1}) == "旬亡牛"


@pytest.mark.parametrize("language", [True, False])
def test_the_less_sure_half_of_an_impossible_day_gives_way(language):
    assert read({"甲": 1}, {"丑": 1, "寅": 0.01}, {"卜": 1}, language=language) == "甲寅卜"
    assert read({"甲": 1, "乙": 0.01}, {"丑": 1}, {"卜": 1}, language=language) == "乙丑卜"


def test_no_two_shapes_are_read_as_an_impossible_day():
    rng, context = np.random.default_rng(0), LabelContext(shipped_language(), [*STEMS, *BRANCHES])
    for _ in range(150):
        best = context.rescore(rng.normal(0, rng.choice([1, 4, 30]), (4, 22)), [""] * 4).argmax(axis=1)
        stems, branches = best[:-1], best[1:]
        assert not ((stems < 10) & (branches >= 10) & ((stems - branches) % 2 == 1)).any()


def test_a_person_s_stem_decides_the_branch_and_an_ancestor_s_does_not():
    assert read({"乙": 1}, {"丑": 1, "寅": 0.01}, settled=["甲", ""])[1] == "寅"
    assert read({"父": 1}, {"甲": 1}, {"卯": 1, "寅": 0.1}, {"牛": 1}) == "父甲卯牛"
    assert read({"甲": 1}, {"丑": 1}, {"卜": 1}, settled=["甲", "丑", ""])[2] == "卜"


@pytest.mark.parametrize("language", [True, False])
def test_the_child_is_a_day_only_in_a_date(language):
    child = {"巳": 1, "子": 0.2}
    assert read({"御": 1}, child, {"商": 1}, language=language) == "御子商"
    assert read(child, {"商": 1}, language=language) == "子商"
    assert read({"父": 1}, {"乙": 1}, child, {"商": 1}, language=language) == "父乙子商"
    assert read({"癸": 1}, child, {"卜": 1}, language=language) == "癸巳卜"
    assert read(child, {"卜": 1}, {"貞": 1}, language=language) == "巳卜貞"


def test_a_cross_that_stands_alone_is_a_crack_number():
    cross = {"甲": 0.1, "七": 1}
    assert read(cross) == "七" and read(cross, {"子": 1}) == "甲子"


def test_a_clear_sign_helps_its_faint_twin_elsewhere_on_the_bone():
    classes = load_classes()
    context = LabelContext(shipped_language(), classes.corpus_labels)
    rain, sheep = classes.find(["雨", "羊"])
    beliefs = np.full((2, len(classes.labels)), 1e-4)
    beliefs[0, rain] = 0.9
    gains = context.bone_gains(beliefs)
    assert gains[1, rain] > gains[1, sheep] + 0.3 and abs(gains[0]).max() < 0.05


@pytest.mark.parametrize(
    ("columns", "edges", "marked"),
    [
        (["卜賓貞今"], (-500, -10, 500, 900), "…卜賓貞今"),
        (["貞王其"], (-500, -500, 500, 280), "貞王其…"),
        (["癸巳卜賓", "于祖乙"], (-500, -500, 500, 375), "癸巳卜賓…于祖乙"),
        (["貞王", "往于"], (-80, -500, 500, 900), "貞王往于…"),
        (["癸巳卜貞", "旬亡禍"], (-80, -10, 65, 375), "癸巳卜貞旬亡禍"),
        (["王其"], (-500, -500, 500, 900), "王其"),
        (["二"], (-5, -5, 60, 85), "二"),
    ],
)
def test_text_runs_off_where_there_is_no_room_and_the_wording_is_not_whole(columns, edges, marked, lay_out):
    (boxes, labels), (x1, y1, x2, y2) = lay_out(columns), edges
    gaps = find_gaps(boxes, labels, [np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]])], shipped_language())
    assert (
        "".join("…" * gap + label for gap, label in zip(gaps.tolist(), [*labels, ""], strict=True)) == marked
    )
