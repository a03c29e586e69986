"""From torch to ONNX and back. Weights keep their names, so a shipped network can be tuned further."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper


def export_network(
    network: torch.nn.Module,
    path: Path,
    example: torch.Tensor,
    *,
    free_axes: Sequence[int] = (0,),
    outputs: Sequence[str] = ("output",),
) -> None:
    """Write a network whose one input, `input`, may have any size along `free_axes`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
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
    onnx.helper.set_model_props(model, {})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def load_weights(network: torch.nn.Module, path: Path) -> None:
    """Fill a network from a file that `export_network` wrote."""
    stored = {one.name: torch.tensor(numpy_helper.to_array(one)) for one in onnx.load(path).graph.initializer}
    state = network.state_dict()
    network.load_state_dict(
        {name: value if "num_batches" in name else stored[name] for name, value in state.items()}
    )
