"""What a reader calls on a file of their own, at the size of RT-IoT2022 and at ten times that."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.simulated_aci import simulate_aci_file
from benchmarks.timing import Row, in_own_process

SIZES = 123_117, 1_231_170


def commands(rows: int) -> dict[str, list]:
    def page(name: str, **parameters: object) -> list:
        given = [word for pair in parameters.items() for word in ("-p", *pair)]
        return ["run", f"workbench/{name}", "--profile", "paper", "--jobs", 1, *given]

    file, saved, tenth = f"{rows}.csv", f"{rows}.onnx", rows // 10
    return {
        f"`inspect` on {rows:,} flows": ["inspect", file],
        f"The audit on {rows:,} flows": page("01_audit", dataset=file),
        f"The comparison on {tenth:,} of {rows:,} flows, two seeds": page(
            "02_compare", dataset=file, max_rows=tenth, seeds="0,1"
        ),
        f"Training a detector on {rows:,} flows": page("04_detector", dataset=file, save_to=saved),
        f"Applying it to {rows:,} flows": page("04_detector", detector=saved, apply_to=file),
    }


def call_each(book: Clone) -> Costs:
    costs = {}
    for rows in SIZES:
        in_own_process(simulate_aci_file, book.root / f"{rows}.csv", rows)
        for name, command in commands(rows).items():
            book.forget()
            costs[name] = book.ids_book(*command)
    return costs


def measure() -> Iterator[Row]:
    return against_the_release(call_each, one_job=True)
