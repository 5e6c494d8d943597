"""Being woken on time on a busy machine."""

import ctypes
import os
import sys
from contextlib import suppress

# JACK's clients start at 5, so audio always comes first.
PORTS_PRIORITY, ENGINE_PRIORITY = 4, 3

_SWITCH_INTERVAL_S = 0.0002  # how long another thread may keep the GIL from one that wants it
_QOS_CLASS_USER_INTERACTIVE = 0x21
_HIGH_PRIORITY_CLASS, _THREAD_PRIORITY_HIGHEST = 0x80, 2
_PROCESS_POWER_THROTTLING = 4
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 0x1, 0x4


def hurry(priority: int, with_new_threads: bool) -> None:
    """Put the calling thread ahead of ordinary work, as far as the system lets this user."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    if sys.platform == "linux":
        policy = os.SCHED_FIFO if with_new_threads else os.SCHED_FIFO | os.SCHED_RESET_ON_FORK
        with suppress(OSError):
            os.sched_setscheduler(0, policy, os.sched_param(priority))
    elif sys.platform == "darwin":
        ctypes.CDLL(None).pthread_set_qos_class_self_np(_QOS_CLASS_USER_INTERACTIVE, 0)
    elif sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.GetCurrentProcess.restype = kernel.GetCurrentThread.restype = ctypes.c_void_p
        process = ctypes.c_void_p(kernel.GetCurrentProcess())
        if with_new_threads:
            kernel.SetPriorityClass(process, _HIGH_PRIORITY_CLASS)
        thread = ctypes.c_void_p(kernel.GetCurrentThread())
        kernel.SetThreadPriority(thread, _THREAD_PRIORITY_HIGHEST)
        ctypes.WinDLL("winmm").timeBeginPeriod(1)  # waits are otherwise rounded up to 15.6 ms
        # Windows 11 ignores that, and slows the process, while no window of it can be seen.
        for throttle in (_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION):  # Windows 10 knows only one
            never = (ctypes.c_uint32 * 3)(1, throttle | _EXECUTION_SPEED, 0)  # version, mask, state
            kernel.SetProcessInformation(
                process, _PROCESS_POWER_THROTTLING, never, ctypes.sizeof(never)
            )
