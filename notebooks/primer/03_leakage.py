# %% [markdown]
# # Splits and leakage
#
# A test score is a forecast of how a model will do on tomorrow's traffic. *Leakage* is anything that helps
# the model in the test and will not be there tomorrow. It raises no error; it just makes the score better.
#
# On this page you will meet three leaks. Each time we get a flattering score, find its cause, and mend it.
# The experiments use **simulated** flows, because the simulator can also give us tomorrow's traffic to check
# against. You need [recall](02_accuracy).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split
dataset = "auto"  # a dataset's name, or the path of your own flows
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
from imblearn.over_sampling import RandomOverSampler
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import PLANTED_SHORTCUT, FlowEncoder, simulate_flows, twin_ids
from ids_lib.page import Run, show_figure, show_table

# %% [markdown]
# ## Why split at all?
#
# A tree that may grow without limit can give every training row a leaf of its own. So we *split* the rows:
# the model learns from the *training* rows and is scored on the *test* rows. A *stratified* split gives each
# class the same share of both, so that a rare class is not left out by chance.
#
# We simulate two days, and hold one column back for later. Each seed splits today's flows in its own way.

# %%
run = Run("primer", profile, seeds)
today, tomorrow = run.load("simulated"), simulate_flows(seed=1)
X, y = today.features.drop(columns=PLANTED_SHORTCUT), today.classes
splits = [each.but(features=X) for each in run.split(today)]

# %% [markdown]
# A trial trains a tree, and scores it on its training rows, on its test rows and tomorrow. The score is the
# mean of the classes' recalls, which does not move with their sizes.


# %%
def trial(X_train, X_test, y_train, y_test, X_next=tomorrow.features):
    tree = make_pipeline(FlowEncoder(), DecisionTreeClassifier(random_state=0))
    tree.fit(X_train, y_train)

    def score(rows, labels):
        return recall_score(labels, tree.predict(rows[X_train.columns]), average="macro")

    scores = {"training": score(X_train, y_train), "test": score(X_test, y_test)}
    return scores | {"tomorrow": score(X_next, tomorrow.classes)}


def plain(rows):
    return trial(rows.X_train, rows.X_test, rows.y_train, rows.y_test)


scores = run.record("leaks", splits, plain, model="Plain split", variant="sound")
run.show(scores, ["training", "test", "tomorrow"], "Mean recall on simulated flows.")

# %% [markdown]
# The training score, {ours}`leaks/training/Plain split|0`, measures memory. The test score,
# {ours}`leaks/test/Plain split|0`, is the forecast, and tomorrow brings {ours}`leaks/tomorrow/Plain split|0`. The
# forecast is rough, as the rarest class has few test rows. It is also a little high: these flows already have some of
# leak 2.
#
# It stays a forecast only while the test rows decide nothing. If you try several models and keep the best,
# choose on a third part, the *validation* rows, and look at the test rows once.
#
# ## Leak 1: preparing before the split
#
# Rare classes are hard to learn, and a common remedy repeats their rows until all classes are equally large.
# It seems natural to prepare the whole table first, and then to split it.


# %%
def divide(X, y, seed):
    return train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)


def repeat_then_split(rows):
    X_even, y_even = RandomOverSampler(random_state=rows.seed).fit_resample(X, y)
    return trial(*divide(X_even, y_even, rows.seed))


leaky = run.record("leaks", splits, repeat_then_split, model="Repeats", variant="leaky")
run.show(leaky, ["test", "tomorrow"], "Simulated flows, repeated before the split.")

# %% [markdown]
# The test promises {ours}`leaks/test/Repeats/leaky|0`, and tomorrow delivers {ours}`leaks/tomorrow/Repeats/leaky|0`.
# Each rare flow was copied many times, and the split dealt its copies to both sides. The test asked questions
# whose answers the tree had been shown. The mend is to split first, and to repeat training rows only.


# %%
def split_then_repeat(rows):
    repeat = RandomOverSampler(random_state=rows.seed)
    X_even, y_even = repeat.fit_resample(rows.X_train, rows.y_train)
    return trial(X_even, rows.X_test, y_even, rows.y_test)


sound = run.record("leaks", splits, split_then_repeat, model="Repeats", variant="sound")
repeats = pd.concat([leaky, sound])
run.show(repeats, ["test", "tomorrow"], "Simulated flows.", variant="Version")

# %% [markdown]
# Tomorrow's score moves little, but the test score falls to within a few points of it.
# The rule covers every step that learns from data: filling gaps, scaling, selecting features,
# sampling. A *pipeline* keeps it for you, by fitting all its steps on the training rows alone.
# [Study 3](../balancing/03_samplers) shows what is at stake.
#
# ## Leak 2: twins
#
# Data can bring its own copies, since an attack tool repeats itself. We call flows *twins* when they are
# equal in everything but their ports. The simulator makes some; to see the effect plainly, we let every flow
# occur three times, each from a new source port.

