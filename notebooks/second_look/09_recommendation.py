# %% [markdown]
# # What we would do
#
# **Given all this, which pipeline would we start from?** We put one together from the lessons of this part,
# let validation rows choose its classifier, and set it against each paper's best on the same rows. Our aim,
# fixed beforehand, is the best macro F1 at a tenth of the networks' training cost.
#
# On this page you will learn to choose a model without spending the test rows, and to weigh a score against
# its cost. It ends with a checklist for the next paper that you read. You need [twins](02_twins),
# [shortcuts](03_shortcuts) and [rare classes](04_rare_classes).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
test_size = 0.3  # the share of rows kept for testing
validation_size = 0.15  # the share of rows kept for making choices
ann_epochs = 100  # passes of the ANN over the training rows
pearson_k = 32  # the features that the Pearson selector keeps
variance_kept = 0.99  # the share of the variance that PCA keeps
hybrid_epochs = 20  # the most passes of study 3's network

# %%
import matplotlib.pyplot as plt
import pandas as pd
from imblearn import FunctionSampler
from imblearn.pipeline import make_pipeline
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import (
    CSMCR,
    ANNClassifier,
    FlowEncoder,
    PearsonSelector,
    RegNetFBNetClassifier,
    TwoStageClassifier,
    XGBoostClassifier,
    metrics,
    split_flows,
)
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.second_look import attack_or_normal, sender_fields, with_validation

run = Run("second_look", globals())
flows = run.load()
splits = [
    with_validation(split_flows(flows, seed, test_size=test_size), validation_size)
    for seed in seeds
]

# %% [markdown]
# ## The recipe
#
# 1. **Drop the source port.** It says more about the machine that was recorded than about the attack.
# 2. **Train on one copy of each row.** Without the source port, a flood is the same few rows many times over.
#    Copies cost time and add no new example.
# 3. **Use trees.** They need no scaling, selection or PCA.
# 4. **Let validation rows choose** the kind of model, and whether to weight the rare classes, by macro F1.


# %%
def one_copy_of_each(X, y):
    first = ~pd.DataFrame(X).assign(label=y).duplicated().to_numpy()
    return X[first], y[first]


def recipe(classifier):
    source_port = list(sender_fields(flows.features)["Source port"])
    return make_pipeline(
        FlowEncoder(),
        make_column_transformer(("drop", source_port), remainder="passthrough"),
        FunctionSampler(func=one_copy_of_each, validate=False),
        classifier,
    )


candidates = {}
for suffix, weights in {"": None, ", weighted": "balanced"}.items():
    candidates["Decision tree" + suffix] = recipe(
        DecisionTreeClassifier(max_depth=20, class_weight=weights)
    )
    candidates["Random forest" + suffix] = recipe(
        RandomForestClassifier(max_depth=20, class_weight=weights)
    )
    candidates["XGBoost" + suffix] = recipe(XGBoostClassifier(class_weight=weights))
tried = run.fit(candidates, splits)

# %% [markdown]
# Each seed chooses for itself. Averaging the validation scores over the seeds would be steadier, but one
# seed's validation rows are another's test rows, so the choice would have seen them.

# %%
trials = {}
for name, fitted in tried.items():
    for result in fitted:
        validated = metrics.scores(result.split.y_val, result.predict(result.split.X_val))
        trials[name, result.split.seed] = {
            "macro_f1": 100 * validated["macro_f1"],
            "train_rows": result.fit.train_rows,
            "fit_seconds": result.scores()["fit_seconds"],
        }
trials = pd.DataFrame(trials).T.rename_axis(["Candidate", "seed"])
choice = trials["macro_f1"].unstack("Candidate")[list(candidates)].idxmax(axis=1)
ours = [tried[choice[seed]][n] for n, seed in enumerate(seeds)]

