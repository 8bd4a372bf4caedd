"""Study 1 at the paper profile, on simulated flows of ACI-IoT-2023's size, with the CNN cut to one epoch."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.simulated_aci import simulate_aci_file
from benchmarks.timing import Row, in_own_process


def build(book: Clone) -> Costs:
    data = book.root / "data"
    in_own_process(simulate_aci_file, data / "aci-iot-2023" / "ACI-IoT-2023.csv")
    shared = sorted(book.root.glob("notebooks/classifiers/[0-9][0-9]_*.py"))  # the release has no 08b
    only = [word for page in shared for word in ("--only", f"classifiers/{page.stem}")]
    command = "build", *only, "--profile", "paper", "--data", data, "--offline"
    once = ["--no-baseline"] * (book.root / "ids_book/changes.py").exists()  # the release runs no defaults
    spent = book.ids_book(*command, *once, "--jobs", 1, "-p", "cnn_epochs", 1)
    return {"Study 1 on 1,231,411 simulated flows, with `--jobs 1` and one epoch of the CNN": spent}


def measure() -> Iterator[Row]:
    return against_the_release(build, one_job=True)
