# %% [markdown]
# # Rare classes
#
# Studies 1 and 2 name oversampling with SMOTE as the next thing to try {cite:p}`study1,study2`. Study 3 shrinks the
# large classes instead {cite:p}`study3`. Do these, or class weights, find more of the rare attacks?
#
# On this page you will rebalance training rows, and judge a recall that rests on a handful of flows. You need the
# primer on [accuracy](../primer/02_accuracy).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split and one start for the models
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
split = "random"  # or "time", "host", "file" or a column's name

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import CSMCR, FlowEncoder, per_class, wilson_interval
from ids_lib.page import Run, colours, require, say, show_figure, show_table

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

# %% [markdown]
# ## How rare is rare?
#
# An attack is rare below 1% of the rows. If none is, we take the smallest.

# %%
training = pd.concat([each.y_train.value_counts() for each in splits], axis=1).fillna(0)
testing = pd.concat([each.y_test.value_counts() for each in splits], axis=1).fillna(0)
sizes = pd.DataFrame(
    {"Training rows": training.min(axis=1), "Test rows": testing.min(axis=1)}
)
attacks = flows.classes[flows.is_attack].value_counts()
attacks = attacks[(sizes > 0).all(axis=1)]
require(len(attacks), "No attack has both training and test rows with every seed.")
is_rare = attacks < run.settings.rare_share * len(flows.labels)
rare = list(attacks.index[is_rare]) or [attacks.index[-1]]
show_table(sizes.loc[rare].rename_axis("Class"), "The rare attacks.", digits=0)

# %% [markdown]
# NMAP_FIN_SCAN has {ours}`rare/rows/Decision tree/No balancing/NMAP_FIN_SCAN` test rows, so one flow moves its recall
# by over ten points.
#
# ## Three remedies
#
# - **Class weights** make each class count the same in training.
# - **SMOTE** {cite:p}`chawla2002smote` invents rows on the line between a real row and a near neighbour. A class with
#   too few neighbours stays as it is.
# - **CSMCR** drops rows of a large class that resemble one that it has kept. It is **[our
#   reconstruction](../balancing/01_method)** from an incomplete text, here stretched to more than two classes.
#
# Both samplers aim at the size of the average class.

# %%
average = int(training.mean(axis=None))
is_small = training.gt(run.settings.smote_neighbours) & training.lt(average)
raised = dict.fromkeys(training.index[is_small.all(axis=1)], average)
cut = dict.fromkeys(training.index[training.gt(average).all(axis=1)], average)
say(
    f"Target: {average:,} rows. Classes to raise: {len(raised)}. Classes to cut: {len(cut)}."
)

# %% [markdown]
# Halfway between protocol 6 and 17 lies no protocol. For such *nominal* columns the variant SMOTENC takes the
# neighbours' commonest value.

# %%
is_nominal = [
    column.dtype == "category" or str(name).casefold() in {"proto", "protocol"}
    for name, column in flows.features.items()
]
options = {"sampling_strategy": raised, "k_neighbors": run.settings.smote_neighbours}
smote = SMOTENC(is_nominal, **options) if any(is_nominal) else SMOTE(**options)
samplers = {"SMOTE": smote, "CSMCR": run.configure(CSMCR(sampling_strategy=cut))}
if all(is_nominal):
    del samplers["SMOTE"]
    say("These flows have no numeric feature, so SMOTE has no line to draw on.")

# %% [markdown]
# A sampler in a pipeline acts during `fit` only, so the test rows stay as they are. The models are study 1's tree and
# a smaller version of its forest.

# %%
models = run.configure(
    {"Decision tree": DecisionTreeClassifier(), "Random forest": RandomForestClassifier()}
)
models["Random forest"].set_params(n_estimators=run.settings.rare_forest_trees)
pipelines = {}
for name, model in models.items():
    weighted = clone(model).set_params(class_weight="balanced")
    endings = {"No balancing": [model], "Class weights": [weighted]}
    endings |= {remedy: [sampler, model] for remedy, sampler in samplers.items()}
    for remedy, ending in endings.items():
        pipelines[name, remedy] = make_pipeline(FlowEncoder(), StandardScaler(), *ending)
results = run.fit(pipelines, splits)

# %% [markdown]
# We set the rare attacks' mean recall beside two prices: their mean precision, and false alarms on normal flows.


# %%
def bill(fit):
    classes = per_class(fit.confusion).query("rows > 0")
    return fit.scores() | {
        "rare_recall": classes.loc[rare, "recall"].mean(),
        "rare_precision": classes.loc[rare, "precision"].mean(),
        "fpr": 1 - classes["recall"].get("Normal", np.nan),
    }


