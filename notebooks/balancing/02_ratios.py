# %% [markdown]
# # How far to balance
#
# Must the classes be equal, or is it enough to bring them closer? The paper cuts the majority to one, two, three
# and four times the minority (Tables 4 to 7), and concludes that 1:1 is best.
#
# On this page you will rerun that comparison, learn the paper's eight measures, and see why scores taken at
# different class ratios cannot be compared. You need [the sampler and the network](01_method).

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
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import CSMCR, FlowEncoder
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
from ids_lib.studies.balancing import balance_before_split, largest, load_tasks

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)

# %% [markdown]
# ## The experiment
#
# The paper appears to balance a dataset first and split it afterwards; the [next page](03_samplers) gives the
# evidence. Its test rows have then been through the sampler too. `balance_before_split` follows that order, with
# one addition:
#
# 1. Set aside a share of the rows, at their natural class shares. These are the **untouched** test rows.
# 2. Standardise and balance the rest.
# 3. Split the balanced rows into training rows and **resampled** test rows.
# 4. Train the hybrid once, and score it on both sets of test rows.
#
# In imbalanced-learn, `sampling_strategy` is the minority's size over the majority's, so 1:4 is 0.25.

# %%
ratios = {"1:1": 1, "1:2": 2, "1:3": 3, "1:4": 4}
samplers = {}
for title, task in tasks.items():
    few, many = task.training_rows
    for ratio, times in ratios.items():
        if times == 1 or times * (few + 1) <= many:
            strategy = "auto" if times == 1 else 1 / times
            samplers[title, ratio] = CSMCR(sampling_strategy=strategy, theta=theta)
        else:
            say(f"{title} has too few majority rows for {ratio}.")
resampled, untouched = balance_before_split(
    run, tasks, samplers, run.epochs(hybrid_epochs), test_size
)
resampled, untouched = (
    scores.rename_axis(index={"Balancing": "Ratio"}) for scores in (resampled, untouched)
)

# %% [markdown]
# ## The paper's measures
#
# The positive class is the minority, which is normal traffic in the paper's four datasets.
#
# | Measure | What it asks | Moves with the class shares? |
# |---|---|---|
# | Accuracy | What share of all answers is right? | yes |
# | Precision | What share of the rows called positive are positive? | yes |
# | Recall, or sensitivity | What share of the positive rows are found? | no |
# | F1 | The harmonic mean of precision and recall | yes |
# | FMI, the Fowlkes–Mallows index | Their geometric mean | yes |
# | Youden's J | The two classes' recalls added, less 1 | no |
# | Markedness | The two classes' precisions added, less 1 | yes |
# | MCC | The geometric mean of J and markedness, with their sign | yes |

# %% tags=["hide-input"]
measures = ["accuracy", "precision", "recall", "f1", "mcc", "youden", "markedness", "fmi"]
means = by_model(resampled).mean().assign(seed=0).set_index("seed", append=True)
show_table(
    over_seeds(means, measures, 3).assign(
        **{"Time (s)": by_model(resampled["time"]).mean().map("{:.1f}".format)}
    ),
    "Resampled test rows, as means over the seeds. Time is CPU seconds for sampling and training.",
)

# %% [markdown]
# We have only those cells of Tables 4 to 7 that the paper's text or abstract quotes. Each stands beside ours
# below, with the range over the seeds. The paper's times come from other hardware and, for our samples, from far
# more rows, so only their ratios carry over.

# %% tags=["hide-input"]
for number, ratio in enumerate(ratios, start=4):
    at_ratio = resampled[resampled.index.get_level_values("Ratio") == ratio].droplevel(
        "Ratio"
    )
    run.claims.table(
        f"table{number}",
        at_ratio,
        f"The ratio {ratio}, on resampled test rows. A dash under “paper” means not available.",
        on=lambda title: tasks[title].flows if title in tasks else None,
    )

