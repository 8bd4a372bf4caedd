"""The clock that times our work, the machine that a time belongs to, and our own processes' set-up."""

import atexit
import gc
import os
import platform
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path


def clock() -> float:
    """CPU seconds. Windows counts those in steps of 16 ms, so there it is the wall clock."""
    return time.perf_counter() if sys.platform == "win32" else time.process_time()


def collect_garbage_rarely() -> None:
    """Imports and traces make millions of lasting objects, which the collector would scan again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # the last scan takes a second


def prepare_worker() -> None:
    """joblib replaces a worker that has grown by 300 MB, which importing TensorFlow alone would do."""
    from joblib.externals.loky import process_executor

    process_executor._MAX_MEMORY_LEAK_SIZE = 1_500_000_000
    collect_garbage_rarely()


@cache
def hardware() -> str:
    """The processor and its cores, without the machine's name."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t :")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}"
