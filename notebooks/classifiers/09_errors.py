# %% [markdown]
# # Testing the explanations
#
# Sections 4.1 to 4.4 of the paper explain why each model makes the errors that it does. The explanations are
# plausible, and the paper runs no experiment on them. Most predict something that we can check.
#
# On this page you will turn each explanation into a test: change the one thing that it blames, and see
# whether the errors go. You need [the binary](04_binary) and [the multi-class results](06_multiclass).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
min_class_rows = 100  # classes with fewer rows are removed
sample_rows = 500000  # larger data is cut to a stratified sample of this size
feature_set = "text"  # "text" leaves the addresses out; "repository" keeps them
cnn_epochs = 50  # the most passes of the CNN over the training rows
ablation_rows = 6000  # training rows of the CNNs that test section 4.1
comparison_rows = 50000  # the most training rows in experiments that the paper does not run

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ids_lib import FlowEncoder, XGBoostClassifier
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.classifiers import (
    five_classifiers,
    header_features,
    prepare,
    split_tasks,
    thin,
)

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %%
classifiers = five_classifiers(run.epochs(cnn_epochs))
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}

# %% [markdown]
# ## The CNN: column order and pooling
#
# The paper gives three reasons why its CNN comes last. The first is that a filter looks at neighbouring
# columns, and the order of columns means nothing. If so, shuffling them should make no difference. The second
# is that averaging over positions dilutes the one feature that matters. If so, passing every position to the
# dense layers (*flattening*) should help.
#
# CNNs are slow, so we train these on a subsample of the multi-class rows, beside a baseline of their own. We
# also train that baseline from a second random start, to see how much two runs differ when nothing has
# changed.

# %%
rows = ablation_rows // 10 if run.quick else ablation_rows
small = [thin(split, rows) for split in multiclass]
splits = {
    "As in the paper": small,
    "Another start": [split.but(seed=split.seed + 1000) for split in small],
    "Columns shuffled": [
        s.but(features=s.features.sample(frac=1, axis=1, random_state=s.seed))
        for s in small
    ],
    "Flattened": small,
}
networks = dict.fromkeys(splits, models["1D CNN"])
networks["Flattened"] = clone(models["1D CNN"]).set_params(cnnclassifier__pooling="flatten")
ablations = in_percent(run.fit(networks, splits).scores("CNN"))
# Each second start is compared with the first start on the same rows.
ablations = ablations.rename(index={seed + 1000: seed for seed in seeds}, level="seed")

# %% tags=["hide-input"]
show_table(
    over_seeds(ablations, ["accuracy", *BESIDE_THE_PAPER]),
    f"CNNs on a subsample of {len(small[0].train):,} training and {len(small[0].test):,} test rows, in per cent.",
)
accuracy = ablations["accuracy"].unstack("CNN")
change = accuracy.sub(accuracy["As in the paper"], axis=0)
noise = change["Another start"].abs().clip(lower=0.5)
say(
    f"On average, two starts differ by {change['Another start'].abs().mean():.2f} points of accuracy. Shuffling "
    f"changes it by {change['Columns shuffled'].mean():+.2f}, and flattening by {change['Flattened'].mean():+.2f}."
)

# %% [markdown]
# We count a change as real if it exceeds both half a point and the gap between the two starts. That is a
# rough yardstick, and the tests have limits. A subsample gives a network far fewer steps, which favours
# whichever design learns fastest. Flattening also adds parameters. And shuffling tests only the premise, that
# the order carries nothing, not whether that is why the CNN trails.
#
# ## The CNN: the threshold
#
# The third reason is that the binary CNN ranks flows well but cuts in the wrong place, with normal flows
# scoring just above one half. If so, a better threshold should close the gap. We choose the one with the best
# F1 on the validation rows, and only then score the test rows.


# %%
two_way, many_way = run.fit(models, binary), run.fit(models, multiclass)


