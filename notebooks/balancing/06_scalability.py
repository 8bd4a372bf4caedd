# %% [markdown]
# # What the sampler costs
#
# The paper says that CSMCR's time grows linearly with the majority, that it needs less memory than SMOTE, and that
# it cuts balancing time by up to 99%. Its results section argues these points but has no table for them.
#
# On this page you will measure them, and learn to read a growth rate from a plot with logarithmic axes. You need
# [the sampler](01_method).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes all of the four at hand
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split, one order for the samplers and one start for the models
test_size = 0.3  # the share of rows kept for testing
theta = 0.9  # the similarity at which CSMCR's first walk passes a row over

# %%
import time
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import NearMiss, RandomUnderSampler
from sklearn.preprocessing import StandardScaler

from ids_lib import CSMCR, FlowEncoder
from ids_lib.page import Run, by_model, colours, listing, say, show_figure, show_table
from ids_lib.studies.balancing import largest, load_tasks

run = Run("balancing", globals())
task = largest(load_tasks(run, dataset, test_size))

# %% [markdown]
# ## What to expect
#
# CSMCR compares each row that it walks with the rows that it has kept, so its work is at most *rows walked* times
# *rows kept*. It keeps as many rows as the minority has. If the minority stays the same size, the work is linear
# in the majority, or less when the walk stops early. If you record for twice as long, both classes double, and the
# work can grow fourfold. We measure both cases.
#
# NearMiss joins the comparison as imbalanced-learn's usual way to choose rows with care: it keeps the majority rows
# that lie closest to the minority. We time each sampler, then run it again to trace the memory it allocates.


# %%
def cost(sampler, X, y):
    times = []
    # Short runs are noisy, so we take the best of three.
    while len(times) < 3 and sum(times) < 0.5:
        started = time.process_time()
        returned, _ = sampler.fit_resample(X, y)
        times.append(time.process_time() - started)
    tracemalloc.start()
    sampler.fit_resample(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "Seconds": max(min(times), 1e-6),
        "Peak MB": peak / 1e6,
        "Rows returned": len(returned),
    }


# %% [markdown]
# The rows are random draws from the training rows of our largest dataset, from a thirtieth of the majority up to
# all of it. In the first case the minority stays at a thirtieth of its size; in the second it grows with the
# majority.

