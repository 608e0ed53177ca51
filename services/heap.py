"""Hands freed memory back to the system."""

import ctypes
import platform
import threading
import time

TRIM_SECONDS = 10


def trim_regularly() -> None:
    """glibc keeps what each of a server's many threads has freed, so its size would only ever grow."""
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=_trim, name="heap", daemon=True).start()


def _trim() -> None:
    libc = ctypes.CDLL(None)
    while True:
        time.sleep(TRIM_SECONDS)
        libc.malloc_trim(0)
