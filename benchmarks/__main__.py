"""`python -m benchmarks [NAME...]` measures, and rewrites those sections of the book's page on speed."""

import re
import sys
from importlib import import_module
from pathlib import Path

from ids_lib.page.box import hardware

PAGE = Path(__file__).parents[1] / "book" / "manual" / "speed.md"
NAMES = [
    *("epochs", "tabnet_accuracy", "tabnet_steadiness", "selection", "workers"),
    *("whole_book", "three_studies", "aci_scale", "reading", "csmcr"),
]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def line(row: dict) -> str:
    unit, ratio = row["unit"], row["ours"] / row["theirs"]
    timed = unit == "s" and ratio < 1 and row["peer"] != "the limit"
    cells = [
        row["work"],
        f"{figure(row['ours'])} {unit}",
        f"{figure(row['theirs'])} {unit} ({row['peer']})",
        f"{1 / ratio:.1f} times as fast" if timed else "" if unit == "%" else f"{ratio:.2f}",
        "" if row["met"] is None else f"{row['target']}: {'met' if row['met'] else '**missed**'}",
    ]
    return f"| {' | '.join(cells)} |"


def section(name: str) -> str:
    module = import_module(f"benchmarks.{name}")
    title, method = module.__doc__.strip().split("\n\n", 1)
    table = [
        "| Work | Ours | Peer | Ours to the peer | Target |",
        "|---|--:|---|---|---|",
        *map(line, module.measure()),
    ]
    command = f"Measured by `make bench ARGS={name}` on {hardware()}."
    return "\n\n".join([f"% {name}\n## {title}", "\n".join(table), method, command]) + "\n\n"


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    for name in sys.argv[1:] or NAMES:
        text = section(name)
        print(text)
        # A section runs from its comment line to the next one.
        before, after = re.split(rf"^% {name}\n.*?(?=^% )", PAGE.read_text(), flags=re.MULTILINE | re.DOTALL)
        PAGE.write_text(before + text + after)
