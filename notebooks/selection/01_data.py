# %% [markdown]
# # Data and pipeline
#
# The study {cite:p}`study2` asks whether choosing features, and then compressing them, makes neural networks
# better intrusion detectors. Its section 3.1 describes the data and the three experiments.
#
# On this page you will meet the dataset, split it, and find two properties that shape every later score: the
# features' scales, and how many test rows have a twin in training. If flows are new to you, start with
# [the primer](../primer/01_flows).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the networks
test_size = 0.3  # the share of rows kept for testing

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from ids_lib import FlowEncoder, split_flows
from ids_lib.page import (
    Run,
    draw_diagram,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## The classes
#
# The paper uses [RT-IoT2022](../datasets/rt-iot2022). That file names three kinds of normal traffic, and the
# paper's Table 8 shows them as one class, so we merge all normal labels into Normal. We keep 30% of the rows for
# testing, as the paper does, and give each class the same share on both sides. Each *seed* draws
# another such split.

# %%
split = splits[0]
classes = pd.DataFrame({"Rows": flows.classes.value_counts()}).rename_axis("Class")
classes["Share (%)"] = 100 * classes["Rows"] / len(flows.classes)
classes["Training"] = split.y_train.value_counts()
classes["Test"] = split.y_test.value_counts()
show_table(classes, f"Rows in each class, and the split of seed {split.seed}.")

# %% tags=["hide-input"]
largest, smallest = classes.index[0], classes.index[-1]
say(
    f"The largest class is {largest}, with {classes.loc[largest, 'Share (%)']:.1f}% of the rows. Normal has "
    f"{classes.loc['Normal', 'Share (%)']:.1f}%, and the smallest class, {smallest}, has "
    f"{classes.loc[smallest, 'Rows']:,} rows. Accuracy will mostly measure how well a model knows {largest}."
)

# %% [markdown]
# ## From a table to numbers
#
# The paper says that it checked for missing values and converted types, and gives no details. `FlowEncoder`
# gives each text value an integer, which keeps the number of columns, and fills any gaps. Like every step that
# learns something, it sees the training rows only.

# %%
encoder = FlowEncoder().fit(split.X_train)
encoded = encoder.transform(split.X_train).astype(float)
spreads = encoded.std()
say(
    f"There are {encoded.shape[1]} features. "
    f"Those that hold text: {listing(encoder.categories_)}. "
    f"Those that never vary in training: {listing(spreads.index[spreads == 0])}."
)

# %% tags=["hide-input"]
varying = spreads[spreads > 0]
figure, ax = plt.subplots(figsize=(7.5, 2.6))
sns.histplot(varying, log_scale=True, bins=24, ax=ax)
ax.set(
    xlabel="Standard deviation in the training rows (the feature's own unit)",
    ylabel="Features",
)
show_figure(
    figure,
    f"The spread of each feature in the training rows of seed {split.seed}, on a logarithmic axis.",
    alt="A histogram of the features' standard deviations on a logarithmic axis.",
)
say(
    f"The widest feature, {varying.idxmax()}, has a standard deviation of {varying.max():,.0f}. The "
    f"narrowest, {varying.idxmin()}, has {varying.min():.2g}."
)

# %% [markdown]
# A network adds up its inputs, with weights that all start at about the same size. A feature that is a million
# times wider than another therefore drowns it. The usual remedy is to standardise: subtract each feature's mean
# and divide by its standard deviation. The paper mentions no such step, so we run its first two experiments both
# ways.
#
# ## Twins
#
# Attack tools send the same packets again and again. We call two flows *twins* when they are equal in every
# feature but the ports. A test row with a twin in training tests memory; a row without one, which we call
# *unseen*, tests whether the model has learned anything general.
#
# Where seeds disagree, a cell of our tables gives their mean, with the lowest and highest value below it.

# %%
tested = pd.concat(
    pd.DataFrame({"Class": s.y_test, "seed": s.seed, "unseen": s.unseen}) for s in splits
)
unseen = tested.groupby(["Class", "seed"])["unseen"]
twins = unseen.agg(test_rows="size", unseen_rows="sum")
twins["With a twin (%)"] = 100 * (1 - unseen.mean())
twins = twins.sort_values("test_rows", ascending=False)
show_table(over_seeds(twins), "Test rows with and without a twin.")
say(f"In all, {1 - tested['unseen'].mean():.1%} of the test rows have a twin.")

# %% [markdown]
# Our tables give accuracy on the unseen rows beside the paper's measures. Those rows have another mix of classes,
# so the two accuracies answer different questions. [Twins](../second_look/02_twins) compares them class by class.
#
# ## The three experiments
#
# Each experiment ends in the same [three networks](03_networks): a small one (ANN), a deeper one (DNN) and TabNet.
# The first gives them every feature. The second puts one of [five selectors](02_selectors) in front, each a way to
# choose features. The third also compresses the chosen features by [principal component analysis](06_pca) (PCA).
# That makes 3 + 15 + 15 = 33 models.

# %% tags=["hide-input"]
data, parts = "Labelled\nflows", "Encode\nand split"
select, pca = "Select features\nCFS, Pearson,\nGR, IG or SU", "Standardise,\nthen PCA"
network, score = "ANN, TabNet\nor DNN", "Score on\ntest rows"
boxes = {
    data: (0, 2),
    parts: (1, 2),
    select: (1.7, 0.7),
    pca: (3.2, 0.2),
    network: (3.6, 2),
    score: (4.7, 2),
}
figure, ax = plt.subplots(figsize=(7.5, 3))
draw_diagram(
    boxes,
    [[data, parts, network, score], [parts, select, network], [select, pca, network]],
    ax,
)
for text, place in {
    "Table 5": (2.3, 2.08),
    "Table 6": (2.35, 1.35),
    "Table 7": (3.7, 1.0),
}.items():
    ax.text(*place, text, ha="center", size=9, style="italic")
show_figure(
    figure,
    "The three routes from flows to scores, drawn anew from the paper's text.",
    alt="Flows are encoded and split, then reach a network directly, through a selector, or through a "
    "selector and PCA.",
    mirrors="Figure 1",
)

# %% tags=["hide-input"]
run.claims.number("rows", len(flows.labels))
run.claims.number("features", flows.features.shape[1])
run.claims.statement(
    "normal-is-the-majority",
    "4.3",
    "Normal traffic is the majority class",
    holds=largest == "Normal",
    ours=f"Normal is {classes.loc['Normal', 'Share (%)']:.1f}% of the rows",
)
run.claims.show()

# %% [markdown]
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
# A test row needs just one twin in training. Where twins come in large groups, halving the training rows still
# leaves one of each group, and the share hardly moves.

# %%
shares = {
    f"{size:.0%}": 1 - split_flows(flows, 0, test_size=size).unseen.mean()
    for size in [0.1, 0.3, 0.5]
}
table = 100 * pd.Series(shares, name="With a twin (%)").rename_axis("Test share").to_frame()
show_table(table, "Twins at three sizes of test set, with seed 0.", digits=1)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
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
# `split.twins` has one number a row, which twins share. The count of different numbers is how many examples a
# model really has to learn from.

# %%
distinct = (
    pd.Series(split.twins)
    .groupby(flows.classes)
    .agg(["size", "nunique"])
    .rename_axis("Class")
)
show_table(
    distinct.set_axis(["Rows", "Different flows"], axis=1),
    "Rows and different flows in each class.",
)

# %% [markdown]
# ```{solution-end}
# ```
