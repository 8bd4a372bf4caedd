"""A Dask cluster that loses a worker."""

import os
import time

import numpy as np
import pandas as pd

from ids_lib.experiments.fingerprint import key_of
from ids_lib.experiments.parallel import Call, run_all


def test_the_calls_outlive_the_worker_that_held_their_rows(dask_cluster, tmp_path):
    def total(table, rows, fuse):
        if fuse.exists():
            time.sleep(0.5)  # until every argument has arrived
            fuse.unlink()
            os._exit(1)
        return table.iloc[rows].sum().item()

    (fuse := tmp_path / "fuse").touch()
    table = pd.DataFrame({"n": np.arange(2_000_000)})  # large enough for Dask to warn of it
    calls = [Call(total, (table, np.arange(rows), fuse), key_of(rows)) for rows in (1000, 2000)]
    with dask_cluster(1):
        assert run_all(calls) == [499_500, 1_999_000]
    assert not fuse.exists()
