# %% [markdown]
# # Class by class
#
# An accuracy of {paper}`table3.decision-tree.accuracy` can hide an attack that is mostly missed. Section 3.4 of
# the paper breaks the tree's score down by class, and finds one: it recognises {paper}`table4.udp-flood.recall` of
# the UDP floods.
#
# On this page you will rerun that breakdown, put an interval on each recall, and test the paper's view that
# rarity is to blame. You need [the multi-class results](06_multiclass).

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
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from ids_lib import per_class, wilson_interval
from ids_lib.page import Run, say, show_figure
from ids_lib.studies.classifiers import pipelines, prepare, split_both_ways, thin

# %% [markdown]
# The fits are those of the last chapter.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))
models = run.configure(pipelines())
results = run.fit(models, multiclass)

# %% [markdown]
# ## Table 4
#
# For each class, recall is the share of its flows that a model names correctly, and precision is the share
# of the flows given that name that deserve it.


# %%
def by_class(fit):
    table = per_class(fit.confusion).query("rows > 0")
    return table.rename(index={"Normal": "Benign"}, columns={"rows": "test_rows"})


scores = run.record("per-class", results, by_class)
tree = scores.query("model == 'Decision tree'")
shown = ["precision", "recall", "f1", "test_rows"]
run.show(tree, shown, f"The decision tree on {flows.title}.", variant="Class")

# %% [markdown]
# As in the paper, most classes are all but solved. Unlike the paper's, none fails. Only Benign has the same name in
# both datasets, so only its row compares the two.
#
# ```{claims} table4
# ```
#
# ## What can a few dozen rows tell?
#
# A recall rests on the class's own test rows, however many the others have. The Wilson interval gives the true rates
# that could plausibly have produced the count, and does not shrink to nothing when every row is right.


# %%
def interval(row):
    hits = round(row["recall"] * row["test_rows"])
    return pd.Series(wilson_interval(hits, row["test_rows"]), ["low", "high"])


first = by_class(results["Decision tree"][0]).sort_values("f1")
intervals = 100 * first.apply(interval, axis=1)

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 1.3 + 0.34 * len(first)))
places = np.arange(len(first))
ax.hlines(
    places, intervals["low"], intervals["high"], "0.4", label="95% interval of recall"
)
for shift, name, marker in (0.22, "Precision", "s"), (0, "Recall", "o"), (-0.22, "F1", "^"):
    ax.plot(100 * first[name.lower()], places + shift, marker, label=name)
ax.set_yticks(places, [f"{name} ({rows:,})" for name, rows in first["test_rows"].items()])
ax.set(xlabel="Per cent", ylabel="Class (test rows)")
figure.legend(loc="outside upper center", ncols=4, frameon=False)
show_figure(
    figure,
    f"The tree's scores on each class (seed {run.seeds[0]}). The intervals are ours.",
    alt="A dot plot of precision, recall and F1 for each class, with a line for the interval of recall.",
    mirrors="Figure 14",
)

# %% [markdown]
# The smallest class has the widest interval, though its score is perfect. The paper's UDP Flood has only
# {paper}`table4.udp-flood.test_rows` test rows. How wide is its interval?

# %%
theirs = run.paper.table("table4")
low, high = interval(theirs.assign(recall=theirs["recall"] / 100).loc["UDP Flood"])
say(f"The paper's recall of UDP Flood: from {low:.0%} to {high:.0%}.")

# %% [markdown]
# So the failure is real: even the top of that interval is poor. The paper's conclusions blame the few test rows, but
# those make a score uncertain, not low. Few *training* rows could, as section 4.3 says.
#
# ## Is rarity the cause?
#
# If it is, the rarest class should be the hardest for every model. The paper says so of all five, but tabulates only
# the tree's recall.


# %%
def rarest_and_lowest(fit):
    classes = by_class(fit).sort_values("test_rows")
    recall = classes["recall"]
    return {"rarest_recall": recall.iloc[0], "lowest_recall": recall.min()}


