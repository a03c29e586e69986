"""Networks to ONNX and back, with their large weights in float16 to halve the files."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from estampage.exchange.atomic import replacing
from estampage.signs.framing import FRAME_PX
from estampage.training.onnx_files import export_network
from estampage.training.signs.networks import SignEncoder, Trunk

_HALF = ".half"


def save_network(network: Trunk, path: Path) -> None:
    """ONNX Runtime widens the weights again when it opens the file."""
    shape, axes = (
        ((2, 1, FRAME_PX, FRAME_PX), (0,)) if isinstance(network, SignEncoder) else ((1, 1, 96, 96), (2, 3))
    )
    network.arrange(torch.contiguous_format)
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder, "full.onnx")
        export_network(network, full, torch.zeros(shape), free_axes=axes)
        model = onnx.load(full)
    del model.graph.value_info[:]
    for weight in model.graph.initializer:
        if len(weight.dims) > 1:
            name, half = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(half, name + _HALF))
            model.graph.node.insert(
                0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            )
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def saved_weights(path: Path) -> dict[str, torch.Tensor]:
    """The weights in a file that `save_network` wrote, by their names in torch."""
    return {
        weight.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(weight)).float()
        for weight in onnx.load_from_string(path.read_bytes()).graph.initializer
    }
