"""Which kind of question this is. The patterns are English; any other question is an open one."""

import re
from typing import Literal

Order = Literal["after", "before", "first", "last", "steps", "place"]
Fact = Literal["duration", "heat", "amount", "tool", "tools", "ingredients"]
Intent = Order | Fact | Literal["show", "look", "open"]

ABOUT_A_STEP: tuple[Intent, ...] = ("after", "before", "place", "show")

_MODAL = r"(do|does|should|must|can|could|may)"
_HAPPENS = (
    rf"^(what|which)('s| is| step| steps)?( comes?| happens| {_MODAL} (i|we|you) do)?( right| just| next)?"
)
_WHAT = r"\b(what|which)\b(?! (temp\w*|size|kind|type)\b)"
# The first match decides. The plainest forms come first, because a step's name may hold any word.
_PATTERNS: list[tuple[Intent, str]] = [
    ("after", rf"{_HAPPENS} (after|follows)\b"),
    ("before", rf"{_HAPPENS} (before|precedes)\b"),
    ("show", r"^(please |(can|could) you )?(show|play|watch)\b(?!.* (steps|ingredients)\b)"),
    (
        "show",
        r"\b(can|could|want to|like to|let me) (i |we )?(see|watch)\b|\bshow me\b(?!.* (steps|ingredients)\b)",
    ),
    (
        "show",
        r"^(find|jump|skip|go|take me)\b|\b(a|any|the|which) (clip|video|footage)s? (of|where|show|with|that)",
    ),
    (
        "show",
        r"^where\b(?!.*\b(should|do|can) (i|you|we)\b)|^(when|at what \w+) (is|are|does|do (they|we see))\b",
    ),
    ("show", r"^what does .*ing\b.* look like"),
    (
        "look",
        r"\bwhat colou?r\b|\bon (the )?screen\b|\blooks? like\b|\b(wearing|holding|visible)\b|^describe\b",
    ),
    ("tool", r"^how (do|can|should) (i|we|you) (check|measure|test) the\b"),
    ("duration", r"\bhow (long|much time|many (seconds|minutes|hours|days))\b|\b(cook|bak|rest)\w* time\b"),
    (
        "heat",
        r"\btemperature\b|\b(oven|what|which|oil|water) temp\b|\btemp (for|to|of)\b|\bhow (hot|warm|cold)\b",
    ),
    ("heat", r"\b(what|which) (heat|oven setting)\b|\bmany degrees\b"),
    ("steps", r"\b(what|which|list|give|tell|show|all|how many)\b.*\bsteps\b(?!.*\b(after|before)\b)"),
    ("steps", r"\b(what|which) order\b"),
    ("amount", r"\bhow (much|many|thick|thin|big|large|small|wide|deep|high|far|old|heavy|often)\b"),
    ("amount", r"\b(what|which) (size|amount|quantity)\b"),
    ("tools", r"\b(tools|equipment|utensils|gear|supplies|materials|cookware|appliances)\b"),
    ("ingredients", r"\bingredients\b.*\b(need|for|in|of)\b|\b(what|which) ingredients\b|\bshopping list\b"),
    ("ingredients", r"^what (do|will) (i|we|you) need (for|to)\b"),
    ("tool", r"\b(what|which) ((kind|type|sort) of )?(tool|pan|pot|dish|knife|utensil)\b"),
    ("tool", r"\bwhat\b(?!.*\b(next|now|then)\b).*\b(use[ds]?|using) (to|for)\b"),
    ("tool", rf"\bwhat ({_MODAL}|is|are)\b.+ (with|in|on)( (for|when|in) .*)?( ?\?|$)"),
    ("open", rf"\bwhat {_MODAL}\b.+ with (before|after|when)\b"),
    (
        "place",
        rf"^(when|at what point) {_MODAL} (i|we|you)\b(?! know)|^{_MODAL} (i|we|you) (skip|leave out|omit)\b",
    ),
    ("place", rf"^{_MODAL} (i|we|you)\b.*\b(before|after|first)\b|^is\b.*\b(optional|necessary|required)\b"),
    ("last", r"\b(last|final) (step|thing|stage)|\b(do|comes?|happens?|goes( in| on)?) (last|at the end)\b"),
    ("last", r"\bhow (do|does|should|to)\b.*\b(finish|end)\b"),
    ("after", r"\b(now|then) what\b|\bwhat\b.*\b(next|now|then)\b|\bnext (step|thing)\b"),
    ("before", rf"{_WHAT}.*\b(before|precedes?|prior to|ahead of)\b"),
    ("before", r"\b(step|thing) before\b|^before\b.*\bwhat\b|\bprevious step\b"),
    (
        "after",
        rf"{_WHAT}.*\b(after|follows?|following|once)\b|\b(step|thing) after\b|^(after|once)\b.*\bwhat\b",
    ),
    ("first", r"\bfirst (step|thing|stage)|\bwhat\b.*\bfirst\b"),
    ("first", r"\b(how|where) (do|does|should|to)\b.*\b(start|begin)\b"),
]


def intent_of(question: str) -> Intent:
    """`question` is in lower case."""
    return next((intent for intent, pattern in _PATTERNS if re.search(pattern, question)), "open")
