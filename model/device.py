"""Where models run, and in what precision."""

import ctypes
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def device_name(given: str | None) -> str:
    """Importing torch takes seconds, so it is asked only on a machine that has a GPU's driver."""
    if given or not _has_gpu_driver():
        return given or "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        # AMD's cards, which torch also calls cuda.
        return Path("/dev/kfd").exists()
    return True


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision where the hardware computes in it; emulated, it is slower than fp32."""
    import torch

    if device.type == "cuda":
        return torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return torch.float32
