"""The shipped ONNX networks, and how any network is opened."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from estampage.errors import EstampageError
from estampage.messages import tr


def shipped(name: str) -> Path:
    """The path of a shipped file, such as `edge_encoder.onnx`."""
    return Path(__file__).with_name(name)


def fingerprint(path: Path | str) -> str:
    """A short hash of a model's contents, for cache keys."""
    status = Path(path).stat()
    return _fingerprint(Path(path).absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _fingerprint(path: Path, *state: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def open_network(path: Path | str, threads: int = 1, *, outputs: Sequence[str] = ()) -> Any:
    """An ONNX Runtime session, opened once. Many threads may run it at the same time.

    The inner tensors named in `outputs` can be asked for too. Raises if the file is no network or lacks one
    of them, or if ONNX Runtime does not load on this computer.
    """
    try:
        # A search asks for its networks thousands of times a second, and making a `Path` is slow.
        opening = os.fspath(path), os.stat(path).st_mtime_ns, threads  # noqa: PTH116
        session = _session(*opening, ())
    except ImportError as error:
        raise library_error(error) from error
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise EstampageError(
            tr("{path} is not a readable ONNX network: {cause}", path=path, cause=error)
        ) from error
    if not (inner := outputs and sorted(set(outputs) - {output.name for output in session.get_outputs()})):
        return session
    try:
        return _session(*opening, tuple(inner))
    except Exception as error:
        raise EstampageError(
            tr(
                "{path} lacks one of the layers {names}: {cause}",
                path=path,
                names=", ".join(inner),
                cause=error,
            )
        ) from error


def library_error(error: ImportError) -> EstampageError:
    """The error to show when a library does not load. On Windows, the usual cause has an easy cure."""
    if "DLL load failed" in str(error):
        return EstampageError(
            tr(
                "A library cannot be loaded ({cause}). Install the latest Microsoft Visual C++ "
                "Redistributable (vc_redist.x64.exe) from Microsoft's site, and try again.",
                cause=error,
            )
        )
    return EstampageError(tr("A library cannot be loaded ({cause}). Install Estampage again.", cause=error))


def load_onnx_runtime() -> Any:
    """Import ONNX Runtime with its telemetry off. Its Windows builds ignore ORT_DISABLE_TELEMETRY."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


@lru_cache(maxsize=16)
def _session(file: str, modified: int, threads: int, inner: tuple[str, ...]) -> Any:
    path, onnxruntime = Path(file), load_onnx_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    # Protocol buffers merge when concatenated: this adds to model.graph.output without the onnx package.
    model = path.read_bytes() + b"".join(_field(7, _field(12, _field(1, name.encode()))) for name in inner)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    length = [len(payload) >> shift & 0x7F for shift in (0, 7, 14)]
    return bytes([number << 3 | 2, length[0] | 0x80, length[1] | 0x80, length[2]]) + payload
