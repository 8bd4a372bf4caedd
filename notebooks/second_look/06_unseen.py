# %% [markdown]
# # Unseen attacks and other data
#
# **Does what we learned on one dataset hold outside it?** A random split tests a model on the same attacks,
# from the same recording, as it was trained on. Studies 1 and 2 {cite:p}`study1,study2` both name other
# datasets as future work. We step outside in two ways: to a kind of attack that the model has never met, and
# to other datasets.
#
# On this page you will learn to run a leave-one-attack-out test, and to judge whether a ranking of models is
# more than an accident of one file. You need [study 1's models](../classifiers/03_models) and
# [study 2's best pipeline](../selection/06_pca).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
test_size = 0.3  # the share of rows kept for testing
ann_epochs = 100  # passes of the ANN over the training rows
pearson_k = 32  # the features that the Pearson selector keeps
variance_kept = 0.99  # the share of the variance that PCA keeps
ranking_rows = 2000  # the rows sampled from each dataset for the ranking
ranking_cnn_epochs = 20  # the most passes of the CNN in the ranking
ranking_cnn_batch = 32  # the CNN's batch in the ranking

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import ANNClassifier, FlowEncoder, PearsonSelector, split_flows
from ids_lib.data.datasets import DATASETS
from ids_lib.data.loading import at_hand
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.classifiers import five_classifiers
from ids_lib.studies.second_look import attack_or_normal, threshold_for

run = Run("second_look", globals())
flows = run.load()
splits = [attack_or_normal(split_flows(flows, seed, test_size=test_size)) for seed in seeds]

# %% [markdown]
# ## Leave one attack out
#
# We train study 1's tree and XGBoost to tell attacks from normal traffic. Then we train them again for each
# kind of attack, with that kind removed from the training rows. The test rows stay the same, so any change
# comes from what the model was not shown.

# %%
classifiers = five_classifiers(run.epochs(ranking_cnn_epochs))
classifiers["1D CNN"].set_params(batch_size=ranking_cnn_batch)
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}
detectors = {name: models[name] for name in ["Decision tree", "XGBoost"]}

classes = flows.classes.to_numpy()
kinds = list(flows.classes[flows.is_attack].value_counts().index)
kinds = kinds if len(kinds) > 1 else []
without = {
    (name, kind): [
        split.but(train=split.train[classes[split.train] != kind]) for split in splits
    ]
    for name in detectors
    for kind in kinds
}
informed = run.fit(detectors, splits)
uninformed = run.fit({key: detectors[key[0]] for key in without}, without)
show_table(
    over_seeds(
        in_percent(informed.scores(positive="Attack")), ["recall", "fpr", *BESIDE_THE_PAPER]
    ),
    "The detectors trained on every kind of attack, with rates in per cent.",
)

# %% [markdown]
# That table is what a paper would report; FPR is the share of normal flows that raise an alarm. Now we ask, for
# each kind, what share of its test rows raises an alarm when the model knows the kind, and when it is new.


# %%
def alarms_on(kind, result):
    alarm = pd.Series(result.predicted == "Attack")
    return 100 * alarm[classes[result.split.test] == kind].mean()


caught = pd.DataFrame(
    [
        (name, kind, new.split.seed, alarms_on(kind, known), alarms_on(kind, new))
        for name, kind in without
        for known, new in zip(informed[name], uninformed[name, kind], strict=True)
    ],
    columns=["Model", "Attack", "seed", "known", "new"],
).dropna()

# %% tags=["hide-input"]
if kinds:
    figure, axes = plt.subplots(
        1,
        2,
        figsize=(7.5, 1.3 + 0.32 * len(kinds)),
        sharey=True,
        gridspec_kw={"wspace": 0.08},
    )
    for ax, (name, colour) in zip(axes, colours(detectors).items(), strict=True):
        of_model = caught[caught["Model"] == name].groupby("Attack")
        known, new = (
            of_model["known"].mean().reindex(kinds),
            of_model["new"].agg(["mean", "min", "max"]),
        )
        new, places = new.reindex(kinds), np.arange(len(kinds))
        ax.barh(places, new["mean"], color=colour, height=0.6)
        ax.hlines(places, new["min"], new["max"], color="0.2")
        ax.plot(known, places, "o", color="0.2", markerfacecolor="white", clip_on=False)
        ax.set(title=name, xlabel="Recall (%)", xlim=(0, 103))
    tested = [f"{kind} ({(classes[splits[0].test] == kind).sum():,})" for kind in kinds]
    axes[0].set_yticks(places, tested)
    axes[0].invert_yaxis()
    show_figure(
        figure,
        "Recall on each kind of attack when it was left out of training (bars; "
        "lines span the seeds) and when it "
        "was not (circles). Test rows are in brackets.",
        alt="For two detectors, a bar for each kind of attack gives its recall when left out of training.",
    )
    xgboost = caught[caught["Model"] == "XGBoost"]
    per_kind = xgboost.groupby("Attack")["new"].mean().sort_values()
    say(
        f"Averaged over the kinds, XGBoost catches {xgboost['known'].mean():.1f}% of a known attack and "
        f"{xgboost['new'].mean():.1f}% of a new one. Kinds of which it catches under half when they are new: "
        f"{listing(f'{kind} ({value:.0f}%)' for kind, value in per_kind[per_kind < 50].items())}."
    )
