# %% [markdown]
# # The verdict, and the best model
#
# The study's best score holds, and its explanation does not. This page gives the main claims, then reads [the best
# model](06_pca) class by class.
#
# ## The main claims
#
# **1. The ANN with Pearson's selection and PCA is {paper}`table7.ann.pearson.accuracy` accurate.** It holds: we get
# {ours}`table7/accuracy/ANN/Pearson`. Our seeds cannot tell whether it is the *best* of the 33, and a [plain
# tree](04_alone) beats them all, at {ours}`yardsticks/accuracy/Decision tree`.
#
# **2. Selection and PCA lift the ANN from {paper}`table5.ann.accuracy`.** It does not hold. Its PCA seems to come
# with scaling, and with scaling alone the ANN scores {ours}`table5/accuracy/standardised/ANN`.
#
# **3. Too many features ruin the DNN.** It does not hold. On all of them, standardised, the DNN scores
# {ours}`table5/accuracy/standardised/DNN|1`. [One constant column, standardised by hand](04b_the_dnn), gives the
# paper's {paper}`table5.dnn.accuracy`, though not its precision. Without the authors' code that is no proof.
#
# **4. Selection improves TabNet, but CFS ruins it.** We can settle neither. No selector improves ours on average, and
# CFS sinks it to {ours}`table6/accuracy/raw/TabNet/CFS|1`. But with [its normalisation estimated again](05_selection)
# the same weights score {ours}`table6/accuracy/added step/CFS|1`, so CFS's features are enough.
#
# **5. The best model does evenly well on every class.** It does not hold in the paper's own Table 8, which misses one
# Slowloris flow in seven. Ours finds {ours}`balanced-across-classes|0` of the SSH brute force, its weakest class, but
# on too few rows to settle it.
#
# **6. The reduced model is cheaper.** It holds: it saves {ours}`time-saved` of the training time.
#
# We cannot explain why our TabNet alone, and our raw ANN with gain ratio, beat the paper's.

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
import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.base import clone

from ids_lib import ANNClassifier, per_class, wilson_interval
from ids_lib.page import Run, draw_confusion, require, say, show_figure, show_table
from ids_lib.studies.selection import best_pipeline, pipeline

# %% [markdown]
# ## The confusion matrix
#
# We take the paper's best model. A row is a true class, and a column the model's answer.

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)
best = run.configure(best_pipeline())
results = run.fit({"ANN": best}, splits)
theirs = run.paper.table("table8").rename_axis(columns="Predicted")
ours = results["ANN"][0].confusion

# %% tags=["hide-input"]
order = sorted(ours.index, key=lambda name: (name != "Normal", name.lower()))
for counts, caption, mirrors in [
    (theirs, "The paper's Table 8 as printed, on RT-IoT2022.", ()),
    (ours.loc[order, order], "Ours, with the first seed.", "Table 8"),
]:
    figure, ax = plt.subplots(figsize=(7.5, max(5, min(9, 0.3 * len(counts)))))
    draw_confusion(counts, ax)
    show_figure(
        figure,
        f"{caption} Cells are shaded by their share of the row.",
        alt="A confusion matrix of test flows, with a row a true class and a column a predicted class.",
        mirrors=mirrors,
    )

# %% [markdown]
# Both models err mostly between Normal and ARP poisoning, and between Slowloris and the UDP scan.
#
# ## Class by class
#
# *Recall* is the share of a class that the model finds, and *precision* the share of the flows given that class that
# belong to it. The paper's scores follow from its matrix; we add the 95% interval of each recall.

# %%
classes = run.record(
    "by-class", results, lambda fit: per_class(fit.confusion).query("rows > 0")
)
columns = ["precision", "recall", "f1", "rows"]
run.show(classes, columns, "Our scores for each class, over the seeds.", variant="Class")

# %%
printed = per_class(theirs)
bounds = [wilson_interval(theirs.loc[name, name], n) for name, n in printed["rows"].items()]
table = 100 * printed[["precision", "recall", "f1"]].rename(columns=str.capitalize)
table[["Recall, at least", "Recall, at most"]] = 100 * np.array(bounds)
table["Rows"] = printed["rows"]
show_table(table, "From the paper's Table 8, in per cent.", digits=1)

# %% [markdown]
# The SSH brute force and Slowloris lag in both tables, though a handful of test rows says little about a recall. The
# rows also show that the paper did not stratify its split: it tests on 566 flows of OS detection, where 30% of the
# class is {ours}`by-class/rows/NMAP_OS_DETECTION`.
#
# ## Alarms
#
# Someone on duty asks only whether a flow is an attack, so an attack that is taken for another counts as found.


# %%
def alarms(counts):
    rows, passed = counts.sum(axis=1), counts.filter(["Normal"]).sum(axis=1)
    is_normal = counts.index == "Normal"
    missed = passed[~is_normal].sum() / rows[~is_normal].sum()
    return {"fnr": missed, "fpr": 1 - (passed / rows).get("Normal", np.nan)}


def outcome(fit):
    recall = per_class(fit.confusion).query("rows > 0")["recall"].mean()
    return fit.scores() | alarms(fit.confusion) | {"macro_recall": recall}


plain = run.record("alarms", results, outcome)
run.show(plain, ["fnr", "fpr"], "Attacks called normal (FNR), and false alarms (FPR).")
say("From the paper's Table 8: FNR {fnr:.2%}, FPR {fpr:.2%}.".format(**alarms(theirs)))

