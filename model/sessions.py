"""ONNX Runtime on the CPU."""

from pathlib import Path
from typing import Any

# A text is a few dozen tokens: more threads than this only wait for each other.
TEXT_THREADS = 4


def open_session(path: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads would take cores from other models and from the server.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
