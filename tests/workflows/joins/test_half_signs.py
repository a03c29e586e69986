import pickle
import re
import subprocess
import sys
from dataclasses import asdict, replace

import cv2
import docx
import numpy as np
import pytest
from PIL import Image

import estampage
from estampage.collection import Collection, kinds
from estampage.errors import EstampageError
from estampage.joins.evidence.half_signs import LEAST_EVIDENCE, look_at_signs
from estampage.joins.pieces import with_colour
from estampage.joins.seams.completing import completed_signs
from estampage.joins.search import posed_candidates
from estampage.messages import Message
from estampage.properties.weighing import PropertyMatch
from estampage.workflows.joins.explaining import explain
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.signs.settings import ReadingSettings

PX_PER_MM = 10
X_MM = np.linspace(10, 50, 200)
CRACK_MM = np.column_stack([X_MM, 30 + 1.5 * np.sin(X_MM / 3.3) + 0.8 * np.sin(X_MM / 1.7)])
SIGN_MM = np.array([30, 30])
FIELD = [[(-3, -4), (3, -4), (3, 4), (-3, 4), (-3, -4)], [(0, -4), (0, 4)], [(-3, -1.3), (3, -1.3)]]
"""The strokes of 田."""


def half(far_y_mm, strokes):
    """Draw the piece between the crack and an arc, with some strokes about the middle of the crack."""
    page = np.full((60 * PX_PER_MM, 60 * PX_PER_MM), 245, np.uint8)
    edge = CRACK_MM + np.sign(far_y_mm - 30) * np.array([0, 0.35])
    turns = np.linspace(0.15, np.pi - 0.15, 60)
    arc = SIGN_MM + np.column_stack([20 * np.cos(turns), (far_y_mm - 30) * np.sin(turns)])
    cv2.fillPoly(page, [np.int32(np.vstack([edge, arc]) * PX_PER_MM)], 30)
    cv2.polylines(page, [np.int32((SIGN_MM + line) * PX_PER_MM) for line in strokes], False, 245, 4)
    return Image.fromarray(cv2.GaussianBlur(page, (0, 0), 0.8))


@pytest.fixture(scope="module")
def bones(tmp_path_factory):
    """An upper piece, and two lower ones with the same edge: one has the rest of its sign, one is blank."""
    folder = tmp_path_factory.mktemp("halves")
    for name, picture in {"upper": half(8, FIELD), "lower": half(52, FIELD), "blank": half(50, [])}.items():
        picture.save(folder / f"{name}.png")
    with Collection(folder / "bones", create=True) as collection:
        estampage.add(collection, sorted(folder.glob("*.png")), dpi=25.4 * PX_PER_MM)
        yield collection


@pytest.fixture(scope="module")
def results(bones):
    return estampage.find_joins(bones, pictures_only=True)


def test_a_join_gives_its_details_after_its_collection_has_closed(bones, results):
    with Collection(bones.folder) as again:
        join = estampage.stored_joins(again).between("upper", "lower")
    [sign] = results.between("upper", "lower").completed_signs
    for one in (join, pickle.loads(pickle.dumps(join))):
        assert [own.log_odds for own in one.completed_signs] == [sign.log_odds]


def test_the_table_of_a_stored_search_loads_no_compiled_loop(bones, results, tmp_path):
    script = "import atexit, sys; from estampage.cli.main import main; "
    script += "atexit.register(lambda: print(*sys.modules)); main()"
    command = [
        sys.executable,
        "-c",
        script,
        "join",
        bones.folder,
        "--pictures-only",
        "--csv",
        tmp_path / "j.csv",
    ]
    words = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "upper" in words and not {"numba", "faiss", "scipy.optimize"} & set(words)


def test_a_completed_sign_speaks_for_a_join_and_is_named_and_placed(results):
    join = results.between("upper", "lower")
    [sign] = join.completed_signs
    assert sign.label == "田"
    assert sign.corners_mm.mean(axis=0) == pytest.approx(SIGN_MM, abs=1)
    [reason] = [one for one in estampage.reasons(join) if one.kind == "half signs"]
    assert (reason.verdict, reason.words) == ("supports", "Two half signs seem to make one, probably 田.")
    assert reason.log_odds > 1 and len(reason.pictures) == 1


