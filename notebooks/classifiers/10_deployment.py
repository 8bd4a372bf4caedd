# %% [markdown]
# # Deployment, and the verdict
#
# This page gives the verdict on the whole study, and then tests the paper's advice on deployment. You need
# [the multi-class results](06_multiclass) and [the important features](08_importance).
#
# ## The five main claims
#
# We ran on a stand-in for the paper's data, a sample of CIC-IDS2017's office traffic, with five seeds. We tested each
# statement again on [RT-IoT2022](../datasets/rt-iot2022), which is IoT traffic. A claim that fails on both may still be
# right about ACI-IoT-2023.
#
# | The paper's claim | CIC-IDS2017 | RT-IoT2022 |
# |---|---|---|
# | 1. All five do well | {verdict}`all-models-strong` | {verdict}`all-models-strong.rt-iot2022` |
# | 2. The tree names attacks best | {verdict}`tree-best-multiclass` | {verdict}`tree-best-multiclass.rt-iot2022` |
# | 3. XGBoost has the highest AUC | {verdict}`xgboost-best-auc` | {verdict}`xgboost-best-auc.rt-iot2022` |
# | 4. Three header features lead | {verdict}`header-features-lead` | {verdict}`header-features-lead.rt-iot2022` |
# | 5. Rarity explains the miss | {verdict}`rarity-explains-failure` | {verdict}`rarity-explains-failure.rt-iot2022` |
#
# 1. **That ordinary models detect and name attacks very well holds.** The [lowest accuracy](06_multiclass) of five
#    models on two tasks is {ours}`all-models-strong`, where the paper has {paper}`table3.1d-cnn.accuracy`.
# 2. **That a single tree names attacks best does not hold on RT-IoT2022, and stays open on the stand-in.** On the
#    stand-in, [XGBoost leads](06_multiclass) with every seed, {ours}`multiclass/f1/XGBoost` against
#    {ours}`multiclass/f1/Decision tree` in F1, but the lead varies too much to be sure. In the authors' results the
#    tree leads by [17 flows](08b_own_data), in one split.
# 3. **Whether XGBoost has the highest AUC stays open.** It and the forest are all but perfect, and [the seed
#    decides](05_roc).
# 4. **That three header features do most of a forest's work does not hold on our data.** The paper's
#    {paper}`importance-three` [appears to be a tree's](08_importance). On [250 flows of its own data](08b_own_data), a
#    tree gives them {ours}`own-importance/three/Decision tree/As the authors` and a forest
#    {ours}`own-importance/three/Random forest/As the authors`. One, the source port, seems to identify the scanner. On
#    the stand-in the forest gives them {ours}`importance-three|1`.
# 5. **That rarity is why one attack is missed does not hold on our data.** The paper's tree finds
#    {paper}`table4.udp-flood.recall` of UDP Flood, but attacks [made as rare](07_per_class) keep a median recall of
#    {ours}`rarity-explains-failure`. The labels may be the cause: of [20 real flows](08b_own_data) called UDP Flood,
#    {ours}`own-kinds/rows/UDP Flood/The first three` look like ordinary traffic.
#
# ## The advice
#
# Section 4.5 makes three recommendations: detect in two stages, inspect headers only, and retrain on the device.
# We build the first two, and time the third.

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split and one start for the models
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
split = "random"  # or "time", "host", "file" or a column's name

# %% tags=["imports"]
import pickle
from copy import deepcopy

import matplotlib.pyplot as plt
import pandas as pd

from ids_lib import TwoStageClassifier
from ids_lib.page import Run, draw_diagram, say, show_figure, show_table
from ids_lib.studies.classifiers import (
    header_features,
    pipelines,
    prepare,
    scaled,
    split_both_ways,
    thin,
)

# %%
run = Run("classifiers", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
flows = prepare(
    flows, run.class_rows, run.settings.min_class_rows, run.settings.sample_rows
)
binary, multiclass = split_both_ways(run, flows, by=split)
say(" ".join(flows.notes))

# %% [markdown]
# ### Two stages
#
# XGBoost had the paper's best AUC and the tree its best multi-class F1. So the paper proposes that XGBoost
# raise the alarm, and the tree name the attack.

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 1.7))
path = ["Flow", "XGBoost:\nattack or not?", "Tree:\nwhich attack?", "The attack's\nname"]
boxes = {text: (place, 1) for place, text in enumerate(path)} | {"Normal": (2, 0)}
draw_diagram(boxes, [path, [path[1], "Normal"]], ax)
show_figure(
    figure,
    "The two-stage detector.",
    alt="A flow goes to XGBoost, which either calls it normal or passes it to a tree that names the attack.",
)

