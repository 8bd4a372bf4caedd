"""A page of 33 networks at the quick profile, to its HTML, again with another parameter, and swept."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.timing import Row


def run_again(book: Clone) -> Costs:
    command = "run", "selection/06_pca"
    return {
        "`ids-book run selection/06_pca`, with 33 networks": book.ids_book(*command),
        "That page again, with another `variance_kept`": book.ids_book(*command, "-p", "variance_kept", 0.9),
        "A sweep of that page, over two more values": book.ids_book(
            *command, "--sweep", "variance_kept", "[0.8, 0.95]"
        ),
    }


def measure() -> Iterator[Row]:
    return against_the_release(run_again)
