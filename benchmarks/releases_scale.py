"""Study 3 with one seed and all its epochs, on simulated files of its releases' sizes."""

import shutil

from benchmarks.clones import clone
from benchmarks.simulated_releases import simulate_release
from benchmarks.timing import Row, cost, in_own_process
from ids_lib import settings


def measure() -> list[Row]:
    with clone() as book:
        data = book.root / "data"
        shutil.copytree(settings.data_folder() / "rt-iot2022", data / "rt-iot2022")
        for name in "iotid20", "n-baiot", "bot-iot":
            in_own_process(simulate_release, name, data)
        spent = book.ids_book(
            "build", "--only", "balancing", "--profile", "paper", "--data", data, "--offline"
        )
    return [cost("Study 3 on simulated files of the releases' sizes", *spent)]
