"""ONNX graphs, run without telemetry, idle spinning or access to other files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wrist_intention.errors import UserError

CPU = "CPUExecutionProvider"


class Graph:
    """A graph that is called with its inputs by name and returns its outputs by name.

    Inputs that the graph does not use may be given: the exporter drops them from its signature.
    """

    def __init__(self, source: bytes | Path, threads: int = 1, provider: str = CPU) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        available: Sequence[str] = onnxruntime.get_available_providers()
        if provider not in available:
            raise UserError(f"ONNX Runtime has no {provider}: install a build with it, or use one of {available}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph may name files that hold its weights. Nothing can be found below the null device.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        self._session = onnxruntime.InferenceSession(source, options, providers=[provider], enable_fallback=0)
        self._inputs = [value.name for value in self._session.get_inputs()]
        self.shapes: dict[str, list[int]] = {
            value.name: value.shape for value in (*self._session.get_inputs(), *self._session.get_outputs())
        }
        self._outputs = [value.name for value in self._session.get_outputs()]

    def __call__(self, **inputs: Any) -> dict[str, Any]:
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
