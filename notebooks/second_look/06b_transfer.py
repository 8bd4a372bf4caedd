# %% [markdown]
# # Another network
#
# Studies 1 and 2 leave other datasets as future work, and propose to retrain as attacks change
# {cite:p}`study1,study2`. What is a trained model worth on another network, and how many local labels bring it back?
#
# On this page you will match the columns of two flow meters, move a model between datasets, and test retraining
# against starting afresh. You need [the harder splits](03b_splits) and [labels](03c_labels).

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
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, at_hand, match_columns, meter_columns, score_predictions
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies import balancing, classifiers, selection
from ids_lib.studies.second_look import alarm_scores, attack_or_normal

# %% [markdown]
# ## Columns that mean the same
#
# RT-IoT2022 was measured by Zeek FlowMeter, the others by CICFlowMeter. `match_columns` gives their columns common
# names and units, from a table that we checked against the meters' source code (`meter_columns()`). It leaves
# out those that differ in meaning, such as flags and windows. We drop the ports too.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
require(
    match_columns(flows.features).shape[1] >= 10,
    f"A transfer needs ten columns of CICFlowMeter or Zeek FlowMeter, which {flows.title} lacks.",
)
metered = ["rt-iot2022", "cic-ids2017-improved", "iotid20", "aci-iot-2023"]
others = [name for name in metered if name != flows.name and at_hand(name)]
require(others, "A transfer needs a second dataset: `ids-book data` says how to get one.")
datasets = [flows, *(run.load(name, max_rows=max_rows) for name in others)]
tables = {each: match_columns(each.features) for each in datasets}
shared = pd.concat([table[:0] for table in tables.values()], join="inner").columns
shared = shared.drop(["src_port", "dst_port"], errors="ignore")
say(f"The datasets share {len(shared)} columns.")

# %% [markdown]
# A wrong unit would look just like a failed transfer, so we test the data too. A flow's rate times its duration, and
# its mean gap times its gaps, must give back its packets and its duration.


# %%
def checks(table):
    table = table.reindex(columns=meter_columns().index)
    packets, seconds = table["fwd_packets"] + table["bwd_packets"], table["duration"] / 1e6
    rates, gaps = table["packets_per_second"], table["gap_mean"] / 1e6
    return {
        "Rate × duration ÷ packets": (rates * seconds / packets).median(),
        "Gaps ÷ duration": (gaps * (packets - 1) / seconds).median(),
        "Longest flow (s)": seconds.max(),
        "No forward packet (%)": 100 * (table["fwd_packets"] == 0).mean(),
    }


checked = pd.DataFrame({each.title: checks(tables[each]) for each in datasets})
show_table(checked.T, "The two ratios are medians, and should be near 1.", digits=4)

# %% [markdown]
# The units of time agree, but the flows do not. Our **sample** of IoTID20 is cut into pieces of under a millisecond,
# many with no forward packet. So the fairest pair is RT-IoT2022 and our **sample** of CIC-IDS2017, which is office
# traffic.
#
# ## Train here, test there
#
# The datasets hold different attacks, so the task is attack or normal. We score it by MCC, which is 1 for a perfect
# answer and 0 for a guess. First one tree, by hand.

# %%
splits = {
    each: [
        attack_or_normal(one.but(features=tables[each][shared]))
        for one in run.split(each, by=split, test_size=run.settings.test_size)
    ]
    for each in datasets
}
sides = [y for each in splits.values() for one in each for y in (one.y_train, one.y_test)]
require(
    all(y.nunique() == 2 for y in sides),
    "The training and test rows each need normal flows and attacks.",
)

# %%
here, there = splits[datasets[0]][0], splits[datasets[1]][0]
tree = DecisionTreeClassifier(max_depth=run.settings.tree_depth, random_state=here.seed)
tree = make_pipeline(FlowEncoder(), tree).fit(here.X_train, here.y_train)
for each in here, there:
    mcc = matthews_corrcoef(each.y_test, tree.predict(each.X_test))
    say(f"Trained on {flows.title}, tested on {each.flows.title}: MCC {mcc:.2f}.")

# %% [markdown]
# Now every pair, with each paper's best model and XGBoost, on all the training rows. The hybrid is
# [our reconstruction](../balancing/01_method) of study 3's. The quick profile leaves out the networks.