def test_a_half_sign_that_meets_blank_bone_speaks_against_it(results):
    join = results.between("upper", "blank")
    assert join.evidence["strokes"] < 0 == join.evidence["half signs"]
    [reason] = [one for one in estampage.reasons(join) if one.kind == "strokes"]
    assert (reason.verdict, reason.words) == ("opposes", "3 clear strokes or grooves meet blank bone.")
    assert join.score < results.between("upper", "lower").score - 2


def test_the_sign_is_the_same_from_either_piece_and_absent_from_photographs(bones, results):
    prepared, join = prepare(bones), results.between("upper", "lower")
    library, a, b = prepared.library, *(prepared.rows.row_of(one.key) for one in (join.a, join.b))
    [forth] = completed_signs(library, a, library, b, join.b_to_a)
    [back] = completed_signs(library, b, library, a, join.b_to_a.inverse())
    assert back.log_odds == pytest.approx(forth.log_odds, abs=0.05)
    coloured = with_colour(library.piece(a), np.asarray(half(8, FIELD)), PX_PER_MM)
    assert not completed_signs(library.of(coloured, prepared.models), 0, library, b, join.b_to_a)


def test_signs_are_looked_for_only_in_a_pair_that_could_reach_a_queue(bones, results):
    prepared, join = prepare(bones), results.between("upper", "lower")
    a, b = (prepared.rows.row_of(one.key) for one in (join.a, join.b))
    candidates = posed_candidates([(a, b, join.b_to_a)] * 2)
    candidates["evidence"][:, 0] = LEAST_EVIDENCE + 1, LEAST_EVIDENCE - 1
    look_at_signs(candidates, prepared.library, a, prepared.library)
    assert (candidates["completion"] > 0).tolist() == [True, False]


def test_signs_say_nothing_in_another_script(bones, results):
    with bones.step(Message("Choose")):
        bones.decide(kinds.SIGN_CATALOGUE, "", asdict(ReadingSettings(oracle=False)))
    try:
        assert not estampage.find_joins(bones, pictures_only=True).between("upper", "lower").completed_signs
    finally:
        bones.undo()


def test_only_a_few_reasons_lead_and_opposite_properties_both_speak(results):
    join = results.between("upper", "lower")
    traits = PropertyMatch("period", "1", "5", -3.0), PropertyMatch("material", "shell", "shell", 0.5)
    many = dict.fromkeys(["edges", "rim", "whole seam", "seam", "other face"], 2.0) | {"catalogue": -2.5}
    findings = explain(replace(join, evidence=many, beaten={}, details={"traits": traits}))
    assert [(one.verdict, one.is_reason) for one in findings] == [
        *[("supports", True)] * 3,
        ("opposes", True),
        *[("supports", False)] * 3,
    ]
    assert sum(one.log_odds for one in findings) == sum(many.values())
    assert "seam" not in [one.kind for one in findings if one.is_reason]


def test_the_note_and_the_report_give_the_reasons_before_any_odds(bones, results, tmp_path):
    estampage.export_note(bones, ["upper", "lower"], tmp_path / "note.docx")
    note = "\n".join(one.text for one in docx.Document(tmp_path / "note.docx").paragraphs)
    assert "probably 田" in note and not re.search("odds|wrong pair|%|⟦", note)
    results.write_report(tmp_path / "joins.html")
    unfolded = re.sub("<details>.*?</details>", "", (tmp_path / "joins.html").read_text("utf-8"), flags=re.S)
    assert "probably 田" in unfolded and 'alt="The completed sign"' in unfolded
    assert 'class="odds' not in unfolded


def test_a_half_sign_finds_the_piece_with_its_other_half_and_not_the_blank_one(bones):
    point_px = (SIGN_MM - [0, 3]) * PX_PER_MM
    line_px, [partner] = estampage.find_other_halves(bones, "upper", point_px, pictures_only=True)
    assert (partner.join.b.fragment, partner.sign.label) == ("lower", "田")
    assert line_px.mean(axis=0) / PX_PER_MM == pytest.approx(SIGN_MM, abs=4)


@pytest.mark.parametrize(
    ("point_px", "cause"),
    [((300, 150), "No stroke runs off"), ((1, np.nan), "one point"), ((1,), "one point")],
)
def test_a_place_without_a_half_sign_is_refused(bones, point_px, cause):
    with pytest.raises(EstampageError, match=cause):
        estampage.find_other_halves(bones, "upper", point_px, pictures_only=True)
