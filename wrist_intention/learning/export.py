"""From torch modules to the ONNX graphs that the stages run."""

import io
import logging
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

OPSET = 20
"""The first with GELU as one operation."""


def to_onnx(module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str]) -> bytes:
    """Trace `module` on example inputs, whose shapes the graph then has."""
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns of every fixed shape
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=OPSET,
            dynamo=False,
        )
    return file.getvalue()


def quantize(graph: bytes) -> bytes:
    """Make the graph's products with weight matrices integer products.

    The weights get 7 bits. x86 processors without VNNI add pairs of 8-bit products in 16 bits,
    which 8-bit weights can overflow; with 7, every processor computes the same sums.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    from onnxruntime.quantization import QuantType, quantize_dynamic

    logging.disable(logging.WARNING)  # it advises a pre-processing step that changes nothing here
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "quantized.onnx"
            quantize_dynamic(
                onnx.load_from_string(graph),
                path,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
