"""An unfinished training as one safetensors file: the weights, the optimiser's moments and the position."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch.optim import Optimizer

from core.names import short_hash
from core.records import Record
from model.install.checkpoint import VERSION
from model.install.config import Schedule
from model.install.network import Network


class Position(Record):
    """`packs` of `epoch` are done. `steps` and `tokens` count from the beginning."""

    epoch: int = 0
    packs: int = 0
    steps: int = 0
    tokens: int = 0


def fingerprint(network: Network, schedule: Schedule, filmed: Iterable[str]) -> str:
    return short_hash(VERSION, repr(network.config), repr(schedule), repr(network.tasks), *filmed)


def progress_bytes(fingerprint: str, position: Position, network: Network, optimizer: Optimizer) -> bytes:
    moments = {
        f"optimizer/{number}/{name}": moment
        for number, state in optimizer.state_dict()["state"].items()
        for name, moment in state.items()
    }
    tensors = {name: tensor.detach().cpu() for name, tensor in (network.learned() | moments).items()}
    return safetensors.torch.save(
        tensors, {"fingerprint": fingerprint, "position": position.model_dump_json()}
    )


def resume(path: Path, fingerprint: str, network: Network, optimizer: Optimizer) -> Position:
    """Loads the file if it is of this training. One that is missing, damaged or another's counts as none."""
    metadata: dict[str, str] = {}
    with suppress(FileNotFoundError, SafetensorError), safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("fingerprint") != fingerprint:
        return Position()
    tensors, state = safetensors.torch.load_file(path), optimizer.state_dict()
    for key in [key for key in tensors if key.startswith("optimizer/")]:
        _, number, name = key.split("/")
        state["state"].setdefault(int(number), {})[name] = tensors.pop(key).clone()
    network.load_state_dict(tensors, strict=False)
    optimizer.load_state_dict(state)
    return Position.model_validate_json(metadata["position"])
