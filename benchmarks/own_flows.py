"""What a reader calls on a file of their own, at the size of RT-IoT2022 and at ten times that."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.simulated_aci import simulate_aci_file
from benchmarks.timing import Row, in_own_process

SIZES = 123_117, 1_231_170


def commands(file: str) -> dict[str, list]:
    def page(name: str, **parameters: str) -> list:
        given = [word for pair in parameters.items() for word in ("-p", *pair)]
        return ["run", f"workbench/{name}", "--jobs", 1, *given]

    return {
        "`inspect`": ["inspect", file],
        "The audit": [*page("01_audit", dataset=file), "--profile", "paper"],
        "The comparison, at the quick profile,": page("02_compare", dataset=file),
        "Training a detector": [
            *page("04_detector", dataset=file, save_to=f"{file}.onnx"),
            "--profile",
            "paper",
        ],
        "Applying it": page("04_detector", detector=f"{file}.onnx", apply_to=file),
    }


def call_each(book: Clone) -> Costs:
    costs = {}
    for rows in SIZES:
        in_own_process(simulate_aci_file, book.root / f"{rows}.csv", rows)
        for name, command in commands(f"{rows}.csv").items():
            book.forget()
            costs[f"{name} on {rows:,} simulated flows"] = book.ids_book(*command)
    return costs


def measure() -> Iterator[Row]:
    return against_the_release(call_each, one_job=True)
