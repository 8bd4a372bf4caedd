"""CSMCR at the size of Bot-IoT, against NearMiss and against itself on a tenth of the rows.

The simulated majority repeats fewer patterns than there are places, so the walk cannot stop early.
"""

import json
import subprocess
import sys

from benchmarks.timing import Row, row

FULL_ROWS = 3_700_000
MINORITY_ROWS = 477
TIMED = """
import json, resource, sys, time
import numpy as np
from imblearn.under_sampling import NearMiss
from threadpoolctl import threadpool_limits
from ids_lib import CSMCR
rows, minority = map(int, sys.argv[1:])
rng = np.random.default_rng(0)
X = rng.normal(size=(minority - 27, 16))[rng.integers(minority - 27, size=rows + minority)]
for part in np.array_split(X, 100):
    part += rng.normal(scale=0.001, size=part.shape)
X[:minority] = rng.normal(size=(minority, 16))
y = (np.arange(len(X)) < minority).astype(int)
with threadpool_limits(1):
    started = time.process_time()
    {sampler}.fit_resample(X, y)
    seconds = time.process_time() - started
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps(dict(seconds=seconds, peak=peak / 1e9)))
"""


def _run(sampler: str, rows: int) -> dict[str, float]:
    command = [sys.executable, "-c", TIMED.format(sampler=sampler), str(rows), str(MINORITY_ROWS)]
    return json.loads(subprocess.check_output(command))


def measure(rows: int = FULL_ROWS) -> list[Row]:
    ours, tenth = (_run("CSMCR(random_state=0)", size) for size in (rows, rows // 10))
    theirs = _run("NearMiss()", rows)
    work, seconds = f"CSMCR on {rows:,} simulated rows", ours["seconds"]
    return [
        row(work, "NearMiss", seconds, theirs["seconds"], "s"),
        row(work, "a tenth of the rows", seconds, tenth["seconds"], "s"),
        row(f"{work}, peak memory", "NearMiss", ours["peak"], theirs["peak"], "GB"),
    ]
