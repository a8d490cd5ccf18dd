"""Run an ONNX graph."""

import os
from functools import cached_property
from typing import Any

from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import Array


class Graph:
    """One thread runs it, so results never depend on the thread count. Callers split the work."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    @property
    def content(self) -> bytes:
        return self._content

    def run(self, values: dict[str, Array]) -> dict[str, Array]:
        """`values` may hold more than the graph takes."""
        session, inputs, outputs = self._session
        if missing := inputs - values.keys():
            raise BFactorError(f"the model's graph needs unknown features: {', '.join(missing)}")
        results = session.run(outputs, {name: values[name] for name in inputs})
        return dict(zip(outputs, results, strict=True))

    @cached_property
    def _session(self) -> tuple[Any, set[str], list[str]]:
        """With the names of its inputs and outputs."""
        # Unless told before it loads, ONNX Runtime reports its use to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        try:
            session = onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise BFactorError("the model's ONNX graph is damaged") from error
        inputs, outputs = session.get_inputs(), session.get_outputs()
        return session, {each.name for each in inputs}, [each.name for each in outputs]
