"""Every limit on input, set well above real use. docs/limits.md states them."""

from typing import Annotated

from pydantic import AfterValidator, Field

from core.clock import clock
from core.errors import BadInputError, BusyError, TooLargeError
from core.records import tidy_text

MB, GB = 2**20, 2**30

MAX_UPLOAD_BYTES = 64 * GB
MAX_UPLOAD_FILES = 1000
MAX_BODY_BYTES = 8 * MB
MAX_FRAME_BYTES = 16 * MB
MAX_QUEUED_JOBS = 1000

MAX_TEXT = 4000
MAX_HISTORY = 1000
MAX_ALIGNED_STEPS = 300
MAX_SEGMENTS = 10_000
# A task's order is held as tables of steps by steps, so its memory grows with the square of this.
MAX_TASK_STEPS = 3000
MAX_FEATURES = 16_384

MAX_VIDEO_SECONDS = 24 * 3600
MAX_PIXELS = 40_000_000
# An encoder scales the shorter side to a few hundred pixels, so a sliver would become an enormous picture.
MAX_ASPECT = 50
MAX_FEATURES_BYTES = 1 * GB

MAX_TEXT_FILE_BYTES = 32 * MB
MAX_ROWS = 250_000
MAX_DOCUMENT_BYTES = 256 * MB
MAX_UNPACKED_BYTES = 64 * MB
MAX_PAGES = 1000
MAX_DOCUMENT_STEPS = 1000
MAX_STEP_TEXT = 20_000
MAX_NESTING = 255  # libxml2's own.
MAX_READING_BYTES = 2 * GB

TOO_DEEP = f"Its parts are nested too deeply. The limit is {MAX_NESTING} levels."

Words = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(tidy_text)]
History = Annotated[list[Words], Field(max_length=MAX_HISTORY)]
VideoSeconds = Annotated[float, Field(ge=0, le=MAX_VIDEO_SECONDS)]
Features = Annotated[list[Annotated[float, Field(gt=-1e30, lt=1e30)]], Field(max_length=MAX_FEATURES)]


def reading_seconds(size_bytes: int) -> float:
    """The CPU time that a document or a workbook may take: several times what the slowest format needs."""
    return min(20 + size_bytes / 5000, 600)


def size_text(size_bytes: int) -> str:
    return f"{size_bytes // GB} GB" if size_bytes >= GB else f"{size_bytes // MB} MB"


def check_size(size_bytes: int, most_bytes: int, what: str) -> None:
    """`what` opens the message, as in "The frame"."""
    if size_bytes > most_bytes:
        raise TooLargeError(f"{what} is larger than the limit of {size_text(most_bytes)}.")


def check_count(count: int, most: int, what: str) -> None:
    """`what` is a plural, as in "pages"."""
    if count > most:
        raise BadInputError(f"It has more than the limit of {most:,} {what}. Split it.")


def check_time(seconds: float) -> float:
    """For a time that a file gives in a video. Raises ValueError, so that the reader can say where it stands."""
    if seconds > MAX_VIDEO_SECONDS:
        raise ValueError(
            f"{seconds:.12g} s is past the limit of {MAX_VIDEO_SECONDS // 3600} hours; "
            "times are seconds from the video's start"
        )
    return seconds


def check_duration(seconds: float) -> None:
    if seconds > MAX_VIDEO_SECONDS:
        raise BadInputError(
            f"The video lasts {clock(seconds)}, and the limit is {MAX_VIDEO_SECONDS // 3600} hours. Split it."
        )


def check_picture(width: float, height: float) -> None:
    """For a video's frame or an image, before it is decoded. A size of 0 is one that is not known yet."""
    size = f"The picture is {width:.0f} x {height:.0f}"
    if width * height > MAX_PIXELS:
        raise TooLargeError(f"{size}, and the limit is {MAX_PIXELS:,} pixels. Scale it down.")
    if 0 < min(width, height) * MAX_ASPECT < max(width, height):
        raise BadInputError(f"{size}: one side may be at most {MAX_ASPECT} times the other.")


def check_task_steps(task: str, steps: int) -> None:
    if steps > MAX_TASK_STEPS:
        raise BadInputError(
            f"{task!r} would have more than the limit of {MAX_TASK_STEPS:,} different steps. "
            "Give the same step the same name, or split the task."
        )


def check_queue(waiting_jobs: int) -> None:
    if waiting_jobs >= MAX_QUEUED_JOBS:
        raise BusyError(f"{waiting_jobs:,} jobs are waiting, which is the limit. Send this one again later.")
