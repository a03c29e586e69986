from types import SimpleNamespace

import numpy as np

from estampage.properties.position import Position
from estampage.properties.property import Value, read_value
from estampage.properties.shell_place import SHELL_PLACE
from estampage.properties.values import stated_values, with_estimates
from estampage.workflows.classifying.answers import _answer

POSITION = Position()


def clues(area_mm2):
    """A piece of a plastron some 20 cm long, most of it surely on one plate."""
    place = np.zeros(1, SHELL_PLACE)
    place["plastron"], place["area_mm2"], place["lengths"][0, 3], place["plates"][0, 3] = 0.99, area_mm2, 1, 1
    return SimpleNamespace(shell_places={"a": place[0]})


def test_a_nearly_whole_plastron_is_on_no_one_plate():
    part, whole = (Value.of(POSITION.predict(clues(area))["a"], "machine") for area in (2000, 20_000))
    assert len(POSITION.likeliest(part)[0]) == 1
    assert POSITION.words(whole) == "plastron (estimated, 99%)"


def test_the_machine_disputes_a_scapula_but_no_carapace():
    estimate = POSITION.predict(clues(2000))["a"]
    assert _answer(POSITION, read_value(POSITION, "胛骨"), estimate).rival
    assert not _answer(POSITION, read_value(POSITION, "背甲"), estimate).rival


def test_a_plastron_s_looks_speak_against_the_scapula_that_a_record_of_bone_implies():
    estimates = {"position": POSITION.predict(piece := clues(2000))["a"]}
    classes, _ = POSITION.likeliest(with_estimates(stated_values({"材質": "骨"}), estimates, {})["position"])
    assert POSITION.cell(classes) == "scapula"
    assert POSITION.explain(piece, "a", classes)[0].log_odds < 0
