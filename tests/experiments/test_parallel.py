import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ids_lib import InputError
from ids_lib.experiments import parallel
from ids_lib.experiments.fingerprint import Key
from ids_lib.experiments.parallel import Call, run_all

# Logs each call as it starts. Call 2 waits until the file `go` exists.
WORK = """
import pathlib, sys, time
from ids_lib.experiments.fingerprint import key_of
from ids_lib.experiments.parallel import Call, run_all

def square(n):
    with open("log", "a") as log:
        log.write(str(n))
    while n == 2 and not pathlib.Path("go").exists():
        time.sleep(0.02)
    return n * n

print("ready", flush=True)
print(run_all([Call(square, (n,), key_of(n)) for n in range(4)]))
"""


@pytest.fixture
def start(tmp_path):
    started = []

    def start():
        environment = os.environ | {"IDS_JOBS": "1", "IDS_CACHE": str(tmp_path / "shared")}
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-c", WORK], **options))
        started[-1].stdout.readline()
        while not ((tmp_path / "log").exists() and "2" in (tmp_path / "log").read_text()):
            assert started[-1].poll() is None
            time.sleep(0.02)
        return started[-1]

    yield start
    for process in started:
        process.kill()


def test_a_killed_run_resumes_and_repeats_no_finished_call(start, tmp_path):
    first = start()
    first.kill()
    first.wait()
    (tmp_path / "go").touch()
    assert start().stdout.read().strip() == "[0, 1, 4, 9]"
    assert (tmp_path / "log").read_text() == "012" + "23"


def test_two_runs_share_a_cache_and_make_each_call_once(start, tmp_path):
    runs = start(), start()
    time.sleep(0.3)
    (tmp_path / "go").touch()
    assert [run.stdout.read().strip() for run in runs] == ["[0, 1, 4, 9]"] * 2
    assert sorted((tmp_path / "log").read_text()) == list("0123")


def test_a_worker_with_another_library_stores_nothing():
    with pytest.raises(InputError, match="ids_lib has been altered"):
        run_all([Call(str, (1,), Key("name", {"ids_lib.machine": "another digest"}))])


@pytest.mark.parametrize(
    ("gigabytes", "rows", "workers"),
    [(8, 4000, 3), (16, 4000, 8), (8, 500_000, 1), (16, 500_000, 3), (2, 4000, 1)],
)
def test_eight_cores_start_only_the_workers_that_memory_holds(monkeypatch, gigabytes, rows, workers):
    """Beside a page of 3 GB. Eight workers on N-BaIoT's 500,000 rows would take over 20 GB."""
    monkeypatch.setenv("IDS_JOBS", "8")
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=3e9))
    started = []
    monkeypatch.setattr(parallel, "Parallel", lambda jobs, **_: started.append(jobs) or list)
    monkeypatch.setattr(parallel, "delayed", lambda function: function)
    table = pd.DataFrame(np.zeros((rows, 115)), copy=False)
    assert run_all([Call(len, (table,), Key(name, {})) for name in "ab"]) == [rows, rows]
    assert started == [workers]
