"""From torch to ONNX and back. Weights keep their names, so a shipped network can be tuned further."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript.optimizer import remove_unused_nodes

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.messages import tr

_HALF = ".half"
SPARE = "spare."
"""Before the name of a weight that a file keeps only so that it can be trained further."""


def export_network(
    network: torch.nn.Module,
    path: Path,
    example: torch.Tensor,
    *,
    free_axes: Sequence[int] = (0,),
    outputs: Sequence[str] = ("output",),
    half: bool = False,
) -> None:
    """Write a network whose one input, `input`, may have any size along `free_axes`.

    With `half`, matrices are stored as float16. ONNX Runtime widens them again when it opens the file.
    """
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    network.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            (example,),
            input_names=["input"],
            output_names=list(outputs),
            dynamic_shapes=[dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC)],
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes where each node came from, paths and all.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    helper.set_model_props(model, {})
    _drop_zero_biases(model)
    if half:
        _halve_matrices(model.graph)
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _drop_zero_biases(model: onnx.ModelProto) -> None:
    """The exporter computes zeros for a missing bias, and ONNX Runtime then fuses nothing into that layer."""
    stored = {weight.name for weight in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and not stored.issuperset(node.input[2:]):
            del node.input[2:]
    remove_unused_nodes(model)


def _halve_matrices(graph: onnx.GraphProto) -> None:
    del graph.value_info[:]
    for weight in graph.initializer:
        if len(weight.dims) > 1 and weight.data_type == onnx.TensorProto.FLOAT:
            name, values = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, name + _HALF))
            graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """The weights in a file that `export_network` wrote, by their names in torch."""
    stored = {
        weight.name.removeprefix(SPARE).removesuffix(_HALF): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load_from_string(path.read_bytes()).graph.initializer
    }
    return {name: value.float() if value.is_floating_point() else value for name, value in stored.items()}


def load_weights(network: torch.nn.Module, path: Path) -> None:
    """Fill a network from a file that `export_network` wrote. Raises `EstampageError` if it does not fit."""
    stored = read_weights(path)
    try:
        state = network.state_dict()
        network.load_state_dict(
            {name: state[name] if "num_batches" in name else stored[name] for name in state}
        )
    except (KeyError, RuntimeError) as error:
        raise EstampageError(tr("{path} holds another kind of network.", path=path)) from error
