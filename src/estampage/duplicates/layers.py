"""Reading named inner layers of any convolutional ONNX network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.models import fingerprint, shipped

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
SHIPPED_LOW, SHIPPED_HIGH = ("stem", "layer1"), ("layer2a", "layer2b")


class LayeredNetwork:
    """A network that takes (1, channels, height, width) floats, and the tensors to read from it.

    Three channels get ImageNet's normalisation, and one gets greys from 0 to 1. A picture is resized
    only where the network's input has a fixed size.
    """

    def __init__(self, path: Path, low: Sequence[str], high: Sequence[str]) -> None:
        if not (low and high):
            raise EstampageError("DHF needs the names of at least one low layer and one high layer.")
        self.path, self.low, self.high = path, list(low), list(high)
        self._session = _open_with_outputs(path, self.low + self.high)
        self.key = f"{fingerprint(path)} {self.low} {self.high}"
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] not in (1, 3):
            raise EstampageError(f"{path} must take one picture, shaped (batch, 1 or 3, height, width).")
        self._input = inputs[0]
        self.maps(np.zeros((128, 128), np.uint8))

    @classmethod
    def shipped(cls) -> "LayeredNetwork":
        return cls(shipped("dhf.onnx"), SHIPPED_LOW, SHIPPED_HIGH)

    def maps(self, grey: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The low and the high layers for a uint8 picture, each as (height, width, maps)."""
        _, channels, *fixed = self._input.shape
        height, width = (
            size if isinstance(size, int) else own for size, own in zip(fixed, grey.shape, strict=True)
        )
        image = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)[None] / np.float32(255)
        if channels == 3:
            image = (image - IMAGENET_MEAN) / IMAGENET_SPREAD
        try:
            outputs = self._session.run(self.low + self.high, {self._input.name: image[None]})
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise EstampageError(f"{self.path} cannot run on a picture: {error}") from error
        for name, output in zip(self.low + self.high, outputs, strict=True):
            if output.ndim != 4:
                raise EstampageError(f"The layer {name} of {self.path} is not a stack of feature maps.")
        layers = [output[0].transpose(1, 2, 0).astype(np.float32) for output in outputs]
        return layers[: len(self.low)], layers[len(self.low) :]


def _open_with_outputs(path: Path, names: Sequence[str]) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    try:
        model = path.read_bytes()
        plain = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise EstampageError(f"{path} is not a readable ONNX network: {error}") from error
    # Protocol buffers merge when concatenated: this adds to model.graph.output without the onnx package.
    hidden = sorted(set(names) - {output.name for output in plain.get_outputs()})
    model += b"".join(_field(7, _field(12, _field(1, name.encode()))) for name in hidden)
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise EstampageError(f"{path} lacks one of the layers {', '.join(hidden)}: {error}") from error


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    length = [len(payload) >> shift & 0x7F for shift in (0, 7, 14)]
    return bytes([number << 3 | 2, length[0] | 0x80, length[1] | 0x80, length[2]]) + payload
