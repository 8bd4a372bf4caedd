# %% [markdown]
# # The dataset
#
# The paper {cite:p}`study1` trains five classifiers on [ACI-IoT-2023](../datasets/aci-iot-2023), which holds
# {paper}`rows` flows from a network of IoT devices under attack.
#
# You will see which data stands in for them, how uneven the classes are, and what that does to accuracy. It helps to
# know [what a flow is](../primer/01_flows).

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

# %% tags=["imports"]
import matplotlib.pyplot as plt
import pandas as pd

from ids_lib.page import Run, colours, say, show_figure, show_table
from ids_lib.studies.classifiers import prepare

# %% [markdown]
# ## Which data is this?
#
# The published edition runs on a stand-in: a sample of {ours}`rows` flows from [the corrected
# CIC-IDS2017](../datasets/cic-ids2017-improved). It has the same kind of columns, but it is office traffic with other
# attacks. Once ACI-IoT-2023 is in your data folder, every chapter takes that instead.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
loaded = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)

# %% [markdown]
# A stand-in cannot test the paper's numbers, but it can show whether its conclusions travel. The
# [verdicts](../manual/verdicts) keep the two apart.
#
# ## The classes
#
# The paper removes the classes with fewer than 100 rows, and counts the rest.

# %%
flows = prepare(
    loaded, run.class_rows, run.settings.min_class_rows, sample_rows=len(loaded.labels)
)
say(" ".join(flows.notes))

# %% [markdown]
# All normal traffic is one class: Normal in this book, Benign in the paper.


# %%
def count_classes(flows):
    rows = flows.classes.replace("Normal", "Benign").value_counts()
    return pd.DataFrame({"rows": rows, "share": rows / rows.sum()})


classes = run.record("classes", flows, count_classes)
run.show(classes, ["rows", "share"], f"The classes of {flows.title}.", variant="Class")

# %% [markdown]
# Only Benign has the same name in the paper's table.
#
# ```{claims} table1
# ```
#
# Our classes are far more even, because the sample caps their size.

# %% tags=["hide-input"]
theirs, rows = run.paper.table("table1")["rows"], count_classes(flows)["rows"]
height = 1.2 + 0.22 * max(len(rows), len(theirs))
figure, axes = plt.subplots(1, 2, figsize=(7.5, height), sharex=True)
for ax, (name, counts) in zip(axes, {"Paper": theirs, "Ours": rows}.items(), strict=True):
    ax.barh(counts.index, 100 * counts / counts.sum(), color=colours([name])[name])
    ax.set(title=name, xscale="log", xlabel="Share of rows (%, log scale)")
    ax.invert_yaxis()
show_figure(
    figure,
    "Class shares in the paper and in this run.",
    alt="Two bar charts of the share of each class, on a logarithmic scale, largest class first.",
)

# %% [markdown]
# We sum up ours in four numbers.


# %%
def outline(flows):
    rows = flows.classes.value_counts()
    return {
        "rows": loaded.source_rows,
        "classes": len(rows),
        "attack_share": flows.is_attack.mean(),
        "imbalance": rows.max() / rows.min(),
    }


scores = run.record("dataset", flows, outline)
run.show(scores, list(outline(flows)), "Rows are counted before any is removed.")

# %% [markdown]
# In the paper the largest class has {paper}`table1.port-scan.rows` rows and the smallest
# {paper}`table1.udp-flood.rows`. Accuracy is a vote of the large classes, so a model can miss a small one entirely and
# still look perfect. Our largest class is only {ours}`dataset/imbalance` our smallest, so [class by
# class](07_per_class) makes one rare on purpose.
#
# Attacks outnumber normal flows in both: they are {ours}`dataset/attack_share|0` of our sample, though only a quarter
# of [its release](../datasets/cic-ids2017-improved). On a working network attacks are rare, which [changes what an
# alarm is worth](../second_look/05_alarms).
#
# The title speaks of transportation networks. Nothing in the paper shows that the dataset holds traffic from vehicles
# or roadside units, so we read it as a study of IoT traffic in general.
#
# ```{claims} rows classes
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-dataset-constant
#
# A detector raises an alarm on every flow. What are its accuracy and its F1 for the attack class, on the
# paper's data and on ours?
# ```

# %% [markdown]
# ```{solution-start} classifiers-dataset-constant
# :class: dropdown
# ```
#
# Its accuracy is the share of attacks, $p$, which is {ours}`dataset/attack_share|0` here and about three quarters in
# the paper. Its precision is also $p$ and its recall is 1, so its F1 is higher still: $2p / (1 + p)$. Read binary
# scores against this floor, not against 50%.

# %%
p = pd.Series(
    {"Paper": 1 - theirs["Benign"] / theirs.sum(), "Ours": flows.is_attack.mean()}
)
floor = pd.DataFrame({"Accuracy": p, "F1": 2 * p / (1 + p)})
show_table(100 * floor, "Always raising the alarm, in per cent.")

# %% [markdown]
# ```{check} That detector's F1 on our data, from 0 to 1
# :within: 0.002
# floor.loc["Ours", "F1"]
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-dataset-ignored
#
# How many of the paper's classes could a model get entirely wrong and still be 99% accurate?
# ```

# %% [markdown]
# ```{solution-start} classifiers-dataset-ignored
# :class: dropdown
# ```
#
# Two: UDP Flood and Dictionary Attack. We add up the shares from the smallest class, and stop before the sum
# passes 1%.

# %%
lost = theirs.sort_values().cumsum() / theirs.sum()
list(lost.index[lost <= 0.01])

# %% [markdown]
# ```{check} The number of classes
# len(_)
# ```
#
# ```{solution-end}
# ```
