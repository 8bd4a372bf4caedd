# %% [markdown]
# # The paper's own data
#
# A stand-in cannot say why three features lead in ACI-IoT-2023, or why its UDP floods are missed. Two small sources
# give clues: the results that its authors published, and 255 of its real flows.
#
# You will check the paper against the first, and put both questions to the second. You need [class by
# class](07_per_class) and [the important features](08_importance).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one start for the models, and one set of resamples

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import resample
from sklearn.utils.class_weight import compute_sample_weight

from ids_lib import FlowEncoder, per_class, wilson_interval
from ids_lib.page import Run, draw_confusion, say, show_figure, show_table
from ids_lib.studies.classifiers import choose_features, own_flows, pipelines

# %% [markdown]
# ## The authors' results file
#
# **This section is a check, not a rerun: every figure in it is the authors'.** What we take to be their repository has
# a [results
# file](https://github.com/connorgladish/IoTResearch/blob/c72fb8c3d5d058cc990ef877e4fd89c9be1d17c0/Results/aci_comprehensive_results_with_knn.json)
# for the four classical models. We keep its figures in `paper.toml`, and work out Tables 2 to 4 from them.

# %%
run = Run("classifiers", profile, seeds)
matrix, binary = run.paper.table("authors-matrix"), run.paper.table("authors-binary")
binary = binary.eval("""
    accuracy = 100 * (tp + tn) / (tp + tn + fp + fn)
    precision = 100 * tp / (tp + fp)
    recall = 100 * tp / (tp + fn)
    f1 = 200 * tp / (2 * tp + fp + fn)
""")
classes = per_class(matrix)
in_file = {
    "table2": binary.round(2).assign(auc=binary["auc"].round(4)),
    "table3": run.paper.table("authors-multiclass").round(2),
    "table4": (100 * classes).round(2).assign(test_rows=classes["rows"]),
}

# %%
cells = {}
for name, found in in_file.items():
    both = {"Paper": run.paper.table(name).stack(), "File": found.stack()}
    cells[run.paper.tables[name].source] = pd.DataFrame(both).dropna()
cells = pd.concat(cells, names=["Table", "Row", "Measure"])
unlike = cells[~np.isclose(cells["Paper"], cells["File"], rtol=0)]
say(f"{len(cells) - len(unlike)} of {len(cells)} cells agree to the printed digit.")
show_table(unlike, "The cells in which the paper and its authors' file differ.")

# %% [markdown]
# The tables are a faithful copy, but for three training times and XGBoost's last digit in Table 3. The file also has
# the tree's confusion matrix.

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 5))
draw_confusion(matrix.rename_axis(index="Actual", columns="Predicted"), ax)
show_figure(
    figure,
    "The authors' own tree on their 75,000 test flows, from their results file.",
    alt="A confusion matrix of eleven classes. Most UDP floods fall in the Benign column.",
)

# %%
errors = matrix.sum(axis=None) - np.trace(matrix)
scans = matrix.loc["Port Scan", "Vulnerability Scan"]
scans += matrix.loc["Vulnerability Scan", "Port Scan"]
accuracy = run.paper.table("authors-multiclass")["accuracy"] / 100
lead = (accuracy["Decision tree"] - accuracy["XGBoost"]) * matrix.sum(axis=None)
knn_fpr = run.paper.table("authors-knn-roc").query("tpr >= 0.99")["fpr"].min()
say(f"The tree makes {errors} errors, {scans} of them between the two scans.")
say(
    f"It leads XGBoost by {lead:.0f} flows, and has a macro F1 of {classes['f1'].mean():.1%}."
)
say(f"KNN finds 99% of attacks at an FPR of {knn_fpr:.4f}.")

# %% [markdown]
# The paper is right that the tree confuses Port Scan with Vulnerability Scan. But its headline, that the tree beats
# XGBoost, rests on 17 of 75,000 flows in one split. KNN needs under a fifth of the FPR of {paper}`knn-fpr-at-99` that
# the paper gives. And all 34 missed UDP floods, of 48, were called Benign.
#
# ## What is a "UDP Flood"?
#
# `own_flows` gives the release if you have it. The published run has only an **excerpt**, drawn at random for
# [another project](https://github.com/PolyLiYJ/IDS_AGENT): 50 benign flows, 20 of each of the paper's attacks and 5 of
# the class that it removes. That is too few for a score, but enough to see what a class holds.

