# %% [markdown]
# # How alike is too alike?
#
# CSMCR rests on the idea that similar rows add little. The paper probes it by sorting the majority into five bands
# of similarity and training on each band alone (Table 10). Its best F1, 0.9998, comes from a band of two rows.
#
# On this page you will see how two rows can earn such a score, what it is worth on other rows, and how much the
# threshold theta matters. You need [the sampler](01_method) and [the two kinds of test rows](02_ratios).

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
band_rows = 20000  # the most majority rows to sort into bands

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from imblearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import CSMCR, FlowEncoder, XGBoostClassifier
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
from ids_lib.studies.balancing import (
    largest,
    load_tasks,
    nearest_earlier,
    score,
    score_twice,
    split_again,
)

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)
task = largest(tasks)
title = task.flows.title

# %% [markdown]
# ## Five bands
#
# The text does not say which dataset it banded, or to what each row was compared. We take our largest dataset, walk
# its majority rows in a seeded order, and give each its similarity to the nearest row before it. Negative values,
# and the first row, join the lowest band.

# %%
bands = ["0.0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1.0"]
calls, walked = {}, {}
for split in task.splits:
    X = FlowEncoder().fit_transform(split.X_train).to_numpy(dtype=float)
    majority = np.flatnonzero(split.y_train == task.majority)
    order = np.random.default_rng(split.seed).permutation(majority)[:band_rows]
    calls[split.seed], walked[split.seed] = (X, order), split.train[order]
similarity = run.compute(nearest_earlier, calls)
band_of = {
    seed: np.digitize(values, [0.2, 0.4, 0.6, 0.8]) for seed, values in similarity.items()
}
counts = pd.DataFrame(
    {seed: np.bincount(found, minlength=5) for seed, found in band_of.items()}, bands
)
show_table(
    counts.add_prefix("Seed ").rename_axis("Band"),
    f"Majority rows of {title} in each band.",
)

# %% [markdown]
# Among thousands of flows, nearly every one has a close relative somewhere before it. The low bands hold only the
# first few rows of the walk and the first of each new kind.
#
# As in the paper, each band is joined by the whole minority, split, and used to train the hybrid. We score each
# model on its band's own test rows, and on the untouched rows.

# %%
splits = {}
for split in task.splits:
    minority = split.train[split.y_train == task.minority]
    for place in np.unique(band_of[split.seed]):
        rows = np.concatenate([minority, walked[split.seed][band_of[split.seed] == place]])
        splits.setdefault((title, bands[place]), []).append(
            split_again(split, rows, test_size)
        )
model = make_pipeline(
    FlowEncoder(), StandardScaler(), task.hybrid(run.epochs(hybrid_epochs))
)
results = run.fit(dict.fromkeys(sorted(splits), model), splits)
own, untouched = (
    scores.loc[title] for scores in score_twice(results, tasks, ["Dataset", "Band"])
)

# %% tags=["hide-input"]
quoted = {
    "F1, paper": {bands[0]: "lowest-band-f1"},
    "Time, paper": {bands[-1]: "highest-band-time"},
}
table = over_seeds(own, ["accuracy", "recall", "f1", "mcc", "train_seconds"], 4)
for heading, cells in quoted.items():
    table[heading] = [
        str(run.paper.number(cells[band]).value) if band in cells else None
        for band in table.index
    ]
show_table(
    table,
    f"Each band of {title}, scored on its own test rows. A dash means not available.",
    mirrors="Table 10",
)
show_table(
    over_seeds(untouched, ["f1", "mcc", *BESIDE_THE_PAPER], 4),
    "The same networks on untouched test rows. The prediction time covers both sets of test rows.",
)
lowest = {"own": own.loc[bands[0]], "untouched": untouched.loc[bands[0]]}
say(
    f"Trained on the lowest band, the network has an F1 of {lowest['own']['f1'].mean():.4f} on that band's test "
    f"rows. On untouched rows its F1 is {lowest['untouched']['f1'].mean():.4f}, and it calls "
    f"{lowest['untouched']['fpr'].mean():.0%} of the {task.majority.lower()} rows {task.minority.lower()}."
)

# %% [markdown]
# When a band holds a handful of rows, its test set is almost all positive. Answering "positive" every time then has
# a recall of 1 and an F1 just short of it. The score measures the class shares, not the diversity of the rows, and
# MCC gives it away. The paper rightly notes that this band is of no practical use; the untouched rows show why.
#
# ## A sweep of theta
#
# Bands change the number of rows along with their similarity. A cleaner test keeps the count at 1:1 and changes
# only theta. We balance after the split and use XGBoost, which is quick and trains fully on small datasets.

# %%
thetas = [0.5, 0.9, 0.99999] if run.quick else [0.5, 0.7, 0.9, 0.99, 0.999, 0.99999]
models = {}
for name, each in tasks.items():
    samplers = {str(value): CSMCR(theta=value) for value in thetas}
    samplers["Random"] = each.samplers(theta)["Random"]
    for setting, sampler in samplers.items():
        models[name, setting] = make_pipeline(
            FlowEncoder(), StandardScaler(), sampler, XGBoostClassifier()
        )
