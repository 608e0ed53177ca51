"""Hosts the trained model and the pretrained one until stopped."""

import logging
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from core.settings import Settings
from model.chat import Chat
from model.hub import transformers_folder
from model.install.checkpoint import checkpoint_in, read_header
from model.install.trained import Trained
from model.models import Models
from services.api.access import Access, revealed
from services.listening import Server, listen, tls_context
from services.logs import start_logging
from services.model_server.app import create_model_app

log = logging.getLogger(__name__)

TRAINED = "stepsight"


def serve_models(settings: Settings, checkpoint: Path | None, host: str, port: int) -> None:
    """Loads the trained model before it answers or, if there is none, the pretrained one. The other can wait."""
    access = Access(
        key=revealed(settings.mllm_key), origins=settings.cors_origins, key_name="STEPSIGHT_MLLM_KEY"
    )
    tls = tls_context(settings)
    if checkpoint:
        read_header(checkpoint)
    with listen(host, port, access) as listener:
        start_logging(settings)
        chats = model_chats(settings, Models(settings), checkpoint)
        first = TRAINED if checkpoint or checkpoint_in(settings.library).is_file() else settings.mllm
        chats[first]()
        server = Server(create_model_app(chats, access), listener, settings, tls)
        log.info("Serving %s at %s/v1", first, server.url)
        server.run_until_signalled()


def model_chats(
    settings: Settings, models: Models, checkpoint: Path | None = None
) -> dict[str, Callable[[], Chat]]:
    """A `checkpoint` from elsewhere has no library, and so no tracker."""

    @cache
    def trained() -> Chat:
        from services.model_server.tracking import learn_tracking
        from services.model_server.trained_chat import TrainedChat

        if checkpoint:
            return TrainedChat(
                Trained(settings.library, models.device, threading.Lock(), checkpoint), lambda _: None
            )
        return TrainedChat(models.trained, partial(learn_tracking, settings, models))

    @cache
    def pretrained() -> Chat:
        from model.local_mllm import LocalMllm

        return LocalMllm(transformers_folder(settings.mllm), models.device())

    return {settings.mllm: pretrained, TRAINED: trained}
