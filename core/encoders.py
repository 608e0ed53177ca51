"""The names by which a frame encoder can be chosen."""

from pathlib import Path

PRECOMPUTED = "precomputed"
CPU_DEFAULT = "siglip-b16"
GPU_DEFAULT = "clip-h14"
PRESETS = {
    "siglip-b16": "timm/ViT-B-16-SigLIP",
    "siglip2-b16": "timm/ViT-B-16-SigLIP2",
    "clip-b16": "timm/vit_base_patch16_clip_224.openai",
    "clip-l14": "timm/vit_large_patch14_clip_224.openai",
    "clip-h14": "laion/CLIP-ViT-H-14-laion2B-s32B-b79K",
}


def canonical_encoder(name: str) -> str:
    """One spelling for each encoder, so that a library can tell whether it is being given another."""
    if name.lower() == PRECOMPUTED:
        return PRECOMPUTED
    return PRESETS.get(name.lower(), str(Path(name)) if Path(name).is_absolute() else name)
