"""Builds an Edge shard's search graph. In a process of its own: Edge holds the GIL throughout."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

from qdrant_edge import EdgeShard

PR_SET_PDEATHSIG = 1


def optimize_apart(folder: Path, stopping: threading.Event) -> None:
    command = [sys.executable, "-P", __file__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not stopping.is_set():
            try:
                complaint = process.communicate(timeout=0.1)[1].strip().rpartition("\n")[2]
            except subprocess.TimeoutExpired:
                continue
            if process.returncode:
                raise RuntimeError(complaint or f"its process ended with status {process.returncode}")
            return
        process.kill()
    raise CancelledError


def _optimize(folder: str) -> None:
    if sys.platform == "linux":
        # No thread could watch for the server's death, for want of the GIL.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.platform != "win32":
        os.nice(10)
    shard = EdgeShard.load(folder)
    shard.optimize()
    shard.flush()
    shard.close()


if __name__ == "__main__":
    _optimize(sys.argv[1])
