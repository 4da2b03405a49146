"""The one place that starts ONNX Runtime."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def session(model: bytes, rewrite: bool = True) -> "InferenceSession":
    """It starts no threads. Unless it may `rewrite` the graph, it runs each node as it stands."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case it was imported before that was set
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # workers share out the cores
    options.log_severity_level = 4  # its errors are raised, and need not be printed too
    if not rewrite:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would keep a plan for every size of batch
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
