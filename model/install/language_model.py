"""The causal language model: frozen, with LoRA on every linear layer of its blocks."""

from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from model.device import fast_dtype
from model.hub import transformers_folder
from model.install.config import Config
from model.pretrained import load_pretrained


def frozen_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it. fp16 would need its loss scaled."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if fast_dtype(device) == torch.bfloat16 else torch.float32


def load_language_model(name: str, device: torch.device) -> tuple[Any, Any]:
    """The pretrained model and its tokenizer."""
    folder = transformers_folder(name)
    model = load_pretrained(AutoModelForCausalLM, folder, device, frozen_dtype(device))
    return model, AutoTokenizer.from_pretrained(folder)


def with_lora(model: Any, config: Config) -> Any:
    lora = LoraConfig(r=config.lora_rank, lora_alpha=config.lora_alpha, target_modules="all-linear")
    return get_peft_model(model, lora)
