# %% [markdown]
# # Which attack?
#
# An alarm is more useful with a name on it. Section 3.3 of the paper retrains the five models to tell every
# class from every other, and finds its most striking result: one decision tree beats the forest, XGBoost
# and the network.
#
# On this page you will rerun Table 3, read its confusion matrices, and test whether a lead is larger than
# chance. You need [the binary results](04_binary).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
min_class_rows = 100  # classes with fewer rows are removed
sample_rows = 500000  # larger data is cut to a stratified sample of this size
feature_set = "text"  # "text" leaves the addresses out; "repository" keeps them
cnn_epochs = 50  # the most passes of the CNN over the training rows

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import FlowEncoder
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    draw_confusion,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.classifiers import five_classifiers, prepare, split_tasks, thin

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %% [markdown]
# ## Table 3
#
# The rows and the settings are the same as before; only the labels change. Precision, recall and F1 are now
# averaged over the classes, weighted by their size.

# %%
classifiers = five_classifiers(run.epochs(cnn_epochs))
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}
results = run.fit(models, multiclass)

scores = in_percent(results.scores())
scores["minutes"] = scores["train_seconds"] / 60
run.claims.table(
    "table3", scores, "Naming the class. Rates are in per cent; our times are CPU minutes."
)

# %% [markdown]
# Weighted averages repeat what accuracy says, since the large classes decide both. Macro F1 gives each class
# one vote, so it falls when a small class is missed.

# %%
show_table(
    over_seeds(scores, BESIDE_THE_PAPER),
    "Beside Table 3. Rates are in per cent, times in CPU seconds.",
)

# %% [markdown]
# ## Is the lead real?
#
# In the paper the tree leads XGBoost by 0.04 points, which is about 30 of 75,000 flows. To judge such a gap,
# look only at the flows that one model gets right and the other gets wrong. If the two are equally good, each
# of those is the toss of a coin. This is McNemar's test. Its *p* is the chance that a fair coin would split
# them at least as unevenly.


# %%
def duel(tree, other):
    actual = tree.split.y_test.to_numpy()
    tree_right, other_right = tree.predicted == actual, other.predicted == actual
    wins, losses = (tree_right & ~other_right).sum(), (other_right & ~tree_right).sum()
    p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return {"Only the tree is right": wins, "Only the other is right": losses, "p": p}


rivals = [name for name in models if name != "Decision tree"]
duels = pd.DataFrame(
    {"Against": name, "Seed": tree.split.seed} | duel(tree, other)
    for name in rivals
    for tree, other in zip(results["Decision tree"], results[name], strict=True)
)

# %% tags=["hide-input"]
p_values = duels["p"].map(lambda p: "below 0.001" if p < 0.001 else f"{p:.3f}")
show_table(
    duels.assign(p=p_values),
    "The tree against each other model, in test flows.",
    index=False,
)
lead = duels["Only the tree is right"] - duels["Only the other is right"]
clear = (
    np.sign(lead).where(duels["p"] < 0.05, 0).groupby(duels["Against"], sort=False).mean()
)
outcomes = {
    "With every seed, the tree is ahead of {} at p below 0.05.": clear == 1,
    "With every seed, the tree is behind {} at p below 0.05.": clear == -1,
    "Against {}, neither side has a clear lead with every seed.": clear.abs() < 1,
}
say(
    " ".join(
        text.format(listing(clear.index[met]))
        for text, met in outcomes.items()
        if met.any()
    )
)

# %% [markdown]
# The test treats flows as independent, which twins are not, and it says nothing of another training set. A
# small p is the least that a ranking needs.
#
# ## The confusion matrices
#
# Each row is an actual class, and each column a prediction. We shade by share of the row, so that a small
# class shows as clearly as a large one. Look for cells off the diagonal, and above all in the Normal column:
# those attacks raise no alarm at all.

# %% tags=["hide-input"]
for number, (name, each_seed) in enumerate(results.items(), start=8):
    counts = each_seed[0].confusion
    figure, ax = plt.subplots(figsize=(7.5, min(2.2 + 0.25 * len(counts), 9)))
    draw_confusion(counts, ax)
    missed = counts["Normal"].drop("Normal").sum()
    show_figure(
        figure,
        f"{name} (seed {seeds[0]}). Errors: "
        f"{counts.to_numpy().sum() - np.trace(counts):,}. Attacks called Normal: {missed:,}.",
        alt=f"Confusion matrix of {name}, with actual classes in rows and predicted classes in columns.",
        mirrors=f"Figure {number}",
    )

# %% [markdown]
# Accuracy on the unseen rows can be higher than on all rows, which looks backwards. To see why, we count how
# many of the errors fall on rows that have a twin in training.

