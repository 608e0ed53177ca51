"""A library's video as the summariser reads it, with its task's documents as the knowledge."""

from collections.abc import Sequence
from dataclasses import replace

from core.records import Document, Video
from model.materials import Materials
from model.summarizer.moments import Moments, read_moments

MOST_METHODS = 5


def video_moments(materials: Materials, video: Video, documents: Sequence[Document]) -> Moments:
    """A video's own steps are never its knowledge: they are what the summariser learns to find."""
    readable = (
        sorted(documents, key=lambda d: not d.approved)[:MOST_METHODS] if materials.can_read(video) else []
    )
    knowledge = [
        replace(steps, spoken=materials.sentences(document.id)(steps.sentences))
        for document in readable
        for _, steps in materials.methods(document, video)
    ]
    things = [thing for document in readable for thing in (*document.ingredients, *document.tools)]
    return read_moments(
        materials.footage(video), knowledge[:MOST_METHODS], things, materials.sentences("library")
    )
