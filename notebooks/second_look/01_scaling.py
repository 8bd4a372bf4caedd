# %% [markdown]
# # Was it the scaling?
#
# Study 2 {cite:p}`study2` lifts its ANN from 92% to 99.7% accuracy and its DNN from 10.2% to 99.6%, and
# credits feature selection and PCA. But PCA usually comes with a silent partner, standardisation, and the
# variance that the paper reports [suggests that it did here too](../selection/06_pca). Three things changed
# at once. Which of them did the work?
#
# On this page you will learn to take a pipeline apart with an *ablation*, which switches its steps off in turn,
# and to test a feature selector against chance. You need [study 2's networks](../selection/03_networks) and [its
# baseline](../selection/04_alone).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split, one start for the networks and one random draw
test_size = 0.3  # the share of rows kept for testing
ann_epochs = 100  # passes of the ANN over the training rows
dnn_epochs = 20  # passes of the DNN
pearson_k = 32  # features that Pearson's ranking keeps
variance_kept = 0.99  # the share of the variance that PCA keeps

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import ANNClassifier, DNNClassifier, FlowEncoder, PearsonSelector, split_flows
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)

run = Run("second_look", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## Three switches, eight pipelines
#
# To learn what a step contributes, compare two pipelines that differ in that step alone. Steps can also
# depend on each other, so we try every combination of the three, in front of each network. The quick profile
# leaves out the DNN.

# %%
steps = {
    "Pearson": PearsonSelector(k=pearson_k),
    "scaling": StandardScaler(),
    "PCA": PCA(variance_kept),
}
networks = {"ANN": ANNClassifier(epochs=run.epochs(ann_epochs))}
if not run.quick:
    networks["DNN"] = DNNClassifier(epochs=dnn_epochs)

choices = [chosen for count in range(4) for chosen in combinations(steps, count)]
choices.sort(key=lambda chosen: "scaling" in chosen)  # those with scaling come last
pipelines = {}
for name, network in networks.items():
    for chosen in choices:
        title, before = " + ".join(chosen) or "nothing", [steps[step] for step in chosen]
        pipelines[name, title] = make_pipeline(FlowEncoder(), *before, network)

results = run.fit(pipelines, splits)
ablation = in_percent(results.scores(["Network", "Steps"]))
show_table(
    over_seeds(ablation, ["accuracy", *BESIDE_THE_PAPER]),
    "Every combination, with rates in per cent.",
)

# %% [markdown]
# "Pearson + scaling + PCA" is our reading of the paper's best pipeline. "Scaling" on its own is the control
# that the paper does not report.
#
# ## Three yardsticks
#
# A selector earns its place if its features do better than the same number drawn by lot. We draw a new set
# for each seed, and standardise it. A decision tree on the raw features and a constant answer show how much
# of the score needs a network at all.

# %%
kept = min(pearson_k, flows.features.shape[1])
by_lot = [
    s.but(features=s.features.sample(kept, axis="columns", random_state=s.seed))
    for s in splits
]
on_random = {(name, "random + scaling"): pipelines[name, "scaling"] for name in networks}
plain = {
    ("Decision tree", "nothing"): make_pipeline(
        FlowEncoder(), DecisionTreeClassifier(max_depth=20)
    ),
    ("Largest class", "nothing"): make_pipeline(FlowEncoder(), DummyClassifier()),
}
drawn = in_percent(run.fit(on_random, by_lot).scores(["Model", "Steps"]))
simple = in_percent(run.fit(plain, splits).scores(["Model", "Steps"]))
show_table(
    over_seeds(pd.concat([drawn, simple]), ["accuracy", *BESIDE_THE_PAPER]),
    f"Networks on {kept} random features, a tree and a constant answer, "
    "with rates in per cent.",
)

# %% [markdown]
# ## The answer in one figure
#
# Read the figure by its two halves: the shaded rows have scaling, and the others do not. If selection or PCA
# did the work, the dots would move between the rows of one half. If scaling did, they jump between the
# halves.

# %% tags=["hide-input"]
scores = pd.concat([ablation, drawn.rename_axis(ablation.index.names)])
order = list(scores.index.unique("Steps"))
yardsticks = by_model(simple.droplevel("Steps")).mean()
figure, axes = plt.subplots(
    1, 2, figsize=(7.5, 4.2), sharey=True, gridspec_kw={"wspace": 0.08}
)
for ax, measure, title in zip(
    axes, ["accuracy", "macro_f1"], ["Accuracy (%)", "Macro F1 (%)"], strict=True
):
    ax.axhspan(order.index("scaling") - 0.5, len(order) - 0.5, color="0.93", zorder=0)
    sns.pointplot(
        scores.reset_index(),
        x=measure,
        y="Steps",
        hue="Network",
        order=order,
        palette=colours(networks),
        errorbar=("pi", 100),
        linestyle="none",
        dodge=0.3 if len(networks) > 1 else False,
        ax=ax,
    )
    for name, style in {"Decision tree": "-", "Largest class": "--"}.items():
        ax.axvline(
            yardsticks.loc[name, measure],
            color="0.3",
            linestyle=style,
            linewidth=1,
            label=name,
        )
    ax.set(
        xlabel=title,
        ylabel="Steps before the network",
        xlim=(0, 103),
        ylim=(len(order) - 0.5, -0.5),
    )
    ax.get_legend().remove()
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
)
show_figure(
    figure,
    "The networks behind every combination of steps. Dots are means, and whiskers span the seeds.",
    alt="Dot plots of accuracy and macro F1 for nine pipelines, those with scaling grouped below the others.",
)

