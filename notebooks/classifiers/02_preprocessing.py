# %% [markdown]
# # Preprocessing in nine steps
#
# Section 2.2 of the paper lists nine steps from a file to a score. Their order matters: whatever is learned
# from the data, even a column's mean, must be learned from training rows alone.
#
# On this page you will take the steps one at a time, count what is left after each, and find out why the
# paper has 78 features. You need [the dataset](01_dataset); the primer explains
# [leakage](../primer/03_leakage).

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

# %%
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, split_flows
from ids_lib.page import Run, in_percent, over_seeds, say, show_table
from ids_lib.studies.classifiers import choose_features, downsample, remove_rare_classes

run = Run("classifiers", globals())
loaded = run.load()

# %% [markdown]
# ## Steps 1 and 2: rare classes, labels and identifiers
#
# Step 1 removes the classes that are too small to learn or to score. Step 2 makes two labels for each flow,
# its class and whether it is an attack, and removes the columns that say which flow it is rather than what it
# did: addresses, ids and timestamps. `run.load` has already taken those out, and left notes of what it did.

# %%
common = remove_rare_classes(loaded, run.class_rows, min_class_rows)
say(" ".join(common.notes) or "No class or column had to go.")

# %% [markdown]
# ### Which 78 features?
#
# The paper says that addresses are removed, yet `Dst IP` is among its ten most important features. The
# [training
# script](https://github.com/connorgladish/IoTResearch/blob/660832818e3d61f27fbdebb7411d178df75706bf/ColabRun/ColabTrainingScript.py)
# in what we take to be the authors' repository explains both that and the count. It drops each column whose
# name contains a keyword. The keyword `dst_ip` misses `Dst IP`, which is spelt with a space, and `id` catches
# the four `Idle` columns.
#
# | Of ACI-IoT-2023's 85 columns | Left out | Features |
# |---|---|--:|
# | As the text has it | 5: label, flow id, timestamp, two addresses | 80 |
# | As the script has it: `feature_set = "repository"` | 7: label, flow id, timestamp, four `Idle` columns | 78 |
# | Ours: `feature_set = "text"` | 9: all of these | 76 |
#
# Losing the `Idle` columns was fortunate. In ACI-IoT-2023 they hold the time of day instead of a duration,
# and the attacks ran at separate times, so they give the label away. We follow the text and leave them out as
# well. In the stand-in they are true durations, and stay.
#
# ## Steps 4 and 5: sample and split
#
# The paper samples 500,000 rows to keep its slower models affordable, and splits them into 70% for training,
# 15% for validation and 15% for the test. Both draws are *stratified*: each class keeps its share. We split
# once for each seed. The two tasks, *multi-class* (which class?) and *binary* (attack or not?), use the same
# rows with different labels.

# %%
flows = downsample(common, sample_rows)
features = choose_features(flows, feature_set)  # step 2
multiclass = [
    split_flows(flows, seed, test_size=0.15, validation_size=0.15).but(features=features)
    for seed in seeds
]
binary = [split.but(labels=flows.is_attack.astype(int)) for split in multiclass]
split = multiclass[0]

# %% tags=["hide-input"]
parts = {"Training": split.y_train, "Validation": split.y_val, "Test": split.y_test}
sizes = pd.DataFrame({name: labels.value_counts() for name, labels in parts.items()})
sizes = sizes.fillna(0).astype(int).rename_axis("Class")
sampling = " ".join(flows.notes[len(common.notes) :])
say(sampling or f"There are no more than {sample_rows:,} rows, so all stay.")
show_table(sizes, f"Rows of each class in each part (seed {split.seed}).")

# %% [markdown]
# Later chapters take these steps in two calls, `prepare` and `split_tasks`.
#
# Training rows fit the models. Validation rows tell the neural network when to stop.
# Test rows are only scored. A random
# split does not make them new, though: attack tools repeat themselves, so a test flow can have a
# [twin](../second_look/02_twins) in training, equal in everything but its ports.

# %% tags=["hide-input"]
say(
    f"With seed {split.seed}, {1 - split.unseen.mean():.0%} of the test rows have a twin in training. The other "
    f"{split.unseen.sum():,} are the unseen rows, and we give the accuracy on them beside each result."
)

# %% [markdown]
# ## Steps 3 and 6: encode, fill and scale
#
# Step 3 numbers the text values, fills a missing number with its column's mean and replaces an infinite one
# with zero. Infinities come from rates: a flow of one packet lasts no time. The paper takes the means before
# it splits, which lets the test rows have a small say in training. In keeping with its own aim we move this
# step after the split, next to step 6, which gives each column a mean of 0 and a standard deviation of 1.

