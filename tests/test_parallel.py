import os
import subprocess
import sys
import time

import joblib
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


def test_a_worker_that_comes_to_hold_much_memory_is_not_replaced(monkeypatch):
    def work(number):
        if number in (4, 5):
            sys.held = b"x" * 320_000_000
        time.sleep(0.2)
        return os.getpid()

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    assert len(set(map_on_workers(work, range(22)))) <= 2
