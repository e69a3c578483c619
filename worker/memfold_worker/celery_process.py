"""The child process that is Celery's worker or its beat: `python -m memfold_worker.celery_process ARGS`."""

import os
import signal
import sys
import threading

from memfold_engine.runtime.process import tune_interpreter
from memfold_engine.settings import load_settings
from memfold_worker.tasks import make_app


def _die_with_parent() -> None:
    """Exit when the parent does. The parent holds the other end of standard input, so the read ends then."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    tune_interpreter()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    make_app(load_settings()).start(sys.argv[1:])
