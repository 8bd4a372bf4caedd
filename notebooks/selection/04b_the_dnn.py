# %% [markdown]
# # The DNN that is right one time in ten
#
# The paper's DNN scores {paper}`table5.dnn.accuracy` on all features, and about 99% on selected ones. That leap is
# its strongest evidence for selection. You will hunt for a cause of the low score in [the baseline](04_alone), make it
# happen, and mend it. We have not seen the authors' code, so this is an explanation that fits, and no proof.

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
import numpy as np
import pandas as pd

from ids_lib import FlowEncoder, keras, score_predictions
from ids_lib.page import Run, require, say

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

# %% [markdown]
# ## The hunt
#
# A network whose units have all died still learns which class is largest, and scores
# {ours}`yardsticks/accuracy/Always the largest class|1`. The paper's DNN scores Normal's share instead, as if it gave
# that answer to every flow.
#
# The second clue is in [Table 6](05_selection): after selection, the paper's DNN scores as ours does on
# *standardised* input. So it may have had such input throughout. (The paper speaks of "raw data", but may mean only
# that no feature was left out.) What could go wrong in standardising all the features, and go right after selection?
# We write the formula out, as many tutorials do.


# %%
def by_hand(one):
    encoder = FlowEncoder().fit(one.X_train)
    train, test = (encoder.transform(X).astype(float) for X in (one.X_train, one.X_test))
    mean, std = train.mean(), train.std()
    return (train - mean) / std, (test - mean) / std


train, _ = by_hand(splits[0])
broken = train.columns[train.isna().any()]
require(len(broken), "No feature of these flows is constant, so the formula does no harm.")
say(f"Not a number after standardising: {', '.join(broken)}.")

# %% [markdown]
# ## The suspect
#
# `bwd_URG_flag_count` is 0 in every row. Its standard deviation is 0, and 0 / 0 is *not a number* (NaN). pandas
# gives no warning. Our `DNNClassifier` refuses such input, so we build the same network in plain Keras, which
# takes it.


# %%
def trained_dnn(X, codes, n_classes, seed):
    keras.utils.set_random_seed(seed)
    hidden = [keras.layers.Dense(units, "relu") for units in (500, 100, 50)]
    network = keras.Sequential([*hidden, keras.layers.Dense(n_classes, "softmax")])
    network.compile("adam", "sparse_categorical_crossentropy")
    network.fit(X.to_numpy(), codes, batch_size=32, epochs=1, verbose=0)
    return network


# %% [markdown]
# We number the classes in the order of the paper's Table 8, where Normal is class 0.

# %%
classes = pd.Index(
    sorted(set(flows.classes), key=lambda name: (name != "Normal", name.lower()))
)


def trial(one, mend=False):
    train, test = by_hand(one)
    if mend:
        train = train.dropna(axis="columns")
        test = test[train.columns]
    network = trained_dnn(train, classes.get_indexer(one.y_train), len(classes), one.seed)
    answers = np.argmax(network(test.to_numpy()).numpy(), axis=1)
    found = {"loss": network.history.history["loss"][-1], "class_0": np.mean(answers == 0)}
    return found | score_predictions(one.y_test, classes[answers])


columns = ["loss", "class_0", "accuracy", "precision", "recall", "f1", "macro_f1"]
failed = run.record("by-hand", splits, trial, variant="All columns")
run.show(failed, columns, "The DNN after one epoch. A dash is NaN.")

# %% [markdown]
# Any sum that holds a NaN is NaN, so one column spoils every unit, and then the weights. `argmax` of NaNs gives the
# first position. The network answers class 0 to {ours}`by-hand/class_0/All columns|0` of the flows, and nothing
# raises an error.
#
# | | The paper's DNN | Ours, with the NaN |
# |---|--:|--:|
# | Accuracy | {paper}`table5.dnn.accuracy` | {ours}`by-hand/accuracy/All columns` |
# | Precision | {paper}`table5.dnn.precision` | {ours}`by-hand/precision/All columns` |
# | Recall | {paper}`table5.dnn.recall` | {ours}`by-hand/recall/All columns` |
# | F1 | {paper}`table5.dnn.f1` | {ours}`by-hand/f1/All columns` |
#
# This fits the printed accuracy and F1, to a tenth of a point. It does not fit the precision, which is ten times
# ours. And any other fault that made a network always answer Normal would give the same four numbers.
#
# ## The fix
#
# We drop that one column, and change nothing else.

# %%
mended = run.record("by-hand", splits, lambda one: trial(one, mend=True), variant="Mended")
run.show(pd.concat([failed, mended]), columns, "With and without the constant columns.")

# %% [markdown]
# After one epoch the same network scores {ours}`by-hand/accuracy/Mended|1`. [No selector keeps a constant
# column](02_selectors), so *any* selector would cure the DNN. That would explain both the low score and the leap.
#
# Three habits guard against the slip:
#
# - Use `StandardScaler`, which leaves a constant column at 0.
# - Watch the loss, or let Keras's `TerminateOnNaN` callback watch it.
# - Compare every score with those of the constant answers.
#
# ```{claims} nan-answers-class-0 one-column-mends-dnn no-selector-keeps-constant
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-dnn-order
#
# scikit-learn's `LabelEncoder` numbers the classes by the alphabet. What would the broken network score then?
# ```

# %% [markdown]
# ```{solution-start} selection-dnn-order
# :class: dropdown
# ```
#
# About {ours}`classes/share/ARP_poisioning|1`, the share of ARP poisoning, which comes first. So our explanation
# needs Normal to be class 0, as the paper's Table 8 suggests.

# %%
first = min(flows.classes)
say(f"Always answering {first} scores {(splits[0].y_test == first).mean():.1%}.")

# %% [markdown]
# ```{check} Its accuracy on the first split, from 0 to 1
# :within: 0.02
# (splits[0].y_test == first).mean()
# ```
#
# ```{solution-end}
# ```