# %% [markdown]
# The paper does not say what the second stage is trained on. We give it attacks only, so it cannot overrule an alarm.
# An attack counts as right only if it raises the alarm and gets its own name. Later chapters get this pipeline from
# `two_stages()`.

# %%
models = run.configure(pipelines())
stages = run.configure(
    TwoStageClassifier(models["XGBoost"][-1], models["Decision tree"][-1])
)
models["Two stages"] = scaled(stages)
results = run.fit(models, multiclass)
run.record("two-stages", results["Two stages"], model="Two stages")
run.show(run.measure(results), ["accuracy", "macro_f1"], "Naming the class.")

# %% [markdown]
# Two stages score {ours}`two-stages/accuracy`, against the tree's {ours}`multiclass/accuracy/Decision tree`, and
# the seed decides which is ahead. An operator cares first about the alarms, so we count any answer but Normal as
# one.


# %%
def alarm_errors(fit):
    attack = fit.split.y_test != "Normal"
    alarm = pd.Series(fit.predicted != "Normal", attack.index)
    return {"fpr": alarm[~attack].mean(), "fnr": (~alarm[attack]).mean()}


alarms = run.record("alarms", results, alarm_errors)
run.show(alarms, ["fpr", "fnr"], "The multi-class models as detectors.")

# %% [markdown]
# The mean FPR falls from the tree's {ours}`alarms/fpr/Decision tree` to {ours}`alarms/fpr/Two stages`, though only on
# RT-IoT2022 is the fall steady enough to be sure of. Multi-class XGBoost alone has {ours}`alarms/fpr/XGBoost` here.
# Against it, two stages offer a smaller model, and one threshold with which to trade misses against false alarms.
#
# ### Three header features
#
# The paper reasons that, since three header features hold most of the importance, a detector need not read
# the contents of packets. We try a stronger reading, and train the tree on those three alone, and on its own top three.


# %%
def only(one, columns):
    return one.but(features=one.features[list(columns)])


def ranked(fit):
    gini = pd.Series(fit.importances, fit.split.features.columns)
    return gini.sort_values(ascending=False, kind="stable").index


trees, header = results["Decision tree"], header_features(flows)
choices = {"All": multiclass}
choices["The tree's top three"] = [only(fit.split, ranked(fit)[:3]) for fit in trees]

# %%
if len(header) == 3:
    choices["Three header features"] = [only(each, header.values()) for each in multiclass]
else:
    say("These flows lack one or more of the paper's three features.")
fits = run.fit(dict.fromkeys(choices, models["Decision tree"]), choices)
few = run.record("few-features", fits, names=["variant"])
shown = ["accuracy", "macro_f1", "unseen_accuracy"]
run.show(few, shown, "The multi-class tree on few features.", variant="Features")

# %% [markdown]
# The paper's three go a long way, though not all of it: {ours}`few-features/accuracy/Three header features`, against
# {ours}`few-features/accuracy/All` with every feature. The tree's own top three reach only
# {ours}`few-features/accuracy/The tree's top three`. That gap comes from rows with a twin, which only a port can tell
# apart: on unseen rows the two trios are about level.
#
# The paper's wider point stands: flow features are counts, sizes and times, so none needs the contents of a packet.
#
# ### Size and speed
#
# We measure each multi-class pipeline's size on disk, and its time for a flow in one large batch.


# %%
def costs(fit):
    seconds = fit.scores()["predict_seconds"] / len(fit.predicted)
    return {"megabytes": len(pickle.dumps(fit.model)) / 1e6, "microseconds": 1e6 * seconds}


priced = run.record("costs", results, costs)
priced["fit_seconds"] = run.measure(results)["fit_seconds"]
shown = ["megabytes", "microseconds", "fit_seconds"]
run.show(priced, shown, "Costs on one thread. A fit includes encoding and scaling.")

