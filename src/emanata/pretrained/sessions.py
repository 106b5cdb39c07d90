"""ONNX models, run by onnxruntime on the processor."""

from pathlib import Path
from typing import Any

from emanata.pretrained.threads import thread_count


def onnx_session(model: Path | bytes, threads: int | None = None) -> Any:
    """A quiet session whose threads sleep between calls, where by default they would spin."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # a failure is raised as well
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
