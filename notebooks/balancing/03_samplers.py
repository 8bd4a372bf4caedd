# %% [markdown]
# # Four ways to balance
#
# Table 8 is the heart of the paper. It trains the hybrid after no balancing, SMOTE, random under-sampling and
# CSMCR, and finds that CSMCR scores like SMOTE in a fraction of the time.
#
# On this page you will work out from that table what its test rows must have been, rerun it that way, and then
# rerun it with test rows that no sampler has touched. You need [the ratios page](02_ratios) and
# [the primer on leakage](../primer/03_leakage).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes all of the four at hand
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split, one order for the samplers and one start for the models
test_size = 0.3  # the share of rows kept for testing
theta = 0.9  # the similarity at which CSMCR's first walk passes a row over
hybrid_epochs = 20  # the most passes of the hybrid network over the training rows

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from imblearn.pipeline import make_pipeline
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, XGBoostClassifier
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.page.scores import HEADINGS
from ids_lib.studies.balancing import (
    balance_before_split,
    largest,
    load_tasks,
    resample_then_split,
    score,
    score_twice,
)

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)
epochs = run.epochs(hybrid_epochs)

# %% [markdown]
# ## What were the paper's test rows?
#
# The text does not say, but the scores do. For each positive test row, a model with recall R and precision P
# makes 1 − R misses and R (1 − P) / P false positives. All errors together are 1 − accuracy of the rows. Dividing
# one by the other gives the share of the test rows that were positive.

# %%
paper = run.paper.table("table8")
errors_per_positive = (
    1 - paper["recall"] + paper["recall"] * (1 - paper["precision"]) / paper["precision"]
)
positives = ((1 - paper["accuracy"]) / errors_per_positive).where(paper["accuracy"] < 1)
show_table(
    100 * positives.unstack(sort=False).rename_axis(columns=None),
    "Positive test rows that the paper's Table 8 implies, in per cent. "
    "Perfect scores imply nothing.",
    digits=1,
)

# %% [markdown]
# Without balancing, about a tenth of RT-IoT2022's test rows were positive. That is the share of its normal
# traffic, so the minority is the positive class. After any sampler, about half were positive: the test rows had
# been balanced too, most simply by balancing before the split. (Bot-IoT's unbalanced row is a puzzle, since its
# release is 0.013% normal.)
#
# ## Balanced before the split
#
# We follow that order first. SMOTE {cite:p}`chawla2002smote` grows the minority with rows that lie between a real
# row and one of its neighbours. It treats every column as a quantity, so it invents protocols between TCP and UDP;
# we leave it so, as the paper names plain SMOTE. The other two samplers cut the majority down.

# %%
samplers = {
    (title, name): sampler
    for title, task in tasks.items()
    for name, sampler in task.samplers(theta).items()
}
resampled, untouched = balance_before_split(run, tasks, samplers, epochs, test_size)
run.claims.table(
    "table8",
    resampled,
    "Balanced before the split, so the samplers shaped the test rows. "
    "Recall is the paper's sensitivity. Our time is CPU seconds for sampling "
    "and training; the paper's has no unit.",
    on=lambda row: tasks[row[0]].flows if row[0] in tasks else None,
)

# %% [markdown]
# The paper's Figures 4 to 9 all draw this table. We do not have its images, so the figures here follow its
# descriptions.

# %% tags=["hide-input"]
names = ["No balancing", "SMOTE", "Random", "CSMCR"]
measures = ["accuracy", "precision", "recall", "f1", "mcc", "markedness", "fmi"]
means = by_model(resampled).mean()
figure, axes = plt.subplots(2, 2, figsize=(7.5, 4.8), sharex=True, sharey=True)
panels = {"CSMCR": 5, "No balancing": 6, "SMOTE": 7, "Random": 8}
for ax, (name, number) in zip(axes.flat, panels.items(), strict=True):
    cells = means.xs(name, level="Balancing")[measures].rename(columns=HEADINGS)
    shades = {
        "cmap": "Blues",
        "vmin": means[measures].min().min(),
        "vmax": 1,
        "cbar": False,
    }
    sns.heatmap(
        cells, annot=True, fmt=".3f", annot_kws={"size": 8}, linewidths=0.5, ax=ax, **shades
    )
    ax.set(title=f"{name} (Figure {number})", ylabel="")
    ax.tick_params(axis="y", rotation=0)
show_figure(
    figure,
    "Our scores after each way of balancing, on resampled test rows. Darker is better.",
    alt="Four shaded tables, one a way of balancing, of seven measures on each dataset.",
    mirrors=["Figure 5", "Figure 6", "Figure 7", "Figure 8"],
)


