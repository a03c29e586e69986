import pytest

from estampage import models
from estampage.errors import EstampageError


def test_a_missing_windows_runtime_is_not_blamed_on_the_network(monkeypatch):
    def fail(*_):
        raise ImportError("DLL load failed while importing onnxruntime_pybind11_state")

    monkeypatch.setattr(models, "_session", fail)
    with pytest.raises(EstampageError, match=r"Install the latest Microsoft Visual C\+\+"):
        models.open_network(models.shipped("detector.onnx"))


def test_a_file_that_is_no_network_is_named(tmp_path):
    (tmp_path / "a.onnx").write_text("text")
    with pytest.raises(EstampageError, match=r"a\.onnx is not a readable ONNX network"):
        models.open_network(str(tmp_path / "a.onnx"))
