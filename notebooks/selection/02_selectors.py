# %% [markdown]
# # The five selectors
#
# The paper's five selectors are *filters*: they judge features by statistics, without training a classifier. Their
# names are those of the toolkit Weka, and ours follow Weka's. You will see how each works, and what it keeps of [the
# data](01_data).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split and one start for the networks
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
import seaborn as sns
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from ids_lib import (
    CFSSelector,
    FlowEncoder,
    GainRatioSelector,
    InfoGainSelector,
    PearsonSelector,
    SymmetricalUncertaintySelector,
)
from ids_lib.page import Run, say, show_figure, show_table

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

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
# A numeric feature is first cut into intervals. We find the cut that leaves the least entropy, keep it if it saves more
# bits than it takes to describe, and repeat on both sides {cite:p}`fayyad1993mdl`. scikit-learn's `mutual_info_classif`
# works otherwise, and gives other scores.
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
# The paper gives no thresholds, only how many features each method kept. So the four rankings keep that many, and CFS
# decides for itself.

# %%
selectors = {
    "CFS": CFSSelector(),
    "Pearson": PearsonSelector(k=run.settings.pearson_k),
    "GR": GainRatioSelector(k=run.settings.gain_ratio_k),
    "IG": InfoGainSelector(k=run.settings.info_gain_k),
    "SU": SymmetricalUncertaintySelector(k=run.settings.uncertainty_k),
}

# %% [markdown]
# A selector reads the labels, so it must see training rows only. A pipeline takes care of that; ours ends in a
# classifier that ignores its input.

# %%
models = {
    name: make_pipeline(FlowEncoder(), selector, DummyClassifier())
    for name, selector in selectors.items()
}
results = run.fit(models, splits)

# %% [markdown]
# A fitted selector has a score for each feature, and a mask of those that it keeps.


# %%
def choice(fit):
    selector = fit.model[1]
    ranks = pd.Series(selector.scores_, flows.features.columns).rank(
        ascending=False, method="min"
    )
    return pd.DataFrame({"rank": ranks, "kept": selector.get_support().astype(int)})


def tally(fit):
    kept, constant = choice(fit)["kept"], fit.split.X_train.nunique() <= 1
    return {"kept": kept.sum(), "constant_kept": kept[constant].sum(min_count=1)}


sizes = run.record("selectors", results, tally)
run.show(sizes, ["kept", "constant_kept"], "What each selector keeps.", model="Selector")

# %% [markdown]
# Left to itself, CFS keeps {ours}`cfs-features` features, as in the paper: a good sign that we have the authors'
# method.

# %%
first = {name: choice(fits[0]) for name, fits in results.items()}
kept = pd.DataFrame({name: table["kept"] for name, table in first.items()})

# %% tags=["hide-input"]
order = first["SU"]["rank"].sort_values().index[:120]
halves = np.array_split(np.arange(len(order)), 2 if len(order) > 30 else 1)
size = 7.5, 1 + 0.17 * len(halves[0])
figure, axes = plt.subplots(1, len(halves), figsize=size, squeeze=False)
style = {"cmap": "Blues", "vmin": 0, "vmax": 1.3, "cbar": False, "linewidths": 0.5}
for ax, rows in zip(axes[0], halves, strict=True):
    sns.heatmap(kept.loc[order[rows]], yticklabels=True, ax=ax, **style)
    ax.xaxis.tick_top()
    ax.tick_params(labelsize=7.5, length=0, rotation=0)
show_figure(
    figure,
    f"Who keeps what (dark), with the first seed. {len(order)} of {len(kept)} features, from the highest SU down.",
    alt="A grid of features against selectors, with a dark cell where a selector keeps the feature.",
)

# %% [markdown]
# SU keeps nearly all that GR and IG keep, while Pearson goes its own way. One of CFS's five is `id.orig_p`, the source
# port, which a sender can choose freely: a [shortcut](../second_look/03_shortcuts).
#
# ## The four features that the paper names
#
# The abstract credits Pearson's analysis with four key features, and Section 4.2 calls `fwd_init_window_size` the
# most important of all. It is the TCP window that the sender first announces. Operating systems and attack tools each
# have their own default, so it hints at the sender's software.

# %%
window = "fwd_init_window_size"
named = ["id.resp_p", "service", window, "flow_SYN_flag_count"]


def place(ranks):
    rankings = ranks[ranks["model"].isin(["Pearson", "GR", "IG", "SU"])]
    return {"rank": rankings.groupby("variant")["rank"].mean().rank(method="min")[window]}


if set(named) <= set(flows.features):
    four = run.record("named", results, lambda fit: choice(fit).loc[named])
    run.record("window", run.measure(results, choice), place)
    rankings = four.query("model != 'CFS'")
    run.show(rankings, ["rank"], "Ranks; 1 is the best.", across="model", variant="Feature")
else:
    say("These flows lack the four columns of RT-IoT2022 that the paper names.")

# %% [markdown]
# The paper is right about the window: all five selectors keep it, and it has the best mean rank. Pearson keeps three of
# the four with every seed, and `flow_SYN_flag_count` with one: it ranks {ours}`named/rank/Pearson/flow_SYN_flag_count`
# on average, and 32 are kept.
#
# ```{claims} cfs-features window-size-kept-by-all window-size-most-important pearson-keeps-the-four
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-selectors-serial
#
# Number 2,000 flows in the order of the file, and again at random. What information gain does each number get?
# ```

# %% [markdown]
# ```{solution-start} selection-selectors-serial
# :class: dropdown
# ```
#
# The random number gains nothing, since no cut pays for its description. The file's order gains nearly all of the
# sample's $H(C)$, because RT-IoT2022 is sorted by class: a perfect and useless score. A selector cannot tell a counter
# or a clock from a real feature.

# %%
few = flows.sample(2000)
serial = np.arange(len(few.classes))
shuffled = np.random.default_rng(0).permutation(serial)
table = pd.DataFrame({"at random": shuffled, "in the file's order": serial})
gains = {"Gain (bits)": InfoGainSelector().fit(table, few.classes).scores_}
show_table(pd.DataFrame(gains, table.columns), "A serial number's information gain.")

# %% [markdown]
# ```{check} The gain of the file's order, in bits, on flows.sample(2000)
# :within: 0.02
# float(gains["Gain (bits)"][1])
# ```
#
# ```{solution-end}
# ```
#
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
# Yes. The ranking scores the two alike. For CFS the copy raises the mean $r_{cf}$, and here that outweighs the rise
# in $r_{ff}$: it discourages copies, and does not ban them.

# %%
strongest = selectors["SU"].fit(few.features, few.classes).scores_.argmax()
doubled = few.features.assign(its_copy=few.features.iloc[:, strongest])
for name in "SU", "CFS":
    support = selectors[name].fit(doubled, few.classes).get_support()
    say(f"{name} keeps {support[[strongest, -1]].sum()} of the two.")

# %% [markdown]
# ```{check} How many of the two CFS keeps, on flows.sample(2000)
# int(support[[strongest, -1]].sum())
# ```
#
# ```{solution-end}
# ```
