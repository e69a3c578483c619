"""Interpreter settings for a process that is memfold's own. The library leaves an app's interpreter alone."""

import gc
import sys


def tune_interpreter() -> None:
    # A batch holds thousands of objects for a moment. At the default of 700, each batch set off collections of the
    # whole heap, which took a quarter of intake's time.
    gc.set_threshold(50_000)
    # A thread that returns from SQL or the embedder waits this long for a busy one, dozens of times in a request.
    sys.setswitchinterval(0.0002)
