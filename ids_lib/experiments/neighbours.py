"""KNN's neighbours do not depend on labels, so two tasks, their classes and their scores share a search."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sklearn.neighbors import KNeighborsClassifier

from ids_lib import cache
from ids_lib.experiments.fingerprint import key_of
from ids_lib.machine import clock

LONG_SEARCH = 5e9  # pairs of rows, which take about half a minute


@contextmanager
def searching_once(model: Any, rows: int) -> Iterator[list[float]]:
    """In here, a KNN's long search is cached. The list gets the seconds that this saved."""
    saved: list[float] = []

    def kneighbors(X: Any, **options: Any) -> Any:
        search, started = partial(type(model).kneighbors, model, X, **options), clock()
        if not (key := key_of(model.get_params(), model._fit_X, X, options)):
            return search()
        found, seconds = cache.remember(f"neighbours-{key.name}", lambda: (search(), clock() - started))
        saved.append(seconds - (clock() - started))
        return found

    if is_long := type(model) is KNeighborsClassifier and rows * model.n_samples_fit_ >= LONG_SEARCH:
        model.kneighbors = kneighbors
    try:
        yield saved
    finally:
        if is_long:
            del model.kneighbors
