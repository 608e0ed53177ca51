"""Speech to timed text, with Whisper."""

import threading
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from core.records import Utterance
from model.device import fast_dtype
from model.pretrained import load_pretrained
from model.voice import SAMPLE_RATE, Passage

SECONDS_PER_TIMESTAMP = 0.02
# Fast speech in a script that takes several tokens a letter stays under this.
TOKENS_PER_SECOND, SPARE_TOKENS = 15, 16
# Text that compresses better than this is the decoder stuck in a loop (Radford et al. 2022).
LOOP_COMPRESSION = 2.4


class Transcriber:
    def __init__(self, folder: Path, device: torch.device) -> None:
        processor: Any = WhisperProcessor.from_pretrained(folder)
        self._features, self._tokenizer = processor.feature_extractor, processor.tokenizer
        self._model = load_pretrained(WhisperForConditionalGeneration, folder, device, fast_dtype(device))
        self._first_timestamp: int = self._model.generation_config.no_timestamps_token_id + 1
        self._in_use = threading.Lock()

    def transcribe(self, passages: Sequence[Passage]) -> list[Utterance]:
        """The passages are taken to be in one language, since a short one alone often seems another."""
        sound = [passage.samples for passage in passages]
        features = self._features(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        longest = max(passage.seconds for passage in passages)
        with self._in_use, torch.inference_mode():
            heard = self._model.get_encoder()(features.to(self._model.device, self._model.dtype))
            rows = self._model.generate(
                encoder_outputs=heard,
                return_timestamps=True,
                force_unique_generate_call=True,
                max_length=SPARE_TOKENS + round(TOKENS_PER_SECOND * longest),
                **self._language(heard, passages),
            )
        return [
            utterance
            for passage, tokens in zip(passages, rows.tolist(), strict=True)
            for utterance in self._utterances(passage, tokens)
        ]

    def _language(self, heard: Any, passages: Sequence[Passage]) -> dict[str, str]:
        if not self._model.generation_config.is_multilingual:
            return {}
        votes: Counter[int] = Counter()
        languages = self._model.detect_language(encoder_outputs=heard).tolist()
        for language, passage in zip(languages, passages, strict=True):
            votes[language] += len(passage.samples)
        return {"language": self._tokenizer.decode(votes.most_common(1)[0][0]), "task": "transcribe"}

    def _utterances(self, passage: Passage, tokens: list[int]) -> Iterator[Utterance]:
        """`tokens` run: start time, text, end time, start time, text, ... The last end may be missing."""
        start, text = 0.0, ""
        closing = self._first_timestamp + round(passage.seconds / SECONDS_PER_TIMESTAMP)
        for timed, group in groupby([*tokens, closing], lambda token: token >= self._first_timestamp):
            if not timed:
                text = self._tokenizer.decode(list(group), skip_special_tokens=True).strip()
                continue
            times = [(min(t, closing) - self._first_timestamp) * SECONDS_PER_TIMESTAMP for t in group]
            if text and len(text.encode()) < LOOP_COMPRESSION * len(zlib.compress(text.encode())):
                yield Utterance(
                    start_seconds=passage.start_seconds + start,
                    end_seconds=passage.start_seconds + max(times[0], start),
                    text=text,
                )
            start = times[-1]