run.record("rarest", results, rarest_and_lowest)
run.show(scores, ["recall"], "Every model on each class.", across="model", variant="Class")

# %% [markdown]
# On the stand-in the hard classes are the two port scans, which are among the largest.
#
# But no class here is as rare as UDP Flood, so we make one. We take each attack in turn, cut its training rows
# to UDP Flood's share of the paper's data, and leave the test rows as they are.

# %%
counts = run.paper.table("table1")["rows"]
rare_share = counts["UDP Flood"] / counts.sum()


def starve(one, attack):
    own = one.train[one.y_train == attack]
    kept = int(np.ceil(rare_share * len(one.train)))
    dropped = np.random.default_rng(one.seed).permutation(own)[kept:]
    return one.but(train=np.setdiff1d(one.train, dropped), settings={"starved": attack})


# %% [markdown]
# Then we refit the tree. On a large dataset, `thin` first takes a stratified subsample, to keep the many fits
# affordable.

# %%
whole = [thin(each, run.settings.comparison_rows) for each in multiclass]
attacks = flows.classes.value_counts().index.drop("Normal")
starved = {attack: [starve(each, attack) for each in whole] for attack in attacks}
fits = run.fit(dict.fromkeys(attacks, models["Decision tree"]), starved)


# %%
def when_rare(fit):
    attack = fit.split.settings["starved"]
    recall = by_class(fit)["recall"].get(attack, np.nan)
    return {"train_rows": (fit.split.y_train == attack).sum(), "recall": recall}


rare = run.record("starved", fits, when_rare, names=["variant"])
run.show(rare, ["train_rows", "recall"], "Each attack, made rare.", variant="Attack")

# %% [markdown]
# Rarity alone does not make our tree fail. From {ours}`starved/train_rows/Portscan` training rows, the median attack
# keeps a recall of {ours}`rarity-explains-failure`. The one that suffers most is Portscan, at
# {ours}`starved/recall/Portscan|1`, and it has a large class that looks just like it.
#
# The paper's 350,000 training rows held about 225 UDP floods, so ours is the harsher test. Those floods seem to
# resemble another class too: [most of those that we have seen](08b_own_data) look like ordinary traffic. [Rare
# classes](../second_look/04_rare_classes) tries the remedies that the paper proposes.
#
# ```{claims} most-classes-above-99 rarest-class-hardest rarity-explains-failure
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-per-class-rows
#
# A model gets every test row of a class right. How many rows does it take before you can claim a recall above
# 99%?
# ```

# %% [markdown]
# ```{solution-start} classifiers-per-class-rows
# :class: dropdown
# ```
#
# Nearly 400, eight times as many as the paper has of UDP Flood. We raise the count until the lower end of the
# interval passes 99%.

# %%
next(rows for rows in range(1, 1000) if wilson_interval(rows, rows)[0] > 0.99)

# %% [markdown]
# ```{check} The fewest rows, by Wilson's interval
# _
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-per-class-macro
#
# Work out the macro F1 of the paper's tree from Table 4. How does it compare with Table 3?
# ```

# %% [markdown]
# ```{solution-start} classifiers-per-class-macro
# :class: dropdown
# ```
#
# It is more than five points below Table 3's {paper}`table3.decision-tree.f1`, nearly all because of UDP Flood.
# Macro F1 is the plain mean of the classes' F1, and weighting them by their test rows gives Table 3's figure.

# %%
weighted = np.average(theirs["f1"], weights=theirs["test_rows"])
say(f"Macro F1: {theirs['f1'].mean():.2f}%. Weighted F1: {weighted:.2f}%.")

# %% [markdown]
# ```{check} The macro F1, from 0 to 1
# :within: 0.001
# theirs["f1"].mean() / 100
# ```
#
# ```{solution-end}
# ```