def with_best_threshold(result):
    split = result.split
    on_validation = result.predict_proba(split.X_val)[1]
    precision, recall, cuts = precision_recall_curve(split.y_val, on_validation)
    f1 = 2 * precision * recall / (precision + recall + 1e-12)
    cut = cuts[np.argmax(f1[:-1])]  # the curve's last point has no threshold
    alarm = result.predict_proba(split.X_test)[1] >= cut
    return {
        "Threshold": cut,
        "F1 at 0.5": 100 * f1_score(split.y_test, result.predicted),
        "F1 at the threshold": 100 * f1_score(split.y_test, alarm),
    }


tuned = pd.DataFrame(
    map(with_best_threshold, two_way["1D CNN"]), pd.Index(seeds, name="Seed")
)
f1 = 100 * two_way.scores(positive=1)["f1"].unstack("Model")
tuned["Best classical F1"] = f1.drop(columns="1D CNN").max(axis=1)
show_table(
    tuned,
    "The binary CNN with its threshold chosen on validation rows. F1 is in per cent.",
    digits=3,
)

# %% [markdown]
# We can also look at the probabilities that the errors got. Errors that crowd around one half are near
# misses; errors near 0 or 1 are confident, and no threshold will mend them. The paper says that the forest's
# false alarms are near misses too, won by votes of about 60 to 40.


# %% tags=["hide-input"]
def scores_of_errors(result, actual):
    wrong = (result.split.y_test == actual) & (result.predicted != actual)
    return result.predict_proba(result.split.X_test)[1][wrong]


figure, axes = plt.subplots(1, 2, figsize=(7.5, 2.6))
bins = np.linspace(0, 1, 21)
bins[10] += 1e-9  # a tied vote raises no alarm, so it belongs on the left
alarms = {}
for ax, name in zip(axes, ["1D CNN", "Random forest"], strict=True):
    alarms[name] = pd.Series(
        [scores_of_errors(result, 0).median() for result in two_way[name]]
    ).dropna()
    for actual, kind in (1, "Missed attacks"), (0, "False alarms"):
        pooled = np.concatenate(
            [scores_of_errors(result, actual) for result in two_way[name]]
        )
        ax.hist(pooled, bins, label=kind)
    ax.axvline(0.5, color="0.2", linestyle="--")
    ax.set(title=name, xlabel="Probability of attack", ylabel="Test flows", xlim=(0, 1))
    ax.yaxis.get_major_locator().set_params(integer=True)
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
)
show_figure(
    figure,
    "The flows that each binary model gets wrong, with all seeds together. The dashed line is the threshold.",
    alt="Two histograms of the probability of attack for misclassified flows, for the CNN and for the forest.",
)

# %% [markdown]
# ## KNN: equal weights
#
# After scaling, every feature counts the same in KNN's distance, so two flows can be close because they agree
# on what does not matter. To test that, we multiply each column by the square root of its importance to the
# forest, which weights its term in the squared distance by that importance. The forest saw training rows
# only.

# %%
compared = []
for forest in many_way["Random forest"]:
    weights = np.sqrt(forest.model[-1].feature_importances_)
    weigh = FunctionTransformer(lambda X, by: X * by, kw_args={"by": weights})
    neighbours = {
        "Equal": models["KNN"],
        "By importance": make_pipeline(
            FlowEncoder(), StandardScaler(), weigh, classifiers["KNN"]
        ),
    }
    compared.append(
        run.fit(neighbours, [thin(forest.split, comparison_rows)]).scores("Weights")
    )
knn = in_percent(pd.concat(compared))
show_table(
    over_seeds(knn, ["accuracy", *BESIDE_THE_PAPER]),
    f"Multi-class KNN on {knn['train_rows'].iloc[0]:,} training rows, in per cent.",
)
weighting = knn["accuracy"]["By importance"] - knn["accuracy"]["Equal"]
say(f"On average, weighting changes the accuracy by {weighting.mean():+.2f} points.")

