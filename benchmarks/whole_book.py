"""`make book` in a fresh clone, again after a change to one notebook's prose, and `ids-book judge`."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.timing import Row


def build(book: Clone) -> Costs:
    first = book.ids_book("build")
    with (book.root / "notebooks/selection/04_alone.py").open("a") as source:
        source.write("\n# %% [markdown]\n# One more sentence.\n")
    again = book.run("make", "book")
    return {
        "`make book`, once installed": first,
        "`make book` after a change to prose": again,
        "`ids-book judge`": book.ids_book("judge"),
    }


def measure() -> Iterator[Row]:
    return against_the_release(build)
