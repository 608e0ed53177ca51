"""Every setting, read from `STEPSIGHT_*` environment variables. docs/settings.md describes them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, field_validator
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
    log_format: Literal["text", "json"] | None = None

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_list(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value
