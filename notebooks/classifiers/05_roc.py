# %% [markdown]
# # ROC curves
#
# So far a model has raised an alarm when its probability of attack passed one half. Section 3.2 of the paper
# lets that threshold move, and ranks the models by the area under the curve that results.
#
# On this page you will draw those curves, read operating points off them, and see what AUC does not measure.
# You need [the binary results](04_binary).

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
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.tree import DecisionTreeClassifier

from ids_lib.page import Run, colours, require, say, show_figure
from ids_lib.studies.classifiers import (
    pipelines,
    prepare,
    scaled,
    split_both_ways,
    thin,
)

# %% [markdown]
# The splits and the models are those of the last chapter, so the fits come from the cache.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))
two_sided = all(each.y_train.nunique() == each.y_test.nunique() == 2 for each in binary)
require(two_sided, "The training and the test rows each need normal flows and attacks.")

# %%
models = run.configure(pipelines())
results = run.fit(models, binary)

# %% [markdown]
# ## One point for each threshold
#
# Lowering the threshold catches more attacks and raises more false alarms. A ROC (receiver operating
# characteristic) curve plots the first, the true positive rate (TPR, another name for recall), against the
# second, the false positive rate (FPR).


# %%
def answers(fit):
    return fit.split.y_test, fit.predict_proba(fit.split.X_test)[1]


curves = {name: roc_curve(*answers(fits[0]))[:2] for name, fits in results.items()}

# %% tags=["hide-input"]
figure, ax = plt.subplots()
for (name, colour), style in zip(colours(curves).items(), cycle(["-", "--", "-.", ":"])):
    fpr, tpr = curves[name]
    ax.plot(100 * fpr, 100 * tpr, style, color=colour, label=name, linewidth=1.8)
lowest = min(100 * np.interp(0.01, *curve) for curve in curves.values())
span = min(100, max(0.3, 1.5 * (100 - lowest)))
ax.set(xlim=(-0.05, 5), ylim=(100 - span, 100 + span / 40))
ax.set(xlabel="False positive rate (%)", ylabel="True positive rate (%)")
ax.legend(loc="lower right")
show_figure(
    figure,
    f"The top left corner of the ROC curves (seed {run.seeds[0]}).",
    alt=f"ROC curves of {', '.join(curves)}. A better model lies nearer the top left corner.",
    mirrors="Figure 6",
)

# %% [markdown]
# Only this corner matters, since nobody can work with a detector that stops one normal flow in twenty. A sloping
# stretch means that attacks and normal flows share one score: KNN has at most six scores, and a deep tree's leaves
# nearly all say 0 or 1.
#
# ## Operating points
#
# An *operating point* is one threshold, with its two rates. We read two off each curve: the false alarms that it
# costs to find 99% of attacks, and the attacks found with an FPR below 1%. We add the Brier score, the mean
# squared error of the probabilities, where lower is better.


# %%
def operating_points(fit):
    actual, probability = answers(fit)
    fpr, tpr, _ = roc_curve(actual, probability, drop_intermediate=False)
    return {
        "fpr_at_99": fpr[tpr >= 0.99].min(),
        "tpr_at_1": tpr[fpr < 0.01].max(),
        "brier": brier_score_loss(actual, probability),
        "distinct_scores": probability.nunique(),
    }


points = run.record("roc", results, operating_points)
shown = ["fpr_at_99", "tpr_at_1", "brier", "distinct_scores"]
run.show(points, shown, "Operating points. The FPR is a fraction, as in the paper.")

# %% [markdown]
# As the paper says, the forest and XGBoost find nearly everything below 1% FPR: at least {ours}`ensembles-find-all|min`
# of the attacks. The tree needs an FPR of {ours}`tree-fpr-at-99` to find 99%, close to the paper's
# {paper}`tree-fpr-at-99`.
#
# For KNN the paper reads {paper}`knn-fpr-at-99` off its curve, and we get {ours}`knn-fpr-at-99`. [The authors' own
# results](08b_own_data) are nearer to ours. The CNN's means hide one poor fit, which finds only
# {ours}`roc/tpr_at_1/1D CNN|min` of the attacks below 1% FPR.
#
# ## The area under the curve
#
# AUC is the chance that a random attack scores above a random normal flow. We rank the models by it.


# %%
def area(fit):
    return {"auc": roc_auc_score(*answers(fit))}


areas = run.measure(results, area)
ranked = areas.groupby("model")["auc"].mean().sort_values(ascending=False).index

# %% tags=["hide-input"]
figure = run.plot(areas.set_index("model").loc[ranked].reset_index(), ["auc"])
ax, theirs = figure.axes[0], run.paper.table("table2")["auc"].reindex(ranked)
ax.scatter(theirs, range(len(ranked)), marker="x", color="0.3", label="Paper, Table 2")
ax.margins(y=0.12)
ax.ticklabel_format(axis="x", useOffset=False)
figure.legend(loc="outside upper center", frameon=False)
show_figure(
    figure,
    "The models ranked by our mean AUC. A line is the range over seeds.",
    alt="A dot plot of each model's AUC in this run, best at the top, with the paper's value as a cross.",
    mirrors="Figure 7",
)

# %% [markdown]
# On average the order is the paper's, but for a tie at the top, where the seed decides between XGBoost and the forest.
# The paper's own lead, {paper}`xgboost-auc` against {paper}`forest-auc`, is half of what one badly scored normal flow
# could cost.
#
# The paper also reads a high AUC as good *calibration*, which means that flows scored 0.8 are attacks eight times in
# ten. AUC cannot show that, because it looks only at the order of the scores. The Brier score does depend on their
# values, and it agrees with the paper: {ours}`roc/brier/XGBoost` for XGBoost, against the tree's
# {ours}`roc/brier/Decision tree`.
#
# ```{claims} xgboost-best-auc ensembles-find-all xgboost-better-probabilities
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-roc-calibration
#
# Halve all of XGBoost's probabilities. What happens to its AUC, and to its Brier score?
# ```

# %% [markdown]
# ```{solution-start} classifiers-roc-calibration
# :class: dropdown
# ```
#
# The AUC stays, and the Brier score becomes about a thousand times as large. The order of the flows is the
# same, yet none of them passes the threshold of one half.

# %%
actual, probability = answers(results["XGBoost"][0])
for name, given in ("As fitted", probability), ("Halved", probability / 2):
    auc, brier = roc_auc_score(actual, given), brier_score_loss(actual, given)
    say(f"{name}: AUC {auc:.6f}, Brier score {brier:.5f}.")

# %% [markdown]
# ```{check} The Brier score after halving, for the first seed
# brier
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-roc-leaves
#
# Why can a tree have a high F1 and a low AUC? Try one with at least 20 rows in each leaf.
# ```

# %% [markdown]
# ```{solution-start} classifiers-roc-leaves
# :class: dropdown
# ```
#
# Because a pure leaf says 0 or 1, so the tree's mistakes are as confident as its successes. Larger leaves give
# graded scores, which can rank a doubtful flow between the clear ones, and the AUC rises.

# %%
trees = {rows: scaled(DecisionTreeClassifier(min_samples_leaf=rows)) for rows in (1, 20)}
graded = run.measure(run.fit(trees, [thin(binary[0], 5000)]), area, operating_points)
run.show(graded, ["auc", "distinct_scores"], "With one seed.", model="Rows in a leaf")

# %% [markdown]
# ```{check} How many distinct scores that tree gives, fitted with run.fit on thin(binary[0], 5000)
# int(graded["distinct_scores"].iloc[-1])
# ```
#
# ```{solution-end}
# ```
