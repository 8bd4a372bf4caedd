# %% [markdown]
# # The three networks
#
# Section 3.4 of the paper introduces its classifiers, and Tables 2 to 4 give their settings.
#
# You will see how each network is built, watch it learn, and look at the features that TabNet attends to. You
# need [the data](01_data).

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
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import ANNClassifier, FlowEncoder, split_flows
from ids_lib.page import (
    Run,
    colours,
    draw_diagram,
    listing,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.selection import three_networks

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## The ANN and the DNN
#
# A *unit* takes a weighted sum of its inputs and passes it on if it is positive, a rule called ReLU. The paper's
# artificial neural network (ANN) has one hidden layer of such units, and its deep neural network (DNN) has three.
# Both are *dense*: each unit reads the whole layer before it. The last layer has a unit for each class, and a
# *softmax* turns its outputs into probabilities.
#
# Training shows the network a batch of rows and measures the *loss*: how little probability it gave to the true
# classes (cross-entropy). The optimiser, Adam, then moves each weight a little to lower the loss; the *learning
# rate* sets how far. One pass over the rows is an *epoch*.
#
# The library's defaults are the paper's settings. The tables below are read from the classifiers themselves.

# %%
networks = three_networks(
    run.epochs(ann_epochs), run.epochs(dnn_epochs), run.epochs(tabnet_epochs)
)

# %% tags=["hide-input"]
for name, table in {"ANN": "Table 2", "DNN": "Table 3", "TabNet": "Table 4"}.items():
    settings = networks[name].get_params()
    theirs = run.paper.table(table.lower().replace(" ", ""))
    ours = [
        ", ".join(map(str, np.ravel(settings[parameter])))
        for parameter in theirs["Parameter"]
    ]
    caption = f"Settings of the {name} classifier, which is trained with Adam."
    show_table(theirs.assign(Ours=ours), caption, mirrors=table)

# %% tags=["hide-input"]
figure, axes = plt.subplots(
    1, 2, figsize=(7.5, 2.8), width_ratios=[3, 5], gridspec_kw={"wspace": 0.12}
)
for ax, name in zip(axes, ["ANN", "DNN"], strict=True):
    widths = [
        flows.features.shape[1],
        *networks[name].hidden_units,
        flows.classes.nunique(),
    ]
    kinds = ["features", *["ReLU"] * (len(widths) - 2), "classes"]
    heights = [
        np.arange(n) - (n - 1) / 2
        for n in (max(2, round(np.log2(width))) for width in widths)
    ]
    for x, layer in enumerate(heights):
        for y in heights[x + 1] if x + 1 < len(heights) else []:
            ax.plot(
                [x, x + 1],
                [layer, np.full(len(layer), y)],
                color="0.8",
                linewidth=0.5,
                zorder=1,
            )
        ax.scatter(
            np.full(len(layer), x), layer, s=70, color=colours([name])[name], zorder=2
        )
    ax.set_xticks(
        range(len(widths)),
        [f"{width}\n{kind}" for width, kind in zip(widths, kinds, strict=True)],
    )
    ax.set(title=name, yticks=[], ylim=(-4.7, 4.7), frame_on=False)
    ax.grid(False)
show_figure(
    figure,
    "The two dense networks, drawn anew from the text. A dot stands for many units.",
    alt="The ANN with one hidden layer beside the DNN with three, each layer fully connected to the next.",
    mirrors="Figure 2",
)

# %% [markdown]
# ## TabNet
#
# TabNet {cite:p}`arik2021tabnet` decides in steps, a little like a tree. At each step an *attentive transformer*
# gives every feature a share of attention, the *mask*. Sparsemax {cite:p}`martins2016sparsemax` makes the shares
# add up to 1 and sets most of them to exactly 0. A *feature transformer*, a small gated network, reads the masked
# features. Half of its output is added to the decision, and half steers the next step's attention. A *prior*
# discourages features that earlier steps have used; the relaxation factor sets how strongly.
#
# The authors used `pytorch-tabnet` 4.1.0. Ours is written in Keras with that package's defaults, and
# [a benchmark](../manual/speed) compares the two.

# %% tags=["hide-input"]
rows, before, prior = "Features,\nstandardised", "From the\nstep before", "Prior"
attend, mask, transform = "Attentive\ntransformer", "Mask", "Feature\ntransformer"
decision, after = "ReLU, added to\nthe decision", "To the\nnext step"
boxes = {before: (0, 1), prior: (1.1, 2), attend: (1.1, 1), rows: (2.1, 0), mask: (2.1, 1)}
boxes |= {transform: (3.1, 1), decision: (4.3, 1.7), after: (4.3, 0.3)}
paths = [
    [before, attend, mask, transform, decision],
    [rows, mask, prior, attend],
    [transform, after],
]
figure, ax = plt.subplots(figsize=(7.5, 2.7))
draw_diagram(boxes, paths, ax)
show_figure(
    figure,
    "One decision step of TabNet, drawn anew from the text.",
    alt="An attentive transformer makes a mask over the features; a feature transformer turns the masked "
    "features into a part of the decision and the input of the next step.",
    mirrors="Figure 3",
)

# %% [markdown]
# ## Learning curves
#
# We train each network on all the features, raw, and the two dense ones on standardised features too. We take
# the first seed here; [the next page](04_alone) scores them all. Each classifier keeps its mean training loss for
# every epoch. The loss is in *nats*, which are like bits but use the natural logarithm.

# %%
models = {
    (name, "raw"): make_pipeline(FlowEncoder(), network)
    for name, network in networks.items()
}
for name in ["ANN", "DNN"]:
    models[name, "standardised"] = make_pipeline(
        FlowEncoder(), StandardScaler(), networks[name]
    )

results = run.fit(models, splits[:1])
trained = {key: fits[0].model[-1] for key, fits in results.items()}
losses = {key: network.history_["loss"] for key, network in trained.items()}

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 3, figsize=(7.5, 3), sharey=True)
shares = splits[0].y_train.value_counts(normalize=True)
guessing = -(shares * np.log(shares)).sum()
for ax, name in zip(axes, networks, strict=True):
    for features, style in {"raw": "-", "standardised": "--"}.items():
        if loss := losses.get((name, features)):
            ax.plot(
                np.arange(len(loss)) + 1,
                loss,
                style,
                color=colours([name])[name],
                label=features,
            )
    ax.axhline(guessing, color="0.3", linestyle=":", label="class shares")
    ax.set(
        title=f"{name}: {trained[name, 'raw'].n_parameters_:,} parameters",
        xlabel="Epoch",
        yscale="log",
    )
