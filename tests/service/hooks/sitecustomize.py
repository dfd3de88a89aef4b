"""On the PYTHONPATH of a service, this lets a test decide how `find` goes in its workers.

Finding "gate" lasts while the file `closed` is in the folder HOOKS, "poison" kills its process, "hang" never
returns, and "freeze" stops every thread. Each first leaves a file that is named for its word and its process.
"""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

if {"worker", "workers.alone"} & set(sys.orig_argv):
    from indexer.engine.engine import Engine
    from workers import worker

    folder, answer = Path(os.environ["HOOKS"]), Engine.answer

    def hooked(engine, query, run):
        word = getattr(query, "phrase", "")
        if word in ("gate", "poison", "hang", "freeze"):
            (folder / f"{word}-{os.getpid()}").touch()
        if word == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
        if word == "hang":
            time.sleep(3600)
        if word == "freeze":
            ctypes.PyDLL(None).sleep(3600)  # with the interpreter lock
        while word == "gate" and (folder / "closed").exists():
            run.map(time.sleep, [0.05], brief=False)
        return answer(engine, query, run)

    Engine.answer = hooked
    worker.warm_up = lambda: None
    worker._HUNG_SECONDS = float(os.environ.get("HUNG_SECONDS", worker._HUNG_SECONDS))
elif "serve" in sys.orig_argv:
    from workers import supervisor

    supervisor._SILENT_SECONDS = int(os.environ.get("SILENT_SECONDS", supervisor._SILENT_SECONDS))
