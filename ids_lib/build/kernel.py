"""The process of one page: an IPython kernel that is watched, and ends with the build.

A stock kernel notices a dead parent too, but leaves its workers training.
"""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ids_lib.build.witness import Witness
from ids_lib.machine import collect_garbage_rarely


def _end_with(build: psutil.Process, scratch: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        while scratch.exists() and build.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    os._exit(1)


if __name__ == "__main__":
    collect_garbage_rarely()
    if os.name == "posix":
        os.environ["JPY_PARENT_PID"] = "1"  # turns off the stock watch, which would end the kernel first
    build, scratch = psutil.Process(int(os.environ["IDS_BUILD_PID"])), Path(os.environ["IDS_SCRATCH"])
    threading.Thread(target=_end_with, args=(build, scratch), daemon=True).start()

    from ipykernel.kernelapp import launch_new_instance

    Witness(scratch, os.environ["IDS_PAPER"]).install()
    launch_new_instance()
