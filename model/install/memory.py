"""What a language model has read: its KV cache, and answers that pay only for what is new."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from core.orders import Floats
from model.install.choosing import Tree, grow_tree


@dataclass(frozen=True)
class Memory:
    """Never changed, so a side question leaves no trace and any thread may ask one. Inputs are (tokens, width).

    `layers` holds each layer's keys and values, (1, heads, tokens, head width).
    """

    language_model: Any
    layers: tuple[tuple[Tensor, Tensor], ...] = ()

    def __len__(self) -> int:
        return self.layers[0][0].shape[2] if self.layers else 0

    def first(self, tokens: int) -> Memory:
        """As it was when it had read so many tokens."""
        layers = tuple((keys[:, :, :tokens], values[:, :, :tokens]) for keys, values in self.layers)
        return Memory(self.language_model, layers if tokens else ())

    def embed(self, tokens: Sequence[int]) -> Tensor:
        table = self.language_model.get_input_embeddings()
        with torch.inference_mode():
            embedded: Tensor = table(torch.tensor(tokens, dtype=torch.long, device=table.weight.device))
        return embedded

    def choose(self, inputs: Tensor, candidates: Sequence[Sequence[int]]) -> tuple[Floats, Memory]:
        """The chance of each candidate as the words after `inputs`, and the memory with `inputs` read.

        These are the chances under decoding that allows only the candidates' tokens. One pass gives them all:
        the candidates' tree follows the inputs, and each of its tokens attends only to those before it.
        """
        copies = Counter(map(tuple, candidates))
        tree, count = grow_tree(list(copies)), len(inputs)
        mask, positions = self._tree_attention(count, tree)
        hidden, memory = self._forward(
            torch.cat([inputs, self.embed(tree.tokens)]),
            attention_mask=mask[None, None].to(inputs.device),
            position_ids=positions[None].to(inputs.device),
        )
        ways = [self._logits(hidden[count + fork.node], list(fork.ways)) for fork in tree.forks]
        chances = dict(zip(copies, tree.chances(ways), strict=True))
        shares = [chances[tokens] / copies[tokens] for tokens in map(tuple, candidates)]
        return np.array(shares), memory.first(len(self) + count)

    def write(self, inputs: Tensor, stops: Collection[int], temperature: float = 0.0) -> Iterator[int]:
        """Free words after `inputs`, until one of `stops`."""
        memory = self
        while True:
            hidden, memory = memory._forward(inputs)
            with torch.inference_mode():
                logits = self.language_model.get_output_embeddings()(hidden[-1])
            if temperature:
                token = int(torch.multinomial(torch.softmax(logits.double() / temperature, 0), 1))
            else:
                token = int(logits.argmax())
            if token in stops:
                return
            yield token
            inputs = self.embed([token])

    def _tree_attention(self, count: int, tree: Tree) -> tuple[Tensor, Tensor]:
        """What each of `count` inputs and then each node may see, and its position."""
        past, ancestry = len(self), torch.from_numpy(tree.ancestry())
        new = count + len(tree.tokens)
        sees = torch.ones(new, past + new, dtype=torch.bool).tril(past)
        sees[count:, past + count :] = ancestry
        return sees, past + torch.cat([torch.arange(count), count - 1 + ancestry.sum(dim=1)])

    @torch.inference_mode()
    def _logits(self, hidden: Tensor, tokens: list[int]) -> Floats:
        """Of these tokens alone: the whole vocabulary is a fifth of a small model's weights."""
        head = self.language_model.get_output_embeddings()
        logits = head.weight[tokens].float() @ hidden.float()
        return np.asarray((logits if head.bias is None else logits + head.bias[tokens]).cpu().numpy(), float)

    @torch.inference_mode()
    def _forward(self, inputs: Tensor, **attention: Tensor) -> tuple[Tensor, Memory]:
        cache = DynamicCache(self.layers)
        read = self.language_model.get_decoder()(
            inputs_embeds=inputs[None], cache=cache, use_cache=True, **attention
        )
        return read.last_hidden_state[0], Memory(self.language_model, tuple(layer[:2] for layer in cache))
