"""The audit and the detector, on as many simulated flows as RT-IoT2022 has, and on ten times as many."""

from collections.abc import Iterator

from benchmarks.clones import clone
from benchmarks.simulated_aci import simulate_aci_file
from benchmarks.timing import Row, cost, in_own_process, row

SIZES = 123_117, 1_231_170


def measure() -> Iterator[Row]:
    with clone() as book:
        for rows in SIZES:
            in_own_process(simulate_aci_file, book.root / f"{rows}.csv", rows)
        for name, page in {"The audit": "01_audit", "The detector": "04_detector"}.items():
            command = "run", f"workbench/{page}", "--profile", "paper", "--jobs", 1
            usual, large = (book.ids_book(*command, "-p", "dataset", f"{rows}.csv") for rows in SIZES)
            yield cost(f"{name} on {SIZES[0]:,} simulated flows, with `--jobs 1`", *usual)
            yield cost(f"{name} on {SIZES[1]:,} simulated flows, with `--jobs 1`", *large)
            yield row(f"Growth: {name}", "a tenth of the rows", large[0], usual[0], "s")
