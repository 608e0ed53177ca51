"""Text to tokens and back, where the name of a graph's node may be a token of its own."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from model.install.prompts import named

REMEMBERED_TEXTS = 4096


class Vocabulary:
    """`names` are those of the steps and tasks. With `first` given, they are the tokens from that id on."""

    def __init__(self, tokenizer: Any, names: Iterable[str], first: int | None) -> None:
        self.tokenizer = tokenizer
        self.names = sorted(set(map(named, names)))
        self.start: int = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.end: int = tokenizer.eos_token_id
        self._ids = {} if first is None else {name: first + at for at, name in enumerate(self.names)}
        self._names = {token: name for name, token in self._ids.items()}
        self.spell = lru_cache(REMEMBERED_TEXTS)(self._spell)

    def encode(self, text: str) -> list[int]:
        """A name gets the same tokens wherever it stands. No text can spell a special token."""
        pieces = filter(None, re.split(r'( "[^"]*")', text))
        return [
            t for piece in pieces for t in ([self._ids[piece]] if piece in self._ids else self.spell(piece))
        ]

    def decode(self, tokens: Sequence[int]) -> str:
        return "".join(
            "".join(self._names[token] for token in run) if are_names else self.tokenizer.decode(list(run))
            for are_names, run in groupby(tokens, self._names.__contains__)
        )

    def _spell(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))
