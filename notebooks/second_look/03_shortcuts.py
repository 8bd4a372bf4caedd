# %% [markdown]
# # Shortcuts
#
# A *shortcut* is a column that tells the class in one recording and would not in another: the port that the attack
# tool happened to use, or the hour at which it ran {cite:p}`arp2022dos`. The source port is one of [study 1's top
# three features](../classifiers/08_importance), so there is reason to look.
#
# On this page you will find suspect columns, and measure what is left without them. You need [twins](02_twins).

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
import seaborn as sns
from matplotlib import pyplot as plt
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import DATASETS, FlowEncoder, at_hand, simulate_flows, split_flows
from ids_lib.page import Run, colours, show_figure, show_table

# %% [markdown]
# With `dataset = "auto"` we take every dataset at hand. In the published run, all but RT-IoT2022 are **samples**.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
others = [n for n in DATASETS if dataset == "auto" and n != flows.name and at_hand(n)]
datasets = [flows, *(run.load(name, max_rows=max_rows) for name in others)]
size = run.settings.test_size
splits = {each.name: run.split(each, by=split, test_size=size) for each in datasets}

# %% [markdown]
# ## The suspects
#
# A faulty flow meter can write the time of day into a column called "idle" or "jitter". Computers count time from
# 1970, so we look for values that huddle near 1.5 billion seconds, or the same in smaller units.


# %%
def holds_clock(column):
    """Whether many values huddle around one date between 2001 and 2039."""
    for unit in (1, 1e3, 1e6, 1e9) if pd.api.types.is_numeric_dtype(column) else ():
        dates = column[column.between(1e9 * unit, 2.2e9 * unit)]
        huddled = (
            dates[(dates / dates.median()).between(0.99, 1.01)] if len(dates) else dates
        )
        if (
            len(huddled) > max(0.01 * len(column), 0.5 * len(dates))
            and huddled.nunique() >= 5
        ):
            return True
    return False


# %% [markdown]
# The book sets aside addresses and known give-aways when it reads a file. Here we put them back, and sort the columns
# into kinds.


# %%
def kinds_of(flows, table):
    kinds = pd.Series("ordinary", table.columns)
    kinds[flows.set_aside.columns] = "set aside"
    kinds[table.apply(holds_clock)] = "clock"
    kinds[list(flows.ports)] = "port"
    return kinds


everything = {each.name: each.features.join(each.set_aside) for each in datasets}
kinds = {each.name: kinds_of(each, everything[each.name]) for each in datasets}
counts = pd.DataFrame({each.title: kinds[each.name].value_counts() for each in datasets})
show_table(counts.T, "The columns of each kind.", digits=0)

# %% [markdown]
# Five of N-BaIoT's jitter columns hold a clock. The rule misses a column that was computed from one, so we need a
# second test.
#
# ## One column alone
#
# A column that tells the classes apart by itself needs an explanation. We give a small tree one column at a time, and
# rank them on the training rows.


# %%
def one_at_a_time(each):
    encoded = FlowEncoder().fit(each.X_train).transform(each.features)
    y, found = each.labels.factorize()[0], {}
    for name in encoded:
        x = encoded[[name]].to_numpy(dtype=float)
        small = DecisionTreeClassifier(
            max_leaf_nodes=run.settings.lone_leaves, random_state=each.seed
        )
        small.fit(x[each.train], y[each.train])
        found[name] = [small.score(x[rows], y[rows]) for rows in (each.train, each.test)]
    table = pd.DataFrame(found, ["training", "accuracy"]).T
    return table.sort_values("training", ascending=False, kind="stable")


# %% [markdown]
# First we check that the method can find something. The [simulator](../datasets/simulated) plants a shortcut in the
# packets' time to live, `ttl`. These **simulated** flows enter no finding.

# %%
simulated = split_flows(simulate_flows(), run.seeds[0], test_size=size)
best_three = 100 * one_at_a_time(simulated).head(3)
show_table(
    best_three.set_axis(["Training rows", "Test rows"], axis=1),
    "Simulated flows: accuracy from one column (%).",
)

# %% [markdown]
# The planted column comes first. Now the datasets.

# %%
widened = {
    name: [each.but(features=everything[name]) for each in splits[name]] for name in splits
}
alone = run.measure(list(widened.values()), one_at_a_time)
alone["kind"] = [kinds[row.dataset][row.variant] for row in alone.itertuples()]

# %% tags=["hide-input"]
means = alone.groupby(["dataset", "kind", "variant"], sort=False)["accuracy"].mean()
titles = {each.name: each.title for each in datasets}
dots = (100 * means).reset_index().replace({"dataset": titles})
palette = colours(["port", "clock", "set aside"]) | {"ordinary": "0.6"}
figure, ax = plt.subplots(figsize=(7.5, 1.4 + 0.6 * len(datasets)))
sns.stripplot(
    dots,
    x="accuracy",
    y="dataset",
    hue="kind",
    palette=palette,
    jitter=False,
    dodge=True,
    ax=ax,
)
sns.move_legend(
    ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=4, title=None, frameon=False
)
ax.set(xlabel="Accuracy (%)", ylabel="")
show_figure(
    figure,
    "Each dot is one column alone, as a mean over the seeds.",
    alt="For each dataset, the accuracy of every column alone, coloured by its kind.",
)

