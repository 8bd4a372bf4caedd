"""The box at the top of a page, and the record of the run that travels with it."""

import os
import platform
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

from ids_lib.data.flows import Flows
from ids_lib.page.show import NO_MATHS
from ids_lib.wording import duration

COVERAGE = {
    "full": "the full release",
    "sample": "a sample of the release",
    "simulated": "simulated, not real traffic",
    "own file": "your own flows",
}


def describe_data(flows: Flows, stands_in_for: str | None) -> str:
    """A dataset in a phrase that says what it is, and what it is not."""
    rows = f"{len(flows.labels):,} rows"
    if len(flows.labels) < flows.source_rows:
        rows = f"a seeded sample of {len(flows.labels):,} of its {flows.source_rows:,} rows"
    stand_in = f"; a stand-in for {stands_in_for}" if stands_in_for else ""
    return f"{flows.title} ({COVERAGE[flows.coverage]}{stand_in}), {rows}"


def hardware() -> str:
    """The processor and its cores, without the machine's name."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t :")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def box_bundle(record: dict[str, Any], data: list[str]) -> dict[str, str]:
    """The box as HTML and as plain text."""
    quick = " (fewer rows and epochs, so no claim is tested)" if record["profile"] == "quick" else ""
    fitting = f"; its fits, cached or not, cost {duration(record['fit_seconds'])} of CPU"
    lines = {
        "Data": "\n".join(data) or "none",
        "Profile": record["profile"] + quick,
        "Seeds": ", ".join(map(str, record["seeds"])),
        "Changed": ", ".join(f"{name} = {value}" for name, value in record["changed"].items()),
        "Run time": duration(record["seconds"]) + (fitting if record["fit_seconds"] else ""),
    }
    lines = {name: text for name, text in lines.items() if text}
    html = "<br>".join(f"<strong>{name}:</strong> {escape(text)}" for name, text in lines.items())
    html = html.replace("\n", ";<br>")
    return {
        "text/html": f'<div class="ids-box {NO_MATHS}">{html}</div>',
        "text/plain": "\n".join(f"{name}: {text}" for name, text in lines.items()),
    }
