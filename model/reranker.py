"""A cross-encoder: reads a question and a passage together, and says how well the passage answers."""

import threading
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from model.pretrained import load_pretrained

MAX_TOKENS = 160
BATCH_SIZE = 8


class Reranker:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = load_pretrained(AutoModelForSequenceClassification, folder, device)
        self._device = device
        # A fast tokenizer can't be used by two threads at once.
        self._lock = threading.Lock()

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """Logits, from about -11 for unrelated to about 10."""
        scores = [0.0] * len(passages)
        by_length = sorted(range(len(passages)), key=lambda index: len(passages[index]))
        for first in range(0, len(passages), BATCH_SIZE):
            batch = by_length[first : first + BATCH_SIZE]
            with self._lock, torch.inference_mode():
                tokens = self._tokenizer(
                    [question] * len(batch),
                    [passages[index] for index in batch],
                    padding=True,
                    truncation=True,
                    max_length=MAX_TOKENS,
                    return_tensors="pt",
                )
                logits = self._model(**tokens.to(self._device)).logits[:, 0].tolist()
            for index, logit in zip(batch, logits, strict=True):
                scores[index] = logit
        return scores
