"""Reading a simulated file of ACI-IoT-2023's size. Each read has a process, and so a peak, of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Row, row

FULL_ROWS = 1_231_411
TIMED = """
import json, resource, sys, time
import pandas
from ids_lib.data.reader.reading import read_flows
path = sys.argv[1]
wall, cpu = time.perf_counter(), time.process_time()
{call}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps(dict(wall=time.perf_counter() - wall, cpu=time.process_time() - cpu, peak=peak / 1e9)))
"""


def _run(call: str, path: Path) -> dict[str, float]:
    return json.loads(subprocess.check_output([sys.executable, "-c", TIMED.format(call=call), path]))


def measure(rows: int = FULL_ROWS) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        whole, half = Path(folder, "whole.csv"), Path(folder, "half.csv")
        for path, size in ((whole, rows), (half, rows // 2)):
            subprocess.check_call(
                [sys.executable, Path(__file__).with_name("simulated_aci.py"), path, str(size)]
            )
        ours, theirs = _run("read_flows(path)", whole), _run("pandas.read_csv(path)", whole)
        large, small = (_run("read_flows(path, max_rows=50_000)", path)["peak"] for path in (whole, half))
    work, peer = f"Read {rows:,} simulated flows", "`pandas.read_csv`"
    return [
        row(f"{work}, wall time", peer, ours["wall"], theirs["wall"], "s"),
        row(f"{work}, peak memory", peer, ours["peak"], theirs["peak"], "GB"),
        row("Sample 50,000 of them, peak memory", "a file half as long", large, small, "GB"),
    ]
