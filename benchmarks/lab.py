"""The chapters that the teaching guide's lab names, one after another, from a fresh install."""

import re

from benchmarks.clones import clone
from benchmarks.timing import Row, cost


def measure() -> list[Row]:
    with clone() as book:
        lab = (book.root / "book/teaching.md").read_text().partition("## A lab")[2].partition("\n## ")[0]
        only = [word for page in re.findall(r"\]\((\w+/\w+)\)", lab) for word in ("--only", page)]
        spent = book.ids_book("build", "--jobs", 1, *only)
    return [
        cost("The chapters of [the lab](../teaching.md#a-lab-for-one-afternoon), with `--jobs 1`", *spent)
    ]
