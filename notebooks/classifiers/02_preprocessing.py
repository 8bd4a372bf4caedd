# %% [markdown]
# # Preprocessing in nine steps
#
# Section 2.2 of the paper lists nine steps from a file to a score. Their order matters: whatever is learned
# from the data, even a column's mean, must be learned from training rows alone.
#
# You will take the steps, and find out why the paper has {paper}`features` features. You need [the
# dataset](01_dataset); the primer explains [leakage](../primer/03_leakage).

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
import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder
from ids_lib.page import Run, say, show_table
from ids_lib.studies.classifiers import choose_features, prepare, split_both_ways

# %% [markdown]
# ## Step 2: identifiers
#
# Step 2 removes the columns that say which flow a row is rather than what it did: addresses, ids and
# timestamps. `run.load` does that, and the box at the top lists what it took out.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)

# %% [markdown]
# ### Which features?
#
# The paper says that addresses are removed, yet `Dst IP` is among its ten most important features. The [training
# script](https://github.com/connorgladish/IoTResearch/blob/660832818e3d61f27fbdebb7411d178df75706bf/ColabRun/ColabTrainingScript.py)
# in what we take to be the authors' repository explains that. It drops columns by keyword: `dst_ip` misses `Dst IP`,
# and `id` catches the four `Idle` columns.
#
# | Of ACI-IoT-2023's 85 columns | Left out | Features |
# |---|---|--:|
# | As the text has it | 5: label, flow id, timestamp, two addresses | 80 |
# | As the script has it: `feature_set = "repository"` | 7: label, flow id, timestamp, four `Idle` columns | 78 |
# | Ours, `feature_set = "text"`: the text's, less the clocks | 9: all of these | 76 |
#
# Losing the `Idle` columns was fortunate: in ACI-IoT-2023 they hold clock time, which gives the label away. The
# stand-in keeps them, as true durations, and lacks `Connection Type`: it has {ours}`features` features.
#
# ## Steps 1 and 4: rare classes and the sample
#
# Step 1 removes the classes that are too small to learn or to score. Step 4 draws a *stratified* sample of 500,000
# rows, in which each class keeps its share. The stand-in is smaller than that.

# %%
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
say(" ".join(flows.notes))

# %% [markdown]
# ## Step 5: the split
#
# For each seed we set aside 15% of the rows for the test and 15% for validation, again stratified. The two tasks,
# *binary* (attack or not?) and *multi-class* (which class?), use the same rows with different labels.

# %%
binary, multiclass = split_both_ways(run, flows, by=split)
first = multiclass[0]
parts = {"Training": first.y_train, "Validation": first.y_val, "Test": first.y_test}
sizes = pd.DataFrame({name: labels.value_counts() for name, labels in parts.items()})
sizes = sizes.fillna(0).astype(int).rename_axis("Class")
show_table(sizes, f"Rows of each class in each part (seed {first.seed}).")

# %% [markdown]
# Validation rows tell the neural network when to stop, and test rows are only scored. Attack tools repeat themselves,
# so a test flow can have a [twin](../second_look/02_twins) in training, equal in everything but its ports.


# %%
def outline(one):
    return {
        "features": one.features.shape[1],
        "repository_features": choose_features(flows, "repository").shape[1],
        "train_rows": len(one.train),
        "test_rows": len(one.test),
        "twin_share": 1 - one.unseen.mean(),
    }


scores = run.record("preprocessing", multiclass, outline)
run.show(scores, list(outline(first)), "What the steps leave.")

# %% [markdown]
# Of the {ours}`test-rows` test rows, {ours}`preprocessing/twin_share` have a twin. The others are the *unseen*
# rows, which the main results also score apart.
#
# ## Steps 3 and 6: encode, fill and scale
#
# Step 3 numbers the text values, fills a missing number with its column's mean and replaces an infinite one with zero.
# The paper takes the means before it splits, which gives the test rows a small say in training. We move this step after
# the split, next to step 6, which gives each column a mean of 0 and a standard deviation of 1.

# %%
preparation = make_pipeline(FlowEncoder(), StandardScaler()).fit(first.X_train)
for name, rows in ("Training", first.X_train), ("Test", first.X_test):
    furthest = abs(preparation.transform(rows).mean(axis=0)).max()
    say(f"{name} rows: the column mean furthest from 0 is {furthest:.3f}.")

# %% [markdown]
# The test rows are not quite centred. A deployed detector, too, cannot know the mean of tomorrow's traffic.
#
# ## Steps 7 to 9
#
# Steps 7 and 8 train a model on each task, and step 9 scores it. Here is the paper's tree, by hand. With steps 3 and 6
# inside its pipeline, they cannot be fitted on the wrong rows.

# %%
tree = DecisionTreeClassifier(max_depth=20, random_state=0)
model = run.configure(make_pipeline(FlowEncoder(), StandardScaler(), tree))
model.fit(first.X_train, first.y_train)
predicted = model.predict(first.X_test)
accuracy = accuracy_score(first.y_test, predicted)
f1 = f1_score(first.y_test, predicted, average="weighted")
say(f"Accuracy {accuracy:.2%}, weighted F1 {f1:.2%}.")

# %% [markdown]
# `run.configure` applies the settings of `paper.toml`. From here on, `run.fit` makes the same calls for [five
# models](03_models) and every seed, and caches them.
#
# ```{claims} features
# ```
#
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
# By more than a quarter either way. The count in a plain random draw follows the hypergeometric distribution.
# Stratifying fixes it, so that scores from different seeds rest on the same number of rows.

# %%
smallest = flows.classes.value_counts().min()
others = len(flows.labels) - smallest
draws = np.random.default_rng(0).hypergeometric(smallest, others, len(first.test), 1000)
say(f"From {draws.min()} to {draws.max()} rows. Our split has {sizes['Test'].min()}.")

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
# On the stand-in it names about two flows in five, three times the share of the largest class. It has learned
# only which machines played which part in the test bed. That is no use on another network, which is why step 2
# removes the addresses. [Shortcuts](../second_look/03_shortcuts) goes further.

# %%
everything = choose_features(flows, "repository")
addresses = everything.drop(columns=flows.features.columns, errors="ignore")
if addresses.columns.empty:
    say("These flows come without addresses.")
else:
    fits = run.fit({"Addresses alone": model}, [first.but(features=addresses)])
    run.show(run.measure(fits), ["accuracy", "macro_f1"], "A tree, with one seed.")

# %% [markdown]
# ```{solution-end}
# ```
