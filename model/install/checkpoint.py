"""A trained network's one file: safetensors, with the settings needed to load it in the header."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open

from core.errors import NotFoundError, UnavailableError
from core.records import Record
from core.task import Task
from model.install.config import Config

if TYPE_CHECKING:
    import torch

    from model.install.network import Network

# Rises when the prompts or the network change.
VERSION = "1"


class Header(Record):
    """`tasks` let a checkpoint keep to its graphs without the library."""

    config: Config
    tasks: tuple[Task, ...]


def checkpoint_in(library: Path) -> Path:
    return library / "models" / "mllm.safetensors"


def checkpoint_bytes(network: Network) -> bytes:
    import safetensors.torch

    # The graphs need the videos' steps, but not which videos those were.
    tasks = [
        replace(t, demonstrations=tuple(replace(d, video_id=str(n)) for n, d in enumerate(t.demonstrations)))
        for t in network.tasks.values()
    ]
    header = Header(config=network.config, tasks=tuple(tasks))
    weights = {name: weight.detach().cpu().contiguous() for name, weight in network.learned().items()}
    return safetensors.torch.save(weights, {"version": VERSION, "header": header.model_dump_json()})


def read_header(path: Path) -> Header:
    """Needs no torch."""
    if not path.is_file():
        raise NotFoundError(f"There is no trained model at {path}. `stepsight train mllm` makes one.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        if metadata.get("version") == VERSION:
            return Header.model_validate_json(metadata["header"])
    except (SafetensorError, KeyError, ValueError) as error:
        raise _unusable(path) from error
    raise _unusable(path)


def load_checkpoint(path: Path, device: torch.device) -> Network:
    """Ready to answer: see `Network.settle`."""
    from safetensors.torch import load_file

    from model.install.network import build_network

    header = read_header(path)
    network, weights = build_network(header.config, header.tasks, device), load_file(path)
    if {n: w.shape for n, w in weights.items()} != {n: w.shape for n, w in network.learned().items()}:
        raise _unusable(path)
    network.load_state_dict(weights, strict=False)
    network.settle()
    return network


def _unusable(path: Path) -> UnavailableError:
    return UnavailableError(
        f"{path.name} is damaged, or no model that this Stepsight trained. Run `stepsight train mllm` again."
    )
