"""A worker process that applies one function to what it is sent, over its standard input and output.

Unlike `multiprocessing`, it never imports the user's script, which so needs no `__main__` guard on Windows.
It uses only plain pipes, and ends by itself when its parent does.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import cloudpickle

from estampage.errors import EstampageError
from estampage.messages import current_language, tr

_THREAD_VARIABLES = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")),
    *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM", "LOKY_MAX_CPU_COUNT"),
)
# Else the C library of Linux hands each picture's memory back, and must be given it afresh for the next.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


class Worker:
    """A process whose libraries use so many `threads`. Leaving its `with` block ends it, even in mid-call."""

    def __init__(self, work: Callable[[Any], Any], threads: int) -> None:
        self._unsent, self._turn = cloudpickle.dumps(work), threading.Lock()
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)) | _KEEP_FREED_MEMORY
        environment |= {
            "ESTAMPAGE_LANGUAGE": current_language(),
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )

    def call(self, item: object) -> Any:
        """Return `work(item)`, or raise what that raised. Raises `EstampageError` if the process dies."""
        requests, replies, request = self._process.stdin, self._process.stdout, cloudpickle.dumps(item)
        assert requests and replies
        with self._turn:
            try:
                requests.write(self._unsent + request)
                requests.flush()
                self._unsent = b""
                result, error = pickle.load(replies)
            except (OSError, ValueError, EOFError, pickle.UnpicklingError) as broken:
                raise EstampageError(
                    tr(
                        "A worker process stopped, perhaps for lack of memory. "
                        "Close other programs and try again."
                    )
                ) from broken
        if error:
            raise error
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # It stores nothing, and this is quicker than unloading its libraries.
        with self._turn, suppress(OSError), self._process:
            pass  # Leaving it closes the pipes and waits.


def _serve() -> None:
    """Read the function, and then answer each item with a result and an error, until the pipe is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C does.
    with suppress(EOFError, OSError), os.fdopen(os.dup(1), "wb") as replies:
        # What a library prints must not get among the replies.
        os.dup2(2 if sys.stderr else os.open(os.devnull, os.O_WRONLY), 1)
        work = pickle.load(sys.stdin.buffer)
        while True:
            item = pickle.load(sys.stdin.buffer)
            try:
                reply = cloudpickle.dumps((work(item), None))
            except Exception as error:
                if not isinstance(error, EstampageError):
                    error.add_note(traceback.format_exc())
                reply = cloudpickle.dumps((None, error))
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    _serve()
