"""Gathers the passages that may answer a question: steps, sentences of documents, and speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from core.graph import Step, TaskGraph
from core.records import Document, Utterance, Video
from model.models import Models
from retrieval.ask.answers import Citation, cite_instruction
from retrieval.ask.intents import Intent
from retrieval.ask.questions import Question
from retrieval.links import document_url, media_url
from retrieval.words import sentences, stem, stems
from store.graph.store import InstructionEntry
from store.stores import Stores
from store.vectors.store import Hit, Where

HITS = 15
NAMED_TASKS = 2
PARTS = ["step", "instruction", "ingredient", "tool", "speech"]
# Captions break sentences apart: cues are joined until they end one or reach this many words.
SPOKEN_WORDS = 25
SHORT_WORDS = 32
# Asked how, a step's name only repeats the question: its instruction answers, whole if it is short.
HOW = ("open", "tool")


@dataclass(frozen=True)
class Scope:
    """Where to look: everywhere, in one task, or in one video and its task."""

    task_id: str | None = None
    video: Video | None = None


@dataclass(frozen=True)
class Passage:
    """`heading` names its task or video, and `nearby` is the text around it. A step has no citation yet."""

    kind: str
    text: str
    heading: str
    task_id: str | None
    step_id: str | None = None
    nearby: str = ""
    citation: Citation | None = None


class PassageFinder:
    """For one question: it remembers what it has read from the stores."""

    def __init__(self, stores: Stores, models: Models, scope: Scope) -> None:
        self._stores, self._scope = stores, scope
        self.encoder = models.sentence_encoder(stores.sentence_encoder)
        self._graph = cache(stores.graph.task_graph)
        self._instructions = cache(stores.graph.instructions)
        self._labelled = cache(stores.graph.labelled_steps)
        self.tasks = cache(self._tasks)
        self._document = cache(stores.library.documents.get)
        self._video = cache(stores.library.videos.get)
        self._mentions = cache(lambda word, field, value: stores.search("texts", word, 1, {field: [value]}))

    def passages(self, question: Question) -> list[Passage]:
        """What matches the whole question anywhere, and the rest of it inside the tasks that it names."""
        where = self._where()
        hits = self._search(question.text, " ".join(question.words), {**where, "kind": PARTS})
        for task in self.tasks(question):
            named = stems(task.text)
            rest = " ".join(w for w in question.words if w in question.focus or stem(w) not in named)
            inside = {**where, "task": [task.task_id or ""], "kind": PARTS}
            hits += self._search(rest or question.text, rest or " ".join(question.words), inside)
        return list(
            dict.fromkeys(passage for hit in hits for passage in self._passages_of(hit, question.intent))
        )

    def _tasks(self, question: Question) -> list[Passage]:
        """The tasks whose name, or whose document's title, is nearest to the question."""
        topic = " ".join(question.words) or question.text
        hits = self._search(topic, topic, {**self._where(), "kind": ["task", "title"]}, NAMED_TASKS)
        found = [
            Passage("task", hit.payload["text"], hit.payload["text"], hit.payload["task"]) for hit in hits
        ]
        return [task for task in dict.fromkeys(found) if self._graph(task.task_id or "")]

    def mentions(self, word: str, passage: Passage) -> bool:
        """Whether the word comes anywhere in the passage's task or, without one, its video."""
        owner = passage.citation.video_id if passage.citation else None
        return bool(
            self._mentions(word, *(("task", passage.task_id) if passage.task_id else ("owner", owner)))
        )

    def _where(self) -> Where:
        if self._scope.video:
            task_id = self._scope.video.task_id
            others = [task_id, *self._stores.graph.ids("Document", task_id)] if task_id else []
            return {"owner": [self._scope.video.id, *others]}
        return {"task": [self._scope.task_id]} if self._scope.task_id else {}

    def _search(self, meaning: str, words: str, where: Where, limit: int = HITS) -> list[Hit]:
        search = self._stores.search
        by_words = search("texts", words, limit, where) if words else []
        return search("texts", self.encoder.encode([meaning])[0], limit, where) + by_words

    def _passages_of(self, hit: Hit, intent: Intent) -> Iterator[Passage]:
        kind, owner, position = hit.payload["kind"], hit.payload["owner"], hit.payload["position"]
        if kind == "speech":
            if video := self._video(owner):
                yield from _spoken(video, hit.payload["start"], hit.payload["end"])
        elif graph := self._graph(hit.payload["task"]):
            if kind == "step":
                for step in graph.steps:
                    if step.id == hit.payload["id"] and self._speaks_for_itself(graph, step, intent):
                        yield Passage(kind, step.name, graph.name, graph.id, step.id)
            elif document := self._document(owner):
                if kind == "instruction":
                    yield from _written(
                        document, position, graph, self._instructions(graph.id), intent in HOW
                    )
                else:
                    citation = cite_supply(document, kind, hit.payload["text"])
                    yield Passage(kind, hit.payload["text"], _heading(document), graph.id, citation=citation)

    def _speaks_for_itself(self, graph: TaskGraph, step: Step, intent: Intent) -> bool:
        """Whether a step's name is better evidence than the instruction or the speech that it came from."""
        if not step.videos or intent in ("after", "before", "place"):
            return step.videos > 0
        if any(entry.step_id == step.id for entry in self._instructions(graph.id)):
            return intent not in HOW
        return step.id in self._labelled(graph.id)


