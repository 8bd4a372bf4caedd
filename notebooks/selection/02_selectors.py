# %% [markdown]
# # The five selectors
#
# Section 3.2 of the paper names five *filter* methods: they judge features by statistics, without training a
# classifier. The names are those of Weka, a machine-learning toolkit, and our selectors give Weka's scores.
#
# You will learn how each one works, which features it keeps and how far the five agree. You need
# [the data](01_data).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the networks
test_size = 0.3  # the share of rows kept for testing
pearson_k = 32  # features that Pearson's ranking keeps
gain_ratio_k = 51  # features that gain ratio keeps
info_gain_k = 45  # features that information gain keeps
uncertainty_k = 60  # features that symmetrical uncertainty keeps

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.base import clone

from ids_lib import FlowEncoder, InfoGainSelector, split_flows
from ids_lib.page import (
    Run,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.selection import five_selectors

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## Three scores from entropy
#
# Entropy, $H(C) = -\sum_c p_c \log_2 p_c$, is the number of bits needed on average to name a flow's class $C$.
# **Information gain** (IG) is the bits saved by knowing a feature $F$:
#
# $$\mathrm{IG} = H(C) - H(C \mid F)$$
#
# A feature with many values can save bits by accident: a serial number would settle the class of every training
# row. **Gain ratio** (GR) and **symmetrical uncertainty** (SU) charge for that by dividing by the feature's own
# entropy, alone or averaged with that of the class:
#
# $$\mathrm{GR} = \frac{\mathrm{IG}}{H(F)} \qquad \mathrm{SU} = \frac{2\,\mathrm{IG}}{H(F) + H(C)}$$
#
# These formulas need a feature with a few distinct values, so a number is first cut into intervals. We find the
# cut that leaves the least entropy, keep it if it saves more bits than it takes to describe, and repeat on both
# sides {cite:p}`fayyad1993mdl`. scikit-learn's `mutual_info_classif` estimates the same quantity in another way,
# and gives other scores.
#
# ## Correlation, and subsets
#
# **Pearson's** score is the absolute correlation of a feature with "is this class", averaged over the classes by
# their size. It sees straight-line relations only, and the largest class has the most say.
#
# Those four score each feature alone, so they would keep ten copies of a good one. **Correlation-based feature
# subset selection** (CFS) {cite:p}`hall1999cfs` scores a set of $k$ features by
#
# $$\mathrm{merit} = \frac{k\,r_{cf}}{\sqrt{k + k(k-1)\,r_{ff}}}$$
#
# where $r_{cf}$ is their mean SU with the class and $r_{ff}$ their mean SU with each other. It grows the set one
# feature at a time, and stops after five rounds without gain. Last, it adds any feature that is closer to the
# class than to every feature chosen.
#
# ## What each keeps
#
# The paper reports how many features each method kept, but no thresholds. So the four rankings keep that many
# from the top, and CFS decides for itself. All five see training rows only.


# %%
def fit_selector(selector, X, y):
    return clone(selector).fit(FlowEncoder().fit_transform(X), y)


selectors = five_selectors(pearson_k, gain_ratio_k, info_gain_k, uncertainty_k)
calls = {
    (name, split.seed): (selector, split.X_train, split.y_train)
    for name, selector in selectors.items()
    for split in splits
}
fitted = run.compute(fit_selector, calls)  # each call's result, cached

# A row a feature, and a column a selector and seed.
features = flows.features.columns
kept = pd.DataFrame(
    {key: selector.get_support() for key, selector in fitted.items()}, features
)
scores = pd.DataFrame({key: selector.scores_ for key, selector in fitted.items()}, features)
first = kept.xs(seeds[0], axis=1, level=1)  # the first seed's columns

# %% tags=["hide-input"]
first_scores = scores.xs(seeds[0], axis=1, level=1)
best = {
    name: first_scores[name][first[name]].sort_values(ascending=False).index
    for name in selectors
}
leaders = pd.DataFrame(
    {"Kept": first.sum(), "Its first five": {n: ", ".join(f[:5]) for n, f in best.items()}}
)
show_table(leaders.rename_axis("Selector"), f"What each selector keeps (seed {seeds[0]}).")

order = first_scores["SU"].sort_values(ascending=False).index[:120]
pieces = np.array_split(np.arange(len(order)), 2 if len(order) > 30 else 1)
figure, axes = plt.subplots(
    1, len(pieces), figsize=(7.5, 1 + 0.17 * len(pieces[0])), squeeze=False
)
for ax, rows in zip(axes[0], pieces, strict=True):
    marks = first.loc[order[rows]].astype(int)
    sns.heatmap(
        marks,
        cmap="Blues",
        vmin=0,
        vmax=1.3,
        cbar=False,
        linewidths=0.5,
        yticklabels=True,
        ax=ax,
    )
    ax.xaxis.tick_top()
    ax.tick_params(labelsize=7.5, length=0, rotation=0)
show_figure(
    figure,
    f"The features that each selector keeps with seed {seeds[0]} (dark), in order of symmetrical uncertainty."
    + (f" Only the first {len(order)} are shown." if len(order) < len(features) else ""),
    alt="A grid of features against the five selectors, with a dark cell where a selector keeps the feature.",
)

# %% [markdown]
# ## How far do they agree?
#
# Multiplying the table of kept features by itself counts what each pair shares. Large selections must overlap:
# two sets of 51 and 60 out of 83 share at least 28, and 37 on average if they are drawn at random.

# %%
overlap = first.astype(int).T @ first.astype(int)
caption = f"Features that two selectors both keep, with seed {seeds[0]}."
show_table(overlap.rename_axis("Selector"), caption)

# %% tags=["hide-input"]
say(
    f"All five keep {listing(features[first.all(axis=1)], 'no feature')}, and "
    f"{(~first.any(axis=1)).sum()} of the {len(features)} features are kept by none."
)
if len(seeds) > 1:
    always = kept.T.groupby(level=0, sort=False).all().sum(axis=1)
    steady = [f"{always[name]} of {first[name].sum()} for {name}" for name in selectors]
    say(f"Of these selections, every other seed also keeps {listing(steady)}.")

# %% [markdown]
# ## The four features that the paper names
#
# The abstract credits Pearson's analysis with four key features, and section 4.2 says that one of them,
# `fwd_init_window_size`, is the most important and is kept by every method. It is the TCP window that the sender
# announces in its first packet. Operating systems and attack tools each have their own default, so it identifies
# the software that sent the flow.

# %% tags=["hide-input"]
window = "fwd_init_window_size"
named = ["id.resp_p", "service", window, "flow_SYN_flag_count"]
ranks = scores.rank(ascending=False, method="min").astype(int)
run.claims.number("cfs-features", kept["CFS"].sum())
if set(named) <= set(features):
    places = ranks.loc[named].stack(1).rename_axis(["Feature", "seed"])
    table = over_seeds(places[list(selectors)[1:]], digits=0)
    table["Kept with every seed by"] = [
        listing(name for name in selectors if kept.loc[feature, name].all())
        for feature in table.index
    ]
    show_table(table, f"The four features' ranks among {len(features)}; 1 is the best.")
    keepers = kept.loc[window].unstack(0)
    window_ranks = ranks.loc[window].unstack(0).drop(columns="CFS")
    run.claims.statement(
        "window-size-kept-by-all",
        "4.2",
        "All five selectors keep fwd_init_window_size",
        holds=keepers.all(axis=1),
        ours=f"kept with every seed by {listing(keepers.columns[keepers.all()])}",
    )
    run.claims.statement(
        "window-size-most-important",
        "4.2",
        "fwd_init_window_size is the most important feature (test: the best mean rank in the four rankings)",
        holds=ranks.drop(columns="CFS", level=0).T.groupby(level=1).mean().idxmin(axis=1)
        == window,
        ours="mean ranks: "
        + ", ".join(f"{name} {rank:.0f}" for name, rank in window_ranks.mean().items()),
    )
    pearson_ranks = ranks["Pearson"].loc[named].mean(axis=1).map("{:.0f}".format)
    run.claims.statement(
        "pearson-keeps-the-four",
        "Abstract",
        "Pearson's selection holds id.resp_p, service, fwd_init_window_size and flow_SYN_flag_count",
        holds=kept["Pearson"].loc[named].all(),
        ours=f"mean ranks {listing(pearson_ranks)}; the top {pearson_k} are kept",
    )
else:
    say(
        "These flows lack RT-IoT2022's columns, so the statements about its features are left out."
    )
run.claims.show()

# %% [markdown]
# A selector finds what predicts the label in this capture, whatever the reason. In the grid above, see which
# selectors keep RT-IoT2022's `id.orig_p`: it is the source port, which a sender can choose freely.
# [Shortcuts](../second_look/03_shortcuts) follows that up.

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: selection-selectors-serial
#
# Add a random serial number to 2,000 flows, once as a number and once as text. What information gain does each
# get, and why do they differ?
# ```

# %% [markdown]
# ```{solution-start} selection-selectors-serial
# :class: dropdown
# ```
#
# As text, each value is its own group with one class in it, so the gain is all of $H(C)$: a perfect and useless
# score. As a number it must be cut into intervals, and no cut pays for its description.

# %%
few = flows.sample(2000)
serial = np.random.default_rng(0).permutation(len(few.classes))
table = pd.DataFrame({"as a number": serial, "as text": serial.astype(str)})
gains = InfoGainSelector().fit(table, few.classes).scores_
show_table(
    pd.DataFrame({"Gain (bits)": gains}, table.columns),
    "A serial number's information gain.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise}
# :label: selection-selectors-copy
#
# Give the same flows an exact copy of the feature with the highest SU. Do SU and CFS keep both?
# ```

# %% [markdown]
# ```{solution-start} selection-selectors-copy
# :class: dropdown
# ```
#
# The ranking scores the two alike, so they stand side by side at its top. For CFS their SU with each other is 1,
# so the pair has no more merit than one alone. Yet CFS may keep both: in a set with weaker features, the copy
# raises the mean $r_{cf}$, and that can outweigh the rise in $r_{ff}$. CFS discourages copies but does not ban them.

# %%
strongest = fit_selector(selectors["SU"], few.features, few.classes).scores_.argmax()
doubled = few.features.assign(its_copy=few.features.iloc[:, strongest])
for name in ["SU", "CFS"]:
    support = fit_selector(selectors[name], doubled, few.classes).get_support()
    say(f"{name} keeps {support[[strongest, -1]].sum()} of the two.")

# %% [markdown]
# ```{solution-end}
# ```
