"""The docs' examples: the walk-through and the Python page are run, and every other command is parsed."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer.main
from typer.testing import CliRunner

import estampage
from estampage.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("src/estampage/models/*.md")])


def blocks(page, language=""):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for marked, text in fenced if marked == language]


def commands(page):
    lines = (line for block in blocks(page) for line in block.splitlines() if line.startswith("estampage "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_walkthrough(workspace):
    said = {}
    for arguments in commands(ROOT / "docs/walkthrough.md"):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        said[arguments[0]] = result.output
    found, known = map(int, re.search(r"found (\d+) of the (\d+)", said["demo"]).groups())
    assert "simulated" in said["demo"]
    assert 0.8 * known <= found <= known
    assert said["groups"].strip() == "sim010+sim032"
    assert "Reject" in said["undo"]
    assert "Partners by text" in said["hunt"]
    written = ("trial/joins.html", "joins.csv", "sorted.html", "plate.pdf", "copy.svg", "catalogue.pdf")
    assert all((workspace / name).stat().st_size for name in written)


def test_the_chinese_walkthrough_has_the_documented_commands():
    assert commands(ROOT / "docs/walkthrough.zh.md") == commands(ROOT / "docs/walkthrough.md")


def test_the_python_page(workspace, simulated, capsys):
    shutil.copytree(simulated[0], "scans", ignore=shutil.ignore_patterns("*.csv"))
    for folder, letters in (("drawings", "TOX"), ("crops", "X")):
        Path(folder).mkdir()
        for letter in letters:
            page = cv2.putText(np.full((80, 80), 255, np.uint8), letter, (15, 65), 0, 2, 0, 3)
            cv2.imwrite(f"{folder}/{letter}.png", page)
    exec("\n".join(blocks(ROOT / "docs/python.md", "python")), {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("['X'")
    assert (workspace / "joins.html").exists()


def test_every_public_name_loads_and_is_documented():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    assert all(callable(getattr(estampage, name)) and f"`{name}`" in page for name in estampage.__all__)


@pytest.mark.parametrize("arguments", [one for page in PAGES for one in commands(page)], ids=" ".join)
def test_a_documented_command_is_accepted(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    assert command.make_context("estampage", list(arguments)).params


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_links_every_page():
    pages = {page.resolve() for page in ROOT.glob("docs/**/*.md") if page.parent.name != "figures"}
    index = ROOT / "docs/README.md"
    assert pages - {target for target, _ in links(index)} == {index.resolve()}
