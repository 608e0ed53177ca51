"""Published architectures with random weights, as folders that Stepsight loads. They cost what real ones do."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import open_clip
import torch
from safetensors.torch import save_model
from tokenizers.implementations.byte_level_bpe import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, MistralConfig, PreTrainedTokenizerFast

MISTRAL_7B: dict[str, Any] = {
    "vocab_size": 32_000,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "sliding_window": None,
}


def write_encoder(folder: Path, config: dict[str, Any], device: str) -> str:
    """`config` is open_clip's."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    with torch.device(device):
        save_model(open_clip.CLIP(**config), str(folder / "open_clip_model.safetensors"))
    return str(folder)


def write_mistral(folder: Path, texts: Iterable[str], device: str) -> str:
    """Its tokenizer is learned from `texts`, and has a token for each of their words, numbers and marks."""
    words, marks = ByteLevelBPETokenizer(), {"bos_token": "<s>", "eos_token": "</s>"}
    words.train_from_iterator(iter(texts), special_tokens=[*marks.values()], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=words._tokenizer, **marks).save_pretrained(folder)  # type: ignore[no-untyped-call]
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(MistralConfig(**MISTRAL_7B), dtype=torch.bfloat16)  # type: ignore[no-untyped-call]
    model.save_pretrained(folder)
    return str(folder)