# %%
random = np.random.default_rng(0)
echoed = today.take(np.tile(np.arange(len(y)), 3))
ports = random.integers(32_768, 61_000, len(echoed.labels))
X_echo, y_echo = echoed.features[X.columns].assign(src_port=ports), echoed.classes

# %% [markdown]
# A search for identical rows would find almost none, because the ports differ. The mend is to keep one flow of
# each set of twins, or to put the whole set on one side. We try the split with all rows, and with one of each set.


# %%
def with_and_without_twins(rows):
    first = ~pd.Series(twin_ids(echoed)).duplicated()
    leaky = trial(*divide(X_echo, y_echo, rows.seed))
    sound = trial(*divide(X_echo[first], y_echo[first], rows.seed))
    return pd.DataFrame([leaky, sound], ["leaky", "sound"])


twins = run.record("leaks", splits, with_and_without_twins, model="Twins")
run.show(twins, ["test", "tomorrow"], "Simulated flows, tripled.", variant="Version")

# %% [markdown]
# We did split first, yet the test overstates tomorrow by {ours}`twins-flatter|0`. Without twins, the gap closes.
#
# Whether twins are a leak depends on tomorrow. If the same tool sends the same packets again, remembering
# them is useful. The second look therefore gives two scores: on all test rows, and on the *unseen* ones,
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


def with_and_without_shortcut(rows):
    leaky = trial(*divide(today.features, y, rows.seed), moved)
    return pd.DataFrame([leaky, plain(rows)], ["leaky", "sound"])


shortcut = run.record("leaks", splits, with_and_without_shortcut, model="Shortcut")
run.show(shortcut, ["test", "tomorrow"], "Simulated flows.", variant="Version")

# %% [markdown]
# From {ours}`leaks/test/Shortcut/leaky|0` in the test to {ours}`leaks/tomorrow/Shortcut/leaky|0` tomorrow.
# The tree learnt where the machines stood, and nothing about attacks. No random split can reveal such a
# *shortcut*, since the test rows share it. The mend, dropping the column, takes knowing how the data was
# made. Addresses, timestamps and row numbers are the usual culprits, and the book drops them by default.

# %% tags=["hide-input"]
figure = run.plot(
    pd.concat([repeats, twins, shortcut]), ["test", "tomorrow"], hue="variant"
)
for ax in figure.axes:
    ax.set_xlim(0, 103)
show_figure(
    figure,
    "Three leaks on simulated flows. A sound test gives about the score that tomorrow brings.",
    alt="Dots for the test score and the next day's score of three leaks, before and after mending.",
)

# %% [markdown]
# Mending a leak lowers the test score, but the higher score was never going to be delivered.
#
# ## And outside the simulator?
#
# A recorded dataset has no tomorrow to check against, so we have to look for the causes. Twins are the
# easiest to count. Each of the book's splits marks its `unseen` test rows.

# %%
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits_at_hand = run.split(flows, by=split)
seen = run.record("twins", splits_at_hand, lambda rows: {"seen": 1 - rows.unseen.mean()})
run.show(seen, ["seen"], "Test rows that have a twin among the training rows.")

# %% [markdown]
# On RT-IoT2022, {ours}`twins/seen` of the test rows have a twin in training, most of them in the one flood.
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
# That the detector is nearly perfect. A test row's number lies between those of training rows of its own class.
# A column that pandas calls `Unnamed: 0` is often just this.

# %%
numbered = pd.DataFrame({"row": np.arange(len(y))})
rows_train, rows_test, y_train, y_test = divide(numbered, y.sort_values(), seed=0)
DecisionTreeClassifier().fit(rows_train, y_train).score(rows_test, y_test)

# %% [markdown]
# ```{check} The test accuracy, from 0 to 1
# float(_)
# ```
#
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
# Most of it does not. The best of ten is partly the luckiest on these test rows, and luck does not carry over.
# This is why the book fixes its seeds beforehand and reports their range.

# %%
rows, ten = splits[0], []
days = {
    "Test": (rows.X_test, rows.y_test),
    "Tomorrow": (moved[X.columns], tomorrow.classes),
}
for state in range(10):
    tree = DecisionTreeClassifier(max_features=4, random_state=state)
    model = make_pipeline(FlowEncoder(), tree).fit(rows.X_train, rows.y_train)
    answers = {day: (labels, model.predict(X_day)) for day, (X_day, labels) in days.items()}
    ten.append({day: recall_score(*answers[day], average="macro") for day in days})
ten = 100 * pd.DataFrame(ten)
chosen = {"The chosen tree": ten.loc[ten["Test"].idxmax()], "Mean of ten": ten.mean()}
show_table(pd.DataFrame(chosen).T, "Mean recall on simulated flows, in per cent.", digits=1)

# %% [markdown]
# ```{solution-end}
# ```