# %% [markdown]
# We can put a number on each step. Every step is off in four pipelines and on in four that are otherwise the
# same, so we average the four differences. We also look at the two pairs in which scaling is already on.

# %%
accuracy = scores["accuracy"].unstack("Steps")


def gain(step, given=()):
    """The mean change in accuracy from adding `step` to pipelines with `given`."""
    with_step = [chosen for chosen in choices if {step, *given} <= set(chosen)]
    on = [" + ".join(chosen) for chosen in with_step]
    off = [
        " + ".join(name for name in chosen if name != step) or "nothing"
        for chosen in with_step
    ]
    return (
        (accuracy[on].mean(axis=1) - accuracy[off].mean(axis=1)).groupby("Network").mean()
    )


gains = {f"Adding {step}": gain(step) for step in steps}
gains |= {
    f"Adding {step}, with scaling on": gain(step, ["scaling"])
    for step in ["Pearson", "PCA"]
}
show_table(
    pd.DataFrame(gains).T.rename_axis(index="Change", columns=None),
    "Points of accuracy gained, as a mean over the seeds.",
)

# %% tags=["hide-input"]
effects = pd.Series({step: gain(step).mean() for step in steps})
others = [
    f"{points:+z.1f} for {step}" for step, points in effects.drop(effects.idxmax()).items()
]
say(
    f"The step that adds most is {effects.idxmax()}: {effects.max():+z.1f} points on average, against "
    f"{listing(others)}."
)

# %% [markdown]
# ## Why scale matters
#
# A network starts with small random weights and one learning rate for all of them. That suits inputs of
# similar size. When one column counts flags and the next counts bytes a second, the large column decides
# every unit's output, and the small ones are not heard.
#
# PCA has the same weakness. It looks for the directions of greatest variance, and variance is measured in
# the column's own unit. We count the components that it needed in each pipeline.

# %%
components = {
    name: [result.model[-2].n_components_ for result in results["ANN", name]]
    for name in order
    if "PCA" in name
}
counts = pd.DataFrame(components, [f"Seed {seed}" for seed in seeds]).T.rename_axis("Steps")
show_table(counts, f"Components that hold {100 * variance_kept:g}% of the variance.")

# %% tags=["hide-input"]
variances = (
    results["ANN", "PCA"][0].model[0].transform(splits[0].X_train).astype(float).var()
)
largest = variances.nlargest(3)
say(
    f"With seed {seeds[0]}, {largest.sum() / variances.sum():.1%} of the raw variance of {len(variances)} "
    f"features lies in {listing(largest.index)}."
)

# %% [markdown]
# So the unscaled PCA rows are no fair trial of PCA: where a few columns hold nearly all the variance, the
# network sees little else. They are in the grid to show that PCA depends on scaling, which is why a paper
# that adds PCA tends to add scaling without remark.
#
# ## Findings
#
# Each test uses the book's margin of [half a point](../manual/verdicts), and must pass for every network and
# every seed.

# %% tags=["hide-input"]
FULL, MARGIN = "Pearson + scaling + PCA", 0.5
macro_f1 = scores["macro_f1"].unstack("Steps")
tree = simple.loc["Decision tree", "nothing"]
best_unscaled = accuracy[[name for name in order if "scaling" not in name]].max(axis=1)


