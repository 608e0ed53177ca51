"""A question, read for what it is after and for the words that carry its topic."""

import re
from dataclasses import dataclass

from retrieval.ask.intents import Intent, intent_of
from retrieval.ask.tools import tools_in
from retrieval.words import NUMBER, stem, stems, topic_words

_REQUEST = re.compile(
    r"^.*?\b(show me|show|see|watch|find|play|where (is|are)|(clip|video|footage|bit|part) (of|where|with))\b"
    r"( (a|any|the) (clip|video|bit|part) (of|where|with))?( how( to)?)?( some(one|body))?",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"\bstep (?:number |#)?(\d{1,4})\b")
_DURATION = r"\b(sec(ond)?s?|min(ute)?s?|h(ou)?rs?|days?|weeks?|months?|overnight|until|till)\b"
_HEAT = r"°|º|\bdegrees?\b|\d\s?[CF]\b|\b(celsius|fahrenheit|gas mark)\b"
_FLAME = r"\b(low|medium|high|moderate)\b.{0,12}\b(heat|flame|oven)"
_MEASURE = r"\b(a|an|one|some) (little|bit|pinch|dash|handful|splash|drizzle|\w*spoon\w*|cup|can|pound|stick|bunch)\b"
_FACTS = {
    "duration": _DURATION,
    "heat": f"{_HEAT}|{_FLAME}",
    "amount": rf"(?!\bone\b)(?:{NUMBER.pattern})|{_MEASURE}|to taste",
}
# Words that frame a question, and say nothing of its topic.
_FRAMING = stems(
    "show see watch play find jump video clip footage bit part moment someone somebody person people want like let "
    "please tell give list would could need needed use used using take get go goes going come comes put make made "
    "making done finished thing step stage order next follow precede prior previous first last final start begin "
    "finish end right exactly much many long time hot warm temp temperature size kind type sort amount quantity tool "
    "equipment utensil gear ingredient recipe instruction guide document say said happen supposed best way one ok "
    "okay already ahead cook recommend require call anything something good"
)
_MEASURED = re.compile(
    r"\bhow (?:much|many) (.+?)(?: (?:do|does|did|is|are|should|can|will|go|goes|for|in|on|to|per)\b|[?,.]|$)"
)
_ASKING = re.compile(
    r"\bhow (?!do|can|to|should|is|are)\w+|\b(skip|omit|leave out|optional|necessary|what point)\b"
)
_SUBJECT = re.compile(r"(.+?)\b(?:before|after)\b")
_ANCHOR = re.compile(
    r"\b(?:after|before|follows?|following|precedes?|prior to|ahead of|once)\b(.+?)(?: (?:for|what|when)\b|[?,]|$)"
)


@dataclass(frozen=True)
class Question:
    """`words` carry its topic. `focus` are those of them that name what to measure, or the step to go from."""

    text: str
    intent: Intent
    words: tuple[str, ...]
    focus: tuple[str, ...]

    @property
    def wanted(self) -> str:
        """The question without its "show me"."""
        return (self.intent == "show" and _REQUEST.sub("", self.text, count=1).strip(" ?.")) or self.text

    @property
    def ordinal(self) -> int | None:
        """The 3 of "step 3"."""
        match = _ORDINAL.search(self.text.casefold())
        return int(match[1]) if match else None

    def holds_its_kind_of_fact(self, passage: str) -> bool:
        """A time for "how long", a heat for "how hot", a quantity for "how much"."""
        return self.intent not in _FACTS or self.count_facts(passage) > 0

    def count_facts(self, passage: str) -> int:
        if self.intent == "tool":
            return len(tools_in(passage))
        return len(re.findall(_FACTS[self.intent], passage, re.IGNORECASE)) if self.intent in _FACTS else 0


def read_question(text: str) -> Question:
    plain = text.casefold().replace("\u2019", "'")
    intent = intent_of(plain)
    words = tuple(word for word in topic_words(_ASKING.sub(" ", plain)) if stem(word) not in _FRAMING)
    pattern = {"amount": _MEASURED, "after": _ANCHOR, "before": _ANCHOR, "place": _SUBJECT}.get(intent)
    focus = pattern.search(plain) if pattern else None
    return Question(
        text, intent, words, tuple(w for w in topic_words(focus[1]) if w in words) if focus else ()
    )
