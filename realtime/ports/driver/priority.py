"""Being woken on time on a busy machine."""

import os
import sys
from contextlib import suppress

# JACK's clients start at 5, so audio always comes first.
PORTS_PRIORITY, ENGINE_PRIORITY = 4, 3

_SWITCH_INTERVAL_S = 0.0002  # how long another thread may keep the GIL from one that wants it


def hurry(priority: int, with_new_threads: bool) -> None:
    """Put the calling thread ahead of ordinary work, as far as the system lets this user."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    if sys.platform == "linux":
        policy = os.SCHED_FIFO if with_new_threads else os.SCHED_FIFO | os.SCHED_RESET_ON_FORK
        with suppress(OSError):
            os.sched_setscheduler(0, policy, os.sched_param(priority))
    elif sys.platform == "win32":
        import ctypes

        ctypes.windll.winmm.timeBeginPeriod(1)  # waits are otherwise rounded up to 15.6 ms
