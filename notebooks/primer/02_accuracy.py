# %% [markdown]
# # Why accuracy misleads
#
# Papers on intrusion detection often report an accuracy above 99%. A detector can earn that while it misses
# whole kinds of attack, or while most of its alarms are false. On this page you will see how, and learn the
# measures that the book sets beside accuracy. You need [flows](01_flows).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split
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
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, per_class, wilson_interval
from ids_lib.page import Run, draw_confusion, show_figure

# %% [markdown]
# ## Three detectors
#
# *Accuracy* is the share of flows that get the right label. We measure it on 30% of the rows, which the
# models never train on. Each seed draws other test rows.

# %%
run = Run("primer", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split)

# %% [markdown]
# The first detector ignores the flow and always names the largest class. The others are *decision trees*,
# which ask a series of questions such as "is the duration below 2 ms?" and end at a *leaf* that names a
# class. The small tree may have only six leaves; the full tree may ask up to twenty questions in a row.
# `FlowEncoder` first turns any text in a flow into numbers.

# %%
detectors = {
    "Always the largest class": DummyClassifier(),
    "Small tree": DecisionTreeClassifier(max_leaf_nodes=6),
    "Full tree": DecisionTreeClassifier(max_depth=20),
}
models = {name: make_pipeline(FlowEncoder(), model) for name, model in detectors.items()}
results = run.fit(models, splits)
scores = run.record("detectors", results)
run.show(
    scores,
    ["accuracy"],
    "Accuracy on the test rows: the mean of the seeds, and their range.",
)

# %% [markdown]
# The first row is the floor: {ours}`detectors/accuracy/Always the largest class|1` takes no learning at all,
# since it is the share of the largest class. Read any accuracy as a distance from that floor, never from zero.
# Six leaves are enough for {ours}`detectors/accuracy/Small tree|1`, which sounds like a good detector.
#
# ## Where the errors are
#
# A *confusion matrix* counts the test flows by their actual class (rows) and the class that the model gave
# them (columns). Right answers lie on the diagonal. Here is the small tree's, with the first seed.

# %% tags=["hide-input"]
counts = results["Small tree"][0].confusion
figure, ax = plt.subplots(figsize=(7.5, min(9, 2.2 + 0.35 * len(counts))))
draw_confusion(counts, ax)
show_figure(
    figure,
    "The small tree on the test rows. Shading shows each cell's share of its row.",
    alt="A confusion matrix, with actual classes as rows and predicted classes as columns.",
)

# %% [markdown]
# Some rows have nothing on the diagonal. To name that fault we need measures that take one class at a time.
#
# - **Recall** reads along a row: of the flows of this class, what share did we find?
# - **Precision** reads down a column: of the flows that we gave this name, what share deserved it?
# - **F1** is their harmonic mean, $2PR/(P+R)$, which is high only when both are.

# %%
by_class = run.measure(results["Small tree"], lambda fit: per_class(fit.confusion))
run.show(
    by_class, ["recall", "precision", "f1", "rows"], "The small tree.", variant="Class"
)

# %% [markdown]
# We count the classes that a detector never finds, and how much of the test set they are.


# %%
def blind_spots(fit):
    missed = per_class(fit.confusion).query("rows > 0 and recall == 0")
    share = missed["rows"].sum() / len(fit.predicted)
    return {"missed_classes": len(missed), "missed_share": share}


blind = run.record("detectors", results, blind_spots)
run.show(blind, ["missed_classes", "missed_share"], "Classes with a recall of zero.")

# %% [markdown]
# The small tree never names {ours}`detectors/missed_classes/Small tree` of the classes, and takes nearly all their
# flows for other attacks. They are {ours}`detectors/missed_share/Small tree|1` of the rows, so that is all the accuracy
# they cost. Yet one guessed password can do more harm than a million flood packets.
#
# ## Back to one number
#
# There are two ways to average the classes' scores. The *weighted* mean weighs each class by its rows, and so
# brings back the fault of accuracy; weighted recall is in fact accuracy under another name. The *macro* mean
# counts every class the same.

# %%
run.show(scores, ["accuracy", "recall", "f1", "macro_f1"], "Recall and F1 are weighted.")

# %% [markdown]
# Only macro F1 exposes the small tree: {ours}`detectors/macro_f1/Small tree|0`, against the full tree's
# {ours}`detectors/macro_f1/Full tree|0`. When a paper's accuracy, precision, recall and F1 are all nearly equal,
# they are probably weighted, and say one thing four times. That is why this book adds macro F1 to its tables.
#
# Macro F1 has a price: it leans on the smallest classes, whose scores are the least certain. Suppose that a
# model finds 8 of a class's 9 test flows. A 95% interval shows which true recalls could have given that count.

