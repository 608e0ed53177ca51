"""First weights in closed form: a name is its words, and a frame is the name of the step that it shows.

The paper's model learns this from 245,000 dialogs. A library has a few thousand.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.task import Task
from model.install.aggregator import aggregate
from model.install.dialogs import step_at
from model.install.network import Network
from model.install.paths import FOLDS
from model.install.prompts import named

# A video's encoded frames, (frames, N, D), one every `Config.frame_seconds`. None if it has none.
Footage = Callable[[str], NDArray[np.floating] | None]

# Relative to the variance of a standardised embedding.
RIDGE = 0.1


@dataclass(frozen=True)
class _Video:
    task: Task
    fold: int
    frames: Tensor
    steps: list[str | None]


@torch.no_grad()
def warm_start(network: Network, footage: Footage, folds: Mapping[str, int]) -> Tensor:
    """Sets the names and the projector. Returns (FOLDS, D, text width): what each fold's videos must add to it.

    A regression knows its own videos far better than new ones, and the model would learn to trust frames too
    much. With this added, a training video gets the tokens of the regression that never saw its fold.
    """
    names = _name_embeddings(network)
    if network.config.name_tokens:
        network.names.copy_(names + _words(network).mean(dim=0))
    _standardise(network, footage, folds)
    width, rows = network.config.frame_width, {name: row for row, name in enumerate(network.vocabulary.names)}
    # The added last row is for frames that show no step.
    answers = torch.nn.functional.pad(names, (0, 0, 0, 1))
    grams, sums = names.new_zeros(FOLDS, width, width), names.new_zeros(FOLDS, width, names.shape[1])
    count = 0
    for video in _videos(network, footage, folds):
        seen = network.video_embeddings(video.frames)
        wanted = answers[[rows[named(video.task.steps[step])] if step else -1 for step in video.steps]]
        wanted = wanted[:, None].expand(-1, network.config.tokens_per_frame, -1)
        grams[video.fold] += seen.T @ seen
        sums[video.fold] += seen.T @ aggregate(wanted, network.config.aggregator, network.config.clip_frames)
        count += len(seen)
    ridge = RIDGE * max(count, 1) * torch.eye(width, device=names.device)
    whole = torch.linalg.solve(grams.sum(dim=0) + ridge, sums.sum(dim=0))
    left_out = torch.linalg.solve(grams.sum(dim=0) - grams + ridge, sums.sum(dim=0) - sums)
    # Regression shrinks: this brings the tokens back to the size of words.
    if energy := float((whole * (grams.sum(dim=0) @ whole)).sum()):
        scale = float(names.norm(dim=1).mean()) * (count / energy) ** 0.5
        network.projector.imitate(scale * whole)
        # Where the other folds know few of a fold's steps, as with one video a task, they have nothing to say.
        known = torch.tensor(_mostly_known(network, folds), device=names.device)
        return torch.as_tensor(scale * (left_out - whole) * known[:, None, None])
    return torch.zeros_like(sums)


def _words(network: Network) -> Tensor:
    words: Tensor = network.language_model.get_input_embeddings().weight.float()
    return words


def _name_embeddings(network: Network) -> Tensor:
    """Means of their words, moved apart (names share most of theirs), centred, and of the size of words."""
    words = _words(network)
    means = torch.stack(
        [words[network.vocabulary.spell(name)].mean(dim=0) for name in network.vocabulary.names]
    )
    left, strengths, right = torch.linalg.svd(means - means.mean(dim=0), full_matrices=False)
    apart = torch.nn.functional.normalize(left * strengths**0.25 @ right, dim=1)
    return torch.as_tensor(apart * (words - words.mean(dim=0)).norm(dim=1).mean())


def _standardise(network: Network, footage: Footage, folds: Mapping[str, int]) -> None:
    count, sums, squares = 0, torch.zeros(()), torch.zeros(())
    for video in _videos(network, footage, folds):
        frames = video.frames.double()
        count, sums, squares = (
            count + len(frames),
            sums + frames.sum(dim=0),
            squares + frames.square().sum(dim=0),
        )
    if count:
        variance = (squares / count - (sums / count) ** 2).mean(dim=1, keepdim=True)
        network.projector.centre.copy_(sums / count)
        network.projector.spread.copy_(torch.where(variance > 1e-12, variance, 1).sqrt())


def _mostly_known(network: Network, folds: Mapping[str, int]) -> list[bool]:
    shown: list[set[str]] = [set() for _ in range(FOLDS)]
    for video in (video for task in network.tasks.values() for video in task.demonstrations if video.spans):
        shown[folds[video.video_id]].update(video.steps)
    return [
        2 * len(own & set().union(*shown[:fold], *shown[fold + 1 :])) > len(own)
        for fold, own in enumerate(shown)
    ]


def _videos(network: Network, footage: Footage, folds: Mapping[str, int]) -> Iterator[_Video]:
    for task in network.tasks.values():
        for video in task.demonstrations:
            if video.spans and (frames := footage(video.video_id)) is not None:
                steps = [step_at(video.spans, n * network.config.frame_seconds) for n in range(len(frames))]
                yield _Video(task, folds[video.video_id], torch.as_tensor(frames), steps)
