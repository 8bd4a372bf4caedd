# %% [markdown]
# # Classifiers alone
#
# Section 4.1 of the paper gives all features to each network, with no selection. Its Table 5 is the baseline
# for everything after it, and it holds a surprise: the DNN is right on one flow in ten.
#
# On this page you will rerun that baseline, learn to check a score against the answers that need no model,
# and see what one scaling step changes. You need [the three networks](03_networks).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the networks
test_size = 0.3  # the share of rows kept for testing
ann_epochs = 100  # passes of the ANN over the training rows
dnn_epochs = 20  # passes of the DNN
tabnet_epochs = 100  # passes of TabNet

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, split_flows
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
from ids_lib.studies.selection import three_networks

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## As the paper describes it
#
# The paper mentions no scaling, so each pipeline has two steps: the encoder that turns text into numbers, and
# the network. Precision, recall and F1 are averaged over the classes, weighted by their size.
#
# We also fit the ANN and the DNN on standardised features, as a control on that reading of the text. TabNet
# needs no control, because its first layer standardises its input.

# %%
networks = three_networks(
    run.epochs(ann_epochs), run.epochs(dnn_epochs), run.epochs(tabnet_epochs)
)
as_written = {
    name: make_pipeline(FlowEncoder(), network) for name, network in networks.items()
}
controls = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), networks[name])
    for name in ["ANN", "DNN"]
}

raw_results = run.fit(as_written, splits)
raw = in_percent(raw_results.scores("Classifier"))
standardised = in_percent(run.fit(controls, splits).scores("Classifier"))
run.claims.table(
    "table5", raw, "All features, unscaled, in per cent.", control=standardised
)

# %% [markdown]
# Our cells give the mean of the seeds and, where they disagree, their range. A number is *reproduced* if that mean
# is within half a point of the paper's. It is *inconclusive* if the paper's only lies inside the range, or if the
# control would give another verdict ([the rule](../manual/verdicts)).
#
# Accuracy and the weighted averages follow the largest classes. Macro F1 gives every class the same weight,
# and accuracy on [unseen rows](01_data) leaves out the test rows that have a twin in training. Times are CPU
# seconds on one thread, and leave out the compilation of a network before it trains.

# %%
both = pd.concat({"raw": raw, "standardised": standardised}, names=["Features"])
show_table(
    over_seeds(both, ["accuracy", *BESIDE_THE_PAPER]),
    "The same models and their standardised controls, with rates in per cent.",
)

# %% tags=["hide-input"]
before, after = (by_model(scores["accuracy"]).mean() for scores in (raw, standardised))
moves = [f"the {name} from {before[name]:.1f}% to {after[name]:.1f}%" for name in controls]
say(f"Standardising, with nothing else changed, takes the accuracy of {listing(moves)}.")

# %% [markdown]
# ## What would no learning score?
#
# A score means little until we know what a constant answer earns. We try two of them, and a plain decision
# tree, which compares one feature with a threshold at a time and so does not care about scale.

# %%
yardsticks = {
    "Always the largest class": make_pipeline(FlowEncoder(), DummyClassifier()),
    "Always Normal": make_pipeline(
        FlowEncoder(), DummyClassifier(strategy="constant", constant="Normal")
    ),
    "Decision tree": make_pipeline(FlowEncoder(), DecisionTreeClassifier(max_depth=20)),
}
simple = in_percent(run.fit(yardsticks, splits).scores())
show_table(
    over_seeds(simple, ["accuracy", "precision", "f1", "macro_f1", "fit_seconds"]),
    "Two constant answers and a tree, in per cent.",
)

# %% tags=["hide-input"]
paper = run.paper.table("table5")
constant = by_model(simple).mean()
answers = [
    f"{len(set(fit.predicted))} with seed {fit.split.seed}" for fit in raw_results["DNN"]
]
say(
    f"The paper's DNN has an accuracy of {paper.loc['DNN', 'accuracy']}% and an F1 of "
    f"{paper.loc['DNN', 'f1']}%. Always answering Normal earns "
    f"{constant.loc['Always Normal', 'accuracy']:.1f}% and {constant.loc['Always Normal', 'f1']:.1f}% here. "
    f"Of the {flows.classes.nunique()} classes, our unscaled DNN's answers use {listing(answers)}."
)

