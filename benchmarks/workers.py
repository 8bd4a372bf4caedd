"""Two workers against one, each side in a new process with an empty cache. They must predict alike."""

import os
import tempfile
import time

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import Row, in_own_process, row
from ids_lib import ANNClassifier, FlowEncoder, fit_all, load_flows, split_flows


def fit_with(jobs: int) -> tuple[float, list[np.ndarray]]:
    flows = load_flows("rt-iot2022")
    splits = [split_flows(flows, seed) for seed in range(8)]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(IDS_CACHE=folder, IDS_JOBS=str(jobs))
        started = time.perf_counter()
        results = fit_all({"ANN": make_pipeline(FlowEncoder(), StandardScaler(), ANNClassifier())}, splits)
        seconds = time.perf_counter() - started
    get_reusable_executor().shutdown()  # or the idle workers would hold this process for minutes
    return seconds, [result.predicted for result in results["ANN"]]


def measure() -> list[Row]:
    (two, ours), (one, theirs) = in_own_process(fit_with, 2), in_own_process(fit_with, 1)
    np.testing.assert_array_equal(ours, theirs)
    return [row("Eight fits of the ANN by two workers, wall time", "one worker", two, one, "s")]
