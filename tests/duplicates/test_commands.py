import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from estampage.cli.main import app
from estampage.collection import Collection, kinds
from estampage.errors import EstampageError
from estampage.exchange.tables import read_table


def run(*words):
    result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_table_and_the_report(amend, library, tmp_path):
    amend(library, library.fragment("enlarged").scans[0].key, fragment="<b>合集007")
    said = run(
        "duplicates", library.folder, "--top", 4, "--csv", tmp_path / "d.csv", "--report", tmp_path / "d.html"
    )
    for words in ("left < old2", "The scales disagree", "side by side in old2", "Pairs of duplicates: 3."):
        assert words in said

    table = read_table(tmp_path / "d.csv")
    assert list(table.columns[:6]) == ["a", "b", "score", "relation", "a_file", "b_file"]
    assert len(table.rows) == 7 * 4
    verified = {(row["a"], row["b"]): row for row in table if row["relation"]}
    assert len(verified) == 6
    assert len(json.loads(verified["old1", "<b>合集007"]["b_to_a"])) == 6

    page = (tmp_path / "d.html").read_text(encoding="utf-8")
    assert "left is contained in old2" in page
    assert "&lt;b&gt;合集007" in page
    assert "<b>" not in page
    assert page.count("data:image/jpeg") >= 9


def test_a_picture_by_dhf(library, prints, tmp_path):
    cv2.imwrite(tmp_path / "loose.png", prints.rubbing(3) // 2)
    said = run(
        "duplicates",
        library.folder,
        "--image",
        tmp_path / "loose.png",
        "--method",
        "dhf",
        "--report",
        tmp_path / "d.html",
    )
    assert "loose = old3" in said
    assert "already in the collection" in said
    assert "loose = old3" in (tmp_path / "d.html").read_text(encoding="utf-8")


def test_confirming_and_retracting(library):
    assert "The scales disagree" in run(
        "duplicate", "confirm", library.folder, "old1", "enlarged", "--note", "by eye"
    )
    (logged,) = library.decisions(kinds.DUPLICATE)
    assert (logged.value["relation"], logged.step.note) == ("same", "by eye")
    run("duplicate", "retract", library.folder, "enlarged", "old1")
    assert library.decisions(kinds.DUPLICATE) == []


@pytest.mark.parametrize("scans", [0, 1])
def test_a_collection_too_small_for_pairs(tmp_path, prints, scans):
    with Collection(tmp_path / "small", create=True) as collection:
        for seed in range(scans):
            prints.put(collection, "only", prints.rubbing(seed + 1))
    said = run("duplicates", tmp_path / "small", "--csv", tmp_path / "d.csv", "--report", tmp_path / "d.html")
    assert "Pairs of duplicates: 0." in said


def test_mistakes_are_explained(library, tmp_path):
    cv2.imwrite(tmp_path / "blank.png", np.full((99, 99), 255, np.uint8))
    for words, message in [
        (["--image", tmp_path / "blank.png"], "No bone"),
        (["--image", tmp_path / "missing.png"], "missing.png"),
        (["--image", tmp_path / "blank.png", "--book", "old"], "not both"),
        (["--method", "learned", "--low", "stem"], "options of the method dhf"),
    ]:
        with pytest.raises(EstampageError, match=message):
            run("duplicates", library.folder, *words)
