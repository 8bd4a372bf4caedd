from contextlib import contextmanager

import pytest


@pytest.fixture
def dask_cluster(monkeypatch):
    """`with dask_cluster(workers):` starts a cluster on loopback, and sends the fits to it."""
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")

    @contextmanager
    def dask_cluster(workers):
        with distributed.LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            monkeypatch.setenv("IDS_SCHEDULER", cluster.scheduler_address)
            yield cluster

    return dask_cluster
