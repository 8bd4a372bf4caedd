# %% [markdown]
# # Testing the explanations
#
# Sections 4.1 to 4.4 of the paper explain why each model makes the errors that it does. The paper reports no experiment
# on these explanations.
#
# On this page you will turn each explanation into a test: change the one thing that it blames, and see
# whether the errors go. You need [the binary](04_binary) and [the multi-class results](06_multiclass).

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
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ids_lib import XGBoostClassifier
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies.classifiers import (
    header_features,
    pipelines,
    prepare,
    scaled,
    split_both_ways,
    thin,
)

# %% [markdown]
# We start from the fits of both tasks, which come from the cache.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))

# %%
two_sided = all(each.y_train.nunique() == each.y_test.nunique() == 2 for each in binary)
require(two_sided, "The training and the test rows each need normal flows and attacks.")
models = run.configure(pipelines())
detecting, naming = run.fit(models, binary), run.fit(models, multiclass)

# %% [markdown]
# ## The CNN: column order and pooling
#
# The paper gives three reasons why its CNN comes last. First, a filter looks at neighbouring columns, whose order means
# nothing; then shuffling them should make no difference. Second, averaging over positions dilutes the best feature;
# then passing every position on (*flattening*) should help.
#
# CNNs are slow, so we train these on a subsample. A second random start shows how much two runs differ when nothing has
# changed.


# %%
def shuffled(one):
    return one.but(features=one.features.sample(frac=1, axis=1, random_state=one.seed))


rows = run.settings.ablation_rows // 10 if run.quick else run.settings.ablation_rows
small = [thin(each, rows) for each in multiclass]
splits = {
    "As in the paper": small,
    "Another start": [each.but(seed=each.seed + 1000) for each in small],
    "Columns shuffled": [shuffled(each) for each in small],
    "Flattened": small,
}

# %%
networks = dict.fromkeys(splits, models["1D CNN"])
networks["Flattened"] = clone(models["1D CNN"]).set_params(cnnclassifier__pooling="flatten")
fits = run.fit(networks, splits)
# A second start is filed under the seed that drew its rows.
restarts = zip(fits["Another start"], small, strict=True)
fits["Another start"] = [replace(fit, split=own) for fit, own in restarts]

ablation = run.record("ablation", fits, names=["variant"])
run.show(ablation, ["accuracy", "macro_f1", "train_rows"], "On a subsample.", variant="CNN")

# %% [markdown]
# Shuffling costs {ours}`shuffling|abs` of accuracy, and flattening gains {ours}`flattening`. We count a change as real
# if it exceeds both half a point and the gap between the two starts. Neither is real: column order hardly matters, as
# the paper expects, and pooling is not shown to hurt. On RT-IoT2022 both questions stay open.
#
# The tests have limits. A subsample favours whichever design learns fastest, shuffling tests only the premise, and our
# CNN is not clearly last: [it is level with KNN](06_multiclass).
#
# ## The CNN: the threshold
#
# The third reason is that the binary CNN ranks flows well but cuts in the wrong place. If so, the threshold with the
# best F1 on the validation rows should close the gap.


# %%
def best_threshold(fit):
    one = fit.split
    on_validation = fit.predict_proba(one.X_val)[1]
    precision, recall, cuts = precision_recall_curve(one.y_val, on_validation)
    f1 = 2 * precision * recall / (precision + recall + 1e-12)
    cut = cuts[np.argmax(f1[:-1])]  # the curve's last point has no threshold
    alarm = fit.predict_proba(one.X_test)[1] >= cut
    return {"threshold": cut, "tuned_f1": f1_score(one.y_test, alarm)}


tuned = run.record("threshold", detecting["1D CNN"], best_threshold, model="1D CNN")
run.show(tuned, ["threshold", "tuned_f1"], "The threshold chosen on validation rows.")

# %% [markdown]
# The gap stays. With that threshold the F1 is {ours}`threshold/tuned_f1|2`, no better than the
# {ours}`binary/f1/1D CNN` at one half. XGBoost has {ours}`binary/f1/XGBoost`.
#
# ## Near misses
#
# Errors with a probability around one half are near misses; errors near 0 or 1 are confident, and no threshold will
# mend them. The paper's typical false alarm is a near miss for the CNN and the forest, and for the tree a normal flow
# that ends in resets (RST flags).

