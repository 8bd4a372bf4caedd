# %% [markdown]
# # Was it the scaling?
#
# Study 2 {cite:p}`study2` credits feature selection and PCA with the rescue of its networks. But PCA usually comes
# with standardisation, and the paper's figures [suggest that it did here too](../selection/06_pca). Which of the
# three did the work?
#
# On this page you will run an *ablation*, which switches a pipeline's steps off in turn, and test a selector against
# chance. You need [study 2's networks](../selection/03_networks) and [its baseline](../selection/04_alone).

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
from itertools import combinations

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import ANNClassifier, DNNClassifier, FlowEncoder, PearsonSelector, split_flows
from ids_lib.page import Run, say, show_figure

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

# %% [markdown]
# ## Three switches, eight pipelines
#
# To learn what a step contributes, we compare pipelines that differ in that step alone. The quick profile leaves out
# the DNN.

# %%
steps = {
    "Pearson": PearsonSelector(k=run.settings.pearson_k),
    "scaling": StandardScaler(),
    "PCA": PCA(run.settings.variance_kept),
}
networks = {"ANN": run.configure(ANNClassifier())}
if not run.quick:
    networks["DNN"] = run.configure(DNNClassifier())

# %% [markdown]
# We try every combination. All three steps make our reading of the paper's best pipeline; scaling alone is the
# control that it lacks.

# %%
choices = [chosen for count in range(4) for chosen in combinations(steps, count)]
pipelines = {
    (name, " + ".join(chosen) or "nothing"): make_pipeline(
        FlowEncoder(), *(steps[step] for step in chosen), network
    )
    for name, network in networks.items()
    for chosen in sorted(choices, key=lambda chosen: "scaling" in chosen)
}
results = run.fit(pipelines, splits)
ablation = run.record("ablation", results)
run.show(
    ablation,
    ["accuracy", "macro_f1"],
    "Every combination.",
    across="model",
    variant="Steps",
)

# %% [markdown]
# It was the scaling. That step alone takes the ANN from {ours}`ablation/accuracy/ANN/nothing` to
# {ours}`ablation/accuracy/ANN/scaling`, and all three give {ours}`ablation/accuracy/ANN/Pearson + scaling + PCA`. The
# DNN tells the same story.
#
# Each step is off in four pipelines and on in four, so we take the difference of their means.


# %%
def gains(scores):
    found = {}
    for step in steps:
        has_step = scores["variant"].str.contains(step)
        on, off = (
            scores[rows].groupby("model")["accuracy"] for rows in (has_step, ~has_step)
        )
        found[step] = on.mean() - off.mean()
    return pd.concat(found).to_frame("gain")


gained = run.record("gains", ablation, gains)
run.show(
    gained, ["gain"], "The accuracy that each step adds.", across="model", variant="Step"
)

# %% [markdown]
# On average, scaling adds {ours}`gains/gain/ANN/scaling` to the ANN. PCA costs it {ours}`gains/gain/ANN/PCA|abs`,
# nearly all in the unscaled pipelines.
#
# ## Three yardsticks
#
# A selector earns its place if its features beat the same number drawn by lot, anew for each seed.


# %%
def by_lot(each, count, seed):
    return each.but(features=each.features.sample(count, axis="columns", random_state=seed))


drawn = ablation[:0]
if run.settings.pearson_k < flows.features.shape[1]:
    on_lots = {(name, "random + scaling"): pipelines[name, "scaling"] for name in networks}
    fits = run.fit(
        on_lots, [by_lot(each, run.settings.pearson_k, each.seed) for each in splits]
    )
    drawn = run.record("ablation", fits)
else:
    say(
        f"With {flows.features.shape[1]} features, the ranking and a lot would keep them all."
    )

# %% [markdown]
# A decision tree on the raw features and a constant answer show how much of the score needs a network at all.

# %%
plain = {
    "Decision tree": make_pipeline(FlowEncoder(), run.configure(DecisionTreeClassifier())),
    "Largest class": make_pipeline(FlowEncoder(), DummyClassifier()),
}
yardsticks = run.record("yardsticks", run.fit(plain, splits))
run.show(yardsticks, ["accuracy", "macro_f1"], "Without a network.")

