"""The request of a chat completion, as far as these models can honour it."""

import base64
import hashlib
from itertools import groupby
from typing import Annotated, Literal

import numpy as np
from PIL.Image import Image
from pydantic import BaseModel, BeforeValidator, Field

from core.errors import BadInputError
from core.limits import MAX_FRAME_BYTES, Features, Words, check_size
from core.records import Vectors
from model.chat import Conversation, Message, Picture
from model.sentences import unit_rows
from retrieval.runs.engines import FRAME_SIDE
from retrieval.runs.frames import open_image

MAX_REQUEST_BYTES = 4 * MAX_FRAME_BYTES
# Of all messages together.
MAX_PARTS = 4000
MAX_CHARACTERS = 64_000
MAX_TOKENS, DEFAULT_TOKENS = 2048, 256
# Below this, dividing by it overflows, and sampling is greedy anyway.
LEAST_TEMPERATURE = 0.01


class TextPart(BaseModel):
    type: Literal["text"]
    text: str = Field(max_length=MAX_CHARACTERS)


class ImageUrl(BaseModel):
    url: str = Field(description="A `data:` URL in base64. No other kind is opened.")


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl


class FeaturesPart(BaseModel):
    """Not in OpenAI's protocol: a frame, for a model that was trained on precomputed features."""

    type: Literal["features"]
    features: Features


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value or []


Part = Annotated[TextPart | ImagePart | FeaturesPart, Field(discriminator="type")]
Tokens = Annotated[int, Field(ge=1)]
Stop = Annotated[str, Field(min_length=1, max_length=100)]


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[Part], Field(min_length=1, max_length=MAX_PARTS), BeforeValidator(_as_parts)]


class StreamOptions(BaseModel):
    include_usage: bool = False


class TextFormat(BaseModel):
    type: Literal["text"]


class ChatRequest(BaseModel):
    """Fields that only shape sampling or billing, such as `top_p`, `seed` and `user`, are passed over."""

    model: Words
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_PARTS)
    max_completion_tokens: Tokens | None = None
    max_tokens: Tokens | None = None
    temperature: float | None = Field(default=None, ge=0, le=2, description="Left out, decoding is greedy.")
    stop: Annotated[list[Stop], Field(max_length=4), BeforeValidator(_as_list)] = Field(default_factory=list)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    tools: list[object] | None = Field(default=None, max_length=0, description="These models call no tools.")
    response_format: TextFormat | None = None
    task: Words | None = Field(
        default=None, description="Not in OpenAI's protocol: the trained model's task."
    )

    def conversation(self) -> Conversation:
        parts = [part for message in self.messages for part in message.content]
        if len(parts) > MAX_PARTS:
            raise BadInputError(f"The messages have more than the limit of {MAX_PARTS:,} parts.")
        if sum(len(part.text) for part in parts if isinstance(part, TextPart)) > MAX_CHARACTERS:
            raise BadInputError(f"The messages have more than the limit of {MAX_CHARACTERS:,} characters.")
        messages = [
            Message("system" if message.role == "developer" else message.role, _parts(message))
            for message in self.messages
        ]
        most_tokens = min(self.max_completion_tokens or self.max_tokens or DEFAULT_TOKENS, MAX_TOKENS)
        heat = self.temperature or 0.0
        return Conversation(messages, most_tokens, heat if heat >= LEAST_TEMPERATURE else 0.0, self.task)


def _parts(message: ChatMessage) -> list[str | Picture | Vectors]:
    """Neighbouring texts are joined, so that no marker of a model's can be spelled across two."""
    parts: list[str | Picture | Vectors] = []
    for is_text, run in groupby(map(_part, message.content), lambda part: isinstance(part, str)):
        alike = list(run)
        parts += ["\n".join(map(str, alike))] if is_text else alike
    return parts


def _part(part: TextPart | ImagePart | FeaturesPart) -> str | Picture | Vectors:
    if isinstance(part, TextPart):
        return part.text
    if isinstance(part, FeaturesPart):
        return unit_rows(np.array(part.features, np.float64))
    kind, _, data = part.image_url.url.partition(",")
    if not (kind.startswith("data:") and kind.endswith(";base64")):
        raise BadInputError("The server fetches no URL. Send each image as `data:image/jpeg;base64,…`.")
    try:
        content = base64.b64decode(data)
    except ValueError as error:
        raise BadInputError("An image's `data:` URL is not in base64.") from error
    check_size(len(content), MAX_FRAME_BYTES, "An image")
    return Picture(lambda: _small_image(content), hashlib.sha256(content).digest())


def _small_image(content: bytes) -> Image:
    """Dozens of them may be held at once."""
    image = open_image(content, FRAME_SIDE)
    return image.reduce(max(min(image.size) // FRAME_SIDE, 1))
