# %% [markdown]
# # The dataset
#
# The paper {cite:p}`study1` trains five classifiers on [ACI-IoT-2023](../datasets/aci-iot-2023), 1.2 million
# flows from a network of IoT devices under attack. Its section 2.1 describes them, and Table 1 counts
# the classes.
#
# On this page you will see which data this run uses in that role, how uneven its classes are, and what that
# does to the meaning of accuracy. It helps to know [what a flow is](../primer/01_flows).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
min_class_rows = 100  # classes with fewer rows are removed

# %%
import matplotlib.pyplot as plt
import pandas as pd

from ids_lib.page import Run, colours, listing, say, show_figure, show_table
from ids_lib.studies.classifiers import remove_rare_classes

run = Run("classifiers", globals())
loaded = run.load()

# %% [markdown]
# ## Which data is this?
#
# ACI-IoT-2023 needs a Kaggle account, so the published edition runs on a stand-in: a sample of [the corrected
# CIC-IDS2017](../datasets/cic-ids2017-improved). It has the same kind of columns, but it is office traffic
# with other attacks. Put `ACI-IoT-2023.csv` in `data/aci-iot-2023/`, and every chapter takes that instead.

# %% tags=["hide-input"]
if loaded.name in run.paper.datasets:
    role = "That is the paper's own dataset."
else:
    role = "It stands in for ACI-IoT-2023, so it can test the paper's conclusions but not its numbers."
say(
    f"This run uses {loaded.title}: {len(loaded.labels):,} flows with {loaded.features.shape[1]} features. {role}"
)

# %% [markdown]
# A number, such as an accuracy of 99.77%, belongs to one dataset. A conclusion, such as "the tree is the best
# model", is what a reader takes away to other networks, and a stand-in can show whether it travels. The
# [verdicts](../manual/verdicts) keep the two apart.
#
# ## The classes
#
# The paper removes classes with fewer than 100 rows, and counts the rest. We do the same, with all kinds of
# normal traffic under the one name Normal.

# %%
flows = remove_rare_classes(loaded, run.class_rows, min_class_rows)
rows = flows.classes.value_counts().rename_axis("Class")
classes = pd.DataFrame({"rows": rows, "share": 100 * rows / rows.sum()})
say(" ".join(flows.notes[len(loaded.notes) :]) or "No class had to go.")
show_table(
    classes.set_axis(["Rows", "Share (%)"], axis=1),
    f"The classes of {flows.title} in this run.",
)

# %% [markdown]
# Here is the paper's table. Our columns fill only where our data has a class of the same name, and Normal is
# set beside its Benign.

# %% tags=["hide-input"]
ours = pd.concat(
    {seeds[0]: classes.rename(index={"Normal": "Benign"})}, names=["seed"]
).swaplevel()
run.claims.table(
    "table1", ours, "The classes of ACI-IoT-2023 after the rare one is removed."
)

# %% tags=["hide-input"]
theirs = run.paper.table("table1")["rows"]
figure, axes = plt.subplots(
    1, 2, figsize=(7.5, 1.2 + 0.22 * max(len(rows), len(theirs))), sharex=True
)
for ax, counts, source, title in zip(
    axes, [theirs, rows], ["Paper", "Ours"], ["The paper", "This run"], strict=True
):
    ax.barh(
        counts.index, 100 * counts / counts.sum(), color=colours([source])[source], log=True
    )
    ax.set(title=title, xlabel="Share of rows (%, log scale)")
    ax.invert_yaxis()
show_figure(
    figure,
    "Class shares in the paper and in this run.",
    alt="Two bar charts of the share of each class, on a logarithmic scale, largest class first.",
)
say(
    f"In the paper the largest class is {theirs.max() / theirs.min():,.0f} times the smallest; here it is "
    f"{rows.max() / rows.min():,.0f} times. Attacks are {1 - theirs['Benign'] / theirs.sum():.0%} of the paper's "
    f"flows and {flows.is_attack.mean():.0%} of ours."
)

# %% [markdown]
# Two things follow from the paper's shares. Accuracy is a vote of the large classes, so a model can miss a
# small one entirely and still look perfect. And attacks outnumber normal flows, because a flood or a scan
# makes flows by the thousand. On a working network it is the other way round, which [changes what an alarm is
# worth](../second_look/05_alarms).
#
# Our sample of the stand-in took a limited number of rows from each class, so its classes are far more even
# than the paper's. [Class by class](07_per_class) makes one rare on purpose.
#
# The paper's title speaks of transportation networks. Nothing in the paper shows that the dataset holds traffic from
# vehicles or roadside units, so we read it as a study of IoT traffic in general.

# %% tags=["hide-input"]
run.claims.number("rows", loaded.source_rows)
run.claims.number("classes", len(rows))
run.claims.show()

# %% [markdown]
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
# Its recall is 1, and its accuracy and precision both equal the share of attacks, p. So its F1 is 2p / (1 +
# p). Binary scores should be read against this floor, not against 50%.

# %%
share = pd.Series(
    {"The paper": 1 - theirs["Benign"] / theirs.sum(), "This run": flows.is_attack.mean()}
)
floor = pd.DataFrame({"Accuracy": share, "F1": 2 * share / (1 + share)})
show_table(100 * floor, "Always raising the alarm, in per cent.")

# %% [markdown]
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
# Add up the shares from the smallest class, and stop before the sum passes 1%.

# %%
lost = theirs.sort_values().cumsum() / theirs.sum()
say(f"It could miss every flow of {listing(lost.index[lost <= 0.01])}.")

# %% [markdown]
# ```{solution-end}
# ```
