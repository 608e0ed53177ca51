"""Writes a transformers cross-encoder as a folder for `Reranker`, and checks it against the original."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from core.errors import UnavailableError
from model.hub import transformers_folder
from model.pretrained import load_pretrained
from model.reranker import NETWORK, TOKENIZER, Reranker

MAX_TOKENS = 160
# The first is traced. The others show that the trace holds at other lengths.
QUESTION, PASSAGES = "How long?", ("Bake for 20 minutes.", "切", "very long " * MAX_TOKENS)
MOST_DIFFERENCE = 1e-2


class Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, token_type_ids: Tensor | None = None) -> Any:
        kinds = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        return self.model(input_ids=input_ids, **kinds).logits


@torch.no_grad()
def export_reranker(name: str, folder: Path) -> None:
    source = transformers_folder(name)
    network = Logits(load_pretrained(AutoModelForSequenceClassification, source, torch.device("cpu"))).eval()
    tokenizer: Any = AutoTokenizer.from_pretrained(source)
    options = {"max_length": MAX_TOKENS, "truncation": True, "return_attention_mask": False}
    pairs = [dict(tokenizer([QUESTION], [passage], return_tensors="pt", **options)) for passage in PASSAGES]
    tokenizer.backend_tokenizer.enable_truncation(MAX_TOKENS)
    (folder / TOKENIZER).write_text(tokenizer.backend_tokenizer.to_str(), "utf-8")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(pairs[0].values()),
            str(folder / NETWORK),
            input_names=list(pairs[0]),
            dynamic_axes={key: {1: "tokens"} for key in pairs[0]},
            dynamo=False,
        )
    for pair, score in zip(pairs, Reranker(folder).scores(QUESTION, PASSAGES), strict=True):
        if abs(float(network(**pair)[0, 0]) - score) > MOST_DIFFERENCE:
            raise UnavailableError(f"The reranker {name} gives other scores in ONNX Runtime. Choose another.")