# %%
models = {name: classifiers.pipelines()[name] for name in ["Decision tree", "XGBoost"]}
if not run.quick:
    models |= {"ANN": selection.best_pipeline(), "Hybrid": balancing.best_pipeline()}
models = run.configure(models)
fitted = {each: run.fit(models, splits[each]) for each in datasets}

# %%
overall, by_class = [], []
for target, source, name in product(datasets, datasets, models):
    for fit, each in zip(fitted[source][name], splits[target], strict=True):
        chance = fit.predict_proba(each.X_test)["Attack"]
        is_attack, alarm = each.y_test == "Attack", chance > 0.5
        row = {"dataset": target.name, "arm": f"from {source.title}", "model": name}
        row["seed"] = each.seed
        row["variant"] = "same network" if source is target else "another network"
        auc = roc_auc_score(is_attack, chance)
        overall.append(row | alarm_scores(is_attack, alarm) | {"auc": auc})
        if source is not target:
            for kind, share in alarm.groupby(target.classes).mean().items():
                by_class.append(row | {"variant": kind, "flagged": share})

# %%
flagged = run.record("transfer-by-class", pd.DataFrame(by_class))
moved = run.record("transfer", pd.DataFrame(overall)).assign(variant="")
layout = {"across": "model", "dataset": "Tested on", "arm": "Trained"}
run.show(moved, ["mcc"], "Each model on each dataset.", **layout)

# %% [markdown]
# Averaged over this table, MCC falls from {ours}`mcc-at-home` on a model's own dataset to {ours}`mcc-abroad` on
# another. The tree goes from {ours}`transfer/mcc/rt-iot2022/from RT-IoT2022/Decision tree` on RT-IoT2022 to
# {ours}`transfer/mcc/cic-ids2017-improved/from RT-IoT2022/Decision tree` on CIC-IDS2017. Others have found the same
# between other datasets {cite:p}`cantone2024cross`.
#
# One pair of the six carries over with every model, and makes most of the lower mean: from IoTID20 to RT-IoT2022, where
# the tree has {ours}`transfer/mcc/rt-iot2022/from IoTID20/Decision tree`. A score can rest on a few classes, so we
# count the alarms by class.

# %% tags=["hide-input"]
heights = [each.classes.nunique() + 2 for each in datasets]
figure, axes = plt.subplots(
    len(datasets), figsize=(7.5, 0.27 * sum(heights)), height_ratios=heights
)
for ax, each in zip(axes, datasets, strict=True):
    rows = flagged[flagged["dataset"] == each.name]
    table = 100 * rows.pivot_table("flagged", "variant", ["arm", "model"], sort=False)
    table = table.reindex(["Normal", *table.index.drop("Normal")])
    names = [name.replace("Decision t", "T") for _, name in table.columns]
    style = {"fmt": ".0f", "cmap": "Blues", "vmin": 0, "vmax": 100, "cbar": False}
    sns.heatmap(table, annot=True, xticklabels=names, yticklabels=True, ax=ax, **style)
    sources = table.columns.unique("arm")
    middles = (np.arange(len(sources)) + 0.5) * len(models)
    ax.secondary_xaxis("top").set_xticks(middles, sources)
    ax.vlines(middles[1:] - len(models) / 2, 0, len(table), color="white", linewidth=6)
    ax.set(xlabel="", ylabel=f"On {each.title}")
    ax.tick_params(rotation=0)
show_figure(
    figure,
    "Test flows that raise an alarm (%), as means over the seeds. For Normal, these are false alarms.",
    alt="For each dataset, a grid of the share of each class that each foreign model flags.",
)

# %% [markdown]
# That pair works on the flood and the scans, whose flows have a packet or two, as IoTID20's do. It misses Slowloris
# and the brute force. On CIC-IDS2017 the same models find little but the scans.
#
# Models from RT-IoT2022 fail the other way. They know the normal traffic of three devices, and the tree flags
# {ours}`transfer-by-class/flagged/cic-ids2017-improved/from RT-IoT2022/Decision tree/Normal` of an office's.
#
# ## Retraining
#
# We add labelled local flows to the foreign ones and train again. The control trains on those local flows alone. They
# are random training rows, both normal and attack. To save time **the foreign rows are capped at 5,000**, and the
# hybrid is left out.


