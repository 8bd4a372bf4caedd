# %% [markdown]
# # ROC curves
#
# So far a model has raised an alarm when its probability of attack passed one half. Section 3.2 of the paper
# lets that threshold move, and ranks the models by the area under the curve that results.
#
# On this page you will draw those curves, read operating points off them, and see what AUC does not measure.
# You need [the binary results](04_binary).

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

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder
from ids_lib.page import Run, colours, listing, over_seeds, say, show_figure, show_table
from ids_lib.studies.classifiers import five_classifiers, prepare, split_tasks, thin

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %% [markdown]
# ## One point for each threshold
#
# Lowering the threshold catches more attacks and raises more false alarms. A ROC (receiver operating
# characteristic) curve plots the first, the true positive rate (TPR, another name for recall), against the
# second, the false positive rate (FPR). We take the binary models from the cache and ask for their
# probabilities.

# %%
classifiers = five_classifiers(run.epochs(cnn_epochs))
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}
answers, curves = {}, {}
for name, each_seed in run.fit(models, binary).items():
    for result in each_seed:
        split = result.split
        probability = result.predict_proba(split.X_test)[1]  # of class 1, an attack
        fpr, tpr, thresholds = roc_curve(split.y_test, probability)
        answers[name, split.seed] = split.y_test, probability
        curves[name, split.seed] = fpr, tpr

# %% tags=["hide-input"]
palette = colours(models)
figure, ax = plt.subplots()
for name, style in zip(models, ["-", "--", "-.", ":", "-"], strict=True):
    fpr, tpr = curves[name, seeds[0]]
    ax.plot(100 * fpr, 100 * tpr, style, color=palette[name], label=name, linewidth=1.8)
lowest = min(100 * np.interp(0.01, *curves[name, seeds[0]]) for name in models)
bottom = max(0, 100 - max(0.3, 1.5 * (100 - lowest)))
ax.set(xlim=(-0.05, 5), ylim=(bottom, 100 + (100 - bottom) / 40))
ax.set(xlabel="False positive rate (%)", ylabel="True positive rate (%)")
ax.legend(loc="lower right")
show_figure(
    figure,
    f"The top left corner of the ROC curves (seed {seeds[0]}).",
    alt="Five ROC curves, for false positive rates up to 5%. A better model lies nearer the top left corner.",
    mirrors="Figure 6",
)

# %% [markdown]
# Only this corner matters in practice, since nobody can work with a detector that stops one normal flow in
# ten. A long straight stretch means that many flows share one score, so no threshold lands between its ends.
# KNN has at most six scores, from no votes to five, and a deep tree's leaves nearly all say 0 or 1.
#
# ## Operating points and areas
#
# An *operating point* is one threshold, with its two rates. We read two off each curve: the false alarms that it
# costs to find 99% of attacks, and the attacks found with an FPR below 1%. AUC, the area under the whole curve,
# is the chance that a random attack scores above a random normal flow. The Brier score is the mean squared
# error of the probabilities, so lower is better.


# %%
def summarise(actual, probability):
    fpr, tpr, _ = roc_curve(actual, probability, drop_intermediate=False)
    return {
        "auc": roc_auc_score(actual, probability),
        "FPR at 99% TPR": fpr[tpr >= 0.99].min(),
        "TPR below 1% FPR": tpr[fpr < 0.01].max(),
        "Brier score": brier_score_loss(actual, probability),
        "Distinct scores": probability.nunique(),
    }


points = pd.DataFrame(
    {key: summarise(*pair) for key, pair in answers.items()}
).T.rename_axis(["Model", "seed"])
show_table(
    over_seeds(points, points.columns[:4], 6),
    "Areas, operating points and Brier scores, as fractions.",
)

# %% tags=["hide-input"]
auc = points["auc"].unstack("Model")
ranked = auc.mean().sort_values()
theirs = run.paper.table("table2")["auc"]
theirs["XGBoost"], theirs["Random forest"] = (
    run.paper.number(n).value for n in ["xgboost-auc", "forest-auc"]
)
figure, ax = plt.subplots(figsize=(7.5, 2.8))
own = [palette[name] for name in ranked.index]
ax.hlines(ranked.index, auc.min()[ranked.index], auc.max()[ranked.index], own)
ax.scatter(ranked, ranked.index, s=70, c=own, zorder=3)
ax.scatter([], [], s=70, color="0.3", label="This run")
ax.scatter(theirs, theirs.index, marker="x", color="0.3", label="The paper", zorder=4)
ax.set_yticks(
    range(len(ranked)), [f"{name}  {value:.6f}" for name, value in ranked.items()]
)
ax.ticklabel_format(axis="x", useOffset=False)
ax.set(xlabel="Area under the ROC curve")
ax.margins(y=0.12)
ax.legend(loc="upper left")
show_figure(
    figure,
    "The models ranked by our mean AUC. A line is the range over seeds.",
    alt="A dot plot of each model's AUC in this run, best at the top, with the paper's value as a cross.",
    mirrors="Figure 7",
)
normal_rows = (binary[0].y_test == 0).sum()
say(
    f"The best two, {listing(ranked.index[:-3:-1])}, are {ranked.iloc[-1] - ranked.iloc[-2]:.7f} apart. With "
    f"{normal_rows:,} normal test flows, a single one that scores above every attack costs {1 / normal_rows:.7f}."
)

