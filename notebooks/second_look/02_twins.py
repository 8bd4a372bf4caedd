# %% [markdown]
# # Twins
#
# An attack tool sends the same probe thousands of times, and a random split deals the copies to both sides. That is a
# form of leakage, a fault found across the sciences {cite:p}`kapoor2022leakage`. How much of a score is earned on
# flows that the model has already seen?
#
# On this page you will count copies, and measure what they add to a score. You need the primer on
# [leakage](../primer/03_leakage).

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
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import DATASETS, DataLacks, FlowEncoder, at_hand, per_class, twin_ids
from ids_lib.page import Run, say, show_figure, show_table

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
# ## Counting twins
#
# Two flows are *twins* if they are equal in every feature but the ports, which change from one connection to the
# next. A test row is *seen* if it has a twin in training. Twins with different labels put a *ceiling* on the accuracy
# of any model without ports.


# %%
def census(each):
    rows = pd.DataFrame({"twin": each.twins, "class": each.labels})
    return {
        "rows": len(rows),
        "distinct": rows["twin"].nunique(),
        "copies": rows.duplicated().mean(),
        "seen": 1 - each.unseen.mean(),
        "ceiling": rows.value_counts().groupby("twin").max().sum() / len(rows),
    }


counted = run.record("census", list(splits.values()), census)
run.show(
    counted, ["rows", "distinct", "copies", "seen", "ceiling"], "Twins in each dataset."
)

# %% [markdown]
# RT-IoT2022's {ours}`census/rows/rt-iot2022` rows are only {ours}`census/distinct/rt-iot2022` distinct flows, and
# {ours}`census/seen/rt-iot2022|1` of its test rows are seen, mostly those of one flood. IoTID20's twins often
# disagree about their label, which sets a ceiling of {ours}`census/ceiling/iotid20`. A sample leaves most copies
# behind, so expect more in the full releases.
#
# ## Seen against unseen, class by class
#
# Floods repeat themselves, so a lead for seen rows could just mean that floods are easy. We compare within each class
# that has enough rows of both kinds.


# %%
def comparable(splits):
    counts = [pd.crosstab(each.y_test, each.unseen) for each in splits]
    fewest = [
        table.reindex(columns=[False, True]).min(axis=1, skipna=False) for table in counts
    ]
    enough = (pd.concat(fewest, axis=1) >= run.settings.fewest_compared).all(axis=1)
    return list(enough.index[enough])


compared = {name: comparable(splits[name]) for name in splits}

# %% [markdown]
# We fit a decision tree on each split, and take its recall on both kinds of row.


# %%
def seen_and_unseen(fit):
    actual, unseen = fit.split.y_test, fit.split.unseen
    right = (actual == fit.predicted).astype(float)
    sides = {"seen_recall": right.mask(unseen), "unseen_recall": right.where(unseen)}
    return pd.DataFrame(sides).groupby(actual).mean().loc[compared[fit.split.flows.name]]


tree = make_pipeline(FlowEncoder(), run.configure(DecisionTreeClassifier()))
kept = run.fit(dict.fromkeys(splits, tree), splits)
if any(compared.values()):
    within = run.record("seen", list(kept.values()), seen_and_unseen)
    run.show(
        within, ["seen_recall", "unseen_recall"], "The tree's recall.", variant="Class"
    )
else:
    say("No class has enough seen and unseen test rows.")

# %% [markdown]
# On RT-IoT2022 the seen rows lead mostly in one class, the UDP scan: {ours}`seen/seen_recall/NMAP_UDP_SCAN` against
# {ours}`seen/unseen_recall/NMAP_UDP_SCAN`. On N-BaIoT no lead shows.
#
# ## Removing twins before the split
#
# The usual remedy keeps one row of each set of twins, here with their commonest label. A class that is left with a
# single row has to go.


# %%
def without_twins(flows):
    rows = pd.DataFrame({"twin": twin_ids(flows), "class": flows.classes})
    rows["votes"] = rows.groupby(["twin", "class"])["twin"].transform("size")
    rows = rows.sample(frac=1, random_state=0)  # or the file's order would settle ties
    rows = rows.sort_values("votes", ascending=False, kind="stable").drop_duplicates("twin")
    return flows.take(rows.index[rows["class"].duplicated(keep=False)].sort_values())


distinct = {}
for each in datasets:
    try:
        distinct[each.name] = run.split(without_twins(each), by=split, test_size=size)
    except DataLacks as lack:
        say(f"{each.title} cannot be split without its twins. {lack}")