def compare(panels, height, **layout):
    """A panel for each series of scores: a dot a way of balancing, and a whisker over the seeds."""
    figure, axes = plt.subplots(len(panels) // 2, 2, figsize=(7.5, height), **layout)
    for ax, (title, values) in zip(axes.flat, panels.items(), strict=True):
        points = values.rename("value").reset_index()
        style = {
            "palette": colours(points["Balancing"]),
            "errorbar": ("pi", 100),
            "dodge": 0.55,
            "linestyle": "",
        }
        sns.pointplot(
            points, x="Dataset", y="value", hue="Balancing", markersize=4, ax=ax, **style
        )
        ax.set(title=title, xlabel="", ylabel=HEADINGS.get(values.name, values.name))
        handles = ax.get_legend_handles_labels()
        ax.get_legend().remove()
    figure.legend(*handles, loc="outside upper center", ncols=5, frameon=False)
    return figure


show_figure(
    compare(
        {
            HEADINGS[name]: resampled[name]
            for name in ["accuracy", "mcc", "markedness", "fmi"]
        },
        5.2,
    ),
    "The four ways of balancing, on resampled test rows. Whiskers span the seeds.",
    alt="Dot plots of accuracy, MCC, markedness and FMI for each dataset and way of balancing.",
    mirrors="Figure 9",
)

# %% [markdown]
# These scores are hard to compare, because each sampler wrote its own exam. SMOTE's test rows include invented
# ones, drawn between rows that the model trained on, which makes the exam easier. CSMCR's are the oddest rows of
# the majority, which can make it harder, but they also leave out the copies of any flow that the model gets
# wrong. Only the unbalanced model faced the natural class shares.
#
# ## Balanced after the split
#
# A sampler belongs inside the pipeline, where it changes the training rows and nothing else. Every model then sits
# the same exam. We add two baselines: *class weights*, which keep every row but make an error on the minority cost
# more, and XGBoost {cite:p}`chen2016xgboost`, a sum of many small trees, in place of the network.

# %%
models = {}
for title, task in tasks.items():
    plain = {"Hybrid": task.hybrid(epochs), "XGBoost": XGBoostClassifier()}
    weighted = {
        "Hybrid": task.hybrid(epochs, class_weight="balanced"),
        "XGBoost": XGBoostClassifier(class_weight="balanced"),
    }
    for model in plain:
        for name, sampler in task.samplers(theta).items():
            models[title, model, name] = make_pipeline(
                FlowEncoder(), StandardScaler(), sampler, plain[model]
            )
        models[title, model, "Class weights"] = make_pipeline(
            FlowEncoder(), StandardScaler(), None, weighted[model]
        )
results = run.fit(models, {name: tasks[name[0]].splits for name in models})
after = score(results, tasks, ["Dataset", "Model", "Balancing"])
hybrid, boosted = (after.xs(model, level="Model") for model in ["Hybrid", "XGBoost"])

# %% tags=["hide-input"]
ways = {
    "Before: resampled test": resampled,
    "Before: untouched test": untouched,
    "After: hybrid": hybrid,
    "After: XGBoost": boosted,
}
side_by_side = {way: over_seeds(scores, ["f1"], 4)["F1"] for way, scores in ways.items()}
show_table(
    pd.DataFrame(side_by_side, by_model(hybrid).mean().index),
    "F1 when balancing before and after the split. The two “Before” columns score the very same networks.",
)
shift = (
    by_model(resampled["f1"] - untouched["f1"])
    .mean()
    .groupby("Balancing", sort=False)
    .mean()
)
say(
    "Averaged over the datasets, F1 on resampled test rows differs from the same network's F1 on untouched rows by "
    f"{listing(f'{shift[name]:+.3f} with {name}' for name in names[1:])}."
)

# %% [markdown]
# Read the table across, and then down. Across the two "Before" columns the network stays the same, so any gap is the
# work of the test rows. Down an "After" column the test rows stay the same, so any gap is the work of the sampler,
# and "No balancing" is the score to beat. The "After" models also train on more rows, having been split only once.

# %% tags=["hide-input"]
show_figure(
    compare({"Hybrid": hybrid["mcc"], "XGBoost": boosted["mcc"]}, 3.4, sharey=True),
    "Balanced after the split, and scored on the same untouched rows. Whiskers span the seeds.",
    alt="Dot plots of MCC for five ways of balancing on each dataset, for the hybrid and for XGBoost.",
)
for model, scores in {"the hybrid": hybrid, "XGBoost": boosted}.items():
    mcc = (
        by_model(scores["mcc"])
        .mean()
        .groupby("Balancing")
        .mean()
        .sort_values(ascending=False)
    )
    say(
        f"Mean MCC with {model}: {listing(f'{name} {value:.3f}' for name, value in mcc.items())}."
    )

# %% [markdown]
# CSMCR has a risk of its own. It keeps one copy of a flow that is repeated thousands of times, so the model meets
# that flow as a rarity, and can afford to get it wrong. On untouched rows it then pays for every copy. To check,
# we take the dataset where CSMCR costs the hybrid most, and count its errors that are
# [twins](../second_look/02_twins) of each other.

# %%
f1 = by_model(hybrid["f1"]).mean().unstack("Balancing")
hardest = (f1["CSMCR"] - f1["No balancing"]).idxmin()
fit = results[hardest, "Hybrid", "CSMCR"][0]
wrong = fit.split.test[fit.predicted != fit.split.y_test.to_numpy()]
repeats = max(pd.Series(fit.split.twins[wrong]).value_counts(), default=0)
say(
    f"On {hardest}, with seed {fit.split.seed}, the hybrid makes {len(wrong):,} errors "
    f"after CSMCR. The most repeated flow accounts for {repeats:,} of them."
)

# %% [markdown]
# Balancing adds no information. It moves the boundary towards the majority, which buys recall of the minority
# with precision, and under-sampling also throws rows away. The next tables show both sides of that trade.

# %% tags=["hide-input"]
for model, scores in {"The hybrid": hybrid, "XGBoost": boosted}.items():
    show_table(
        over_seeds(scores, ["recall", "precision", *BESIDE_THE_PAPER], 3),
        f"{model}, balanced after the split.",
    )

# %% [markdown]
# ## Where the time goes
#
# The paper gives one time for each run. We keep the sampler's time apart from the network's, because they pull in
# opposite directions: choosing rows with care takes time, and training on fewer rows saves it.

# %% tags=["hide-input"]
show_table(
    over_seeds(resampled, ["train_rows", "sample_seconds", "train_seconds"]),
    "CPU seconds of the runs in Table 8, without the time to compile a network.",
)
relative = {
    "Paper": paper["time"] / paper["time"].groupby("Dataset").transform("max"),
    "Ours": means["time"] / means["time"].groupby("Dataset").transform("max"),
}
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.2), sharey=True)
for ax, (title, values) in zip(axes, relative.items(), strict=True):
    sns.barplot(
        values.reset_index(),
        x="Dataset",
        y="time",
        hue="Balancing",
        palette=colours(names),
        ax=ax,
    )
    ax.set(title=title, xlabel="", ylabel="Time, as a share of the slowest")
    handles = ax.get_legend_handles_labels()
    ax.get_legend().remove()
