"""InsTALL's real architecture at a size that builds and trains in a moment. Nothing is downloaded."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from benchmarks.speed import untrained
from model.install.checkpoint import checkpoint_bytes
from model.install.config import PRESETS, for_features
from model.install.network import build_network
from model.install.prompts import OPENING, QUESTIONS, asking

WIDTH = 48
CPU = torch.device("cpu")


def write_language_model(folder):
    words = Tokenizer(models.BPE())
    words.pre_tokenizer, words.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    said = " starting doing done then after first None Yes No Should please instead wrong order"
    words.train_from_iterator([OPENING, said, *map(asking, QUESTIONS.values())], trainer)
    PreTrainedTokenizerFast(tokenizer_object=words, bos_token="<s>", eos_token="</s>").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "vocab_size": words.get_vocab_size()}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = LlamaConfig(**sizes, **layers, tie_word_embeddings=True, initializer_range=0.1)
    LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def write_encoder(folder):
    config = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 24, "patch_size": 4, "width": WIDTH, "head_width": 16, "layers": 1},
        "text_cfg": {"context_length": 8, "vocab_size": 49408, "width": 8, "heads": 1, "layers": 1},
    }
    torch.manual_seed(0)
    return untrained.write_encoder(folder, config, "cpu")


def tiny_config(folder, features=None, **changes):
    """For pixels, or for precomputed features of width `features`."""
    config = PRESETS["small"].config.model_copy(
        update={"language_model": write_language_model(folder / "lm")}
    )
    if features:
        return for_features(config, features).model_copy(update=changes)
    return config.model_copy(
        update={"encoder": write_encoder(folder / "clip"), "frame_width": WIDTH} | changes
    )


def write_checkpoint(path, config, tasks):
    """Random weights: it answers, but knows nothing."""
    network = build_network(config, tasks, CPU)
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in filter(lambda weight: weight.requires_grad, network.parameters()):
            weight.normal_(std=0.1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(checkpoint_bytes(network))
    return path
