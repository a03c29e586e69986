import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from estampage.cli.main import app
from estampage.errors import EstampageError
from estampage.exchange.tables import read_table, write_table

MARKUP = "<i>right</i>"


def run(*arguments):
    return CliRunner().invoke(app, ["hands", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture(scope="module")
def folder(slanted_hands, tmp_path_factory):
    """A folder per hand with a folder per writer in it, and a table of the same pictures, untidily typed."""
    root = tmp_path_factory.mktemp("hands")
    rows = []
    for grey, hand, writer, sign in zip(slanted_hands.pictures, *slanted_hands.columns.values(), strict=True):
        path = root / hand / writer / f"{sign}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(grey).save(path)
        typed = MARKUP if hand == "right" else "Left" if sign == "s0" else "left"
        rows.append([path.relative_to(root), typed, writer, sign])
    Image.new("L", (9, 9), 255).save(root / "empty.png")
    extras = [rows[0], ["empty.png", "left", "w0.0", "s0"]]
    write_table(root / "samples.csv", ["File", "Hand", "Writer", "Sign"], rows + extras)
    return root


def test_a_table_gives_figures_a_table_and_a_report(folder, tmp_path):
    outputs = [f"--{kind}={tmp_path / kind}" for kind in ("json", "csv", "report")]
    said = run(folder / "samples.csv", "--by", "hand", *outputs)
    found = json.loads((tmp_path / "json").read_text("utf-8"))
    assert found["accuracy"] > 0.8 and found["chance"] == 0.5 and found["p_value"] < 0.05
    assert found["groups"] == {MARKUP: 40, "Left": 40} and found["held_out"] == ["Writer", "Sign"]
    assert (
        said.startswith("The groups by hand can be told apart.")
        and "Left out as blank (1): empty.png" in said
    )
    assert len(read_table(tmp_path / "csv")) == 80
    page = (tmp_path / "report").read_text("utf-8")
    assert page.count("<image ") == 80 and MARKUP not in page and "&lt;i&gt;right" in page


def test_comparing_loose_files_loads_neither_scipy_nor_the_store(folder):
    script = "import atexit, sys; from estampage.cli.main import main; "
    script += "atexit.register(lambda: print(*sys.modules)); main()"
    command = [sys.executable, "-c", script, "hands", folder / "samples.csv", "--by", "hand"]
    loaded = set(subprocess.run(command, check=True, capture_output=True).stdout.split())
    assert b"estampage.hands.study" in loaded
    assert not loaded & {b"scipy", b"sklearn", b"skimage", b"numba", b"estampage.collection"}


def test_a_folder_per_group_holds_out_subfolders_and_places_unknowns(folder, draw, tmp_path):
    rng = np.random.default_rng(5)
    (tmp_path / "new").mkdir()
    for sign in range(6):
        Image.fromarray(draw(sign, rng, slant=8)).save(tmp_path / "new" / f"{sign}.png")
    run(
        folder,
        "--by=hand",
        "--unknown",
        tmp_path / "new",
        "--json",
        tmp_path / "j",
        "--report",
        tmp_path / "r",
    )
    found = json.loads((tmp_path / "j").read_text("utf-8"))
    assert found["held_out"] == ["subfolder"]
    assert [row["likeliest"] for row in found["samples"][80:]].count("right") >= 5
    assert "The unknown samples" in (tmp_path / "r").read_text("utf-8")


def test_bone2vec_adds_the_papers_probe(folder, tmp_path):
    some = ["--where", "sign=s0", "--where", "sign=s1"]
    options = ["--method=bone2vec", "--augment=1", "--repeats=2", "--report", tmp_path / "r"]
    said = run(folder / "samples.csv", "--by=hand", *some, *options)
    assert "on 20 samples" in said and "On 2 random thirds" in said
    page = (tmp_path / "r").read_text("utf-8")
    assert "Precision" in page and "Random third 2" in page
    assert (page.count("<image "), page.count("stroke-dasharray")) == (40, 20)


def test_bone2vec_takes_its_settings(folder, tmp_path):
    options = ["--dimensions=8", "--window=3", "--size=16", "--epochs=1", "--json", tmp_path / "j"]
    run(folder / "left", "--clusters=2", "--method=bone2vec", *options)
    settings = json.loads((tmp_path / "j").read_text("utf-8"))["settings"]
    assert settings == {"dimension": 8, "window": 3, "side_px": 16, "epochs": 1}


def test_without_groups_the_samples_are_clustered(folder, tmp_path):
    said = run(folder / "left", "--clusters=2", "--report", tmp_path / "r")
    assert "Stability" in said and "cluster 2" in (tmp_path / "r").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--by=carver"], "no column carver"),
        (["--by=hand", "--hold-out=bone"], "no column bone"),
        (["--by=hand", "--where=hand=LEFT"], "single group"),
        (["--by=hand", "--where=hand=both"], "No sample has hand both"),
        (["--by=hand", "--where=hand"], "COLUMN=VALUE"),
        (["--by=writer", "--where=sign=s0"], "Too few samples.*repeated picture"),
        (["--where=writer=w0.1"], "Too few samples"),
    ],
)
def test_mistakes_are_named(folder, options, cause):
    with pytest.raises(EstampageError, match=cause):
        run(folder / "samples.csv", *options)


def test_the_table_of_samples_is_never_overwritten(folder, tmp_path):
    table = shutil.copy(folder / "samples.csv", tmp_path)
    with pytest.raises(EstampageError, match="overwritten"):
        run(table, "--by=hand", "--csv", table)
