"""`make read` in a fresh clone."""

from collections.abc import Iterator

from benchmarks.clones import Clone, Costs, against_the_release
from benchmarks.timing import Row


def read(book: Clone) -> Costs:
    spent = book.run("make", "read")
    size = sum(file.lstat().st_size for file in (book.root / ".venv").rglob("*"))
    print(f"It installed {size / 1e9:.2f} GB.")
    return {"`make read`, installing included": spent}


def measure() -> Iterator[Row]:
    return against_the_release(read)
