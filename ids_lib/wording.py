"""Wording that a page and the book's summaries share. Rendering imports it, so it imports nothing slow."""

from typing import Any


def duration(seconds: float) -> str:
    """A run time, no more exact than it deserves: "45 s" or "12 min"."""
    if seconds < 1:
        return "under 1 s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def listing(names: Any, none: str = "none") -> str:
    """Names in a sentence: "a, b and c"."""
    *first, last = [str(name) for name in names] or [none]
    return f"{', '.join(first)} and {last}" if first else last