figure.legend(*handles, loc="outside upper center", ncols=4, frameon=False)
show_figure(
    figure,
    "Time of each way of balancing, divided by the slowest on that dataset. Ours includes sampling.",
    alt="Bar charts of relative time for four ways of balancing on each dataset, in the paper and in our run.",
    mirrors="Figure 4",
)
training, total = (
    resampled[name].unstack("Balancing") for name in ["train_seconds", "time"]
)
saved, saved_in_all = (
    1 - seconds["CSMCR"] / seconds["SMOTE"] for seconds in (training, total)
)
say(
    f"Against SMOTE, CSMCR saves {saved.mean():.0%} of the training time on average, and {saved_in_all.mean():.0%} "
    "once the samplers' own time is counted."
)

# %% [markdown]
# The saving comes from the row count. At a ratio of 1:9, SMOTE trains on nine times as many rows as an
# under-sampler, so any under-sampler saves about eight ninths of each epoch. On the full Bot-IoT, with 477 normal
# rows among 3.7 million, the same arithmetic gives the paper's 99%. A sample thinned to 1:5 cannot.
#
# ## The paper's statements
#
# Statements about scores use the mean F1 over the datasets, seed by seed, balanced before the split. If the answer
# changes when we balance after the split, the verdict is *inconclusive*.

