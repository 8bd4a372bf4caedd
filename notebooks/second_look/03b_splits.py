# %% [markdown]
# # Later flows, other hosts
#
# Study 1 splits its flows at random, and the other two name no other way. Each test flow then has neighbours in
# training from the same second and the same machine. A detector in use meets tomorrow's traffic, from new machines.
# What is left of each paper's best model then?
#
# On this page you will score splits by time and by host, and trace a drop to its rows. You need [twins](02_twins) and
# [shortcuts](03_shortcuts).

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
split = "random"  # a column's name adds a split by that column

# %% tags=["imports"]
import pandas as pd

from ids_lib import DATASETS, DataLacks, at_hand, listing, split_flows
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies import balancing, classifiers, selection
from ids_lib.studies.second_look import alarm_scores, attack_or_normal, with_validation

# %% [markdown]
# With `dataset = "auto"` we take every dataset at hand. In the published run, all but RT-IoT2022 are **samples**.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
others = [n for n in DATASETS if dataset == "auto" and n != flows.name and at_hand(n)]
datasets = [flows, *(run.load(name, max_rows=max_rows) for name in others)]

# %% [markdown]
# ## What the data allows
#
# - **By time**, we train on the earlier flows of each class and test on its later ones.
# - **By host**, all flows from one source address fall on one side. The seeds test three groups of hosts in turn, so
#   five seeds count two groups twice.
# - **By file**, the same goes for all flows of one file.
#
# The clock, the address and the file are kept in `flows.context`, apart from the features.

# %%
ways = ["time", "host", "file"]
known = pd.DataFrame(
    {each.title: each.context.nunique().reindex(ways) for each in datasets}
)
show_table(
    known.T.rename(columns=str.capitalize).add_suffix("s"),
    "Distinct values. A dash means that the data has none, or one file.",
    digits=0,
)

# %% [markdown]
# RT-IoT2022 has no clock, no address and one file. Its rows are sorted by class, and nothing says that they follow
# time within one, so this page has **no harder split of it**.
#
# A detector also needs normal flows and attacks on both sides. We try each split, and say what is lacking.


# %%
def split_by(flows, by):
    splits = [
        split_flows(flows, seed, by=by, test_size=run.settings.test_size)
        for seed in run.seeds
    ]
    sides = [y for each in splits for y in (each.y_train, each.y_test)]
    if not all(0 < (y == "Normal").mean() < 1 for y in sides):
        raise DataLacks(
            f"Split by {by}, {flows.title} lacks normal flows or attacks on one side."
        )
    return [with_validation(each, run.settings.validation_size) for each in splits]


harder = {}
for each in datasets:
    for by in [by for by in dict.fromkeys([*ways, split]) if by != "random"]:
        try:
            harder[each, by] = split_by(each, by)
        except DataLacks as lack:
            say(str(lack))
require(harder, "These flows allow only a random split.")

# %% [markdown]
# Five remain: CIC-IDS2017 and IoTID20 by time and by host, and Bot-IoT by host.
#
# ## Classes that training never sees
#
# An attack is usually launched from one machine. When that host is tested, no model can name its class.

# %%
missing = {
    (each.flows.title, each.by, f"seed {each.seed}"): ", ".join(each.untrained)
    for splits in harder.values()
    for each in splits
    if each.untrained
}
if missing:
    show_table(
        pd.Series(missing).to_frame("Classes"),
        "Classes with test rows and no training rows.",
    )

# %% [markdown]
# With two of the seeds, CIC-IDS2017's main attacker is tested, and takes twelve classes with it. We leave such rows
# out of the accuracy, and give their share.
#
# ## Each paper's best model
#
# Study 1's is the tree, and study 2's the ANN behind selection, scaling and PCA. Study 3's hybrid, in [our
# reconstruction](../balancing/01_method), only says attack or normal, which is easier.

# %%
naming = {
    "Decision tree": run.configure(classifiers.best_pipeline()),
    "ANN": run.configure(selection.best_pipeline()),
}
alarm_only = {"Hybrid": run.configure(balancing.best_pipeline())}
at_random = {(each, "random"): split_by(each, "random") for each in dict(harder.keys())}
results = {
    key: run.fit(naming, splits) | run.fit(alarm_only, list(map(attack_or_normal, splits)))
    for key, splits in (at_random | harder).items()
}

