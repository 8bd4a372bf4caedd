# %% [markdown]
# # Shortcuts
#
# A *shortcut* is a column that tells the class in one recording and would not in another: the port that the
# attack tool happened to use, or the hour at which it ran. Arp and colleagues list such spurious correlations
# among the common pitfalls of machine learning in security {cite:p}`arp2022dos`. There is reason to look
# here: the source port is one of [study 1's top three features](../classifiers/08_importance), and study 2's
# [selectors](../selection/02_selectors) are free to keep it too. Do the scores rest on shortcuts?
#
# On this page you will learn to find suspect columns by their values and by what they achieve alone, to check
# that method on a known case, and to measure what is left without them. You need [twins](02_twins).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes every dataset at hand
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split
test_size = 0.3  # the share of rows kept for testing
lone_leaves = 64  # the leaves of a tree that sees one column

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, metrics, simulate_flows, split_flows
from ids_lib.data.datasets import DATASETS
from ids_lib.data.loading import at_hand
from ids_lib.data.simulator import PLANTED_SHORTCUT
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)

run = Run("second_look", globals())
loaded = [
    run.load(),
    *(run.load(name) for name in DATASETS if dataset == "auto" and at_hand(name)),
]
datasets = {
    flows.title + " (sample)" * (flows.coverage == "sample"): flows for flows in loaded
}
splits = {
    name: [split_flows(f, seed, test_size=test_size) for seed in seeds]
    for name, f in datasets.items()
}

# %% [markdown]
# ## The suspects
#
# When the book reads a file, it sets aside addresses and the columns that are known to give the label away.
# Here we put them back, to see what they would have done.
#
# A name is no guarantee either: a fault in a flow meter can write the time of day into a column called
# "idle" or "jitter". Computers count time from 1970, so we look for values near 1.5 billion seconds, or the
# same in smaller units. A rate can be that large too, but only a clock's values huddle together.


# %%
def holds_clock(column):
    """Whether many values huddle around one date between 2001 and 2039."""
    for unit in 1, 1e3, 1e6, 1e9:
        dates = column[column.between(1e9 * unit, 2.2e9 * unit)]
        if dates.empty:
            continue
        huddled = dates[(dates / dates.median()).between(0.99, 1.01)]
        many = len(huddled) > max(0.01 * len(column), 0.5 * len(dates))
        if many and huddled.nunique() >= 5:
            return True
    return False


def clock_columns(table):
    return [
        name
        for name, column in table.select_dtypes("number").items()
        if holds_clock(column)
    ]


everything = {
    name: flows.features.join(flows.set_aside) for name, flows in datasets.items()
}
clocks = {name: clock_columns(table) for name, table in everything.items()}
suspects = {
    name: [f.ports, clocks[name], f.set_aside.columns] for name, f in datasets.items()
}
named = pd.DataFrame(suspects, ["Ports", "Clock values", "Set aside"]).T.map(listing)
show_table(named.rename_axis("Dataset"), "The suspect columns of each dataset.")

# %% [markdown]
# The rule finds a clock's own values. It misses a column that was computed from one, such as its variance,
# so we need a second test that asks nothing about a column's meaning.
#
# ## One column alone
#
# We give a small tree one column at a time. Telling attacks apart ought to take several kinds of evidence,
# so a column that manages alone needs an explanation. Columns are ranked on the training rows, so that
# picking the best of many does not flatter its test score.


# %%
def one_at_a_time(split, leaves):
    encoded = FlowEncoder().fit(split.X_train).transform(split.features)
    y, train, test = split.labels.factorize()[0], split.train, split.test
    rows = {}
    for name in encoded:
        x = encoded[[name]].to_numpy(dtype=float)
        small = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=split.seed).fit(
            x[train], y[train]
        )
        tested = metrics.scores(y[test], small.predict(x[test]))
        rows[name] = tested | {"training": small.score(x[train], y[train])}
    return pd.DataFrame(rows).T.sort_values("training", ascending=False, kind="stable")


# %% [markdown]
# ### Does the method work?
#
# An audit that finds nothing proves little until it has been seen to find something. The
# [simulator](../datasets/simulated) plants a shortcut: each class is "recorded" from its own machine, which shows
# in the packets' *time to live* (`ttl`), a counter whose starting value the sender's system sets. We also
# overwrite a tenth of one column with clock times. These flows are **simulated**, and enter none of the findings
# below.

# %%
simulated = simulate_flows()
ranking = one_at_a_time(split_flows(simulated, seeds[0], test_size=test_size), lone_leaves)
faulty = simulated.features.copy()
faulty.loc[::10, "iat_max"] = 1.7e15 + 1e6 * faulty.index[::10]

# %% tags=["hide-input"]
say(
    f"On simulated flows, the planted column {PLANTED_SHORTCUT} ranks number "
    f"{ranking.index.get_loc(PLANTED_SHORTCUT) + 1} of {len(ranking)}, with an accuracy of "
    f"{ranking.loc[PLANTED_SHORTCUT, 'accuracy']:.1%} alone; the best other column reaches "
    f"{ranking['accuracy'].drop(PLANTED_SHORTCUT).max():.1%}. Clock columns found before we overwrite "
    f"iat_max: {listing(clock_columns(simulated.features))}. After: {listing(clock_columns(faulty))}."
)

