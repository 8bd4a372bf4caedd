"""One fit: train a pipeline step by step on a clock, then predict the test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ids_lib.experiments.neighbours import searching_once
from ids_lib.machine import clock, hardware


@dataclass(frozen=True)
class Fit:
    """What a fit leaves behind, other than the model. Times are CPU seconds on one thread."""

    predicted: dict[str, pd.Categorical]  # for each set of test rows
    train_rows: int
    seconds: dict[str, float]
    machine: str


def steps_of(model: Any) -> list[Any]:
    """The estimators of a pipeline, or the one that stands alone."""
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    return [step for step in steps if step is not None and not isinstance(step, str)]


def timed_fit(
    model: Any,
    features: pd.DataFrame,
    labels: pd.Series,
    train: np.ndarray,
    validation: np.ndarray,
    tests: Mapping[str, np.ndarray],
) -> tuple[Fit, Any]:
    """Fit a copy of `model` on the training rows alone. The first of `tests` times the prediction.

    Samplers change those rows only. The validation rows reach a last step that takes `X_val`, for stopping.
    """
    model = clone(model)
    *preparation, last = steps_of(model)
    X, y = features.iloc[train], labels.to_numpy()[train]
    watched = {}
    if len(validation) and has_fit_parameter(last, "X_val"):
        watched = {"X_val": features.iloc[validation], "y_val": labels.to_numpy()[validation]}
    seconds = {"prepare": 0.0, "sample": 0.0}
    for step in preparation:
        started = clock()
        if hasattr(step, "fit_resample"):
            X, y = step.fit_resample(X, y)
            seconds["sample"] += clock() - started
            continue
        X = step.fit_transform(X, y)
        seconds["prepare"] += clock() - started
        if watched:
            watched["X_val"] = step.transform(watched["X_val"])

    started = clock()
    last.fit(X, y, **watched)
    seconds["setup"] = getattr(last, "setup_seconds_", 0.0)
    seconds["train"] = clock() - started - seconds["setup"]

    predicted = {}
    for name, rows in tests.items():
        X_test = features.iloc[rows]
        started = clock()
        with searching_once(last, len(rows)) as saved:
            answers = model.predict(X_test)
        seconds.setdefault("predict", clock() - started + sum(saved))
        predicted[name] = pd.Categorical(answers)
    return Fit(predicted, len(y), seconds, hardware()), model
