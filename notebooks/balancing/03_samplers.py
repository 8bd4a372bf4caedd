# %% [markdown]
# # Four ways to balance
#
# Table 8 is the heart of the paper. It trains the hybrid after no balancing, SMOTE, random under-sampling and
# CSMCR, and finds that CSMCR scores like SMOTE in a fraction of the time. Our copy of the text lacks the table, so
# its cells come from the publisher's page for the article.
#
# On this page you will work out what its test rows must have been, rerun it that way with our reconstructions, and
# rerun it with test rows that no sampler has touched. You need [the ratios page](02_ratios).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split, one order for the samplers and one start for the models
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes all of the four at hand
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
from imblearn.over_sampling import SMOTE
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from ids_lib import title_of, twin_ids
from ids_lib.page import Run, colours, say, show_figure, show_table
from ids_lib.studies.balancing import (
    CLOCK_COLUMNS,
    SAMPLERS,
    balance_before_split,
    for_controls,
    largest,
    load_splits,
    on_both_tests,
    pipeline,
    two_models,
)

# %%
run = Run("balancing", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
reading |= {"max_rows": max_rows, "test_dataset": test_dataset}
splits, note = load_splits(run, dataset, by=split, **reading)
say(note)

# %% [markdown]
# ## What were the paper's test rows?
#
# Our text does not say, but the scores do. For each positive test row, a model with recall R and precision P
# makes 1 − R misses and R (1 − P) / P false positives. Dividing 1 − accuracy by their sum gives the share of the
# test rows that were positive.

# %%
paper = run.paper.table("table8")
errors = paper.eval("1 - recall + recall * (1 - precision) / precision")
positives = ((1 - paper["accuracy"]) / errors).where(paper["accuracy"] < 1)
caption = "Positive test rows that Table 8 implies (%). Perfect scores imply nothing."
show_table(100 * positives.unstack(sort=False).rename_axis(columns=None), caption, digits=1)

# %% [markdown]
# Without balancing, about a tenth of RT-IoT2022's test rows were positive. That is the share of its normal
# traffic, so the minority is the positive class. After any sampler, about half were: the test rows had
# been balanced too. (Bot-IoT's unbalanced row is a puzzle, since its release is 0.013% normal.)
#
# By the same arithmetic the paper's headline scores, in [Table 4](02_ratios) and [Table 11](07_verdict), imply a third
# on IoTID20 and two thirds on Bot-IoT. We take them to be from 1:1, but those are the shares of a run at 1:2, if
# Bot-IoT's positive class was its majority. So they may belong to Table 5, which would explain why they differ from
# CSMCR's in Table 8.
#
# ## Balanced before the split
#
# We follow that order first. SMOTE {cite:p}`chawla2002smote` grows the minority with rows that lie between a real
# row and one of its neighbours. It even invents protocols between TCP and UDP; we leave it so, as the paper names
# plain SMOTE.

# %%
models, samplers = two_models(run), run.configure(SAMPLERS)
scores = []
for name, sampler in samplers.items():  # one at a time, since the balanced tables are large
    results = run.fit(models, balance_before_split(sampler, splits))
    scores.append(run.record("samplers", results, on_both_tests, variant=name))
    del results
before = pd.concat(scores, ignore_index=True)

# %% [markdown]
# ```{claims} table8
# ```
#
# CSMCR's F1 is within 0.03 of the paper's. But its rivals do not fail, so it comes last of the three samplers on every
# dataset. On RT-IoT2022 random under-sampling has an F1 of {ours}`samplers/f1/resampled/Hybrid/Random/rt-iot2022`
# against the paper's {paper}`table8.rt-iot2022.random.f1`, and on Bot-IoT
# {ours}`samplers/f1/resampled/Hybrid/Random/bot-iot` against {paper}`table8.bot-iot.random.f1`.
# [The verdict](07_verdict) looks for the cause.
#
# Figures 4 to 9 all appear to draw this table. We do not have their images, so ours follow the text.

# %% tags=["hide-input"]
ours = before.query("model == 'Hybrid' and arm == 'resampled'")
means = ours.groupby(["variant", ours["dataset"].map(title_of)], sort=False)
means = means[list(paper)].mean().rename_axis(["Balancing", "Dataset"])
cells = means.drop(columns="time").rename(columns=lambda m: run.paper.measure(m).heading)
style = {"cmap": "Blues", "vmin": cells.min().min(), "vmax": 1, "annot_kws": {"size": 8}}
figure, axes = plt.subplots(2, 2, figsize=(7.5, 4.8), sharex=True, sharey=True)
for ax, name in zip(axes.flat, ["CSMCR", "No balancing", "SMOTE", "Random"], strict=True):
    sns.heatmap(cells.loc[name], annot=True, fmt=".3f", cbar=False, ax=ax, **style)
    ax.set(title=name, ylabel="")
    ax.tick_params(axis="y", rotation=0)
show_figure(
    figure,
    "The hybrid after each way of balancing, on resampled test rows. Darker is better.",
    alt="Four shaded tables, one a way of balancing, of seven measures on each dataset.",
    mirrors=["Figure 5", "Figure 6", "Figure 7", "Figure 8"],
)
show_figure(
    run.plot(ours, ["accuracy", "mcc", "markedness", "fmi"], y="dataset", hue="variant"),
    "The same scores side by side. Whiskers span the seeds.",
    alt="Dot plots of accuracy, MCC, markedness and FMI for each dataset and way of balancing.",
    mirrors="Figure 9",
)

# %% [markdown]
# Each sampler wrote its own exam. SMOTE's test rows include invented ones, drawn between rows that the model trained
# on. CSMCR's favour the odd rows of the majority. So we score the same models on the untouched rows.

# %%
hybrids = before.query("model == 'Hybrid'")
caption = "The hybrid's F1. A sample of N-BaIoT or Bot-IoT is thinned."
run.show(hybrids, ["f1"], caption, across="arm", dataset="Dataset", variant="Balancing")

# %% [markdown]
# Resampled rows flatter SMOTE and random under-sampling on every dataset. The largest drop is CSMCR's on IoTID20, from
# {ours}`samplers/f1/resampled/Hybrid/CSMCR/iotid20|2` to {ours}`samplers/f1/untouched/Hybrid/CSMCR/iotid20|2`.
#
# ## Balanced after the split
#
# With the sampler inside the pipeline, every model sits the same exam, and "No balancing" is the score to beat. We
# add *class weights*, which keep every row but make an error on the minority cost more.

# %%
pipelines = {}
for name, model in models.items():
    pipelines |= {(name, way): pipeline(each, model) for way, each in samplers.items()}
    if "class_weight" in model.get_params():
        weighted = clone(model).set_params(class_weight="balanced")
        pipelines[name, "Class weights"] = pipeline(None, weighted)
after = run.record("after", run.fit(pipelines, for_controls(run, splits)))
columns, caption = ["recall", "precision", "f1"], "Balanced after the split."
run.show(after, columns, caption, across="model", dataset="Dataset", variant="Balancing")

# %% [markdown]
# Balancing buys next to nothing here. It adds no information: it moves the boundary, and pays for recall with
# precision. We now set CSMCR against each rival. A *point* is 0.01 of F1.


# %%
def gain_over_rivals(rows):
    f1 = rows.set_index("variant")["f1"]
    return (f1["CSMCR"] - f1[["No balancing", "Random", "SMOTE"]]).to_frame("gain")


pairs = dict(list(after.groupby(["model", "dataset"], sort=False)))
gains = run.record("gains", pairs, gain_over_rivals, names=["model", "dataset"])
caption = "What CSMCR gains in F1 over each rival, balanced after the split."
run.show(gains, ["gain"], caption, across="variant", dataset="Dataset")

# %% [markdown]
# **CSMCR usually beats dropping rows at random**: in seven of the eight pairs of a model and a dataset. On RT-IoT2022,
# the one whole release, the hybrid gains {ours}`gains/gain/Hybrid/Random/rt-iot2022`,
# and comes within {ours}`gains/gain/Hybrid/No balancing/rt-iot2022|abs` of training on every row.
#
# **It is no better than keeping them all**, and once it is far worse. The hybrid loses
# {ours}`gains/gain/Hybrid/No balancing/iotid20|abs|1` on our small sample of IoTID20, where XGBoost loses
# {ours}`gains/gain/XGBoost/No balancing/iotid20|abs|1`. That one case makes nearly all of the hybrid's mean loss.
# We had to guess theta, but [other values](05_similarity) at best narrow the gap.
#
# ## Dropping copies drops their weight
#
# Five of N-BaIoT's columns hold clock time, and outside this study the book sets them aside. Without them, thousands of
# attack rows are one and the same flow. As a control we drop the five, and count the copies of the commonest flow that
# each sampler leaves. We count errors by rows, and by distinct flows, where [twins](../second_look/02_twins) count
# once.


# %%
def without_clocks(split):
    features = split.features.drop(columns=CLOCK_COLUMNS, errors="ignore")
    return split.but(features=features, twins=twin_ids(split.flows.but(features=features)))


def copies(fit):
    twins, kept = fit.split.twins, getattr(fit.model[2], "sample_indices_", slice(None))
    wrong = twins[fit.split.test][fit.predicted != fit.split.y_test.to_numpy()]
    return {
        "copies": (twins[fit.split.train][kept] == pd.Series(twins).mode()[0]).sum(),
        "f1": fit.scores()["f1"],
        "wrong_rows": len(wrong),
        "wrong_flows": len(set(wrong)),
    }


# %%
if n_baiot := for_controls(run, [each for each in splits if each.flows.name == "n-baiot"]):
    ways = "No balancing", "Random", "CSMCR"
    three = {key: each for key, each in pipelines.items() if key[1] in ways}
    fits = run.fit(three, [without_clocks(each) for each in n_baiot])
    control = run.record("clockless", fits, copies)
    columns = ["copies", "f1", "wrong_rows", "wrong_flows"]
    caption = "N-BaIoT (thinned, if a sample) without its clocks, balanced after the split."
    run.show(control, columns, caption, variant="Balancing")
else:
    say("This control needs N-BaIoT.")

# %% [markdown]
# The hybrid's F1 after CSMCR falls to {ours}`clockless/f1/Hybrid/CSMCR|2`, yet its
# {ours}`clockless/wrong_rows/Hybrid/CSMCR` errors are only {ours}`clockless/wrong_flows/Hybrid/CSMCR` distinct flows.
# One flow fills {ours}`clockless/copies/Hybrid/No balancing` training rows, of which CSMCR
# keeps {ours}`clockless/copies/Hybrid/CSMCR`. The network can afford to get that rarity wrong, and then pays for
# every copy in the test. XGBoost learns the flow from one row.
#
# The paper presumably had the five columns, so none of its claims is judged on this control. But a detector for real
# traffic would have to do without a clock.
#
# ## Where the time goes
#
# Choosing rows with care takes time, and training on fewer rows saves it, so we keep the two apart.

# %%
columns = ["train_rows", "sample_seconds", "train_seconds"]
caption = "CPU seconds of the runs in Table 8, without the time to compile a network."
run.show(ours, columns, caption, dataset="Dataset", variant="Balancing")

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.2), sharey=True)
style = {"x": "Dataset", "y": "time", "hue": "Balancing", "palette": colours(samplers)}
for ax, (title, times) in zip(axes, {"Paper": paper, "Ours": means}.items(), strict=True):
    shares = times["time"] / times["time"].groupby("Dataset").transform("max")
    sns.barplot(shares.reset_index(), ax=ax, **style)
    ax.set(title=title, xlabel="", ylabel="Time, as a share of the slowest")
    ax.get_legend().remove()
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
show_figure(
    figure,
    "Time of each way of balancing, divided by the slowest on that dataset. Ours includes sampling.",
    alt="Bar charts of relative time for four ways of balancing on each dataset, in the paper and in our run.",
    mirrors="Figure 4",
)

