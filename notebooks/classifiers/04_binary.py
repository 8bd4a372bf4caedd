# %% [markdown]
# # Attack or not?
#
# Section 3.1 of the paper asks each model the simpler question: is this flow an attack? Table 2 and Figures 1
# to 5 give the answers, and all five models are above 99%.
#
# On this page you will rerun them, and learn why an error rate means nothing without its denominator. You
# need [the five models](03_models).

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
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import FlowEncoder
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    draw_confusion,
    in_percent,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.classifiers import five_classifiers, prepare, split_tasks

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %% [markdown]
# ## Table 2
#
# We fit each pipeline with 1 for an attack and 0 for normal traffic. *Precision* is the share of alarms that
# are real, *recall* the share of attacks that raise one, and F1 their harmonic mean. AUC says how well a model
# ranks attacks above normal flows, with 1 for perfectly; it has [a chapter of its own](05_roc).

# %%
classifiers = five_classifiers(run.epochs(cnn_epochs))
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}
results = run.fit(models, binary)

# %%
scores = in_percent(results.scores(positive=1))
fitted = [result for each_seed in results.values() for result in each_seed]
scores["auc"] = [
    roc_auc_score(r.split.y_test, r.predict_proba(r.split.X_test)[1]) for r in fitted
]
scores["minutes"] = scores["train_seconds"] / 60
run.claims.table(
    "table2", scores, "Attack or normal. Rates are in per cent; our times are CPU minutes."
)

# %% [markdown]
# Step 9 of the paper says that precision, recall and F1 are weighted averages over the classes. Those in
# Table 2 cannot be: a weighted recall always equals the accuracy, and the tree has 99.83% and 99.77%. They
# are the attack class's own scores, as the authors' script confirms, and so are ours.
#
# The paper times training only, which makes KNN look free. A detector trains once and predicts for ever, so
# we time both. We also score the *unseen* rows alone: the test rows without a twin in training.

# %%
show_table(
    over_seeds(scores, BESIDE_THE_PAPER),
    "Beside Table 2. Rates are in per cent, times in CPU seconds.",
)

# %% tags=["hide-input"]
mean = by_model(scores).mean()
errors = (mean["test_rows"] * (100 - mean["accuracy"]) / 100).round().astype(int)
say(
    f"On {len(binary[0].test):,} test rows, a model's mean number of errors runs from {errors.min():,} "
    f"({errors.idxmin()}) to {errors.max():,} ({errors.idxmax()}). "
    f"The slowest to predict is {mean['predict_seconds'].idxmax()}, and the "
    f"fastest is {mean['predict_seconds'].idxmin()}."
)

# %% [markdown]
# ## The confusion matrices
#
# A confusion matrix counts the four things that can happen. A normal flow taken for an attack is a false
# positive (FP), or false alarm. An attack taken for normal traffic is a false negative (FN), or miss. The right
# answers are the true positives (TP) and true negatives (TN).

# %% tags=["hide-input"]
figure, axes = plt.subplots(2, 3, figsize=(7.5, 4.8))
names = {0: "Normal", 1: "Attack"}
for ax, (name, each_seed) in zip(axes.flat, results.items(), strict=False):
    draw_confusion(each_seed[0].confusion.rename(index=names, columns=names), ax)
    ax.set_title(name)
axes.flat[-1].axis("off")
figure.get_layout_engine().set(hspace=0.1, wspace=0.06)
show_figure(
    figure,
    f"Test flows by actual and predicted class (seed {seeds[0]}).",
    alt="Five two-by-two confusion matrices, one for each model, with the count of flows in each cell.",
    mirrors=[f"Figure {number}" for number in range(1, 6)],
)

# %% [markdown]
# The paper quotes these cells as shares of all test rows, so we do too.

# %%
cells = pd.DataFrame(
    [r.confusion.to_numpy().ravel() for r in fitted], scores.index, ["tn", "fp", "fn", "tp"]
)
shares = 100 * cells.div(cells.sum(axis=1), axis=0)
run.claims.table(
    "figures1-5",
    shares,
    "The cells of the confusion matrices, in per cent of all test rows.",
)

# %% [markdown]
# ## Which denominator?
#
# The paper defines the false positive rate (FPR) as FP / (FP + TN), the share of *normal* flows that raise an
# alarm, and the false negative rate (FNR) as FN / (FN + TP). It adds that these differ from shares of the whole
# test set. The rates that it then prints are nonetheless those shares: the tree's 26.64, 73.13, 0.10 and 0.13
# add up to 100.
#
# By the definition, the tree's FPR is 0.10 / (0.10 + 26.64) = 0.37%. The repository's README gives that same
# figure, so the slip is in the write-up and not in the experiment. Here is the conversion for every model.

