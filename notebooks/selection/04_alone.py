# %% [markdown]
# # Classifiers alone
#
# The paper's Table 5 gives all features to each of [the three networks](03_networks). You will rerun that baseline,
# see what one scaling step changes and why, and check a score against answers that need no model.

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
import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder
from ids_lib.page import Run, require, show_figure
from ids_lib.studies.selection import pipeline, three_networks, without_added_step

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)
networks = run.configure(three_networks())

# %% [markdown]
# ## As the paper describes it
#
# The paper mentions no scaling, so we give the networks raw features. As a *control* on that reading, the ANN and the
# DNN get standardised features too. TabNet normalises its own input.

# %%
models = {}
for name, network in networks.items():
    models["raw", name, "none"] = pipeline(network)
    if name != "TabNet":
        models["standardised", name, "none"] = pipeline(network, scale=True)
results = run.fit(models, splits)

# %% [markdown]
# Our TabNet ends with [a step that the paper's library lacks](05_selection). The table scores it without that
# step, and the control with it.

# %%
scores = run.record("table5", without_added_step(results))
mended = run.record(
    "table5", {("added step", "TabNet", "none"): results["raw", "TabNet", "none"]}
)

# %% [markdown]
# ```{claims} table5
# ```
#
# Precision, recall and F1 are weighted by class size. Our ANN scores below the paper's, but swings too far with the
# seed for a verdict. Our TabNet beats the paper's. Our DNN scores {ours}`table5/accuracy/raw/DNN|1`, where the paper's
# is right on one flow in ten.
#
# ## What scaling changes
#
# Macro F1 gives every class the same weight, and [unseen rows](01_data) have no twin in training. Times are CPU
# seconds on one thread.

# %%
columns = ["accuracy", "macro_f1", "unseen_accuracy", "fit_seconds", "predict_seconds"]
run.show(pd.concat([scores, mended]), columns, "All features.", arm="Reading")

# %% [markdown]
# Standardising alone takes the ANN from {ours}`table5/accuracy/raw/ANN|1` to
# {ours}`table5/accuracy/standardised/ANN|1`, and the DNN from {ours}`table5/accuracy/raw/DNN|1` to
# {ours}`table5/accuracy/standardised/DNN|1`, so TabNet loses its lead. The paper blames its DNN's failure on too many
# features, but these are the same features.
#
# ## Why raw features hurt
#
# With huge inputs, one small step in the weights can push a ReLU unit far below zero. There it passes nothing on and
# gets no gradient, so a unit that no row fires is *dead* for good. We stop the raw ANN early, and see which units still
# fire.


# %%
def firing(fit):
    weights, biases = fit.model[-1].weights_[:2]
    X = np.asarray(fit.model[:-1].transform(fit.split.X_train), dtype="float32")
    fires = X @ weights + biases > 0  # a row a flow, and a column a unit
    return {
        "alive": fires.any(axis=0).sum(),
        "active": (fires.mean(axis=0) > 0.01).sum(),
        "unheard": 1 - fires.any(axis=1).mean(),
        "accuracy": fit.scores()["accuracy"],
    }


ann = networks["ANN"]
stops = [*(epochs for epochs in (1, 5, 20) if epochs < ann.epochs), ann.epochs]
stopped = {("raw", n): pipeline(clone(ann).set_params(epochs=n)) for n in stops}
stopped["standardised", ann.epochs] = pipeline(ann, scale=True)
dying = run.record("dying", run.fit(stopped, splits), firing, names=["arm", "variant"])
columns = ["alive", "active", "unheard", "accuracy"]
run.show(dying, columns, "The ANN as it trains.", arm="Input", variant="Epochs")

# %% tags=["hide-input"]
figure = run.plot(dying, ["active", "accuracy"], y="variant", hue="arm")
figure.axes[0].set_ylabel("Epochs")
show_figure(
    figure,
    "The ANN's active units and its accuracy, by epochs of training. Whiskers span the seeds.",
    alt="Dot plots of active units and of accuracy, for raw and for standardised features.",
)

# %% [markdown]
# We expected most units to die outright, and few do. But by the paper's hundredth epoch only
# {ours}`dying/active/raw/100` still fire for one flow in a hundred. Depending on the seed,
# {ours}`dying/unheard/raw/100|min` to {ours}`dying/unheard/raw/100|max` of the flows fire none, and so all get one
# answer.
#
# After five epochs the same network scored {ours}`dying/accuracy/raw/5|1`. It ends lower with every seed, though by
# too uneven an amount for a firm verdict. So stopping early may win most of the accuracy that scaling does.
#
# ## What would no learning score?
#
# We try two constant answers, and a decision tree, which does not care about scale.