def per_network(values):
    return ", ".join(
        f"{name} {mean:.2f}%" for name, mean in values.groupby("Network").mean().items()
    )


run.claims.statement(
    "scaling-alone",
    "Second look 1",
    "Scaling alone gives study 2's networks the accuracy that it credits to selection and PCA "
    "(test: at most half a point less)",
    holds=accuracy["scaling"] >= accuracy[FULL] - MARGIN,
    ours=f"scaling alone: {per_network(accuracy['scaling'])}; all three steps: {per_network(accuracy[FULL])}",
)
run.claims.statement(
    "scaling-needed",
    "Second look 1",
    "Selection and PCA cannot replace scaling (test: the best unscaled pipeline is over half a point behind)",
    holds=best_unscaled < accuracy["scaling"] - MARGIN,
    ours=f"best without scaling: {per_network(best_unscaled)}",
)
lot, ranked = accuracy["random + scaling"], accuracy["Pearson + scaling"]
run.claims.statement(
    "random-features",
    "Second look 1",
    "Features drawn by lot are as accurate as those that Pearson's ranking selects "
    "(test: at most half a point less)",
    holds=lot >= ranked - MARGIN if kept < flows.features.shape[1] else [],
    ours=f"{kept} by lot: {per_network(lot)}; ranked: {per_network(ranked)}",
)
run.claims.statement(
    "tree-matches-networks",
    "Second look 1",
    "A plain decision tree matches study 2's best pipeline in macro F1 (test: at most half a point less)",
    holds=macro_f1[FULL].sub(tree["macro_f1"], level="seed") <= MARGIN,
    ours=f"tree {tree['macro_f1'].mean():.2f}%; {per_network(macro_f1[FULL])}",
)
if kept == flows.features.shape[1]:
    say(
        f"These flows have only {kept} features, so the ranking and the lot both keep them all."
    )
run.claims.show()

# %% [markdown]
# An ablation leaves the paper's measurements standing; what it tests is the explanation. Selection can also
# be worth having for another reason: a device that needs fewer features has less to measure. And a margin in
# accuracy says little about the rare classes, so read the macro F1 column too.
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-scaling-unit
#
# A change of unit carries no information. Standardise the features, then multiply one of them by 1,000, as
# if it had been recorded in milliseconds instead of seconds. How many components does PCA keep now?
# ```

# %% [markdown]
# ```{solution-start} second_look-scaling-unit
# :class: dropdown
# ```
#
# The column's variance grows a millionfold, so one component along it holds nearly all of the total. PCA
# never sees the labels, and cannot know that the rest matters.

# %%
standardise = make_pipeline(FlowEncoder(), StandardScaler())
standardised = standardise.fit_transform(flows.sample(4000).features)
stretched = standardised.copy()
stretched[:, standardised.var(axis=0).argmax()] *= 1000
before, after = (PCA(variance_kept).fit(X).n_components_ for X in (standardised, stretched))
say(f"PCA keeps {before} components before the change of unit, and {after} after it.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-scaling-few
#
# Flow features repeat each other: totals, means and maxima of the same packets. A large random set may
# therefore miss little. Does the ranking beat the lot when only three features may stay? Use a tree, and ten
# draws.
# ```

# %% [markdown]
# ```{solution-start} second_look-scaling-few
# :class: dropdown
# ```
#
# A ranking scores each feature alone, so its top three can be three versions of one quantity. A lot may draw
# useless features, but they are more often different ones.

# %%
small = split_flows(flows.sample(4000), seeds[0], test_size=test_size)
few = min(3, flows.features.shape[1])
ranking = make_pipeline(
    FlowEncoder(), PearsonSelector(k=few), DecisionTreeClassifier(max_depth=20)
)
lots = [
    small.but(features=small.features.sample(few, axis="columns", random_state=n))
    for n in range(10)
]
top = run.fit({"Pearson": ranking}, [small])["Pearson"][0].scores()["macro_f1"]
draws = [result.scores()["macro_f1"] for result in run.fit({"Lot": ranking}, lots)["Lot"]]
say(
    f"On {len(small.labels):,} rows, the top {few} reach a macro F1 of {top:.1%}. "
    f"The lots reach {min(draws):.1%} to {max(draws):.1%}, "
    f"and {sum(draw > top for draw in draws)} of the ten do better."
)

# %% [markdown]
# ```{solution-end}
# ```