# %%
preparation = make_pipeline(FlowEncoder(), StandardScaler())
train = preparation.fit_transform(split.X_train)
test = preparation.transform(split.X_test)

# %% tags=["hide-input"]
numbers = split.features.select_dtypes("number").to_numpy()
say(
    f"Text columns: {len(preparation[0].categories_)}. Missing cells: {np.isnan(numbers).sum():,}. Infinite "
    f"cells: {np.isinf(numbers).sum():,}. After scaling (seed {split.seed}), the column mean furthest from 0 is "
    f"{abs(train.mean(axis=0)).max():.3f} on the training rows and {abs(test.mean(axis=0)).max():.3f} on the test rows."
)

# %% [markdown]
# The test rows need not come out centred, because they are scaled with the training rows' statistics. A
# deployed detector is in the same position: it cannot know the mean of tomorrow's traffic.
#
# ## Steps 7 to 9, and what is left
#
# Steps 7 and 8 train [the five models](03_models) on each task, and step 9 scores them. From here on, steps 3
# and 6 are the first two parts of each model's pipeline, so they cannot be fitted on the wrong rows.

# %% tags=["hide-input"]
width, kinds = features.shape[1], flows.classes.nunique()
as_read = loaded.features.shape[1] + loaded.set_aside.shape[1]
left = {
    "Read, without ids and timestamps": (
        len(loaded.labels),
        as_read,
        loaded.classes.nunique(),
    ),
    "1. Remove rare classes": (len(common.labels), as_read, common.classes.nunique()),
    "2. Make labels, remove identifiers": (
        len(common.labels),
        width,
        common.classes.nunique(),
    ),
    "4. Sample": (*split.features.shape, kinds),
    "5. Split: training rows": (*split.X_train.shape, split.y_train.nunique()),
    "3. Encode and fill": (
        len(train),
        preparation[1].n_features_in_,
        split.y_train.nunique(),
    ),
    "6. Scale": (*train.shape, split.y_train.nunique()),
    "7. Train, binary": (len(binary[0].train), width, binary[0].y_train.nunique()),
    "8. Train, multi-class": (len(split.train), width, split.y_train.nunique()),
    "9. Score: test rows": (*test.shape, split.y_test.nunique()),
}
show_table(
    pd.DataFrame(left, ["Rows", "Columns", "Classes"]).T.rename_axis("Step"),
    "What each step leaves, in the order in which we take them.",
)
run.claims.number("features", width, control=choose_features(flows, "repository").shape[1])
run.claims.number("train-rows", len(split.train))
run.claims.number("test-rows", len(split.test))
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: classifiers-preprocessing-stratify
#
# Draw the test rows without stratifying, 1,000 times. How much does the smallest class's count vary?
# ```

# %% [markdown]
# ```{solution-start} classifiers-preprocessing-stratify
# :class: dropdown
# ```
#
# The count in a plain random draw follows the hypergeometric distribution. Stratifying fixes it, so scores
# from different seeds rest on the same number of rows.

# %%
smallest = flows.classes.value_counts().min()
draws = np.random.default_rng(0).hypergeometric(
    smallest, len(flows.labels) - smallest, len(split.test), 1000
)
say(
    f"From {draws.min()} to {draws.max()} test rows, where stratifying gives "
    f"{sizes['Test'].min()}."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-preprocessing-addresses
#
# How well can a tree name the class from the addresses alone? What would it have learned?
# ```

# %% [markdown]
# ```{solution-start} classifiers-preprocessing-addresses
# :class: dropdown
# ```
#
# Whatever it scores, it has learned only which machines played which part in the test bed. That is no use on
# another network, which is why step 2 removes them.
# [Shortcuts](../second_look/03_shortcuts) goes further.

# %%
addresses = choose_features(flows, "repository").drop(
    columns=flows.features.columns, errors="ignore"
)
if addresses.columns.empty:
    say("These flows come without addresses, so there is nothing to try.")
else:
    tree = {
        "Addresses alone": make_pipeline(
            FlowEncoder(), DecisionTreeClassifier(max_depth=20)
        )
    }
    scores = in_percent(run.fit(tree, [split.but(features=addresses)]).scores())
    show_table(
        over_seeds(scores, ["accuracy", "macro_f1"]),
        f"A tree on the addresses, in per cent (seed {split.seed}).",
    )

# %% [markdown]
# ```{solution-end}
# ```
