"""Many turns in one pass. They are laid out as a tree, so what they begin with in common is read once.

Each token attends only to its ancestors and stands at its depth, so a turn gives what it would give alone.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

import torch
from torch import Tensor

from model.install.choosing import ROOT, Tree
from model.install.config import Config
from model.install.dialogs import Dialog, Turn
from model.install.network import Network
from model.install.prompts import Kind

# The share of each kind that an epoch draws: these are long, or repeat what others teach.
SHARES: dict[Kind, float] = {"tr": 0.25, "pp": 0.5, "pp+": 0.5, "negative": 0.2, "choice": 0.2}
# A pack's first question sees at least this much, where the video has it.
LEAD_SECONDS = 40.0
# The CPU's matrix kernels are compiled anew for each new shape, so lengths are rounded up to a few.
ROUND_TO = 16


@dataclass(frozen=True)
class Pack:
    """Turns of one video, in time order, that see its frames from number `first` on."""

    video_id: str
    first: int
    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Packed:
    """`video` (frame tokens, D) is projected, and goes with `shift` added to the places `slots`.

    `targets` follow the places `wanted`; -100 is padding.
    """

    tokens: Tensor
    video: Tensor
    shift: Tensor
    slots: Tensor
    sees: Tensor
    wanted: Tensor
    targets: Tensor


def frames_before(seconds: float, config: Config) -> int:
    return max(math.ceil(seconds / config.frame_seconds), 1)


def make_packs(dialogs: Iterable[Dialog], config: Config, size: int, draw: Random) -> list[Pack]:
    """One epoch's packs of at most `size` turns, shuffled."""
    packs = []
    for video, own in groupby(dialogs, lambda dialog: dialog.video_id):
        turns = [turn for d in own if draw.random() < SHARES.get(d.kind, 1) for turn in d.turns]
        told = [turn for turn in turns if turn.seconds is None]
        packs += [Pack(video, 0, part) for part in _parts(told, size)]
        seen = sorted(
            (turn for turn in turns if turn.seconds is not None), key=lambda turn: turn.seconds or 0
        )
        for part in _parts(seen, size):
            packs += _within_context(video, part, config, draw)
    draw.shuffle(packs)
    return packs


def _parts(turns: Sequence[Turn], size: int) -> Iterator[tuple[Turn, ...]]:
    count = math.ceil(len(turns) / size)
    return (tuple(turns[n * len(turns) // count : (n + 1) * len(turns) // count]) for n in range(count))


def _within_context(video: str, turns: tuple[Turn, ...], config: Config, draw: Random) -> list[Pack]:
    """Packs begin at random, as the context of a run does once it has dropped its oldest frames."""
    first, last = (frames_before(turn.seconds or 0, config) for turn in (turns[0], turns[-1]))
    earliest = max(last - config.context_frames, 0)
    latest = max(first - min(frames_before(LEAD_SECONDS, config), config.context_frames), 0)
    if earliest <= latest:
        return [Pack(video, draw.randint(earliest, latest), turns)]
    halves = turns[: len(turns) // 2], turns[len(turns) // 2 :]
    return [pack for half in halves for pack in _within_context(video, half, config, draw)]


def lay_out(network: Network, pack: Pack, frames: Tensor, correction: Tensor) -> Packed:
    """`frames` are the whole video's, and `correction` is its fold's (warm_start.py)."""
    config, vocabulary = network.config, network.vocabulary
    tree, nodes = Tree(len(pack.turns)), dict[tuple[int, Hashable], int]()
    video, slots, wanted, targets = [network.video_embeddings(frames[:0])], [], [], []

    def add(node: int, token: int) -> int:
        tree.tokens.append(token)
        tree.parents.append(node)
        return len(tree.tokens) - 1

    def say(node: int, tokens: Iterable[int]) -> int:
        for token in tokens:
            node = (
                nodes[node, token]
                if (node, token) in nodes
                else nodes.setdefault((node, token), add(node, token))
            )
        return node

    def show(parent: int, start: int, end: int) -> int:
        if (parent, (start, end)) not in nodes:
            video.append(network.video_embeddings(frames[start:end]))
            node = parent
            for _ in video[-1]:
                slots.append(node := add(node, vocabulary.end))
            nodes[parent, (start, end)] = node
        return nodes[parent, (start, end)]

    for turn in pack.turns:
        node = say(ROOT, network.opening())
        end = 0 if turn.seconds is None else min(frames_before(turn.seconds, config), len(frames))
        for start in range(pack.first, end, config.clip_frames):
            node = show(node, start, min(start + config.clip_frames, end))
        node = say(node, vocabulary.encode(turn.context + turn.question))
        for token in vocabulary.encode(turn.answer):
            wanted.append(node)
            targets.append(token)
            node = say(node, [token])
        wanted.append(node)
        targets.append(vocabulary.end)
    for _ in range(-len(tree.tokens) % ROUND_TO):
        add(ROOT, vocabulary.end)
    spare, device, seen = -len(wanted) % ROUND_TO, network.names.device, torch.cat(video)
    return Packed(
        torch.tensor(tree.tokens, device=device),
        seen,
        seen @ correction,
        torch.tensor(slots, dtype=torch.long, device=device),
        torch.from_numpy(tree.ancestry()).to(device),
        torch.tensor(wanted + [0] * spare, device=device),
        torch.tensor(targets + [-100] * spare, device=device),
    )


def in_passes(packs: Iterable[Packed], most_tokens: int) -> list[Packed]:
    """Neighbours are joined while they fit. One that is longer by itself stays whole."""
    passes: list[Packed] = []
    for pack in packs:
        fits = passes and len(passes[-1].tokens) + len(pack.tokens) <= most_tokens
        passes.append(_joined(passes.pop(), pack) if fits else pack)
    return passes


def _joined(first: Packed, second: Packed) -> Packed:
    """Two trees side by side: neither sees the other."""
    return Packed(
        torch.cat([first.tokens, second.tokens]),
        torch.cat([first.video, second.video]),
        torch.cat([first.shift, second.shift]),
        torch.cat([first.slots, second.slots + len(first.tokens)]),
        torch.block_diag(first.sees, second.sees),  # type: ignore[no-untyped-call]
        torch.cat([first.wanted, second.wanted + len(first.tokens)]),
        torch.cat([first.targets, second.targets]),
    )