# %% [markdown]
# ## The same test for every ratio
#
# Each ratio above sat a different exam. At 1:4 the test has four times as many majority rows to mistake for the
# minority, which lowers precision and F1 even if the model is unchanged. It also has different *kinds* of row,
# since CSMCR takes the unusual ones first. The untouched rows are the same for every ratio.

# %% tags=["hide-input"]
both = pd.concat({"resampled": resampled, "untouched": untouched}, names=["Test rows"])
figure, axes = plt.subplots(1, len(tasks), figsize=(7.5, 3), squeeze=False)
for ax, title in zip(axes[0], tasks, strict=True):
    points = both.xs(title, level="Dataset").reset_index()
    style = {
        "palette": colours(["resampled", "untouched"]),
        "errorbar": ("pi", 100),
        "marker": "o",
    }
    sns.lineplot(
        points, x="Ratio", y="f1", hue="Test rows", style="Test rows", ax=ax, **style
    )
    ax.set(
        title=title, ylabel="F1" if ax is axes[0, 0] else "", xlabel="Minority : majority"
    )
    handles = ax.get_legend_handles_labels()
    ax.get_legend().remove()
figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
show_figure(
    figure,
    "F1 of the same models on two sets of test rows. Bands span the seeds; each panel has its own scale.",
    alt="One line chart a dataset of F1 against the class ratio, on resampled and on untouched test rows.",
)
show_table(
    over_seeds(untouched, ["f1", "recall", *BESIDE_THE_PAPER], 3),
    "Untouched test rows. The prediction time covers both sets of test rows.",
)
best = by_model(both["f1"]).mean().unstack("Ratio").idxmax(axis=1)
for rows in "resampled", "untouched":
    say(
        f"On {rows} rows, F1 is highest at {listing(f'{ratio} on {title}' for title, ratio in best[rows].items())}."
    )

# %% [markdown]
# The ratio works like a dial between the two kinds of error. Fewer majority rows make the model readier to answer
# "minority", which tends to raise recall and to lower precision. Which setting is best depends on the class shares
# that the model will meet, and a balanced test set always presents equal ones.
#
# Where the two lines lie far apart at every ratio, the cause is which rows CSMCR kept, not how many.
# [The next page](03_samplers) looks into the worst case.
#
# ## The paper's statements
#
# We test each on the mean over the datasets, seed by seed, on resampled rows. That the paper resampled its test
# rows is our inference, so a statement whose answer changes on untouched rows is *inconclusive*.

# %% tags=["hide-input"]
complete = [title for title in tasks if (title, "1:4") in samplers]


def by_ratio(scores, measure):
    """A row a seed and a column a ratio, over the datasets that reach every ratio."""
    values = scores.loc[scores.index.isin(complete, level="Dataset"), measure]
    return (
        values.groupby(["seed", "Ratio"])
        .mean()
        .unstack("Ratio")
        .reindex(columns=list(ratios))
    )


def state(name, source, claim, measure, test):
    values = by_ratio(resampled, measure)
    holds, control = (
        test(by_ratio(scores, measure)) if complete else []
        for scores in (resampled, untouched)
    )
    means = ", ".join(f"{mean:.3f} at {ratio}" for ratio, mean in values.mean().items())
    ours = (
        f"{HEADINGS[measure]}: {means}. Holds with {sum(holds)} of {len(holds)} seeds, and with "
        f"{sum(control)} on untouched rows"
    )
    run.claims.statement(
        name, source, claim, holds=holds, control=control, ours=ours if complete else ""
    )


