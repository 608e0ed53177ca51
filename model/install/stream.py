"""The frames of one run in the model's KV cache, and questions about them."""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor

from model.install.memory import Memory
from model.install.network import Network


class Sight:
    """What the model has been shown up to one moment. It may be asked from any thread, and forgets the question.

    Frame tokens wait in `unread` for the next question, whose pass reads them too. Those of a clip that is
    not yet whole will change, so they are read with each question and never kept.
    """

    def __init__(self, network: Network, memory: Memory, unread: Tensor, open_clip: Tensor) -> None:
        self.network, self.held, self._open_clip = network, (memory, unread), open_clip

    def __len__(self) -> int:
        """In tokens."""
        return len(self.held[0]) + len(self.held[1]) + len(self._open_clip)

    def choose[K](self, text: str, answers: Mapping[K, str]) -> tuple[dict[K, float], Sight]:
        """The chance of each answer to `text`, and a sight in which the next words go on from `text`."""
        (memory, unread), vocabulary = self.held, self.network.vocabulary
        candidates = [[*vocabulary.encode(answer), vocabulary.end] for answer in answers.values()]
        chances, asked = memory.choose(self._inputs(memory, unread, text), candidates)
        self.held = asked.first(len(memory) + len(unread)), unread[:0]
        onward = Sight(self.network, asked, unread[:0], unread[:0])
        return dict(zip(answers, chances.tolist(), strict=True)), onward

    def write(self, text: str, temperature: float = 0.0) -> Iterator[int]:
        """The tokens of a free answer to `text`."""
        memory, unread = self.held
        return memory.write(self._inputs(memory, unread, text), [self.network.vocabulary.end], temperature)

    def _inputs(self, memory: Memory, unread: Tensor, text: str) -> Tensor:
        return torch.cat([unread, self._open_clip, memory.embed(self.network.vocabulary.encode(text))])


@torch.inference_mode()
def sight_of(network: Network, frames: Tensor | None = None) -> Sight:
    """Of encoded frames, with nothing in the cache yet."""
    memory = Memory(network.language_model)
    opening = memory.embed(network.opening())
    return Sight(network, memory, opening, opening[:0] if frames is None else network.frame_tokens(frames))


class Stream:
    """Holds at most the context that the network was trained on.

    When that is full, the older half is dropped and the rest is read afresh. Sliding the cache would be
    smoother, but what stayed would carry traces of what went, and differ from any prompt seen in training.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.frames: list[Tensor] = []
        self.sight = sight_of(network)
        self._closed = 0

    @torch.inference_mode()
    def add(self, frame: Tensor) -> None:
        """Takes the next encoded frame, `frame_seconds` after the last."""
        network, clip = self.network, self.network.config.clip_frames
        if len(self.frames) == network.config.context_frames:
            self.frames = self.frames[len(self.frames) - len(self.frames) // clip // 2 * clip :]
            self.sight, self._closed = sight_of(network), 0
        self.frames.append(frame)
        memory, unread = self.sight.held
        whole = len(self.frames) // clip * clip
        closing, still_open = self._tokens(self._closed, whole), self._tokens(whole, len(self.frames))
        self.sight, self._closed = Sight(network, memory, torch.cat([unread, closing]), still_open), whole

    def _tokens(self, start: int, end: int) -> Tensor:
        if start == end:
            return self.sight.held[1][:0]
        return self.network.frame_tokens(torch.stack(self.frames[start:end]).to(self.network.names.device))
