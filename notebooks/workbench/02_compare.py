# %% [markdown]
# # Compare my model
#
# **Is your model better than the papers'?** Write a function that returns it in `mymodule.py`. This page trains both
# on the same rows, and gives a results section:
#
# ```bash
# ids-book run workbench/02_compare --profile paper -p model mymodule:make_model -p name "My forest"
# ```
#
# Add `-p dataset flows.csv` for flows of your own, once you have [audited](01_audit) them.

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"; your own flows always get "paper"
seeds = [0, 1, 2]  # ten make an interval far narrower
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows, or another dataset
test_normal = ""  # the normal class of that other dataset
split = "random"  # or "time", "host", "file" or a column's name
model = "sklearn.ensemble:ExtraTreesClassifier"  # module:name of a classifier, sampler or selector
name = ""  # what tables and figures call it
baselines = ["Decision tree", "XGBoost", "Best ANN"]  # any of these, or a module:name
judge_by = "macro_f1"  # or "accuracy", "unseen_accuracy", "fpr" or "fnr"; choose it before you look

# %% tags=["imports"]
import io
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from sklearn import metrics
from sklearn.base import ClusterMixin, OutlierMixin, RegressorMixin, clone
from sklearn.preprocessing import FunctionTransformer

from ids_lib import (
    DATASETS,
    AsWritten,
    FlowEncoder,
    InputError,
    interval,
    listing,
    match_columns,
    per_class,
    read_batches,
    steps_of,
)
from ids_lib.page import Run, colours, require, say, show_figure, show_table
from ids_lib.studies import classifiers, selection, workbench
from ids_lib.studies.second_look import attack_or_normal

# %% [markdown]
# ## The models
#
# The baselines are study 1's tree and XGBoost, and study 2's best pipeline ("Best ANN"), as we rebuilt them. All are
# tested on 30% of the rows.

# %%
run = Run("workbench", workbench.profile_for(dataset, profile, test_dataset), seeds)
papers = {each: classifiers.pipelines()[each] for each in ("Decision tree", "XGBoost")}
papers["Best ANN"] = run.configure(selection.best_pipeline())

better_when = {"macro_f1": +1, "accuracy": +1, "unseen_accuracy": +1, "fpr": -1, "fnr": -1}
your_name = name.strip() or model.partition(":")[2]
if judge_by not in better_when:
    raise InputError(f"judge_by is one of {', '.join(better_when)}, not {judge_by!r}.")
if unknown := [each for each in baselines if each not in papers and ":" not in each]:
    raise InputError(
        f"A baseline is {', '.join(papers)} or a module:name, not {unknown[0]!r}."
    )
if your_name in baselines:
    raise InputError(f"{your_name!r} is a baseline. Give your model another `name`.")

# %% [markdown]
# A sampler or a selector goes into the first baseline, in place of the step of its kind or else before the classifier.


# %%
def complete(estimator, host=None):
    is_other = isinstance(
        steps_of(estimator)[-1], RegressorMixin | ClusterMixin | OutlierMixin
    )
    if hasattr(estimator, "predict") and not is_other:
        return estimator
    samples, selects = (hasattr(estimator, m) for m in ("fit_resample", "get_support"))
    if host is None or not (samples or hasattr(estimator, "transform")):
        raise InputError(
            f"{type(estimator).__name__} is no classifier, sampler or selector."
        )
    around, kind = steps_of(host), "fit_resample" if samples else "get_support"
    same = [n for n, step in enumerate(around) if hasattr(step, kind)]
    start, end = (same[0], same[0] + 1) if same and (samples or selects) else (-1, -1)
    return make_pipeline(*around[:start], *steps_of(estimator), *around[end:])


# %%
rivals = {
    each: papers[each] if each in papers else complete(workbench.estimator_named(each))
    for each in baselines
}
yours = complete(
    workbench.estimator_named(model, run.options("model")), rivals[baselines[0]]
)
if len(steps := [type(step).__name__ for step in steps_of(yours)]) > 1:
    say(f"{your_name} is: {', then '.join(steps)}.")

# %% [markdown]
# ## The same rows for all
#
# A `test_dataset` with other columns keeps its own labels. We take the columns that both have, matched as in
# [the transfer chapter](../second_look/06b_transfer).


