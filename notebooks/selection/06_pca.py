# %% [markdown]
# # With selection and PCA
#
# Sections 3.3 and 4.3 of the paper add principal component analysis after the selector. This experiment gives its
# headline: 99.7% for the ANN with Pearson's selection and PCA.
#
# You will learn what PCA does and what it needs, rerun the last 15 models, and compare all 33. You need
# [the experiment with selection](05_selection).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the networks
test_size = 0.3  # the share of rows kept for testing
ann_epochs = 100  # passes of the ANN over the training rows
dnn_epochs = 20  # passes of the DNN
tabnet_epochs = 100  # passes of TabNet
pearson_k = 32  # features that Pearson's ranking keeps
gain_ratio_k = 51  # features that gain ratio keeps
info_gain_k = 45  # features that information gain keeps
uncertainty_k = 60  # features that symmetrical uncertainty keeps
variance_kept = 0.99  # PCA keeps the components that explain this share of the variance

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, PearsonSelector, split_flows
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
from ids_lib.studies.selection import five_selectors, three_networks

run = Run("selection", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## What PCA does
#
# Flow features repeat each other: a flow with more packets also has more bytes and more headers. PCA centres the
# $N$ training rows and takes their covariance matrix,
#
# $$C_{ij} = \frac{1}{N-1} \sum_{q=1}^{N} X_{qi} X_{qj}.$$
#
# Here $X_{qi}$ is feature $i$ of row $q$, less that feature's mean. The matrix's eigenvectors are new,
# uncorrelated axes, the *components*, and each eigenvalue is the variance along one of them. Keeping the first few
# keeps most of the variance in fewer columns. PCA never looks at the label, so what it drops may be what marks a
# rare attack.
#
# The paper reports how much variance ten components hold, with and without selection. That number tells us how it
# ran PCA, because the result depends on whether the features were standardised first. We compute both.


# %%
def cumulative_variance(steps, split):
    pipeline = clone(make_pipeline(FlowEncoder(), *steps, PCA())).fit(
        split.X_train, split.y_train
    )
    cumulative = pd.Series(100 * pipeline[-1].explained_variance_ratio_.cumsum())
    # Number the components from 1. A selection with fewer than ten stays at 100%.
    return cumulative.set_axis(cumulative.index + 1).reindex(range(1, 11)).ffill()


selectors = five_selectors(pearson_k, gain_ratio_k, info_gain_k, uncertainty_k)
before_pca = {"All, raw": [], "All": [StandardScaler()]}
before_pca |= {name: [selector, StandardScaler()] for name, selector in selectors.items()}
calls = {
    (name, split.seed): (steps, split)
    for name, steps in before_pca.items()
    for split in splits
}
variance = pd.DataFrame(run.compute(cumulative_variance, calls))
in_ten = variance.loc[10].unstack(0)

# %% tags=["hide-input"]
curves = variance.T.groupby(level=0, sort=False).mean().T
figure, ax = plt.subplots()
sns.lineplot(curves, markers=True, palette=colours(curves.columns), ax=ax)
quoted = [run.paper.number(name).value for name in ["variance-all", "variance-selected"]]
ax.scatter([10.25, 10.25], quoted, color="black", marker="<", label="Paper")
ax.set(xlabel="Components", ylabel="Cumulative variance (%)", xticks=curves.index)
ax.legend(title="Features", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    "Variance in the first ten components, as a mean over the seeds. The paper's two values come from its text. "
    'Every curve but "All, raw" is on standardised features.',
    alt="Curves of cumulative variance for all features and for each selection, with the paper's two values.",
    mirrors="Figure 5",
)
ten = in_ten.mean()
say(
    f"Ten components of all the features hold {ten['All']:.1f}% of the variance when they are standardised and "
    f"{ten['All, raw']:.1f}% when they are raw. The paper gives {quoted[0]}% for RT-IoT2022. After selection it "
    f"gives {quoted[1]}%, without naming the selector; we get {listing(f'{ten[n]:.1f}% ({n})' for n in selectors)}."
)

# %% [markdown]
# On raw features the few widest columns are nearly all the variance there is. On RT-IoT2022 only the standardised
# curve comes near the paper's 74%, so we standardise before PCA. This matters: **the third experiment adds
# scaling as well as PCA**, and a gain may come from either.
#
# A higher curve after selection is also no sign of a better model. Ten components tend to cover more of 32 columns
# than of 83, even of 32 chosen at random, and they cover all of five.
#
# ## The 15 models
#
# The paper does not say how many components it kept. We keep enough for the share `variance_kept` of the variance.

# %%
networks = three_networks(
    run.epochs(ann_epochs), run.epochs(dnn_epochs), run.epochs(tabnet_epochs)
)
models = {
    (name, method): make_pipeline(
        FlowEncoder(), selector, StandardScaler(), PCA(variance_kept), network
    )
    for name, network in networks.items()
    for method, selector in selectors.items()
}
results = run.fit(models, splits)
with_pca = in_percent(results.scores(["Classifier", "Selector"]))
run.claims.table(
    "table7", with_pca, "Selected features, standardised, then PCA, in per cent."
)

# %% tags=["hide-input"]
show_table(
    over_seeds(with_pca, BESIDE_THE_PAPER), "The same models, with rates in per cent."
)
steps = {method: results["ANN", method][0].model[-2] for method in selectors}
sizes = [
    f"{pca.n_components_} of {pca.n_features_in_} ({method})"
    for method, pca in steps.items()
]
say(f"With seed {seeds[0]}, the components kept are {listing(sizes)}.")

# %% [markdown]
# ## All 33 models
#
# For the comparison we rebuild the pipelines of the last two pages. If you have run those, their fits come from
# the cache.

# %%
earlier = {}
for name, network in networks.items():
    for method in ["none", *selectors]:
        first = [FlowEncoder()] if method == "none" else [FlowEncoder(), selectors[method]]
        earlier["raw", name, method] = make_pipeline(*first, network)
        if name != "TabNet":
            earlier["standardised", name, method] = make_pipeline(
                *first, StandardScaler(), network
            )

earlier = in_percent(run.fit(earlier, splits).scores(["Input", "Classifier", "Selector"]))
scores = pd.concat([earlier, pd.concat({"PCA": with_pca}, names=["Input"])])

# %% tags=["hide-input"]
alone = run.paper.table("table5").assign(Selector="none").set_index("Selector", append=True)
paper = pd.concat(
    {"raw": pd.concat([alone, run.paper.table("table6")]), "PCA": run.paper.table("table7")}
)
ours = by_model(scores["accuracy"]).mean()
rows = [
    ("raw", "none"),
    *((kind, method) for kind in ["raw", "PCA"] for method in selectors),
]
names = ["alone", *selectors, *(f"{method} + PCA" for method in selectors)]
figure, axes = plt.subplots(1, 3, figsize=(7.5, 4.2), sharex=True, sharey=True)
for ax, name in zip(axes, networks, strict=True):
    theirs, mine = (
        [100 - t[kind, name, method] for kind, method in rows]
        for t in (paper["accuracy"].sort_index(), ours.sort_index())
    )
    mine = np.maximum(mine, 0.05)
    ax.hlines(names, theirs, mine, color="0.75", zorder=1)
    ax.scatter(theirs, names, color="white", edgecolor="0.2", label="Paper", zorder=2)
    ax.scatter(mine, names, color=colours([name])[name], label="Ours", zorder=3)
    ax.set(title=name, xlabel="Errors (% of test rows)", xscale="log")
axes[0].invert_yaxis()
figure.legend(
    *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
)
show_figure(
    figure,
    "The 33 models: the paper's Tables 5 to 7, and our means over the seeds. Errors are 100 less accuracy, on a "
    "logarithmic axis that stops at 0.05: further left is better.",
    alt="For each network and each of its eleven inputs, the paper's error rate joined to ours by a line.",
    mirrors="Figure 4",
)

# %% [markdown]
# The paper compares its third experiment with the first two. The fair comparison for PCA is with the same network
# on standardised features, so we add that column.

# %% tags=["hide-input"]
accuracy = (
    scores["accuracy"].unstack(["Input", "Classifier", "Selector"]).sort_index(axis=1)
)
raw, pca = accuracy["raw"], accuracy["PCA"]
scaled = accuracy["standardised"].combine_first(raw)
inputs = {
    "Alone, raw": raw.xs("none", axis=1, level=1),
    "Alone, standardised": accuracy["standardised"].xs("none", axis=1, level=1),
    "Pearson + PCA": pca.xs("Pearson", axis=1, level=1),
}
table = over_seeds(pd.DataFrame({name: values.stack() for name, values in inputs.items()}))
show_table(
    table.loc[list(networks)],
    "Accuracy in per cent, with neither step, with scaling alone and with the paper's best input. TabNet "
    "standardises its own input.",
)
for name in ["ANN", "DNN"]:
    means = scaled[name].mean()
    reduced = pd.concat([means.drop("none"), pca[name].mean().add_suffix(" + PCA")])
    say(
        f"The {name} scores {means['none']:.2f}% on all the features, standardised. Of its ten standardised "
        f"pipelines with a selector, with PCA or without, the best is {reduced.idxmax()} at {reduced.max():.2f}%."
    )

# %% [markdown]
# ## The paper's statements
#
# Where a statement compares with the first two experiments, its control is the same comparison with the ANN and
# the DNN standardised there too. An *inconclusive* verdict then means that the answer depends on scaling or
# on the seed. The evidence is a mean over the seeds.

# %% tags=["hide-input"]
every_row = splits[0].but(train=np.arange(len(flows.labels)))
claimed = {"variance-all": "All", "variance-selected": "Pearson"}
on_all_rows = run.compute(
    cumulative_variance, {name: (before_pca[name], every_row) for name in claimed.values()}
)
for claim, name in claimed.items():
    run.claims.number(claim, in_ten[name], control=on_all_rows[name][10])
say(
    "The two variances have another control, since the paper does not say which rows its PCA saw. "
    f"Fitted on all rows instead of the training rows, ten components hold {on_all_rows['All'][10]:.1f}% "
    f"of all features' variance, and {on_all_rows['Pearson'][10]:.1f}% of Pearson's."
)
run.claims.statement(
    "selection-concentrates-variance",
    "4.3",
    "Ten components hold more of the variance after selection than before",
    holds=in_ten[list(selectors)].min(axis=1) > in_ten["All"],
    ours=f"{ten[list(selectors)].min():.1f}% or more, against {ten['All']:.1f}%",
)
best = pca.mean().idxmax()
run.claims.statement(
    "ann-pearson-pca-best",
    "Abstract, 4.3, 6",
    "The ANN with Pearson and PCA is the most accurate of the 33 models",
    holds=pca["ANN", "Pearson"] >= pd.concat([raw, pca], axis=1).max(axis=1),
    ours=f"{pca['ANN', 'Pearson'].mean():.2f}%; the best with PCA is {best[0]} with {best[1]}, "
    f"{pca[best].mean():.2f}%",
)
winners = pca.stack("Classifier").idxmax(axis=1).unstack()
run.claims.statement(
    "pearson-best-with-pca",
    "4.3",
    "With PCA, Pearson is the best selector for every network",
    holds=(winners == "Pearson").all(axis=1),
    ours=", ".join(f"{name}: {pca[name].mean().idxmax()}" for name in networks),
)
wins, wins_scaled = ((pca > other[pca.columns]).sum(axis=1) for other in (raw, scaled))
run.claims.statement(
    "pca-improves-on-selection",
    "4.3, 5",
    "Adding PCA improves on selection alone in almost all cases (test: 12 of the 15 or more)",
    holds=wins >= 12,
    control=wins_scaled >= 12,
    ours=f"{wins.mean():.3g} of 15 against raw, {wins_scaled.mean():.3g} against standardised",
)
gain, fair_gain = (
    inputs["Pearson + PCA"] - other.xs("none", axis=1, level=1) for other in (raw, scaled)
)
for name, least, words in [
    ("ANN", 5, "5-8"),
    ("TabNet", 5, "5-8"),
    ("DNN", 80, "about 90"),
]:
    run.claims.statement(
        f"pca-gain-{name.lower()}",
        "5",
        f"Selection with PCA adds {words} points to the {name} classifier (test: {least} or more with Pearson)",
        holds=gain[name] >= least,
        control=fair_gain[name] >= least,
        ours=f"{gain[name].mean():+.2f} on raw"
        + (f", {fair_gain[name].mean():+.2f} on standardised" if name != "TabNet" else ""),
    )
run.claims.statement(
    "pearson-pca-improves-all",
    "Abstract",
    "Pearson with PCA is more accurate than all features, for every network",
    holds=(gain > 0).all(axis=1),
    control=(fair_gain > 0).all(axis=1),
    ours=f"{(gain.mean() > 0).sum()} of 3 against raw, {(fair_gain.mean() > 0).sum()} against standardised",
)
seconds = scores["fit_seconds"].unstack(["Input", "Classifier", "Selector"])
cost = seconds["PCA", "ANN", "Pearson"] / seconds["standardised", "ANN", "none"]
raw_cost = seconds["PCA", "ANN", "Pearson"] / seconds["raw", "ANN", "none"]
run.claims.statement(
    "reduction-saves-time",
    "Abstract, 5",
    "The reduction makes the model markedly cheaper (test: the best pipeline fits in a fifth less time than "
    "the ANN on all features)",
    holds=raw_cost <= 0.8,
    control=cost <= 0.8,
    ours=f"{raw_cost.mean():.2f} of its CPU time on raw features, {cost.mean():.2f} on standardised",
)
run.claims.show()

# %% [markdown]
# The second look's [chapter on scaling](../second_look/01_scaling) switches the three steps on and off
# independently.

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: selection-pca-variance
#
# We had to guess `variance_kept`. On 4,000 flows, try 50%, 90% and 99% in front of a decision tree. How much does
# the guess matter?
# ```

# %% [markdown]
# ```{solution-start} selection-pca-variance
# :class: dropdown
# ```
#
# Variance is not information about the class, so keeping more of it need not help. Where the first components
# already part the classes, the scores hardly move. If the last few per cent held what marks a rare class, macro F1
# would notice before accuracy does.

# %%
small = [split_flows(flows.sample(4000), 0)]
tree = DecisionTreeClassifier(max_depth=20)
trees = {
    f"{share:.0%}": make_pipeline(FlowEncoder(), StandardScaler(), PCA(share), tree)
    for share in [0.5, 0.9, 0.99]
}
sweep = in_percent(run.fit(trees, small).scores("Variance kept"))
show_table(
    over_seeds(sweep, ["accuracy", "macro_f1"]),
    "A tree after PCA on a sample (seed 0), in per cent.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise}
# :label: selection-pca-random
#
# Pick as many features as Pearson keeps, at random. How much of their variance do ten components hold? Is the rise
# in the paper's Figure 5 a merit of the selector?
# ```

# %% [markdown]
# ```{solution-start} selection-pca-random
# :class: dropdown
# ```
#
# Part of any rise comes from having fewer columns. Whatever Pearson's selection has beyond the random ones shows that
# its features repeat each other, which is no virtue in a selection.

# %%
X = StandardScaler().fit_transform(FlowEncoder().fit_transform(small[0].X_train))
pearson = PearsonSelector(k=pearson_k).fit_transform(X, small[0].y_train)
rng = np.random.default_rng(0)
draws = [rng.permutation(X.T)[: pearson.shape[1]].T for _ in range(20)]
held = [PCA().fit(each).explained_variance_ratio_[:10].sum() for each in [pearson, *draws]]
say(f"On the sample, ten components hold {held[0]:.1%} of Pearson's features' variance.")
say(f"For twenty random choices they hold {min(held[1:]):.1%} to {max(held[1:]):.1%}.")

# %% [markdown]
# ```{solution-end}
# ```
