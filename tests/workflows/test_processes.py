"""Large jobs run in worker processes, and small ones in threads. Both must give the same."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from estampage.collection import Collection
from estampage.workflows.joins import preparing
from estampage.workflows.joins.encoding import edges_stage
from estampage.workflows.scans import add as adding


def test_adding_and_encoding_in_processes_equal_those_in_threads(simulated, tmp_path, monkeypatch):
    scans = shutil.copytree(simulated[0], tmp_path / "scans", ignore=shutil.ignore_patterns("*.csv"))
    whole = min(scans.glob("sim*"))
    (scans / f"torn{whole.suffix}").write_bytes(whole.read_bytes()[:900])

    def outcome(name):
        with Collection(tmp_path / name, create=True) as collection:
            summary = adding.add(collection, scans, dpi=200)
            return summary.failures, collection.scans(), preparing.prepare(collection).library.codes.tobytes()

    in_threads = outcome("threads")
    monkeypatch.setattr(adding, "PAGES_WORTH_PROCESSES", 1)
    monkeypatch.setattr(
        preparing, "edges_stage", lambda models: replace(edges_stage(models), worth_processes=1)
    )
    assert outcome("processes") == in_threads
    assert ["torn" in failure for failure in in_threads[0]] == [True]


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("workflows.signs.search workflows.signs.reports", {"sklearn", "scipy.special", "numba", "jinja2"}),
        ("workflows.joins.encoding", {"numba", "faiss", "scipy.ndimage"}),
        ("workflows.joins.search", {"sklearn", "scipy.sparse", "scipy.linalg", "jinja2", "numba", "faiss"}),
    ],
)
def test_quick_commands_and_workers_load_no_library_that_they_do_not_use(modules, unwanted):
    script = f"import sys, {', '.join(f'estampage.{name}' for name in modules.split())}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert not unwanted & set(loaded.split())