# %%
flows = own_flows(run)
if not flows:
    say(
        "The rest of this page needs flows of ACI-IoT-2023, and the data folder has none. "
        "`ids-book data get aci-iot-2023-excerpt` fetches the excerpt."
    )

# %% [markdown]
# We sort the flows by protocol, port and destination, into kinds chosen after seeing them.

# %%
ORDINARY = ["TCP", "DNS", "Broadcast or multicast"]
TO_MANY = r"255\.255\.255\.255|2(2[4-9]|3\d)\..*"


def kinds_of(flows):
    protocol, port = flows.features["Protocol"], flows.features["Dst Port"]
    to_many = flows.set_aside["Dst IP"].astype(str).str.fullmatch(TO_MANY)
    tests = [protocol == 6, port == 53, to_many, (protocol == 17) & (port == 0)]
    return pd.Series(np.select(tests, [*ORDINARY, "UDP to port 0"], "Other"))


# %%
def count_kinds(flows):
    kinds, found = kinds_of(flows), {}
    groups = {kind: [kind] for kind in [*ORDINARY, "UDP to port 0", "Other"]}
    for label in "UDP Flood", "Benign":
        own = kinds[flows.labels == label]
        for name, group in (groups | {"The first three": ORDINARY}).items():
            rows = own.isin(group).sum()
            low, high = wilson_interval(rows, len(own))
            found[label, name] = {"rows": rows, "share_low": low, "share_high": high}
    return pd.DataFrame(found).T.rename_axis(["arm", "variant"])


if flows:
    counted = run.record("own-kinds", flows, count_kinds)
    caption = "Flows of each kind, with the 95% interval of their share of the label."
    columns = ["rows", "share_low", "share_high"]
    run.show(counted, columns, caption, arm="Label", variant="Kind")

# %% [markdown]
# Of the 20 flows labelled UDP Flood, {ours}`own-kinds/rows/UDP Flood/The first three` look like ordinary traffic:
# {ours}`own-kinds/rows/UDP Flood/DNS` are DNS queries, {ours}`own-kinds/rows/UDP Flood/Broadcast or multicast` are
# broadcasts, and {ours}`own-kinds/rows/UDP Flood/TCP` are not even UDP. In the whole class, such flows could be
# anywhere from {ours}`own-kinds/share_low/UDP Flood/The first three` to
# {ours}`own-kinds/share_high/UDP Flood/The first three`. Only {ours}`own-kinds/rows/UDP Flood/UDP to port 0`, a
# quarter, are of a kind that no benign flow here shares, and the paper's tree finds about as many:
# {paper}`table4.udp-flood.recall`.
#
# That is what we would see if all traffic during the flood had been given its label. It fits the failure better than
# rarity does, and over-sampling would not mend it. Twenty flows cannot prove it.
#
# ## The three features
#
# We fit the paper's tree and forest. The excerpt's classes are nearly equal, so we weight each flow to restore the
# shares of Table 1. From the full release we would take `own_class_rows` flows a class.

# %%
THREE = ["RST Flag Count", "Fwd Header Length", "Src Port"]
table1 = run.paper.table("table1")["rows"]


def importance(model, X, y, class_rows):
    weights = compute_sample_weight("balanced", y) * y.map(class_rows)
    gini = pd.Series(model.fit(X, y, sample_weight=weights).feature_importances_, X.columns)
    top = gini.nlargest(3)
    found = {"three": gini[THREE].sum(), "top_three": top.sum()}
    return found | {"papers_in_top_three": top.index.isin(THREE).sum()}


# %% [markdown]
# We use the authors' 78 columns, and two controls: equal classes, and no addresses.

# %%
if flows:
    labels = flows.labels[flows.labels.isin(table1.index)].sample(frac=1, random_state=0)
    y = labels.groupby(labels).head(run.settings.own_class_rows).sort_index()
    X, text = (
        FlowEncoder().fit_transform(choose_features(flows, name).loc[y.index])
        for name in ("repository", "text")
    )
    readings = {
        "As the authors": (X, y, table1 / table1.mean()),
        "Equal classes": (X, y, dict.fromkeys(table1.index, 1)),
        "No addresses": (text, y, table1 / table1.mean()),
    }