else:
    say(
        "These flows hold one kind of attack. Leaving it out would leave nothing to learn, "
        "so we skip this test."
    )

# %% [markdown]
# A classifier learns a border between the examples that it was given. It has no idea of "unusual", and a new
# attack is caught only if it falls on the attack side. So a long bar needs care too: RT-IoT2022 has five
# kinds of Nmap scan, and leaving one out leaves its relatives in.
#
# ## Does a ranking carry over?
#
# We now rank study 1's five classifiers and study 2's best pipeline on every dataset at hand. Each model is
# trained and tested within a dataset, on its own classes: the releases have different columns, so a fitted
# model cannot move between them, but the advice "use this model" can.
#
# The CNN makes this costly, so every model gets the same small seeded sample of each dataset, in which rare
# classes have a larger share. The CNN gets fewer epochs than in the paper and a smaller batch, without which
# it would take only a few steps an epoch.

# %%
models["Pearson, PCA, ANN"] = make_pipeline(
    FlowEncoder(),
    PearsonSelector(k=pearson_k),
    StandardScaler(),
    PCA(variance_kept),
    ANNClassifier(epochs=run.epochs(ann_epochs)),
)
others = [
    run.load(name)
    for name in DATASETS
    if dataset == "auto" and name != flows.name and at_hand(name)
]
cap = ranking_rows // 4 if run.quick else ranking_rows
samples = {}
for each in [flows, *others]:
    size = max(cap, 8 * each.labels.nunique())
    samples[each.title] = [
        split_flows(each.sample(size, seed), seed, test_size=test_size) for seed in seeds
    ]
pairs = {(title, name): samples[title] for title in samples for name in models}
ranked = in_percent(
    run.fit({key: models[key[1]] for key in pairs}, pairs).scores(["Dataset", "Model"])
)
macro_f1 = ranked["macro_f1"].unstack("Model")[list(models)]

# %% tags=["hide-input"]
means = macro_f1.groupby("Dataset").mean().loc[list(samples)]
ranks = means.round(6).rank(axis=1, ascending=False, method="min")
cells = ranks.map("{:.0f}".format) + means.map("\n{:.1f}%".format)
sizes = [
    f"{title}\n{len(split.labels):,} rows, {split.labels.nunique()} classes"
    for title, (split, *_) in samples.items()
]
figure, ax = plt.subplots(figsize=(7.5, 1 + 0.6 * len(samples)))
sns.heatmap(
    ranks,
    annot=cells,
    fmt="",
    cmap="Blues_r",
    vmin=0,
    vmax=6.5,
    cbar=False,
    linewidths=1,
    ax=ax,
)
ax.set_yticks(ax.get_yticks(), sizes, rotation=0)
ax.set_xticks(ax.get_xticks(), [name.replace(" ", "\n", 1) for name in models], rotation=0)
ax.set(xlabel="", ylabel="")
show_figure(
    figure,
    "Each model's rank and mean macro F1 on a small sample of each dataset. Darker is better. The CNN has at "
    f"most {run.epochs(ranking_cnn_epochs)} epochs, in batches of {ranking_cnn_batch}.",
    alt="A grid with a row for each dataset and a column for each model, shaded by the model's rank.",
)
summary = ranked.groupby(["Model", "seed"], sort=False).mean()
show_table(
    over_seeds(summary, ["accuracy", *BESIDE_THE_PAPER]),
    "The same fits, averaged over the datasets, with rates in per cent.",
)

# %% [markdown]
# A ranking that carried over would show as columns of one shade. To put a number on it, we take the rank
# correlation between each pair of datasets: 1 means the same order and 0 no relation. The same measure
# between two *seeds* of one dataset shows how much agreement we could hope for.


# %%
def agreement(table):
    """The mean rank correlation between the rows of a table."""
    pairwise = table.T.corr(method="spearman").to_numpy()
    return pd.Series(pairwise[np.triu_indices(len(table), 1)]).mean()


between_datasets = macro_f1.groupby("seed").apply(agreement)
between_seeds = macro_f1.groupby("Dataset").apply(agreement).mean()