# %%
np.round(wilson_interval(8, 9), 2)

# %% [markdown]
# So nine flows cannot tell a model that finds six in ten from one that finds nearly all.
#
# ## When attacks are rare
#
# Someone on duty asks a simpler question: alarm or no alarm? An attack that raises none is a *false
# negative*. A normal flow that raises one is a *false positive*, or false alarm, and their share of the
# normal flows is the *false positive rate* (FPR).
#
# Recall and FPR are each measured within one class, so they do not depend on how common attacks are.
# Precision does. Take an imagined detector that finds 99% of attacks, and let attacks be a share $s$ of all
# flows:
#
# $$\text{precision} = \frac{s \cdot \text{recall}}{s \cdot \text{recall} + (1 - s) \cdot \text{FPR}}$$


# %%
def precision(share, recall=0.99, fpr=0.01):
    return share * recall / (share * recall + (1 - share) * fpr)


cases = {"This dataset": flows.is_attack.mean(), "Rare attacks": 0.001}
alarms = {name: {"attack_share": s, "precision": precision(s)} for name, s in cases.items()}
alarms = run.record("base-rate", alarms, names=["variant"])
run.show(alarms, ["attack_share", "precision"], "At an FPR of 1%.", variant="Traffic")

# %% tags=["hide-input"]
shares = np.geomspace(1e-5, 1, 200)
figure, ax = plt.subplots(figsize=(7.5, 3.2))
for fpr in 0.01, 0.001, 0.0001:
    ax.plot(100 * shares, 100 * precision(shares, fpr=fpr), label=f"FPR {100 * fpr:g}%")
ax.axvline(100 * flows.is_attack.mean(), color="0.3", linestyle="--", label="This dataset")
ax.set(xscale="log", xlabel="Attacks among all flows (%)", ylabel="True alarms (%)")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    "The precision of an imagined detector with 99% recall, computed from the formula.",
    alt="Three S-shaped curves: precision falls as attacks become rarer, later for a lower FPR.",
)

# %% [markdown]
# At an FPR of 1%, {ours}`base-rate/precision/This dataset|1` of its alarms would be true on this dataset, but only
# {ours}`base-rate/precision/Rare attacks|0` where 1 flow in 1,000 is an attack. A small share of very many normal
# flows outnumbers a large share of very few attacks. Overlooking this is the *base
# rate fallacy* {cite:p}`arp2022dos`, and [a later chapter](../second_look/05_alarms) works it out for a real
# model.
#
# So ask three things of any score: what would a constant answer get, what is the recall of the rarest
# class, and how many false alarms come with it?
#
# ```{claims}
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: primer-accuracy-leaves
#
# Let the tree grow from 2 leaves to 32. Which levels off first, accuracy or macro F1? Why?
# ```

# %% [markdown]
# ```{solution-start} primer-accuracy-leaves
# :class: dropdown
# ```
#
# Accuracy does. A tree spends each new leaf where it sorts out the most rows, so it serves the large classes
# first, and accuracy is nearly complete before the rare ones have a leaf.

# %%
grown = {
    leaves: make_pipeline(FlowEncoder(), DecisionTreeClassifier(max_leaf_nodes=leaves))
    for leaves in (2, 4, 8, 16, 32)
}
growth = run.measure(run.fit(grown, splits[:1]))
run.show(growth, ["accuracy", "macro_f1"], "A growing tree, with one seed.", model="Leaves")

# %% [markdown]
# ```{check} The macro F1 with 4 leaves on the first split, from 0 to 1
# growth["macro_f1"].iloc[1]
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-accuracy-budget
#
# A network carries a million normal flows a day, and its operator can look into 20 false alarms. What FPR may
# a detector have? How many normal test flows would you need, without one false alarm, to be confident of it?
# ```

# %% [markdown]
# ```{solution-start} primer-accuracy-budget
# :class: dropdown
# ```
#
# An FPR of 0.002%, and about 200,000 normal flows: far more than RT-IoT2022 holds. We raise the number of flows
# until the upper end of the interval around zero false alarms falls below that rate.

# %%
allowed = 20 / 1_000_000
next(n for n in range(10_000, 1_000_000, 10_000) if wilson_interval(0, n)[1] < allowed)

# %% [markdown]
# ```{check} The number of normal test flows, by Wilson's interval
# :within: 0.06
# _
# ```
#
# ```{solution-end}
# ```
