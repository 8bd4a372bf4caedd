# %% [markdown]
# # The data, the sampler and the network
#
# A model trained on nine attacks for each normal flow can score well while neglecting normal traffic. The usual
# cure is to *balance* the classes, by inventing rows of the smaller one or dropping rows of the larger. Study 3
# {cite:p}`study3` drops the rows that resemble others of their class.
#
# On this page you will follow that sampler by hand, fit a model behind it, and meet the paper's network. You need
# [what accuracy hides](../primer/02_accuracy).
#
# We have the paper's results section but not its algorithm or its architecture. **The sampler and the network
# are our reconstructions.** They can test the paper's conclusions, but not its digits.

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
import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler, normalize

from ids_lib import CSMCR, ANNClassifier, FlowEncoder, XGBoostClassifier
from ids_lib.page import Run, draw_diagram, say, show_figure, show_table
from ids_lib.studies.balancing import (
    for_controls,
    largest,
    load_splits,
    pipeline,
    two_models,
)

# %% [markdown]
# ## The datasets
#
# The paper uses [IoTID20](../datasets/iotid20), [N-BaIoT](../datasets/n-baiot),
# [RT-IoT2022](../datasets/rt-iot2022) and [Bot-IoT](../datasets/bot-iot). We take each as a choice between normal
# and attack. `load_splits` gives one split for each dataset and seed.