# %%
fitted = [result for each_seed in results.values() for result in each_seed]
wrong = np.concatenate([r.predicted != r.split.y_test.to_numpy() for r in fitted])
has_twin = np.concatenate([~r.split.unseen for r in fitted])
say(
    f"Over all models and seeds, rows with a twin are {has_twin.mean():.0%} of the test "
    f"rows, and have {(wrong & has_twin).sum():,} of the {wrong.sum():,} errors."
)

# %% [markdown]
# A twin helps only if it has the same label. Where two flows differ only in their ports and their label, as
# happens between the stand-in's two kinds of port scan, a model can win only by reading the ports.
#
# ## Both tasks at a glance
#
# The paper sums up with a radar chart. It computes AUC for the binary task only, so our other panel has macro
# F1 on that spoke. Mind the scale: the centre is not zero, so small gaps look large.

# %% tags=["hide-input"]
binary_results = run.fit(models, binary)
two_way = in_percent(binary_results.scores(positive=1))
two_way["auc"] = [
    100 * roc_auc_score(r.split.y_test, r.predict_proba(r.split.X_test)[1])
    for each_seed in binary_results.values()
    for r in each_seed
]
spokes = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
panels = {
    "Binary": (two_way, spokes | {"auc": "AUC"}),
    "Multi-class": (scores, spokes | {"macro_f1": "Macro F1"}),
}
angles = np.linspace(0, 2 * np.pi, 6)
figure, axes = plt.subplots(
    1, 2, figsize=(7.5, 4.2), subplot_kw={"projection": "polar", "theta_offset": np.pi / 2}
)
for ax, (task, (table, measures)) in zip(axes, panels.items(), strict=True):
    means = by_model(table[list(measures)]).mean()
    for (name, colour), marker in zip(colours(models).items(), "osD^v", strict=True):
        ring = [*means.loc[name], means.loc[name].iloc[0]]
        ax.plot(
            angles,
            ring,
            marker=marker,
            markersize=4,
            color=colour,
            label=name,
            clip_on=False,
        )
    centre = max(0, 100 - 1.3 * max(0.1, 100 - means.min(axis=None)))
    ax.set_xticks(angles[:-1], measures.values())
    ax.set(ylim=(centre, 100), title=f"{task} (%)", rlabel_position=36)
    ax.set_yticks(
        ticks := np.linspace(centre, 100, 4)[1:], [f"{tick:.2f}" for tick in ticks], size=7
    )
    ax.tick_params(axis="x", pad=13)
figure.get_layout_engine().set(wspace=0.12)
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
)
show_figure(
    figure,
    "Five measures of each model on both tasks, as means over seeds. Each panel has its own scale.",
    alt="Two radar charts with a line for each model. A line nearer the rim is a better model.",
    mirrors="Figure 13",
)

# %% [markdown]
# ## The paper's statements

# %% tags=["hide-input"]
accuracy, f1 = (scores[name].unstack("Model") for name in ["accuracy", "f1"])
classical = accuracy.drop(columns="1D CNN").mean()
weakest = pd.concat([accuracy, two_way["accuracy"].unstack("Model")], axis=1).min(axis=1)
run.claims.statement(
    "tree-best-multiclass",
    "Abstract, 3.3, 5",
    "The decision tree is the best multi-class model (test: the highest weighted F1)",
    holds=f1["Decision tree"] == f1.max(axis=1),
    ours=", ".join(
        f"{name} {value:.2f}%"
        for name, value in f1.mean().sort_values(ascending=False).items()
    ),
)
run.claims.statement(
    "cnn-last-multiclass",
    "4.1",
    "The CNN trails every classical model on the multi-class task",
    holds=accuracy["1D CNN"] < accuracy.drop(columns="1D CNN").min(axis=1),
    ours=f"CNN {accuracy['1D CNN'].mean():.2f}%, {classical.idxmin()} {classical.min():.2f}%",
)
run.claims.statement(
    "all-models-strong",
    "Abstract",
    "All five models classify well (test: at least 95% accurate on both tasks)",
    holds=weakest >= 95,
    ours=f"the lowest accuracy is {weakest.min():.2f}%",
)
run.claims.show()

# %% [markdown]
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
# Mistaking one attack for another no longer counts, so the score can only rise from Table 3. If it matches
# the binary model, one model can do both jobs.


# %%
def as_detector(result):
    alarm, attack = result.predicted != "Normal", result.split.y_test != "Normal"
    return 100 * (alarm == attack).mean()


detectors = two_way["accuracy"].to_frame("Trained on two classes")
detectors["Trained on all"] = [as_detector(result) for result in fitted]
show_table(over_seeds(detectors), "Binary accuracy, in per cent.")

# %% [markdown]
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
# The spread shrinks as the data grows, but it is the yardstick for any gap between two models.

# %%
splits = [thin(split, 3000) for split in split_tasks(flows, range(5), feature_set)[1]]
spread = in_percent(run.fit({"Decision tree": models["Decision tree"]}, splits).scores())
show_table(
    over_seeds(spread, ["accuracy", "macro_f1", "train_rows"]),
    "Mean and range of five splits, in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```