# %% tags=["hide-input"]
def header(source):
    """A file's column names in lower case. One of the book's datasets has none to ask about."""
    is_own = (
        source not in ("auto", "simulated", *DATASETS)
        and Path(source).expanduser().exists()
    )
    with warnings.catch_warnings(action="ignore"):
        return set(map(str.casefold, next(read_batches(source, 1), []) if is_own else []))


def label_among(columns):
    named = [each.strip() for each in (label, *label.split(","))]
    return next((each for each in named if each and each.casefold() in columns), "")


def spelt_as(values, known):
    spelling = {text.casefold(): text for text in known} | {text: text for text in known}
    new = {
        v: spelling.get(v) or spelling.get(v.casefold(), v)
        for v in values.dropna().unique()
    }
    return values.astype("str").map(new)


# %% tags=["hide-input"]
def shared_features(first, second):
    ours = first.features
    theirs = match_columns(
        pd.concat([second.features, second.set_aside], axis=1), like=ours
    )
    unlike, both = set(theirs.attrs["unlike"]) - set(second.features), {}
    for column, values in theirs.items():
        is_text = [each.dtype.kind not in "biuf" for each in (ours[column], values)]
        if all(is_text):
            values = spelt_as(values, ours[column].dropna().unique())
            both[column] = (
                pd.concat([ours[column].astype("str"), values]).astype("category").array
            )
        elif not any(is_text) and column not in unlike:
            both[column] = np.concatenate([ours[column], values])
    if not both.keys() - set(first.ports):
        raise InputError(
            f"{first.title} and {second.title} share no column but ports, by name or meter."
        )
    say(f"The two share {len(both)} of {ours.shape[1]} columns: {listing(both)}.")
    return pd.DataFrame(both)


# %% tags=["hide-input"]
def across(first, second):
    features, sizes = (
        shared_features(first, second),
        [len(first.labels), len(second.labels)],
    )
    classes = first.classes, spelt_as(second.classes, first.classes.unique())
    weakest_first = ["simulated", "own file", "sample", "full"]
    return first.but(
        features=features,
        labels=pd.concat(classes, ignore_index=True),
        normal=("Normal",),
        ports=tuple(port for port in first.ports if port in features),
        set_aside=features[[]],
        context=pd.DataFrame({"part": np.repeat(["train", "test"], sizes)}),
        name=f"{first.name} to {second.name}",
        title=f"{first.title}, tested on {second.title}",
        coverage=min(first.coverage, second.coverage, key=weakest_first.index),
        source_rows=first.source_rows + second.source_rows,
        settings={"test_dataset": test_dataset},
    )


# %%
reading = {"normal": normal, "drop": drop, "keep": keep, "max_rows": max_rows}
here, there = (header(dataset), header(test_dataset)) if test_dataset else (set(), set())
is_one_table = here and there and (here <= there or there <= here) and not test_normal
if is_across := bool(test_dataset) and not is_one_table:
    first = run.load(
        dataset, label=label_among(here) or ("" if label_among(there) else label), **reading
    )
    try:
        second = run.load(
            test_dataset, label=label_among(there), normal=test_normal, max_rows=max_rows
        )
    except InputError as error:
        raise InputError(
            f"{error} For test_dataset, `normal` is called `test_normal`."
        ) from None
    flows = across(first, second)
else:
    flows = run.load(dataset, label=label, test_dataset=test_dataset, **reading)

# %% [markdown]
# Where the two sides' classes disagree, the task is attack against normal.

# %%
splits = run.split(flows, by=split)
sides = [(set(each.y_train.unique()), set(each.y_test.unique())) for each in splits]
lack = f"Split by {splits[0].by}, no normal flow is left to train on. Take another `split`."
require(all("Normal" in trained for trained, _ in sides), lack)
if any(tested - trained or (is_across and trained - tested) for trained, tested in sides):
    splits = [attack_or_normal(each) for each in splits]
    say(
        "The training and test rows have different classes, so the task is attack against normal."
    )

# %% [markdown]
# Your model gets the table as pandas reads it. We fill gaps or number text only if a trial shows that it needs that,
# and never scale.


# %% tags=["hide-input"]
class GapFiller(FlowEncoder):
    def transform(self, X):
        filled = super().transform(X)
        for column in self.categories_:
            filled[column] = X[column].astype("str").fillna("")
        return filled


