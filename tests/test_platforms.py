import os
import subprocess
import sys

from estampage.compiling import compiled_loop


def test_a_loop_runs_where_its_machine_code_cannot_be_kept(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert compiled_loop()(lambda number: number + 1)(1) == 2


def test_a_loop_calls_another_that_was_never_called_alone(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    double = compiled_loop(inline="always")(lambda number: 2 * number)
    halve = compiled_loop()(lambda number: number / 2)
    assert compiled_loop()(lambda number: halve(double(number) + 2))(3) == 4


def test_on_macos_no_openmp_library_starts_threads():
    code = "import os, sys, lazy_loader; sys.platform = 'darwin'; import estampage; "
    code += "print(os.environ['OMP_NUM_THREADS'], os.environ['KMP_DUPLICATE_LIB_OK'])"
    environment = os.environ | {"OMP_NUM_THREADS": "8"}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert run.stdout.split() == ["1", "True"]
