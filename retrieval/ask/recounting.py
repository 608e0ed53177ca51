"""Questions about one video as a whole: what happens in it, and what went wrong."""

import re

from core.clock import clock
from core.records import Video
from retrieval.ask.answers import Answer, Citation
from retrieval.links import media_url
from retrieval.runs.learning import Learner
from retrieval.runs.reports import video_report
from store.stores import Stores

_IT = r"(this|that|it|the video|this video|the clip|this clip|here)"
_RECOUNT = re.compile(
    rf"(summari[sz]e|sum up|what (happens|is (done|happening|going on))( in)?|what are the steps( in| of)?)( {_IT})?"
    rf"|what('s| is) {_IT} about|what (does|did) (he|she|the person|{_IT}) (do|show)( in {_IT})?"
)
_REVIEW = re.compile(
    r"\b(skipped|missed|missing|forgot\w*|left out|mistakes?|wrong|out of order|deviat\w+)\b|^did .* skip"
)


def ask_video(stores: Stores, learner: Learner, video: Video, question: str) -> Answer | None:
    """From the video's report; None for any other question, and where no steps are known."""
    plain = question.casefold().strip(" ?.")
    review = _REVIEW.search(plain)
    if not (review or _RECOUNT.fullmatch(plain)) or video.task is None:
        return None
    steps = stores.graph.clips_of_videos([video.id])
    if not steps:
        return None
    report = video_report(stores, learner, video)

    def cite(step: str | None, start: float, end: float) -> Citation:
        url = media_url(video.id, start, end) if video.content == "pixels" else None
        place = {"video": video.name, "video_id": video.id, "start": start, "end": end, "url": url}
        return Citation.model_validate(
            {"kind": "segment" if step else "moment", "task": report.task, "step": step, **place}
        )

    if review and report.mistakes:
        lines = [f"At {clock(m.time)}: {m.reason} [{number}]" for number, m in enumerate(report.mistakes, 1)]
        citations = [cite(None, mistake.time, video.duration_seconds) for mistake in report.mistakes]
    else:
        lines = [
            f"{video.name} shows {report.task}{', with no step found missing or out of order' if review else ''}:"
        ]
        lines += [
            f"{clock(step.start)} {step.step} [{number}]" for number, step in enumerate(report.steps, 1)
        ]
        citations = [cite(step.step, step.start, step.end) for step in report.steps]
    return Answer(answer="\n".join(lines), origin="graph", citations=citations)
