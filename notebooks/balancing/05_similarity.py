# %% [markdown]
# # How alike is too alike?
#
# CSMCR rests on the idea that similar rows add little. The paper probes it by sorting the majority into five bands
# of similarity and training on each band alone (Table 10). Its best F1, {paper}`lowest-band-f1`, comes from a band of
# {paper}`lowest-band-rows` rows.
#
# On this page you will see how so few rows can earn such a score, and how much the threshold theta matters. You need
# [our reconstructions](01_method) and [the two kinds of test rows](02_ratios).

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
import numpy as np
import pandas as pd
from imblearn.under_sampling import RandomUnderSampler
from sklearn.utils import gen_batches

from ids_lib import CSMCR, FlowEncoder, direction_finder
from ids_lib.page import Run, say
from ids_lib.studies.balancing import (
    for_controls,
    largest,
    load_splits,
    on_both_tests,
    pipeline,
    split_again,
    two_models,
)

# %%
run = Run("balancing", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
reading |= {"max_rows": max_rows, "test_dataset": test_dataset}
splits, note = load_splits(run, dataset, by=split, **reading)
say(note)

# %% [markdown]
# ## Five bands
#
# The text does not say which dataset it banded, or to what each row was compared. We walk all the majority's training
# rows of our largest dataset, in a seeded order. Each becomes a direction of length 1, so that the dot product of two
# is their similarity.


# %%
def walk(split):
    X = FlowEncoder().fit_transform(split.X_train).to_numpy(dtype=float)
    majority = np.flatnonzero(split.y_train != split.positive)
    order = np.random.default_rng(split.seed).permutation(majority)
    return split.train[order], direction_finder(X)(order)


# %% [markdown]
# A row's band is set by its similarity to the nearest row before it. Negative values, and the first row, join the
# lowest band. A row that has reached the top band needs no more comparing, which spares nearly all the pairs.

# %%
BANDS = np.array(["0.0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1.0"])


def bands_of(directions):
    place, nearest = np.arange(len(directions)), np.zeros(len(directions))
    for block in gen_batches(len(directions), 100):
        open_ = place[(nearest < 0.8) & (place > block.start)]
        is_before = place[block] < open_[:, None]
        similarity = directions[open_] @ directions[block].T * is_before
        nearest[open_] = np.maximum(nearest[open_], similarity.max(axis=1))
    return BANDS[np.digitize(nearest, [0.2, 0.4, 0.6, 0.8])]


# %% [markdown]
# As in the paper, each band is joined by the whole minority, and then split.

# %%
banded = {str(band): [] for band in BANDS}
for each in largest(splits):
    rows, directions = walk(each)
    minority, bands = each.train[each.y_train == each.positive], bands_of(directions)
    for band in np.unique(bands):
        banded[band].append(split_again(each, np.append(minority, rows[bands == band])))

# %% [markdown]
# We score each model on its band's own test rows, and on the untouched rows.


# %%
def band_scores(fit):
    labels = pd.concat([fit.split.y_train, fit.split.y_test])
    return on_both_tests(fit).assign(majority_rows=(labels != fit.split.positive).sum())


models = two_models(run)
pipelines = {name: pipeline(None, model) for name, model in models.items()}
results = {band: run.fit(pipelines, each) for band, each in banded.items()}
scores = run.record("bands", results, band_scores, names=["variant", "model"])

# %%
own = scores.query("model == 'Hybrid' and arm == 'resampled'")
columns = ["majority_rows", "accuracy", "recall", "f1", "mcc", "time"]
caption = f"The hybrid on each band of {largest(splits)[0].flows.title}, on the band's own test rows."
run.show(own, columns, caption, mirrors="Table 10", variant="Band")

# %% [markdown]
# Nearly every flow has a close relative somewhere before it. The lowest band holds only {ours}`lowest-band-rows|min` to
# {ours}`lowest-band-rows|max` rows, and nearly matches the paper, with an F1 of {ours}`lowest-band-f1`. Now for
# the untouched rows, where the FPR is the share of attacks that pass as normal.

# %%
untouched = scores.query("arm == 'untouched'")
caption = "The same models on untouched test rows."
run.show(untouched, ["f1", "mcc", "fpr"], caption, across="model", variant="Band")

# %% [markdown]
# The lowest band's hybrid drops to an F1 of {ours}`bands/f1/untouched/Hybrid/0.0–0.2|2`, and its XGBoost calls
# every flow normal. The top band, where the paper sees some loss from redundancy, makes by far the best model:
# {ours}`bands/f1/untouched/Hybrid/0.8–1.0|2` with the hybrid.
#
# When a band holds a handful of rows, its test set is almost all positive, and always answering "positive" has an F1
# just short of 1. The paper rightly calls its lowest band of no practical use.
#
# ## A sweep of theta
#
# Bands change the number of rows along with their similarity. A cleaner test keeps the count at 1:1 and changes
# only theta. We balance after the split and use XGBoost, which is quick.

# %%
starts = [0.5, 0.9, 0.99999] if run.quick else [0.5, 0.7, 0.9, 0.99, 0.999, 0.99999]
samplers = {str(each): CSMCR(theta=each) for each in sorted({*starts, run.settings.theta})}
samplers["Random"] = RandomUnderSampler()
boosted = {name: pipeline(each, models["XGBoost"]) for name, each in samplers.items()}
fits = run.fit(boosted, for_controls(run, splits))
swept = run.record("thetas", fits, names=["variant"])
caption = "XGBoost at each theta. A sample of N-BaIoT or Bot-IoT is thinned."
run.show(swept, ["mcc"], caption, across="dataset", variant="Theta")

# %% [markdown]
# With XGBoost, theta hardly matters on N-BaIoT and RT-IoT2022. It is only where our search starts: if too few rows are
# that unlike each other, later walks raise it. On the two small samples, the highest values score a little lower.
#
# [CSMCR lost badly](03_samplers) with the hybrid on IoTID20, so we sweep that too.

# %%
if iotid20 := for_controls(run, [each for each in splits if each.flows.name == "iotid20"]):
    hybrids = {name: pipeline(each, models["Hybrid"]) for name, each in samplers.items()}
    swept = run.record("hybrid-thetas", run.fit(hybrids, iotid20), names=["variant"])
    run.show(
        swept, ["recall", "precision", "f1"], "The hybrid on IoTID20.", variant="Theta"
    )
else:
    say("This sweep needs IoTID20.")

# %% [markdown]
# Here theta does matter. F1 is {ours}`hybrid-thetas/f1/0.9|2` at the 0.9 that we assumed and
# {ours}`hybrid-thetas/f1/0.99999|2` at 0.99999, against {ours}`hybrid-thetas/f1/Random|2` for random under-sampling.
# Only the two highest values catch up with it, and none gives a clear lead.
#
# ## The paper's statements
#
# ```{claims} lowest-band-best redundancy-degrades theta-matters-little
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-similarity-constant
#
# A test set has one negative row, and a model always answers "positive". How many positive rows does it take to
# reach the paper's F1 of {paper}`lowest-band-f1`?
# ```

# %% [markdown]
# ```{solution-start} balancing-similarity-constant
# :class: dropdown
# ```
#
# About 2,500, with no learning at all. With n positive rows and one false positive, F1 is 2n / (2n + 1).

# %%
target = run.paper.numbers["lowest-band-f1"].paper
round(target / (2 * (1 - target)))

# %% [markdown]
# ```{check} The number of positive rows
# :within: 0.01
# _
# ```
#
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
# No: on RT-IoT2022 only {ours}`order/stayed|0` of them keep their band. Of a group of similar rows, whichever comes
# first looks novel and the rest look redundant.


# %%
def stayed(split):
    some = walk(split)[1][:2000]
    forwards, backwards = bands_of(some), bands_of(some[::-1])[::-1]
    return {"stayed": (forwards == backwards)[forwards != BANDS[-1]].mean()}


run.show(run.record("order", largest(splits), stayed), ["stayed"], "Up to 2,000 rows.")

# %% [markdown]
# ```{check} The share that stay, of the first 2,000 rows of walk(largest(splits)[0])[1], from 0 to 1
# :within: 0.02
# float(stayed(largest(splits)[0])["stayed"])
# ```
#
# ```{solution-end}
# ```