# %% tags=["hide-input"]
show_table(
    over_seeds(trials), "The candidates, with macro F1 on the validation rows in per cent."
)
say(
    f"The validation rows choose {listing(f'“{name}” with seed {seed}' for seed, name in choice.items())}. "
    "One copy "
    f"of each row leaves {trials['train_rows'].mean():,.0f} of the {len(splits[0].train):,} training rows. "
    "The "
    "rarest class has "
    f"{splits[0].y_val.value_counts().reindex(flows.classes.unique(), fill_value=0).min():,} "
    "validation rows, and weighs as much in macro F1 as the largest."
)

# %% [markdown]
# ## Against each paper's best
#
# Study 1 {cite:p}`study1` finds a single tree best and proposes two stages for deployment, so we take both.
# Study 2 {cite:p}`study2` has Pearson selection, PCA and the ANN. Study 3 {cite:p}`study3` has CSMCR and a
# hybrid network, here in [our reconstruction](../balancing/01_method). All get the same training rows and
# every feature, and the hybrid watches the validation rows to stop.

# %%
tree, scaled = DecisionTreeClassifier(max_depth=20), [FlowEncoder(), StandardScaler()]
ann, hybrid = (
    ANNClassifier(epochs=run.epochs(ann_epochs)),
    RegNetFBNetClassifier(epochs=run.epochs(hybrid_epochs)),
)
papers = {
    "Study 1: tree": make_pipeline(*scaled, tree),
    "Study 1: two stages": make_pipeline(
        *scaled, TwoStageClassifier(XGBoostClassifier(), tree)
    ),
    "Study 2: ANN": make_pipeline(
        FlowEncoder(),
        PearsonSelector(k=pearson_k),
        StandardScaler(),
        PCA(variance_kept),
        ann,
    ),
}
naming = run.fit(papers, splits)
naming["Ours"] = ours
study3 = {
    "Study 3: hybrid": make_pipeline(FlowEncoder(), CSMCR(), StandardScaler(), hybrid)
}
alarm_only = run.fit(study3, [attack_or_normal(split) for split in splits])

named = in_percent(naming.scores("Pipeline"))
show_table(
    over_seeds(named, ["accuracy", *BESIDE_THE_PAPER]),
    "Naming the class: test rows, with rates in per cent.",
)

# %% [markdown]
# Study 3's method only says attack or normal. Its macro F1 is over two classes and cannot stand in that
# table. To compare it fairly we ask everyone its question: any kind of attack counts as an alarm, even if it
# is the wrong kind. The others were trained for the harder task, and we charge them its full cost.

# %%
rows = {}
for name, fitted in (naming | alarm_only).items():
    for result in fitted:
        truth = (result.split.y_test != "Normal").to_numpy()
        alarm = result.predicted != "Normal"
        binary = metrics.scores(truth, alarm, positive=True)
        binary["unseen_accuracy"] = pd.Series(truth == alarm)[result.split.unseen].mean()
        rows[name, result.split.seed] = result.scores() | binary
alarmed = in_percent(pd.DataFrame(rows).T.rename_axis(["Pipeline", "seed"]))
show_table(
    over_seeds(alarmed, ["recall", "fpr", *BESIDE_THE_PAPER]),
    "Attack or normal: test rows, with rates in per cent. FPR is the false-alarm rate.",
)

# %% tags=["hide-input"]
usual = colours(["Decision tree", "XGBoost", "ANN", "Hybrid"])
palette = dict(zip([*papers, *study3], usual.values(), strict=True)) | {"Ours": "0.1"}
figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.6), sharex=True)
for ax, scores, title in zip(
    axes, [named, alarmed], ["Naming the class", "Attack or normal"], strict=True
):
    for name, of_seeds in scores.groupby("Pipeline", sort=False):
        style = {
            "color": palette[name],
            "marker": "D" if name == "Ours" else "o",
            "alpha": 0.85,
        }
        seconds = of_seeds["fit_seconds"].clip(lower=0.001)
        ax.scatter(
            seconds, of_seeds["macro_f1"], label=name if ax is axes[1] else None, **style
        )
    ax.set(title=title, xscale="log", xlabel="Fit (CPU seconds)", ylabel="Macro F1 (%)")
