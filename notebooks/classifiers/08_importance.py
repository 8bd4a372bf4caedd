# %% [markdown]
# # Which features matter?
#
# Section 3.5 of the paper finds that three features hold {paper}`importance-three` of a random forest's
# importance: the count of RST (reset) flags, the length of the forward headers, and the source port. Part of its
# advice on deployment rests on that.
#
# You will compute the same measure, see why the paper's figure looks like a single tree's, and check it against a
# second measure. You need [the multi-class results](06_multiclass).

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
from sklearn.inspection import permutation_importance

from ids_lib.page import Run, colours, say, show_figure
from ids_lib.studies.classifiers import (
    header_features,
    pipelines,
    prepare,
    split_both_ways,
    thin,
)

# %% [markdown]
# We need only the multi-class forest and tree.

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))
models = run.configure(
    {name: pipelines()[name] for name in ("Random forest", "Decision tree")}
)
results = run.fit(models, multiclass)

# %% [markdown]
# ## Gini importance
#
# Each question in a tree makes its training rows purer. A feature's Gini importance is its share of all that
# gain.


# %%
def gini(fit):
    return pd.DataFrame({"gini": fit.importances}, fit.split.features.columns)


importances = run.measure(results, gini)


# %% tags=["hide-input"]
def top_ten(scores, measure, sharex):
    figure, axes = plt.subplots(1, len(models), figsize=(7.5, 3.4), sharex=sharex)
    for ax, (name, own) in zip(axes, scores.groupby("model", sort=False), strict=True):
        values = (100 * own[measure]).groupby(own["variant"]).agg(["mean", "min", "max"])
        top = values.nlargest(10, "mean")[::-1]
        ax.barh(top.index, top["mean"], color=colours(models)[name])
        ax.hlines(top.index, top["min"], top["max"], color="0.15")
        ax.set(title=name, xlabel=run.paper.measure(measure).label)
    return figure


show_figure(
    top_ten(importances, "gini", sharex=True),
    "The ten most important features. A bar is the mean over seeds, and a line the range.",
    alt="For each model, a bar chart of the ten features with the highest Gini importance.",
    mirrors="Figure 15",
)

# %% [markdown]
# The forest spreads its credit thinly, and the tree does not. We add up each fit's own top three, and count the paper's
# among them.

# %%
header = header_features(flows)


def top_three(fit):
    top = gini(fit)["gini"].nlargest(3)
    shared = top.index.isin(header.values()).sum() if len(header) == 3 else np.nan
    return {"top_three": top.sum(), "papers_in_top_three": shared}


tops = run.record("importance", results, top_three)
run.show(tops, ["top_three", "papers_in_top_three"], "Each fit's three leading features.")

# %% [markdown]
# The forest's top three hold {ours}`few-features-dominate`, and the tree's {ours}`importance/top_three/Decision tree`.
# Flow features come in families that say nearly the same thing. A tree takes the best of a family, while a forest
# offers each question only a few features, and so spreads the credit. Three features with four fifths of it is more
# like a tree.
#
# The authors' script bears this out: it reports the importances of the best multi-class model, and [their results
# file](08b_own_data) names the tree as that model. We therefore use the tree as a control on each verdict.
#
# ## The paper's three features
#
# How much do our models lean on the paper's three?


# %%
def of_the_three(fit):
    return gini(fit).loc[list(header.values())].set_axis(list(header))


if header:
    three = run.record("headers", results, of_the_three)
    run.show(three, ["gini"], "The paper's top three.", across="model", variant="Feature")
else:
    say("These flows have none of the paper's three features.")

# %% [markdown]
# Not much: {ours}`importance-three|1` in the forest and {ours}`tree-importance-three` in the tree. Importance belongs
# to the attacks in a dataset, and the stand-in has others. On [the paper's own flows](08b_own_data), a tree does lean
# on these three.
#
# ## Permutation importance
#
# Gini importance describes the training rows, and favours features with many distinct values, such as a port,
# because they offer more places to cut. A more direct question is how much accuracy is lost on other rows
# when one column is shuffled. We ask it on a sample of the first seed's validation rows.


# %%
def accuracy_lost(fit):
    validation = fit.split.X_val
    rows = validation.sample(
        min(run.settings.permutation_rows, len(validation)), random_state=0
    )
    X, y = fit.model[:-1].transform(rows), fit.split.labels[rows.index]
    repeats = 1 if run.quick else 3
    found = permutation_importance(fit.model[-1], X, y, n_repeats=repeats, random_state=0)
    return pd.DataFrame({"lost": found.importances_mean}, rows.columns)


first = {name: fits[0] for name, fits in results.items()}
lost = run.record("permutation", first, accuracy_lost)

# %% tags=["hide-input"]
show_figure(
    top_ten(lost, "lost", sharex=False),
    f"Permutation importance on validation rows (seed {run.seeds[0]}). The scales differ.",
    alt="For each model, a bar chart of the ten features whose shuffling costs most accuracy.",
)

# %% [markdown]
# Shuffling one column costs the tree up to {ours}`tree-most-lost`, but the forest only {ours}`forest-most-lost`. That
# is this measure's blind spot. When a model can fall back on a feature's relatives, shuffling that one costs little,
# however useful the family is.
#
# The paper reads importance as a share of *decisions*, which neither measure is. To learn whether three features are
# enough, we must [train on them alone](10_deployment).
#
# ```{claims} few-features-dominate header-features-lead tree-concentrates-importance
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-importance-remove
#
# Remove the tree's three most important features and refit it on a few thousand rows. Does accuracy fall by
# anything like their share of the importance?
# ```

# %% [markdown]
# ```{solution-start} classifiers-importance-remove
# :class: dropdown
# ```
#
# No: it hardly moves. Importance says what a model used, not what it needed. Where a feature has relatives,
# they take over.

# %%
small, tree = thin(multiclass[0], 3000), models["Decision tree"]
ranked = gini(first["Decision tree"])["gini"].sort_values(ascending=False).index
fewer = small.features.drop(columns=ranked[: min(3, len(ranked) - 1)])
choices = {"All": [small], "Without the top ones": [small.but(features=fewer)]}
removed = run.measure(run.fit(dict.fromkeys(choices, tree), choices))
run.show(removed, ["accuracy", "macro_f1"], "A tree, with one seed.", model="Features")

# %% [markdown]
# ```{check} The names of the three features that you removed, for the first seed's tree
# list(ranked[:3])
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-importance-noise
#
# Add a column of random numbers. Where does the tree's Gini importance rank it?
# ```

# %% [markdown]
# ```{solution-start} classifiers-importance-noise
# :class: dropdown
# ```
#
# Above most of the real features, though it deserves last place. A deep tree uses noise to separate its last few
# training rows, and never uses most columns at all.

# %%
noise = np.random.default_rng(0).random(len(small.features))
noisy = small.but(features=small.features.assign(added_noise=noise))
shares = gini(run.fit({"Tree": tree}, [noisy])["Tree"][0])["gini"]
beaten = (shares < shares["added_noise"]).sum()
say(f"The noise outranks {beaten} of {len(shares) - 1} features.")

# %% [markdown]
# ```{solution-end}
# ```
