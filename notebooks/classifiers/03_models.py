# %% [markdown]
# # The five models
#
# Sections 2.3 and 2.4 of the paper choose five classifiers that make different assumptions about data, and
# run them all on one laptop's processor.
#
# On this page you will build each one, count the CNN's parameters, and watch it train. You need
# [the preprocessing](02_preprocessing).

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
from importlib.metadata import version

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import CNNClassifier, FlowEncoder, XGBoostClassifier
from ids_lib.page import Run, in_percent, listing, over_seeds, say, show_figure, show_table
from ids_lib.page.box import hardware
from ids_lib.studies.classifiers import prepare, split_tasks, thin

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %% [markdown]
# ## Four classical models and a network
#
# - A **decision tree** asks whether one feature is above a threshold, then asks again in each half. It picks
#   the questions that leave the halves purest. Its measure, *Gini impurity*, is the chance that two rows drawn
#   from a half differ in class.
# - A **random forest** {cite:p}`breiman2001forests` averages many trees. Each sees a resample of the rows,
#   and each question is chosen among a few random features, so that the trees make different mistakes.
# - **XGBoost** {cite:p}`chen2016xgboost` adds trees one after another, each fitted to the errors that remain.
# - **KNN** (k nearest neighbours) stores the training rows and lets the five nearest vote. All its work comes
#   at prediction time.
# - The **1D CNN** (convolutional neural network) treats a flow's features as a sequence, and slides small
#   filters along it.
#
# Each gets the same two steps in front of it. Trees do not need scaling, but KNN's distances and the CNN's
# training do. Later chapters get the same five from `five_classifiers`.

# %%
classifiers = {
    "Decision tree": DecisionTreeClassifier(max_depth=20),
    "Random forest": RandomForestClassifier(n_estimators=100, max_depth=20),
    "XGBoost": XGBoostClassifier(n_estimators=100, max_depth=10, learning_rate=0.1),
    "KNN": KNeighborsClassifier(n_neighbors=5),
    "1D CNN": CNNClassifier(epochs=run.epochs(cnn_epochs)),
}
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}

# %% [markdown]
# The paper gives the settings of the first four. Of the CNN's training it says only that it stops early, so
# the rest comes from the authors' repository. We found no code for the CNN there to check it against. The
# network learns from batches of 512 rows, at a learning rate of 0.001. After each *epoch*, or pass over the
# training rows, it measures its *loss* on the validation rows: a penalty that grows as it gives the right
# class less probability. It halves its learning rate after two epochs without a better loss, and stops after
# four. We keep the weights of the best epoch.
#
# ## Inside the CNN
#
# A *filter* is a weighted sum of three neighbouring positions, taken all along the sequence. A *convolution*
# is a layer of such filters, and the network has three. Between them, *pooling* keeps the larger of each pair
# of values, which takes 78 positions to 39 and then 19. Each filter is then averaged over all the positions.
#
# Two *dense* layers, in which every unit sees every input, turn those 64 averages into an answer. In
# training, *dropout* silences a random 30% of their units, so that the network cannot rely on a few.
#
# We count the parameters by hand, and check the sum against a network built for 78 features. A filter has a
# weight for each of 3 positions and each filter of the layer before, and a bias. *Batch normalisation*, which
# rescales a filter's output, adds four numbers a filter.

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


def count_parameters(n_features):
    noise = np.random.default_rng(0).normal(size=(8, n_features))
    network = CNNClassifier(epochs=1, random_state=0).fit(noise, [0, 1] * 4)
    return network.n_parameters_


built = run.compute(count_parameters, {"CNN": (78,)})["CNN"]  # cached, like a fit

# %% tags=["hide-input"]
show_table(
    pd.DataFrame(
        {"Parameters": layers, "Share (%)": 100 * layers / layers.sum()}
    ).rename_axis("Layer"),
    "Parameters of the binary CNN. Each convolution includes its batch normalisation.",
    digits=1,
)
dense = layers.iloc[3:].sum()
say(
    f"The layers add up to {layers.sum():,}, and Keras counts {built:,}. The paper says that the dense layers hold "
    f"most of the parameters. With the output they hold {dense:,}, or {dense / built:.0%}."
)