scores = run.record("remedies", results, bill)
measures = ["train_rows", "rare_recall", "rare_precision", "fpr", "macro_f1", "fit_seconds"]
run.show(
    scores,
    measures,
    "FPR is the rate of false alarms. Fit times include the sampler. CSMCR is our reconstruction.",
    variant="Remedy",
)

# %% [markdown]
# No remedy adds a point of recall on average. With SMOTE the forest goes from
# {ours}`remedies/rare_recall/Random forest/No balancing` to {ours}`remedies/rare_recall/Random forest/SMOTE`, and its
# precision falls from {ours}`remedies/rare_precision/Random forest/No balancing` to
# {ours}`remedies/rare_precision/Random forest/SMOTE`. The seed matters more: it moves the tree's recall between
# {ours}`remedies/rare_recall/Decision tree/No balancing|min` and
# {ours}`remedies/rare_recall/Decision tree/No balancing|max`.
#
# ## Recall, with its uncertainty
#
# Nine hits in ten do not show that the true recall is 90%. A 95% Wilson interval gives the recalls that could have
# produced the count.


# %%
def with_intervals(fit):
    counts = fit.confusion
    table = per_class(counts).loc[rare, ["recall", "rows"]]
    ends = [wilson_interval(counts.loc[name, name], table["rows"][name]) for name in rare]
    table[["low", "high"]] = ends
    return table.rename_axis("arm")


by_class = run.record("rare", results, with_intervals)

# %% [markdown]
# Seeds reshuffle the same few flows, so we average the intervals and do not pool the counts.

# %% tags=["hide-input"]
means = (
    100 * by_class.groupby(["model", "variant", "arm"])[["recall", "low", "high"]].mean()
)
shown = rare[-12:]
figure, axes = plt.subplots(
    1, len(models), figsize=(7.5, 1.4 + 0.6 * len(shown)), sharex=True, sharey=True
)
for ax, name in zip(figure.axes, models, strict=True):
    for shift, (remedy, colour) in enumerate(colours(endings).items()):
        points = means.loc[name, remedy].loc[shown]
        places = np.arange(len(shown)) + 0.7 * (shift + 0.5) / len(endings) - 0.35
        ax.hlines(places, points["low"], points["high"], color=colour)
        ax.plot(points["recall"], places, "o", color=colour, label=remedy)
    ax.set(title=name, xlabel="Recall (%)", ylim=(len(shown) - 0.5, -0.5))
    ax.set_yticks(range(len(shown)), shown)
figure.legend(
    *ax.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
)
show_figure(
    figure,
    "The rarest attacks: recall and its 95% interval, as means over the seeds. CSMCR is our reconstruction.",
    alt="Dots with intervals for the recall of each rare attack, under each remedy and for each model.",
)

# %% [markdown]
# Only SMOTE, with the forest on Slowloris, lifts a mean recall just above its interval without balancing. The
# intervals treat test rows as independent, which [twins](02_twins) are not, so the real doubt is larger still.
#
# ## Findings
#
# These test rows are too few to show a small gain, and only recording more would settle it. Our models are trees,
# which can give a few rows a leaf of their own; a network may respond differently. The values below are the tree's; a
# verdict needs the forest to agree.
#
# ```{claims} rare-recall.class-weights rare-recall.smote rare-recall.csmcr
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-rare-rows
#
# A remedy raises a class's recall from 80% to 90%. How many test rows does it take before the two 95% intervals stop
# overlapping?
# ```

# %% [markdown]
# ```{solution-start} second_look-rare-rows
# :class: dropdown
# ```
#
# About 200. A paired test on the same rows, such as McNemar's, needs fewer.

# %%
next(
    rows
    for rows in range(10, 1000, 10)
    if wilson_interval(rows * 8 // 10, rows)[1] < wilson_interval(rows * 9 // 10, rows)[0]
)

# %% [markdown]
# ```{check} The number of test rows
# :within: 0.1
# _
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-rare-random
#
# CSMCR chooses which rows to drop. Does the choice matter? Drop as many at random, and compare the trees.
# ```

# %% [markdown]
# ```{solution-start} second_look-rare-random
# :class: dropdown
# ```
#
# Not here. The class that is cut most is the flood, a few dozen flows repeated many times, so any large part of it
# teaches the same.

# %%
at_random = RandomUnderSampler(sampling_strategy=cut)
cuts = {
    "CSMCR": pipelines["Decision tree", "CSMCR"],
    "Random": make_pipeline(
        FlowEncoder(), StandardScaler(), at_random, models["Decision tree"]
    ),
}
compared = run.measure(run.fit(cuts, splits))
run.show(
    compared, ["train_rows", "accuracy", "macro_f1"], "A tree after two cuts.", model="Cut"
)

# %% [markdown]
# ```{check} The tree's mean accuracy after the random cut, from 0 to 1
# :within: 0.005
# compared.query("model == 'Random'")["accuracy"].mean()
# ```
#
# ```{solution-end}
# ```