figure.legend(loc="outside upper center", ncols=3, frameon=False)
show_figure(
    figure,
    "Score against cost, with a point for each seed. Up and to the left is better. "
    "The vertical scales differ.",
    alt="Two scatter plots of macro F1 against training time for our pipeline and each paper's best.",
)
f1, alarm_f1 = (scores["macro_f1"].unstack("Pipeline") for scores in (named, alarmed))
cost = alarmed["fit_seconds"].unstack("Pipeline")
cheaper_network = cost[["Study 2: ANN", "Study 3: hybrid"]].min(axis=1)
search = trials["fit_seconds"].groupby("seed").sum()
say(
    f"The highest mean macro F1 belongs to “{f1.mean().idxmax()}” for naming the class, and to "
    f"“{alarm_f1.mean().idxmax()}” for attack or normal. The cheapest fit is “{cost.mean().idxmin()}”. "
    "Ours takes "
    f"{cost['Ours'].mean():.1f} s, which is "
    f"{(cost['Ours'] / cheaper_network).mean():.0%} of the cheaper network's "
    f"time, so it {'meets' if (cost['Ours'] <= cheaper_network / 10).all() else 'misses'} our aim of a tenth. "
    f"Trying all six candidates took {search.mean():.1f} s, "
    "a cost that we do not count for the papers' "
    "searches either."
)

# %% [markdown]
# Compare the gaps between pipelines with the scatter between seeds. Where they overlap, take the simpler
# model. Whichever you take, [set its threshold](05_alarms) for a budget, and expect it to be weaker on
# [new attacks](06_unseen) and [changed ones](07_robustness): this recipe cures neither.
#
# ## Findings

# %% tags=["hide-input"]
run.claims.statement(
    "recipe-best-macro-f1",
    "Second look 9",
    "Trees on distinct rows, chosen on validation rows, beat the best of studies 1 and 2 in macro F1",
    holds=f1["Ours"] > f1[list(papers)].max(axis=1),
    ours="; ".join(f"{name} {value:.1f}%" for name, value in f1.mean().items()),
)
run.claims.statement(
    "recipe-beats-hybrid",
    "Second look 9",
    "The same pipeline tells attacks from normal traffic better than our "
    "reconstruction of study 3 (macro F1)",
    holds=alarm_f1["Ours"] > alarm_f1["Study 3: hybrid"],
    ours=f"{alarm_f1['Ours'].mean():.2f}% against {alarm_f1['Study 3: hybrid'].mean():.2f}%",
)
run.claims.statement(
    "recipe-tenth-of-cost",
    "Second look 9",
    "That pipeline trains in a tenth of the time of either network, or less",
    holds=cost["Ours"] <= cheaper_network / 10,
    ours=f"{cost['Ours'].mean():.1f} s against {cost['Study 2: ANN'].mean():.1f} s (ANN) and "
    f"{cost['Study 3: hybrid'].mean():.1f} s (hybrid)",
)
run.claims.statement(
    "tree-matches-ann",
    "Second look 9",
    "A plain decision tree matches or beats study 2's best pipeline in macro F1",
    holds=f1["Study 1: tree"] >= f1["Study 2: ANN"],
    ours=f"{f1['Study 1: tree'].mean():.1f}% in {cost['Study 1: tree'].mean():.1f} s, against "
    f"{f1['Study 2: ANN'].mean():.1f}% in {cost['Study 2: ANN'].mean():.1f} s",
)
run.claims.show()

