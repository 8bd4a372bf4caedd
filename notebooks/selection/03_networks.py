# %% [markdown]
# # The three networks
#
# You will see how the paper's three classifiers are built, fit one by hand, and watch them all learn on [the
# data](01_data).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split and one start for the networks
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
split = "random"  # or "time", "host", "file" or a column's name

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import ANNClassifier, DNNClassifier, FlowEncoder, TabNetClassifier, split_flows
from ids_lib.page import Run, colours, draw_diagram, show_figure, show_table

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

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
# ```{claims} table2 table3
# ```
#
# These settings are our classifiers' defaults. `run.configure` applies any that you have changed, and the quick
# profile's shorter training.

# %%
networks = {"ANN": ANNClassifier(), "TabNet": TabNetClassifier(), "DNN": DNNClassifier()}
networks = run.configure(networks)

# %% tags=["hide-input"]
figure, axes = plt.subplots(2, figsize=(7.5, 2.4))
for ax, name in zip(axes, ["ANN", "DNN"], strict=True):
    hidden = enumerate(networks[name].hidden_units, start=1)
    layers = [f"Layer {number}\n{units} ReLU" for number, units in hidden]
    layers = [f"{flows.features.shape[1]}\nfeatures", *layers]
    layers.append(f"Softmax\n{flows.classes.nunique()} classes")
    draw_diagram({text: (x, 0) for x, text in enumerate(layers)}, [layers], ax)
    ax.set_title(name)
show_figure(
    figure,
    "The two dense networks, drawn anew from the text. An arrow joins every unit to every unit.",
    alt="The ANN with one hidden layer, above the DNN with three.",
    mirrors="Figure 2",
)

# %% [markdown]
# ## One model, by hand
#
# The classifiers are scikit-learn estimators. So this is the whole method, and it works in any project: encode,
# standardise, fit on the training rows, and score on the others.

# %%
X_train, y_train = splits[0].X_train, splits[0].y_train
X_test, y_test = splits[0].X_test, splits[0].y_test

ann = clone(networks["ANN"]).set_params(random_state=splits[0].seed)
model = make_pipeline(FlowEncoder(), StandardScaler(), ann)
model.fit(X_train, y_train)
print(classification_report(y_test, model.predict(X_test), digits=4, zero_division=0))

# %% [markdown]
# From here on, `run.fit` does that for each model and seed, side by side, and keeps the fits.
#
# ## TabNet
#
# TabNet {cite:p}`arik2021tabnet` decides in steps, a little like a tree. At each step an *attentive transformer*
# gives every feature a share of attention, the *mask*. Sparsemax {cite:p}`martins2016sparsemax` makes the shares
# add up to 1 and sets most of them to exactly 0. A *feature transformer*, a small gated network, reads the masked
# features. Half of its output is added to the decision, and half steers the next step's attention. A *prior*
# discourages features that earlier steps have used; the relaxation factor sets how strongly.

# %% tags=["hide-input"]
inputs, before, prior = "Features,\nnormalised", "From the\nstep before", "Prior"
attend, mask, transform = "Attentive\ntransformer", "Mask", "Feature\ntransformer"
decision, after = "ReLU, added to\nthe decision", "To the\nnext step"
boxes = {before: (0, 1), prior: (1.1, 2), attend: (1.1, 1), inputs: (2.1, 0)}
boxes |= {mask: (2.1, 1), transform: (3.1, 1), decision: (4.3, 1.7), after: (4.3, 0.3)}
paths = [[before, attend, mask, transform, decision], [inputs, mask, prior, attend]]
figure, ax = plt.subplots(figsize=(7.5, 2.7))
draw_diagram(boxes, [*paths, [transform, after]], ax)
show_figure(
    figure,
    "One decision step of TabNet, drawn anew from the text.",
    alt="A mask picks features, which a transformer turns into part of the decision and the next step's input.",
    mirrors="Figure 3",
)

# %% [markdown]
# ```{claims} table4
# ```
#
# TabNet also uses *batch normalisation*: while it trains, it standardises its input by each batch's own mean and
# variance, and its inner layers by those of *ghost batches* of 128 rows. To predict, it uses running averages of
# those statistics.
#
# The authors used `pytorch-tabnet` 4.1. Ours is written in Keras after that package, and [a
# benchmark](../manual/speed) compares the two. It differs in three ways:
#
# - It trains on data of less than one batch, which that package drops.
# - It updates the running averages once a batch, not once a ghost batch.
# - It ends by [estimating the statistics again](05_selection). We undo that step to judge Tables 5 to 7.
#
# ## Learning curves
#
# We train the three networks on raw features, and the two dense ones on standardised features too, with the first
# seed.