# %%
run = Run("balancing", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
reading |= {"max_rows": max_rows, "test_dataset": test_dataset}
splits, note = load_splits(run, dataset, by=split, **reading)
say(note)

# %% [markdown]
# Only RT-IoT2022 is whole in the published run. Our samples of N-BaIoT and Bot-IoT hold too many normal rows to be
# called imbalanced, so we *thin* those at random: N-BaIoT to its release's share, and Bot-IoT to one for five
# attacks. N-BaIoT keeps all its columns, as it presumably did in the paper, though five hold clock time.


# %%
def sizes(split):
    return {
        "features": split.features.shape[1],
        "rows": len(split.labels),
        "distinct_rows": len(set(split.twins)),
        "normal_share": (split.labels == "Normal").mean(),
    }


counted = run.record("datasets", splits, sizes)
columns = ["features", "rows", "distinct_rows", "normal_share"]
run.show(counted, columns, "After any thinning. Distinct rows ignore the ports.")

# %% [markdown]
# The paper calls normal traffic the majority. In all four releases it is the minority, because they were recorded to
# collect attacks, so balancing them means dropping *attacks*. Throughout this study the **minority is the positive
# class**: precision, recall and F1 describe how well normal flows are recognised. The [third page](03_samplers)
# shows why we read the paper so.
#
# ## CSMCR by hand
#
# The *cosine similarity* of two rows is the cosine of the angle between them: 1 if they point the same way, 0
# if they are at right angles. Cosine similarity-based majority class reduction (CSMCR) uses it like this:
#
# 1. Standardise the features, so that a direction says *how* a flow differs from the average one.
# 2. Walk the majority rows in a seeded order. Keep a row if its similarity to every kept row is below a threshold,
#    *theta*.
# 3. Stop as soon as enough rows are kept.
# 4. If the walk ends short, move theta ten times closer to 1 and walk the remaining rows again. Beyond 0.99999
#    only near copies are left, and they fill the remaining places at random.
#
# The text names a threshold and an early stop. The walk is our reading of those, and the first and last steps are our
# own. Here is one walk over six invented rows.

# %%
kept, steps = [], []
for row in [2.0, 0.1], [1.9, 0.3], [0.2, 1.5], [6.0, 0.2], [-1.0, -1.0], [0.4, 1.4]:
    nearest = cosine_similarity([row], kept).max() if kept else np.nan
    is_new = not kept or nearest < run.settings.theta
    steps.append([*row, nearest, "keep" if is_new else "pass over"])
    if is_new:
        kept.append(row)
walk = pd.DataFrame(steps, columns=["Feature 1", "Feature 2", "Nearest kept", "Decision"])
show_table(walk, f"One walk, with theta at {run.settings.theta}.", index=False)

# %% [markdown]
# The fourth row lies three times as far out as the first, yet their similarity is almost 1. Cosine similarity is blind
# to size, so a gentle flood and a fierce one can count as alike.
#
# ## One model by hand
#
# `CSMCR` is an imbalanced-learn sampler. In that package's pipeline it changes the training rows and lets the test
# rows pass. We put it before XGBoost {cite:p}`chen2016xgboost`, a sum of many small trees.
#
# `for_controls` gives the rows for experiments that the paper does not run. It caps the training rows at
# `control_rows`, which no dataset here reaches. A quick run gets only the largest dataset.

# %%
controls = for_controls(run, splits)
first = largest(controls)[0]
model = make_pipeline(
    FlowEncoder(), StandardScaler(), CSMCR(random_state=0), XGBoostClassifier()
)
model = run.configure(model)  # with the settings of paper.toml
model.fit(first.X_train, first.y_train)
f1 = f1_score(first.y_test, model.predict(first.X_test), pos_label=first.positive)
say(f"F1 on {first.flows.title}: {f1:.4f}.")

# %% [markdown]
# ## What it keeps
#
# From here on, `pipeline(sampler, model)` builds those four steps, and `run.fit` fits them for every seed. The
# samplers know only "Normal" and "Attack", but we know each row's kind, and can count what became of it.


# %%
def kinds_kept(fit):
    kinds = fit.split.flows.labels.iloc[fit.split.train]
    offered = kinds[fit.split.y_train != fit.split.positive].value_counts()
    taken = kinds.iloc[fit.model[2].sample_indices_].value_counts()
    taken = taken.reindex(offered.index, fill_value=0)
    return pd.DataFrame({"rows": taken, "kept_share": taken / offered})


# %%
samplers = {"Random": RandomUnderSampler(), "CSMCR": CSMCR()}
boosted = {name: pipeline(each, XGBoostClassifier()) for name, each in samplers.items()}
kinds = run.record("kept", run.fit(run.configure(boosted), largest(controls)), kinds_kept)
caption = f"The majority rows of {first.flows.title} that each sampler keeps."
run.show(kinds, ["rows", "kept_share"], caption, across="model", variant="Kind")

# %% [markdown]
# This is CSMCR's appeal. One repetitive flood fills most of RT-IoT2022, and takes
# {ours}`kept/rows/Random/DOS_SYN_Hping` of the random sample's places. CSMCR gives it
# {ours}`kept/rows/CSMCR/DOS_SYN_Hping`, and keeps {ours}`kept/kept_share/CSMCR/ARP_poisioning|0` of the ARP poisoning
# flows, against {ours}`kept/kept_share/Random/ARP_poisioning|0`. The price is that the kept rows over-represent
# whatever is odd, including noise and mislabelled flows.
#
# ## The network
#
# The paper joins two designs from image recognition. Both use *convolutions*, which slide a small set of
# weights along the input; each set gives one *channel* of output. A RegNet block
# {cite:p}`radosavovic2020regnet` narrows its channels and widens them again, and an FBNet block
# {cite:p}`wu2019fbnet` does the reverse. We use one of each, along the columns of a flow, and call the whole the
# *hybrid*. It ends by flattening, not averaging, since a column's position is its meaning.

# %% tags=["hide-input"]
stem = "Standardised row,\nstrided convolution:\n4 positions × 32"
head = "Flatten, join,\ndense 64,\none output"
regnet = ["RegNet: narrow\nto 16", "Convolve in\n4 groups", "Widen to 32,\nadd the input"]
fbnet = ["FBNet: widen\nto 64", "Convolve each\nchannel", "Narrow to 32,\nadd the input"]
boxes = {stem: (0, 0), head: (4, 0)}
for height, branch in (1, regnet), (-1, fbnet):
    boxes |= {text: (x, height) for x, text in enumerate(branch, start=1)}
figure, ax = plt.subplots(figsize=(7.5, 2.6))
draw_diagram(boxes, [[stem, *regnet, head], [stem, *fbnet, head]], ax)
show_figure(
    figure,
    "Our reconstruction of the hybrid, sized for a CPU. The numbers count channels.",
    alt="A stem feeds a RegNet branch and an FBNet branch of three steps each, which join in a dense head.",
)

# %% [markdown]
# A weak network would be unfair to the paper: on a few hundred rows, large batches leave it half trained, and the
# sampler takes the blame. So we held out a quarter of seed 0's training rows for *validation*, and chose settings by
# the mean Matthews correlation coefficient (MCC) over the datasets: 1 for perfect answers, 0 for a constant one.
#
# Of six ways to train with Adam (batches of 256 at four schedules, or of about the square root of the rows at two), the
# best had the smaller batches and a rate of 0.01, falling to zero. With 20 epochs it was slightly behind
# [study 2's ANN](../selection/03_networks) on the test rows. Of 20, 40 and 60 epochs, 40 were the fewest that matched
# the ANN on validation rows. A test score prompted that second round, so this check is not quite blind.

# %%
networks = {"Hybrid": two_models(run)["Hybrid"], "ANN": run.configure(ANNClassifier())}
models = {name: pipeline(None, network) for name, network in networks.items()}
scores = run.record("networks", run.fit(models, controls))
columns = ["mcc", "macro_f1", "unseen_accuracy", "fit_seconds"]
run.show(scores, columns, "No balancing. A sample of N-BaIoT or Bot-IoT is thinned.")

# %% [markdown]
# The two are level on average. Later pages also test the paper's conclusions with XGBoost, so that none
# rests on our network alone.
#
# ```{claims} hybrid-equals-ann
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-method-raw
#
# Why standardise first? Measure how much of a typical row's squared length comes from its three largest columns,
# before and after standardising.
# ```

# %% [markdown]
# ```{solution-start} balancing-method-raw
# :class: dropdown
# ```
#
# In raw rows the few columns with the largest units decide every direction. On RT-IoT2022 three columns make up
# {ours}`directions/top_three/raw|1` of a typical raw row, and {ours}`directions/top_three/standardised|1` of a
# standardised one.


# %%
def top_three(split):
    raw = FlowEncoder().fit_transform(split.X_train).to_numpy(dtype=float)
    both = {"raw": raw, "standardised": StandardScaler().fit_transform(raw)}
    squares = {name: np.sort(normalize(X) ** 2) for name, X in both.items()}
    shares = pd.DataFrame({name: X[:, -3:].sum(axis=1) for name, X in squares.items()})
    return shares.median().to_frame("top_three")


typical = run.record("directions", first, top_three)
run.show(typical, ["top_three"], "The median training row, one seed.", variant="Features")

# %% [markdown]
# ```{check} The median share after standardising, on first.X_train, from 0 to 1
# :within: 0.02
# float(top_three(first).loc["standardised", "top_three"])
# ```
#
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
# All ten from CSMCR, which takes a second copy only when nothing else is left. Random sampling keeps each row with a
# chance of 2%, so usually none.

# %%
rows = np.vstack([np.random.default_rng(0).normal(size=(30, 5)), np.ones((990, 5))])
classes = np.repeat(["minority", "majority"], [20, 1000])
for sampler in RandomUnderSampler(random_state=0), CSMCR(random_state=0):
    sampler.fit_resample(rows, classes)
    found = np.isin(range(20, 30), sampler.sample_indices_).sum()
    say(f"{type(sampler).__name__}: {found} of the ten.")

# %% [markdown]
# ```{check} How many of the ten CSMCR keeps
# int(found)
# ```
#
# ```{solution-end}
# ```
