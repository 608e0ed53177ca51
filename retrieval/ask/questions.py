"""What a question is after. The patterns are English; any other question is an open one."""

import re
from dataclasses import dataclass
from typing import Literal

from retrieval.ask.tools import tools_in
from retrieval.words import NUMBER, stem, stems, topic_words

Intent = Literal[
    "after",
    "before",
    "first",
    "last",
    "steps",
    "show",
    "tool",
    "tools",
    "ingredients",
    "duration",
    "heat",
    "amount",
    "open",
]
_WHAT = r"\b(what|which)\b(?!.*\b(temp\w*|size|kind|type)\b)"
_INTENTS: list[tuple[Intent, str]] = [
    (
        "show",
        r"\b(show|play|watch)\b(?!.* (steps|ingredients)\b)|\b(can|could|want to|like to|let me) (i |we )?see\b",
    ),
    (
        "show",
        r"^(find|jump|skip|go|take me)\b|\b(a|any|the|which) (clip|video|footage)s? (of|where|show|with|that)",
    ),
    (
        "show",
        r"^where\b(?!.*\b(should|do|can) (i|you|we)\b)|^(when|at what \w+) (is|are|does|do (they|we see))\b",
    ),
    ("duration", r"\bhow (long|much time|many (seconds|minutes|hours|days))\b|\b(cook|bak|rest)\w* time\b"),
    (
        "heat",
        r"\btemp(erature)?\b|\bhow (hot|warm|cold)\b|\b(what|which) (heat|oven setting)\b|\bmany degrees\b",
    ),
    (
        "steps",
        r"\b(what|which|list|give|tell|show|all|how many)\b.*\bsteps\b(?!.*\b(after|before)\b)|\b(what|which) order\b",
    ),
    (
        "amount",
        r"\bhow (much|many|thick|thin|big|large|wide|deep|far|often)\b|\b(what|which) (size|amount|quantity)\b",
    ),
    ("tools", r"\b(tools|equipment|utensils|gear|supplies|materials|cookware|appliances)\b"),
    ("ingredients", r"\bingredients\b.*\b(need|for|in|of)\b|\b(what|which) ingredients\b|\bshopping list\b"),
    (
        "tool",
        r"\b(what|which) (kind|type|sort) of (pan|pot|dish|knife|tool)|\b(what|which) (tool|pan|pot|dish|utensil)\b",
    ),
    ("tool", r"\bwhat\b(?!.*\b(next|now|then)\b).*\b(use[ds]?|using) (to|for)\b"),
    ("tool", r"\bwhat (do|does|should|can)\b.+ (with|in)( ?\?|$)"),
    ("open", r"\bwhat (do|does|should|can)\b.+ with (before|after|when)\b"),
    ("last", r"\b(last|final) (step|thing|stage)|\b(do|comes?|happens?|goes( in| on)?) (last|at the end)\b"),
    ("last", r"\bhow (do|does|should|to)\b.*\b(finish|end)\b"),
    (
        "after",
        r"\b(now what|then what|what now|what then)\b|\bwhat\b.*\b(next|now|then)\b|\bnext (step|thing)\b",
    ),
    ("before", _WHAT + r".*\b(before|precedes?|prior to|ahead of)\b"),
    (
        "before",
        r"\b(step|thing) before\b|^before\b.*\bwhat\b|\bprevious step\b",
    ),
    (
        "after",
        _WHAT + r".*\b(after|follows?|following|once)\b|\b(step|thing) after\b|^(after|once)\b.*\bwhat\b",
    ),
    (
        "first",
        r"\bfirst (step|thing|stage)|\bwhat\b.*\bfirst\b|\b(how|where) (do|does|should|to)\b.*\b(start|begin)\b",
    ),
]
_REQUEST = re.compile(
    r"^.*?\b(show me|show|see|watch|find|play|where (is|are)|(clip|video|footage|bit|part) (of|where|with))\b"
    r"( (a|any|the) (clip|video|bit|part) (of|where|with))?( how( to)?)?( some(one|body))?",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"\bstep (?:number |#)?(\d{1,4})\b")
_DURATION = r"\b(sec(ond)?s?|min(ute)?s?|h(ou)?rs?|days?|weeks?|months?|overnight|until|till)\b"
_HEAT = r"°|º|\bdegrees?\b|\d\s?[CF]\b|\b(celsius|fahrenheit|gas mark)\b"
_FLAME = r"\b(low|medium|high|moderate)\b.{0,12}\b(heat|flame|oven)"
_MEASURE = (
    r"\b(a|an|some) (little|bit|pinch|dash|handful|splash|drizzle|\w*spoon\w*|cup|can|pound|stick|bunch)\b"
)
_FACTS = {
    "duration": _DURATION,
    "heat": f"{_HEAT}|{_FLAME}",
    "amount": f"{NUMBER.pattern}|{_MEASURE}|to taste",
}
# Words that frame a question, and say nothing of its topic.
_FRAMING = stems(
    "show see watch play find jump video clip footage bit part moment someone somebody person people want like let "
    "please tell give list would could need needed use used using take get go goes going come comes put make made "
    "making done finished thing step stage order next follow precede prior previous first last final start begin "
    "finish end right exactly much many long time hot warm temp temperature size kind type sort amount quantity tool "
    "equipment utensil gear ingredient recipe instruction guide document say said happen supposed best way one ok "
    "okay already recommend require call anything something good"
)
_MEASURED = re.compile(
    r"\bhow (?:much|many) (.+?)(?: (?:do|does|did|is|are|should|can|will|go|goes|for|in|on|to|per)\b|[?,.]|$)"
)
_ANCHOR = re.compile(
    r"\b(?:after|before|follows?|following|precedes?|prior to|once)\b(.+?)(?: (?:for|what|when)\b|[?,]|$)"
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
    intent = next((intent for intent, pattern in _INTENTS if re.search(pattern, plain)), "open")
    words = tuple(word for word in topic_words(plain) if stem(word) not in _FRAMING)
    pattern = {"amount": _MEASURED, "after": _ANCHOR, "before": _ANCHOR}.get(intent)
    focus = pattern.search(plain) if pattern else None
    return Question(
        text, intent, words, tuple(w for w in topic_words(focus[1]) if w in words) if focus else ()
    )
