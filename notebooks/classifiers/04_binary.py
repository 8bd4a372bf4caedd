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
import math

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import roc_auc_score

from ids_lib.page import Run, draw_confusion, require, say, show_figure, show_table
from ids_lib.studies.classifiers import pipelines, prepare, split_both_ways

# %% [markdown]
# We take the binary splits, whose label is 1 for an attack and 0 for normal traffic.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))
two_sided = all(each.y_train.nunique() == each.y_test.nunique() == 2 for each in binary)
require(two_sided, "The training and the test rows each need normal flows and attacks.")

# %% [markdown]
# ## Table 2
#
# We fit the five pipelines. A model that you add to `models` joins every table and figure, and moves no verdict.

# %%
models = run.configure(pipelines())
results = run.fit(models, binary)

# %% [markdown]
# *Precision* is the share of alarms that are real, *recall* the share of attacks that raise one, and F1 their
# harmonic mean. AUC has [a chapter of its own](05_roc).


# %%
def table2(fit):
    attack = fit.predict_proba(fit.split.X_test)[1]
    (tn, fp), (fn, tp) = fit.confusion.to_numpy() / len(attack)
    scores = fit.scores()
    scores["auc"] = roc_auc_score(fit.split.y_test, attack)
    scores["minutes"] = scores["train_seconds"] / 60
    return scores | {"tn": tn, "fp": fp, "fn": fn, "tp": tp}


scores = run.record("binary", results, table2)
run.show(scores, ["accuracy", "precision", "recall", "f1", "auc"], "Attack or normal.")

# %% [markdown]
# The paper's broad result holds on the stand-in: even the weakest classical model is {ours}`classical-above-99-5`
# accurate. Its ranking does not. Our tree's F1 of {ours}`binary/f1/Decision tree` is behind the forest's
# {ours}`binary/f1/Random forest` and XGBoost's {ours}`binary/f1/XGBoost`, by a handful of flows.
#
# ```{claims} table2
# ```
#
# The paper's step 9 calls these scores weighted averages over the classes. They cannot be, since a weighted recall
# always equals the accuracy. They are the attack class's own, as the authors' script confirms, and so are ours.
#
# The paper times training only. A detector trains once and predicts for ever, so we time both. We also score the
# *unseen* rows alone: those without a twin in training.

# %%
beside = ["macro_f1", "unseen_accuracy", "train_seconds", "predict_seconds"]
run.show(scores, beside, "What Table 2 leaves out. Times are CPU seconds.")

# %% [markdown]
# KNN is by far the slowest to predict: {ours}`binary/predict_seconds/KNN` for the test rows, against the tree's
# {ours}`binary/predict_seconds/Decision tree`.
#
# The paper calls XGBoost four times as fast to train as the tree. Table 2 makes it twice as fast. On the stand-in, with
# one thread, they are about level, but XGBoost can use the paper's four cores and a tree cannot, so that settles
# little.
#
# ## The confusion matrices
#
# A normal flow taken for an attack is a false positive (FP), or false alarm. An attack taken for normal traffic is a
# false negative (FN), or miss. The right answers are the true positives (TP) and true negatives (TN).

# %% tags=["hide-input"]
lines, sides = math.ceil(len(results) / 3), {0: "Normal", 1: "Attack"}
figure = plt.figure(figsize=(7.5, 2.4 * lines))
figure.get_layout_engine().set(hspace=0.1, wspace=0.06)
for place, (name, fits) in enumerate(results.items(), start=1):
    ax = figure.add_subplot(lines, 3, place, title=name)
    draw_confusion(fits[0].confusion.rename(index=sides, columns=sides), ax)
show_figure(
    figure,
    f"Test flows by actual and predicted class (seed {run.seeds[0]}).",
    alt=f"Two-by-two confusion matrices of {', '.join(results)}, with the count of flows in each cell.",
    mirrors=[f"Figure {number}" for number in range(1, 6)],
)

# %% [markdown]
# The paper quotes these cells as shares of all test rows, so we do too.
#
# ```{claims} figures1-5
# ```
#
# ## Which denominator?
#
# The paper defines the false positive rate (FPR) as FP / (FP + TN), the share of *normal* flows that raise an alarm,
# and the false negative rate (FNR) as FN / (FN + TP). The rates that it prints are nonetheless shares of all test rows:
# the tree's four cells add up to 100%. We convert them.

# %%
cells = run.paper.table("figures1-5")
rates = {
    ("FPR", "printed"): cells["fp"],
    ("FPR", "as defined"): 100 * cells["fp"] / (cells["fp"] + cells["tn"]),
    ("FNR", "printed"): cells["fn"],
    ("FNR", "as defined"): 100 * cells["fn"] / (cells["fn"] + cells["tp"]),
}
show_table(pd.DataFrame(rates), "The paper's rates (%). It gives no FNR for the forest.")

# %% [markdown]
# Normal flows are about a quarter of the paper's test rows, so its false alarms are nearly four times as frequent as
# they look. The authors' repository gives the rate as defined, so the slip is only in the write-up. That is the rate to
# carry to another network, since it does not depend on how many attacks a dataset holds. Here are ours.

# %%
run.show(scores, ["fpr", "fnr"], "Our error rates, as defined.")

# %% [markdown]
# The paper's tree raises the fewest false alarms. Ours has an FPR of {ours}`binary/fpr/Decision tree`, against
# {ours}`binary/fpr/Random forest` for the forest and {ours}`binary/fpr/XGBoost` for XGBoost.
#
# ```{claims} classical-above-99-5 tree-best-binary-f1 tree-fewest-false-alarms
# ```
#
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
# It does. A class's recall is its correct rows over its rows. Weighting by its rows cancels that denominator,
# and leaves all correct rows over all rows. In the code, `positive=None` asks for weighted scores in place of
# the attack class's own.

# %%
neutral = run.fit(models, [each.but(positive=None) for each in binary])
run.show(run.measure(neutral), ["accuracy", "recall"], "Recall is weighted.")

# %% [markdown]
# ```{check} True if the two are equal for every model
# bool(run.measure(neutral).eval("abs(accuracy - recall) < 1e-9").all())
# ```
#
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
# About one in five. The false alarms come from a pool 999 times as large, so the precision of Table 2 does not
# carry over. [Alarms](../second_look/05_alarms) follows this up.

# %%
true_alarms = 100 - rates["FNR", "as defined"]["Decision tree"]
false_alarms = 999 * rates["FPR", "as defined"]["Decision tree"]
say(f"Real alarms: {true_alarms / (true_alarms + false_alarms):.0%}.")

# %% [markdown]
# ```{check} The share of real alarms, from 0 to 1
# :within: 0.02
# true_alarms / (true_alarms + false_alarms)
# ```
#
# ```{solution-end}
# ```
