"""Training, validation and test rows, and which test rows have a twin in training."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, train_test_split

from ids_lib.data.flows import Flows
from ids_lib.errors import DataLacks, InputError, suggestion

NEEDS = {
    "time": "a column with the time of each flow",
    "host": "a column of source hosts",
    "file": "several files",
}


@dataclass(frozen=True, eq=False)
class Split:
    """A table of flows, and the positions of its training, validation and test rows."""

    features: pd.DataFrame
    labels: pd.Series
    twins: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    seed: int
    flows: Flows  # as they were before the split
    by: str = "random"  # how it was split, which is "file" for a test set that was given
    settings: Mapping[str, Any] = field(default_factory=dict)  # the choices that shaped these rows
    other_tests: Mapping[str, np.ndarray] = field(default_factory=dict)  # see `Result.on`
    positive: Any = None  # in a two-class task, the class whose precision and recall count
    sample_seconds: float = 0.0  # spent by a sampler before the split

    X_train = property(lambda self: self.features.iloc[self.train])
    y_train = property(lambda self: self.labels.iloc[self.train])
    X_val = property(lambda self: self.features.iloc[self.validation])
    y_val = property(lambda self: self.labels.iloc[self.validation])
    X_test = property(lambda self: self.features.iloc[self.test])
    y_test = property(lambda self: self.labels.iloc[self.test])

    @property
    def test_share(self) -> float:
        """The share that is really tested. Whole hosts or files seldom add up to the `test_size` asked."""
        return len(self.test) / (len(self.train) + len(self.validation) + len(self.test))

    @cached_property
    def unseen(self) -> np.ndarray:
        """For each test row, whether it has no twin among the training rows."""
        return ~pd.Series(self.twins[self.test]).isin(self.twins[self.train]).to_numpy()

    @property
    def untrained(self) -> list[Any]:
        """The classes that have test rows and no training rows."""
        return sorted(set(self.y_test.unique()) - set(self.y_train.unique()))

    def but(self, **changes: Any) -> "Split":
        """The same split with other `features`, `labels` or rows. `settings` add to the earlier ones."""
        changes["settings"] = {**self.settings, **changes.get("settings", {})}
        return replace(self, **changes)


def twin_ids(flows: Flows) -> np.ndarray:
    """One number a row, shared by the rows that are equal in every feature but the ports."""
    compared = flows.features.drop(columns=list(flows.ports), errors="ignore")
    if compared.columns.empty:
        return np.zeros(len(compared), dtype=np.uint64)
    return pd.util.hash_pandas_object(compared, index=False).to_numpy()


def split_flows(
    flows: Flows,
    seed: int,
    *,
    by: str = "random",
    labels: pd.Series | None = None,
    test_size: float = 0.3,
    validation_size: float = 0.0,
) -> Split:
    """A seeded split, stratified by `labels` (by default `flows.classes`). Sizes are shares of all rows.

    `by="time"` tests on each class's later flows. With "host", "file" or a column's name, all rows that share
    a value fall on one side. Flows that came with a test set are tested on it, unless `by` is "pooled" (at
    random), "pooled time" and so on.
    """
    labels = flows.classes if labels is None else labels
    if not (test_size > 0 and validation_size >= 0 and test_size + validation_size < 1):
        raise InputError("The test and validation shares must leave rows for training and for testing.")
    if labels.nunique() < 2:
        raise DataLacks("The flows hold one class only, and a classifier needs two.")
    codes, rows = pd.factorize(labels, sort=True)[0], np.arange(len(labels))
    way = re.sub(r"^pooled\b\W*", "", by) or "random"
    by = by if "part" in flows.context else way
    if "part" in flows.context and by == way:
        if way not in ("random", "file"):
            _values(flows, way)
            raise DataLacks(
                f"{flows.title} came with a test set, which a split by {way} would train on. "
                f'To allow that, split by "pooled {way}".'
            )
        is_test = (flows.context["part"] == "test").to_numpy()
        by, test_size, train, test = "file", round(float(is_test.mean()), 4), rows[~is_test], rows[is_test]
    elif way == "random":
        train, test = _at_random(rows, codes, test_size, seed)
    else:
        is_test = _held_out(_values(flows, way), way, codes, test_size, seed)
        train, test = rows[~is_test], rows[is_test]
    if len(np.unique(codes[train])) < 2 or not len(test):
        raise DataLacks(f"Split by {by}, {flows.title} has no test rows, or under two classes to train on.")
    validation, settings = rows[:0], {**flows.settings, "test_size": test_size}
    if validation_size:
        train, validation = _at_random(train, codes, validation_size, seed)
        settings["validation_size"] = validation_size
    return Split(flows.features, labels, twin_ids(flows), train, validation, test, seed, flows, by, settings)


def _at_random(rows: np.ndarray, codes: np.ndarray, share: float, seed: int) -> list[np.ndarray]:
    """The rows that stay, and a stratified `share` of all rows. A class's only row stays."""
    is_alone = np.bincount(codes[rows])[codes[rows]] < 2
    alone, rows = rows[is_alone], rows[~is_alone]
    taken = int(np.ceil(round(share * len(codes), 6)))
    try:
        stay, leave = train_test_split(rows, test_size=taken, stratify=codes[rows], random_state=seed)
    except ValueError as error:
        raise DataLacks(
            f"{len(codes)} rows in {codes.max() + 1} classes are too few to split: {error}"
        ) from None
    return [np.sort(np.r_[stay, alone]), np.sort(leave)]


def _values(flows: Flows, by: str) -> pd.Series:
    tables = flows.context, flows.set_aside, flows.features
    values = next((table[by] for table in tables if by in table), None)
    if values is None and by not in NEEDS:
        hint = suggestion(by, ["random", "pooled", *NEEDS, *(name for table in tables for name in table)])
        raise InputError(f"A split is by random, time, host, file or a column, not by {by!r}.{hint}")
    if values is None or values.nunique() < 2:
        raise DataLacks(
            f"A split by {by} needs {NEEDS.get(by, 'two values of it')}, which {flows.title} lacks."
        )
    return values


def _held_out(values: pd.Series, by: str, codes: np.ndarray, test_size: float, seed: int) -> np.ndarray:
    if by == "time":  # a flow without a time is trained on
        later = values.groupby(codes).rank(method="min", pct=True, na_option="top") > 1 - test_size
        return (later & values.notna()).to_numpy()
    groups = pd.factorize(values, use_na_sentinel=False)[0]
    # One fold is tested where that comes near the share, as a third does to 30%; otherwise several of 20.
    count = max(2, round(1 / test_size))
    count = count if abs(1 / count - test_size) < 0.04 else 20
    folds = StratifiedGroupKFold(min(count, groups.max() + 1), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class with few rows
        tests = [test for _, test in folds.split(codes, codes, groups) if len(test)]
    taken = max(1, min(round(test_size * len(tests)), len(tests) - 1))
    chosen = [tests[(seed * taken + step) % len(tests)] for step in range(taken)]
    return np.isin(np.arange(len(codes)), np.concatenate(chosen))