swept = run.fit(models, {key: tasks[key[0]].splits for key in models})
sweep = score(swept, tasks, ["Dataset", "Theta"])

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, len(tasks), figsize=(7.5, 3.2), squeeze=False)
for ax, name in zip(axes[0], tasks, strict=True):
    points = sweep.loc[name].reset_index()
    points["Sampler"] = np.where(points["Theta"] == "Random", "Random", "CSMCR")
    style = {
        "palette": colours(points["Sampler"]),
        "errorbar": ("pi", 100),
        "markersize": 4,
        "legend": False,
    }
    sns.pointplot(points, x="Theta", y="mcc", hue="Sampler", linewidth=1.2, ax=ax, **style)
    ax.set(title=name, ylabel="MCC" if ax is axes[0, 0] else "", xlabel="First theta")
    ax.tick_params(axis="x", rotation=90)
show_figure(
    figure,
    "XGBoost on untouched rows after CSMCR at each theta, and after random under-sampling. Whiskers span the "
    "seeds; each panel has its own scale.",
    alt="One chart a dataset of MCC against the first theta, with random under-sampling as the last point.",
)
last = {
    key: str(fitted[0].model[2].theta_.get(tasks[key[0]].majority, "–"))
    for key, fitted in swept.items()
    if key[1] != "Random"
}
show_table(
    pd.Series(last).unstack(sort=False).rename_axis("Dataset"),
    f"The theta of the last walk, with seed {seeds[0]}. Each column is a first theta.",
)
mcc = (
    by_model(sweep["mcc"])
    .mean()
    .drop("Random", level="Theta")
    .groupby("Dataset", sort=False)
    .agg(np.ptp)
)
say(
    f"From the best theta to the worst, mean MCC moves by {listing(f'{v:.3f} on {k}' for k, v in mcc.items())}."
)

# %% [markdown]
# In our reconstruction theta is only where the search starts. If too few rows are that unlike each other, later
# walks raise it, so the last theta says more about the kept rows than the first. At the other extreme, a theta
# near 1 passes over nothing but copies, so CSMCR becomes random sampling of the distinct rows.
#
# ## The paper's statements

# %% tags=["hide-input"]
f1, other, seconds = (
    s.unstack("Band").reindex(columns=bands)
    for s in (own["f1"], untouched["f1"], own["time"])
)
run.claims.number("lowest-band-f1", f1[bands[0]], on=task.flows)
run.claims.number("lowest-band-recall", lowest["own"]["recall"], on=task.flows)
run.claims.number("lowest-band-rows", counts.loc[bands[0]], on=task.flows)
run.claims.number("highest-band-time", seconds[bands[-1]], on=task.flows)
run.claims.statement(
    "lowest-band-best",
    "Table 10",
    "The lowest band has the best F1 on its own test rows",
    holds=f1[bands[0]] >= f1.max(axis=1),
    ours=f"{f1[bands[0]].mean():.4f}; the best other band has {f1[bands[1:]].mean().max():.4f}",
    on=task.flows,
)
run.claims.statement(
    "redundancy-degrades",
    "Table 10",
    "The redundant rows of the top band make a worse model (test: lower F1 than the lowest band, on untouched rows)",
    holds=(other[bands[-1]] < other[bands[0]])[other[bands[-1]].notna()],
    ours=f"{other[bands[-1]].mean():.4f} for the top band, {other[bands[0]].mean():.4f} for the lowest",
    on=task.flows,
)
run.claims.statement(
    "top-band-slowest",
    "Table 10",
    "The top band takes the longest to train",
    holds=seconds.idxmax(axis=1) == bands[-1],
    ours=f"{seconds[bands[-1]].mean():.1f} s, against {seconds[bands[0]].mean():.1f} s for the lowest",
    on=task.flows,
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: balancing-similarity-constant
#
# A test set has one negative row, and a model always answers "positive". How many positive rows does it take to
# reach the paper's F1 of 0.9998?
# ```

# %% [markdown]
# ```{solution-start} balancing-similarity-constant
# :class: dropdown
# ```
#
# With n positive rows and one false positive, F1 is 2n / (2n + 1). Solve that for n.

# %%
target = run.paper.number("lowest-band-f1").value
needed = target / (2 * (1 - target))
say(f"About {needed:,.0f} positive rows are enough, with no learning at all.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-similarity-order
#
# Is a row's band a property of the row? Band the same rows in the opposite order, and count how many rows below the
# top band stay where they were.
# ```

# %% [markdown]
# ```{solution-start} balancing-similarity-order
# :class: dropdown
# ```
#
# Of a group of similar rows, whichever comes first looks novel and the rest look redundant. Only a true loner is in
# a low band in every order.

# %%
X, order = calls[seeds[0]]
some = order[:2000]
forwards = np.digitize(nearest_earlier(X, some), [0.2, 0.4, 0.6, 0.8])
backwards = np.digitize(nearest_earlier(X, some[::-1])[::-1], [0.2, 0.4, 0.6, 0.8])
low = forwards < 4
stayed = (forwards == backwards)[low]
say(f"Of {low.sum():,} rows below the top band, {stayed.sum():,} keep their band.")

# %% [markdown]
# ```{solution-end}
# ```