# %% [markdown]
# We keep the best column of each kind, as each seed's training rows rank them.

# %%
best = alone.drop_duplicates(["dataset", "seed", "kind"])
by_dataset = [rows for _, rows in best.groupby("dataset", sort=False)]
run.record("alone", by_dataset, lambda rows: rows.set_index("kind")[["accuracy"]])
winners = best.groupby(["dataset", "kind"], sort=False)
table = {
    "Column": winners["variant"].unique().str.join(" or "),
    "Accuracy (%)": 100 * winners["accuracy"].mean(),
}
show_table(
    pd.DataFrame(table).rename(titles).rename_axis(["Dataset", "Kind"]),
    "The best column of each kind.",
)

# %% [markdown]
# One ordinary column gives {ours}`alone/accuracy/n-baiot/ordinary` on N-BaIoT. On IoTID20 the source port, at
# {ours}`alone/accuracy/iotid20/port`, beats every other column. A destination port names a service, and may fairly
# tell an attack. A source port should say next to nothing; when it says much, the model is recognising a tool or a
# machine.
#
# ## What is left without them?
#
# A model may not need a column that could carry its score. We fit a full tree on every column, and on the ordinary
# ones alone.

# %%
tree = make_pipeline(FlowEncoder(), run.configure(DecisionTreeClassifier()))
models, rows = {}, {}
for name, table in everything.items():
    ordinary = table.loc[:, kinds[name] == "ordinary"]
    models[name, "constant answer"] = DummyClassifier()
    rows[name, "constant answer"] = splits[name]
    if ordinary.shape[1] > 0:
        models[name, "ordinary columns"] = tree
        rows[name, "ordinary columns"] = [
            each.but(features=ordinary) for each in splits[name]
        ]
    if ordinary.shape[1] < table.shape[1]:
        models[name, "every column"], rows[name, "every column"] = tree, widened[name]
scores = run.record("columns", run.fit(models, rows), names=["dataset", "variant"])
run.show(scores, ["accuracy"], "A tree with and without the suspects.", across="variant")

# %% [markdown]
# RT-IoT2022 does not need its ports: {ours}`columns/accuracy/rt-iot2022/ordinary columns` without them, against
# {ours}`columns/accuracy/rt-iot2022/every column`. Nor does N-BaIoT need its clock. CIC-IDS2017 falls from
# {ours}`columns/accuracy/cic-ids2017-improved/every column` to
# {ours}`columns/accuracy/cic-ids2017-improved/ordinary columns`;
# [the chapter on labels](03c_labels) finds a likely cause.
#
# ## Findings
#
# Passing this audit does not clear a dataset. If each attack was recorded once, with one tool, many columns carry
# that tool's mark. The harder tests are [other hosts](03b_splits), [another network](06b_transfer) and [a sender who
# changes those fields](07_robustness).
#
# ```{claims} shortcuts-not-needed
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-shortcuts-moved
#
# Train a tree on simulated flows, with and without the planted shortcut. Then "move the machines": shuffle that
# column among the test rows. Which tree would you have chosen?
# ```

# %% [markdown]
# ```{solution-start} second_look-shortcuts-moved
# :class: dropdown
# ```
#
# The one with the shortcut, which looks perfect. After the move it is wrong on most rows, while the other does not
# notice.

# %%
moved = simulated.X_test.assign(
    ttl=np.random.default_rng(0).permutation(simulated.X_test["ttl"])
)
pair = {
    "With ttl": [simulated],
    "Without": [simulated.but(features=simulated.features.drop(columns="ttl"))],
}
found = {}
for name, (fit,) in run.fit(dict.fromkeys(pair, tree), pair).items():
    answers = {
        "Before": fit.predicted,
        "After": fit.predict(moved[fit.split.features.columns]),
    }
    found[name] = {
        when: 100 * (each == simulated.y_test).mean() for when, each in answers.items()
    }
show_table(
    pd.DataFrame(found).T, "Simulated flows: accuracy before and after the move (%)."
)

# %% [markdown]
# ```{check} The accuracy of the tree with the shortcut after the move, from 0 to 1
# :within: 0.15
# found["With ttl"]["After"] / 100
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-shortcuts-peel
#
# How deep does the redundancy go? On a sample of the first dataset, remove the better half of the columns, as ranked
# alone, and fit the tree on the worse half.
# ```

# %% [markdown]
# ```{solution-start} second_look-shortcuts-peel
# :class: dropdown
# ```
#
# On this sample of RT-IoT2022 the worse half does at least as well as the whole. Banning a few columns will not make
# it a hard dataset.

# %%
sample = split_flows(flows.sample(4000), run.seeds[0], test_size=size)
ranked = one_at_a_time(sample).index
worse = sample.but(features=sample.features[ranked[len(ranked) // 2 :]])
halves = {"All": [sample], "Worse half": [worse]}
peeled = run.measure(run.fit(dict.fromkeys(halves, tree), halves))
run.show(
    peeled, ["accuracy", "macro_f1"], "A tree on a sample, with one seed.", model="Columns"
)

# %% [markdown]
# ```{check} The accuracy on the worse half, on flows.sample(4000) with the first seed, from 0 to 1
# :within: 0.02
# peeled["accuracy"].iloc[1]
# ```
#
# ```{solution-end}
# ```
