"""Verbs that name the same kind of action. Word embeddings can't be trusted here: they put opposites together."""

from retrieval.words import stem, stems

_GROUPS = [
    stems(group)
    for group in (
        "cut chop slice dice mince saw trim shred grate",
        "attach mount hang hung fix install fit fasten",
        "assemble together build join",
        "add put pour place insert stick stuck sprinkle",
        "remove unscrew detach discard delete pull",
        "close shut screw tighten seal",
        "open loosen unscrew",
        "mix stir whisk beat blend combine toss",
        "fill stuff",
        "wash rinse clean wipe scrub",
        "dry drain",
        "fry sear brown saute sweat",
        "bake roast oven",
        "boil simmer",
        "crush mash mince grind ground",
        "flip turn",
        "fold wrap roll",
        "check inspect test verify",
        "paint stain varnish",
        "measure weigh",
        "soak marinate steep",
        "rest sit stand wait cool",
        "serve plate",
        "press click push tap",
        "choose select pick",
        "type enter write",
    )
]


def same_actions(word: str) -> set[int | None]:
    """The stems of the verbs that may stand for this one."""
    return {other for group in _GROUPS if stem(word) in group for other in group}