# %%
models = {}
for name, network in networks.items():
    models["raw", name] = make_pipeline(FlowEncoder(), network)
    if name != "TabNet":
        models["standardised", name] = make_pipeline(
            FlowEncoder(), StandardScaler(), network
        )
results = run.fit(models, splits[:1])

# %% [markdown]
# Each classifier keeps its training loss for every epoch, in *nats*: bits, but with the natural logarithm. A model
# that knew only the classes' shares would have a loss equal to their entropy.


# %%
def training(fit):
    network = fit.model[-1]
    return {"loss": network.history_["loss"][-1], "parameters": network.n_parameters_}


guessing = entropy(y_train.value_counts())
ends = run.record("training", results, training, names=["arm", "model"])
run.show(ends, ["parameters", "loss"], "The networks after their last epoch.", arm="Input")

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, len(networks), figsize=(7.5, 3), sharey=True)
panels = dict(zip(networks, axes, strict=True))
for (arm, name), fits in results.items():
    loss, style = fits[0].model[-1].history_["loss"], "-" if arm == "raw" else "--"
    epochs = np.arange(len(loss)) + 1
    panels[name].plot(epochs, loss, style, color=colours(networks)[name], label=arm)
for name, ax in panels.items():
    ax.axhline(guessing, color="0.3", linestyle=":", label="class shares")
    ax.set(title=name, xlabel="Epoch", yscale="log")
axes[0].set_ylabel("Training loss (nats)")
figure.legend(handles=axes[0].lines, loc="outside lower center", ncols=3, frameon=False)
show_figure(
    figure,
    "Learning curves, with the first seed. The dotted line knows only the classes' shares.",
    alt="Training loss by epoch for each network, on a logarithmic axis.",
)

# %% [markdown]
# On raw features the dense networks start at a huge loss, which leaps up again and again, so where they end is partly
# luck. The ANN ends at {ours}`training/loss/raw/ANN|2`, against {ours}`training/loss/standardised/ANN` on
# standardised features. TabNet, which normalises its own input, reaches {ours}`training/loss/raw/TabNet`.
#
# ## What TabNet attends to
#
# We average each step's mask over at most 100 test rows of a class, so that the largest does not hide the others.

# %%
fit = results["raw", "TabNet"][0]
rows = X_test.groupby(y_test).head(100)
masks = fit.model[-1].masks(fit.model[:-1].transform(rows))
steps = np.arange(masks.shape[1]) + 1
attention = pd.DataFrame(100 * masks.mean(axis=0).T, rows.columns, steps)

# %% tags=["hide-input"]
top = attention.loc[attention.sum(axis=1).nlargest(15).index]
figure, ax = plt.subplots(figsize=(6.5, 1.2 + 0.24 * len(top)))
sns.heatmap(top, annot=True, fmt=".0f", cmap="Blues", cbar=False, ax=ax)
ax.set(xlabel="Decision step")
ax.tick_params(rotation=0)
show_figure(
    figure,
    "TabNet's mean attention in per cent, for the features that get the most, with the first seed.",
    alt="A heat map of attention, with a row a feature and a column a decision step.",
)

# %% [markdown]
# A step looks at a few features only. Another seed may choose others that carry the same information, so this is no
# ranking of importance.
#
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
# It has {ours}`training/parameters/raw/ANN`. Each unit has a weight for every input, and a bias.

# %%
(ann.n_features_in_ + 1) * 100 + (100 + 1) * len(ann.classes_)

# %% [markdown]
# ```{check} The number of parameters
# int(_)
# ```
#
# ```{solution-end}
# ```
#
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
# The smallest rate has hardly left its random start. The largest overshoots, so its loss jumps about.

# %%
curves = {}
for rate in "0.00001", "0.001", "0.1":
    network = ANNClassifier(epochs=5, learning_rate=float(rate))
    model = make_pipeline(FlowEncoder(), StandardScaler(), network)
    fits = run.fit({rate: model}, [split_flows(flows.sample(2000), 0)])
    curves[f"Rate {rate}"] = fits[rate][0].model[-1].history_["loss"]
show_table(pd.DataFrame(curves, pd.RangeIndex(1, 6, name="Epoch")), "Training loss.")

# %% [markdown]
# ```{solution-end}
# ```
