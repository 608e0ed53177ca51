"""The evidence in its own words."""

from retrieval.ask.answers import Answer, Citation, context_view
from retrieval.ask.findings import Findings
from retrieval.ask.order import OrderAnswers
from retrieval.ask.passages import Passage
from retrieval.ask.questions import Question
from retrieval.words import shortened, stems

# A second passage that scores this near to the best may be the one that is wanted.
RUNNER_UP = 1.5
QUOTED_WORDS, HEADING_WORDS = 46, 6


def quoted_passages(findings: Findings) -> list[Passage]:
    best, *others = findings.evidence
    close = [
        other.passage
        for other in others
        if other.score >= best.score - RUNNER_UP
        and other.passage.task_id == best.passage.task_id
        and stems(other.passage.text) - stems(best.passage.text)
    ]
    return [best.passage, *close[:1]]


def quote(findings: Findings, order: OrderAnswers | None) -> Answer:
    passages = quoted_passages(findings)
    citations: list[Citation] = []
    spare, quotes = QUOTED_WORDS, []
    for index, passage in enumerate(passages):
        if citation := _citation(passage, order):
            later = sum(min(len(p.text.split()), QUOTED_WORDS // 3) for p in passages[index + 1 :])
            words = _excerpt(findings.question, passage.text, spare - later)
            spare -= len(words.split())
            citations.append(citation)
            place = f" ({citation.place})" if citation.video else ""
            quotes.append(f'"{words}"{place} [{len(citations)}]')
    text = f"{shortened(passages[0].heading, HEADING_WORDS)}: {' Also: '.join(quotes)}"
    return Answer(
        answer=text, origin="evidence", citations=citations, context=order and context_view(order.context)
    )


def _citation(passage: Passage, order: OrderAnswers | None) -> Citation | None:
    if passage.citation is None and order and passage.step_id in order.context.names:
        return next(iter(order.citations(passage.step_id or "")), None)
    return passage.citation


def _excerpt(question: Question, text: str, most_words: int) -> str:
    """The stretch of a long passage that has the most of the question's words, and the kind of fact it asks for."""
    topic = stems(" ".join(question.words))
    options = (shortened(text, most_words, around) for around in range(len(text.split())))
    return max(options, key=lambda words: (question.count_facts(words), len(stems(words) & topic)))
