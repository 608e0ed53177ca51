"""A multimodal model behind an OpenAI-compatible URL, such as vLLM's or Ollama's."""

import base64
import io
import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

import httpx2
import openai
from openai.types.chat import ChatCompletionContentPartParam
from PIL.Image import Image

from core.errors import UnavailableError
from model.mllm import MAX_NEW_TOKENS, Line

CONNECT_SECONDS = 3


class RemoteMllm:
    most_frames = 4

    def __init__(self, url: str, model: str, key: str | None, timeout_seconds: float) -> None:
        timeout = httpx2.Timeout(timeout_seconds, connect=min(CONNECT_SECONDS, timeout_seconds))
        # With no key given, the client would send OPENAI_API_KEY to this URL.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)
        self._model, self._timeout_seconds = model, timeout_seconds
        self._line = Line()

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str]:
        content: list[ChatCompletionContentPartParam] = [
            {"type": "image_url", "image_url": {"url": _data_url(frame)}} for frame in frames
        ]
        content.append({"type": "text", "text": prompt})
        silent = UnavailableError(
            f"The MLLM said nothing for {self._timeout_seconds:g} s. Check the server at STEPSIGHT_MLLM_URL or, "
            "if it is only slow, raise STEPSIGHT_MLLM_TIMEOUT_SECONDS."
        )
        with (
            self._line.place(silent),
            self._naming_faults(silent),
            self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": content}],
                max_tokens=MAX_NEW_TOKENS,
                temperature=0,
                stream=True,
            ) as chunks,
        ):
            for chunk in chunks:
                if chunk.choices and chunk.choices[0].delta.content:
                    yield chunk.choices[0].delta.content

    @contextmanager
    def _naming_faults(self, silent: UnavailableError) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            remedy = (
                "It is busy: ask again later."
                if error.status_code == 429
                else "Check STEPSIGHT_MLLM, STEPSIGHT_MLLM_URL and STEPSIGHT_MLLM_KEY."
            )
            raise UnavailableError(
                f"The MLLM answered {error.status_code} for the model {self._model!r}. {remedy}"
            ) from error
        except (openai.APIError, httpx2.RequestError, json.JSONDecodeError) as error:
            cause = error if isinstance(error, httpx2.RequestError) else error.__cause__
            if isinstance(cause, httpx2.ReadTimeout | httpx2.WriteTimeout):
                raise silent from error
            raise UnavailableError(
                "The MLLM can't be reached, or broke off its answer. Check that it runs at STEPSIGHT_MLLM_URL."
            ) from error


def _data_url(frame: Image) -> str:
    jpeg = io.BytesIO()
    frame.save(jpeg, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