# %% [markdown]
# ## XGBoost: the learning rate
#
# The learning rate is the share of each new tree's correction that XGBoost keeps. The paper suspects that 0.1
# makes the later trees overfit, and suggests a lower rate with more trees. We halve the one and double the
# other, on the binary task.

# %%
slower = XGBoostClassifier(n_estimators=200, max_depth=10, learning_rate=0.05)
rates = {
    "0.1, 100 trees": models["XGBoost"],
    "0.05, 200 trees": make_pipeline(FlowEncoder(), StandardScaler(), slower),
}
thinned = [thin(split, comparison_rows) for split in binary]
boosted = in_percent(run.fit(rates, thinned).scores("Rate", positive=1))
show_table(
    over_seeds(boosted, ["accuracy", *BESIDE_THE_PAPER], 3),
    f"Binary XGBoost on {boosted['train_rows'].iloc[0]:,} training rows, in per cent.",
)
slowing = boosted["accuracy"]["0.05, 200 trees"] - boosted["accuracy"]["0.1, 100 trees"]
say(f"On average, the lower rate changes the accuracy by {slowing.mean():+.3f} points.")

# %% [markdown]
# ## Which classes are confused?
#
# The paper describes two confusions: Port Scan with Vulnerability Scan, which probe a host in much the same
# way, and normal flows with attacks when they end in a reset. We list the commonest mistakes of our five
# models.


# %%
def mistakes(result):
    pairs = result.confusion.stack()
    return pairs[[actual != predicted for actual, predicted in pairs.index]]


errors = pd.DataFrame({name: mistakes(each[0]) for name, each in many_way.items()})
errors = errors.fillna(0).astype(int)
commonest = errors.loc[errors.sum(axis=1).nlargest(6).index]
show_table(commonest, f"The commonest mistakes, in test flows (seed {seeds[0]}).")

# %% tags=["hide-input"]
if errors.any(axis=None):
    pair = commonest.index[0]
    between = errors.loc[[pair, pair[::-1]]].sum(axis=None)
    say(
        f"With seed {seeds[0]}, mistakes between {listing(pair)} make up "
        f"{between / errors.sum(axis=None):.0%} of all five models' errors."
    )

# %% [markdown]
# When five such different models stumble on the same pair, look to the data before the models. In the
# stand-in, for instance, two classes are both port scans, and differ in who launched them rather than in what
# a flow looks like.
#
# ## The paper's statements
#
# Two more explanations need only a count: that the tree's false alarms are normal flows with RST flags, and
# that KNN's doubtful cases drift to the largest class. A statement about errors is not tested where there are
# none, and a verdict that rests on a handful says little, so the table gives their number over all seeds.

# %% tags=["hide-input"]
rst = header_features(flows).get("RST Flag Count")
resets = pd.Series(
    [
        (r.split.X_test[rst][(r.split.y_test == 0) & (r.predicted == 1)] > 0).mean()
        for r in two_way["Decision tree"]
        if rst
    ],
    dtype=float,
).dropna()
largest = flows.classes.value_counts().idxmax()
drawn = [
    wrong.groupby("Predicted").sum().idxmax()
    for wrong in map(mistakes, many_way["KNN"])
    if wrong.any()
]
scans = {"Port Scan", "Vulnerability Scan"}
worst = [
    set(wrong.idxmax()) for wrong in map(mistakes, many_way["Decision tree"]) if wrong.any()
]
gap = tuned["Best classical F1"] - tuned["F1 at 0.5"]
gain = tuned["F1 at the threshold"] - tuned["F1 at 0.5"]


def of_false_alarms(name, values, text):
    count = sum(((r.split.y_test == 0) & (r.predicted == 1)).sum() for r in two_way[name])
    return (
        f"{text.format(values.mean())} (false alarms: {count:,})"
        if count
        else "no false alarms"
    )


