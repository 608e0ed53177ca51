"""The pretrained models of one process. Each is loaded, and torch imported, only when first needed."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from core.encoders import CPU_DEFAULT, GPU_DEFAULT, canonical_encoder
from core.settings import Settings
from model.device import device_name
from model.hub import model_folder, transformers_folder
from model.install.trained import Trained
from model.sentences import SentenceEncoder
from model.voice import VoiceDetector

if TYPE_CHECKING:
    import torch

    from model.encoder import FrameEncoder
    from model.mllm import Mllm
    from model.reranker import Reranker
    from model.transcriber import Transcriber


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[str, Any] = {}
        # transformers and open_clip change process-wide state while they load a model.
        self._loading = threading.RLock()
        self.trained = Trained(settings.library, self.device, self._loading)

    def device(self) -> torch.device:
        import torch

        return torch.device(device_name(self._settings.device))

    def default_encoder(self) -> str:
        on_gpu = device_name(self._settings.device).startswith("cuda")
        return canonical_encoder(GPU_DEFAULT if on_gpu else CPU_DEFAULT)

    def frame_encoder(self, name: str) -> FrameEncoder:
        def load() -> FrameEncoder:
            from model.encoder import load_encoder

            return load_encoder(name, device_name(self._settings.device))

        return self._once(f"frames:{name}", load)

    def sentence_encoder(self, name: str) -> SentenceEncoder:
        return self._once(f"sentences:{name}", lambda: SentenceEncoder(model_folder(name, "onnx/model.onnx")))

    @property
    def transcribes(self) -> bool:
        return self._settings.transcriber.lower() != "off"

    def voice_detector(self) -> VoiceDetector:
        return self._once("voice", VoiceDetector)

    def transcriber(self) -> Transcriber:
        def load() -> Transcriber:
            from model.transcriber import Transcriber

            return Transcriber(transformers_folder(self._settings.transcriber), self.device())

        return self._once("transcriber", load)

    def reranker(self) -> Reranker:
        def load() -> Reranker:
            from model.reranker import load_reranker

            return load_reranker(self._settings.reranker)

        return self._once("reranker", load)

    def mllm(self) -> Mllm:
        def load() -> Mllm:
            name, url, key = self._settings.mllm, self._settings.mllm_url, self._settings.mllm_key
            if url:
                from model.remote_mllm import RemoteMllm

                secret = key.get_secret_value() if key else None
                return RemoteMllm(url, name, secret, self._settings.mllm_timeout_seconds)
            from model.local_mllm import LocalMllm

            return LocalMllm(transformers_folder(name), self.device(), self._settings.mllm_timeout_seconds)

        return self._once("mllm", load)

    def _once[T](self, key: str, load: Callable[[], T]) -> T:
        if key not in self._loaded:
            with self._loading:
                if key not in self._loaded:
                    self._loaded[key] = load()
        return cast("T", self._loaded[key])
