# %% [markdown]
# # Which attack?
#
# Section 3.3 of the paper retrains the five models to tell every class from every other, and finds its most striking
# result: one decision tree beats the forest, XGBoost and the network.
#
# On this page you will rerun Table 3, read its confusion matrices, and test whether a lead is larger than
# chance. You need [the binary results](04_binary).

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
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from ids_lib.page import Run, colours, draw_confusion, require, say, show_figure
from ids_lib.studies.classifiers import (
    pipelines,
    prepare,
    split_both_ways,
    split_tasks,
    thin,
)

# %% [markdown]
# The rows and the settings are the same as before; only the labels change.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))

# %% [markdown]
# ## Table 3
#
# As before, a model that you add to `models` joins every table and figure.

# %%
models = run.configure(pipelines())
results = run.fit(models, multiclass)

# %% [markdown]
# The paper's scores are weighted by the size of each class, so they repeat what accuracy says. We add macro F1, which
# gives each class one vote.


# %%
def table3(fit):
    scores = fit.scores()
    return scores | {"minutes": scores["train_seconds"] / 60}


scores = run.record("multiclass", results, table3)
run.show(scores, ["accuracy", "f1", "macro_f1", "unseen_accuracy"], "Naming the class.")

# %% [markdown]
# Every model does well, and the tree's F1 of {ours}`multiclass/f1/Decision tree` is close to the paper's
# {paper}`table3.decision-tree.f1`. But XGBoost has {ours}`multiclass/f1/XGBoost`. It leads with every seed, by amounts
# that vary too much for our rule to call it the better model.
#
# ```{claims} table3
# ```
#
# ## Is the lead real?
#
# In [the authors' results](08b_own_data) the tree leads XGBoost by 17 of {paper}`test-rows` flows. To judge such a gap,
# look only at the flows that one model gets right and the other wrong. If the two are equally good, each is the toss of
# a coin. This is McNemar's test, and its *p* is the chance of a split at least as uneven.


# %%
def against_the_tree(fit):
    tree = results["Decision tree"][multiclass.index(fit.split)]
    tree_right, right = (each.predicted == fit.split.y_test for each in (tree, fit))
    wins, losses = (tree_right & ~right).sum(), (right & ~tree_right).sum()
    p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return {"wins": wins, "losses": losses, "p": p}


rivals = {name: fits for name, fits in results.items() if name != "Decision tree"}
duels = run.record("duels", rivals, against_the_tree)
run.show(
    duels, ["wins", "losses", "p"], "The tree's duels, in test flows.", model="Against"
)

# %% [markdown]
# As in the paper, the tree beats the forest, KNN and the CNN here, though on RT-IoT2022 it loses to the forest.
# Against XGBoost it wins {ours}`duels/wins/XGBoost|0` flows on average and loses {ours}`duels/losses/XGBoost|0`, though
# with one seed the gap could well be chance (*p* is {ours}`duels/p/XGBoost|max|2`). The test treats flows as
# independent, which twins are not, so *p* can look too small.
#
# ## The confusion matrices
#
# Each row is an actual class, shaded by its shares. The Normal column matters most: those attacks raise no alarm at
# all.

# %% tags=["hide-input"]
for number, (name, fits) in enumerate(results.items(), start=8):
    counts = fits[0].confusion
    figure, ax = plt.subplots(figsize=(7.5, min(2.2 + 0.25 * len(counts), 9)))
    draw_confusion(counts, ax)
    show_figure(
        figure,
        f"{name} (seed {run.seeds[0]}).",
        alt=f"Confusion matrix of {name}, with actual classes in rows and predicted classes in columns.",
        mirrors=f"Figure {number}" if number <= 12 else (),
    )

# %% [markdown]
# Few attacks are called Normal. The large errors are all between the stand-in's two kinds of port scan.
#
# That also explains why accuracy is *higher* on the unseen rows, which looks backwards. We count the errors on
# the other rows, those with a twin in training.


# %%
def twin_errors(fit):
    wrong = fit.predicted != fit.split.y_test
    return {"errors": wrong.sum(), "twin_errors": wrong[~fit.split.unseen].sum()}


twins = run.record("twins", results, twin_errors)
run.show(twins, ["errors", "twin_errors"], "Where the errors fall, in test flows.")

# %% [markdown]
# Rows with a twin have {ours}`errors-fall-on-twins` of the errors here, but only
# {ours}`errors-fall-on-twins.rt-iot2022` on RT-IoT2022. A twin helps only if it has the same label. Where two flows
# differ only in their ports and their label, a model can win only by reading the ports. On the stand-in's unseen rows
# the forest scores {ours}`multiclass/unseen_accuracy/Random forest` and the tree
# {ours}`multiclass/unseen_accuracy/Decision tree`, so the tree owes its lead over the forest to the twins.
#
# ## Both tasks at a glance
#
# The paper sums up with a radar chart. It computes AUC for the binary task only, so our other panel has macro F1 on
# that spoke.


