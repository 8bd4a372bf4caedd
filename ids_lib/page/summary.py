"""Scores over seeds, as a table or a dot plot."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from ids_lib.data.datasets import title_of
from ids_lib.errors import InputError
from ids_lib.experiments.measures import Measure
from ids_lib.experiments.results import LABELS
from ids_lib.page.figures import colours
from ids_lib.page.tables import Spread

DOTS = {"orient": "y", "errorbar": ("pi", 100), "linestyle": "", "markersize": 4, "legend": False}


def _as_written(scores: pd.DataFrame, measures: Mapping[str, Measure]) -> pd.DataFrame:
    scaled = {name: measure.factor * scores[name].astype(float) for name, measure in measures.items()}
    return scores.assign(dataset=scores["dataset"].map(title_of), **scaled).reset_index(drop=True)


def table(
    scores: pd.DataFrame, measures: Mapping[str, Measure], across: str, headings: Mapping[str, str]
) -> pd.DataFrame:
    """A row for each combination of the labels that vary, by dataset, and then in the order measured."""
    scores, others = _as_written(scores, measures), [name for name in LABELS if name != across]
    varying = [name for name in others if scores[name].nunique() > 1 or name in headings]
    named = (name for name in ("model", "variant", "arm", "dataset", "split") if name in others)
    down = varying or [next(name for name in named if scores[name].any())]
    if scores.duplicated([*LABELS, "seed"]).any():
        raise InputError(
            "Some scores have the same labels and seed. Tell them apart with `arm=` or `variant=`."
        )
    scores = scores.iloc[scores["dataset"].factorize()[0].argsort(kind="stable")]
    cells: dict[tuple, dict] = {}
    for name, measure in measures.items():
        for side, group in scores.groupby(across, sort=False) if across else [("", scores)]:
            by_row = group.groupby(down, sort=False)
            cells[measure.label, side] = {row: Spread.of(each[name], measure.places) for row, each in by_row}
    corner = [headings.get(name, name.capitalize()) for name in down]
    rows = pd.MultiIndex.from_frame(scores[down].drop_duplicates(), names=corner)
    found = pd.DataFrame({column: [each.get(row) for row in rows] for column, each in cells.items()}, rows)
    return found if across else found.droplevel(1, axis=1)


def plot(scores: pd.DataFrame, measures: Mapping[str, Measure], y: str, hue: str, panels: str) -> Figure:
    scores, first = _as_written(scores, measures), next(iter(measures))
    groups = scores.groupby(panels, sort=False) if panels else []
    shown = [(str(title), first, each) for title, each in groups] or [("", name, scores) for name in measures]
    columns = len(shown) if len(shown) <= 3 else 2
    lines, names = -(-len(shown) // columns), list(scores[y].unique())
    hues = list(scores[hue or y].unique())
    dodged = bool(hue) and len(hues) > 1
    height = lines * (0.8 + len(names) * (0.17 + 0.07 * (len(hues) if dodged else 1))) + 0.4 * dodged
    figure, axes = plt.subplots(lines, columns, figsize=(7.5, height), sharey=True, squeeze=False)
    spread = min(0.5, 0.15 * len(hues)) * dodged  # a row's dots lie closer together than two rows do
    style = DOTS | {"palette": colours(hues), "dodge": spread, "err_kws": {"linewidth": 1.3}}
    for ax, (title, name, each) in zip(axes.flat, shown, strict=False):
        sns.pointplot(each, x=name, y=y, hue=hue or y, order=names, hue_order=hues, ax=ax, **style)
        ax.set(title=title, xlabel=measures[name].label, ylabel="")
    for ax in axes.flat[len(shown) :]:
        ax.remove()
    if dodged:
        dots = [plt.Line2D([], [], marker="o", linestyle="", color=each) for each in colours(hues).values()]
        figure.legend(dots, hues, loc="outside upper center", ncols=min(len(hues), 5), frameon=False)
    return figure