# %% tags=["hide-input"]
measures = ["accuracy", "macro_f1"]
figure = run.plot(pd.concat([ablation, drawn]), measures, y="variant", hue="model")
for ax, measure in zip(figure.axes, measures, strict=True):
    levels = 100 * yardsticks.groupby("model")[measure].mean()
    ax.axvline(levels["Decision tree"], color="0.3", linewidth=1)
    ax.axvline(levels["Largest class"], color="0.3", linewidth=1, linestyle="--")
show_figure(
    figure,
    "The networks behind each set of steps. The solid line is the tree, the dashed one the constant answer.",
    alt="Dot plots of accuracy and macro F1. The pipelines with scaling lie far to the right of the others.",
)

# %% [markdown]
# The dots fall into two groups, with and without scaling. Features drawn by lot come close to Pearson's in accuracy,
# and trail them in macro F1. The plain tree, at {ours}`yardsticks/accuracy/Decision tree`, is more accurate than
# every network.
#
# ## Why scale matters
#
# A network starts with small random weights and one learning rate, which suits inputs of similar size. When one
# column counts flags and the next bytes a second, the large one decides every unit's output. PCA has the same
# weakness: it seeks the greatest variance, measured in each column's own unit.

# %%
with_pca = {
    chosen: fits
    for (name, chosen), fits in results.items()
    if name == "ANN" and "PCA" in chosen
}
kept = run.record(
    "components", with_pca, lambda fit: {"components": fit.model[-2].n_components_}
)
run.show(kept, ["components"], "The components that PCA keeps.", model="Steps")

# %% [markdown]
# Unscaled, about {ours}`components/components/PCA` components hold nearly all the variance, and the network sees
# nothing else. Scaled, it takes {ours}`components/components/scaling + PCA`.
#
# ## Findings
#
# Scaling is enough. Selection and PCA never replaced it here, but unscaled networks swing too widely for a verdict.
# Selection can still be worth having, since a device then has less to measure. Each verdict covers both networks.
#
# ```{claims} scaling-alone scaling-needed random-features
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-scaling-unit
#
# Standardise the features, then multiply one by 1,000, as if it were in milliseconds instead of seconds. How many
# components does PCA keep?
# ```

# %% [markdown]
# ```{solution-start} second_look-scaling-unit
# :class: dropdown
# ```
#
# One. That column's variance grows a millionfold, and PCA, which never sees the labels, cannot know that the rest
# matters.

# %%
sample = flows.sample(4000)
X = make_pipeline(FlowEncoder(), StandardScaler()).fit_transform(sample.features)
X[:, X.var(axis=0).argmax()] *= 1000
int(PCA(run.settings.variance_kept).fit(X).n_components_)

# %% [markdown]
# ```{check} The number of components
# _
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-scaling-few
#
# Flow features repeat each other, so a large random set may miss little. Does the ranking beat the lot when only
# three features may stay? Use a tree, and ten draws.
# ```

# %% [markdown]
# ```{solution-start} second_look-scaling-few
# :class: dropdown
# ```
#
# No: about half of the lots do better. A ranking scores each feature alone, so its top three can be three versions
# of one quantity. A lot may draw useless features, but they are more often different ones.

# %%
small = split_flows(sample, run.seeds[0], test_size=run.settings.test_size)
few = min(3, flows.features.shape[1])
ranked = make_pipeline(FlowEncoder(), PearsonSelector(k=few), plain["Decision tree"][-1])
rows = {"Ranked": [small]} | {f"Lot {n}": [by_lot(small, few, n)] for n in range(10)}
tried = run.measure(run.fit(dict.fromkeys(rows, ranked), rows))
run.show(tried, ["macro_f1"], "A tree on three features of a sample.", model="Features")

# %% [markdown]
# ```{check} The macro F1 of the ranked three, on flows.sample(4000) with the first seed, from 0 to 1
# :within: 0.05
# tried["macro_f1"].iloc[0]
# ```
#
# ```{solution-end}
# ```
