# %% [markdown]
# # The data, the sampler and the network
#
# A model trained on nine attacks for each normal flow can score well while neglecting normal traffic. The usual
# cure is to *balance* the classes, by inventing rows of the smaller one or dropping rows of the larger. Study 3
# {cite:p}`study3` drops rows, and chooses them with care: a row goes if it resembles one that is already kept.
#
# On this page you will meet the four datasets, follow that sampler by hand, see what it keeps of real traffic,
# and check the network that the later pages train. You need [what accuracy hides](../primer/02_accuracy).
#
# We have the paper's results section but not its algorithm or its architecture. **The sampler and the network
# are our reconstructions** from what the text says of them. They can test the paper's conclusions, but not
# its digits.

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
ann_epochs = 100  # passes of the ANN that we check the hybrid against

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler, normalize

from ids_lib import CSMCR, ANNClassifier, FlowEncoder
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    draw_diagram,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.balancing import largest, load_tasks, score

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)

# %% [markdown]
# ## The datasets
#
# The paper uses [IoTID20](../datasets/iotid20), [N-BaIoT](../datasets/n-baiot),
# [RT-IoT2022](../datasets/rt-iot2022) and [Bot-IoT](../datasets/bot-iot), each as a choice between normal and
# attack. `tasks` holds one such two-class task for each dataset, with its splits. We start by counting the two
# sides.

# %%
sizes = {}
for title, task in tasks.items():
    counts = task.splits[0].labels.value_counts()
    sizes[title] = {
        "Source": task.flows.coverage,
        "Features": task.flows.features.shape[1],
        "Normal": counts["Normal"],
        "Attack": counts["Attack"],
        "Minority": task.minority,
        "Ratio": f"1:{counts[task.majority] / counts[task.minority]:.1f}",
        "Distinct rows": len(set(task.splits[0].twins)),
    }
show_table(
    pd.DataFrame(sizes).T.rename_axis("Dataset"),
    "The rows in use. Distinct rows ignore the ports.",
)

# %% [markdown]
# The paper speaks of normal traffic as the majority, as it would be on a real network. In all four releases it
# is the minority, because they were recorded to collect attacks. Balancing them means dropping *attacks*.
#
# Throughout this study the **minority is the positive class**, so on these four datasets precision, recall and
# F1 describe how well *normal* flows are recognised. The [third page](03_samplers) shows why we read the paper so.
#
# ## CSMCR by hand
#
# The *cosine similarity* of two rows is the cosine of the angle between them: 1 if they point the same way, 0
# if they are at right angles, −1 if they are opposed. Cosine similarity-based majority class reduction (CSMCR)
# uses it like this:
#
# 1. Standardise the features, so that a direction says *how* a flow differs from the average one.
# 2. Walk the majority rows in a seeded order. Keep a row if its similarity to every kept row is below a threshold,
#    *theta*.
# 3. Stop as soon as enough rows are kept.
# 4. If the walk ends short, move theta ten times closer to 1 and walk the remaining rows again. Beyond 0.99999
#    only copies are left, and they fill the remaining places at random.
#
# The threshold and the early stop are the paper's; the first and last steps are our additions. Here is one walk
# over six invented rows of two features, taken as already standardised.

# %%
invented = np.array(
    [[2.0, 0.1], [1.9, 0.3], [0.2, 1.5], [6.0, 0.2], [-1.0, -1.0], [0.4, 1.4]]
)
kept, steps = [], []
for row in invented:
    nearest = cosine_similarity([row], kept).max() if kept else np.nan
    keep = not kept or nearest < theta
    steps.append((*row, nearest, "keep" if keep else "pass over"))
    if keep:
        kept.append(row)
walk = pd.DataFrame(
    steps, columns=["Feature 1", "Feature 2", "Similarity to nearest kept", "Decision"]
)
show_table(walk, f"One walk over invented rows, with theta at {theta}.", index=False)

# %% [markdown]
# Look at the fourth row. It lies far from the first, three times as far out, yet their similarity is almost 1.
# Cosine similarity sees direction and is blind to size, so a gentle flood and a fierce one can count as alike.
#
# ## What it keeps
#
# `CSMCR` is an imbalanced-learn sampler, so it goes wherever `RandomUnderSampler` does. We give each of them the
# training rows of our largest dataset, and ask which majority rows they keep.

# %%
task = largest(tasks)
split = task.splits[0]
X = make_pipeline(FlowEncoder(), StandardScaler()).fit_transform(split.X_train)
y = split.y_train.to_numpy()


def fitted(sampler, X, y):
    sampler.fit_resample(X, y)
    return sampler


