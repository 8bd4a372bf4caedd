# %% [markdown]
# # Alarms in practice
#
# If we switched a detector on, how many of its alarms would be real? Study 1 {cite:p}`study1` picks XGBoost to
# raise the alarm, and leaves a lower learning rate and better probabilities as future work. Study 2 {cite:p}`study2`
# expects few needless alerts from its high precision.
#
# On this page you will choose a threshold, and turn a false-positive rate (FPR) into alarms a day. You need [what
# accuracy hides](../primer/02_accuracy).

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
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import calibration_curve

from ids_lib import wilson_interval
from ids_lib.page import Run, colours, require, say, show_figure
from ids_lib.studies.classifiers import pipelines
from ids_lib.studies.second_look import (
    alarms_at,
    attack_or_normal,
    threshold_for,
    with_validation,
)

# %% [markdown]
# The task is attack or normal. We set some training rows aside as *validation* rows, for making choices.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = [
    attack_or_normal(with_validation(each, run.settings.validation_size))
    for each in run.split(flows, by=split, test_size=run.settings.test_size)
]
sides = [y for each in splits for y in (each.y_train, each.y_val, each.y_test)]
require(
    all(y.nunique() == 2 for y in sides),
    "The training, validation and test rows each need normal flows and attacks.",
)

# %% [markdown]
# ## Smaller steps, more trees
#
# Each of XGBoost's trees corrects a part of the error that is left; the learning rate is that part. Study 1 uses 0.1
# with 100 trees. We try two lower rates.

# %%
study1 = run.configure(pipelines())
names = ["XGBoost", "Random forest", "Decision tree"]
results = run.fit({name: study1[name] for name in names}, splits)
slower = {}
for rate, trees in (0.05, 500), (0.01, 1000):
    slower[name := f"XGBoost, {rate} × {trees:,}"] = clone(study1["XGBoost"])
    slower[name][-1].set_params(learning_rate=rate, n_estimators=trees)
slower = run.fit(slower, splits)

# %% [markdown]
# We count errors, and take the *Brier score*: the mean squared gap between a probability and the truth.


# %%
def chance(fit, X):
    return fit.predict_proba(X)["Attack"]


def quality(fit):
    each = fit.split
    return fit.scores("Attack") | {
        "errors": (each.y_test != fit.predicted).sum(),
        "brier": ((chance(fit, each.X_test) - (each.y_test == "Attack")) ** 2).mean(),
        "validation_brier": (
            (chance(fit, each.X_val) - (each.y_val == "Attack")) ** 2
        ).mean(),
    }


scores = pd.concat(
    [run.record("boosters", results, quality), run.record("slower", slower, quality)]
)
run.show(
    scores,
    ["errors", "precision", "brier", "fit_seconds"],
    "Attack or normal, at the usual threshold of 0.5.",
)

# %% [markdown]
# A lower rate shows no gain: {ours}`slower/errors/XGBoost, 0.05 × 500` and {ours}`slower/errors/XGBoost, 0.01 × 1,000`
# errors against {ours}`boosters/errors/XGBoost`, for several times the cost.
#
# ## Can the probabilities be taken at their word?
#
# A model is *calibrated* if, of the flows to which it gives 0.8, about 80% are attacks.

# %% tags=["hide-input"]
truth = np.concatenate([each.y_test == "Attack" for each in splits])
figure, (curve, counts) = plt.subplots(1, 2, figsize=(7.5, 3.7), sharex=True)
curve.plot([0, 1], [0, 1], "--", color="0.4")
for name, colour in colours(results).items():
    pooled = np.concatenate([chance(fit, fit.split.X_test) for fit in results[name]]).clip(
        0, 1
    )
    observed, promised = calibration_curve(truth, pooled, n_bins=5)
    curve.plot(promised, observed, "o-", color=colour, label=name)
    rows, edges = np.histogram(pooled, bins=5, range=(0, 1))
    counts.plot(edges[:-1] + 0.1, np.where(rows, rows, np.nan), "o-", color=colour)
curve.set(xlabel="Probability given to an attack", ylabel="Share that are attacks")
counts.set(
    xlabel="Probability given to an attack", ylabel="Test rows in the bin", yscale="log"
)
figure.legend(loc="outside upper center", ncols=3, frameon=False)
show_figure(
    figure,
    "Calibration, with the seeds' test rows pooled. A calibrated model follows the dashed line.",
    alt="Left, the observed share of attacks against each model's probability. Right, the rows in each bin.",
)

# %% [markdown]
# XGBoost stays near the line, though few rows lie in the middle bins. A deep tree gives almost nothing but 0 and 1.
#
# ## A threshold for a budget
#
# Whoever answers the alarms has a budget of false ones, here 0.1% of normal flows. Of *n* normal validation flows,
# `alarms_at` takes the *k*-th highest score as its threshold. A new flow exceeds that with a chance of *k* / (*n* +
# 1), so it takes the largest *k* within the budget, and at least 1. Tied scores are ordered by lot.


