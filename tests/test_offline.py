"""ONNX Runtime sends telemetry, and keeps a device id, unless it is told not to before it loads."""

import os
import subprocess
import sys
from unittest.mock import Mock

from estampage.models import load_onnx_runtime, open_network

WATCH_THE_LOADING = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.meta_path.insert(0, Watcher())
from estampage.models import open_network, shipped
open_network(shipped("detector.onnx"))
"""


def test_telemetry_is_also_turned_off_by_the_call_that_windows_heeds(monkeypatch, tmp_path):
    calls, onnxruntime = [], load_onnx_runtime()
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *_, **__: calls.append("open") or Mock(get_outputs=list)
    )
    (tmp_path / "network.onnx").touch()
    open_network(tmp_path / "network.onnx")
    assert calls == ["off", "open"]


def test_telemetry_is_off_before_onnx_runtime_loads_and_no_device_id_is_left(tmp_path):
    homes = ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME", "XDG_DATA_HOME")
    environment = os.environ | dict.fromkeys(homes, str(tmp_path)) | {"ORT_DISABLE_TELEMETRY": "0"}
    run = subprocess.run(
        [sys.executable, "-c", WATCH_THE_LOADING], env=environment, capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["1"]
    assert list(tmp_path.rglob("*")) == []
