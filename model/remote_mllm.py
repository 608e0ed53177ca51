"""A multimodal model behind an OpenAI-compatible URL, such as vLLM's or Ollama's."""

import base64
import io
from collections.abc import Generator, Sequence

import httpx2
import openai
from openai.types.chat import ChatCompletionContentPartParam
from PIL.Image import Image

from core.errors import UnavailableError
from model.mllm import MAX_NEW_TOKENS


class RemoteMllm:
    most_frames = 4

    def __init__(self, url: str, model: str, key: str | None) -> None:
        # With no key given, the client would send OPENAI_API_KEY to this URL.
        self._client = openai.OpenAI(
            base_url=url, api_key=key or "none", timeout=httpx2.Timeout(120, connect=5), max_retries=0
        )
        self._model = model

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str, None, None]:
        content: list[ChatCompletionContentPartParam] = [
            {"type": "image_url", "image_url": {"url": _data_url(frame)}} for frame in frames
        ]
        content.append({"type": "text", "text": prompt})
        try:
            with self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": content}],
                max_tokens=MAX_NEW_TOKENS,
                temperature=0,
                stream=True,
            ) as chunks:
                for chunk in chunks:
                    if chunk.choices and chunk.choices[0].delta.content:
                        yield chunk.choices[0].delta.content
        except openai.APIStatusError as error:
            raise UnavailableError(
                f"The MLLM answered {error.status_code} for the model {self._model!r}. "
                "Check STEPSIGHT_MLLM, STEPSIGHT_MLLM_URL and STEPSIGHT_MLLM_KEY."
            ) from error
        except (openai.APIError, httpx2.TransportError) as error:
            raise UnavailableError(
                "The MLLM can't be reached. Check that it runs at STEPSIGHT_MLLM_URL."
            ) from error


def _data_url(frame: Image) -> str:
    jpeg = io.BytesIO()
    frame.save(jpeg, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