# %% [markdown]
# The abstract says that CSMCR saves {paper}`time-saved` of the training time against over-sampling, without saying
# how that was averaged. To compare like with like, we work out the same share from Table 8 and from our run.

# %%
seconds = ours.pivot(index=["dataset", "seed"], columns="variant", values="train_seconds")
mine = (1 - seconds["CSMCR"] / seconds["SMOTE"]).groupby("dataset").mean().rename(title_of)
printed = paper["time"].unstack()
saved = pd.DataFrame({"Table 8": 1 - printed["CSMCR"] / printed["SMOTE"], "Ours": mine})
saved.loc["Mean"] = saved.mean()
run.record("table8-saving", splits[0], lambda _: {"saved": saved.loc["Mean", "Table 8"]})
caption = "The share of SMOTE's training time that CSMCR saves (%)."
show_table(100 * saved.rename_axis("Dataset"), caption, digits=1)

# %% [markdown]
# We save {ours}`time-saved|0` on average, and Table 8 saves {ours}`table8-saving/saved|0`. The saving comes from the
# row count, so random under-sampling earns it too. On Bot-IoT's release, with 477 normal rows among 3.7 million, that
# allows the paper's 99%. A sample thinned to 1:5 cannot test it.
#
# ## The paper's statements
#
# Those about scores use the hybrid's mean F1 over the datasets, balanced before the split, with balancing after it as
# the control. Most of the loss to SMOTE comes from IoTID20.
#
# ```{claims} csmcr-beats-smote csmcr-beats-random csmcr-beats-none halves-training-time csmcr-mostly-beats-random
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-samplers-noise
#
# How much can balancing before the split flatter a model? Shuffle the labels, so that there is nothing to learn,
# apply SMOTE before the split, and score a tree on both sets of test rows.
# ```

