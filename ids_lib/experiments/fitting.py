"""Fitted models with their predictions and scores."""

import random
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from ids_lib import cache
from ids_lib.experiments import metrics
from ids_lib.experiments.fingerprint import key_of
from ids_lib.experiments.neighbours import searching_once
from ids_lib.experiments.parallel import Call, run_all
from ids_lib.experiments.splits import Split
from ids_lib.experiments.timed import Fit, steps_of, timed_fit

STOCK = ("ids_lib.", "sklearn.", "imblearn.", "xgboost.")
_last_model = lru_cache(1)(Call.stored_model)  # a page's forests would not all fit in memory


@dataclass(frozen=True, eq=False)
class Result:
    """One model, fitted on one split."""

    split: Split
    fit: Fit
    call: Call
    uncached_model: Any = None
    tested_on: str = "test"

    @property
    def model(self) -> Any:
        """The fitted pipeline."""
        return _last_model(self.call) if self.call.key else self.uncached_model

    @property
    def predicted(self) -> np.ndarray:
        """The predicted class of each test row."""
        return np.asarray(self.fit.predicted[self.tested_on])

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix of the test rows."""
        return metrics.confusion(self.split.y_test, self.predicted)

    @property
    def settings(self) -> list[tuple[str, Any]]:
        """What the fit was given, as "ANNClassifier.epochs" and so on. A subclass counts as a setting."""
        model = self.call.arguments[0]
        found: list[tuple[str, Any]] = []
        parts = model, *model.get_params().values()
        for part in (each for each in parts if isinstance(each, BaseEstimator)):
            kind = next(each for each in type(part).__mro__ if each.__module__.startswith(STOCK))
            given = part.get_params(deep=False)
            found += [(f"{kind.__name__}.{name}", value) for name, value in given.items()]
            found += [] if kind is type(part) else [(kind.__name__, type(part).__name__)]
        return found

    @property
    def importances(self) -> np.ndarray:
        """The last step's `feature_importances_`, cached: unlike `model`, it keeps no forest in memory."""
        return self._ask(lambda model: steps_of(model)[-1].feature_importances_, "importances")

    def on(self, name: str) -> "Result":
        """The same fit, scored on one of the split's `other_tests`."""
        return replace(self, split=self.split.but(test=self.split.other_tests[name]), tested_on=name)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The model's classes for other rows, cached."""
        return self._answer("predict", X)[0]

    def predict_proba(self, X: pd.DataFrame) -> pd.DataFrame:
        """The model's probabilities, a column a class, cached."""
        probabilities, classes = self._answer("predict_proba", X)
        return pd.DataFrame(probabilities, X.index, classes)

    def scores(self, positive: Any = None) -> dict[str, float]:
        """The scores on the test rows, with accuracy on the unseen ones, row counts and CPU seconds."""
        unseen, seconds = self.split.unseen, dict(self.fit.seconds)
        seconds["sample"] += self.split.sample_seconds
        right = self.split.y_test.to_numpy() == self.predicted
        positive = self.split.positive if positive is None else positive
        return metrics.score_predictions(self.split.y_test, self.predicted, positive) | {
            "unseen_accuracy": float(right[unseen].mean()) if unseen.any() else np.nan,
            "unseen_rows": int(unseen.sum()),
            "test_rows": len(unseen),
            "train_rows": self.fit.train_rows,
            "fit_seconds": seconds["prepare"] + seconds["sample"] + seconds["train"],
            **{f"{stage}_seconds": value for stage, value in seconds.items()},
        }

    def _answer(self, method: str, X: pd.DataFrame) -> tuple[Any, Any]:
        def ask(model: Any) -> tuple[Any, Any]:
            with threadpool_limits(1), searching_once(steps_of(model)[-1], len(X)):
                return getattr(model, method)(X), getattr(model, "classes_", None)

        return self._ask(ask, method, X)

    def _ask(self, ask: Callable[[Any], Any], what: str, *about: Any) -> Any:
        key = self.call.key and key_of(what, self.call.key.name, *about)
        # Not `self.model`, which its holder may have changed since the fit.
        return cache.remember(key.name, lambda: ask(self.call.stored_model())) if key else ask(self.model)