removed = run.fit(dict.fromkeys(distinct, tree), distinct)

# %% [markdown]
# That changes the class mix, and accuracy moves with the mix. *Mean recall*, over the classes that both versions
# have, does not.


# %%
def both_versions(fit):
    other = removed[fit.split.flows.name][run.seeds.index(fit.split.seed)]
    found = {}
    for version, each in {"kept": fit, "removed": other}.items():
        recall = per_class(each.confusion).query("rows > 0")["recall"]
        shared = recall.reindex(other.split.labels.unique())
        found[version] = {
            "accuracy": each.scores()["accuracy"],
            "mean_recall": shared.mean(),
        }
    return pd.DataFrame(found).T


# %% tags=["hide-input"]
if removed:
    scores = run.record("twins", [kept[name] for name in removed], both_versions)
    run.show(scores, ["mean_recall"], "Twins kept, and removed.", across="variant")
    show_figure(
        run.plot(scores, ["accuracy", "mean_recall"], y="dataset", hue="variant"),
        "The tree with twins kept, and removed before the split. Whiskers span the seeds.",
        alt="Dot plots of accuracy and mean recall for each dataset, with twins kept and removed.",
    )

# %% [markdown]
# On RT-IoT2022 mean recall falls from {ours}`twins/mean_recall/rt-iot2022/kept` to
# {ours}`twins/mean_recall/rt-iot2022/removed`. No other dataset shows a clear loss. Which classes make that fall?

# %%
versions = {"kept": kept[flows.name], "removed": removed.get(flows.name, [])}
by_class = run.record(
    "twins-by-class", versions, lambda fit: per_class(fit.confusion), names=["arm"]
)
run.show(
    by_class,
    ["rows", "recall"],
    f"{flows.title}: test rows of each class, when twins are kept and when they are removed.",
    across="arm",
    variant="Class",
)

# %% [markdown]
# The flood shrinks from {ours}`twins-by-class/rows/kept/DOS_SYN_Hping` test rows to
# {ours}`twins-by-class/rows/removed/DOS_SYN_Hping`. NMAP_FIN_SCAN is left with one, which the tree misses, and that
# row makes three quarters of the fall. This dataset tests most attacks on a few dozen
# distinct flows.
#
# ## Findings
#
# Twins are not errors: a real flood does repeat itself. With them we ask "will it know this traffic again?"; without,
# "will it know traffic like this?". A paper should say which it asks, and count its distinct flows.
#
# ```{claims} twins-most-test-rows twins-flatter
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second_look-twins-ports
#
# Many papers drop exact duplicates, ports included. How many copies does that check miss in each dataset?
# ```

# %% [markdown]
# ```{solution-start} second_look-twins-ports
# :class: dropdown
# ```
#
# About nineteen in twenty on RT-IoT2022, and nearly all on CIC-IDS2017. One changing column hides any number of
# copies.

# %%
repeats = {
    each.title: [
        each.features.duplicated().sum(),
        pd.Series(twin_ids(each)).duplicated().sum(),
    ]
    for each in datasets
}
show_table(
    pd.DataFrame(repeats, ["Exact copies", "Twins"]).T, "Rows that repeat an earlier one."
)

# %% [markdown]
# ```{check} How many copies it misses in the first dataset
# int(repeats[flows.title][1] - repeats[flows.title][0])
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second_look-twins-withheld
#
# Unseen rows may be harder simply because they are unusual. Design a test that keeps the test rows fixed, and changes
# only whether their twins are in training. Run it on the first dataset.
# ```

# %% [markdown]
# ```{solution-start} second_look-twins-withheld
# :class: dropdown
# ```
#
# Remove from training every twin of a test row. On RT-IoT2022 that costs recall on ARP poisoning, the flood and the
# FIN scan. The test is harsh: a class of a few much-repeated flows loses nearly all its training rows.

# %%
first = splits[flows.name][0]
apart = first.but(
    train=first.train[~np.isin(first.twins[first.train], first.twins[first.test])]
)
rows = {"with twins": [first]} | ({"without": [apart]} if len(apart.train) else {})
recall = run.measure(
    run.fit(dict.fromkeys(rows, tree), rows), lambda fit: per_class(fit.confusion)
)
run.show(
    recall,
    ["recall"],
    "The same test rows, with one seed.",
    across="model",
    variant="Class",
)

# %% [markdown]
# ```{check} How many of the first split's training rows have no twin among its test rows
# len(apart.train)
# ```
#
# ```{solution-end}
# ```
