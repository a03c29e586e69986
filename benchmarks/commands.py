"""Running Estampage as a user would, for the other benchmarks."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def estampage(*arguments: object, python: Path | str = sys.executable) -> float:
    """Run a command, and return its seconds."""
    start = time.perf_counter()
    subprocess.run([python, "-m", "estampage", *map(str, arguments)], check=True, stdout=sys.stderr)
    return round(time.perf_counter() - start, 2)


@contextmanager
def served(folder: Path, python: Path | str = sys.executable):
    """Start a server on a collection, and yield its address and the headers that admit a script."""
    command = [python, "-m", "estampage", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = (re.search(r"(http://\S+/)(?:\?token=(\w+))?", line) for line in server.stdout)
            address, token = next(filter(None, printed)).groups()
            yield address, {"authorization": f"Bearer {token}"}
        finally:
            server.terminate()


def watched(*arguments: object) -> dict:
    """Run a command on Linux. Return its time, and the most memory that its processes held together."""
    start, processor_before, own, resident = time.perf_counter(), sum(os.times()[2:4]), 0, 0
    with psutil.Popen(
        [sys.executable, "-m", "estampage", *map(str, arguments)], stdout=sys.stderr
    ) as command:
        while command.poll() is None:
            with suppress(psutil.Error, OSError):
                family = [command, *command.children(recursive=True)]
                sums = [Path(f"/proc/{one.pid}/smaps_rollup").read_text().split() for one in family]
                own = max(own, sum(int(words[words.index("Pss_Anon:") + 1]) for words in sums))
                resident = max(resident, sum(int(words[words.index("Pss:") + 1]) for words in sums))
            with suppress(psutil.TimeoutExpired):
                command.wait(1 + (time.perf_counter() - start > 60) * 4)
    assert command.returncode == 0
    return {
        "wall_s": round(time.perf_counter() - start, 1),
        "processor_s": round(sum(os.times()[2:4]) - processor_before, 1),
        "own_gb": round(own / 1e6, 2),
        "with_mapped_files_gb": round(resident / 1e6, 2),
    }