# %% [markdown]
# On RT-IoT2022 the paper's pair of scores is therefore the mark of a network that has collapsed to one answer.
# Raw flow features run from fractions to billions. Inputs that large give large gradients, a step can push a ReLU
# unit below zero for every row, and a unit that is always off never learns again. Which classes are left can be an
# accident of the run.

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3), sharey=True)
points = both.reset_index()
for ax, measure, title in zip(
    axes, ["accuracy", "macro_f1"], ["Accuracy (%)", "Macro F1 (%)"], strict=True
):
    sns.barplot(
        points,
        x="Features",
        y=measure,
        hue="Classifier",
        palette=colours(networks),
        errorbar=("pi", 100),
        legend=ax is axes[1],
        ax=ax,
    )
    ax.axhline(
        constant.loc["Always the largest class", measure], color="0.2", linestyle="--"
    )
    ax.set(title=title, ylabel="Per cent", ylim=(0, 100))
sns.move_legend(axes[1], "upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    "The networks on raw and on standardised features. Bars are means and whiskers span the seeds. The dashed "
    "line always answers the largest class.",
    alt="Bar charts of accuracy and macro F1 for each network, on raw and on standardised features.",
)

# %% [markdown]
# ## The paper's statements
#
# The paper ranks the three networks and blames the DNN's failure on the number of features. If that were the
# cause, the same features would defeat it after scaling too.

# %% tags=["hide-input"]
accuracy = raw["accuracy"].unstack("Classifier")
scaled = standardised["accuracy"].unstack("Classifier").assign(TabNet=accuracy["TabNet"])
means = ", ".join(f"{name} {value:.1f}%" for name, value in accuracy.mean().items())
run.claims.statement(
    "tabnet-best-alone",
    "4.1",
    "Without selection, TabNet is the most accurate network",
    holds=accuracy.idxmax(axis=1) == "TabNet",
    control=scaled.idxmax(axis=1) == "TabNet",
    ours=means,
)
run.claims.statement(
    "dnn-worst-alone",
    "4.1",
    "Without selection, the DNN is the least accurate network",
    holds=accuracy.idxmin(axis=1) == "DNN",
    control=scaled.idxmin(axis=1) == "DNN",
    ours=f"{accuracy['DNN'].mean():.1f}% raw, {scaled['DNN'].mean():.1f}% standardised",
)
run.claims.statement(
    "dnn-needs-fewer-features",
    "4.1, 5",
    "The DNN fails because it has too many features (test: below 90% with all of them, even standardised)",
    holds=scaled["DNN"] < 90,
    ours=f"{scaled['DNN'].mean():.2f}% with all {flows.features.shape[1]} features, standardised",
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: selection-alone-scale
#
# Before you run anything: will standardising the features change the decision tree's accuracy? Check your
# answer.
# ```

# %% [markdown]
# ```{solution-start} selection-alone-scale
# :class: dropdown
# ```
#
# Standardising keeps the order of each feature's values, so the tree can make the same cuts. Any small
# difference comes from rounding to single precision, which can merge or part values that are nearly equal.

# %%
tree = DecisionTreeClassifier(max_depth=20)
trees = {
    "raw": make_pipeline(FlowEncoder(), tree),
    "standardised": make_pipeline(FlowEncoder(), StandardScaler(), tree),
}
show_table(
    over_seeds(
        in_percent(run.fit(trees, splits[:1]).scores("Features")), ["accuracy", "macro_f1"]
    ),
    f"A decision tree with and without scaling (seed {seeds[0]}), in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise}
# :label: selection-alone-constant
#
# Work out by hand the weighted precision and F1 of always answering Normal, from Normal's share $s$ of the test rows.
# Compare them with the DNN's row in the paper's Table 5.
# ```

# %% [markdown]
# ```{solution-start} selection-alone-constant
# :class: dropdown
# ```
#
# Only Normal scores: its precision is $s$, its recall 1 and its F1 $2s/(1+s)$. Each is then weighted by $s$. With
# RT-IoT2022's $s = 0.102$ that makes an F1 of 1.9%, next to the paper's 1.8, and a precision of 1.0%, where the paper
# prints 10.

# %%
s = (splits[0].y_test == "Normal").mean()
precision, f1 = s * s, s * 2 * s / (1 + s)
say(f"Here s = {s:.3f}: weighted precision is {precision:.1%} and weighted F1 {f1:.1%}.")

# %% [markdown]
# ```{solution-end}
# ```
