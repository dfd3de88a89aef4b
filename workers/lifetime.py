"""Ending a process that hangs or has lost its parent. Neither way relies on Python, which may be what is stuck."""

import ctypes
import faulthandler
import os
import signal
import sys
import threading
import time

STOP_SECONDS = 12
"""What a process that is told to stop may take."""

_PR_SET_PDEATHSIG = 1


def end_in(seconds: float) -> None:
    """Print where each thread is and exit, unless this is called again in time."""
    faulthandler.dump_traceback_later(max(seconds, 0.001), exit=True)


def end_with_parent() -> None:
    """The parent holds this process's standard input open. Linux needs no help to notice that it is gone."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def await_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=await_parent, daemon=True).start()
