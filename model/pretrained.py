"""The one place where a transformers model is loaded."""

from pathlib import Path
from typing import Any

import torch


def load_pretrained(kind: Any, folder: Path, device: torch.device, dtype: torch.dtype = torch.float32) -> Any:
    """`kind` is a model class of transformers, which would by default download GPU kernels and run them."""
    return kind.from_pretrained(folder, dtype=dtype, use_kernels=False).to(device).eval()
