"""What a heading says about the text below it."""

import re
from typing import Literal

Role = Literal["steps", "ingredients", "tools", "aside"]

_NEEDED = r"((required|needed|necessary|recommended|special|main|optional|list of) )?"
_TAIL = r"( (required|needed|used|list))?( (for|für|pour|para|per|voor) .*)?"
_TOOLS = r"(tools?|equipment|utensils|ppe|software)"
_SUPPLIES = r"(ingredients?|materials?|parts|supplies|components|consumables|hardware|reagents)"
_ASIDES = (
    r"((\w+('s)? ){0,2}(tips?|tricks|hints?|notes?|warnings?|cautions?|precautions|comments?|reviews?)"
    r"|safety( (information|instructions|first|rules|requirements|considerations))?|hazards|danger|important"
    r"|purpose|scope|objectives?|introduction|overview|summary|abstract|background|description|conclusions?"
    r"|responsibilit(y|ies)|roles|definitions|abbreviations|glossary|records|approvals?|sign-?off"
    r"|(table of )?contents|references?|sources|footnotes|bibliography|see also|further reading|links"
    r"|(revision|change|version|document) ?(history|log|control)|revisions?|licen[cs]e|credits|contributors?"
    r"|acknowledge?ments|troubleshooting|faqs?|frequently asked questions|(\w+ )?q ?& ?a|questions|answers"
    r"|attendees|agenda|nutrition(al)?( \w+)?|variations|substitutions|storage|prerequisites|requirements"
    r"|advertisements?|sponsored( \w+)?|newsletter|you (may|might) also \w+|leave a \w+"
    r"|(related|popular|recent|similar|more|latest|top|trending)( \d+)? "
    r"(\w*hows|articles|posts|recipes|guides|documents|stories|links|products)|related|why (this|you|it|we).*"
    r"|about( (this|the|us|me)\b.*)?"
    r"|tipps?|hinweise?|kommentare|zweck|geltungsbereich|inhalt|astuces?|conseils?|remarques?|commentaires"
    r"|consejos?|notas?|comentarios|consigli|dicas?|советы?|小贴士)"
)
# The first match counts: "Safety instructions" is an aside.
_ROLES: dict[Role, str] = {
    "aside": rf"{_ASIDES}((,| and| &| ?/) ?{_ASIDES})*",
    "steps": (
        r"((step[- ]by[- ]step|cooking|baking|work|operating|assembly|installation|detailed|recipe|the) )?"
        r"(directions?|instructions?|steps|method|procedures?|preparation)( (steps|for .*|to .*))?"
        r"|step[- ]by[- ]step|what to do|how to (make|do) it"
        r"|zubereitung|anleitung|(arbeits)?schritte|vorgehen(sweise)?|durchführung|préparation|étapes"
        r"|procédure|mode opératoire|preparación|instrucciones|pasos|procedimi?ento|elaboración"
        r"|preparazione|modo de preparo|bereiding(swijze)?|приготовление|инструкция|做法|步骤|作り方|手順"
    ),
    "tools": (
        rf"{_NEEDED}({_TOOLS}((,| and| &| ?/) ?({_TOOLS}|{_SUPPLIES}))*|{_SUPPLIES}( and| &| ?/) ?{_TOOLS}"
        r"|((things|what) )?you('ll| will)? need|werkzeuge?|outils|matériel|herramientas|utensilios"
        rf"|attrezzi|ferramentas|gereedschap|инструменты|工具){_TAIL}"
    ),
    "ingredients": (
        rf"{_NEEDED}({_SUPPLIES}((,| and| &| ?/) ?{_SUPPLIES})*|\w+ ingredients|bill of materials|zutaten"
        rf"|ingrédients|ingredientes|ingredienti|ingrediënten|materiales|ингредиенты|材料|用料){_TAIL}"
    ),
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}

STEP_WORD = r"(?:step|schritt|étape|etape|paso|passo|stap|steg|шаг|步骤)"
_COUNT = r"\s*#?(?:\d+|[a-z]|one|two|three|four|five|i{1,3}|iv)\b(?:\s*of\s*\d+)?[\s:.)\u2013\u2014-]*"
_METHOD = re.compile(
    rf"(?:method|option|alternative|variant|approach|methode|méthode|método)(?![a-z]){_COUNT}", re.I
)
_NAMED_METHOD = re.compile(r"([\w-]+ ){1,3}method:?", re.I)
_SYSTEM = r"(windows|mac ?(os)?( x)?|linux|ubuntu|debian|fedora)( [\d.]+)?"
_SYSTEMS = re.compile(rf"((on|for) (an? )?)?{_SYSTEM}((,| and| or| &| ?/) ?{_SYSTEM})*( users)?:?", re.I)
_PART = re.compile(rf"(?:part|phase|stage|teil|partie|parte)(?![a-z]){_COUNT}", re.I)
TIP = re.compile(r"\W*((pro|top|expert|chef'?s) )?(tip|hint|tipp|astuce)s?\s*\d*\s*[:!\u2013\u2014-]", re.I)
CALLOUT = re.compile(
    rf"{TIP.pattern}|\W*(note|warning|caution|danger|important|notice|source|hinweis|achtung)s?\s*[:!\u2013\u2014-]"
    r"|\[!\w+\]",
    re.I,
)
CAPTION = re.compile(r"(fig(ure|\.)?|photo|image|picture|table|abb\.)\s*\d+(\s*$|\s*[:.\u2013\u2014-])", re.I)


def role_of(heading: str) -> Role | None:
    if len(heading) > 120:
        return None
    words = re.sub(r"\(.*\)", "", heading.casefold().replace("\u2019", "'"))
    words = " ".join(re.sub(r"^[\W\d_]+|[\W_]+$", "", words).split())
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def is_method(heading: str) -> bool:
    named = _NAMED_METHOD.fullmatch(heading) and not role_of(heading)
    return bool(named or _METHOD.match(heading) or _SYSTEMS.fullmatch(heading))


def is_part(heading: str) -> bool:
    return _PART.match(heading) is not None


def section_name(heading: str) -> str:
    """A heading without its "Method 2 of 3:" or "Part 1:", unless that is all it says."""
    count = _METHOD.match(heading) or _PART.match(heading)
    return (heading[count.end() :] if count else "").rstrip(": ") or heading.rstrip(": ") or heading
