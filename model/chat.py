"""A conversation with a model in this process, and its reply as it is written."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from PIL.Image import Image

from core.records import Vectors


@dataclass(frozen=True)
class Picture:
    """Opened only if it is needed. Equal pictures have the same `key`."""

    open: Callable[[], Image]
    key: bytes = b""


@dataclass(frozen=True)
class Message:
    """A part is words, a picture, or a frame's precomputed features."""

    role: Literal["system", "user", "assistant"]
    parts: Sequence[str | Picture | Vectors]


@dataclass(frozen=True)
class Conversation:
    """At a `temperature` of 0, decoding is greedy. `task` is a name, for a trained model."""

    messages: Sequence[Message]
    most_tokens: int
    temperature: float = 0.0
    task: str | None = None


@dataclass
class Reply:
    """Takes a model's tokens and passes their text to `say`, up to the first of `stops`. Set `stopped` to end it."""

    say: Callable[[str], object]
    stops: Sequence[str] = ()
    stopped: threading.Event = field(default_factory=threading.Event)
    prompt_tokens: int = 0
    tokens: list[int] = field(default_factory=list)
    _text: str = ""
    _said: int = 0

    def add(self, token: int, decode: Callable[[Sequence[int]], str]) -> None:
        self.tokens.append(token)
        text = self._text = decode(self.tokens).lstrip()
        if found := [text.index(stop) for stop in self.stops if stop in text]:
            self._text = text[: min(found)]
            self.stopped.set()
            return
        # What may yet become a stop, or a character of several tokens, is held back.
        text = text.rstrip("\ufffd")
        begun = (n for stop in self.stops for n in range(1, len(stop)) if text.endswith(stop[:n]))
        self._say_up_to(len(text) - max(begun, default=0))

    def end(self) -> None:
        self._say_up_to(len(self._text))

    def _say_up_to(self, end: int) -> None:
        if end > self._said:
            self.say(self._text[self._said : end])
            self._said = end


class Chat(Protocol):
    def answer(self, conversation: Conversation, reply: Reply) -> None:
        """Writes into `reply`, and returns when it is whole or has been stopped. One call at a time."""
