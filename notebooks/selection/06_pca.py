# %% [markdown]
# # With selection and PCA
#
# The paper's last experiment adds principal component analysis after [the selector](05_selection), and gives its
# headline: {paper}`table7.ann.pearson.accuracy` for the ANN with Pearson's selection. You will learn what PCA does
# and needs, and compare all 33 models.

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
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, PearsonSelector, split_flows
from ids_lib.page import Run, colours, say, show_figure
from ids_lib.studies.selection import (
    five_selectors,
    pipeline,
    three_networks,
    without_added_step,
)

# %%
run = Run("selection", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)
networks = run.configure(three_networks())
selectors = run.configure(five_selectors())

# %% [markdown]
# ## What PCA does
#
# Flow features repeat each other: a flow with more packets also has more bytes. PCA centres the $N$ training rows $X$
# and takes their covariance matrix,
#
# $$C_{ij} = \frac{1}{N-1} \sum_{q=1}^{N} X_{qi} X_{qj}.$$
#
# Its eigenvectors are new, uncorrelated axes, the *components*, and the first few hold most of the variance. PCA
# never looks at the label, so what it drops may be what marks a rare attack.
#
# The paper reports how much variance ten components hold. That tells us whether it standardised first.

# %%
before = {"All, raw": [], "All": [StandardScaler()]}
before |= {method: [selector, StandardScaler()] for method, selector in selectors.items()}
projections = {
    name: make_pipeline(FlowEncoder(), *steps, PCA(), DummyClassifier())
    for name, steps in before.items()
}
fitted = run.fit(projections, splits)

# %% [markdown]
# The paper does not say which rows its PCA saw, so as a control we fit two projections on all rows too.


# %%
def cumulative(fit):
    return np.pad(fit.model[-2].explained_variance_ratio_, (0, 10))[:10].cumsum()


every_row = [splits[0].but(train=np.arange(len(flows.labels)))]
control = run.fit({name: projections[name] for name in ("All", "Pearson")}, every_row)
in_ten = run.record(
    "variance",
    {"training rows": fitted, "all rows": control},
    lambda fit: {"variance": cumulative(fit)[-1]},
    names=["arm", "variant"],
)
run.show(in_ten, ["variance"], "Ten components.", across="arm", variant="Features")

# %% tags=["hide-input"]
curves = {name: np.mean([*map(cumulative, fits)], axis=0) for name, fits in fitted.items()}
curves = 100 * pd.DataFrame(curves, range(1, 11))
figure, ax = plt.subplots()
sns.lineplot(curves, markers=True, palette=colours(curves.columns), ax=ax)
quoted = [run.paper.numbers[f"variance-{name}"].paper for name in ("all", "selected")]
ax.scatter([10.25, 10.25], quoted, color="black", marker="<", label="Paper")
ax.set(xlabel="Components", ylabel="Cumulative variance (%)", xticks=curves.index)
ax.legend(title="Features", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    'Means of the seeds, with the two values of the paper\'s text. All but "All, raw" are standardised.',
    alt="Curves of cumulative variance for all features and for each selection, with the paper's two values.",
    mirrors="Figure 5",
)

# %% [markdown]
# On raw features the few widest columns are nearly all the variance. Standardised, ten components hold
# {ours}`variance-all|1`, and the paper has {paper}`variance-all`. So **this experiment seems to add scaling as well as
# PCA**, and a gain may come from either.
#
# After selection the paper has {paper}`variance-selected`, without naming the selector; Pearson's gives
# {ours}`variance-selected|1`. A higher curve is no sign of a better model: ten components cover the whole of CFS's
# five.
#
# ## The 15 models
#
# The paper does not say how many components it kept. We keep enough for 99% of the variance. As before, TabNet
# predicts as the paper's library does, and [our added step](05_selection) is the control.

# %%
models = {
    (name, method): make_pipeline(
        FlowEncoder(), selector, StandardScaler(), PCA(run.settings.variance_kept), network
    )
    for name, network in networks.items()
    for method, selector in selectors.items()
}
results = run.fit(models, splits)
tabnets = {("TabNet", method): results["TabNet", method] for method in selectors}
with_pca = run.record("table7", without_added_step(results), arm="PCA")
mended = run.record("table7", tabnets, arm="PCA, added step")

# %% [markdown]
# ```{claims} table7
# ```
#
# The headline holds: {ours}`table7/accuracy/ANN/Pearson` against {paper}`table7.ann.pearson.accuracy`. So does every
# other accuracy of the ANN and the DNN, down to the dips with CFS and with information gain. TabNet's are
# within about a point of the paper's. Here is what the paper does not report.

# %%
sizes = run.measure(results, lambda fit: {"components": fit.model[-2].n_components_})
columns = ["components", "macro_f1", "unseen_accuracy", "fit_seconds", "predict_seconds"]
extended = with_pca.assign(components=sizes["components"])
run.show(
    extended, columns, "The same models. Fit times include every step.", variant="Selector"
)

