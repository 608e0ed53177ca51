"""The disk and the models. No model is loaded or downloaded."""

import os
from collections.abc import Iterator
from pathlib import Path

import httpx2
from safetensors import safe_open

from core.encoders import CPU_DEFAULT, PRECOMPUTED, canonical_encoder
from core.settings import Settings
from services.doctor.findings import Check, Finding, checked, fault, some, warning
from store.library import Manifest
from store.room import RESERVE_BYTES, free_bytes

# About what the default models' downloads, or an hour of uploaded video, take.
LOW_BYTES = 2 << 30
MLLM_SECONDS = 5


def check_disk(folder: Path) -> Check:
    free, findings = free_bytes(folder), []
    remedy = "Free some space, or move the library to a larger disk."
    if free < RESERVE_BYTES:
        findings.append(fault("The library's disk is full, so nothing can be added.", remedy))
    elif free < LOW_BYTES:
        findings.append(warning("The library's disk is nearly full.", remedy))
    if folder.exists() and not os.access(folder, os.W_OK):
        findings.append(
            fault("The library's folder can't be written to.", "Check its owner and how it is mounted.")
        )
    return checked("disk", f"{free / 1e9:,.1f} GB free" if free > 1e9 else f"{free >> 20} MB free", findings)


def check_models(settings: Settings, manifest: Manifest | None) -> Check:
    encoder = (manifest and manifest.encoder) or canonical_encoder(settings.encoder or CPU_DEFAULT)
    wanted = {
        "frame encoder": encoder,
        "sentence encoder": (manifest or settings).sentence_encoder,
        "transcriber": settings.transcriber,
        "reranker": settings.reranker,
    }
    if not settings.mllm_url:
        wanted["MLLM"] = settings.mllm
    # A name without a slash is no folder and no repository: open_clip keeps those weights itself.
    used = {role: name for role, name in wanted.items() if name.lower() not in (PRECOMPUTED, "off")}
    findings = [found for role, name in used.items() if "/" in name for found in _weights(role, name)]
    if settings.mllm_url:
        findings += _remote_mllm(settings, settings.mllm_url)
    return checked("models", ", ".join([*used, *["MLLM server"] * bool(settings.mllm_url)]), findings)


def _weights(role: str, name: str) -> Iterator[Finding]:
    from huggingface_hub import snapshot_download

    is_folder = Path(name).is_absolute() or Path(name).is_dir()
    try:
        folder = Path(
            name if is_folder else snapshot_download(name, allow_patterns=[], local_files_only=True)
        )
        files = [path for kind in ("safetensors", "onnx") for path in folder.rglob(f"*.{kind}")]
    except OSError, ValueError:
        files = []
    if is_folder and not files:
        yield fault(f"The {role} has no weights in {name}.", "Put the model back, or name another.")
    elif not files:
        yield warning(
            f"The {role}, {name}, is not on this machine yet.",
            "It is downloaded when first needed. Without a network, name a folder that holds it.",
        )
    for path in files:
        if not is_whole_model(path):
            yield fault(
                f"The {role}'s {path.name} is damaged.",
                "Copy the model again." if is_folder else f"Delete {path.resolve()}; it is downloaded again.",
            )


def is_whole_model(path: Path) -> bool:
    try:
        if path.suffix == ".onnx":
            import onnx

            return bool(onnx.load(path, load_external_data=False).graph.node)
        # Its header states the file's length.
        with safe_open(path, "numpy"):
            return True
    except Exception:  # OSError, and an error of its own from each of protobuf and safetensors.
        return False


def _remote_mllm(settings: Settings, url: str) -> Iterator[Finding]:
    key = settings.mllm_key.get_secret_value() if settings.mllm_key else "none"
    try:
        headers = {"Authorization": f"Bearer {key}"}
        response = httpx2.get(f"{url.rstrip('/')}/models", headers=headers, timeout=MLLM_SECONDS)
        served = [model["id"] for model in response.raise_for_status().json()["data"]]
    except httpx2.HTTPStatusError as error:
        yield fault(
            f"The MLLM server answered {error.response.status_code}.",
            "Check STEPSIGHT_MLLM_URL, which usually ends in /v1, and STEPSIGHT_MLLM_KEY.",
        )
    except httpx2.HTTPError, httpx2.InvalidURL:
        yield fault("The MLLM can't be reached.", "Check that it runs at STEPSIGHT_MLLM_URL.")
    except ValueError, KeyError, TypeError:
        yield fault("What answers at STEPSIGHT_MLLM_URL is no OpenAI-compatible server.", "Check the URL.")
    else:
        # Some servers answer for any name, and Ollama lists a model with its tag.
        if not {settings.mllm, f"{settings.mllm}:latest"} & set(served):
            yield warning(
                f"The MLLM server does not list {settings.mllm}.",
                f"Set STEPSIGHT_MLLM to one of its models: {some(served)}.",
            )
