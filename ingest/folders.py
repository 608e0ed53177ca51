"""Which folder names a file's task. Others say what it is, or who filmed it, when, or from where."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path

from core.names import name_key
from ingest.given_names import is_person

_MONTHS = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|"
    r"nov(ember)?|dec(ember)?"
)
_COUNTED = (
    r"participant|subject|person|user|operator|worker|student|trainee|team|group|shift|cam(era)?|view|angle|"
    r"run|trial|attempt|batch|week|rec(ording)?|video|clip"
)
PLAIN_FOLDER = re.compile(
    r"(my )?(videos?|clips?|movies|films?|media|recordings|footage|takes|raw|features?|captions?|subtitles?|subs|"
    r"transcripts?|documents?|docs?|manual|guide|pages?|recipe|.*(recipes|manuals|guides)|markdown|html|pdfs?|"
    r"wikihow|tutorials|how-?tos?|labels?|annotations?|raw[ _-]?(videos?|footage)|"
    r"\d{3}[a-z_][a-z\d_]{4}|private|avchd|bdmv|stream|m4root|"  # A camera's card, as in DCIM/100GOPRO.
    r"data(set)?|downloads?|desktop|dcim|camera( roll)?|te?mp|files|uploads?|inbox|examples?|samples?|new folder|"
    r"train(ing)?|val(idation)?|test(ing)?|(day|take|session)?[\d\W_]*|"
    rf"({_COUNTED}|p)[ _#-]*\d+|({_COUNTED})[ _-][a-z]|"
    rf"[\d\W_]*({_MONTHS}|(mon|tues|wednes|thurs|fri|satur|sun)day)[\d\W_]*|"
    r"(front|side|top|rear|left|right|head|ego|exo)[ _-]?(view|cam(era)?)|(morning|day|late|night)[ _-]shift|"
    r"overhead|gopro|webcam|i?phone|good|bad|correct|incorrect|wrong|mistakes|experts?|novices?|old|new|originals?)"
)


def is_telling(name: str, is_task: Callable[[str], bool]) -> bool:
    """For a folder that is judged without its neighbours."""
    return not PLAIN_FOLDER.fullmatch(name_key(name)) and (not is_person(name) or is_task(name))


def task_folders(
    root: Path, files: Collection[Path], is_task: Callable[[str], bool]
) -> dict[Path, str | None]:
    """For each file, the name of its nearest telling folder below `root`.

    Folders side by side are of one kind. So `xiaoling` beside `alice` and `bob` is a person, and `charlotte`
    beside `sponge` and `brownies` a cake.
    """
    beside: dict[Path, set[str]] = defaultdict(set)
    for relative in {path.parent.relative_to(root) for path in files}:
        for folder in (relative, *relative.parents)[:-1]:
            if not PLAIN_FOLDER.fullmatch(name_key(folder.name)):
                beside[root / folder.parent].add(folder.name)
    people = {parent: sum(map(is_person, names)) / len(names) for parent, names in beside.items()}

    def is_somebody(folder: Path) -> bool:
        share = people[folder.parent]
        if is_person(folder.name):
            return share >= 0.5
        if folder.parent == root:
            in_task = share > 0.5 and is_telling(root.name, is_task)
        else:
            in_task = share >= 0.5 and nearest(folder.parent) is not None
        return in_task and folder.name.isalpha()

    @cache
    def nearest(folder: Path) -> str | None:
        if folder == root:
            return None
        if folder.name in beside[folder.parent] and (not is_somebody(folder) or is_task(folder.name)):
            return folder.name
        return nearest(folder.parent)

    return {path: nearest(path.parent) for path in files}


def nearest_task(folders: Sequence[str]) -> str | None:
    """For one path, of which the folders beside are not known."""
    return next((name for name in reversed(folders) if is_telling(name, lambda _: False)), None)
