"""The MLLM's turn: it reads the evidence, the graph context and frames, and what it says is checked."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

from langchain_core.prompts import PromptTemplate
from PIL.Image import Image

from core.errors import BadInputError, NotFoundError
from model import rivals
from model.materials import Materials
from model.models import Models
from retrieval.ask.answers import Citation, ContextView
from retrieval.ask.grounding import whole_sentences
from retrieval.words import shortened
from store.media import frame_at
from store.stores import Stores

log = logging.getLogger(__name__)

FRAME_PIXELS = 512
MOST_SENTENCES = 3
# How much better than a generic caption a sentence must fit the frames, as log odds.
LEAST_FRAME_ODDS = 2.0
PROMPT = PromptTemplate.from_template(
    "{context}{evidence}Question: {question}\nAnswer in one full sentence, using only what is given here."
)


def write_prompt(question: str, quotes: Sequence[str], context: ContextView | None) -> str:
    lines = []
    if context:
        lines.append(f"Task: {context.task}")
        for label, paths in (("Steps up to here", context.paths_to), ("Steps from here", context.paths_from)):
            lines += [f"{label}: {' > '.join(shortened(step, 6) for step in path)}" for path in paths[:1]]
    evidence = "".join(f"Evidence: {quote}\n" for quote in quotes)
    return PROMPT.format(context="".join(f"{line}\n" for line in lines), evidence=evidence, question=question)


def cited_frames(stores: Stores, citations: Sequence[Citation], most: int) -> list[Image]:
    """The middle frame of each cited stretch. A file that has gone costs only its frame."""
    frames: list[Image] = []
    for citation in citations:
        if len(frames) < most and citation.url and citation.start is not None and citation.end is not None:
            with suppress(NotFoundError, BadInputError):
                path = stores.library.pixels(stores.find_video(citation.video_id or ""))
                frames.append(frame_at(path, (citation.start + citation.end) / 2, FRAME_PIXELS))
    return frames


def checked_sentences(
    models: Models, prompt: str, frames: Sequence[Image], source_of: Callable[[str], int | None]
) -> Iterator[str]:
    """The model's sentences, each with the number of the citation that bears it out, until one has none."""
    said: list[str] = []
    with closing(models.mllm().stream(prompt, frames)) as pieces:
        for sentence in whole_sentences(pieces):
            if sentence in said or (number := source_of(sentence)) is None:
                log.debug("Not borne out: %s", sentence)
                return
            yield f"{' ' if said else ''}{sentence} [{number}]"
            said.append(sentence)
            if len(said) == MOST_SENTENCES:
                return


def fits_frames(stores: Stores, models: Models, sentence: str, frames: Sequence[Image]) -> bool:
    """The only check there is of a description: the frame encoder must see it in the frames too."""
    if stores.frame_encoder is None:
        return False
    encoder = models.frame_encoder(stores.frame_encoder)
    seen = encoder.encode_images(frames)
    captions = Materials(stores, models).pictures("library")(rivals.CAPTIONS)
    pairs = zip(seen @ encoder.encode_texts([sentence])[0], rivals.rival_cosines(seen, captions), strict=True)
    return any(rivals.log_odds(cosine, rival) >= LEAST_FRAME_ODDS for cosine, rival in pairs)