# %%
def with_auc(fit):
    attack = fit.predict_proba(fit.split.X_test)[1]
    return fit.scores() | {"auc": roc_auc_score(fit.split.y_test, attack)}


two_sided = all(each.y_train.nunique() == each.y_test.nunique() == 2 for each in binary)
require(two_sided, "The training and the test rows each need normal flows and attacks.")
detecting = run.measure(run.fit(models, binary), with_auc)
panels = {"Binary": (detecting, "auc"), "Multi-class": (scores, "macro_f1")}

# %% tags=["hide-input"]
angles, polar = np.linspace(0, 2 * np.pi, 6), {"polar": True, "theta_offset": np.pi / 2}
figure, axes = plt.subplots(1, 2, figsize=(7.5, 4.2), subplot_kw=polar)
for ax, (task, (table, fifth)) in zip(axes, panels.items(), strict=True):
    spokes = ["accuracy", "precision", "recall", "f1", fifth]
    means = 100 * table.groupby("model")[spokes].mean()
    for (name, colour), marker in zip(colours(models).items(), cycle("osD^vP")):
        ring = means.loc[name, [*spokes, spokes[0]]]
        ax.plot(angles, ring, marker=marker, ms=4, color=colour, label=name, clip_on=False)
    rings = np.linspace(max(0, 100 - 1.3 * max(0.1, 100 - means.min(axis=None))), 100, 4)
    ax.set_xticks(angles[:-1], [run.paper.measure(spoke).heading for spoke in spokes])
    ax.set(ylim=(rings[0], 100), yticks=rings[1:], yticklabels=[])
    ax.set_title(f"{task}\nCentre {rings[0]:.2f}%, rim 100%", pad=16)
    ax.tick_params(axis="x", pad=13)
figure.get_layout_engine().set(wspace=0.12)
figure.legend(handles=list(ax.lines), loc="outside lower center", ncols=5, frameon=False)
show_figure(
    figure,
    "Five measures of each model on both tasks, as means over seeds. Each panel has its own scale.",
    alt=f"Two radar charts of {', '.join(models)}. A line nearer the rim is a better model.",
    mirrors="Figure 13",
)

# %% [markdown]
# Mind the scale: the centre is not zero, so small gaps look large. No model falls below
# {ours}`all-models-strong|min` accuracy on either task.
#
# ```{claims} all-models-strong tree-best-multiclass errors-fall-on-twins
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-multiclass-as-detector
#
# A multi-class model is also a detector: any answer but Normal is an alarm. Is it as accurate as the model
# that was trained for that task?
# ```

# %% [markdown]
# ```{solution-start} classifiers-multiclass-as-detector
# :class: dropdown
# ```
#
# Yes, to within a few flows on average, so one model can do both jobs. Mistaking one attack for another no longer
# counts, and those were most of the errors.


# %%
def as_detector(fit):
    alarm, attack = fit.predicted != "Normal", fit.split.y_test != "Normal"
    return {"detection": (alarm == attack).mean()}


both = run.measure(results, as_detector).assign(accuracy=detecting["accuracy"])
run.show(both, ["detection", "accuracy"], "The multi-class model, then the binary one.")

# %% [markdown]
# ```{check} How many test flows the first seed's multi-class tree gets wrong as a detector
# round((1 - as_detector(results["Decision tree"][0])["detection"]) * len(multiclass[0].test))
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-multiclass-seeds
#
# How far does the tree's accuracy move with the split alone? Try five splits of a few thousand rows.
# ```

# %% [markdown]
# ```{solution-start} classifiers-multiclass-seeds
# :class: dropdown
# ```
#
# By about a point, which is more than separates the four classical models in the paper's Table 3. The spread
# shrinks as the data grows, but it is the yardstick for any gap between two models.

# %%
five = [
    thin(each, 3000) for each in split_tasks(flows, range(5), run.settings.feature_set)[1]
]
spread = run.measure(run.fit({"Decision tree": models["Decision tree"]}, five))
run.show(spread, ["accuracy", "macro_f1", "train_rows"], "Mean and range of five splits.")

# %% [markdown]
# ```{check} The mean accuracy over seeds 0 to 4, each split thinned to 3,000 rows, from 0 to 1
# :within: 0.01
# spread["accuracy"].mean()
# ```
#
# ```{solution-end}
# ```
