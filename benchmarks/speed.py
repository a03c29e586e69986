"""Time every feature through the command line, the API and the server, beside an earlier version.

python benchmarks/speed.py DATA OLD_PYTHON [--sizes 128 1031]

OLD_PYTHON is the interpreter of an environment that holds the version to compare with.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
from commands import estampage, served

from estampage.exchange.tables import read_table, write_table

SMALL = 128
"""The jobs that take longest are timed only up to so many rubbings."""
REPEATS = 5


def commands(python: Path | str, work: Path, scans: Path, data: Path) -> dict[str, float]:
    """Seconds for each whole command. Those that change nothing are the best of three."""
    bones, names = work / "bones", sorted(path.stem for path in scans.iterdir())
    drawings, small = data / "signs/oracle-drawings/catalogue.csv", len(names) <= SMALL

    def run(*words: object, times: int = 1) -> float:
        return min(estampage(*words, python=python) for _ in range(times))

    seconds = {
        "`add`": run("add", bones, scans),
        "`duplicates`, first search": run("duplicates", bones),
        "`read`": run("read", bones),
        "`join`, first search": run("join", bones),
    }
    seconds |= {
        "`read` and `join` together": seconds["`read`"] + seconds["`join`, first search"],
        "`join --csv`, already searched": run("join", bones, "--csv", work / "joins.csv", times=3),
        "`join --report`, already searched": run("join", bones, "--report", work / "joins.html", times=3),
        "`join --fragment`": min(run("join", bones, "--fragment", name) for name in names[:3]),
        "`list`": run("list", bones, times=3),
        "`check`": run("check", bones),
        "`signs find`": run("signs", "find", bones, "--label", "王", times=3),
    }
    if small:
        run("add", fresh := work / "fresh", scans)
        pictures_only = ["--pictures-only"] * (python == sys.executable)
        seconds["`join --any-rotation`"] = run("join", fresh, "--any-rotation", *pictures_only)
        seconds["`identify`"] = run(
            "identify", data / "signs/oracle-crops/queries.csv", "--catalogue", drawings
        )
        seconds["`detect`, one scan"] = run("detect", next(scans.iterdir()), "--out", work / "boxes")
    return seconds


def other_material(python: Path | str, work: Path, data: Path) -> dict[str, float]:
    """Time the commands on whole plates, and on samples of handwriting."""
    plates = sorted((data / "plastrons/train").glob("*.[jp][pn]g"))
    source, samples = read_table(data / "hands/omniglot/samples.csv"), work.with_name(f"{work.name}.csv")
    rows = [{**row, "file": row.path().resolve()} for row in source if row["script"] == "Korean"]
    write_table(samples, source.columns, rows[:500])
    return {
        "`hands`, 500 samples by 20 writers": min(
            estampage("hands", samples, "--by", "writer", python=python) for _ in range(3)
        ),
        f"`add`, {len(plates)} whole plates": estampage("add", work, *plates, "--dpi", 120, python=python),
        "`duplicates` among them": estampage("duplicates", work, python=python),
    }


def calls(python: Path | str, bones: Path, scans: Path) -> dict[str, float]:
    script = Path(__file__).with_name("speed_api.py")
    return json.loads(
        subprocess.run([python, script, bones, scans], check=True, stdout=subprocess.PIPE).stdout
    )


def requests(python: Path | str, bones: Path, scan_key: str) -> dict[str, float]:
    """The median seconds of what the page asks for most."""
    paths = {
        "the list of fragments": "fragments",
        "the queue": "queue/open",
        "a scan's picture": f"scans/{scan_key}/picture",
        "the history": "history",
    }
    with (
        served(bones, python) as (address, headers),
        httpx.Client(headers=headers, base_url=f"{address}api/", timeout=120) as client,
    ):
        return {
            name: median(client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(REPEATS))
            for name, path in paths.items()
        }


def everything(python: Path | str, work: Path, scans: Path, data: Path) -> dict[str, float]:
    work.mkdir()
    os.environ["ESTAMPAGE_CACHE"] = str(work / "cache")
    seconds = commands(python, work, scans, data)
    called = calls(python, work / "bones", scans)
    asked = requests(python, work / "bones", called.pop("scan key"))
    return seconds | {
        f"{door}: {name}": own[name] for door, own in (("API", called), ("HTTP", asked)) for name in own
    }


def compile_loops(python: Path | str, work: Path, pictures: list[Path]) -> None:
    """A version compiles its source and its loops once after it is installed, which is not timed."""
    script = "import compileall, estampage; compileall.compile_dir(estampage.__path__[0], quiet=1)"
    subprocess.run([python, "-c", script], check=True)
    estampage("add", work, *pictures, python=python)
    for command in ("duplicates", "read", "join"):
        estampage(command, work, python=python)


def print_table(title: str, old: dict[str, float], new: dict[str, float]) -> None:
    print(f"\n| {title} | Last release, s | This version, s | Times as fast |\n|---|---|---|---|")
    for name, seconds in new.items():
        print(f"| {name} | {old[name]:.3g} | {seconds:.3g} | {old[name] / seconds:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("old_python", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[SMALL, 1031], help="numbers of rubbings")
    options = parser.parse_args()
    rubbings, versions = sorted((options.data / "rubbings").iterdir()), (options.old_python, sys.executable)
    with tempfile.TemporaryDirectory() as temporary:
        work, start = Path(temporary), time.perf_counter()
        for number, python in enumerate(versions):
            compile_loops(python, work / f"compile {number}", rubbings[:24])
        for size in options.sizes:
            (scans := work / f"scans {size}").mkdir()
            # Counted from the end, so that a small sample is not the one that the other benchmarks take.
            for path in rubbings[:: -(len(rubbings) // size)][:size]:
                shutil.copy(path, scans)
            old, new = (
                everything(python, work / f"{size} {number}", scans, options.data)
                for number, python in enumerate(versions)
            )
            print_table(f"{size:,} rubbings", old, new)
        old, new = (
            other_material(python, work / f"other {number}", options.data)
            for number, python in enumerate(versions)
        )
        print_table("Other material", old, new)
    print(f"\nAll of it took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