# %% tags=["hide-input"]
def preparations(estimator, table):
    def cast(types):
        return FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": types})

    text = list(table.select_dtypes("category"))
    parts = estimator, *estimator.get_params().values()
    picks = [pick for part in parts for *_, pick in getattr(part, "transformers", [])]
    # A branch that selects categories would pass over plain text without a word.
    plain = not any(callable(pick) and set(text) & set(pick(table)) for pick in picks)
    ways = {
        "as it was read": [cast(dict.fromkeys(text, "str"))] if plain else None,
        "with text as categories": [],
        "with gaps filled": [GapFiller()] if plain else None,
        "with gaps filled, and text as codes": [FlowEncoder()],
        "with gaps filled, and text as plain numbers": [FlowEncoder(), cast(float)],
    }
    return {way: steps for way, steps in ways.items() if steps is not None}


# %% tags=["hide-input"]
def trial(pipeline, rows):
    X, y = flows.features.iloc[rows], splits[0].labels.to_numpy()[rows]
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            answers = clone(pipeline).fit(X, y).predict(X)
    except Exception as error:  # a reader's model can raise anything
        return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
    is_sound = len(answers) == len(y) and set(answers) <= set(y)
    return "" if is_sound else "predict does not give the name of a class for each row."


def trial_rows():
    """Some rows of each class with every kind of gap; then, for a model that needs more, all."""
    few = splits[0].y_train.groupby(splits[0].y_train).head(100).index
    odd = [
        [c.isna().idxmax(), c.isin([np.inf, -np.inf]).idxmax()]
        for _, c in flows.features.items()
    ]
    return np.union1d(few, odd), np.union1d(splits[0].train, odd)


# %% tags=["hide-input"]
def as_written(called, estimator):
    for rows in trial_rows():
        faults = {}
        for way, steps in preparations(estimator, flows.features).items():
            named = [(f"before{place}", step) for place, step in enumerate(steps)]
            pipeline = AsWritten([*named, ("model", estimator)])
            if not (fault := trial(pipeline, rows)):
                say(f"{called} gets the table {way}.")
                return pipeline
            faults.setdefault(fault, way)
    causes = "".join(f"\nGiven the table {way}: {fault}" for fault, way in faults.items())
    raise InputError(
        f"{called} cannot be trained.{causes}\nIts fit gets a DataFrame and the classes' names. A model that "
        "needs numbered classes must be wrapped, as ids_lib:XGBoostClassifier wraps XGBoost."
    )


# %%
models = {your_name: yours} | rivals
models |= {
    each: as_written(each, models[each])
    for each in models
    if each not in papers or each == your_name
}
results = run.fit(models, splits)

# %% [markdown]
# FPR is the share of normal flows called an attack, and FNR that of attacks called normal. *Unseen rows* are
# test rows with no twin in training. MCC, a correlation, is 100 for a perfect model, and 0 for guessing.


# %%
def score(fit):
    actual, found = fit.split.y_test.to_numpy(), fit.scores()
    attack, alarm = actual != "Normal", pd.Series(fit.predicted != "Normal")
    found |= {"fpr": alarm[~attack].mean(), "fnr": 1 - alarm[attack].mean()}
    found |= {"mcc": metrics.matthews_corrcoef(actual, fit.predicted)}
    found |= {"per_flow": 1e6 * found["predict_seconds"] / len(actual)}
    return {
        each: found[each]
        for each in (*better_when, "mcc", "unseen_rows", "fit_seconds", "per_flow")
    }


# %%
mine = run.record("yours", {your_name: results[your_name]}, score)
theirs = run.record("baselines", {each: results[each] for each in rivals}, score)
scores = pd.concat([mine, theirs])
run.show(scores, [*better_when, "mcc"], f"{flows.title}: means over the seeds, and ranges.")

# %% [markdown]
# ## Paired differences
#
# A lucky split helps every model, so we subtract within each seed. Splits share rows, so the interval is widened by
# [the rule of Nadeau and Bengio](../manual/verdicts). Where every seed tests on the same rows, we resample the distinct
# test flows instead.

# %%
is_fixed = len({each.test.tobytes() for each in splits}) == 1
by_seed = scores.set_index(["model", "seed"])


