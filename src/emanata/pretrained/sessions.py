"""ONNX models, run by onnxruntime on the processor."""

from pathlib import Path
from typing import Any

from emanata.pretrained.threads import thread_count


def onnx_session(
    model: Path | bytes, threads: int | None = None, *, optimise: bool = True, spin: bool = False
) -> Any:
    """A quiet CPU session.

    Its threads sleep between calls unless they `spin`, which suits only a model that is called without
    pause. Without `optimise` the graph is run as it stands, which saves seconds in loading a large one.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # a failure is raised as well
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