# %% [markdown]
# The paper's own lead, 0.999884 against 0.999859, is half of what one such flow would cost among its 20,056.
# A ranking this close can turn on the split.
#
# The paper also reads a high AUC as good *calibration*, which means that flows scored 0.8 are attacks eight
# times in ten. AUC cannot show that, because it looks only at the order of the scores. The Brier score does
# depend on their values, so we use it to test the statement, though it rewards separation as well as
# calibration.
#
# ## The paper's statements
#
# The paper says that KNN needs an FPR of about 0.015 to find 99% of attacks. Its Table 2 suggests less: KNN
# already finds 99.71% at an FPR of 0.22 / 26.74 = 0.008. We record the value as printed.

# %% tags=["hide-input"]
needed, found, brier = (points[name].unstack("Model") for name in points.columns[1:4])
run.claims.number("tree-fpr-at-99", needed["Decision tree"])
run.claims.number("knn-fpr-at-99", needed["KNN"])
run.claims.number("xgboost-auc", auc["XGBoost"])
run.claims.number("forest-auc", auc["Random forest"])
run.claims.statement(
    "xgboost-best-auc",
    "Abstract, 3.2, 5",
    "XGBoost has the highest AUC",
    holds=auc["XGBoost"] == auc.max(axis=1),
    ours=", ".join(f"{name} {value:.6f}" for name, value in ranked[::-1].items()),
)
run.claims.statement(
    "ensembles-find-all",
    "Figure 6",
    "The forest and XGBoost find nearly all attacks below 1% FPR (test: 99.5%)",
    holds=found[["Random forest", "XGBoost"]].min(axis=1) >= 0.995,
    ours=f"{found['Random forest'].mean():.2%} and {found['XGBoost'].mean():.2%}",
)
run.claims.statement(
    "cnn-third-auc",
    "4.1",
    "The CNN's AUC is above KNN's and the tree's",
    holds=auc["1D CNN"] > auc[["KNN", "Decision tree"]].max(axis=1),
    ours=listing(
        f"{name} {ranked[name]:.4f}" for name in ["1D CNN", "KNN", "Decision tree"]
    ),
)
run.claims.statement(
    "xgboost-better-probabilities",
    "3.2",
    "XGBoost's probabilities are better than the tree's (test: a lower Brier score)",
    holds=brier["XGBoost"] < brier["Decision tree"],
    ours=f"{brier['XGBoost'].mean():.5f} against {brier['Decision tree'].mean():.5f}",
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: classifiers-roc-calibration
#
# Halve all of XGBoost's probabilities. What happens to its AUC, and to its Brier score?
# ```

# %% [markdown]
# ```{solution-start} classifiers-roc-calibration
# :class: dropdown
# ```
#
# The order of the flows stays, and so does the AUC. Yet no flow now passes the threshold of one half.

# %%
actual, probability = answers["XGBoost", seeds[0]]
both = {
    "As fitted": summarise(actual, probability),
    "Halved": summarise(actual, probability / 2),
}
show_table(
    pd.DataFrame(both).T[["auc", "Brier score"]].rename(columns={"auc": "AUC"}),
    f"XGBoost's probabilities on the test rows (seed {seeds[0]}).",
    digits=6,
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-roc-leaves
#
# Why can a tree have a high F1 and a low AUC? Try one with at least 20 rows in each leaf.
# ```

# %% [markdown]
# ```{solution-start} classifiers-roc-leaves
# :class: dropdown
# ```
#
# A pure leaf says 0 or 1, so the tree's mistakes are as confident as its successes. Larger leaves give graded
# scores, which can rank a doubtful flow between the clear ones.

# %%
small = thin(binary[0], 5000)
trees = {
    rows: make_pipeline(FlowEncoder(), DecisionTreeClassifier(min_samples_leaf=rows))
    for rows in (1, 20)
}
graded = {
    rows: summarise(small.y_test, result.predict_proba(small.X_test)[1])
    for rows, (result,) in run.fit(trees, [small]).items()
}
table = pd.DataFrame(graded.values(), pd.Index(graded, name="Fewest rows in a leaf"))
show_table(
    table[["auc", "Distinct scores"]].rename(columns={"auc": "AUC"}),
    f"Trees on {len(small.train):,} rows (seed {small.seed}).",
    digits=4,
)

# %% [markdown]
# ```{solution-end}
# ```
