"""How many cores there are to use, and who gets them first."""

import os
import sys
import threading
from contextlib import suppress

# A thread this much nicer gets a tenth of a core that another wants, and all of an idle one.
BACKGROUND_NICENESS = 10


def cores() -> int:
    """`OMP_NUM_THREADS` outranks the machine's count, as it does for PyTorch. Ray sets it for each worker."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return os.process_cpu_count() or 1


def give_way() -> None:
    """Puts this thread, and the threads that it starts, behind searches and live runs. Only Linux can."""
    if sys.platform == "linux":
        with suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(
                os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + BACKGROUND_NICENESS
            )