# %% [markdown]
# The paper is right that detection can be light. The tree takes {ours}`costs/megabytes/Decision tree` and
# {ours}`costs/microseconds/Decision tree` a flow, and refits in {ours}`retraining-under-a-minute|1`. KNN takes
# {ours}`costs/megabytes/KNN|0`, since its training rows are the model.
#
# These are best cases. They leave out turning packets into flows, and a flow that arrives alone costs far more
# than its share of a batch. [On the edge](../second_look/08_edge) measures that.
#
# ```{claims} two-stages-better three-features-suffice accurate-and-efficient
# ```
#
# ## Among related work
#
# We quote the paper's Table 5 in brief, and have not checked the works that it cites. *Closed set* means that every
# attack in the test was also in training; [unseen attacks](../second_look/06_unseen) drops that assumption.
#
# ```{claims} table5
# ```
#
# ## All the claims
#
# ```{scoreboard} classifiers
# ```
#
# ### Where the paper disagrees with itself
#
# None of these overturns its main result, and we could trace several only because the authors' code is
# public.
#
# - [Error rates](04_binary) are printed as shares of all test rows. By the paper's own definition, the tree's FPR is
#   nearly four times as high.
# - [Table 2's scores](04_binary) are called weighted, but are the attack class's.
# - [XGBoost](04_binary) is called four times as fast as the tree. Table 2 makes it twice as fast.
# - [KNN](08b_own_data) is said to need an FPR of {paper}`knn-fpr-at-99` to find 99% of attacks. The authors' results
#   have 0.0027.
# - [Addresses](02_preprocessing) are said to be removed, but `Dst IP` is in the top ten.
# - [The features](02_preprocessing) number about 50 in Table 5, and {paper}`features` in section 2.1.
# - [Figure 15](08_importance) is said to show the forest. The repository has those values for the tree.
# - [The dense layers](03_models) are said to hold most of the CNN's parameters. They hold
#   {ours}`dense-layers-hold-most|0`.
# - [The setting](01_dataset) is transportation, but no vehicle traffic is shown in the dataset.
#
# ### Our assumptions
#
# We fill missing values after the split, draw our own splits, and time one thread. The other choices are
# below: change one, and the claims that depend on it show as not tested.
#
# ```{assumptions}
# ```
#
# All these scores come from a random split of one capture. [The second look](../second_look/index) asks how much of
# them is left on other hosts, other networks and realistic rates of attack.
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-deployment-threshold
#
# Set the first stage's threshold to 0.1 and to 0.9, without refitting. What happens to the two kinds of
# error?
# ```

# %% [markdown]
# ```{solution-start} classifiers-deployment-threshold
# :class: dropdown
# ```
#
# At 0.1 there are fewer misses and more false alarms, and at 0.9 the reverse, since a higher threshold can only
# remove alarms. To choose a threshold for real, use validation rows, as here.

# %%
pipeline, first = deepcopy(results["Two stages"][0].model), multiclass[0]
attack, trade = first.y_val != "Normal", {}
for threshold in 0.1, 0.5, 0.9:
    pipeline.set_params(twostageclassifier__threshold=threshold)
    alarm = pipeline.predict(first.X_val) != "Normal"
    trade[threshold] = [(alarm & ~attack).sum(), (~alarm & attack).sum()]
table = pd.DataFrame(trade, ["False alarms", "Missed attacks"]).T.rename_axis("Threshold")
show_table(table, f"Errors on the validation rows (seed {first.seed}).")

# %% [markdown]
# ```{check} The errors of both kinds on the first seed's validation rows, at a threshold of 0.9
# int(sum(trade[0.9]))
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-deployment-how-many
#
# If not three features, how many? Give a tree its top 1, 3, 5 and 10, on a few thousand rows.
# ```

# %% [markdown]
# ```{solution-start} classifiers-deployment-how-many
# :class: dropdown
# ```
#
# Ten: on these rows they do as well as all the features, and five fall far short. We rank on the training rows
# and score on the validation rows, since the count is a setting that we are choosing.

# %%
small, best = thin(first, 3000), ranked(trees[0])
small = small.but(test=small.validation)
tops = {len(best[:count]): [only(small, best[:count])] for count in (1, 3, 5, 10, None)}
growing = run.measure(run.fit(dict.fromkeys(tops, models["Decision tree"]), tops))
run.show(growing, ["accuracy", "macro_f1"], "A tree, with one seed.", model="Features")

# %% [markdown]
# ```{check} The validation accuracy with one feature, trained on thin(multiclass[0], 3000), from 0 to 1
# :within: 0.02
# growing["accuracy"].iloc[0]
# ```
#
# ```{solution-end}
# ```
