"""Turn an exported network into one that computes in 8 bits, which is two to four times as fast."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quant_pre_process, quantize_static

from estampage.exchange.atomic import replacing
from estampage.models import load_onnx_runtime
from estampage.training.onnx_files import SPARE


class _Inputs(CalibrationDataReader):
    def __init__(self, inputs: Iterable[np.ndarray]) -> None:
        self._feeds = ({"input": one} for one in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(
    path: Path, inputs: Iterable[np.ndarray], *, exact_layer: int | list[int] = 0, copy_to: Path | None = None
) -> None:
    """Rewrite a file of `export_network`, with the ranges that these typical `inputs` reach.

    The one or more convolutions numbered `exact_layer` stay in floats. The file also keeps its old weights,
    unused, for `load_weights`. With `copy_to` the result goes there, without them, and `path` stays as it is.
    """
    weights = [] if copy_to else onnx.load_from_string(path.read_bytes()).graph.initializer
    load_onnx_runtime()  # Calibrating opens sessions of its own.
    with tempfile.TemporaryDirectory() as folder:
        fused, quantised = Path(folder, "fused.onnx"), Path(folder, "quantised.onnx")
        quant_pre_process(path, fused, skip_symbolic_shape=True)
        layers = [node.name for node in onnx.load(fused).graph.node if node.op_type == "Conv"]
        quantize_static(
            fused,
            quantised,
            _Inputs(inputs),
            op_types_to_quantize=["Conv", "Relu", "Add", "AveragePool", "Gemm", "Slice"],
            nodes_to_exclude=[layers[number] for number in np.atleast_1d(exact_layer)],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Processors without VNNI would overflow otherwise.
        )
        model = onnx.load(quantised)
    # It lists every set of operators that this ONNX Runtime has, and an older one might refuse the file.
    standard = [opset for opset in model.opset_import if not opset.domain]
    del model.opset_import[:]
    model.opset_import.extend(standard)
    for weight in weights:
        weight.name = SPARE + weight.name
    model.graph.initializer.extend(weights)
    with replacing(copy_to or path) as draft:
        draft.write_bytes(model.SerializeToString())
