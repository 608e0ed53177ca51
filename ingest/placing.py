"""Places a task's steps in the videos that have none: a document's steps, or those that other videos show.

A video's result is kept beside its frames with a hash of all it rests on, so it is worked out once.
"""

from collections.abc import Callable, Mapping, Sequence

from core.names import short_hash
from core.records import Document, Record, Segment, Video
from model.aligner import Alignment, align
from model.document_match import match_documents
from model.examples import CLEAR, Examples, fingerprint
from model.likeness import Stretch, read_traits, stretches_of
from model.materials import Materials
from model.step_texts import StepTexts
from store.library import Library

PLACINGS = ("first", "last", "example")


class Placing(Record):
    """With a `document`, the steps are its instructions at `positions`."""

    basis: str = ""
    segments: tuple[Segment, ...] = ()
    document: str = ""
    positions: tuple[int, ...] = ()


def segments_of(stretches: Sequence[Stretch], labels: Sequence[str]) -> tuple[Segment, ...]:
    return tuple(
        Segment(
            step=labels[step], start_seconds=start, end_seconds=end, source="aligner", confidence=confidence
        )
        for step, start, end, confidence in stretches
    )


class Placer:
    def __init__(self, library: Library, materials: Materials) -> None:
        self._library, self._materials = library, materials

    def by_text(self, video: Video, documents: Sequence[Document]) -> Placing:
        """With the document and method that fit best, by the video alone."""

        def work() -> Placing:
            match = match_documents(self._materials, documents, video, self._materials.footage(video))[0]
            labels = [match.document.instructions[position].label for position in match.positions]
            segments = segments_of(stretches_of(match.alignment), labels)
            return Placing(segments=segments, document=match.document.id, positions=tuple(match.positions))

        contents = (
            document.model_dump_json(include={"id", "title", "instructions"}) for document in documents
        )
        return self._once(video, "first", [video.title or video.name, *contents], work)

    def refined(self, video: Video, first: Placing, document: Document, examples: Examples) -> Placing:
        """`first` again, with what the task's other videos show."""

        def work() -> Placing:
            if (alignment := examples.align(video, document, first.positions)) is None:
                return first
            labels = [document.instructions[position].label for position in first.positions]
            return Placing(segments=segments_of(stretches_of(alignment), labels))

        steps = examples.steps_of(document, first.positions)
        return self._once(video, "last", [first.basis, examples.basis, *steps], work)

    def by_example(
        self,
        video: Video,
        task_id: str,
        plans: Sequence[Sequence[str]],
        labels: Mapping[str, str],
        examples: Examples,
    ) -> Placing:
        """`plans` are orders of step ids, and `labels` has a label for each."""

        def work() -> Placing:
            if not video.speech and (spans := examples.watch(video)) is not None:
                stretches = [
                    Stretch(n, s.start_seconds, s.end_seconds, s.confidence) for n, s in enumerate(spans)
                ]
                return Placing(segments=segments_of(stretches, [labels[span.step] for span in spans]))
            traits = read_traits(self._materials.footage(video))
            found: list[tuple[Alignment, StepTexts]] = []
            for plan in plans:
                texts = self._materials.steps([labels[step] for step in plan], task_id, video)
                precedent = examples.precedent(video.id, traits, plan)
                if precedent and video.speech and precedent.clarity < CLEAR:
                    precedent = None
                found.append((align(traits.footage, texts, precedent), texts))
            alignment, texts = max(found, key=lambda pair: pair[0].fit)
            return Placing(segments=segments_of(stretches_of(alignment), texts.texts))

        return self._once(
            video, "example", [examples.basis, *(labels[step] for plan in plans for step in plan)], work
        )

    def _once(self, video: Video, name: str, inputs: Sequence[str], work: Callable[[], Placing]) -> Placing:
        shelf, basis = self._library.worked_out(video.id, Placing), short_hash(fingerprint(video), *inputs)
        placing = shelf.get(name)
        if placing is None or placing.basis != basis:
            placing = work().model_copy(update={"basis": basis})
            shelf.put(name, placing)
        return placing