def cite_supply(document: Document, kind: str, text: str) -> Citation:
    return Citation(
        kind="tool" if kind == "tool" else "ingredient",
        text=text,
        task=document.task,
        document=document.name,
        document_id=document.id,
        url=document_url(document.id),
    )


def _heading(document: Document) -> str:
    return (
        document.title
        if stems(document.task) <= stems(document.title)
        else f"{document.task}: {document.title}"
    )


def _written(
    document: Document, position: int, graph: TaskGraph, entries: Sequence[InstructionEntry], whole: bool
) -> Iterator[Passage]:
    entry = next((e for e in entries if (e.document_id, e.position) == (document.id, position)), None)
    step = next((step for step in graph.steps if entry and step.id == entry.step_id), None)
    if entry and step:
        instruction = document.instructions[position]
        parts = [entry.text] if whole and len(entry.text.split()) <= SHORT_WORDS else sentences(entry.text)
        citation = cite_instruction(entry, graph.name, step.name)
        for index, sentence in enumerate(parts):
            nearby = " ".join(
                filter(None, [instruction.section, parts[0], *parts[max(index - 1, 0) : index + 2]])
            )
            yield Passage("instruction", sentence, _heading(document), graph.id, step.id, nearby, citation)


def _spoken(video: Video, start: float, end: float) -> Iterator[Passage]:
    spoken = list(_spoken_sentences(video.speech))
    for index, sentence in enumerate(spoken):
        first, last = sentence[0].start_seconds, sentence[-1].end_seconds
        if first > end:
            return
        if first == start or (first < end and last > start):
            text = " ".join(u.text for u in sentence)
            nearby = " ".join(u.text for near in spoken[max(index - 1, 0) : index + 2] for u in near)
            citation = Citation(
                kind="speech",
                text=text,
                task=video.task,
                video=video.name,
                video_id=video.id,
                start=first,
                end=last,
                url=media_url(video.id, first, last) if video.content == "pixels" else None,
            )
            heading = video.task or video.title or video.name
            yield Passage("speech", text, heading, video.task_id, None, nearby, citation)


def _spoken_sentences(speech: Sequence[Utterance]) -> Iterator[list[Utterance]]:
    sentence: list[Utterance] = []
    for utterance, following in zip(speech, [*speech[1:], None], strict=True):
        sentence.append(utterance)
        pause = following is None or following.start_seconds - utterance.end_seconds > 1
        if (
            pause
            or utterance.text[-1] in ".!?。"
            or sum(len(u.text.split()) for u in sentence) >= SPOKEN_WORDS
        ):
            yield sentence
            sentence = []