# %% [markdown]
# ```{solution-start} balancing-samplers-noise
# :class: dropdown
# ```
#
# On RT-IoT2022 the tree gets an MCC of {ours}`noise/mcc/resampled|2` on resampled rows, and
# {ours}`noise/mcc/untouched|2` on untouched ones. It recognises invented rows by their relatives in training. We use
# at most 3,000 rows, and give SMOTE one neighbour in place of its usual five.

# %%
first = largest(splits)[0]
shuffled = first.labels.sample(frac=1, random_state=0, ignore_index=True)
noise = first.but(labels=shuffled, train=first.train[:: 1 + len(first.train) // 3000])
leaky = balance_before_split(SMOTE(k_neighbors=1), [noise])
tree = run.fit({"Tree": DecisionTreeClassifier()}, leaky)
flattered = run.record("noise", tree, on_both_tests)
run.show(flattered, ["mcc"], "Shuffled labels.", arm="Test rows")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-samplers-constant
#
# Without balancing, the paper's Bot-IoT row has a recall of {paper}`table8.bot-iot.no-balancing.recall`, a
# precision of {paper}`table8.bot-iot.no-balancing.precision` and an F1 of {paper}`table8.bot-iot.no-balancing.f1`.
# What does a model that always answers "positive" score on balanced test rows?
# ```

# %% [markdown]
# ```{solution-start} balancing-samplers-constant
# :class: dropdown
# ```
#
# Recall 1, precision one half and F1 two thirds. The paper's row is close to that, which suggests a network that
# gave nearly one answer, on test rows that were balanced even there.

# %%
always = {"Constant": DummyClassifier(strategy="constant", constant=first.positive)}
constant = run.measure(run.fit(always, balance_before_split(samplers["Random"], [first])))
run.show(constant, ["accuracy", "precision", "recall", "f1", "mcc"], "Always positive.")

# %% [markdown]
# ```{check} Its F1, from 0 to 1
# constant["f1"].iloc[0]
# ```
#
# ```{solution-end}
# ```
