"""Reading named inner layers of any convolutional ONNX network."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.models import fingerprint, open_network, shipped

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
SHIPPED_LOW, SHIPPED_HIGH = ("stem", "layer1"), ("layer2a", "layer2b")


class LayeredNetwork:
    """A network that takes (1, channels, height, width) floats, and the tensors to read from it.

    Three channels get ImageNet's normalisation, and one gets greys from 0 to 1. A picture is resized
    only where the network's input has a fixed size.
    """

    def __init__(self, path: Path | str, low: Sequence[str], high: Sequence[str]) -> None:
        if not (low and high):
            raise EstampageError(tr("DHF needs the names of at least one low layer and one high layer."))
        self.path, self.low, self.high = Path(path).absolute(), list(low), list(high)
        inputs = open_network(self.path, outputs=self.low + self.high).get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] not in (1, 3):
            raise EstampageError(
                tr("{path} must take one picture, shaped (batch, 1 or 3, height, width).", path=path)
            )
        self._input_name, self._input_shape = inputs[0].name, inputs[0].shape
        self.key = f"{fingerprint(path)} {self.low} {self.high}"
        self.maps(np.zeros((128, 128), np.uint8))

    @classmethod
    def shipped(cls) -> "LayeredNetwork":
        return cls(shipped("dhf.onnx"), SHIPPED_LOW, SHIPPED_HIGH)

    def maps(self, grey: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The low and the high layers for a uint8 picture, each as (height, width, maps)."""
        _, channels, *fixed = self._input_shape
        height, width = (
            size if isinstance(size, int) else own for size, own in zip(fixed, grey.shape, strict=True)
        )
        image = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)[None] / np.float32(255)
        if channels == 3:
            image = (image - IMAGENET_MEAN) / IMAGENET_SPREAD
        session = open_network(self.path, outputs=self.low + self.high)
        try:
            outputs = session.run(self.low + self.high, {self._input_name: image[None]})
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise EstampageError(
                tr("{path} cannot run on a picture: {cause}", path=self.path, cause=error)
            ) from error
        for name, output in zip(self.low + self.high, outputs, strict=True):
            if output.ndim != 4:
                raise EstampageError(
                    tr(
                        "The layer {name} of {path} is not a stack of feature maps.",
                        name=name,
                        path=self.path,
                    )
                )
        layers = [output[0].transpose(1, 2, 0).astype(np.float32) for output in outputs]
        return layers[: len(self.low)], layers[len(self.low) :]