# %% [markdown]
# Does TabNet still need our added step, now that its input is standardised?

# %%
both = pd.concat([with_pca.query("model == 'TabNet'"), mended])
run.show(both, ["accuracy"], "TabNet after PCA.", across="arm", variant="Selector")

# %% [markdown]
# Much less: no fit collapses now. With CFS the step still lifts {ours}`table7/accuracy/PCA/TabNet/CFS|1`, about the
# paper's score, to {ours}`table7/accuracy/PCA, added step/CFS|1`. With CFS and GR the verdict depends on the step, so
# it stays open.
#
# ## All 33 models
#
# The 18 models of the last pages come from the cache. We draw errors, so that 99.5% and 99.7% can be told apart.

# %%
earlier = {
    (name, method): pipeline(network, selector)
    for name, network in networks.items()
    for method, selector in {"alone": None, **selectors}.items()
}
without_pca = run.measure(without_added_step(run.fit(earlier, splits)))
ours = pd.concat([without_pca, with_pca.assign(variant=with_pca["variant"] + " + PCA")])

# %% tags=["hide-input"]
alone, selected, projected = (run.paper.table(f"table{n}").reset_index() for n in (5, 6, 7))
projected["Selector"] += " + PCA"
paper = pd.concat([alone.assign(Selector="alone"), selected, projected])
paper = paper.rename(columns={"Classifier": "model", "Selector": "variant"})
paper["errors"], ours["errors"] = 1 - paper["accuracy"] / 100, 1 - ours["accuracy"]
points = pd.concat([ours.assign(arm="Ours"), paper.assign(arm="Paper")])
figure = run.plot(points, ["errors"], y="variant", hue="arm", panels="model")
for ax in figure.axes:
    ax.set_xscale("symlog", linthresh=1)
    ax.set_xlim(0, 100)
show_figure(
    figure,
    "The paper's Tables 5 to 7 and ours, unscaled where there is no PCA. The axis is logarithmic above 1%.",
    alt="For each network and each of its eleven inputs, the paper's error rate beside ours.",
    mirrors="Figure 4",
)

# %% [markdown]
# Our ANN and DNN err far less where PCA comes in, and scaling with it. The fair comparison is with the
# same network on standardised features:
#
# | Accuracy | ANN | DNN |
# |---|--:|--:|
# | Raw | {ours}`table5/accuracy/raw/ANN` | {ours}`table5/accuracy/raw/DNN` |
# | Standardised | {ours}`table5/accuracy/standardised/ANN` | {ours}`table5/accuracy/standardised/DNN` |
# | With Pearson and PCA too | {ours}`table7/accuracy/ANN/Pearson` | {ours}`table7/accuracy/DNN/Pearson` |
#
# Scaling alone makes the whole gain. What selection and PCA buy is [time](07_verdict). [A later
# chapter](../second_look/01_scaling) switches the three steps on and off independently.
#
# ```{claims} ann-pearson-pca-best pca-gain-ann scaling-is-enough tree-beats-networks
# ```
#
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
# Little, for this tree on this sample: its first few components already part the classes.

# %%
tree = DecisionTreeClassifier(max_depth=20)
trees = {f"{v:.0%}": pipeline(tree, scale=True, variance_kept=v) for v in (0.5, 0.9, 0.99)}
small = split_flows(flows.sample(4000), 0)
sweep = run.measure(run.fit(trees, [small]))
run.show(sweep, ["accuracy", "macro_f1"], "A tree on a sample, seed 0.", model="Variance")

# %% [markdown]
# ```{check} The accuracy with 50%, on flows.sample(4000) split with seed 0, from 0 to 1
# :within: 0.01
# sweep["accuracy"].iloc[0]
# ```
#
# ```{solution-end}
# ```
#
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
# No. Random choices rise too, simply by having fewer columns. Pearson's rises further, which shows only that its
# features repeat each other.

# %%
X = StandardScaler().fit_transform(FlowEncoder().fit_transform(small.X_train))
pearson = PearsonSelector(k=run.settings.pearson_k).fit_transform(X, small.y_train)
rng = np.random.default_rng(0)
draws = [rng.permutation(X.T)[: pearson.shape[1]].T for _ in range(20)]
held = [
    PCA().fit(each).explained_variance_ratio_[:10].sum() for each in (X, pearson, *draws)
]
say(
    f"All: {held[0]:.1%}. Pearson: {held[1]:.1%}. Random: {min(held[2:]):.1%} to {max(held[2:]):.1%}."
)

# %% [markdown]
# ```{check} The share that ten components of Pearson's features hold, on split_flows(flows.sample(4000), 0)
# float(held[1])
# ```
#
# ```{solution-end}
# ```
