"""Running Estampage as a user would, for the other benchmarks."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def estampage(*arguments: object, python: Path | str = sys.executable) -> float:
    """Run a command, and return its seconds."""
    start = time.perf_counter()
    subprocess.run([python, "-m", "estampage", *map(str, arguments)], check=True, stdout=sys.stderr)
    return round(time.perf_counter() - start, 2)


@contextmanager
def served(folder: Path, python: Path | str = sys.executable):
    """The address of a server that has just started on a collection."""
    command = [python, "-m", "estampage", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(filter(None, (re.search(r"http://\S+", line) for line in server.stdout)))[0]
        finally:
            server.terminate()
