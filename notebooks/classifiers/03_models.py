# %% [markdown]
# # The five models
#
# Sections 2.3 and 2.4 of the paper choose five classifiers that make different assumptions about data.
#
# On this page you will build each one, read the CNN's layers, count its parameters, and watch it train. You
# need [the preprocessing](02_preprocessing).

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
import inspect

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import CNNClassifier, FlowEncoder, XGBoostClassifier
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies.classifiers import prepare, scaled, split_both_ways, thin

# %% [markdown]
# We start where the last chapter ended, with the splits of the two tasks.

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
# ## Four classical models and a network
#
# - A **decision tree** asks whether one feature is above a threshold, then asks again in each half. It picks the
#   questions that leave the halves purest, by a measure called *Gini impurity*.
# - A **random forest** {cite:p}`breiman2001forests` averages many trees. Each sees a resample of the rows,
#   and each question is chosen among a few random features, so that the trees make different mistakes.
# - **XGBoost** {cite:p}`chen2016xgboost` adds trees one after another, each fitted to the errors that remain.
# - **KNN** (k nearest neighbours) stores the training rows and lets the five nearest vote. All its work comes
#   at prediction time.
# - The **1D CNN** (convolutional neural network) treats a flow's features as a sequence, and slides small
#   filters along it.

# %%
chosen = run.settings
classifiers = {
    "Decision tree": DecisionTreeClassifier(max_depth=chosen.tree_depth),
    "Random forest": RandomForestClassifier(
        chosen.forest_trees, max_depth=chosen.forest_depth
    ),
    "XGBoost": run.configure(XGBoostClassifier()),
    "KNN": KNeighborsClassifier(chosen.neighbours),
    "1D CNN": run.configure(CNNClassifier()),
}

# %% [markdown]
# Trees do not need scaling, but KNN's distances and the CNN's training do, so each gets the same two steps in front.
# Later chapters get these five from `pipelines()`.

# %%
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}

# %% [markdown]
# ## Inside the CNN
#
# The network is made of stock Keras layers. This is the code that builds it.

# %%
print(inspect.getsource(CNNClassifier._build))

# %% [markdown]
# A *filter* is a weighted sum of three neighbouring positions, taken all along the sequence. A *convolution*
# is a layer of such filters, and the network has three. Between them, *pooling* keeps the larger of each pair
# of values, which takes the paper's 78 positions to 39 and then 19. Each filter is then averaged over all the
# positions.
#
# Two *dense* layers, in which every unit sees every input, turn those 64 averages into an answer. In
# training, *dropout* silences a random 30% of their units, so that the network cannot rely on a few.
#
# We can count the parameters by hand. A filter has a weight for each of 3 positions and each filter of the layer
# before, and a bias. *Batch normalisation*, which rescales a filter's output, adds four numbers a filter.

# %%
layers = pd.Series(
    {
        "Convolution, 64 filters": (3 * 1 + 1 + 4) * 64,
        "Convolution, 128 filters": (3 * 64 + 1 + 4) * 128,
        "Convolution, 64 filters again": (3 * 128 + 1 + 4) * 64,
        "Dense, 128 units": (64 + 1) * 128,
        "Dense, 64 units": (128 + 1) * 64,
        "Output, 1 unit": 64 + 1,
    }
)
counted = pd.concat([layers, pd.Series({"All": layers.sum()})]).rename_axis("Layer")
show_table(counted.to_frame("Parameters"), "The binary CNN, counted by hand.")

# %% [markdown]
# The number of features appears nowhere in the sum. The same filters serve every position, and the average then forgets
# where a pattern was found. In a table, though, the position says which feature a number is. [The chapter on
# errors](09_errors) tests what that costs.
#
# ## Training
#
# The paper says only that training stops early, and the authors' training script and results files have no CNN, so
# **the other settings are our assumptions**. The network learns from batches of 512 rows, at a learning rate of 0.001.
# After each *epoch*, or pass over the training rows, it measures its *loss* on the validation rows: a penalty for
# giving the right class little probability. It halves its rate after two epochs without a better loss, and stops after
# four.

