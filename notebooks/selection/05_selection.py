# %% [markdown]
# # With feature selection
#
# Section 4.2 of the paper puts each of the five selectors in front of each network. In its Table 6 the ANN hardly
# changes, TabNet mostly gains, and the DNN leaps from 10% to about 99%.
#
# You will rerun those 15 models, and learn to separate the effect of selection from that of scaling. You need
# [the selectors](02_selectors) and [the baseline](04_alone).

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
pearson_k = 32  # features that Pearson's ranking keeps
gain_ratio_k = 51  # features that gain ratio keeps
info_gain_k = 45  # features that information gain keeps
uncertainty_k = 60  # features that symmetrical uncertainty keeps

# %%
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, InfoGainSelector, split_flows
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    in_percent,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.selection import five_selectors, three_networks

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## As the paper describes it
#
# The selector is a step of the pipeline, so it is fitted on the training rows and never sees a test label. As
# before, the features stay unscaled, and each ANN and DNN has a standardised control.

# %%
networks = three_networks(
    run.epochs(ann_epochs), run.epochs(dnn_epochs), run.epochs(tabnet_epochs)
)
selectors = five_selectors(pearson_k, gain_ratio_k, info_gain_k, uncertainty_k)

as_written, controls = {}, {}
for name, network in networks.items():
    for method, selector in selectors.items():
        as_written[name, method] = make_pipeline(FlowEncoder(), selector, network)
        if name != "TabNet":
            controls[name, method] = make_pipeline(
                FlowEncoder(), selector, StandardScaler(), network
            )

results = run.fit(as_written, splits)
raw = in_percent(results.scores(["Classifier", "Selector"]))
standardised = in_percent(run.fit(controls, splits).scores(["Classifier", "Selector"]))
run.claims.table(
    "table6", raw, "Selected features, unscaled, in per cent.", control=standardised
)

# %% [markdown]
# A cell is *inconclusive* when its verdict depends on the seed, or on whether the features are raw or standardised
# ([the rule](../manual/verdicts)). Here are both readings, with what the paper does not report. Fit times include
# the selector.

# %%
columns = ["accuracy", *BESIDE_THE_PAPER]
show_table(over_seeds(raw, columns), "Selected features, unscaled, with rates in per cent.")
show_table(
    over_seeds(standardised, columns), "The standardised controls, with rates in per cent."
)

# %% [markdown]
# ## Which reading fits the paper?
#
# We put the paper's accuracy beside both of ours, and add the networks without selection from the page before.

# %%
alone, scaled = {}, {}
for name, network in networks.items():
    alone[name, "none"] = make_pipeline(FlowEncoder(), network)
    if name != "TabNet":
        scaled[name, "none"] = make_pipeline(FlowEncoder(), StandardScaler(), network)

names = ["Classifier", "Selector"]
raw = pd.concat([in_percent(run.fit(alone, splits).scores(names)), raw])
standardised = pd.concat([in_percent(run.fit(scaled, splits).scores(names)), standardised])

# %% tags=["hide-input"]
paper = run.paper.table("table5").assign(Selector="none").set_index("Selector", append=True)
paper = pd.concat([paper, run.paper.table("table6")])["accuracy"]
readings = {"Paper": paper, "Ours, raw": by_model(raw["accuracy"]).mean()}
readings["Ours, standardised"] = by_model(standardised["accuracy"]).mean()
points = pd.concat(readings, names=["Source"]).reset_index()
figure, axes = plt.subplots(1, 3, figsize=(7.5, 3.2), sharey=True)
for ax, name in zip(axes, networks, strict=True):
    for source, marker, fill in zip(
        readings, "|Xo", ["0.2", colours([name])[name], "none"], strict=True
    ):
        shown = points[(points["Classifier"] == name) & (points["Source"] == source)]
        edge = {} if source == "Paper" else {"edgecolor": colours([name])[name]}
        size = 170 if source == "Paper" else 45
        ax.scatter(
            shown["accuracy"],
            shown["Selector"],
            size,
            color=fill,
            marker=marker,
            label=source,
            **edge,
        )
    span = raw["accuracy"][name].groupby("Selector", sort=False).agg(["min", "max"])
    ax.hlines(span.index, span["min"], span["max"], color=colours([name])[name])
    ax.set(title=name, xlabel="Accuracy (%)")
axes[0].set(ylabel="Selector", ylim=(5.5, -0.5))
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
)
show_figure(
    figure,
    "The paper's accuracies, and our means on raw and on standardised features. A horizontal line spans the "
    "seeds of the raw runs. Each panel has its own scale.",
    alt="For each network and selector, the paper's accuracy beside ours with raw and standardised features.",
)
for name in ["ANN", "DNN"]:
    gaps = {
        source: (readings[source] - paper)[name].drop("none").abs().mean()
        for source in list(readings)[1:]
    }
    say(
        f"With selection, the paper's {name} lies on average {gaps['Ours, raw']:.1f} points from our raw runs "
        f"and {gaps['Ours, standardised']:.1f} from our standardised ones."
    )

# %% [markdown]
# Selection and scaling are easy to confuse. A selector that drops the widest columns also tames the input, and one
# that keeps a single wide column does not. With standardised features that side effect is gone, and the distance
# between "none" and a selector is the worth of selection itself.
#
# ## Why TabNet's scores can jump
#
# TabNet normalises each batch by that batch's own mean and variance while it trains, but uses running averages
# when it predicts. Flow features have rare, huge values, so the average variance can be far above that of a
# typical batch, and the network then sees inputs unlike any it trained on. To check, we take the weakest TabNet
# and score its own training rows both ways.

