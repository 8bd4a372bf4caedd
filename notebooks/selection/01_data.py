# %% [markdown]
# # Data and pipeline
#
# The study {cite:p}`study2` asks whether choosing features, and then compressing them, makes neural networks better
# detectors. Two properties of its data shape every score: the features' scales, and the twins among the flows. If
# flows are new to you, start with [the primer](../primer/01_flows).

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
import pandas as pd
import seaborn as sns

from ids_lib import FlowEncoder, split_flows
from ids_lib.page import Run, draw_diagram, show_figure, show_table

# %% [markdown]
# ## The classes
#
# The paper uses [RT-IoT2022](../datasets/rt-iot2022), and tests on 30% of the rows. Each *seed* draws another such
# split. As in Table 8, the three kinds of normal traffic are one class.

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

counts = flows.classes.value_counts()
sizes = run.record(
    "classes", pd.DataFrame({"rows": counts, "share": counts / counts.sum()})
)
run.show(sizes, ["rows", "share"], "The rows of each class.", variant="Class")

# %% [markdown]
# One flood is {ours}`classes/share/DOS_SYN_Hping|1` of the rows, so accuracy mostly measures how well a model knows
# it. Normal, which the paper calls the majority class, is {ours}`classes/share/Normal|1`.
#
# ## From a table to numbers
#
# `FlowEncoder` gives each text value an integer, and fills any gaps. How widely does each feature then vary?

# %%
spreads = FlowEncoder().fit_transform(flows.features).astype(float).std()
varying = spreads[spreads > 0]
facts = {"features": len(spreads), "constant": len(spreads) - len(varying)}
facts |= {"narrowest": varying.min(), "widest": varying.max()}
scales = run.record("scales", facts)
run.show(scales, list(facts), "The features.")

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 2.6))
sns.histplot(varying, log_scale=True, bins=24, ax=ax)
ax.set(xlabel="Standard deviation (the feature's own unit)", ylabel="Features")
show_figure(
    figure,
    "The spread of each feature that varies.",
    alt="A histogram of the features' standard deviations on a logarithmic axis.",
)

# %% [markdown]
# A network adds up its inputs, with weights that all start at about the same size, so the wide features drown the
# narrow ones. The usual remedy is to *standardise*: subtract each feature's mean and divide by its standard
# deviation. The paper mentions no such step, so we run its first two experiments both ways.
#
# One feature never varies, and [gets a chapter of its own](04b_the_dnn).
#
# ## Twins
#
# Attack tools send the same packets again and again. We call two flows *twins* when they are equal in every feature
# but the ports. A test row with a twin in training tests memory. Only an *unseen* row, which has none, tests what the
# model has learned.


# %%
def twins_by_class(one):
    unseen = pd.Series(one.unseen).groupby(one.y_test.to_numpy())
    table = unseen.agg(test_rows="size", unseen_rows="sum")
    table.loc["All classes"] = table.sum()
    return table.assign(twinned=1 - table["unseen_rows"] / table["test_rows"])


twins = run.record("twins", splits, twins_by_class)
columns = ["test_rows", "unseen_rows", "twinned"]
run.show(twins, columns, "Twins: the mean of the seeds, and their range.", variant="Class")

# %% [markdown]
# In all, {ours}`twins/twinned/All classes` of the test rows have a twin, and nine in ten of those are the one flood.
# Only {ours}`twins/twinned/Normal` of the normal rows have one. So our tables give accuracy on the unseen rows too.
# Those have another mix of classes, so [a later chapter](../second_look/02_twins) compares class by class.
#
# ## The three experiments
#
# [Three networks](03_networks) get every feature; then those that one of [five selectors](02_selectors) keeps; then
# the same, compressed by [principal component analysis](06_pca) (PCA). That makes 3 + 15 + 15 = 33 models.
# Standardising before PCA is our inference.

# %% tags=["hide-input"]
data, parts, score = "Labelled\nflows", "Split\nand encode", "Score on\ntest rows"
select, pca = "Select features\nCFS, Pearson,\nGR, IG or SU", "Standardise,\nthen PCA"
network = "ANN, TabNet\nor DNN"
boxes = {data: (0, 2), parts: (1, 2), network: (3.6, 2), score: (4.7, 2)}
boxes |= {select: (1.7, 0.7), pca: (3.2, 0.2)}
paths = [[data, parts, network, score], [parts, select, network], [select, pca, network]]
figure, ax = plt.subplots(figsize=(7.5, 3))
draw_diagram(boxes, paths, ax)
for number, place in {5: (2.3, 2.08), 6: (2.35, 1.35), 7: (3.7, 1.0)}.items():
    ax.text(*place, f"Table {number}", ha="center", size=9, style="italic")
show_figure(
    figure,
    "The three routes from flows to scores, drawn anew. The scaling before PCA is our inference.",
    alt="Flows reach a network directly, through a selector, or through a selector and PCA.",
    mirrors="Figure 1",
)

# %% [markdown]
# ```{claims} rows features normal-is-the-majority
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-data-share
#
# Would a larger test set hold a smaller share of twins? Try test shares of 10%, 30% and 50%.
# ```

# %% [markdown]
# ```{solution-start} selection-data-share
# :class: dropdown
# ```
#
# Hardly: the share moves by less than a point. Twins come in such large groups that half of the rows still hold one
# of nearly every group.

# %%
other = {f"{size:.0%}": split_flows(flows, 0, test_size=size) for size in (0.1, 0.3, 0.5)}
twinned = run.measure(other, lambda one: {"twinned": 1 - one.unseen.mean()})
run.show(twinned, ["twinned"], "Three sizes of test set, with seed 0.", model="Test share")

# %% [markdown]
# ```{check} The share of test rows with a twin when half of the rows are tested, with seed 0, from 0 to 1
# twinned["twinned"].iloc[-1]
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: selection-data-distinct
#
# How many *different* flows does each class hold, once twins count as one?
# ```

# %% [markdown]
# ```{solution-start} selection-data-distinct
# :class: dropdown
# ```
#
# The largest class shrinks to a few dozen flows, while Normal keeps nearly all of its rows. A split's `twins` has one
# number a row, which twins share.

# %%
groups = pd.Series(splits[0].twins).groupby(flows.classes.rename("Class"))
distinct = pd.DataFrame({"Rows": groups.size(), "Different flows": groups.nunique()})
show_table(distinct, "Rows and different flows in each class.")

# %% [markdown]
# ```{check} The number of different flows in the largest class
# int(distinct.loc[distinct["Rows"].idxmax(), "Different flows"])
# ```
#
# ```{solution-end}
# ```
