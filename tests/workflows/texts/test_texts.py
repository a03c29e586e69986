import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from estampage.cli.main import app
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange.tables import read_table
from estampage.imaging.geometry import Pose
from estampage.workflows.exporting.tables import export_transcriptions
from estampage.workflows.pairs.verdicts import accept_join, retract_join
from estampage.workflows.scans.edits import rename
from estampage.workflows.texts.edits import set_transcription
from estampage.workflows.texts.evidence import join_texts, phrase_across, texts_stamp
from estampage.workflows.texts.groups import group_text, scan_texts
from estampage.workflows.texts.search import find_parallels, find_phrase

BELOW = Pose(0, 0, 30.2)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def found(collection, phrase):
    return [(hit.id, hit.typed) for hit in find_phrase(collection, phrase)]


def test_typed_texts_are_kept_exactly_and_searched_from_the_command_line(bones, tmp_path):
    rows = [
        "id,釋文",
        "A,癸巳卜，㱿貞：婦好娩（嘉）。",
        "A,<b>王占曰",
        "B,贞：帚好娩，不其嘉。",
        "C,癸巳卜，㱿貞：［旬亡𡆥。",
    ]
    (tmp_path / "texts.csv").write_text("\n".join(rows), encoding="utf-8")
    assert "line 5" in run("add", bones.folder, tmp_path / "texts.csv")
    said = run("texts", "find", bones.folder, "貞*好", "--csv", tmp_path / "found.csv")
    assert "A  癸巳卜，㱿«貞：婦好»娩（嘉）。\nB            «贞：帚好»娩，不其嘉。" in said
    assert [f"{row['id']},{row['text']}" for row in read_table(tmp_path / "found.csv")] == rows[1::2]
    assert "C  " in run("texts", "find", bones.folder, "旬無禍")
    run("texts", "find", bones.folder, "占", "--report", tmp_path / "found.html")
    report = (tmp_path / "found.html").read_text(encoding="utf-8")
    assert '&lt;b&gt;王</td>\n<td class="text"><mark>占</mark>曰' in report
    run("texts", "like", bones.folder, "A", "--csv", tmp_path / "like.csv")
    assert read_table(tmp_path / "like.csv").rows[0]["id"] == "B"
    with pytest.raises(EstampageError, match="D has no text"):
        find_parallels(bones, "D")


def test_a_search_follows_every_change_and_is_the_same_without_the_cache(bones, carve, tmp_path):
    assert (found(bones, "受年"), texts_stamp(bones)) == ([], "")
    carve("a", ["我受年"], 70)
    set_transcription(bones, "C", "貞：受年。")
    assert found(bones, "受年") == [("C", True), ("A", False)]
    carve("b", ["受年"], 70)
    assert found(bones, "受年") == [("C", True), ("A", False), ("B", False)]
    bones.undo()
    rename(bones, "C", "E")
    shutil.copytree(bones.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("cache"))
    with Collection(tmp_path / "copy") as copy:
        assert list(find_phrase(copy, "受")) == list(find_phrase(bones, "受"))
    assert found(bones, "受年") == [("E", True), ("A", False)]


def test_a_group_s_text_runs_across_its_seam(bones, carve, tmp_path):
    carve("a", ["癸巳", "貞旬"], 175)
    carve("b", ["卜賓", "亡禍"], 55)
    set_transcription(bones, "A", ["癸巳［卜］…貞：旬…", "王占曰：吉。"])
    accept_join(bones, bones.scan("a"), bones.scan("b"), BELOW)
    assert str(group_text(bones, "B")) == "癸巳｜⟦卜⟧賓｜貞：旬｜亡禍\n王占曰：吉。"
    assert found(bones, "賓貞") == [("A+B", False)] and found(bones, "貞旬") == [("A", True)]
    export_transcriptions(bones, tmp_path / "texts.csv")
    first = read_table(tmp_path / "texts.csv").rows[0]
    assert first["transcription"].startswith("癸巳［卜］…") and "賓｜貞" in first["across_seams"]
    retract_join(bones, "A", "B")
    assert found(bones, "賓貞") == []


def test_texts_with_no_boxes_run_on_where_their_words_fit(bones):
    set_transcription(bones, "A", ["□□卜，賓貞：旬☐", "王往田。"])
    set_transcription(bones, "B", "☐［旬］亡禍。")
    accept_join(bones, bones.scan("a"), bones.scan("b"), None)
    assert "A+B  □□卜，賓貞：⟦旬⟧｜亡禍。\nA  王往田。" in run("texts", "show", bones.folder, "A")


def test_text_speaks_for_the_piece_and_the_pose_in_which_it_runs_on(bones, carve):
    carve("a", ["癸巳", "貞旬"], 175)
    carve("b", ["卜賓", "亡禍"], 55)
    carve("c", ["弜田", "牢用"], 55)
    scans = bones.scans()
    texts, aside = join_texts(bones, scans), Pose(0, 40.2, 10)
    poses = np.array([pose.matrix for pose in (BELOW, aside, BELOW, BELOW, BELOW.inverse())])
    true, misplaced, other, blank, turned = texts.log_odds(
        np.array([0, 0, 0, 0, 1]), np.array([1, 1, 2, 3, 0]), poses
    )
    assert true > 2 and true > misplaced + 1 and other < 0 and blank == 0
    assert turned == pytest.approx(true, abs=1e-3)
    assert texts.partners([0], 5).b[0] == 1 and not len(texts.partners([3], 5).b)
    read = scan_texts(bones, scans)
    assert "旬｜亡禍" in phrase_across(read[scans[0].key], read[scans[1].key], BELOW)
    assert not phrase_across(read[scans[0].key], read[scans[3].key], BELOW)
