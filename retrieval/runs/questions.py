"""Which questions are about a run. The patterns are English."""

import re
from dataclasses import dataclass
from typing import Literal

Topic = Literal["missed", "doing", "next", "left", "so_far", "should", "may_skip", "did", "did_skip"]

_I = r"(?:i|we)"
_AM = rf"(?:am|are|was) {_I}"
_DID_I = rf"(?:did|have|am|are) {_I}"
_MODAL = r"(?:do|should|shall|can|could|may|must)"
_SHOULD_I = rf"(?:{_MODAL} {_I}|{_AM} (?:ready|supposed) to)(?: still)?(?: need to| have to)?"
_ANY = r"(?:any|some)(?:thing| steps?| of (?:it|them|the steps))"
_MISS = r"(?:miss|skip|forg[eo]t|overlook|le(?:ave|ft) out)\w*"
_WHAT = r"(?:what|which)(?: steps?)?"
_AFTER = r"after th(?:is|at)(?: step| one)?"
_NOW = r"(?: (?:right )?now| next| yet| already| first| at this point| here| so far| from here| please)*"
_MISSED = (
    rf"{_DID_I} (?:{_MISS}|le(?:ave|ft)) (?:{_ANY}|a step)(?: out)?",
    rf"{_WHAT} (?:{_DID_I} |is |was )?(?:{_MISS}|wrong)",
    rf"(?:is |was )?(?:there )?{_ANY} (?:that )?(?:{_I} (?:have )?)?(?:{_MISS}|wrong|out of order)",
    rf"(?:{_DID_I} ma\w+ |\w+ there )?(?:any|an?) (?:mistake|error|deviation)s?|what mistakes {_DID_I} ma\w+",
    rf"(?:what )?{_DID_I} (?:do|go|get|mess)\w* (?:\w+ )?(?:wrong|up|right|correctly|ok|okay|out of order)",
    rf"{_AM} on (?:the right )?track|how {_AM} doing|is (?:everything|the order) (?:ok|okay|right)",
)
_DOING = (
    rf"what {_AM} (?:currently )?(?:doing|making|cooking|working on|up to)|what is (?:happening|going on)",
    rf"(?:what|which) (?:step|task|stage|recipe|part) (?:{_AM}|is this|is it)(?: currently)?(?: \w\w| \w+ing)?",
    rf"where {_AM}(?: at| in .*)?|(?:what is )?(?:the |my |our )?current (?:step|task)",
    rf"{_WHAT} {_I} (?:am|are) (?:doing|on|at)",
)
_NEXT = (
    rf"(?:{_WHAT}(?: is| comes| happens| follows)?|and) (?:up )?(?:next|now|then|{_AFTER})",
    r"(?:now|then) what|next|(?:what is )?(?:the |my |our )?(?:next|following) (?:step|thing|one)(?: to do)?",
    rf"{_WHAT} (?:{_SHOULD_I}|{_I} should|to) (?:do|be doing)(?: then| {_AFTER})?",
    rf"(?:how|where) {_SHOULD_I} (?:continue|proceed|go on|go|start|begin)",
)
_LEFT = (
    rf"(?:{_WHAT}|how many(?: more)? steps|how much)(?: is| are| do \w+ have)? (?:left|remain\w*)(?: to do)?",
    rf"{_AM} (?:all |nearly |almost )?(?:done|finished)|is (?:that|it) (?:it|all|done|finished|everything)",
    rf"what else {_SHOULD_I} do|what is the plan|(?:what are )?the (?:next|remaining) steps",
)
_SO_FAR = (rf"{_WHAT} (?:have|did) {_I} (?:already |just )?(?:done|do|finish\w*|complet\w*)",)
_STEP = rf"(?:do |done |go on to |move on to )?(?P<step>.+?){_NOW}"
_SHOULD = re.compile(
    rf"(?:{_SHOULD_I}|(?:is (?:it|now) )?(?:the |a )?(?:good |right )?(?:time|ok|okay|safe|fine) to) "
    rf"(?:now |already )?(?P<skip>skip |leave out |omit )?{_STEP}"
)
_DID = re.compile(rf"(?:did|have) {_I} (?:already )?(?P<skip>{_MISS} (?:to )?)?{_STEP}")
_OPENING = re.compile(r"^(?:(?:so|ok|okay|hey|please|alright|well|done|(?:can you )?tell me|remind me) )+")
_TOPICS: dict[Topic, tuple[str, ...]] = {
    "missed": _MISSED,
    "doing": _DOING,
    "next": _NEXT,
    "left": _LEFT,
    "so_far": _SO_FAR,
}


@dataclass(frozen=True)
class RunQuestion:
    """`step` holds the words that name a step, where the topic is one step."""

    topic: Topic
    step: str = ""


def read_run_question(text: str) -> RunQuestion | None:
    plain = re.sub(r"\b(what|where|that|there)['\u2019]?s\b", r"\1 is", text.casefold())
    plain = re.sub(r"\bi['\u2019]?m\b", "i am", plain)
    plain = _OPENING.sub("", " ".join(re.findall(r"[^\W_]+", plain)))
    for topic, forms in _TOPICS.items():
        if re.fullmatch(f"(?:{'|'.join(forms)}){_NOW}", plain):
            return RunQuestion(topic)
    if should := _SHOULD.fullmatch(plain):
        return RunQuestion("may_skip" if should["skip"] else "should", should["step"])
    if did := _DID.fullmatch(plain):
        return RunQuestion("did_skip" if did["skip"] else "did", did["step"])
    return None
