"""Cached calls, side by side: on this machine's cores or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ids_lib import cache, settings
from ids_lib.fits.cluster import connect


def compute_all(function: Callable, calls: dict[str, tuple]) -> dict[str, Any]:
    """`function(*arguments)` for each cache key in `calls`. Only what the cache lacks is computed."""
    values = {key: cache.load(key) for key in calls}
    missing = {key: arguments for key, arguments in calls.items() if values[key] is None}
    if not missing:
        return values
    finished = _on_cluster(function, missing) if settings.scheduler() else _on_cores(function, missing)
    with _progress(len(missing)) as report:
        for done, (key, value) in enumerate(finished, start=1):
            values[key] = value
            report(done)
    return values


def _on_one_thread(function: Callable, key: str, arguments: tuple) -> tuple[str, Any]:
    with threadpool_limits(1):
        return key, function(*arguments)


def _remembered(function: Callable, key: str, arguments: tuple, folder: Path) -> tuple[str, Any]:
    return key, cache.remember(key, lambda: _on_one_thread(function, key, arguments)[1], folder)


def _on_cores(function: Callable, calls: dict[str, tuple]) -> Iterator[tuple[str, Any]]:
    # A worker outlives changes to our environment, so it is told where the cache is.
    folder = settings.cache_folder().resolve()
    jobs = settings.jobs() if len(calls) > 1 else 1
    # joblib replaces a worker whose memory has grown, as compiled networks make it do. No fit is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    tasks = (joblib.delayed(_remembered)(function, *call, folder) for call in calls.items())
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        yield from joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")(tasks)


def _on_cluster(function: Callable, calls: dict[str, tuple]) -> Iterator[tuple[str, Any]]:
    cluster = connect(settings.scheduler())

    def call(key: str, *arguments: Any) -> tuple[str, Any]:
        return _on_one_thread(function, key, arguments)

    tasks = [
        joblib.delayed(call)(key, *arguments) for key, arguments in cluster.with_tables_sent(calls).items()
    ]
    with joblib.parallel_config("dask", client=cluster.client):
        # The workers share no disk with us, so results are stored here as they arrive.
        for key, value in joblib.Parallel(-1, batch_size=1, return_as="generator_unordered")(tasks):
            cache.store(key, value)
            yield key, value


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], Any]]:
    """Report to the build's progress bar, where there is one, so that no bar ends up in a page."""
    file = settings.progress_file()
    if file:
        file.write_text(f"0 {total}")
        yield lambda done: file.write_text(f"{done} {total}")
    else:
        with tqdm(total=total, desc="Fits", leave=False) as bar:
            yield lambda done: bar.update()