# %%
models, found = run.configure(pipelines()), []
if flows:
    for name in "Decision tree", "Random forest":
        for reading, data in readings.items():
            for seed in run.seeds:
                model = clone(models[name][-1]).set_params(random_state=seed)
                row = {"model": name, "variant": reading, "seed": seed}
                found.append(row | importance(model, *data))
    shares = run.record("own-importance", pd.DataFrame(found))
    columns = ["three", "top_three", "papers_in_top_three"]
    run.show(shares, columns, f"Gini importance on {len(y):,} flows.", variant="Reading")

# %% [markdown]
# **The paper's figure is close to a tree's on this data.** Its three features hold
# {ours}`own-importance/three/Decision tree/As the authors` of the tree's importance, against the paper's
# {paper}`importance-three`, and only {ours}`own-importance/three/Random forest/As the authors` of the forest's. Much of
# it is owed to the large classes: with equal classes the tree gives them
# {ours}`own-importance/three/Decision tree/Equal classes`.
#
# The seed alone moves the share from {ours}`own-importance/three/Decision tree/As the authors|min` to
# {ours}`own-importance/three/Decision tree/As the authors|max`. On so few flows several columns can make the same cut,
# and the seed picks the one that gets the credit.
#
# How much is the luck of the sample? We draw the flows again with replacement, class by class, and refit the tree.

# %%
tree, spread = clone(models["Decision tree"][-1]), {}
if flows:
    for seed in run.seeds:
        random, draws = np.random.RandomState(seed), []
        for _ in range(40 if run.quick else 200):
            drawn = resample(X, y, stratify=y, random_state=random)
            tree.set_params(random_state=random)
            draws.append(importance(tree, *drawn, table1 / table1.mean()))
        draws = pd.DataFrame(draws)
        low, high = draws["three"].quantile([0.025, 0.975])
        spread[seed] = [low, high, (draws["papers_in_top_three"] == 3).mean()]
    columns = ["share_low", "share_high", "same_three"]
    spread = pd.DataFrame(spread, columns).T.reset_index(names="seed")
    resampled = run.record("own-resamples", spread, model="Decision tree")
    run.show(resampled, columns, "The share of the paper's three, over resampled flows.")

# %% [markdown]
# In 95% of the draws the share lies between {ours}`own-resamples/share_low` and {ours}`own-resamples/share_high`, which
# holds the paper's figure. But exactly those three lead in only {ours}`own-resamples/same_three` of the resamples.
#
# Why would a source port matter? We count how many flows of each class share its commonest one.


# %%
def one_port(flows):
    ports = flows.features["Src Port"].groupby(flows.labels).value_counts(normalize=True)
    return ports.groupby(level=0).max().reindex(table1.index).to_frame("one_port")


if flows:
    fixed = run.record("own-ports", flows, one_port)
    run.show(fixed, ["one_port"], "Source ports, largest class first.", variant="Class")

# %% [markdown]
# {ours}`own-ports/one_port/Port Scan` of the port scans come from one source port, and so do
# {ours}`own-ports/one_port/OS Scan` of the OS scans and {ours}`own-ports/one_port/Ping Sweep` of the ping sweeps, which
# are TCP here. Such a port seems to name one run of the scanner, not scanning. (ICMP floods have no ports.) The second
# look [follows up such labels](../second_look/03c_labels).
#
# ```{claims} own-tree-leans-on-three own-floods-look-ordinary
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-own-data-merge
#
# Suppose that the two scans were one class, and that the missed UDP floods really were benign. How many of the
# authors' tree's errors would be left?
# ```

# %% [markdown]
# ```{solution-start} classifiers-own-data-merge
# :class: dropdown
# ```
#
# About a third. Two questions about labels account for the rest.

# %%
int(errors - scans - matrix.loc["UDP Flood", "Benign"])

# %% [markdown]
# ```{check} The errors that are left
# _
# ```
#
# ```{solution-end}
# ```