# %%
printed = run.paper.table("figures1-5")
ours = over_seeds(scores, ["fpr", "fnr"])
rates = {
    ("FPR", "paper, printed"): printed["fp"],
    ("FPR", "paper, as defined"): 100 * printed["fp"] / (printed["fp"] + printed["tn"]),
    ("FPR", "ours, as defined"): ours["FPR"],
    ("FNR", "paper, printed"): printed["fn"],
    ("FNR", "paper, as defined"): 100 * printed["fn"] / (printed["fn"] + printed["tp"]),
    ("FNR", "ours, as defined"): ours["FNR"],
}
show_table(
    pd.DataFrame(rates),
    "Error rates in per cent. The paper's text gives no FNR for the forest.",
)

# %% [markdown]
# Normal flows are about a quarter of the paper's test rows, so its false alarms are nearly four times as
# frequent as they look. The defined rate is the one to carry to another network, since it does not depend on
# how many attacks the dataset happens to hold.
#
# ## The paper's statements
#
# The paper calls XGBoost about four times as fast to train as the tree. Table 2 gives 0.17 / 0.08 = 2.1; it
# is the forest that takes four times as long (0.31 / 0.08 = 3.9). Our times are for one thread. As a control,
# we also credit the forest and XGBoost with perfect use of the paper's four cores, and call a statement
# inconclusive if that changes the answer.

# %% tags=["hide-input"]
accuracy, f1, fpr, fnr, seconds = (
    scores[name].unstack("Model")
    for name in ["accuracy", "f1", "fpr", "fnr", "train_seconds"]
)
classical = accuracy.drop(columns="1D CNN")
one_core = seconds[["Decision tree", "Random forest", "XGBoost"]]
four_cores = one_core / [1, 4, 4]
speed_up = one_core["Decision tree"] / one_core["XGBoost"]


def evidence(values, unit="%"):
    return ", ".join(
        f"{name} {value:.2f}{unit}" for name, value in values.mean().sort_values().items()
    )


statements = [
    (
        "classical-above-99-5",
        "5",
        "All four classical models are more than 99.5% accurate on the binary task",
        classical.min(axis=1) > 99.5,
        classical,
    ),
    (
        "tree-best-binary-f1",
        "3.1",
        "The tree has the highest binary F1",
        f1["Decision tree"] == f1.max(axis=1),
        f1,
    ),
    (
        "tree-fewest-false-alarms",
        "3.1",
        "The tree raises the fewest false alarms",
        fpr["Decision tree"] == fpr.min(axis=1),
        fpr,
    ),
    (
        "xgboost-fewest-misses",
        "3.1",
        "XGBoost misses the fewest attacks",
        fnr["XGBoost"] == fnr.min(axis=1),
        fnr,
    ),
    (
        "cnn-last-binary",
        "4.1",
        "The CNN trails every classical model on the binary task",
        accuracy["1D CNN"] < classical.min(axis=1),
        accuracy,
    ),
]
for name, source, claim, holds, values in statements:
    run.claims.statement(name, source, claim, holds=holds, ours=evidence(values))
run.claims.statement(
    "xgboost-trains-fastest",
    "4.5, 5",
    "XGBoost trains faster than the tree and the forest",
    holds=one_core.idxmin(axis=1) == "XGBoost",
    control=four_cores.idxmin(axis=1) == "XGBoost",
    ours=evidence(one_core, " s"),
)
run.claims.statement(
    "xgboost-four-times-tree",
    "3.1",
    "XGBoost trains about four times as fast as the tree (test: at least three times)",
    holds=speed_up >= 3,
    control=4 * speed_up >= 3,
    ours=f"{speed_up.mean():.1f} times on one thread",
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: classifiers-binary-weighted
#
# Check that the weighted recall equals the accuracy for all five models. Why must it?
# ```

# %% [markdown]
# ```{solution-start} classifiers-binary-weighted
# :class: dropdown
# ```
#
# A class's recall is its correct rows over its rows. Weighting by its rows cancels that denominator, and
# leaves all correct rows over all rows.

# %%
show_table(
    over_seeds(in_percent(results.scores()), ["accuracy", "recall"], 4),
    "Weighted scores, in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-binary-base-rate
#
# Suppose that one flow in 1,000 is an attack. With the paper's rates as defined, what share of the tree's
# alarms is real?
# ```

# %% [markdown]
# ```{solution-start} classifiers-binary-base-rate
# :class: dropdown
# ```
#
# Count the alarms from each kind of flow. The false ones come from a pool 999 times as large, so the
# precision of Table 2 does not carry over. [Alarms](../second_look/05_alarms) follows this up.

# %%
true_alarms = 100 - rates["FNR", "paper, as defined"]["Decision tree"]
false_alarms = 999 * rates["FPR", "paper, as defined"]["Decision tree"]
say(f"{true_alarms / (true_alarms + false_alarms):.0%} of the alarms would be real.")

# %% [markdown]
# ```{solution-end}
# ```
