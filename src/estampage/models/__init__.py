"""The shipped ONNX networks, and how any network is opened."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError


def shipped(name: str) -> Path:
    """The path of a shipped file, such as `edge_encoder.onnx`."""
    return Path(__file__).with_name(name)


def fingerprint(path: Path) -> str:
    """A short hash of a model's contents, for cache keys."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def open_network(path: Path, threads: int = 1) -> Any:
    """An ONNX Runtime session, opened once. Many threads may run it at the same time."""
    try:
        return _session(path, path.stat().st_mtime_ns, threads)
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise EstampageError(f"{path} is not a readable ONNX network: {error}") from error


@lru_cache(maxsize=16)
def _session(path: Path, modified: int, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