# %%
def difference(measure, rival):
    if not is_fixed:
        share = np.mean([each.test_share for each in splits])
        return interval(
            *(by_seed.loc[m, measure] for m in (your_name, rival)), test_share=share
        )
    if by_seed[measure].isna().any():  # there are no test rows of its kind
        return np.nan, np.nan, np.nan
    test, positive = splits[0], True if measure in ("fpr", "fnr") else None
    rows = test.unseen if measure == "unseen_accuracy" else slice(None)
    answers = [
        [test.y_test.to_numpy()],
        *([f.predicted for f in results[m]] for m in (your_name, rival)),
    ]
    [actual], *both = (
        [a[rows] != "Normal" if positive else a[rows] for a in each] for each in answers
    )
    asked = {"measure": measure.removeprefix("unseen_"), "positive": positive}
    return interval(*both, actual=actual, twins=test.twins[test.test][rows], **asked)


# %% [markdown]
# Only an interval that lies wholly on one side of zero shows a difference.

# %%
paired = {(m, rival): list(difference(m, rival)) for m in better_when for rival in rivals}
paired = pd.DataFrame(paired, ["difference", "low", "high"]).T.rename_axis(
    ["variant", "model"]
)
table = 100 * paired.rename(columns=str.capitalize).rename_axis(["Measure", "Baseline"])
ends = table[["Low", "High"]].mul([better_when[m] for m, _ in table.index], axis=0)
clear = [(ends > 0).all(axis=1), (ends < 0).all(axis=1), ends.isna().any(axis=1)]
table["Verdict"] = np.select(
    clear, ["better", "worse", "not measured"], "no difference shown"
)


# %%
headings = {measure: run.paper.measure(measure).heading for measure in better_when}
over = "the distinct test flows" if is_fixed else "the seeds"
caption = f"{your_name} minus each baseline on {flows.title}: points, with 95% intervals over {over}."
show_table(table.rename(index=headings, level="Measure"), caption)
recorded = run.record("differences", scores, lambda _: paired, arm=your_name)

# %% tags=["hide-input"]
drawn = list(dict.fromkeys([judge_by, "unseen_accuracy", "fpr", "macro_f1"]))[:3]
figure, axes = plt.subplots(1, 3, figsize=(7.5, 1.2 + 0.45 * len(rivals)), sharey=True)
palette = colours([*rivals, your_name])
for ax, measure in zip(axes, drawn, strict=True):
    ax.axvline(0, color="0.3", linewidth=1)
    for place, rival in enumerate(rivals):
        mean, low, high = table.loc[(measure, rival), ["Difference", "Low", "High"]]
        gaps = 100 * (by_seed.loc[your_name, measure] - by_seed.loc[rival, measure])
        ax.plot(
            [low, mean, high], [place] * 3, marker="o", markevery=[1], color=palette[rival]
        )
        ax.plot(gaps, [place + 0.22] * len(splits), "|", color=palette[rival])
    side = "right" if better_when[measure] > 0 else "left"
    ax.set(title=headings[measure], xlabel=f"Points ({side} is better)")
axes[0].set(
    yticks=range(len(rivals)), yticklabels=list(rivals), ylim=(len(rivals) - 0.4, -0.5)
)
show_figure(
    figure,
    f"{your_name} minus each baseline: the mean, its 95% interval, and a tick for each seed.",
    alt="Three panels of intervals around a line at zero, with a row for each baseline.",
)

# %%
run.show(scores, ["fit_seconds", "per_flow"], "The CPU time of training and of prediction.")

# %% [markdown]
# ## Class by class


# %%
def class_scores(fit):
    return per_class(fit.confusion).query("rows > 0")


by_class = run.record("by-class", results, class_scores)
own = by_class[by_class["model"] == your_name]
run.show(
    own, ["precision", "recall", "f1", "rows"], f"{your_name}, by class.", variant="Class"
)
run.show(
    by_class, ["f1"], "F1 by class, beside the baselines.", across="model", variant="Class"
)

# %% tags=["hide-input"]
fit = results[your_name][0]
count = len(fit.confusion)
figure, ax = plt.subplots(figsize=(7.5, min(7.5, 2.5 + 0.4 * count)))
style = {
    "cmap": "Blues",
    "colorbar": False,
    "include_values": False,
    "xticks_rotation": "vertical",
}
metrics.ConfusionMatrixDisplay.from_predictions(
    fit.split.y_test, fit.predicted, normalize="true", ax=ax, **style
)
for (row, column), cell in np.ndenumerate(fit.confusion if count <= 20 else []):
    ink = "white" if cell > fit.confusion.iloc[row].sum() / 2 else "black"
    ax.text(
        column,
        row,
        f"{cell:,}" if cell else "",
        ha="center",
        va="center",
        size=7,
        color=ink,
    )