# %% tags=["hide-input"]
before_f1, after_f1 = (
    s["f1"].groupby(["seed", "Balancing"]).mean().unstack() for s in (resampled, hybrid)
)
for key, rival in {"smote": "SMOTE", "random": "Random", "none": "No balancing"}.items():
    first, second = (f1["CSMCR"] - f1[rival] for f1 in (before_f1, after_f1))
    run.claims.statement(
        f"csmcr-beats-{key}",
        "Table 8",
        f"CSMCR gives a higher F1 than {({'random': 'random under-sampling', 'none': 'no balancing'}).get(key, rival)}",
        holds=first > 0,
        control=second > 0,
        ours=f"{first.mean():+.3f} balanced before the split, {second.mean():+.3f} after",
    )
summed = total.groupby("seed").sum()
seconds = ", ".join(f"{name} {summed[name].mean():.1f} s" for name in names)
for key, claim, holds in [
    (
        "smote-slowest",
        "SMOTE takes the longest, summed over the datasets",
        summed.idxmax(axis=1) == "SMOTE",
    ),
    (
        "random-fastest",
        "Random under-sampling is the fastest",
        summed.idxmin(axis=1) == "Random",
    ),
    (
        "csmcr-faster-than-smote",
        "CSMCR takes less time than SMOTE",
        summed["CSMCR"] < summed["SMOTE"],
    ),
]:
    run.claims.statement(key, "Figure 4", claim, holds=holds, ours=seconds)
mean_saved = saved.groupby("seed").mean()
run.claims.number("time-saved", mean_saved)
run.claims.statement(
    "halves-training-time",
    "Abstract",
    "CSMCR cuts training time by 53% or more against over-sampling",
    holds=mean_saved >= 0.53,
    ours=f"{mean_saved.mean():.0%} saved",
)

bot = tasks["Bot-IoT"].flows if "Bot-IoT" in tasks else None
run.claims.number("time-saved-bot-iot", saved["Bot-IoT"] if bot else [], on=bot)
# These rest on Bot-IoT's extreme imbalance, which a thinned sample does not have.
testable = bot is not None and bot.coverage == "full"
caveat = "" if testable else "; needs the release's imbalance"
run.claims.statement(
    "bot-iot-time",
    "Samplers",
    "On Bot-IoT, CSMCR cuts training time by over 99% against SMOTE",
    holds=saved["Bot-IoT"] > 0.99 if testable else [],
    ours=f"{saved['Bot-IoT'].mean():.0%} saved{caveat}" if bot else "",
    on=bot,
)
mcc = resampled["mcc"].unstack("Balancing").loc["Bot-IoT"] if bot else None
run.claims.statement(
    "bot-iot-needs-csmcr",
    "Table 8",
    "On Bot-IoT, no balancing and random under-sampling fail where CSMCR works (test: MCC either side of 0.5)",
    holds=(mcc[["No balancing", "Random"]].max(axis=1) < 0.5) & (mcc["CSMCR"] > 0.5)
    if testable
    else [],
    ours="MCC: " + ", ".join(f"{name} {mcc[name].mean():.2f}" for name in names) + caveat
    if bot
    else "",
    on=bot,
)
run.claims.show()

# %% [markdown]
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
# An honest MCC is 0 here, give or take chance. Beyond that, what the resampled rows show is leakage: the tree
# recognises invented rows by their relatives in training. The more rows SMOTE invents, the larger the leak.

# %%
task = largest(tasks)
title, split = task.flows.title, task.splits[0]
shuffled = split.labels.sample(frac=1, random_state=0).reset_index(drop=True)
noise = split.but(labels=shuffled, train=split.train[:: 1 + len(split.train) // 3000])
smote = task.samplers(theta)["SMOTE"].set_params(k_neighbors=1)
leaky, _ = resample_then_split(smote, noise, task.flows.ports, test_size)
fits = run.fit({(title, "SMOTE"): DecisionTreeClassifier()}, [leaky])
flattered, honest = (
    scores["mcc"].item() for scores in score_twice(fits, tasks, ["Dataset", "Balancing"])
)
say(f"MCC is {flattered:z.2f} on resampled test rows and {honest:z.2f} on untouched ones.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-samplers-constant
#
# Without balancing, the paper's Bot-IoT row has a recall of 0.9947, a precision of 0.5206 and an F1 of 0.6835.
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
balanced, _ = resample_then_split(
    task.samplers(theta)["Random"], split, task.flows.ports, test_size
)
always = DummyClassifier(strategy="constant", constant=task.minority)
scores, _ = score_twice(
    run.fit({(title, "Random"): always}, [balanced]), tasks, ["Dataset", "Balancing"]
)
show_table(
    over_seeds(scores, ["accuracy", "precision", "recall", "f1", "mcc"], 4),
    "Always answering “positive”.",
)

# %% [markdown]
# ```{solution-end}
# ```