# %%
rst = header_features(flows).get("RST Flag Count")


def wrong_flows(fit):
    X, y = fit.split.X_test, fit.split.y_test
    kind = y.map({0: "False alarms", 1: "Missed attacks"})
    table = pd.DataFrame({"kind": kind, "score": fit.predict_proba(X)[1]})
    return table.assign(reset=X[rst] > 0 if rst else np.nan)[fit.predicted != y]


# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7.5, 2.6))
bins = np.linspace(0, 1, 21) + 1e-9 * (np.arange(21) == 10)  # a tied vote raises no alarm
for ax, name in zip(axes, ["1D CNN", "Random forest"], strict=True):
    wrong = pd.concat(map(wrong_flows, detecting[name]))
    for kind in "Missed attacks", "False alarms":
        ax.hist(wrong["score"][wrong["kind"] == kind], bins, label=kind)
    ax.axvline(0.5, color="0.2", linestyle="--")
    ax.set(title=name, xlabel="Probability of attack", ylabel="Test flows", xlim=(0, 1))
    ax.yaxis.get_major_locator().set_params(integer=True)
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
show_figure(
    figure,
    "The flows that two binary models get wrong, with all seeds together. The dashed line is the threshold.",
    alt="Two histograms of the probability of attack for misclassified flows, for the CNN and for the forest.",
)

# %% [markdown]
# We count each model's errors, and describe them where there are any.


# %%
def count_errors(fit):
    counts = wrong_flows(fit)["kind"].value_counts().to_frame("errors")
    return counts.reindex(["False alarms", "Missed attacks"], fill_value=0)


def describe_errors(fit):
    kinds = wrong_flows(fit).groupby("kind")
    return kinds.agg(median_score=("score", "median"), reset_share=("reset", "mean"))


# %%
counts = run.record("binary-errors", detecting, count_errors)
run.show(counts, ["errors"], "The binary models' errors.", across="variant")
if counts["errors"].any():
    kinds = run.record("binary-errors", detecting, describe_errors)
    run.show(kinds, ["median_score", "reset_share"], "What they look like.", variant="Kind")

# %% [markdown]
# The CNN's false alarms are confident, with a median probability of {ours}`cnn-near-misses`. Only
# {ours}`tree-false-alarms-reset` of the tree's have an RST flag. The forest raises too few to tell. All three rest on
# few flows.
#
# ## KNN: equal weights
#
# After scaling, every feature counts the same in KNN's distance, so two flows can be close because they agree on what
# does not matter. To test that, we weight each column's term in the squared distance by its importance to the forest.


# %%
def with_and_without(forest):
    weights = np.sqrt(forest.importances)
    encoder, scaler, knn = models["KNN"]
    weigh = FunctionTransformer(lambda X: X * weights)
    weighted = make_pipeline(encoder, scaler, weigh, knn)
    both = {"Equal": models["KNN"], "By importance": weighted}
    return run.fit(both, [thin(forest.split, run.settings.comparison_rows)])


fits = [with_and_without(forest) for forest in naming["Random forest"]]
weighting = run.record("knn-weights", fits, names=["variant"])
run.show(weighting, ["accuracy", "unseen_accuracy"], "Multi-class KNN.", variant="Weights")

# %% [markdown]
# Weighting is not shown to help. On average it costs {ours}`knn-needs-weights|abs` of accuracy, too little to be sure
# of.
#
# ## XGBoost: the learning rate
#
# The learning rate is the share of each new tree's correction that XGBoost keeps. The paper says that 0.1
# makes the later trees overfit, and suggests a lower rate with more trees. We halve the one and double the
# other, on the binary task.

# %%
slower = run.configure(XGBoostClassifier()).set_params(n_estimators=200, learning_rate=0.05)
rates = {"As in the paper": models["XGBoost"], "Slower": scaled(slower)}
fits = run.fit(rates, [thin(each, run.settings.comparison_rows) for each in binary])
boosted = run.record("lower-rate", fits, names=["variant"])
run.show(boosted, ["accuracy", "fpr", "fnr"], "Binary XGBoost.", variant="Learning")

