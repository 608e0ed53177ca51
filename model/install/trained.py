"""The library's own model, loaded when first needed and again once it has been trained again."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import ConflictError

if TYPE_CHECKING:
    import torch

    from model.install.encoder import GridEncoder
    from model.install.network import Network


class Trained:
    """`loading` is held while any model of the process loads. `checkpoint` stands in for the library's."""

    def __init__(
        self,
        library: Path,
        device: Callable[[], torch.device],
        loading: AbstractContextManager[object],
        checkpoint: Path | None = None,
    ) -> None:
        self._library, self._device, self._loading = library, device, loading
        self._checkpoint = checkpoint
        self._network: tuple[tuple[int, int], Network] | None = None
        self._encoders: dict[str, GridEncoder] = {}

    def network(self) -> Network:
        from model.install.checkpoint import checkpoint_in, load_checkpoint

        path = self._checkpoint or checkpoint_in(self._library)
        try:
            file = path.stat()
        except FileNotFoundError as error:
            self._network = None
            raise ConflictError(
                "This library has no trained model. Run `stepsight train mllm`, or use the engine `graph`."
            ) from error
        version, loaded = (file.st_ino, file.st_mtime_ns), self._network
        if loaded is None or loaded[0] != version:
            with self._loading:
                if self._network is None or self._network[0] != version:
                    # The old one goes first: two may not fit a GPU.
                    self._network = loaded = None
                    self._network = version, load_checkpoint(path, self._device())
                loaded = self._network
        return loaded[1]

    def encoder(self, name: str) -> GridEncoder:
        if name not in self._encoders:
            from model.install.encoder import load_encoder

            with self._loading:
                if name not in self._encoders:
                    self._encoders[name] = load_encoder(name, self._device())
        return self._encoders[name]
