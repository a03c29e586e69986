"""A user's script is checked against the public names' own types."""

import os
import subprocess
import sys
from pathlib import Path

import estampage

SCRIPT = """
from pathlib import Path
import estampage

def best_join(bones: estampage.Collection) -> tuple[estampage.Scan, estampage.Pose]:
    results: estampage.JoinResults = estampage.find_joins(bones, top=10)
    join: estampage.Join = results.best(1)[0]
    step: estampage.Step = estampage.accept(bones, join.a.fragment, join.b.fragment, note="fits")
    bones.undo(step.id)
    return join.a, join.b_to_a

with estampage.Collection("bones", create=True) as bones:
    added: list[estampage.Scan] = estampage.add(bones, [Path("scans"), "more.xlsx"]).added
    for results in (estampage.find_joins(bones), estampage.find_duplicates(bones, method="dhf")):
        print(results)
    for pair in estampage.find_duplicates(bones).best(5):
        estampage.decide_duplicate(bones, pair.a.fragment, pair.b.fragment, "accepted")
    estampage.remove(bones, "12")
    estampage.export_plate(bones, ["1"], "plate.pdf")
    estampage.export_decisions(bones, "mine.json")
    conflicts: list[str] = estampage.import_files(bones, "theirs.json").conflicts
    estampage.read_catalogue("drawings", print)

    estampage.accept(bones, 1, "2")  # wrong
    estampage.find_jions(bones)  # wrong
    best_join(bones)[0].fragment + 1  # wrong
"""


def test_mypy_passes_a_user_s_script_and_finds_its_mistakes(tmp_path):
    package = Path(estampage.__file__).parent
    assert (package / "py.typed").exists()
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    # Without the libraries' own types it takes seconds instead of a minute.
    options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent", "--strict"]
    run = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "--cache-dir", os.devnull, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    flagged = {int(line.split(":")[1]) for line in run.stdout.splitlines() if ": error:" in line}
    wrong = {number for number, line in enumerate(SCRIPT.splitlines(), 1) if line.endswith("# wrong")}
    assert flagged == wrong, run.stdout + run.stderr
