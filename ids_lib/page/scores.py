"""Scores over seeds, as the cells of a table."""

from collections.abc import Sequence

import pandas as pd

RATES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "unseen_accuracy": "Accuracy, unseen rows",
    "fpr": "FPR",
    "fnr": "FNR",
    "mcc": "MCC",
    "youden": "Youden's J",
    "markedness": "Markedness",
    "fmi": "FMI",
}
HEADINGS = RATES | {
    "auc": "AUC",
    "time": "Time (s)",
    "minutes": "Time (min)",
    "rows": "Rows",
    "share": "Share (%)",
    "fp": "False alarms",
    "fn": "Missed attacks",
    "tn": "True normal",
    "tp": "True attacks",
    "unseen_rows": "Unseen rows",
    "test_rows": "Test rows",
    "train_rows": "Training rows",
    "fit_seconds": "Fit (s)",
    "prepare_seconds": "Preparing (s)",
    "sample_seconds": "Sampling (s)",
    "train_seconds": "Training (s)",
    "predict_seconds": "Prediction (s)",
}
BESIDE_THE_PAPER = ["macro_f1", "unseen_accuracy", "unseen_rows", "fit_seconds", "predict_seconds"]


def in_percent(scores: pd.DataFrame) -> pd.DataFrame:
    """The same scores with their rates in per cent."""
    return scores.assign(**{name: 100 * scores[name] for name in RATES if name in scores})


def by_model(
    scores: pd.DataFrame | pd.Series,
) -> pd.api.typing.DataFrameGroupBy | pd.api.typing.SeriesGroupBy:
    """The scores grouped by everything but the seed, in their own order."""
    return scores.groupby([level for level in scores.index.names if level != "seed"], sort=False)


def spread(values: pd.Series, digits: int) -> str:
    """The mean and, on a second line where the seeds disagree, their range."""
    if values.isna().all():
        return "–"
    mean, low, high = (f"{value:,.{digits}f}" for value in (values.mean(), values.min(), values.max()))
    if low == high:
        return mean
    return f"{mean}\n{low}–{high}" if values.min() >= 0 else f"{mean}\n{low} to {high}"


def over_seeds(scores: pd.DataFrame, columns: Sequence[str] | None = None, digits: int = 2) -> pd.DataFrame:
    """A row a model, with means and ranges as text. `scores` has a "seed" level in its index."""
    cells = {}
    for name in scores.columns if columns is None else columns:
        values = by_model(scores[name])
        if str(name).endswith("_seconds"):
            text = values.mean().map(lambda mean: f"{mean:,.{0 if mean >= 10 else 1 if mean >= 1 else 2}f}")
        else:
            text = values.agg(spread, 0 if str(name).endswith("_rows") else digits)
        cells[HEADINGS.get(name, name)] = text
    return pd.DataFrame(cells)
