"""Cached calls, side by side: on this machine's cores or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import pandas as pd
import psutil
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ids_lib import cache, settings
from ids_lib.errors import InputError
from ids_lib.experiments.fingerprint import Key, key_of
from ids_lib.machine import prepare_worker


@dataclass(frozen=True, eq=False)
class Call:
    """A function with its arguments. One that `has_model` gives a pair, whose second is loaded on demand."""

    function: Callable
    arguments: tuple
    key: Key | None  # None if its code is not wholly known
    has_model: bool = False

    def run(self) -> Any:
        with threadpool_limits(1):
            return self.function(*self.arguments)

    def keep(self, outcome: Any, folder: Path | None = None) -> Any:
        """Store the model apart, so that a score needs no model. Gives what belongs under the key itself."""
        if not (self.key and self.has_model):
            return outcome
        cache.store(f"{self.key.name}-model", outcome[1], folder)
        return outcome[0], None

    def stored_model(self) -> Any:
        """A new copy of the stored model. If the cache has dropped it, the call is made again."""
        assert self.key
        return cache.remember(f"{self.key.name}-model", lambda: _checked(self)[1])


def compute_all(function: Callable, calls: Mapping[Any, tuple]) -> dict[Any, Any]:
    """`function(*arguments)` under each name in `calls`: cached and side by side, if its code is known."""
    made = [Call(function, arguments, key_of(function, arguments)) for arguments in calls.values()]
    return dict(zip(calls, run_all(made), strict=True))


def run_all(calls: list[Call]) -> list[Any]:
    """Each call's value, from the cache where it can be.

    A call without a key runs here: a worker would have its own copy of a reader's module, perhaps older.
    """
    names = [call.key.name if call.key else str(place) for place, call in enumerate(calls)]
    named = dict(zip(names, calls, strict=True))
    values = {name: cache.load(name) for name, call in named.items() if call.key}
    missing = {name: named[name] for name, value in values.items() if value is None}
    here = {name: call for name, call in named.items() if not call.key}
    if missing or here:
        elsewhere = _on_cluster if missing and settings.scheduler() else _on_cores
        finished = chain(((name, call.run()) for name, call in here.items()), elsewhere(missing))
        values.update(tqdm(finished, "Fits", len(missing) + len(here), leave=False))
    return [values[name] for name in names]


def _checked(call: Call) -> Any:
    if call.key and not call.key.matches_this_library():
        raise InputError("ids_lib has been altered here or in a worker. Restart the kernel or the workers.")
    return call.run()


def _remembered(name: str, call: Call, folder: Path) -> tuple[str, Any]:
    return name, cache.remember(name, lambda: call.keep(_checked(call), folder), folder)


def _workers(calls: Iterable[Call]) -> int:
    """As many as were asked for, if memory holds them. Each has TensorFlow, and four copies of its table."""
    tables = (each for call in calls for each in call.arguments if isinstance(each, pd.DataFrame))
    need = 1e9 + 4 * max((table.memory_usage().sum() for table in tables), default=0)
    spare = 0.8 * psutil.virtual_memory().total - psutil.Process().memory_info().rss
    return max(1, min(joblib.effective_n_jobs(settings.jobs()), int(spare // need)))


def _on_cores(calls: dict[str, Call]) -> Iterator[tuple[str, Any]]:
    # A worker outlives changes to our environment, so it is told where the cache is.
    folder = settings.cache_folder().resolve()
    jobs = _workers(calls.values()) if len(calls) > 1 else 1
    # joblib replaces a worker whose memory has grown, as compiled networks make it do. No fit is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    tasks = (delayed(_remembered)(name, call, folder) for name, call in calls.items())
    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=prepare_worker):
        yield from Parallel(jobs, batch_size=1, return_as="generator_unordered")(tasks)


def _remote(name: str, function: Callable, key: Key, *arguments: Any) -> tuple[str, Any]:
    return name, _checked(Call(function, arguments, key))


def _on_cluster(calls: dict[str, Call]) -> Iterator[tuple[str, Any]]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install this package with its `cluster` extra.") from error
    warnings.filterwarnings("ignore", "Sending large graph")
    with Client(settings.scheduler(), set_as_default=False) as client:
        client.wait_for_workers(1, timeout=30)
        submit = partial(client.submit, pure=False)
        # Each argument is a task, which the scheduler can run again. Scattered data dies with its worker.
        arguments = {id(each): each for call in calls.values() for each in call.arguments}
        sent = {id(each): submit(cloudpickle.loads, cloudpickle.dumps(each)) for each in arguments.values()}
        finished = as_completed(loop=client.loop)
        for name, call in calls.items():
            own = [sent[id(each)] for each in call.arguments]
            finished.add(submit(_remote, name, call.function, call.key, *own))
        # The workers share no disk with us, so results are stored here as they arrive.
        for task in finished:
            name, outcome = task.result()
            cache.store(name, kept := calls[name].keep(outcome))
            yield name, kept