# %%
few, many = task.training_rows
smallest = max(few // 30, 4)
sizes = sorted({max(many // part, smallest) for part in (30, 10, 3, 1)})
calls = {}
for split in task.splits:
    X = make_pipeline(FlowEncoder(), StandardScaler()).fit_transform(split.X_train)
    y, rng = (split.y_train == task.minority).to_numpy(), np.random.default_rng(split.seed)
    minority, majority = (
        rng.permutation(np.flatnonzero(y)),
        rng.permutation(np.flatnonzero(~y)),
    )
    samplers = {
        "SMOTE": SMOTE(k_neighbors=min(5, smallest - 1), random_state=split.seed),
        "Random": RandomUnderSampler(random_state=split.seed),
        "NearMiss": NearMiss(),
        "CSMCR": CSMCR(theta=theta, random_state=split.seed),
    }
    for size in sizes:
        grown = max(few * size // many, smallest)
        for case, count in {"Fixed minority": smallest, "Both grow": grown}.items():
            rows = np.concatenate([minority[:count], majority[:size]])
            drawn = X[rows], y[rows]
            calls |= {
                (case, name, size, split.seed): (sampler, *drawn)
                for name, sampler in samplers.items()
            }
costs = pd.DataFrame(run.compute(cost, calls)).T.rename_axis(
    ["Case", "Sampler", "Majority rows", "seed"]
)

# %% tags=["hide-input"]
figure, axes = plt.subplots(2, 2, figsize=(7.5, 5.6), sharex=True, sharey="row")
for row, (measure, unit) in zip(
    axes, {"Seconds": "CPU seconds", "Peak MB": "Peak memory (MB)"}.items(), strict=True
):
    for ax, case in zip(row, ["Fixed minority", "Both grow"], strict=True):
        points = costs.xs(case).reset_index()
        style = {
            "palette": colours(samplers),
            "errorbar": ("pi", 100),
            "markers": True,
            "markersize": 7,
            "dashes": False,
        }
        sns.lineplot(
            points,
            x="Majority rows",
            y=measure,
            hue="Sampler",
            style="Sampler",
            ax=ax,
            **style,
        )
        ax.set(title=case, ylabel=unit)
        handles = ax.get_legend_handles_labels()
        ax.get_legend().remove()
for ax in axes.flat:
    ax.set(xscale="log", yscale="log")
for ax in axes[-1]:
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.set_xticks([], minor=True)
figure.legend(*handles, loc="outside upper center", ncols=4, frameon=False)
show_figure(
    figure,
    f"Time and memory of four samplers on {task.flows.title}, on one thread. Memory leaves out the input and the "
    "buffers of compiled libraries. Bands span the seeds.",
    alt="Log-log line charts of time and peak memory against majority rows, with a fixed and a growing minority.",
)

# %% [markdown]
# ## Reading the slopes
#
# On logarithmic axes, a cost that grows as a power of the rows is a straight line, and its slope is the power: 1 is
# linear and 2 is quadratic. Fixed overheads flatten the left end, so we take the slope over the three largest sizes.


# %%
def slope(seconds):
    last = seconds.iloc[-3:]
    rows = last.index.get_level_values("Majority rows").to_numpy(dtype=float)
    return np.polyfit(np.log(rows), np.log(last), 1)[0] if len(last) > 1 else np.nan


slopes = costs["Seconds"].groupby(["Case", "Sampler", "seed"], sort=False).agg(slope)
at_most = costs.xs(sizes[-1], level="Majority rows")
summary = (
    by_model(at_most).mean().round({"Rows returned": 0}).astype({"Rows returned": int})
)
show_table(
    summary.assign(**{"Slope of time": by_model(slopes).mean()}),
    f"Each sampler on all {sizes[-1]:,} majority rows, as means over the seeds.",
    digits=3,
)

# %% tags=["hide-input"]
fixed, growing = (slopes.xs(case).xs("CSMCR") for case in ["Fixed minority", "Both grow"])
whole = summary.xs("Both grow")
rivals = [
    f"{name} {whole.loc[name, 'Seconds']:.3f} s" for name in whole.index.drop("CSMCR")
]
say(
    f"CSMCR's slope is {fixed.mean():.2f} with a fixed minority and {growing.mean():.2f} when both classes grow. On "
    f"all the training rows it takes {whole.loc['CSMCR', 'Seconds']:.3f} s, against {listing(rivals)}."
)

# %% [markdown]
# SMOTE searches for neighbours only within the minority, and then does one interpolation for each new row. That is
# little work while the minority is small, so there is little balancing time to save. Its main cost comes
# afterwards, in the rows that it returns: they must be held in memory and trained on. That is where
# [the samplers page](03_samplers) looked for the saving.
#
# `benchmarks/csmcr.py` takes the fixed-minority case to the size of the full Bot-IoT, on simulated rows.
#
# ## The paper's statements

# %% tags=["hide-input"]
seconds, memory = (costs[measure].unstack("Sampler") for measure in ["Seconds", "Peak MB"])
saved = (1 - seconds["CSMCR"] / seconds["SMOTE"]).groupby("seed").max()
peak = memory.xs(("Both grow", sizes[-1]))
run.claims.number("balancing-time-saved", saved, on=task.flows)
run.claims.statement(
    "linear-growth",
    "Scalability",
    "CSMCR's time grows linearly with the majority (test: a slope of at most 1.1, with a fixed minority)",
    holds=fixed.dropna() <= 1.1,
    ours=f"slope {fixed.mean():.2f}; {growing.mean():.2f} when the minority grows too",
    on=task.flows,
)
run.claims.statement(
    "faster-balancing",
    "Scalability",
    "CSMCR cuts balancing time by up to 99% against SMOTE (test: at any size measured)",
    holds=saved >= 0.99,
    ours=f"at best, CSMCR takes {1 - saved.mean():.2f} times as long as SMOTE",
    on=task.flows,
)
run.claims.statement(
    "less-memory",
    "Scalability",
    "CSMCR needs less memory than SMOTE (test: on all training rows)",
    holds=peak["CSMCR"] < peak["SMOTE"],
    ours=f"{peak['CSMCR'].mean():.1f} MB against {peak['SMOTE'].mean():.1f} MB",
    on=task.flows,
)
run.claims.statement(
    "runs-on-edge-devices",
    "Scalability",
    "The method can be deployed on a Raspberry Pi or a Jetson Nano, with faster inference and less energy",
    holds=[],
    ours="we ran on no such device; balancing does not change the network's size",
    on=task.flows,
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: balancing-scalability-pairs
#
# The obvious way to write CSMCR starts with `cosine_similarity(majority)`. How much memory would that need for the
# majority on this page, and for Bot-IoT's 3,668,045 attacks?
# ```

# %% [markdown]
# ```{solution-start} balancing-scalability-pairs
# :class: dropdown
# ```
#
# Eight bytes for each pair. `CSMCR` compares blocks of 1,024 rows instead, and remembers only each row's nearest
# similarity so far.

# %%
for count in many, 3_668_045:
    say(f"{count:,} rows need {8 * count**2 / 1e9:,.2f} GB.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-scalability-copies
#
# Which is quicker to reduce: 20,000 rows that all differ, or 20,000 copies of ten rows? Keep 500 of each.
# ```

# %% [markdown]
# ```{solution-start} balancing-scalability-copies
# :class: dropdown
# ```
#
# Varied rows fill the quota at once, so the walk stops early. Copies force it to the end, but with only ten kept
# rows to compare against. Neither is the worst case, which is a long walk *and* many kept rows: we add one, with
# copies of 499 rows.

# %%
varied = np.random.default_rng(0).normal(size=(20_500, 30))
is_minority = np.arange(20_500) < 500
cases = {"All differ": varied} | {
    f"Copies of {n}": varied[np.arange(20_500) % n] for n in (10, 499)
}
timed = run.compute(
    cost, {name: (CSMCR(random_state=0), rows, is_minority) for name, rows in cases.items()}
)
show_table(
    pd.DataFrame(timed).T[["Seconds"]].rename_axis("Majority"),
    "CSMCR on invented rows.",
    digits=3,
)

# %% [markdown]
# ```{solution-end}
# ```