# %%
two_sided = all(each.y_train.nunique() == each.y_test.nunique() == 2 for each in binary)
require(two_sided, "The training and the test rows each need normal flows and attacks.")
tasks = {"Binary": binary, "Multi-class": multiclass}
networks = run.fit(dict.fromkeys(tasks, models["1D CNN"]), tasks)

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3))
for ax, (task, fits) in zip(axes, networks.items(), strict=True):
    history = fits[0].model[-1].history_
    for key, name, style in ("loss", "Training", ".-"), ("val_loss", "Validation", ".--"):
        ax.plot(range(1, len(history[key]) + 1), history[key], style, label=name)
    ax.set(title=task, xlabel="Epoch", ylabel="Loss (log scale)", yscale="log")
    ax.xaxis.get_major_locator().set_params(integer=True)
axes[0].legend()
show_figure(
    figure,
    f"The CNN's cross-entropy loss after each epoch (seed {run.seeds[0]}).",
    alt="Line charts of training and validation loss by epoch, for the binary and the multi-class task.",
)

# %% [markdown]
# A network that *overfits*, learning its training rows by heart, shows a validation loss that climbs. Here it levels
# off instead. It also jumps about, so we keep the best epoch and not the last.


# %%
def training(fit):
    network = fit.model[-1]
    best = np.argmin(network.history_["val_loss"])
    dense = network.weights_[-6:]  # the weights and biases of the last three layers
    return {
        "parameters": network.n_parameters_,
        "dense_parameters": sum(array.size for array in dense),
        "best_epoch": best + 1,
        "loss": network.history_["loss"][best],
        "val_loss": network.history_["val_loss"][best],
    }


scores = run.record("training", networks, training, names=["variant"])
shown = ["parameters", "dense_parameters", "best_epoch", "loss", "val_loss"]
run.show(scores, shown, "The fitted CNNs.", variant="Task")

# %% [markdown]
# Keras agrees with our sum: {ours}`training/parameters/Binary`. The paper says that the dense layers hold most of
# the parameters. With the output they hold {ours}`training/dense_parameters/Binary`, or
# {ours}`dense-layers-hold-most|0`.
#
# The mean losses are close, as in the paper, but for the binary network they mix two kinds of run. Its best epoch is as
# early as {ours}`training/best_epoch/Binary|min|0` and as late as {ours}`training/best_epoch/Binary|max|0`. Two seeds
# stop early, with a high loss. The other three, like the one drawn, fit their training rows better than their
# validation rows.
#
# ## The machine
#
# The paper reports wall-clock minutes on four cores, and we report CPU time on [one thread](../published-run.md). Times
# compare only as ratios, and with care.
#
# ```{claims} dense-layers-hold-most
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-models-flatten
#
# How many parameters has the CNN for 11 classes? And the binary one, if it passes all 19 positions to the
# dense layers instead of their average?
# ```

# %% [markdown]
# ```{solution-start} classifiers-models-flatten
# :class: dropdown
# ```
#
# For 11 classes it has {ours}`training/parameters/Multi-class`, since ten more outputs need 65 parameters each.
# Without the average the binary one has over three times as many. The first dense layer then has 19 × 64 inputs, and
# the dense layers do hold most of the parameters.

# %%
more = (19 - 1) * 64 * 128
flattened, dense = layers.sum() + more, layers.iloc[3:].sum() + more
say(f"11 classes: {layers.sum() + 10 * 65:,}.")
say(f"Flattened: {flattened:,}, with {dense / flattened:.0%} in dense layers.")

# %% [markdown]
# ```{check} The parameters of the binary CNN that passes on all 19 positions
# int(flattened)
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-models-depth
#
# The paper allows its tree a depth of 20. How deep must a tree be on our data? Use a few thousand rows, and
# score on the validation rows, since you are choosing a setting.
# ```

# %% [markdown]
# ```{solution-start} classifiers-models-depth
# :class: dropdown
# ```
#
# On so few rows of the stand-in, 10 is enough and 5 is not. A tree of depth $d$ has at most $2^d$ leaves, and each
# class needs at least one, so a depth of 2 cannot even name them all.

# %%
small = thin(multiclass[0], 3000)
trees = {depth: scaled(DecisionTreeClassifier(max_depth=depth)) for depth in (2, 5, 10, 20)}
depths = run.measure(run.fit(trees, [small.but(test=small.validation)]))
run.show(depths, ["accuracy", "macro_f1"], "Trees, with one seed.", model="Depth")

# %% [markdown]
# ```{check} The validation accuracy at depth 2, trained on thin(multiclass[0], 3000), from 0 to 1
# :within: 0.02
# depths["accuracy"].iloc[0]
# ```
#
# ```{solution-end}
# ```