ax.grid(False)
show_figure(
    figure,
    f"The confusion matrix of {your_name} with the first seed: flows, shaded by their share of the row.",
    alt="A grid with a row for each true class and a column for each predicted one.",
)

# %% [markdown]
# ## Attack against normal, at every threshold
#
# Precision depends on the share of attacks, which is far lower on a real network.


# %%
def attack_scores(called, fit):
    classes = sorted(fit.split.y_train.unique())
    if hasattr(models[called], "predict_proba"):
        chances = fit.predict_proba(fit.split.X_test)
        return 1 - chances["Normal" if "Normal" in chances else classes.index("Normal")]
    margins = fit.model.decision_function(fit.split.X_test).reshape(len(fit.predicted), -1)
    return -(np.c_[-margins, margins] if margins.shape[1] == 1 else margins)[
        :, classes.index("Normal")
    ]


# %%
attack = splits[0].y_test != "Normal"
scoring = [
    m
    for m in models
    if any(hasattr(models[m], f) for f in ("predict_proba", "decision_function"))
]
curves = {m: attack_scores(m, results[m][0]) for m in scoring if attack.nunique() == 2}
if lacking := [each for each in models if each not in curves]:
    say(
        f"No curve for {listing(lacking)}: it needs scores, and normal flows and attacks to test on."
    )

# %% tags=["hide-input"]
if curves:
    figure, (roc, precision) = plt.subplots(1, 2, figsize=(7.5, 3.9))
    for called, values in curves.items():
        style = {"curve_kwargs": {"color": palette[called]}, "drop_intermediate": True}
        drawn = metrics.RocCurveDisplay.from_predictions(attack, values, ax=roc, **style)
        drawn.line_.set_label(f"{called} ({drawn.roc_auc:.4f})")
        draw = metrics.PrecisionRecallDisplay.from_predictions
        drawn = draw(attack, values, ax=precision, **style)
        drawn.line_.set_label(f"{called} ({drawn.average_precision:.4f})")
    # Good models differ only in a corner.
    for ax, ends in (roc, (1e-3, 1)), (precision, (0, 0.999)):
        x, y = np.concatenate([line.get_xydata() for line in ax.lines]).T
        ax.set(aspect="auto", ylim=(min(0.99, *y[(x >= ends[0]) & (x <= ends[1])]), 1.001))
        ax.legend(loc="lower right" if ax is roc else "lower left", fontsize=8)
    roc.set_xscale("symlog", linthresh=1e-3)
    roc.set(title="ROC, with its area", xlabel="False alarms (FPR)", xlim=(0, 1))
    roc.set_ylabel("Attacks found")
    precision.set(title="Precision, with its average", ylabel="Precision")
    precision.set_xlabel("Attacks found (recall)")
    caption = f"ROC and precision-recall curves on {flows.title}, with the first seed."
    show_figure(figure, caption, alt="Two panels, each with a curve for each model.")

# %% [markdown]
# ## The answer

# %%
answers = []
for rival, (gap, low, high, verdict) in table.loc[judge_by].iterrows():
    size = f" ({gap:+z.2f} points, 95% interval {low:+z.2f} to {high:+z.2f})".replace(
        "-", "−"
    )
    answers.append(f"{verdict} against {rival}{'' if np.isnan(low) else size}")
footing = f"{flows.title}{' in a quick trial' if run.quick else ''}"
say(f"{your_name} on {footing}, by {headings[judge_by]}: {'; '.join(answers)}.")

# %% [markdown]
# "No difference shown" does not mean "equal": the interval says how much could still be hidden. And each interval
# misleads one time in twenty, so do not hunt through the table for a "better".
#
# ## The worked example
#
# On RT-IoT2022, extra trees reach a macro F1 of {ours}`yours/macro_f1`, against
# {ours}`baselines/macro_f1/Decision tree` for study 1's tree. Yet they could be
# {ours}`differences/low/macro_f1/Decision tree|abs` behind, or {ours}`differences/high/macro_f1/Decision tree|bare`
# ahead. Two classes have about ten test rows each, so macro F1 jumps from seed to seed. By that measure, five seeds
# cannot tell extra trees from any baseline.
#
# ```{claims}
# ```
#
# Next, [sweep a parameter](03_sweep), or [keep a detector](04_detector).