# %% [markdown]
# ### On the datasets
#
# Now the same ranking for each dataset, with the set-aside columns back in. We list the best three columns,
# and the best of each kind.

# %%
widened = {
    name: [split.but(features=everything[name]) for split in splits[name]]
    for name in datasets
}
calls = {
    (name, split.seed): (split, lone_leaves) for name in datasets for split in widened[name]
}
alone = in_percent(
    pd.concat(run.compute(one_at_a_time, calls), names=["Dataset", "seed", "Column"])
)

# %% tags=["hide-input"]
KINDS = ["ordinary", "source port", "other port", "clock", "set aside"]


def kind_of(name, column):
    flows = datasets[name]
    if column in flows.ports:
        return (
            "source port"
            if column == flows.ports[0] and len(flows.ports) > 1
            else "other port"
        )
    return (
        "clock"
        if column in clocks[name]
        else "set aside"
        if column in flows.set_aside
        else "ordinary"
    )


alone["Kind"] = [kind_of(name, column) for name, _, column in alone.index]
means = alone.groupby(["Dataset", "Column", "Kind"], sort=False).mean().reset_index()
means = pd.concat(
    table.sort_values("training", ascending=False)
    for _, table in means.groupby("Dataset", sort=False)
)
means["Rank"] = means.groupby("Dataset").cumcount() + 1
listed = means[(means["Rank"] <= 3) | ~means.duplicated(["Dataset", "Kind"])].set_index(
    ["Dataset", "Column"]
)
show_table(
    listed[["Rank", "Kind", "accuracy", "macro_f1"]].set_axis(
        ["Rank", "Kind", "Accuracy", "Macro F1"], axis=1
    ),
    "What one column achieves on the test rows, in per cent, as a mean over the seeds. Its rank is by "
    "accuracy on the training rows.",
)

# %% [markdown]
# A high score is a reason to ask, and no proof. A destination port names a service, and an attack on that
# service really does go there. A source port is normally picked by the sender's system from a wide range, and
# should say next to nothing; when it says much, the model is recognising a tool or a machine. An ordinary
# column can be a shortcut too, if it records a tool's default, such as the size of its packets.
#
# ## What is left without them?
#
# That a column *could* carry the score does not mean that the model needs it. So we fit a full tree three
# times: on every column, on the features as the book reads them, and without ports and clocks as well.

# %%
versions = {}
for name, flows in datasets.items():
    cleaned = flows.features.drop(columns=[*flows.ports, *clocks[name]], errors="ignore")
    versions[name, "every column"] = widened[name]
    versions[name, "as the book reads it"] = splits[name]
    if cleaned.columns.empty:
        say(f"{name} has no features besides ports and clocks.")
    else:
        versions[name, "no ports or clocks"] = [
            split.but(features=cleaned) for split in splits[name]
        ]

tree = make_pipeline(FlowEncoder(), DecisionTreeClassifier(max_depth=20))
scores = in_percent(
    run.fit(dict.fromkeys(versions, tree), versions).scores(["Dataset", "Columns"])
)
show_table(
    over_seeds(scores, ["accuracy", *BESIDE_THE_PAPER]),
    "A tree with and without the suspect columns, with rates in per cent. "
    "Where a dataset has none of a kind, two rows are the same fit.",
)

# %% tags=["hide-input"]
constant = {
    name: np.array(
        [100 * (split.y_test == split.y_train.mode()[0]).mean() for split in splits[name]]
    )
    for name in datasets
}
accuracy = by_model(scores["accuracy"]).mean()
figure, ax = plt.subplots(figsize=(7.5, 1.7 + 0.65 * len(datasets)))
jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(means))
places = means["Dataset"].map({name: place for place, name in enumerate(datasets)})
dots = means.assign(place=places + jitter).sort_values(
    "Kind", key=lambda kinds: kinds != "ordinary"
)
sns.scatterplot(
    dots,
    x="accuracy",
    y="place",
    hue="Kind",
    style="Kind",
    size=np.where(dots["Kind"] == "ordinary", 14, 70),
    sizes=(14, 70),
    size_norm=(14, 70),
    hue_order=KINDS,
    style_order=KINDS,
    palette=colours(KINDS[1:]) | {"ordinary": "0.6"},
    ax=ax,
)
marks = {
    "largest class": ([constant[name].mean() for name in datasets], ":"),
    "tree, no ports or clocks": (
        [accuracy.get((name, "no ports or clocks"), np.nan) for name in datasets],
        "-",
    ),
}
for title, (values, style) in marks.items():
    rows = np.arange(len(datasets))
    ax.vlines(values, rows - 0.4, rows + 0.4, color="0.1", linestyle=style, label=title)
