# %% [markdown]
# # With feature selection
#
# The paper's Table 6 puts each of [the five selectors](02_selectors) in front of each network. Against [its
# baseline](04_alone) the ANN hardly changes, TabNet mostly gains, and the DNN leaps from 10% to about 99%. You will
# rerun those 15 models under two readings, and separate the effect of selection from that of scaling.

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
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder, InfoGainSelector, split_flows
from ids_lib.page import Run, show_figure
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
# ## First reading: raw features
#
# The paper mentions no scaling, so at first we add none. Our TabNet ends with a step that the paper's library lacks,
# explained below. The table scores it without that step, and the control with it.

# %%
as_written = {
    (name, method): make_pipeline(FlowEncoder(), selector, network)
    for name, network in networks.items()
    for method, selector in selectors.items()
}
results = run.fit(as_written, splits)
tabnets = {("TabNet", method): results["TabNet", method] for method in selectors}
raw = run.record("table6", without_added_step(results), arm="raw")
mended = run.record("table6", tabnets, arm="added step")
columns = ["macro_f1", "unseen_accuracy", "fit_seconds", "predict_seconds"]
run.show(raw, columns, "Raw features: what the paper does not report.", variant="Selector")

# %% [markdown]
# ```{claims} table6
# ```
#
# The DNN does not leap. With CFS it scores {ours}`table6/accuracy/raw/DNN/CFS|1`, as a constant answer does. The ANN
# matches the paper with IG and SU, beats it with GR, and swings with the seed otherwise. TabNet collapses with CFS, far
# below the paper's, and for one seed each with GR and SU.
#
# ## Second reading: standardised features
#
# The paper's DNN [may have had standardised input](04b_the_dnn), so we judge the same table again with a scaler after
# the selector. TabNet normalises its own input, so its second reading is the one with our added step.

# %%
with_scaler = {
    (name, method): make_pipeline(FlowEncoder(), selector, StandardScaler(), network)
    for name, network in networks.items()
    for method, selector in selectors.items()
    if name != "TabNet"
}
scaled = run.record("table6", run.fit(with_scaler, splits), arm="standardised")
run.show(scaled, columns, "Standardised features: the same measures.", variant="Selector")

# %% [markdown]
# ```{claims} table6-standardised
# ```
#
# Now the DNN's rows come back, even the dip with information gain: {ours}`table6/accuracy/standardised/DNN/IG|1`
# against {paper}`table6.dnn.ig.accuracy`. The ANN's rows do not.

# %% tags=["hide-input"]
printed = run.paper.table("table6").rename_axis(["model", "variant"]) / 100
points = pd.concat([printed.reset_index().assign(arm="Paper"), raw, scaled, mended])
show_figure(
    run.plot(points, ["accuracy"], y="variant", hue="arm", panels="model"),
    "The paper's Table 6, and our readings. Whiskers span the seeds. Each panel has its own scale.",
    alt="For each network and selector, the paper's accuracy beside ours on raw and standardised features.",
)

# %% [markdown]
# Neither reading fits both the ANN and the DNN, so their inputs may have differed. Our totals count the ANN and TabNet
# under the first, and the DNN under the second.
#
# With standardised input, selection adds no accuracy. The ANN scores {ours}`table5/accuracy/standardised/ANN` with
# [all features](04_alone), and {ours}`table6/accuracy/standardised/ANN/Pearson` with Pearson's.
#
# ## Why TabNet's scores can jump
#
# TabNet trains on each batch's own mean and variance, and predicts with running averages of them. The averages lag
# behind the weights, and come from ghost batches that were each normalised in their own way. Our classifier therefore
# ends by estimating the statistics again, on one large batch, with the weights frozen. `pytorch-tabnet` has no such
# step.

# %%
both = pd.concat([raw.query("model == 'TabNet'"), mended])
caption = "The same weights with the last epoch's statistics (raw), and with new ones."
run.show(both, ["accuracy", "precision"], caption, across="arm", variant="Selector")

# %% [markdown]
# With CFS the statistics decide: the same weights score {ours}`table6/accuracy/raw/TabNet/CFS|1` with the last
# epoch's, and {ours}`table6/accuracy/added step/CFS|1` with new ones. So CFS's five features are enough for TabNet, and
# the paper's fall to {paper}`table6.tabnet.cfs.accuracy` may be the same accident.
#
# That is no proof, for our TabNet is a rewrite. [Our benchmark](../manual/speed) runs `pytorch-tabnet` on all the
# features only. It swings by a few points between epochs; none of five runs collapsed, though one on an older
# processor did. How far ours falls depends on the processor too.
#
# ```{claims} selection-rescues-dnn cfs-hurts-tabnet selection-helps-tabnet statistics-sink-tabnet
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: selection-selection-few
#
# On 4,000 flows, give a decision tree the top 1, 2, 5, 10 and 30 features by information gain. Its score levels off.
# Does that show that the other features add nothing?
# ```

# %% [markdown]
# ```{solution-start} selection-selection-few
# :class: dropdown
# ```
#
# No. Thirty do no better than ten, but a ranking scores each feature alone, so it can add copies of what it has and
# miss what it lacks. Even the top 45 cost the standardised ANN accuracy:
# {ours}`table6/accuracy/standardised/ANN/IG|1`, against {ours}`table5/accuracy/standardised/ANN|1` with all. Always
# compare with all the features.

# %%
tree = DecisionTreeClassifier(max_depth=20)
trees = {k: pipeline(tree, InfoGainSelector(k=k)) for k in (1, 2, 5, 10, 30)}
sweep = run.measure(run.fit(trees, [split_flows(flows.sample(4000), 0)]))
run.show(sweep, ["accuracy", "macro_f1"], "A tree on a sample, seed 0.", model="Features")

# %% [markdown]
# ```{check} The macro F1 with one feature, on split_flows(flows.sample(4000), 0), from 0 to 1
# :within: 0.02
# sweep["macro_f1"].iloc[0]
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: selection-selection-widest
#
# Does selection help the unscaled ANN by dropping the widest features? Find the largest standard deviation among
# the features that each selector keeps, and set it beside the ANN's accuracy.
# ```

# %% [markdown]
# ```{solution-start} selection-selection-widest
# :class: dropdown
# ```
#
# No. GR, IG and SU keep the widest features, and give the best unscaled ANNs.


# %%
def widest(fit):
    kept = fit.model[:-1].transform(fit.split.X_train).astype(float)
    return {"widest": kept.std(axis=0).max(), "accuracy": fit.scores()["accuracy"]}


spreads = run.measure({method: results["ANN", method] for method in selectors}, widest)
run.show(spreads, ["widest", "accuracy"], "The unscaled ANN.", model="Selector")

# %% [markdown]
# ```{check} The largest standard deviation among CFS's features, on the first split's training rows
# float(widest(results["ANN", "CFS"][0])["widest"])
# ```
#
# ```{solution-end}
# ```