# %% tags=["hide-input"]
say(
    f"Between datasets the mean rank correlation is {between_datasets.mean():.2f}."
    if others
    else 'This run has one dataset, so no ranking can be compared. With dataset="auto" it takes all at hand.'
)
if len(seeds) > 1:
    say(f"Between the seeds of one dataset it is {between_seeds:.2f}.")

# %% [markdown]
# These are rankings for little data. Networks tend to gain more from extra rows than trees do, and the CNN is
# on a short budget, so the grid does not say what they would reach on a full release.
# [The last chapter](09_recommendation) compares pipelines on all rows.
#
# ## Findings

# %% tags=["hide-input"]
if kinds:
    over_kinds = xgboost.groupby("seed")[["known", "new"]].mean()
    worst = xgboost.groupby("seed")["new"].min()
run.claims.statement(
    "new-attacks-missed",
    "Second look 6",
    "XGBoost misses most flows of at least one kind of attack when that kind is left out of training",
    holds=worst < 50 if kinds else [],
    ours=f"{(per_kind < 50).sum()} of {len(per_kind)} kinds; "
    f"recall over kinds {over_kinds['new'].mean():.1f}% when "
    f"new, {over_kinds['known'].mean():.1f}% when known"
    if kinds
    else "one kind of attack only",
    on=flows,
)
is_best = macro_f1.eq(macro_f1.max(axis=1), axis=0)
firsts = (ranks == 1).sum()
trees, networks = (
    ["Decision tree", "Random forest", "XGBoost"],
    ["1D CNN", "Pearson, PCA, ANN"],
)
lead = macro_f1[trees].max(axis=1) - macro_f1[networks].max(axis=1)
small = f"samples of at most {max(len(each[0].labels) for each in samples.values()):,} rows"
run.claims.statement(
    "one-model-wins",
    "Second look 6",
    "One model has the best macro F1 on every dataset",
    holds=is_best.groupby("seed").all().any(axis=1) if others else [],
    ours=f"first places: {listing(f'{name} {n}' for name, n in firsts[firsts > 0].items())}; {small}",
)
run.claims.statement(
    "ranking-carries-over",
    "Second look 6",
    "The broad order of the models carries over between datasets (test: mean rank correlation above 0.5)",
    holds=between_datasets.dropna() > 0.5,
    ours=f"{between_datasets.mean():.2f}; {small}" if others else "one dataset only",
)
run.claims.statement(
    "trees-lead-everywhere",
    "Second look 6",
    "On small samples of every dataset, a tree-based model matches or beats both networks in macro F1",
    holds=(lead >= 0).groupby("seed").all() if others else [],
    ours=f"ahead by {by_model(lead).mean().min():.1f} to {by_model(lead).mean().max():.1f} points; {small}",
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: second-look-unseen-isolation
#
# To an anomaly detector every attack is new. Fit an isolation forest on normal training rows alone, with a
# threshold that 1% of them exceed. Which kinds does it catch?
# ```
#
# ```{solution-start} second-look-unseen-isolation
# :class: dropdown
# ```
#
# An isolation forest cuts the rows at random, and calls a row odd if few cuts part it from the rest. It finds what
# is extreme, which need not be what is harmful: a probe of one small packet can look quite ordinary. The row for
# Normal is its false-positive rate.

# %%
split = splits[0]
normal_rows = split.X_train[split.y_train == "Normal"]
isolation = make_pipeline(FlowEncoder(), IsolationForest(random_state=split.seed))
isolation.fit(normal_rows)
# The forest gives odd rows low scores, so we change the sign.
threshold = threshold_for(-isolation.score_samples(normal_rows), 0.01)
alarm = -isolation.score_samples(split.X_test) > threshold
flagged = pd.Series(100 * alarm).groupby(classes[split.test]).mean().rename_axis("Class")
show_table(
    flagged.to_frame("Raise an alarm (%)"),
    "An isolation forest that has seen no attack.",
    digits=1,
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-unseen-accuracy
#
# The papers rank by accuracy. Would that change the winner on any dataset?
# ```
#
# ```{solution-start} second-look-unseen-accuracy
# :class: dropdown
# ```
#
# The two measures part where a model gives up a rare class to get a few more rows of a common one. In a tie
# the table names the first model.

# %%
by_measure = by_model(ranked[["accuracy", "macro_f1"]]).mean()
winners = {
    name: by_measure[name].unstack("Model")[list(models)].idxmax(axis=1)
    for name in by_measure
}
show_table(
    pd.DataFrame(winners).set_axis(["By accuracy", "By macro F1"], axis=1),
    "The best model on each dataset.",
)

# %% [markdown]
# ```{solution-end}
# ```
