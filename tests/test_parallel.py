import os
import subprocess
import sys
import time

import joblib
import psutil
import pytest

from estampage.errors import EstampageError
from estampage.parallel import map_on_workers

SCRIPT = """
import os, joblib
from estampage.parallel import map_on_workers
joblib.cpu_count = lambda: 2
squares, processes = zip(*map_on_workers(lambda n: (n * n, os.getpid()), range(40)))
print(list(squares) == [n * n for n in range(40)], os.getpid() in processes)
"""


def test_processes_work_under_a_chinese_account(tmp_path):
    (tmp_path / "张三").mkdir()
    folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"), str(tmp_path / "张三"))
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | folders, capture_output=True, text=True
    )
    assert (run.stdout.split(), run.stderr) == (["True", "False"], "")


def test_a_process_that_dies_is_reported(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    with pytest.raises(EstampageError, match="lack of memory"):
        list(map_on_workers(os._exit, [1]))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT.replace("(n * n,", "(print(end='noise') or n * n,"))
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert run.stdout.split() == ["True", "False"]


def test_an_error_arrives_as_it_was_raised_and_large_blocks_pass_both_ways(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    block = bytes(range(256)) * 20_000
    results = map_on_workers(bytes, [block, b"", "text"])
    assert [next(results), next(results)] == [block, b""]
    with pytest.raises(TypeError, match="encoding"):
        next(results)


def test_a_reader_that_stops_ends_the_busy_workers(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    before = set(psutil.Process().children())
    results = map_on_workers(time.sleep, [0, 3600, 3600, 3600])
    next(results)
    assert len(set(psutil.Process().children()) - before) == 2
    results.close()
    assert set(psutil.Process().children()) <= before


def test_a_worker_that_comes_to_hold_much_memory_is_not_replaced(monkeypatch):
    def work(number):
        if number in (4, 5):
            sys.held = b"x" * 320_000_000
        time.sleep(0.2)
        return os.getpid()

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    assert len(set(map_on_workers(work, range(22)))) <= 2