# %%
def operating_points(fit):
    each, found = fit.split, {}
    known = chance(fit, each.X_val)[each.y_val == "Normal"]
    probability, is_attack = chance(fit, each.X_test), each.y_test == "Attack"
    budgeted = alarms_at(run.settings.false_alarm_budget, known, probability, each.seed)
    for rule, alarm in {"usual": probability >= 0.5, "budget": budgeted}.items():
        found[rule] = {
            "fpr": alarm[~is_attack].mean(),
            "fpr_low": wilson_interval(alarm[~is_attack].sum(), (~is_attack).sum())[0],
            "recall": alarm[is_attack].mean(),
            "kind_recall": alarm[is_attack].groupby(flows.classes).mean().mean(),
        }
    return pd.DataFrame(found).T


points = run.record("thresholds", results, operating_points)
run.show(
    points,
    ["fpr", "recall", "kind_recall"],
    "The test rows, at 0.5 and at the budget's threshold.",
    variant="Threshold",
)

# %% [markdown]
# XGBoost's FPR falls from {ours}`thresholds/fpr/XGBoost/usual` to {ours}`thresholds/fpr/XGBoost/budget`. It pays in
# missed attacks, which the flood hides: the mean recall over the kinds falls from
# {ours}`thresholds/kind_recall/XGBoost/usual` to {ours}`thresholds/kind_recall/XGBoost/budget`. The tree gives too
# many normal flows its top score, so it can keep the budget only by dropping most alarms.
#
# ## When attacks are rare
#
# Precision depends on how common attacks are, and these datasets are full of them. We keep the recall and the FPR,
# and imagine a day of a million flows, one in a thousand an attack.


# %%
def one_day(points):
    rates = points.set_index(["model", "variant"])
    real = run.settings.flows_per_day * run.settings.attack_share * rates["recall"]
    false = run.settings.flows_per_day * (1 - run.settings.attack_share) * rates["fpr"]
    return pd.DataFrame(
        {"real_alarms": real, "false_alarms": false, "precision": real / (real + false)}
    )


day = run.record("day", points, one_day)
run.show(
    day,
    ["real_alarms", "false_alarms", "precision"],
    "An imagined day, from the test rows' rates. A dash: no alarm with some seed, so no precision.",
    variant="Threshold",
)

# %% [markdown]
# On the test rows XGBoost's precision is {ours}`boosters/precision/XGBoost`. On this day it is
# {ours}`day/precision/XGBoost/usual|0`, or {ours}`day/precision/XGBoost/budget|min|0` to
# {ours}`day/precision/XGBoost/budget|max|0` at the budget's threshold. Ignoring this is the *base rate fallacy*
# {cite:p}`axelsson2000base`.
#
# At the usual threshold, one doubtful class causes most false alarms: [without ARP poisoning](03c_labels),
# {ours}`label-alarms/real/without` of the alarms are real. The arithmetic also assumes that tomorrow's traffic is
# like the recording's, and that nothing groups related alarms.
#
# ## Findings
#
# ```{claims} alarms-mostly-false budget-carries-over lower-rate-helps
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-alarms-half
#
# A detector finds every attack. What FPR makes half of its alarms real on our imagined day? How many normal test
# flows, with no false alarm, would show a rate that low?
# ```

# %% [markdown]
# ```{solution-start} second-look-alarms-half
# :class: dropdown
# ```
#
# An FPR of 0.1%, and about 3,000 flows. At a true rate *f*, the chance of no false alarm in *n* flows is (1 − *f*) to
# the power *n*, and we want that below 5%.

# %%
needed = min(run.settings.attack_share / (1 - run.settings.attack_share), 0.99)
say(f"FPR: {needed:.3%}. Normal flows: {np.ceil(np.log(0.05) / np.log1p(-needed)):,.0f}.")

# %% [markdown]
# ```{check} The number of normal test flows
# float(np.log(0.05) / np.log1p(-needed))
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-alarms-training
#
# Validation rows cost data. Choose the forest's threshold on its *training* rows instead. Does it keep the budget?
# ```

# %% [markdown]
# ```{solution-start} second-look-alarms-training
# :class: dropdown
# ```
#
# No: it spends about ten times the budget. A forest nearly memorises its training rows, so their scores are too
# confident.

# %%
forest, first = results["Random forest"][0], splits[0]
remembered = chance(forest, first.X_train[first.y_train == "Normal"])
new = chance(forest, first.X_test)[first.y_test == "Normal"]
spent = (new > threshold_for(remembered, run.settings.false_alarm_budget)).mean()
say(f"FPR on the test rows: {spent:.2%}. Budget: {run.settings.false_alarm_budget:.2%}.")

# %% [markdown]
# ```{check} The FPR on the first split's test rows, from 0 to 1
# :within: 0.02
# float(spent)
# ```
#
# ```{solution-end}
# ```