# %%
def with_local_labels(local, foreign, counts, cap):
    borrowed = foreign.X_train.sample(frac=1, random_state=local.seed).head(cap)
    joined = local.but(
        features=pd.concat([local.features, borrowed], ignore_index=True),
        labels=pd.concat([local.labels, foreign.labels[borrowed.index]], ignore_index=True),
    )
    added = np.arange(len(local.labels), len(joined.labels))
    drawn = local.y_train.sample(frac=1, random_state=local.seed)
    drawn = drawn.duplicated().sort_values(kind="stable").index  # one of each side first
    if foreign is local:
        return [local.but(train=np.sort(drawn[:count])) for count in counts]
    return [joined.but(train=np.union1d(drawn[:count], added)) for count in counts]


# %%
models.pop("Hybrid", None)
fits, cap = [], run.settings.foreign_rows
for target in datasets:
    fewest = min(len(each.train) for each in splits[target])
    counts = [count for count in run.settings.local_labels if 1 < count <= fewest]
    for source in sorted(datasets, key=lambda each: each is not target):
        pairs = zip(splits[target], splits[source], strict=True)
        rows = zip(*(with_local_labels(*pair, counts, cap) for pair in pairs), strict=True)
        arm = "alone" if source is target else f"added to {source.title}"
        for count, each in zip(counts, rows, strict=True):
            fits.append({(arm, f"{count} labels"): run.fit(models, each)})
require(fits, "No dataset has as many training rows as `local_labels` asks for.")


# %%
def mcc_of(fit):
    return {"mcc": score_predictions(fit.split.y_test, fit.predicted, "Attack")["mcc"]}


retrained = run.record("retraining", fits, mcc_of, names=["arm", "variant", "model"])
start = retrained["arm"].where(retrained["arm"] == "alone", "added")
means = retrained.assign(arm=start).groupby(
    ["dataset", "model", "arm", "variant", "seed"], sort=False, as_index=False
)
caption = "Local labels alone, or added to foreign rows (a mean over the sources)."
run.show(run.measure(means["mcc"].mean()), ["mcc"], caption, across="variant", arm="Labels")

# %% [markdown]
# The labels do the work. Alone, 500 bring back most of the score: on CIC-IDS2017 the tree reaches
# {ours}`retraining/mcc/cic-ids2017-improved/alone/Decision tree/500 labels`. With foreign rows added the means are
# mostly lower, and then on no dataset do 500 clearly restore nine tenths of the score for both papers' models.
# Foreign rows help much in one place: XGBoost learns next to nothing from 25 of RT-IoT2022's flows alone.
#
# The local labels come from the same recording as the test rows, [twins](02_twins) included, so these counts are a
# best case. And we tried only the plainest retraining, in which a foreign row counts as much as a local one.
#
# ## Findings
#
# Network, attacks and often the flow meter change at once here, and we cannot say which costs most. Whichever it is, a
# score on one dataset does not forecast another.
#
# ```{claims} transfer-halves-mcc local-labels-restore foreign-rows-help
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-transfer-columns
#
# Did we drop the columns that would have carried over? `match_columns(table, like)` matches every column that two
# meters both name, ports and flags included. Move XGBoost between the first two datasets with those.
# ```

# %% [markdown]
# ```{solution-start} second-look-transfer-columns
# :class: dropdown
# ```
#
# Twice the columns help a little, and leave MCC far below its value at home in both directions.

# %%
wide = {there: match_columns(there.flows.features, here.flows.features)}
wide[here] = here.flows.features[wide[there].columns]
for source, target in (here, there), (there, here):
    (fit,) = run.fit({0: models["XGBoost"]}, [source.but(features=wide[source])])[0]
    mcc = matthews_corrcoef(target.y_test, fit.predict(wide[target].iloc[target.test]))
    say(f"From {source.flows.title}, on {wide[here].shape[1]} columns: MCC {mcc:.2f}.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-transfer-threshold
#
# Perhaps only the threshold is wrong. Look at the area under the ROC curve, which needs none: 1 is a perfect order,
# and 0.5 a guess.
# ```

# %% [markdown]
# ```{solution-start} second-look-transfer-threshold
# :class: dropdown
# ```
#
# Seldom. Besides the pair that works, only XGBoost from CIC-IDS2017 orders RT-IoT2022's flows well. About half of the
# moved models are near a guess.

# %%
run.show(moved, ["auc"], "The same fits.", **layout)

# %% [markdown]
# ```{solution-end}
# ```