# %% [markdown]
# A harder split changes the mix of classes, and accuracy moves with the mix. So we take each class's recall on the
# random split too.


# %%
def by_class(fit):
    classes = fit.split.flows.classes
    right = (fit.split.y_test == fit.predicted).groupby(classes)
    table = pd.DataFrame({"rows": right.size(), "recall": right.mean()})
    return table.assign(trained=table.index.isin(classes.iloc[fit.split.train]))


on_random = {
    fit: by_class(other)["recall"]
    for (each, _), found in results.items()
    for name, fits in found.items()
    for fit, other in zip(fits, results[each, "random"][name], strict=True)
}

# %% [markdown]
# The *expected* accuracy assumes that each class is as easy as it was there. The *drop* is the shortfall.


# %%
def against_random(fit):
    table, easy = by_class(fit), on_random[fit]
    trained = table[table["trained"]]
    share = trained["rows"] / trained["rows"].sum()
    expected, accuracy = (share * easy).sum(), (share * trained["recall"]).sum()
    return {
        "untrained": 1 - trained["rows"].sum() / table["rows"].sum(),
        "expected": expected,
        "accuracy": accuracy,
        "drop": expected - accuracy,
        "fpr": 1 - table["recall"]["Normal"],
    }


scores = run.record("splits", list(results.values()), against_random)
measures = ["untrained", "expected", "accuracy", "drop"]
run.show(
    scores.query("split != 'random'"),
    measures,
    "The harder splits. The hybrid has two classes to tell apart.",
)

# %% [markdown]
# On CIC-IDS2017's later flows the tree loses {ours}`splits/drop/cic-ids2017-improved/time/Decision tree`. On
# IoTID20's it loses none. A split by time has the same test rows with every seed, so its ranges understate the doubt.
# On new hosts the tree loses from nothing to {ours}`splits/drop/cic-ids2017-improved/host/Decision tree|max` on
# CIC-IDS2017, and from {ours}`splits/drop/bot-iot/host/Decision tree|min|bare` to
# {ours}`splits/drop/bot-iot/host/Decision tree|max` on Bot-IoT.
#
# Accuracy hides the normal flows, a minority here. So we ask all three models whether a flow is any attack at all, on
# every test row. MCC is 1 for a perfect answer and 0 for a guess.


# %%
def as_alarms(fit):
    return alarm_scores(fit.split.y_test != "Normal", fit.predicted != "Normal")


alarmed = run.record("split-alarms", list(results.values()), as_alarms)
alarmed = alarmed.sort_values("dataset", kind="stable")
run.show(alarmed, ["mcc", "fpr"], "Attack or normal.", across="model")

# %% tags=["hide-input"]
titles = alarmed["dataset"].map({each.name: each.title for each in datasets})
points = alarmed.assign(trial=titles + ", " + alarmed["split"])
show_figure(
    run.plot(points, ["mcc", "fpr"], y="trial", hue="model"),
    "Attack or normal, on each split. Whiskers span the seeds.",
    alt="Dot plots of each model's MCC and false alarms, with a row for each dataset and split.",
)

# %% [markdown]
# On CIC-IDS2017's new hosts the tree's MCC falls from
# {ours}`split-alarms/mcc/cic-ids2017-improved/random/Decision tree` to
# {ours}`split-alarms/mcc/cic-ids2017-improved/host/Decision tree`, as they bring attacks that it has seldom or never
# met. On IoTID20's it flags {ours}`split-alarms/fpr/iotid20/host/Decision tree|min|0` to
# {ours}`split-alarms/fpr/iotid20/host/Decision tree|max|0` of the normal flows, against
# {ours}`split-alarms/fpr/iotid20/random/Decision tree|0` on a random split.
#
# ## The rows behind the drops
#
# For each tree we take the class that loses the most rows, and find the column in which its missed rows most often
# lie outside the middle 98% of its training values.


# %%
def strangest_column(missed, trained):
    outside = (missed.lt(trained.quantile(0.01)) | missed.gt(trained.quantile(0.99))).mean()
    name = outside.idxmax()
    return name, {
        "outside": outside[name],
        "usual": trained[name].median(),
        "missed": missed[name].median(),
    }