# %% [markdown]
# It does no harm, as the paper expects, and no good.
#
# ## Which classes are confused?
#
# The paper says that the tree confuses Port Scan with Vulnerability Scan, which [its authors' results](08b_own_data)
# confirm, and that KNN's doubtful cases drift to the largest class. Here are our commonest mistakes.


# %%
def mistakes(fit):
    pairs = fit.confusion.stack()
    return pairs[[actual != predicted for actual, predicted in pairs.index]]


errors = pd.DataFrame({name: mistakes(fits[0]) for name, fits in naming.items()})
commonest = errors.loc[errors.sum(axis=1).nlargest(6).index].fillna(0).astype(int)
show_table(commonest, f"The commonest mistakes, in test flows (seed {run.seeds[0]}).")

# %% [markdown]
# One pair of classes stands out, so we count each fit's errors within its most confused pair.


# %%
def lead(counts, chosen):
    return counts[chosen].max() - counts[~chosen].max() if counts.any() else np.nan


def confusions(fit):
    wrong, largest = mistakes(fit), flows.classes.value_counts().idxmax()
    pairs, answers = wrong.index.map(frozenset), wrong.groupby("Predicted").sum()
    in_pair = wrong.groupby(pairs, sort=False).sum().max()
    return {
        "pair_errors": in_pair,
        "other_errors": wrong.sum() - in_pair,
        "largest_lead": lead(answers, answers.index == largest),
        "scan_lead": lead(
            wrong, pairs.isin([frozenset(["Port Scan", "Vulnerability Scan"])])
        ),
    }


confused = run.record("confusions", naming, confusions)
run.show(confused, ["pair_errors", "other_errors"], "Multi-class errors, in test flows.")

# %% [markdown]
# At least {ours}`errors-in-one-pair|min` of each model's errors are between the stand-in's two port scans. They differ
# in who launched them rather than in what a flow looks like. That one pair decides the top of our Table 3. KNN's wrong
# answers go there too, not to the largest class, though here that is barely larger. When five such different models
# stumble on the same two classes, [look to the labels](../second_look/03c_labels) before the models.
#
# ```{claims} column-order-meaningless pooling-hurts threshold-explains-gap knn-needs-weights errors-in-one-pair
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-errors-shared
#
# How many test flows do all five multi-class models get wrong? How many does at least one?
# ```

# %% [markdown]
# ```{solution-start} classifiers-errors-shared
# :class: dropdown
# ```
#
# Only a handful fool all five, and a couple of hundred fool at least one. No vote among the five can rescue the first
# kind, which hints at the limit of the features, or of the labels.

# %%
wrong = sum(fits[0].predicted != fits[0].split.y_test for fits in naming.values())
say(f"All: {(wrong == len(naming)).sum():,}. At least one: {(wrong > 0).sum():,}.")

# %% [markdown]
# ```{check} How many test flows at least one model gets wrong, for the first seed
# int((wrong > 0).sum())
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-errors-shuffle-tree
#
# Does shuffling the columns change a tree? Predict first, then try it on the CNN's subsample.
# ```

# %% [markdown]
# ```{solution-start} classifiers-errors-shuffle-tree
# :class: dropdown
# ```
#
# Hardly. A tree tries every column for each question, so order matters only when two questions tie. On these
# few rows it scores about the same as the CNNs above.

# %%
orders = {name: splits[name] for name in ("As in the paper", "Columns shuffled")}
trees = run.measure(run.fit(dict.fromkeys(orders, models["Decision tree"]), orders))
run.show(trees, ["accuracy", "macro_f1"], "On the same subsample.", model="Tree")

# %% [markdown]
# ```{check} The tree's mean accuracy with the columns shuffled, from 0 to 1
# :within: 0.02
# trees.query("model == 'Columns shuffled'")["accuracy"].mean()
# ```
#
# ```{solution-end}
# ```
