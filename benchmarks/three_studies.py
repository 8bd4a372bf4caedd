"""The chapters of the three studies that the last release has too, at the paper profile with one seed.

Ours hold more controls than the release's. Study 1's second run, on RT-IoT2022, is left out.
"""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.timing import Row


def leave_out_the_second_run(book: Clone) -> None:
    """In the code, since the published rows and prose need `also_on` to stay in paper.toml."""
    module = book.root / "ids_book/also_on.py"
    if module.exists():  # the release has no second run
        before, after = module.read_text().split("in paper.also_on")
        module.write_text(f"{before}in []{after}")


def build(book: Clone) -> Costs:
    leave_out_the_second_run(book)
    only = book.released_pages("classifiers", "selection", "balancing")
    return {"The three studies, paper profile": book.ids_book("build", "--profile", "paper", *only)}


def measure() -> Iterator[Row]:
    return against_the_release(build)
