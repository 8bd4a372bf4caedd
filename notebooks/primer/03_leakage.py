# %% [markdown]
# # Splits and leakage
#
# A test score is a forecast of how a model will do on tomorrow's traffic. *Leakage* is anything that helps
# the model in the test and will not be there tomorrow. It raises no error; it just makes the score better.
#
# On this page you will meet three leaks. Each time we get a flattering score, find its cause, and mend it.
# The experiments use **simulated** flows, because the simulator can also give us tomorrow's traffic to check
# against. They use the first seed only. You need [recall and macro F1](02_accuracy).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # the first seeds the simulator, the splits and the trees

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from imblearn.over_sampling import RandomOverSampler
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, simulate_flows, split_flows, twin_ids
from ids_lib.data.simulator import PLANTED_SHORTCUT
from ids_lib.page import Run, colours, say, show_figure, show_table

run = Run("primer", globals())
seed = seeds[0]
today, tomorrow = simulate_flows(seed=seed), simulate_flows(seed=seed + 1)

# %% [markdown]
# ## Why split at all?
#
# A tree that may grow without limit can give every training row a leaf of its own. So we *split* the rows:
# the model learns from the *training* rows and is scored on the *test* rows. A *stratified* split gives each
# class the same share of both, so that a rare class is not left out by chance.
#
# Our score is the mean of the classes' recalls, which does not move with their sizes. We hold one column back
# for later.


# %%
def split(X, y):
    return train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)


def fit(X, y):
    return make_pipeline(FlowEncoder(), DecisionTreeClassifier(random_state=seed)).fit(X, y)


def score(model, X, y):
    return 100 * recall_score(y, model.predict(X[model.feature_names_in_]), average="macro")


X, y = today.features.drop(columns=PLANTED_SHORTCUT), today.classes
X_train, X_test, y_train, y_test = split(X, y)
plain = fit(X_train, y_train)
say(
    f"Simulated flows, seed {seed}: {score(plain, X_train, y_train):.1f}% on the training rows, "
    f"{score(plain, X_test, y_test):.1f}% on the test rows, and "
    f"{score(plain, tomorrow.features, tomorrow.classes):.1f}% tomorrow."
)

# %% [markdown]
# The training score measures memory. The test score is the forecast. It can be several points out by chance,
# because the rarest class has few test rows and counts as much as any other.
#
# It stays a forecast only while the test rows decide nothing. If you try several models and keep the best,
# choose on a third part, the *validation* rows, and look at the test rows once.
#
# ## Leak 1: preparing before the split
#
# Rare classes are hard to learn, and a common remedy repeats their rows until all classes are equally large.
# It seems natural to prepare the whole table first, and then to split it.

# %%
trials = {}


def record(leak, version, model, X_test, y_test, X_next=tomorrow.features):
    test, later = score(model, X_test, y_test), score(model, X_next, tomorrow.classes)
    trials[leak, version] = {"Test rows": test, "Tomorrow": later}
    say(f"Simulated flows, {version}: {test:.1f}% in the test, and {later:.1f}% tomorrow.")


repeat = RandomOverSampler(random_state=seed)
X_even, y_even = repeat.fit_resample(X, y)
X_fit, X_check, y_fit, y_check = split(X_even, y_even)
record("Oversampling", "leaky", fit(X_fit, y_fit), X_check, y_check)

# %% [markdown]
# Each rare flow was copied many times, and the split dealt its copies to both sides. The test asked questions
# whose answers the tree had been shown. The mend is to split first, and to repeat training rows only.

# %%
X_fit, y_fit = repeat.fit_resample(X_train, y_train)
record("Oversampling", "mended", fit(X_fit, y_fit), X_test, y_test)

# %% [markdown]
# The model is hardly different, but the forecast is now a fair one. The rule covers every step that learns
# from data: filling gaps, scaling, selecting features, sampling. A *pipeline* keeps it for you, by fitting
# all its steps on the training rows alone. [Study 3](../balancing/03_samplers) shows what is at stake.
#
# ## Leak 2: twins
#
# Data can bring its own copies, since an attack tool repeats itself. We call flows *twins* when they are
# equal in everything but their ports. The simulator makes some; to see the effect plainly, we let every flow
# occur three times, each from a new source port.

# %%
random = np.random.default_rng(seed)
echoed = today.take(np.tile(np.arange(len(y)), 3))
X_echo = echoed.features[X.columns].assign(
    src_port=random.integers(32_768, 61_000, len(echoed.labels))
)
X_fit, X_check, y_fit, y_check = split(X_echo, echoed.classes)
record("Twins", "leaky", fit(X_fit, y_fit), X_check, y_check)

# %% [markdown]
# We did split first, and a search for identical rows would find almost none, because the ports differ. The
# mend is to keep one flow of each set of twins, or to put the whole set on one side.

# %%
first = ~pd.Series(twin_ids(echoed)).duplicated()
X_fit, X_check, y_fit, y_check = split(X_echo[first], echoed.classes[first])
record("Twins", "mended", fit(X_fit, y_fit), X_check, y_check)