entries = {
    title: handle for handle, title in zip(*ax.get_legend_handles_labels(), strict=True)
}
titles = [*KINDS, *marks]
ax.get_legend().remove()
figure.legend(
    [entries[title] for title in titles],
    titles,
    loc="outside upper center",
    ncols=4,
    markerscale=1.5,
    frameon=False,
)
ax.set_yticks(range(len(datasets)), list(datasets))
ax.set(xlabel="Accuracy (%)", ylabel="", ylim=(len(datasets) - 0.5, -0.5))
show_figure(
    figure,
    "Each dot is one column alone. The dotted line is a constant answer, and the solid line a tree on all "
    "the ordinary columns.",
    alt="For each dataset, the accuracy of every column alone, with the suspect columns marked.",
)
for row in means.query("Kind != 'ordinary'").drop_duplicates("Dataset").itertuples():
    if row.accuracy >= (rest := accuracy.get((row.Dataset, "no ports or clocks"), np.inf)):
        say(
            f"On {row.Dataset}, {row.Column} alone reaches {row.accuracy:.1f}%, and a tree on all the "
            f"ordinary columns {rest:.1f}%."
        )

# %% [markdown]
# ## Findings
#
# We ask two things of each dataset. Does its best ordinary column, chosen on the training rows, cover nine
# tenths of the way from a constant answer to the full tree? And does the tree stay within
# [half a point](../manual/verdicts) of its accuracy when every suspect column is taken away?

# %% tags=["hide-input"]
for name, flows in datasets.items():
    full = scores["accuracy"].xs(name).unstack("Columns").loc[seeds]
    if "no ports or clocks" not in full:
        continue
    cleaned, ordinary = (
        full["no ports or clocks"],
        alone.xs(name).query("Kind == 'ordinary'"),
    )
    best = ordinary.groupby("seed").head(1).reset_index("Column").loc[seeds]
    headroom = cleaned - constant[name]
    run.claims.statement(
        f"shortcuts-one-column.{flows.name}",
        "Second look 3",
        f"On {name}, one ordinary column gives nine tenths of a tree's gain over a constant answer",
        holds=(best["accuracy"] - constant[name] >= 0.9 * headroom) & (headroom > 0),
        ours=f"accuracy {best['accuracy'].mean():.2f}% from {' or '.join(best['Column'].unique())}; "
        f"constant {constant[name].mean():.2f}%, tree {cleaned.mean():.2f}%",
        on=flows,
    )
    if any(len(columns) for columns in suspects[name]):
        run.claims.statement(
            f"shortcuts-not-needed.{flows.name}",
            "Second look 3",
            f"On {name}, a tree keeps its accuracy without ports, clocks and give-away columns",
            holds=cleaned >= full["every column"] - 0.5,
            ours=f"{full['every column'].mean():.2f}% with them, {cleaned.mean():.2f}% without",
            on=flows,
        )
run.claims.show()

# %% [markdown]
# Passing this audit does not clear a dataset. If each attack was recorded once, with one tool, then many
# columns carry that tool's mark, and removing one leaves the rest. The harder tests are
# [an attack that the model has not met](06_unseen) and [a sender who changes those fields](07_robustness).
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-shortcuts-moved
#
# Train a tree on simulated flows, with and without the planted shortcut. Then "move the machines": shuffle
# that column among the test rows. Which tree would you have chosen, and which would you rather have deployed?
# ```

# %% [markdown]
# ```{solution-start} second_look-shortcuts-moved
# :class: dropdown
# ```
#
# The test rows come from the same recording as the training rows, so they reward the shortcut. Only a change
# of setting shows its price.

# %%
split = split_flows(simulated, seeds[0], test_size=test_size)
shuffled = np.random.default_rng(0).permutation(split.X_test[PLANTED_SHORTCUT])
moved = split.X_test.assign(**{PLANTED_SHORTCUT: shuffled})
pair = {
    "With": [split],
    "Without": [split.but(features=split.features.drop(columns=PLANTED_SHORTCUT))],
}
for name, (result,) in run.fit(dict.fromkeys(pair, tree), pair).items():
    later = (result.predict(moved[result.split.features.columns]) == split.y_test).mean()
    before = result.scores()["accuracy"]
    say(f"{name} the shortcut (simulated): {before:.1%}, and {later:.1%} after the move.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-shortcuts-peel
#
# How deep does the redundancy go? On a sample of the first dataset, remove the better half of the columns,
# as ranked alone, and fit the tree on the worse half.
# ```

# %% [markdown]
# ```{solution-start} second_look-shortcuts-peel
# :class: dropdown
# ```
#
# If the score hardly moves, the classes differ in nearly everything, and no list of banned columns will make
# the dataset a hard one.

# %%
sample = split_flows(loaded[0].sample(4000), seeds[0], test_size=test_size)
ranked = one_at_a_time(sample, lone_leaves).index
halves = {
    "All": [sample],
    "Worse half": [sample.but(features=sample.features[ranked[len(ranked) // 2 :]])],
}
peeled = in_percent(run.fit(dict.fromkeys(halves, tree), halves).scores("Columns"))
show_table(
    over_seeds(peeled, ["accuracy", "macro_f1"]),
    f"A tree on {len(sample.labels):,} rows of {loaded[0].title}, in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```