state(
    "one-to-one-best",
    "Tables 4-7",
    "1:1 gives the best F1",
    "f1",
    lambda f1: f1.idxmax(axis=1) == "1:1",
)
state(
    "one-to-two-alike",
    "Table 5",
    "F1 is nearly unchanged at 1:2 (test: within 0.01 of 1:1)",
    "f1",
    lambda f1: (f1["1:2"] - f1["1:1"]).abs() < 0.01,
)
state(
    "falls-beyond-one-to-two",
    "Abstract",
    "Performance falls beyond 1:2 (test: F1 is lower at both 1:3 and 1:4)",
    "f1",
    lambda f1: f1[["1:3", "1:4"]].max(axis=1) < f1["1:2"],
)
state(
    "imbalance-costs-recall",
    "Tables 4-7",
    "The minority's recall is lower at 1:4 than at 1:1",
    "recall",
    lambda recall: recall["1:4"] < recall["1:1"],
)
state(
    "imbalance-costs-time",
    "Tables 4-7",
    "1:4 takes more seconds than 1:1",
    "time",
    lambda seconds: seconds["1:4"] > seconds["1:1"],
)
lowest, other = (
    s.xs("1:1", level="Ratio")[["mcc", "youden"]].groupby("seed").min()
    for s in (resampled, untouched)
)
run.claims.statement(
    "strong-at-one-to-one",
    "Table 4",
    "At 1:1, MCC is at least 0.82 and Youden's J at least 0.85 on every dataset",
    holds=(lowest >= [0.82, 0.85]).all(axis=1),
    control=(other >= [0.82, 0.85]).all(axis=1),
    ours=f"lowest MCC {lowest['mcc'].mean():.3f}, lowest J {lowest['youden'].mean():.3f}",
)
worst, other = (
    s["f1"][s.index.isin(["N-BaIoT"], level="Dataset")].groupby("seed").min()
    for s in (resampled, untouched)
)
run.claims.statement(
    "n-baiot-near-perfect",
    "Tables 4-7",
    "N-BaIoT is nearly perfect at every ratio (test: F1 of 0.99 or more)",
    holds=worst >= 0.99,
    control=other >= 0.99,
    ours=f"lowest F1 {worst.mean():.4f} on resampled rows, {other.mean():.4f} on untouched"
    if len(worst)
    else "",
    on=tasks["N-BaIoT"].flows if "N-BaIoT" in tasks else None,
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: balancing-ratios-fixed
#
# A model finds 95% of each class, whatever it is tested on. Work out its F1 on test sets of 1:1 to 1:4. What would
# you have concluded from those four numbers alone?
# ```

# %% [markdown]
# ```{solution-start} balancing-ratios-fixed
# :class: dropdown
# ```
#
# Each positive row gives 0.95 hits and 0.05 misses, and each majority row gives 0.05 false positives. F1 is twice
# the hits, divided by twice the hits plus both kinds of error. It falls steadily and 1:1 looks best, though the
# model never changed. Youden's J stays at 0.9.

# %%
f1 = {ratio: 2 * 0.95 / (2 * 0.95 + 0.05 + 0.05 * times) for ratio, times in ratios.items()}
show_table(pd.DataFrame([f1]), "F1 of one fixed model.", digits=3, index=False)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-ratios-reverse
#
# Turn the dial past 1:1. Train a tree on a quarter as many majority rows as minority rows, and predict what
# happens to precision and recall on untouched rows.
# ```

# %% [markdown]
# ```{solution-start} balancing-ratios-reverse
# :class: dropdown
# ```
#
# A dictionary asks for an exact count. With less of the majority to learn from, expect the tree to give the
# minority more ground: recall holds or rises, and precision pays for it.

# %%
task = largest(tasks)
few = task.training_rows[0]
trees = {
    ratio: make_pipeline(
        FlowEncoder(),
        StandardScaler(),
        CSMCR(sampling_strategy={task.majority: count}, theta=theta),
        DecisionTreeClassifier(max_depth=20),
    )
    for ratio, count in {"1:1": few, "4:1": max(few // 4, 1)}.items()
}
scores = run.fit(trees, task.splits[:1]).scores("Ratio", task.minority)
show_table(
    over_seeds(scores, ["precision", "recall", "f1"], 4),
    f"A decision tree on {task.flows.title}, with seed {seeds[0]}.",
)

# %% [markdown]
# ```{solution-end}
# ```
