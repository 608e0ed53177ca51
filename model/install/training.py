"""The training loop, on accelerate: under a launcher, the processes share each batch."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn

from model.install.config import Config, Schedule
from model.install.dialogs import make_dialogs
from model.install.network import Network, build_network
from model.install.packing import Pack, Packed, in_passes, lay_out, make_packs
from model.install.paths import Paths
from model.install.resuming import Position, fingerprint, progress_bytes, resume
from model.install.warm_start import Footage, warm_start

# Progress is saved this often, unless that would take more than this share of the time: `paper`'s is 4 GB.
SAVE_SECONDS, SAVE_SHARE = 30.0, 0.05
# A GPU idles on a single short pack, so there packs are joined up to this length. To make room for that, a
# block's activations are worked out again in the backward pass. A CPU gains by neither.
PASS_TOKENS = {"cuda": 3072}
WARM_UP_SHARE = 0.04
# A process may wait this long for another that is still encoding its videos.
PATIENCE = timedelta(days=1)


@dataclass(frozen=True)
class Lessons:
    """What is learned from. `filmed` tells, without loading them, whether `footage` has a video's frames."""

    paths: Paths
    footage: Footage
    filmed: Callable[[str], bool]


@dataclass(frozen=True)
class Report:
    """After a step. `loss` is its mean over answer tokens, and `done` the share of the whole training."""

    position: Position
    done: float
    loss: float


def launch(device: torch.device) -> Any:
    """Joins the launcher's other processes, if there are any."""
    waiting = InitProcessGroupKwargs(timeout=PATIENCE)
    # Left to accelerate, which takes any backend named here to mean that there are other processes.
    waiting.backend = None
    return Accelerator(cpu=device.type == "cpu", kwargs_handlers=[waiting])


class Objective(nn.Module):
    """Eq. 6: -log p(A | V, Q, G), summed over the answers' tokens and no others."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, packed: Packed) -> Tensor:
        return nn.functional.cross_entropy(self.logits(packed), packed.targets, reduction="sum")

    def logits(self, packed: Packed) -> Tensor:
        network, dtype = self.network, self.network.language_model.dtype
        frame_tokens = network.projector(packed.video) + packed.shift
        half = torch.autocast(packed.tokens.device.type, dtype, enabled=dtype != torch.float32)
        # peft would widen each layer's input for LoRA, only for autocast to narrow it again.
        with half, disable_input_dtype_casting(network):
            inputs = network.embed(packed.tokens).index_put((packed.slots,), frame_tokens.to(dtype))
            return network.logits(inputs, packed.sees, packed.sees.sum(dim=1) - 1, packed.wanted)


class Trainer:
    """Begins where the file `progress` left off, if that is of the same library and settings."""

    def __init__(
        self, accelerator: Any, config: Config, schedule: Schedule, lessons: Lessons, progress: Path
    ) -> None:
        self._accelerator, self._schedule, self._lessons = accelerator, schedule, lessons
        torch.manual_seed(schedule.seed)
        network = self.network = build_network(config, list(lessons.paths.tasks.values()), accelerator.device)
        self._pass_tokens = PASS_TOKENS.get(accelerator.device.type, 0)
        if self._pass_tokens:
            network.language_model.activation_checkpointing_enable({"use_reentrant": False})
        self._corrections = warm_start(network, lessons.footage, lessons.paths.folds)
        adapters = [weight for weight in network.language_model.parameters() if weight.requires_grad]
        self._rates = (schedule.learning_rate, schedule.projector_rate)
        groups = [{"params": [*adapters, network.names]}, {"params": list(network.projector.parameters())}]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
        self._fingerprint = fingerprint(network, schedule, filter(lessons.filmed, lessons.paths.folds))
        self.position = resume(progress, self._fingerprint, network, self._optimizer)
        self._objective = accelerator.prepare(Objective(network.train()))

    def train(self, save: Callable[[bytes], None]) -> Iterator[Report]:
        """The first process passes `save` the contents of `progress`, after a first step and then now and again."""
        schedule, processes, save_due = self._schedule, self._accelerator.num_processes, -math.inf
        size, packs_of = processes * math.ceil(schedule.batch / processes), lru_cache(1)(self._packs)
        epochs = max(schedule.epochs, math.ceil(schedule.least_steps * schedule.batch / len(packs_of(0))))
        for epoch in range(self.position.epoch, epochs):
            packs = packs_of(epoch)
            for first in range(self.position.packs if epoch == self.position.epoch else 0, len(packs), size):
                done = (epoch + min((first + size) / len(packs), 1)) / epochs
                middle = (done + (epoch + first / len(packs)) / epochs) / 2
                loss, tokens = self._step([packs[(first + n) % len(packs)] for n in range(size)], middle)
                self.position = Position(
                    epoch=epoch,
                    packs=first + size,
                    steps=self.position.steps + 1,
                    tokens=self.position.tokens + tokens,
                )
                if self._accelerator.is_main_process and (began := time.monotonic()) >= save_due:
                    save(progress_bytes(self._fingerprint, self.position, self.network, self._optimizer))
                    save_due = began + max(SAVE_SECONDS, (time.monotonic() - began) / SAVE_SHARE)
                yield Report(self.position, done, loss)

    def _packs(self, epoch: int) -> list[Pack]:
        """Every process, and a resumed run, draws the same."""
        seed, config = f"{self._schedule.seed} {epoch}", self.network.config
        dialogs = make_dialogs(self._lessons.paths, self._lessons.filmed, config.graph, seed)
        return make_packs(dialogs, config, self._schedule.pack_turns, Random(seed))

    def _lay_out(self, pack: Pack) -> Packed:
        frames, fold = self._lessons.footage(pack.video_id), self._lessons.paths.folds[pack.video_id]
        seen = torch.as_tensor([] if frames is None else frames)
        return lay_out(self.network, pack, seen, self._corrections[fold])

    def _step(self, batch: list[Pack], done: float) -> tuple[float, int]:
        """The mean loss and the tokens read. The rate warms up, then falls in a line to 0."""
        accelerator = self._accelerator
        own = batch[accelerator.process_index :: accelerator.num_processes]
        passes = in_passes(map(self._lay_out, own), self._pass_tokens)
        # The processes' gradients are averaged, and every turn is to count the same.
        weight = accelerator.num_processes / sum(len(pack.turns) for pack in batch)
        totals = torch.zeros(3, device=accelerator.device)
        for packed in passes:
            with nullcontext() if packed is passes[-1] else accelerator.no_sync(self._objective):
                loss = self._objective(packed)
                accelerator.backward(loss * weight)
            totals += totals.new_tensor([loss.item(), int((packed.targets >= 0).sum()), len(packed.tokens)])
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(done / WARM_UP_SHARE, (1 - done) / (1 - WARM_UP_SHARE))
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        loss, answers, tokens = accelerator.reduce(totals, "sum").tolist()
        return loss / answers, int(tokens)
