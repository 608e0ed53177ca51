"""A library's videos and steps as the aligner reads them. What has to be embedded is kept in the library."""

from collections.abc import Callable, Sequence
from typing import Protocol

from core.names import name_key, short_hash
from core.records import Document, Frames, Instruction, Vectors, Video
from model.aligner import Footage
from model.models import Models
from model.step_texts import Encode, StepTexts, embed_steps


class _Arrays(Protocol):
    def frames(self, video_id: str) -> Frames | None: ...

    def text_vectors(self, owner: str, kind: str, texts: Sequence[str], encode: Encode) -> Vectors: ...


class _Stores(Protocol):
    """What is needed of `store.stores.Stores`, which this layer may not import."""

    @property
    def library(self) -> _Arrays: ...

    @property
    def sentence_encoder(self) -> str: ...

    @property
    def frame_encoder(self) -> str | None: ...


class Materials:
    """A model is loaded only for a text that the library has no vector for."""

    def __init__(self, stores: _Stores, models: Models) -> None:
        self._stores, self._models = stores, models

    def footage(self, video: Video) -> Footage:
        library, texts = self._stores.library, [utterance.text for utterance in video.speech]
        vectors = library.text_vectors(video.id, "speech", texts, self._spoken) if texts else None
        return Footage(video.duration_seconds, library.frames(video.id), video.speech, vectors)

    def frames(self, video_id: str) -> Frames | None:
        return self._stores.library.frames(video_id)

    def can_read(self, video: Video) -> bool:
        """Whether a text can be compared with anything in the video."""
        return bool(video.speech) or self.sees(video)

    def sees(self, video: Video) -> bool:
        return video.content == "pixels" and self._stores.frame_encoder is not None

    def steps(self, texts: Sequence[str], owner: str | None, video: Video) -> StepTexts:
        """`texts` in the spaces that `video` has. Their vectors stay for as long as the record `owner` does."""
        return embed_steps(
            texts,
            self.sentences(owner) if video.speech else None,
            self.pictures(owner) if self.sees(video) else None,
            self.pictures("library"),
        )

    def methods(self, document: Document, video: Video) -> list[tuple[list[int], StepTexts]]:
        """For each way through the document, the positions of its instructions and their texts."""
        instructions = document.instructions
        return [
            (way, self.steps([wording(instructions[at]) for at in way], document.id, video))
            for way in document.ways
        ]

    def sentences(self, owner: str | None) -> Encode:
        return self._kept(owner, "spoken", self._spoken)

    def pictures(self, owner: str | None) -> Encode:
        return self._kept(owner, "pictured", self._pictured)

    def _kept(self, owner: str | None, space: str, encode: Encode) -> Callable[[Sequence[str]], Vectors]:
        if owner is None:
            return encode
        library = self._stores.library
        return lambda texts: library.text_vectors(owner, f"{space}-{short_hash(*texts)}", texts, encode)

    def _spoken(self, texts: Sequence[str]) -> Vectors:
        return self._models.sentence_encoder(self._stores.sentence_encoder).encode(texts)

    def _pictured(self, texts: Sequence[str]) -> Vectors:
        assert self._stores.frame_encoder
        return self._models.frame_encoder(self._stores.frame_encoder).encode_texts(texts)


def wording(instruction: Instruction) -> str:
    """Its text, after its title unless the text holds that already."""
    title, text = instruction.title, instruction.text
    return text if not title or name_key(title) in name_key(text) else f"{title.rstrip('.:')}. {text}"
