"""InsTALL's Figure 2: encoded frames → temporal aggregator → MLP → a language model, beside graph and words."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from core.task import Task
from model.install.aggregator import aggregate
from model.install.config import Config
from model.install.language_model import load_language_model, with_lora
from model.install.projector import Projector
from model.install.prompts import OPENING
from model.install.vocabulary import Vocabulary


class Network(nn.Module):
    """The image encoder is frozen and stays outside (encoder.py), so that a frame is encoded only once.

    `tasks` are the graphs that it learns from. `names` holds the embeddings of their name tokens, which the
    language model both reads and writes.
    """

    def __init__(self, config: Config, tasks: Sequence[Task], language_model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.config, self.tasks = config, {task.id: task for task in tasks}
        words = language_model.get_input_embeddings().weight
        self._words, width = words.shape
        names = [name for task in tasks for name in (task.name, *task.steps.values())]
        self.vocabulary = Vocabulary(tokenizer, names, self._words if config.name_tokens else None)
        self.projector = Projector(config.tokens_per_frame, config.frame_width, width)
        self.names = nn.Parameter(torch.zeros(len(self.vocabulary.names) * config.name_tokens, width))
        self.language_model = with_lora(language_model, config)
        self.to(words.device)

    def opening(self) -> list[int]:
        return [self.vocabulary.start, *self.vocabulary.encode(OPENING)]

    def video_embeddings(self, frames: Tensor) -> Tensor:
        """(frames, N, D), beginning with a clip, to (tokens, D). Features may come as (frames, D)."""
        standard = self.projector.standardise(frames.reshape(-1, *self.projector.centre.shape))
        return aggregate(standard, self.config.aggregator, self.config.clip_frames)

    def frame_tokens(self, frames: Tensor) -> Tensor:
        """(tokens, text width), to be interleaved with `embed`'s."""
        tokens: Tensor = self.projector(self.video_embeddings(frames))
        return tokens.to(self.language_model.dtype)

    def embed(self, tokens: Tensor) -> Tensor:
        is_name = tokens >= self._words
        embedded: Tensor = self.language_model.get_input_embeddings()(tokens.masked_fill(is_name, 0))
        return embedded.index_put((is_name,), self.names[tokens[is_name] - self._words].to(embedded.dtype))

    def logits(self, inputs: Tensor, sees: Tensor, positions: Tensor, wanted: Tensor) -> Tensor:
        """(len(wanted), vocabulary): what follows each wanted input. Input a attends to b where `sees[a, b]`."""
        decoder, head = self.language_model.get_decoder(), self.language_model.get_output_embeddings()
        read = decoder(
            inputs_embeds=inputs[None],
            attention_mask=sees[None, None],
            position_ids=positions[None],
            use_cache=False,
        )
        hidden = read.last_hidden_state[0, wanted]
        with torch.autocast(hidden.device.type, enabled=False):
            of_names = hidden.float() @ self.names.T
        return torch.cat([head(hidden)[:, : self._words].float(), of_names], dim=1)

    def learned(self) -> dict[str, Tensor]:
        """All that differs from the pretrained language model."""
        weights = {name: weight for name, weight in self.named_parameters() if weight.requires_grad}
        return weights | dict(self.projector.named_buffers("projector"))

    @torch.no_grad()
    def settle(self) -> None:
        """Ends training: `language_model` becomes a plain one, with LoRA and the names in its own weights."""
        model = self.language_model = self.language_model.merge_and_unload()
        model.resize_token_embeddings(self._words + len(self.names), mean_resizing=False)
        for table in (model.get_input_embeddings(), model.get_output_embeddings()):
            table.weight[self._words :] = self.names
        self.eval().requires_grad_(False)


def build_network(config: Config, tasks: Sequence[Task], device: torch.device) -> Network:
    return Network(config, tasks, *load_language_model(config.language_model, device))