# %% [markdown]
# Whether twins are a leak depends on tomorrow. If the same tool sends the same packets again, remembering
# them is useful. The book's tables therefore give two scores: on all test rows, and on the *unseen* ones,
# which have no twin in training.
#
# ## Leak 3: a column that gives the answer away
#
# Now we put back the column that we held out. It is the packets' *time to live*, a counter that falls by one
# at each router. In our pretend laboratory each class came from its own machine, at its own distance.
# Tomorrow's traffic can come from any of them, so there we shuffle the column.

# %%
moved = tomorrow.features.copy()
moved[PLANTED_SHORTCUT] = random.permutation(moved[PLANTED_SHORTCUT])
X_fit, X_check, y_fit, y_check = split(today.features, y)
record("Shortcut", "leaky", fit(X_fit, y_fit), X_check, y_check, moved)
record("Shortcut", "mended", plain, X_test, y_test, moved)

# %% [markdown]
# The tree learnt where the machines stood, and nothing about attacks. No random split can reveal such a
# *shortcut*, since the test rows share it. The mend, dropping the column, takes knowing how the data was
# made. Addresses, timestamps and row numbers are the usual culprits, and the book leaves them out.

# %% tags=["hide-input"]
bars = (
    pd.DataFrame(trials)
    .T.rename_axis(index=["Leak", "Version"], columns="Scored on")
    .stack()
)
figure, axes = plt.subplots(1, 3, figsize=(7.5, 3), sharey=True)
for ax, (leak, values) in zip(axes, bars.groupby("Leak", sort=False), strict=True):
    where = {
        "x": "Version",
        "y": "score",
        "hue": "Scored on",
        "palette": colours(["Test rows", "Tomorrow"]),
    }
    sns.barplot(values.reset_index(name="score"), **where, legend=ax is axes[-1], ax=ax)
    for container in ax.containers:
        ax.bar_label(container, fmt="%.0f")
    ax.set(title=leak, xlabel="", ylabel="Mean recall (%)", ylim=(0, 110))
sns.move_legend(axes[-1], "upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    f"Three leaks on simulated flows (seed {seed}). A sound test is one whose two bars are about level.",
    alt="Bars of the test score and the next day's score for three leaks, before and after each is mended.",
)

# %% [markdown]
# Mending a leak lowers the test score. That can feel like a loss, but the higher score was never going to be
# delivered.
#
# ## And outside the simulator?
#
# A recorded dataset has no tomorrow to check against, so we have to look for the causes. Twins are the
# easiest to count. `split_flows` makes the book's stratified splits, and marks the unseen test rows.

# %%
flows = run.load()
unseen = split_flows(flows, seed).unseen
say(
    f"{flows.title}, seed {seed}: {(~unseen).sum():,} of {len(unseen):,} test rows have "
    "a twin among the training rows."
)

# %% [markdown]
# The second look measures what [twins](../second_look/02_twins) and [shortcuts](../second_look/03_shortcuts)
# add to the scores on each dataset. Arp and colleagues survey these pitfalls and others {cite:p}`arp2022dos`.
#
# ## Exercises
#
# ```{exercise}
# :label: primer-leakage-row-number
#
# Many datasets are made by joining one file for each class. Sort the simulated flows by class, number the
# rows, and train on that number alone. What does the test say?
# ```

# %% [markdown]
# ```{solution-start} primer-leakage-row-number
# :class: dropdown
# ```
#
# A test row's number lies between those of training rows of its own class. A column that pandas calls
# `Unnamed: 0` is often just this.

# %%
numbered = pd.DataFrame({"row": np.arange(len(y))})
X_fit, X_check, y_fit, y_check = split(numbered, y.sort_values())
flattering = score(fit(X_fit, y_fit), X_check, y_check)
say(f"On simulated flows, the row number alone scores {flattering:.1f}%.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-leakage-lucky-seed
#
# Choosing is a way of learning too. Fit ten trees on the same training rows that differ only in their random
# seed, and keep the one with the best test score. Does its lead last until tomorrow?
# ```

# %% [markdown]
# ```{solution-start} primer-leakage-lucky-seed
# :class: dropdown
# ```
#
# The best of ten is partly the luckiest on these test rows, and luck does not carry over. This is why the
# book fixes its seeds beforehand and reports their range.

# %%
rows = []
for state in range(10):
    tree = make_pipeline(
        FlowEncoder(), DecisionTreeClassifier(max_features=4, random_state=state)
    )
    tree.fit(X_train, y_train)
    rows.append(
        [score(tree, X_test, y_test), score(tree, tomorrow.features, tomorrow.classes)]
    )
ten = pd.DataFrame(rows, columns=["Test rows", "Tomorrow"])
chosen = pd.DataFrame(
    {"The chosen tree": ten.loc[ten["Test rows"].idxmax()], "Mean of ten": ten.mean()}
)
show_table(
    chosen.T, f"Mean recall on simulated flows (seed {seed}), in per cent.", digits=1
)

# %% [markdown]
# ```{solution-end}
# ```