# %% [markdown]
# The number of features appears nowhere in the sum. The same filters serve every position, and the average
# then forgets where a pattern was found. That suits a photograph, where a cat is a cat in any corner. In a
# table the position is what says which feature a number is, and [the chapter on errors](09_errors) tests what
# that costs.
#
# ## Training
#
# We now fit the CNN on both tasks. These are the slowest fits of the study, and later chapters take them from
# the cache.

# %%
tasks = {"Binary": binary, "Multi-class": multiclass}
networks = run.fit(dict.fromkeys(tasks, models["1D CNN"]), tasks)
histories = {
    task: pd.DataFrame(results[0].model[-1].history_) for task, results in networks.items()
}

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3))
for ax, (task, history) in zip(axes, histories.items(), strict=True):
    for column, name, style in ("loss", "Training", "-"), ("val_loss", "Validation", "--"):
        ax.plot(history.index + 1, history[column], style, marker=".", label=name)
    ax.set(title=task, xlabel="Epoch", ylabel="Loss (log scale)", yscale="log")
    ax.xaxis.get_major_locator().set_params(integer=True)
axes[0].legend()
show_figure(
    figure,
    f"The CNN's cross-entropy loss after each epoch (seed {seeds[0]}).",
    alt="Line charts of training and validation loss by epoch, for the binary and the multi-class task.",
)
for task, history in histories.items():
    best = history["val_loss"].idxmin()
    say(
        f"{task}, seed {seeds[0]}: the best epoch is {best + 1} of {len(history)}, with a loss of "
        f"{history.loc[best, 'loss']:.4f} in training and {history.loc[best, 'val_loss']:.4f} in validation."
    )

# %% [markdown]
# A network that *overfits*, learning its training rows by heart, shows a validation loss that climbs while the
# training loss falls. The training loss can also be the higher of the two, because dropout is on while it is
# measured.
#
# ## The machine
#
# The paper reports wall-clock minutes on a four-core laptop, and the authors' script lets the forest, XGBoost
# and KNN use every core. We report CPU time on one thread, which does not depend on what else is running.
# Times can therefore be compared only as ratios, and with care.

# %% tags=["hide-input"]
packages = listing(
    f"{name} {version(name)}" for name in ["scikit-learn", "keras", "pandas"]
)
say(f"This run: {hardware()}; {packages}.")
run.claims.statement(
    "dense-layers-hold-most",
    "2.3",
    "The dense layers hold most of the CNN's parameters",
    holds=dense > built / 2,
    ours=f"{dense:,} of {built:,}",
)
run.claims.show()

# %% [markdown]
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
# Ten more outputs need 65 parameters each. Without the average, the first dense layer has 19 × 64 inputs, and
# the dense layers do hold most of the parameters.

# %%
more = (19 - 1) * 64 * 128
say(
    f"For 11 classes, {built + 10 * 65:,}. Without the average, {built + more:,}, of which "
    f"{(dense + more) / (built + more):.0%} are in dense layers."
)

# %% [markdown]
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
# A tree of depth $d$ has at most $2^d$ leaves, and each class needs at least one. Look for the depth
# past which the score stops rising.

# %%
small = thin(multiclass[0], 3000)
trees = {
    depth: make_pipeline(FlowEncoder(), DecisionTreeClassifier(max_depth=depth))
    for depth in (2, 5, 10, 20)
}
scores = in_percent(run.fit(trees, [small.but(test=small.validation)]).scores("Depth"))
show_table(
    over_seeds(scores, ["accuracy", "macro_f1"]),
    f"Trees on {len(small.train):,} rows, in per cent (seed {small.seed}).",
)

# %% [markdown]
# ```{solution-end}
# ```