statements = [
    (
        "column-order-meaningless",
        "4.1",
        "The order of the columns means nothing to the CNN (test: shuffling makes no real change)",
        change["Columns shuffled"].abs() <= noise,
        f"{change['Columns shuffled'].mean():+.2f} points on a subsample",
    ),
    (
        "pooling-hurts",
        "4.1",
        "Average pooling holds the CNN back (test: flattening brings a real gain)",
        change["Flattened"] > noise,
        f"{change['Flattened'].mean():+.2f} points on a subsample",
    ),
    (
        "threshold-explains-gap",
        "3.1, 4.1",
        "The CNN's binary gap is a matter of threshold (test: tuning closes half of it)",
        (gain >= gap / 2)[gap > 0],
        f"F1 moves by {gain.mean():+.3f} points, of a gap of {gap.mean():.3f}",
    ),
    (
        "cnn-near-misses",
        "4.1",
        "The CNN's false alarms score near 0.52 (test: median below 0.6)",
        alarms["1D CNN"] < 0.6,
        of_false_alarms("1D CNN", alarms["1D CNN"], "median {:.2f}"),
    ),
    (
        "forest-slim-majorities",
        "4.4",
        "The forest's false alarms are slim majorities (test: median below 0.7)",
        alarms["Random forest"] < 0.7,
        of_false_alarms("Random forest", alarms["Random forest"], "median {:.2f}"),
    ),
    (
        "tree-false-alarms-reset",
        "4.4",
        "The tree's false alarms are flows with RST flags (test: most of them)",
        resets > 0.5,
        of_false_alarms("Decision tree", resets, "{:.0%} have one")
        if rst
        else "no such feature here",
    ),
    (
        "knn-needs-weights",
        "4.4",
        "Equal feature weights cost KNN accuracy (test: weighting raises it)",
        weighting > 0,
        f"{weighting.mean():+.2f} points",
    ),
    (
        "knn-drifts-to-largest",
        "4.4",
        "KNN leans to the largest class (test: it is its commonest wrong answer)",
        [name == largest for name in drawn],
        f"{listing(dict.fromkeys(drawn))}; the largest is {largest}",
    ),
    (
        "lower-rate-harmless",
        "4.4",
        "A lower learning rate does XGBoost no harm (test: it loses under 0.05 points)",
        slowing > -0.05,
        f"{slowing.mean():+.3f} points",
    ),
    (
        "scans-confused",
        "3.4, 4.4",
        "The tree confuses Port Scan with Vulnerability Scan (test: its commonest mistake)",
        [pair == scans for pair in worst if scans <= set(flows.classes.unique())],
        "; ".join(dict.fromkeys(listing(sorted(pair)) for pair in worst)) or "none",
    ),
]
for name, source, claim, holds, ours in statements:
    run.claims.statement(name, source, claim, holds=holds, ours=ours)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: classifiers-errors-shared
#
# How many test flows do all five multi-class models get wrong? How many does at least one?
# ```

# %% [markdown]
# ```{solution-start} classifiers-errors-shared
# :class: dropdown
# ```
#
# No vote among the five can rescue the first kind. They hint at the limit of the features, or of the labels.

# %%
wrong = sum(
    each[0].predicted != each[0].split.y_test.to_numpy() for each in many_way.values()
)
say(
    f"With seed {seeds[0]}, all five miss {(wrong == 5).sum():,} flows, and at least one "
    f"misses {(wrong > 0).sum():,}."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-errors-shuffle-tree
#
# Does shuffling the columns change a tree? Predict first, then try it on the CNN's subsample.
# ```

# %% [markdown]
# ```{solution-start} classifiers-errors-shuffle-tree
# :class: dropdown
# ```
#
# A tree tries every column for each question, so order matters only when two questions tie. Its score also
# shows what the CNNs above had to match on these rows.

# %%
orders = {name: splits[name] for name in ["As in the paper", "Columns shuffled"]}
scores = in_percent(
    run.fit(dict.fromkeys(orders, models["Decision tree"]), orders).scores("Tree")
)
show_table(
    over_seeds(scores, ["accuracy", "macro_f1"]),
    "A tree on the same subsample, in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```