# %%
def worst_class(fit):
    each, numbers = fit.split, fit.model[0].transform(fit.split.features).astype(float)
    table, easy = by_class(fit).query("trained"), on_random[fit]
    name = ((easy - table["recall"]) * table["rows"]).idxmax()
    missed = each.test[(each.y_test == name) & (fit.predicted != name)]
    trained = each.train[each.y_train == name]
    column, found = strangest_column(numbers.iloc[missed], numbers.iloc[trained])
    found |= {
        "train_rows": len(trained),
        "test_rows": table["rows"][name],
        "recall": table["recall"][name],
    }
    return pd.DataFrame({(name, column): found}).T.rename_axis(["arm", "variant"])


# %% [markdown]
# Seeds that test different hosts can point to different classes.

# %%
trees = [fit for key in harder for fit in results[key]["Decision tree"]]
losing = [fit for fit in trees if against_random(fit)["drop"] > 0.02]
if losing:
    worst = run.record("drops", losing, worst_class)
    measures = ["train_rows", "test_rows", "recall", "outside", "usual", "missed"]
    run.show(
        worst,
        measures,
        "Where the tree drops by over two points.",
        arm="Class",
        variant="Column",
    )

# %% [markdown]
# Such a column is a clue, and no proof that the tree leans on it.
#
# - **An attack has phases.** CIC-IDS2017's late Slowloris flows are connections that close, with FIN flags that the
#   early ones lack. Recall falls to {ours}`drops/recall/DoS Slowloris`.
# - **One machine sends nearly all of an attack.** When it is tested, the tree has
#   {ours}`drops/train_rows/host/Infiltration - Portscan` rows of the infiltration's port scan to learn from, and
#   names {ours}`drops/recall/host/Infiltration - Portscan|0` of the rest correctly. That one class makes nearly all of
#   CIC-IDS2017's drop by host.
# - **Hosts have habits.** Each of IoTID20's three uses ports of its own. One of Bot-IoT's sends much of its DoS at
#   twice the usual rate, and recall on it falls to {ours}`drops/recall/bot-iot/DoS/srate`.
#
# ## Findings
#
# A score on new hosts depends so much on which hosts are tested that no mean drop is established. That swing is the
# lesson: a random split is the right test of a paper's number, and the wrong forecast of a detector's work. When you
# record flows, keep the clock and the addresses, and launch each attack from several machines.
#
# ```{claims} time-costs-accuracy host-costs-accuracy
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-splits-ports
#
# Does the tree hold up better on the harder splits without the ports?
# ```

# %% [markdown]
# ```{solution-start} second-look-splits-ports
# :class: dropdown
# ```
#
# Its accuracy gains about three points at most, but false alarms fall on Bot-IoT's and IoTID20's new hosts.

# %%
no_ports = {
    key: [
        each.but(features=each.features.drop(columns=list(each.flows.ports)))
        for each in splits
    ]
    for key, splits in harder.items()
}
blind = run.fit(dict.fromkeys(no_ports, naming["Decision tree"]), no_ports)
without = [fit for fits in blind.values() for fit in fits]
on_random |= {fit: on_random[other] for fit, other in zip(without, trees, strict=True)}
versions = {"with ports": trees, "without": without}
compared = run.measure(versions, against_random)
run.show(compared, ["accuracy", "fpr"], "The tree on the harder splits.", across="model")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-splits-moment
#
# Our split by time cuts each class at its own moment. A real detector is trained up to one moment for all. Cut each
# dataset that has a clock after 70% of its flows. Which classes does training lose?
# ```

# %% [markdown]
# ```{solution-start} second-look-splits-moment
# :class: dropdown
# ```
#
# Those launched last: three of CIC-IDS2017's, and one of IoTID20's. In CIC-IDS2017 no attack is then on both sides,
# so a single cut tests only [unseen attacks](06_unseen). That is why we cut each class by itself.

# %%
for each in [each for each, by in harder if by == "time"]:
    is_late = each.context["time"].rank(method="min", pct=True) > 1 - run.settings.test_size
    early, late = set(each.classes[~is_late]), set(each.classes[is_late])
    say(f"{each.title}. Untrained: {listing(sorted(late - early))}.")
    say(f"On both sides: {listing(sorted(late & early))}.")

# %% [markdown]
# ```{solution-end}
# ```