samplers = {
    "Random": RandomUnderSampler(random_state=split.seed),
    "CSMCR": CSMCR(theta=theta, random_state=split.seed),
}
samplers = run.compute(
    fitted, {name: (sampler, X, y) for name, sampler in samplers.items()}
)
majority = np.flatnonzero(y == task.majority)
chosen = {
    name: np.intersect1d(sampler.sample_indices_, majority)
    for name, sampler in samplers.items()
}

# %% tags=["hide-input"]
directions = normalize(X)
plane = PCA(2, random_state=0).fit(np.pad(directions[majority], [(0, 0), (0, 1)]))
points = plane.transform(np.pad(directions, [(0, 0), (0, 1)]))
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.5), sharex=True, sharey=True)
for ax, (name, rows) in zip(axes, chosen.items(), strict=True):
    ax.scatter(*points[majority].T, s=9, color="0.85", linewidths=0)
    ax.scatter(*points[rows].T, s=5, color=colours([name])[name], alpha=0.6, linewidths=0)
    ax.set(
        title=f"{name}: {len(set(split.twins[split.train][rows])):,} distinct rows",
        xlabel="First component",
    )
axes[0].set(ylabel="Second component")
show_figure(
    figure,
    f"The directions of {task.flows.title}'s majority rows (grey), flattened by PCA, and the "
    f"{len(chosen['CSMCR']):,} that each sampler keeps with seed {split.seed}. Copies lie on top of each other.",
    alt="Two scatter plots of the majority rows, with the rows kept by random sampling and by CSMCR in colour.",
)

# %% [markdown]
# Random sampling keeps the same share of every region, so most of its rows come from wherever the class is
# densest. CSMCR takes few rows from a dense clump and spends the rest on the outskirts. The samplers know only
# "Normal" and "Attack", but we know each row's kind, and can count what became of it.

# %% tags=["hide-input"]
kinds = task.flows.labels.iloc[split.train].reset_index(drop=True)
twins = pd.Series(split.twins[split.train])
counts = pd.DataFrame(
    {
        "Training rows": kinds[majority].value_counts(),
        "Distinct": twins[majority].groupby(kinds).nunique(),
    }
    | {name: kinds[rows].value_counts() for name, rows in chosen.items()}
)
counts = (
    counts.fillna(0)
    .astype(int)
    .sort_values("Training rows", ascending=False)
    .rename_axis("Kind")
)
show_table(
    counts,
    f"Majority rows of {task.flows.title} that each sampler keeps, with seed {split.seed}.",
)

# %% tags=["hide-input"]
share = counts.iloc[0] / counts.sum()
last_theta, filled = (
    getattr(samplers["CSMCR"], name).get(task.majority, 0)
    for name in ["theta_", "n_filled_"]
)
say(
    f"The largest kind, {counts.index[0]}, is {share['Training rows']:.0%} of the majority, {share['Random']:.0%} "
    f"of the random sample and {share['CSMCR']:.0%} of CSMCR's. The last walk used a theta of {last_theta}, and "
    f"{filled:,} places were filled with copies."
)

# %% [markdown]
# This is the case for CSMCR. When one repetitive attack fills a class, random sampling starves the rare attacks,
# and choosing by novelty saves those whose flows are varied. A rare attack whose flows all point the same way is
# thinned like any clump. The price is that the kept rows are no longer a fair sample of the class: they
# over-represent whatever is odd, including noise and mislabelled flows. CSMCR also counts ports as features, so it
# can keep more rows of a kind than the kind has distinct flows.
#
# ## The network
#
# The paper joins two designs from image recognition. Both use *convolutions*, which slide the same small set of
# weights along the input; each such set gives one *channel* of output. A RegNet block
# {cite:p}`radosavovic2020regnet` narrows its channels, convolves them in groups and widens them again. An FBNet
# block {cite:p}`wu2019fbnet` does the reverse: it widens, convolves each channel alone, and narrows. Both add
# their input to their output. We use one block of each, along the columns of a flow, and call the whole the
# *hybrid*.

# %% tags=["hide-input"]
stem, head = (
    "Standardised row,\nstrided convolution:\n4 positions × 32",
    "Flatten, join,\ndense 64,\none output",
)
regnet = [
    "RegNet: narrow\nto 16 channels",
    "Convolve in\n4 groups",
    "Widen to 32,\nadd the input",
]
fbnet = [
    "FBNet: widen\nto 64 channels",
    "Convolve each\nchannel alone",
    "Narrow to 32,\nadd the input",
]
boxes = {stem: (0, 0), head: (4, 0)}
boxes |= {
    text: (x, y)
    for y, branch in [(1, regnet), (-1, fbnet)]
    for x, text in enumerate(branch, start=1)
}
figure, ax = plt.subplots(figsize=(7.5, 2.6))
draw_diagram(boxes, [[stem, *regnet, head], [stem, *fbnet, head]], ax)
show_figure(
    figure,
    "Our reconstruction of the hybrid, sized for a CPU.",
    alt="A stem feeds a RegNet branch and an FBNet branch of three steps each, which join in a dense head.",
)