# %% [markdown]
# ## A checklist for the next paper
#
# Arp and colleagues {cite:p}`arp2022dos` name ten pitfalls of machine learning in security, and find them
# widespread even at the field's best conferences. The names below are theirs. The questions, and the answers
# for our three studies, are our reading of the texts. We have only the results section of study 3, so "not
# seen" there may mean that the answer is elsewhere in the paper.
#
# ```{list-table}
# :header-rows: 1
#
# * - Pitfall, and what to ask
#   - Study 1
#   - Study 2
#   - Study 3
# * - **Sampling bias.** Is the data like the traffic to be defended? [Other data](06_unseen)
#   - One dataset, not shown to hold vehicle traffic; more are named as future work
#   - One dataset, 77% of it a single flood; more are named as future work
#   - Four datasets
# * - **Label inaccuracy.** Were the labels checked? [Twins](02_twins)
#   - Taken as given
#   - Taken as given
#   - Not seen
# * - **Data snooping.** Did test rows, or their twins, reach training? [Leakage](../primer/03_leakage)
#   - Scaler fitted on training rows, but gaps filled before the split; twins not discussed
#   - Does not say which rows selection and PCA saw; twins not discussed
#   - The scores suggest balancing before the split
# * - **Spurious correlations.** Does the model lean on an accident of the recording?
#     [Shortcuts](03_shortcuts)
#   - Shows importances; the source port is third, and an address is in the top ten
#   - Names key features, among them a port and a window size
#   - Not seen
# * - **Biased parameter selection.** Was the winner chosen on the test rows?
#   - Has validation rows and fixed settings; models are ranked on one test split
#   - The best of 33 models on one test split
#   - Compares ratios and similarity bands; no validation rows seen
# * - **Inappropriate baseline.** Would something simple do? [Scaling](01_scaling)
#   - Includes a plain tree, and reports that it wins
#   - Runs networks only, with no scaling control
#   - Three baselines for the sampler; only published scores for the network
# * - **Inappropriate performance measures.** Can a rare class fail unnoticed? [Rare classes](04_rare_classes)
#   - Gives scores by class, and discusses the class that fails
#   - Weighted averages, and one confusion matrix
#   - Many measures, MCC among them; two classes only
# * - **Base rate fallacy.** What if attacks are rare? [Alarms](05_alarms)
#   - Looks at low false-positive rates; 73% of rows are attacks
#   - Expects few alerts from its precision; 90% of rows are attacks
#   - Test rows appear to be balanced
# * - **Lab-only evaluation.** Did it run where it is meant to? [The edge](08_edge)
#   - Training times on a laptop; a prototype is future work
#   - No times; live tests are future work
#   - Run times; small devices are named, with no test seen
# * - **Inappropriate threat model.** What if the sender adapts? [Robustness](07_robustness)
#   - Named as future work
#   - Advises retraining; no test
#   - Not seen
# ```
#
# The list applies to this book too. We use recorded datasets and their labels as they come, we split at
# random and not by time, and we have run nothing on a live network. We also wrote our recipe after seeing
# results on these datasets in earlier chapters, so its real test is [your own flows](../manual/own-flows).
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-recommendation-peek
#
# Cheat: choose among the six candidates by their *test* scores. How much better does the result look?
# ```
#
# ```{solution-start} second-look-recommendation-peek
# :class: dropdown
# ```
#
# The best of several noisy scores includes its luck, so it can never look worse than the honest choice. The
# more candidates, the larger the flattery.

# %%
peeked = in_percent(tried.scores())["macro_f1"].groupby("seed").max()
say(
    f"Choosing on test rows reports {peeked.mean():.2f}%. "
    f"Choosing on validation rows gave {f1['Ours'].mean():.2f}%."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-recommendation-classes
#
# Which classes make the difference between our pipeline and the ANN? Compare their F1 class by class.
# ```
#
# ```{solution-start} second-look-recommendation-classes
# :class: dropdown
# ```
#
# Look at the test rows beside each gap. In a class of ten rows, one flow moves F1 by about five points.

# %%
compared = {
    name: pd.concat([metrics.per_class(result.confusion) for result in naming[name]])
    .groupby(level=0)
    .mean()
    for name in ["Ours", "Study 2: ANN"]
}
table = pd.DataFrame({name: 100 * classes["f1"] for name, classes in compared.items()})
table["Test rows"] = (
    compared["Ours"]["rows"].reindex(table.index, fill_value=0).round().astype(int)
)
show_table(
    table.sort_values("Test rows").rename_axis("Class"),
    "F1 in per cent, averaged over the seeds.",
    digits=1,
)

# %% [markdown]
# ```{solution-end}
# ```
