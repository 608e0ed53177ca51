"""Every setting, read from `STEPSIGHT_*` environment variables. docs/settings.md describes them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.places import default_library


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STEPSIGHT_", env_ignore_empty=True, frozen=True)

    library: Path = Field(default_factory=default_library)

    encoder: str | None = None
    frames_per_second: float = Field(default=1.0, gt=0, le=30)
    sentence_encoder: str = "Xenova/all-MiniLM-L6-v2"
    transcriber: str = "openai/whisper-base"
    device: str | None = None

    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    mllm: str = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
    mllm_url: str | None = None
    mllm_key: SecretStr | None = None
    mllm_timeout_seconds: float = Field(default=20.0, gt=0)

    max_runs: int = Field(default=32, ge=1)
    run_idle_seconds: float = Field(default=600.0, gt=0, le=86_400)

    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    qdrant_url: str | None = None
    qdrant_key: SecretStr | None = None

    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    url: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["info", "warning", "error"] = "info"
    shutdown_seconds: int = Field(default=8, ge=1, le=3600)

    @field_validator("api_key", "read_key", "mllm_key", mode="before")
    @classmethod
    def _trim_key(cls, value: object) -> object:
        """A key read from a file ends in a newline, which no header can carry."""
        return value.strip() or None if isinstance(value, str) else value

    @field_validator("read_key")
    @classmethod
    def _differs_from_api_key(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if key is not None and key == info.data.get("api_key"):
            raise ValueError("it equals STEPSIGHT_API_KEY, so it could write")
        return key

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _read_origins(cls, value: str | Iterable[str]) -> tuple[str, ...]:
        return tuple(map(_origin, value.replace(",", " ").split() if isinstance(value, str) else value))


def _origin(text: str) -> str:
    """As a browser writes it: in lower case, without a default port or a closing slash."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", origin, re.ASCII):
        raise ValueError(f"{text!r} is not an origin. List each one, as in https://app.example.com")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)
