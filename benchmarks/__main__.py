"""`python -m benchmarks [NAME...]` measures, prints every row, and rewrites those that the page on speed has.

The page leaves out the comparisons with the last release. IDS_BENCH_ALONE=1 skips running it.
"""

import re
import sys
from pathlib import Path

from benchmarks.timing import in_own_process, rows_of
from ids_lib.machine import hardware

PAGE = Path(__file__).parents[1] / "book" / "manual" / "speed.md"
RUNS = "published_edition", "whole_book", "one_page", "lab"
FULL_SIZE = "aci_scale", "releases_scale", "own_flows"
PEERS = (
    "cluster",
    "epochs",
    "tabnet_accuracy",
    "tabnet_steadiness",
    "selection",
    "workers",
    "reading",
    "csmcr",
)
NAMES = [*RUNS, *FULL_SIZE, *PEERS]
MACHINE = re.compile(r"(?<=^Measured on ).*(?=\.$)", re.MULTILINE)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    writes = not sys.argv[1:] or MACHINE.findall(PAGE.read_text()) == [hardware()]
    if not writes:
        print("The page is another machine's, so only a run of every benchmark rewrites it.")
    for name in sys.argv[1:] or NAMES:
        # A child inherits its parent's peak memory, so one benchmark must not raise the next one's.
        for work, *figures in in_own_process(rows_of, name):
            start = f"| {work} |"
            print(new := f"{start} {' | '.join(figures)} |", flush=True)
            if writes:
                lines = MACHINE.sub(hardware(), PAGE.read_text()).splitlines()
                PAGE.write_text("".join(f"{new if line.startswith(start) else line}\n" for line in lines))