# %%
tabnets = [(method, fit) for method in selectors for fit in results["TabNet", method]]
method, weakest = min(tabnets, key=lambda entry: entry[1].scores()["accuracy"])
probabilities = weakest.predict_proba(weakest.split.X_train)
predicting = log_loss(weakest.split.y_train, probabilities, labels=probabilities.columns)
training = weakest.model[-1].history_["loss"][-1]

# %% tags=["hide-input"]
say(
    f"The weakest is TabNet with {method} and seed {weakest.split.seed}, at an accuracy of "
    f"{weakest.scores()['accuracy']:.1%}. It ended its training at a loss of {training:.3f}. Predicting the same "
    f"rows, its loss is {predicting:.3f}, or {predicting / training:,.1f} times as much."
)

# %% [markdown]
# A wide gap between the two cannot be overfitting, since the rows are the same. It points to the switch from one
# normalisation to the other. The running averages depend on the last few batches, so read any single TabNet
# score with care. On RT-IoT2022 the package that the authors used
# [jumps from epoch to epoch too](../manual/speed.md#tabnet-from-epoch-to-epoch), so the cause is not our version of it.
#
# ## The paper's statements
#
# We test each on the raw runs, with the standardised runs as the control. A gain is the change in accuracy from
# the same network without a selector, in percentage points. We quote its mean over the seeds, and "from … to" runs
# over the five selectors.

# %% tags=["hide-input"]
accuracy = raw["accuracy"].unstack(["Classifier", "Selector"])
control = (
    standardised["accuracy"].unstack(["Classifier", "Selector"]).combine_first(accuracy)
)


def gains(table, name):
    return table[name][list(selectors)].sub(table[name]["none"], axis=0)


def evidence(table, name):
    means = gains(table, name).mean()
    return f"from {means.min():+z.1f} to {means.max():+z.1f} points"


run.claims.statement(
    "selection-leaves-ann",
    "4.2",
    "Selection brings the ANN no notable gain (test: no selector adds more than 1 point)",
    holds=gains(accuracy, "ANN").max(axis=1) <= 1,
    control=gains(control, "ANN").max(axis=1) <= 1,
    ours=f"raw: {evidence(accuracy, 'ANN')}; standardised: {evidence(control, 'ANN')}",
)
run.claims.statement(
    "selection-rescues-dnn",
    "4.2, 5",
    "Selection lifts the DNN (test: most selectors add more than 1 point)",
    holds=gains(accuracy, "DNN").median(axis=1) > 1,
    control=gains(control, "DNN").median(axis=1) > 1,
    ours=f"raw: {evidence(accuracy, 'DNN')}; standardised: {evidence(control, 'DNN')}",
)
tabnet = gains(accuracy, "TabNet")
run.claims.statement(
    "cfs-hurts-tabnet",
    "4.2",
    "CFS makes TabNet much worse (test: it loses more than 5 points)",
    holds=tabnet["CFS"] < -5,
    ours=f"{tabnet['CFS'].mean():+.1f} points",
)
run.claims.statement(
    "selection-helps-tabnet",
    "4.2",
    "The four rankings improve TabNet (test: each is above TabNet alone)",
    holds=(tabnet.drop(columns="CFS") > 0).all(axis=1),
    ours=", ".join(
        f"{name} {gain:+.1f}" for name, gain in tabnet.drop(columns="CFS").mean().items()
    ),
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: selection-selection-few
#
# How few features does a decision tree need? On 4,000 flows, keep the top 1, 2, 5, 10 and 30 by information gain.
# Watch macro F1 as well as accuracy.
# ```

# %% [markdown]
# ```{solution-start} selection-selection-few
# :class: dropdown
# ```
#
# One good feature can tell the large classes apart, so accuracy starts high and has little left to gain. The rare
# classes need features of their own, and macro F1 shows far more clearly when they get them.

# %%
small = [split_flows(flows.sample(4000), 0)]
tree = DecisionTreeClassifier(max_depth=20)
trees = {
    k: make_pipeline(FlowEncoder(), InfoGainSelector(k=k), tree) for k in [1, 2, 5, 10, 30]
}
sweep = in_percent(run.fit(trees, small).scores("Features"))
show_table(
    over_seeds(sweep, ["accuracy", "macro_f1"]),
    "A tree on a sample's top features (seed 0), in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise}
# :label: selection-selection-widest
#
# Which selectors keep a very wide feature? Find the largest standard deviation among the features that each keeps.
# ```

# %% [markdown]
# ```{solution-start} selection-selection-widest
# :class: dropdown
# ```
#
# One wide column is enough to swamp an unscaled network, so the largest spread matters more than the count.

# %%
X = FlowEncoder().fit_transform(small[0].X_train)
widest = {
    name: clone(selector).fit_transform(X, small[0].y_train).std(axis=0).max()
    for name, selector in selectors.items()
}
table = (
    pd.Series(widest, name="Largest standard deviation").rename_axis("Selector").to_frame()
)
show_table(table, "The widest feature that each selector keeps, on the sample.", digits=0)

# %% [markdown]
# ```{solution-end}
# ```