# %% [markdown]
# Our model raises an alarm on {ours}`few-false-alarms` of the normal flows. Where nearly all traffic is normal, [that
# is a great many alarms](../second_look/05_alarms).
#
# ## What the reduction saves
#
# The paper says that its method is cheaper, but reports no time. We compare with the ANN on all features.

# %%
alone = run.configure(ANNClassifier())
models = {"All, raw": pipeline(alone), "All, standardised": pipeline(alone, scale=True)}
cost = run.record("cost", run.fit(models | {"Pearson and PCA": best}, splits))
run.show(
    cost, ["accuracy", "fit_seconds"], "CPU seconds, with every step.", model="Features"
)

# %% [markdown]
# Selection and PCA save {ours}`time-saved` of the training time.
#
# ## Would SMOTE help?
#
# The paper proposes {term}`SMOTE` as future work. We put it after PCA, where it raises every class to the size of the
# largest. That makes nearly eight times the training rows, so we cap the cost: the epochs are cut to keep the
# training steps about the same.

# %%
counts = splits[0].y_train.value_counts().loc[lambda rows: rows > 0]
fewest = min(one.y_train.value_counts().loc[lambda rows: rows > 0].min() for one in splits)
require(fewest > 1, "SMOTE needs two training rows of each class.")
require(len(counts) * counts.max() < 5e6, "SMOTE would make over five million rows.")

*steps, ann = clone(best)
ann.set_params(epochs=math.ceil(ann.epochs * counts.mean() / counts.max()))
with_smote = make_pipeline(*steps, SMOTE(k_neighbors=min(5, int(fewest) - 1)), ann)
balanced = run.fit({"ANN with SMOTE": with_smote}, splits)

both = pd.concat([plain, run.record("smote", balanced, outcome)])
columns = ["accuracy", "macro_f1", "macro_recall", "fnr", "fpr", "train_rows"]
run.show(both, columns, f"The best model, and with SMOTE for {ann.epochs} epochs.")

# %% [markdown]
# Under that cap we see no clear gain in accuracy or in *macro recall*, the mean over the classes. Macro F1 falls, from
# {ours}`alarms/macro_f1|1` to {ours}`smote/macro_f1|1`. We have not tried the full hundred epochs.
#
# ```{claims} balanced-across-classes few-false-alarms reduction-saves-time smote-raises-accuracy smote-raises-recall
# ```
#
# ## The literature, as quoted
#
# We quote the paper's Tables 1 and 9, and have neither opened nor rerun those works. Nearly all use other datasets,
# so their order says little about the methods.
#
# ```{claims} table1 table9
# ```
#
# ## Where the paper disagrees with itself
#
# None of these changes its headline accuracy. A number in brackets is a section of the paper.
#
# - **Normal is the majority class (4.3).** In Table 8 it is a tenth of the rows.
# - **High precision suggests very few false positives (5).** That precision is weighted towards the flood. Table 8
#   raises an alarm on over 1% of normal flows.
# - **Accuracy and recall (Tables 5 to 7).** They are equal in 29 rows, as they must be if recall is weighted, and
#   differ in the other four.
# - **The DNN reaches {paper}`table7.dnn.gr.accuracy` with gain ratio (5).** That is with PCA as well. Table 6 gives
#   {paper}`table6.dnn.gr.accuracy`.
#
# ## Our assumptions
#
# We found no code or feature lists by the authors, and have not opened their reference [19] on the features. So a
# difference may lie in one of our guesses. Besides the settings below, we assume that:
#
# - Tables 5 and 6 ran on raw features, but for the DNN of Table 6. We chose that exception because it fits.
# - Features were standardised before PCA, since only that comes near the paper's {paper}`variance-all`.
# - The two text columns are one integer column each, and the selectors are Weka's and see training rows only.
# - Precision, recall and F1 are weighted by class size.
# - The networks train for all their epochs, and [our TabNet](03_networks) stands in for `pytorch-tabnet`.
#
# ```{assumptions}
# ```
#
# ## Every claim
#
# The second look qualifies these scores: see [twins](../second_look/02_twins) and
# [shortcuts](../second_look/03_shortcuts).
#
# ```{scoreboard} selection
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-verdict-interval
#
# The paper's model finds 4 of 7 brute-force SSH flows. How many test rows would that class need before the same
# recall was known to within 5 points either way?
# ```

# %% [markdown]
# ```{solution-start} selection-verdict-interval
# :class: dropdown
# ```
#
# About 380, ten times what the whole dataset holds. The interval narrows with the square root of the rows.

# %%
next(n for n in range(7, 2000, 7) if np.ptp(wilson_interval(4 * n // 7, n)) <= 0.10)

# %% [markdown]
# ```{check} The number of test rows
# :within: 0.03
# _
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: selection-verdict-rare
#
# Suppose the paper's model had called every flow of its three smallest classes normal. What would its accuracy and
# macro F1 be?
# ```

# %% [markdown]
# ```{solution-start} selection-verdict-rare
# :class: dropdown
# ```
#
# Accuracy would stay above 99%, and macro F1 would fall below 70%. Those classes are a small share of the rows,
# but three of the ten terms in macro F1's mean.

# %%
blind, smallest = theirs.copy(), printed["rows"].nsmallest(3)
blind.loc[smallest.index] = 0
blind.loc[smallest.index, "Normal"] = smallest
accuracy, macro_f1 = np.trace(blind) / printed["rows"].sum(), per_class(blind)["f1"].mean()
say(f"Accuracy {accuracy:.2%}, macro F1 {macro_f1:.1%}.")

# %% [markdown]
# ```{check} The macro F1, from 0 to 1
# float(macro_f1)
# ```
#
# ```{solution-end}
# ```