# %% [markdown]
# Image networks end by averaging over positions, since a cat is a cat wherever it sits. A column's position *is*
# its meaning, so we flatten instead. Training uses Adam with a learning rate of 0.001 and batches of 256, and
# watches a tenth of the training rows to know when to stop.
#
# A weak reconstruction would be unfair to the paper, so we check ours against [study 2's
# ANN](../selection/03_networks), with no balancing. We judge by the Matthews correlation coefficient (MCC), the
# correlation between the answers and the truth: 1 is perfect, and any constant answer gets 0. *Unseen* rows are
# test rows with no [twin](../selection/01_data) in training. Under each mean stands its range over the seeds.

# %%
checked = {task.flows.title: task} if run.quick else tasks
models, splits = {}, {}
for title, each in checked.items():
    networks = {
        "Hybrid": each.hybrid(run.epochs(hybrid_epochs)),
        "ANN": ANNClassifier(epochs=run.epochs(ann_epochs)),
    }
    for name, network in networks.items():
        # None holds the place where later pages put a sampler.
        models[title, name] = make_pipeline(FlowEncoder(), StandardScaler(), None, network)
        splits[title, name] = each.splits
results = run.fit(models, splits)
scores = score(results, tasks, ["Dataset", "Network"])
show_table(
    over_seeds(scores, ["mcc", *BESIDE_THE_PAPER], 4),
    "The hybrid and the ANN. Times are CPU seconds.",
)

# %% tags=["hide-input"]
mcc = by_model(scores["mcc"]).mean().unstack("Network")
leads = [f"{lead:+z.3f} on {title}" for title, lead in (mcc["Hybrid"] - mcc["ANN"]).items()]
weights = max(results[title, "Hybrid"][0].model[-1].n_parameters_ for title in checked)
say(
    f"The hybrid has at most {weights:,} parameters. Its mean MCC, less the ANN's, is {listing(leads)}."
)

# %% [markdown]
# Mind the number of updates. Twenty epochs of 256-row batches are thousands of updates on a large dataset and a
# hundred or two on a small one, where the ANN, with more epochs and batches of 32, gets forty times as many. Dropping
# rows therefore also shortens the hybrid's training. To tell the two effects apart, we will repeat the main
# comparison with XGBoost, which builds the same number of trees on any number of rows.
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-method-raw
#
# Why standardise first? Compare the similarities among a few hundred majority rows before and after
# standardising.
# ```

# %% [markdown]
# ```{solution-start} balancing-method-raw
# :class: dropdown
# ```
#
# In raw rows, the few columns with the largest units decide every direction, and the others have no say. We
# measure how much of a typical row's squared length comes from its three largest columns.

# %%
some = np.random.default_rng(0).permutation(majority)[:300]
raw = FlowEncoder().fit_transform(split.X_train).to_numpy(dtype=float)
summary = {
    name: {
        "Median similarity": np.median(cosine_similarity(rows[some])),
        "Share of three columns": np.median(
            np.sort(normalize(rows[some]) ** 2)[:, -3:].sum(axis=1)
        ),
    }
    for name, rows in {"raw": raw, "standardised": X}.items()
}
show_table(
    pd.DataFrame(summary).T.rename_axis("Features"),
    "Directions before and after standardising.",
    digits=3,
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-method-needle
#
# A class has 990 copies of one row and ten rows that are all different. Keep 20. How many of the ten do you
# expect from each sampler?
# ```

# %% [markdown]
# ```{solution-start} balancing-method-needle
# :class: dropdown
# ```
#
# Random sampling keeps each row with a chance of 2%, so 0.2 of the ten on average. CSMCR takes a second copy
# only when nothing else is left.

# %%
rows = np.vstack([np.random.default_rng(0).normal(size=(30, 5)), np.ones((990, 5))])
classes = np.repeat(["minority", "majority"], [20, 1000])
for sampler in RandomUnderSampler(random_state=0), CSMCR(random_state=0):
    found = np.isin(range(20, 30), fitted(sampler, rows, classes).sample_indices_).sum()
    say(f"{type(sampler).__name__} keeps {found} of the ten.")

# %% [markdown]
# ```{solution-end}
# ```
