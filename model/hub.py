"""Finds a pretrained model's files: a folder of the user's, the local cache, or Hugging Face."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from core.errors import UnavailableError

log = logging.getLogger(__name__)

TRANSFORMERS_FILES = ("model*.safetensors", ("*.json", "*.txt", "*.jinja"))


def transformers_folder(name: str) -> Path:
    """The folder of a model that transformers is about to load."""
    import transformers

    folder = model_folder(name, *TRANSFORMERS_FILES)
    # Its loading bar and its advice to programmers would break up a command's output.
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    return folder


def model_folder(name: str, weights: str, others: Sequence[str] = ("*.json", "*.txt")) -> Path:
    """The folder of the model `name`, with the files that match `weights`. A cached model needs no network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    patterns = [weights, *others]
    with suppress(OSError, ValueError):
        cached = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if any(cached.glob(weights)):
            return cached
    log.warning("Downloading %s; this happens once.", name)
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UnavailableError(
            f"Can't download the model {name} from Hugging Face ({cause}). "
            "Check the name and the network, or give a folder that holds the model."
        ) from error


def encoder_folder(name: str) -> Path | None:
    """The folder of an open_clip model; None for a name that only open_clip can look up."""
    return model_folder(name, "open_clip*.safetensors") if "/" in name or Path(name).is_dir() else None