axes[0].set_ylabel("Training loss (nats)")
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
)
show_figure(
    figure,
    f"Learning curves (seed {seeds[0]}). The dotted line is the loss of a model that knows only the class shares.",
    alt="Training loss by epoch for the ANN, TabNet and the DNN, on a logarithmic axis.",
)
endings = [
    f"{losses[key][-1]:.3g} for the {key[0]} on {key[1]} features"
    for key in losses
    if key[0] != "TabNet"
]
say(
    f"Knowing only the class shares costs {guessing:.3g}. The last epoch's loss is {listing(endings)}. "
    f"TabNet's is {losses['TabNet', 'raw'][-1]:.3g}."
)

# %% [markdown]
# A curve that settles on the dotted line belongs to a network that has stopped using its input. One that stays
# above the line is often confidently wrong, even if it classifies most rows correctly.
#
# ## What TabNet attends to
#
# The masks are part of the model, so we can read them. We average each step's mask over some test rows, taking
# the same number from every class where we can, so that the largest does not hide the others.

# %%
tabnet = results["TabNet", "raw"][0].model
rows = splits[0].X_test.groupby(splits[0].y_test).head(100)
masks = tabnet[-1].masks(tabnet[:-1].transform(rows))
attention = pd.DataFrame(masks.mean(axis=0).T, rows.columns, np.arange(masks.shape[1]) + 1)
top = attention.loc[attention.sum(axis=1).nlargest(15).index]

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(6.5, 1.2 + 0.24 * len(top)))
sns.heatmap(
    100 * top,
    annot=True,
    fmt=".0f",
    cmap="Blues",
    cbar_kws={"label": "Attention (%)"},
    ax=ax,
)
ax.set(xlabel="Decision step")
ax.tick_params(rotation=0)
show_figure(
    figure,
    f"TabNet's mean masks over {len(rows):,} test rows (seed {seeds[0]}), for the features with the most attention.",
    alt="A heat map of attention, with a row a feature and a column a decision step.",
)
say(
    f"For one flow, a step looks at {(masks > 0).sum(axis=2).mean():.1f} of the {masks.shape[2]} features on average."
)

# %% [markdown]
# Masks show what this one fit uses. Among features that carry the same information, another seed may well choose
# others, so they are no ranking of importance.

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: selection-networks-count
#
# Work out the ANN's number of parameters from its layer sizes, and compare it with the fitted network's.
# ```

# %% [markdown]
# ```{solution-start} selection-networks-count
# :class: dropdown
# ```
#
# Each unit has a weight for every input, and a bias.

# %%
ann = trained["ANN", "raw"]
by_hand = (ann.n_features_in_ + 1) * 100 + (100 + 1) * len(ann.classes_)
say(f"By hand: {by_hand:,}. Keras counts {ann.n_parameters_:,}.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise}
# :label: selection-networks-rate
#
# Train the ANN for five epochs on 2,000 standardised flows, with learning rates of 0.00001, 0.001 and 0.1. What
# goes wrong at each end?
# ```

# %% [markdown]
# ```{solution-start} selection-networks-rate
# :class: dropdown
# ```
#
# A very small rate has hardly left its random start after five epochs. A very large one takes steps that overshoot,
# so its loss stops falling early or jumps about.

# %%
small = [split_flows(flows.sample(2000), 0)]
rates = {
    f"Rate {rate:.5f}".rstrip("0"): make_pipeline(
        FlowEncoder(), StandardScaler(), ANNClassifier(epochs=5, learning_rate=rate)
    )
    for rate in [0.00001, 0.001, 0.1]
}
curves = {
    rate: fits[0].model[-1].history_["loss"] for rate, fits in run.fit(rates, small).items()
}
show_table(
    pd.DataFrame(curves, pd.RangeIndex(1, 6, name="Epoch")),
    "Training loss at three learning rates, with seed 0.",
)

# %% [markdown]
# ```{solution-end}
# ```
