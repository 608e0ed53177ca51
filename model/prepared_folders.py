"""Models that were converted for ONNX Runtime. Each is converted once, and kept beside the downloaded ones."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

log = logging.getLogger(__name__)

# Raise this when a conversion writes something else, so that every model is prepared again.
PREPARED_FORMAT = 2


def prepared_folder(name: str, source: Path | None) -> Path:
    """Weights that were trained again under the same name get another folder."""
    from huggingface_hub import constants

    files = sorted(path for path in source.glob("*") if path.is_file()) if source else []
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((PREPARED_FORMAT, name, stamps)).encode()).hexdigest()[:16]
    return Path(constants.HF_ASSETS_CACHE, "stepsight", key)


def prepare_once(name: str, folder: Path, fill: Callable[[Path], None]) -> None:
    """Other processes wait for the first. The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        log.warning("Preparing %s for the CPU; this happens once.", name)
        draft = folder.with_suffix(".part")
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            fill(draft)
            for path in draft.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