# %%
require(all("Normal" in set(one.y_train) for one in splits), "No training row is normal.")
yardsticks = {
    "Always the largest class": pipeline(DummyClassifier()),
    "Always Normal": pipeline(DummyClassifier(strategy="constant", constant="Normal")),
    "Decision tree": pipeline(DecisionTreeClassifier(max_depth=20)),
}
simple = run.record("yardsticks", run.fit(yardsticks, splits))
columns = ["accuracy", "precision", "f1", "macro_f1", "fit_seconds"]
run.show(simple, columns, "Two constant answers and a tree.")

# %% [markdown]
# The floor is {ours}`yardsticks/accuracy/Always the largest class|1`, and our raw DNN is little above it. The tree,
# at {ours}`yardsticks/accuracy/Decision tree`, is more accurate than every network, though the best match its macro F1.
# The middle row looks like the paper's DNN, a clue that [the next page](04b_the_dnn) follows.
#
# ## Other readings of the ANN
#
# The paper's {paper}`table5.ann.accuracy` lies between our raw and standardised ANNs. The text allows other readings:
#
# 1. **Min-max scaling** into 0 to 1, as part of "converting data types".
# 2. **Normalised rows.** `Normalizer` is easily taken for a scaler, but scales each *row* to length 1.
# 3. **One-hot text**, a column for each text value, on raw features.
# 4. **`MLPClassifier`**, on raw features. Table 2's layer and learning rate are its defaults. It stops when the loss
#    stalls, and is slow, so it gets two seeds.

# %%
text = make_column_selector(dtype_include="category")
encoder = OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False)
one_hot = make_column_transformer((encoder, text), remainder="passthrough")
readings = {
    "Min-max": make_pipeline(FlowEncoder(), MinMaxScaler(), ann),
    "Normalised rows": make_pipeline(FlowEncoder(), Normalizer(), ann),
    "One-hot": make_pipeline(FlowEncoder(), one_hot, ann),
    "MLPClassifier": pipeline(
        MLPClassifier(batch_size=ann.batch_size, max_iter=ann.epochs)
    ),
}
own_splits = dict.fromkeys(readings, splits) | {"MLPClassifier": splits[:2]}
with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
    tried = run.record("readings", run.fit(readings, own_splits))
columns = ["accuracy", "precision", "f1", "macro_f1"]
run.show(tried, columns, "Four more readings of the ANN on all features.", model="Reading")

# %% [markdown]
# Both scalings beat the paper's ANN, as standardising does, so it probably had raw input. Its score would then depend
# on how far it had decayed: ours falls through it. The same seed can end elsewhere on another processor.
#
# ```{claims} dnn-needs-fewer-features tabnet-best-alone raw-ann-dies raw-ann-falls-silent raw-ann-worsens
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-alone-scale
#
# Will standardising the features change the decision tree's accuracy?
# ```

# %% [markdown]
# ```{solution-start} selection-alone-scale
# :class: dropdown
# ```
#
# No. It keeps the order of each feature's values, so the tree can make the same cuts. Only rounding to single
# precision can merge or part values that are nearly equal.

# %%
tree = DecisionTreeClassifier(max_depth=20)
trees = {"raw": pipeline(tree), "standardised": pipeline(tree, scale=True)}
both = run.measure(run.fit(trees, splits[:1]))
run.show(both, ["accuracy", "macro_f1"], "A tree, with the first seed.", model="Input")

# %% [markdown]
# ```{check} The standardised tree's accuracy with the first seed, from 0 to 1
# :within: 0.003
# both["accuracy"].iloc[1]
# ```
#
# ```{solution-end}
# ```
#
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
# Only Normal scores: its precision is $s$ and its F1 $2s/(1+s)$, and each is then weighted by $s$. That gives
# {ours}`yardsticks/precision/Always Normal|1` and {ours}`yardsticks/f1/Always Normal|1`, where the paper prints
# {paper}`table5.dnn.precision` and {paper}`table5.dnn.f1`.

# %%
s = float((splits[0].y_test == "Normal").mean())
{"precision": round(s**2, 4), "f1": round(2 * s**2 / (1 + s), 4)}

# %% [markdown]
# ```{check} The weighted F1 on the first split, from 0 to 1
# :within: 0.02
# 2 * s**2 / (1 + s)
# ```
#
# ```{solution-end}
# ```
