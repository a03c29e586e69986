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
    """Start a server on a collection, and yield its address and the headers that admit a script."""
    command = [python, "-m", "estampage", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = (re.search(r"(http://\S+/)(?:\?token=(\w+))?", line) for line in server.stdout)
            address, token = next(filter(None, printed)).groups()
            yield address, {"authorization": f"Bearer {token}"}
        finally:
            server.terminate()
