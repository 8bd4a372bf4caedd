# %% [markdown]
# # What the sampler costs
#
# The paper says that CSMCR's time grows linearly with the majority, that it needs less memory than SMOTE, and that
# it cuts balancing time by up to 99%. Its results section argues these points but has no table for them.
#
# On this page you will measure them, and learn to read a growth rate from a plot with logarithmic axes. You need
# [the sampler](01_method). It is our reconstruction, and another program could have other costs.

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
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import NearMiss, RandomUnderSampler
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ids_lib import CSMCR, FlowEncoder, clock
from ids_lib.page import Run, colours, say, show_figure, show_table
from ids_lib.studies.balancing import for_controls, largest, load_splits

# %%
run = Run("balancing", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
reading |= {"max_rows": max_rows, "test_dataset": test_dataset}
splits, note = load_splits(run, dataset, by=split, **reading)
say(note)

# %% [markdown]
# ## What to expect
#
# CSMCR compares each row that it walks with the rows that it has kept, so its work is at most *rows walked* times *rows
# kept*. It keeps as many rows as the minority has. With a fixed minority, that is linear in the majority. If you record
# for twice as long, both classes double, and the work can grow fourfold.
#
# We run a sampler once to trace the memory that it allocates, and then time it, on one thread.


# %%
@threadpool_limits.wrap(1)
def cost(sampler, X, y):
    tracemalloc.start()
    returned = len(sampler.fit_resample(X, y)[1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    times = []
    while len(times) < 3 and sum(times) < 2:  # short runs are noisy: best of three
        started = clock()
        sampler.fit_resample(X, y)
        times.append(clock() - started)
    return {"seconds": min(times), "peak": peak / 1e6, "rows_returned": returned}


# %% [markdown]
# We draw from a thirtieth of the majority up to all of it, from the training rows of our largest dataset (or
# `control_rows` of them). The minority either stays at a thirtieth of its size, or grows too.


# %%
def draws(y, seed):
    rng = np.random.default_rng(seed)
    minority, majority = (rng.permutation(np.flatnonzero(side)) for side in (y, ~y))
    smallest = max(len(minority) // 30, 6)
    for part in 30, 10, 3, 1:
        size, grown = (max(len(rows) // part, smallest) for rows in (majority, minority))
        for case, count in {"Fixed minority": smallest, "Both grow": grown}.items():
            yield case, f"{1 / part:.0%}", np.append(minority[:count], majority[:size])


# %% [markdown]
# NearMiss joins the comparison as imbalanced-learn's usual way to choose rows with care: it keeps the majority rows
# that lie closest to the minority.


# %%
def costs_of(split):
    samplers = {
        "SMOTE": SMOTE(random_state=split.seed),
        "Random": RandomUnderSampler(random_state=split.seed),
        "NearMiss": NearMiss(),
        "CSMCR": CSMCR(theta=run.settings.theta, random_state=split.seed),
    }
    X = StandardScaler().fit_transform(FlowEncoder().fit_transform(split.X_train))
    y, found = (split.y_train == split.positive).to_numpy(), {}
    for case, share, rows in draws(y, split.seed):
        for name, sampler in samplers.items():
            size = {"majority_rows": (~y[rows]).sum()}
            found[case, name, share] = cost(sampler, X[rows], y[rows]) | size
    return pd.DataFrame(found).T.rename_axis(["arm", "model", "variant"])


costs = run.record("costs", for_controls(run, largest(splits)), costs_of)

# %% tags=["hide-input"]
points = costs.assign(rows=costs.groupby("variant")["majority_rows"].transform("min"))
style = {"palette": colours(costs["model"]), "errorbar": ("pi", 100), "marker": "o"}
figure, axes = plt.subplots(2, 2, figsize=(7.5, 5.6), sharex=True, sharey="row")
for line, measure in zip(axes, ["seconds", "peak"], strict=True):
    for ax, (case, each) in zip(line, points.groupby("arm", sort=False), strict=True):
        sns.lineplot(each, x="rows", y=measure, hue="model", style="model", ax=ax, **style)
        ax.set(title=case, xlabel="Majority rows", ylabel=run.paper.measure(measure).label)
        ax.get_legend().remove()
plt.setp(axes, xscale="log", yscale="log")
sizes = points["rows"].unique()
ax.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
ax.set_xticks([], minor=True)
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
show_figure(
    figure,
    f"Time and memory of the samplers on {largest(splits)[0].flows.title}. Memory leaves out the input and the "
    "buffers of compiled libraries. Bands span the seeds.",
    alt="Log-log line charts of time and peak memory against majority rows, with a fixed and a growing minority.",
)

# %% [markdown]
# ## Reading the slopes
#
# On logarithmic axes, a cost that grows as a power of the rows is a straight line, and its slope is the power: 1 is
# linear and 2 is quadratic. Fixed overheads flatten the left end, so we take the slope over the three largest sizes.


# %%
def slope(rows):
    sizes, seconds = np.log(rows[["majority_rows", "seconds"]].tail(3).to_numpy().T)
    return {"slope": np.polyfit(sizes, seconds, 1)[0]}


curves = dict(list(costs.groupby(["arm", "model"], sort=False)))
slopes = run.record("slopes", curves, slope, names=["arm", "model"])
run.show(
    slopes, ["slope"], "How time grows with the majority.", across="arm", model="Sampler"
)

# %% [markdown]
# With a fixed minority, CSMCR's slope is {ours}`linear-growth`: no worse than linear, as the paper says. When both
# classes grow it is {ours}`slopes/slope/Both grow/CSMCR`, on the way to quadratic. Here is the cost on all the
# training rows.

# %%
whole = costs.query("arm == 'Both grow' and variant == '100%'")
run.show(whole, ["seconds", "peak", "rows_returned"], "All training rows.", model="Sampler")

# %% [markdown]
# On RT-IoT2022 CSMCR saves memory, needing {ours}`costs/peak/Both grow/CSMCR/100%|0` against SMOTE's
# {ours}`costs/peak/Both grow/SMOTE/100%|0`. But it is slower at every size that we measured: here
# {ours}`costs/seconds/Both grow/CSMCR/100%|1` against {ours}`costs/seconds/Both grow/SMOTE/100%|1`.
#
# SMOTE searches for neighbours only within the minority, which is little work. Its main cost comes afterwards, in the
# rows that must be trained on, and that is where [the samplers page](03_samplers) found the saving. (Its sampling times
# are longer: single runs, with text labels.)
#
# `benchmarks/csmcr.py` takes the fixed-minority case to the size of Bot-IoT's 5% subset, on simulated rows.
#
# ## The paper's statements
#
# ```{claims} linear-growth faster-balancing less-memory
# ```
#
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
# About 48 GB for RT-IoT2022's training rows, and over 100,000 GB for Bot-IoT, at eight bytes a pair. `CSMCR` compares
# blocks of 1,024 rows instead, and remembers only each row's nearest similarity so far.

# %%
for count in costs["majority_rows"].max(), 3_668_045:
    say(f"{count:,.0f} rows: {8 * count**2 / 1e9:,.2f} GB.")

# %% [markdown]
# ```{check} The memory for Bot-IoT's attacks, in GB of a billion bytes
# 8 * count**2 / 1e9
# ```
#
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
# The rows that all differ: they fill the quota at once, so the walk stops early. Copies force it to the end, but with
# only ten kept rows to compare against. The worst case is a long walk *and* many kept rows, so we add copies of 499
# rows.

# %%
varied, place = np.random.default_rng(0).normal(size=(20_500, 30)), np.arange(20_500)
cases = {"All differ": varied} | {f"Copies of {n}": varied[place % n] for n in (10, 499)}
timed = {name: cost(CSMCR(random_state=0), X, place < 500) for name, X in cases.items()}
table = pd.DataFrame(timed).T[["seconds"]].rename_axis("Majority")
show_table(table, "CSMCR on invented rows.", digits=3)

# %% [markdown]
# ```{solution-end}
# ```