class Results(dict[Hashable, list[Result]]):
    """Each model's results, one a split, under the name that the notebook gave the model."""

    def on(self, name: str) -> "Results":
        """The same fits, scored on one of their splits' `other_tests`."""
        return Results({model: [result.on(name) for result in results] for model, results in self.items()})

    def scores(self, names: str | Sequence[str] = "Model", positive: Any = None) -> pd.DataFrame:
        """A row a model and seed. `names` says what the parts of a model's name are."""
        labels = {name: name if isinstance(name, tuple) else (name,) for name in self}
        index = [(*labels[name], result.split.seed) for name in self for result in self[name]]
        levels = [names] if isinstance(names, str) else list(names)
        rows = [result.scores(positive) for results in self.values() for result in results]
        return pd.DataFrame(rows, pd.MultiIndex.from_tuples(index, names=[*levels, "seed"]))


class AsWritten(Pipeline):
    """A pipeline that is copied whole, and in which `fit_all` leaves a `random_state` that was set.

    scikit-learn's `clone` refuses some CatBoost models, and drops the epochs of Keras's wrapper.
    """

    def __sklearn_clone__(self) -> Self:
        return deepcopy(self)

    def __sklearn_is_fitted__(self) -> bool:
        return True  # that is for the last step to say, which need follow no convention

    def predict(self, X: Any) -> np.ndarray:
        """Flat, where CatBoost gives a column."""
        return np.ravel(super().predict(X))


def _seeded_fit(model: Any, seed: int, *data: Any) -> tuple[Fit, Any]:
    """`timed_fit`, for code that may draw from the generators that a whole process shares."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "keras" in sys.modules:
        sys.modules["keras"].utils.set_random_seed(int(seed))
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    try:
        return timed_fit(model, *data)
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002


def _with_seed(model: Any, seed: int) -> Any:
    parts = [part for part in (model, *model.get_params().values()) if hasattr(part, "fit")]
    cloners = [getattr(part, "__sklearn_clone__", None) for part in parts]
    is_stock = all(each and each.__module__.startswith(STOCK) for each in cloners)
    if not (is_stock or isinstance(model, AsWritten)):
        model = AsWritten([("model", model)])
    given = model.get_params()
    states = [key for key in given if key.split("__")[-1] == "random_state"]
    free = [key for key in states if given[key] is None or not isinstance(model, AsWritten)]
    return clone(model).set_params(**dict.fromkeys(free, seed))


def fit_all(models: Mapping[Any, Any], splits: Sequence[Split] | Mapping[Any, Sequence[Split]]) -> Results:
    """Fit every model on every split, or on its own splits where `splits` maps names to them.

    Each `random_state` in a model is set to the split's seed. A fit is cached, and runs beside others, only
    if all of its code is known: a model that holds a class or function of your own is fitted every time.
    """
    planned, digests = [], {}
    for name, model in models.items():
        for split in splits[name] if isinstance(splits, Mapping) else splits:
            seeded = _with_seed(model, split.seed)
            tests = {"test": split.test, **split.other_tests}
            data = split.features, split.labels, split.train, split.validation, tests
            if split not in digests:
                digests[split] = key_of(*data)
            rows = digests[split]
            key = key_of(timed_fit, seeded, rows.name) if rows else None
            call = Call(timed_fit, (seeded, *data), key, has_model=True)
            if not key or isinstance(seeded, AsWritten):
                key = rows and key_of(_seeded_fit, seeded, split.seed, rows.name)
                call = Call(_seeded_fit, (seeded, split.seed, *data), key, has_model=True)
            planned.append((name, split, call))
    results, outcomes = Results(), run_all([call for *_, call in planned])
    for (name, split, call), (fit, model) in zip(planned, outcomes, strict=True):
        results.setdefault(name, []).append(Result(split, fit, call, model))
    return results
