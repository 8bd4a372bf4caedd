# %% [markdown]
# # Deployment, and the verdict
#
# Section 4.5 of the paper makes three recommendations: detect in two stages, inspect headers only, and
# retrain on the device. It infers them from its tables, and leaves building them to future work.
#
# On this page you will build the first two, measure what each model costs, and see the verdict on the whole
# study. You need [the multi-class results](06_multiclass) and [the important features](08_importance).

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
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import FlowEncoder, TwoStageClassifier
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    draw_diagram,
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

# %% [markdown]
# ## Two stages
#
# XGBoost had the paper's best AUC and the tree its best multi-class F1. So the paper proposes that XGBoost
# raise the alarm, and the tree name the attack.

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 1.7))
boxes = {
    "Flow": (0, 1),
    "XGBoost:\nattack or not?": (1, 1),
    "Tree:\nwhich attack?": (2, 1),
    "The attack's\nname": (3, 1),
    "Normal": (2, 0),
}
names = list(boxes)
draw_diagram(boxes, [names[:4], [names[1], "Normal"]], ax)
show_figure(
    figure,
    "The two-stage detector.",
    alt="A flow goes to XGBoost, which either calls it normal or passes it to a tree that names the attack.",
)

# %% [markdown]
# The paper does not say what the second stage is trained on. We give it attacks only, so it cannot overrule
# an alarm. `TwoStageClassifier` fits XGBoost on all the training rows, labelled attack or not, and the tree on
# the attacks among them. We score it from end to end: an attack counts as right only if it raises the alarm and
# gets its own name.

# %%
classifiers = five_classifiers(run.epochs(cnn_epochs))
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}

two_stages = TwoStageClassifier(classifiers["XGBoost"], classifiers["Decision tree"])
models["Two stages"] = make_pipeline(FlowEncoder(), StandardScaler(), two_stages)
results = run.fit(models, multiclass)
scores = in_percent(results.scores())
fitted = [result for each_seed in results.values() for result in each_seed]


# %% tags=["hide-input"]
def alarm_errors(result):
    attack, alarm = result.split.y_test.to_numpy() != "Normal", result.predicted != "Normal"
    return {"fpr": 100 * alarm[~attack].mean(), "fnr": 100 * (~alarm[attack]).mean()}


scores = scores.join(pd.DataFrame(map(alarm_errors, fitted), scores.index))
show_table(
    over_seeds(
        scores.loc[["Two stages", "Decision tree", "XGBoost"]],
        ["accuracy", "fpr", "fnr", *BESIDE_THE_PAPER],
    ),
    "Two stages against one multi-class model, in per cent. FPR and FNR count any answer but Normal as an alarm.",
)
accuracy = scores["accuracy"].unstack("Model")
gain = accuracy["Two stages"] - accuracy["Decision tree"]
say(
    f"Against the single tree, two stages change the mean accuracy by {gain.mean():+.2f} points, which is "
    f"{gain.mean() * len(multiclass[0].test) / 100:+,.0f} of {len(multiclass[0].test):,} test flows."
)

# %% [markdown]
# Errors add up along a chain: an attack that the first stage misses is never named. What two stages offer
# beyond accuracy is one threshold, with which an operator can trade misses against false alarms without
# retraining.
#
# ## Three header features
#
# The paper reasons that, since three header features hold most of the importance, a detector needs little
# else. We train the tree on those three alone. For comparison, we also give it the three that its own Gini
# importance ranks highest.


# %%
def only(result, columns):
    return result.split.but(features=result.split.features[list(columns)])


def top_three(result):
    gini = pd.Series(result.model[-1].feature_importances_, result.split.features.columns)
    return gini.nlargest(3).index


trees, header = results["Decision tree"], header_features(flows)
choices = {
    "All": multiclass,
    "The tree's top three": [only(result, top_three(result)) for result in trees],
}
if len(header) == 3:
    choices["The paper's three"] = [only(result, header.values()) for result in trees]
few = in_percent(
    run.fit(dict.fromkeys(choices, models["Decision tree"]), choices).scores("Features")
)
show_table(
    over_seeds(few, ["accuracy", *BESIDE_THE_PAPER]),
    "The multi-class tree on few features, in per cent.",
)

# %% tags=["hide-input"]
cost = few["accuracy"].unstack("Features").rsub(accuracy["Decision tree"], axis=0)
say(f"With seed {seeds[0]}, the tree's top three are {listing(top_three(trees[0]))}.")
if len(header) == 3:
    header_cost = cost["The paper's three"]
    say(
        f"Keeping only {listing(header.values())} changes the mean accuracy by {-header_cost.mean():+.2f} points."
    )
else:
    header_cost = pd.Series(dtype=float)
    say("These flows lack some of the paper's three features, so we cannot train on them.")

# %% [markdown]
# The paper's wider point does not depend on this test. Flow features are counts, sizes and times, so none of
# them needs the contents of a packet, and all survive the encryption of the payload. What three features
# would save is the work of computing the others.
#
# ## Size and speed
#
# A small device has to hold the model and keep up with the traffic. We measure each multi-class pipeline as
# it is saved to disk, and its time for a flow when it gets the test rows in one batch.

# %%
costs = pd.DataFrame(
    {
        "Size (MB)": [len(result.fit.pickled_model) / 1e6 for result in fitted],
        "Microseconds a flow": 1e6 * scores["predict_seconds"] / scores["test_rows"],
        "Fit (s)": scores["fit_seconds"],
        "Accuracy (%)": scores["accuracy"],
    }
)
show_table(
    over_seeds(costs),
    f"What each model costs on one thread, with {len(multiclass[0].train):,} training rows.",
)

# %% [markdown]
# KNN's size and time grow with its training rows, since those rows are the model. These are best cases: they
# leave out turning packets into flows, and a flow that arrives alone costs far more than its share of a
# batch. [On the edge](../second_look/08_edge) measures that.
#
# ## Among related work
#
# The paper closes by placing itself among other studies. We quote its entries in brief, and have not checked
# the works that it cites. *Closed set* means that every attack in the test was also in training; [unseen
# attacks](../second_look/06_unseen) drops that assumption.

# %% tags=["hide-input"]
show_table(
    run.paper.table("table5"),
    "As the paper describes each study, with its reference numbers.",
    mirrors="Table 5",
)

# %% [markdown]
# ## The paper's statements

# %% tags=["hide-input"]
tree = costs.loc["Decision tree"]
run.claims.statement(
    "two-stages-better",
    "4.5",
    "XGBoost followed by the tree is the design to deploy (test: more accurate than the tree alone)",
    holds=gain > 0,
    ours=f"{accuracy['Two stages'].mean():.2f}% against {accuracy['Decision tree'].mean():.2f}%",
)
run.claims.statement(
    "three-features-suffice",
    "4.5, 5",
    "The three header features are enough (test: the tree loses less than a point with them alone)",
    holds=header_cost < 1,
    ours=f"{-header_cost.mean():+.2f} points"
    if len(header_cost)
    else "no such features here",
)
run.claims.statement(
    "accurate-and-efficient",
    "Abstract, 5",
    "Detection can be accurate and light (test: a tree is 99% accurate, under 1 MB, and under 0.1 ms a flow)",
    holds=(tree["Accuracy (%)"] >= 99)
    & (tree["Size (MB)"] < 1)
    & (tree["Microseconds a flow"] < 100),
    ours="{:.2f} MB, {:.1f} µs a flow, {:.2f}%".format(
        *tree.drop(columns="Fit (s)").mean()
    ),
)
run.claims.statement(
    "retraining-under-a-minute",
    "4.5",
    "The tree retrains in under a minute (on this machine, which is no edge device)",
    holds=tree["Fit (s)"] < 60,
    ours=f"{tree['Fit (s)'].mean():.1f} s for {len(multiclass[0].train):,} rows",
)
run.claims.show()

# %% [markdown]
# ## The verdict on study 1
#
# The paper's broad result is that ordinary models do both tasks very well. Its finer claims say which model,
# which features and which design are best. Here is how each fared in this run.

# %% tags=["hide-input"]
classical = {name: models[name] for name in classifiers if name != "1D CNN"}
detecting = 100 * run.fit(classical, binary).scores()["accuracy"]
naming = accuracy[list(classical)]
role = "" if loaded.name in run.paper.datasets else ", standing in for the paper's data"
say(
    f"On {flows.title}{role}, each classical model tells attacks from normal traffic at least "
    f"{detecting.min():.2f}% of the time, and names the class at least {naming.min(axis=None):.2f}% of the time."
)


def fared(holds, yes, no):
    if holds.all():
        return f"{yes}."
    return (
        f"{yes} with only {holds.sum()} of the {len(holds)} seeds."
        if holds.any()
        else f"{no}."
    )


f1, fpr = (scores[name].unstack("Model") for name in ["f1", "fpr"])
rival = f1[list(classifiers)].drop(columns="Decision tree").mean().idxmax()
findings = [
    fared(
        f1["Decision tree"] > f1[rival],
        f"The single tree beats its strongest rival ({rival})",
        f"The single tree does not beat its strongest rival ({rival})",
    ),
    f"Their mean F1 is {f1['Decision tree'].mean():.2f}% and {f1[rival].mean():.2f}%.",
    fared(
        gain > 0,
        "Two stages are more accurate than the tree",
        "Two stages are no more accurate than the tree",
    ),
    fared(
        fpr["Two stages"] < fpr["Decision tree"],
        "They raise fewer false alarms",
        "They raise no fewer false alarms",
    ),
]
if len(header_cost):
    findings.append(
        fared(
            header_cost < 1,
            "The paper's three features alone come within a point of the full accuracy",
            "The paper's three features alone lose a point of accuracy or more",
        )
    )
say(" ".join(findings))
if role:
    say(
        "A finding that fails here may still be right about ACI-IoT-2023. It is one to check again before "
        "relying on it elsewhere."
    )

# %% [markdown]
# The scoreboard gathers the claims of all ten chapters.
#
# ```{scoreboard} classifiers
# ```
#
# ### Where the paper disagrees with itself
#
# None of these overturns its main result, and we could trace several only because the authors' code is
# public.
#
# | The paper says | But | See |
# |---|---|---|
# | The tree's FPR is 0.10% | By its own definition, 0.10 / 26.74 = 0.37% | [Binary](04_binary) |
# | Recall is weighted | Then it would equal accuracy: 99.83% against 99.77% | [Binary](04_binary) |
# | XGBoost trains four times as fast as the tree | 0.17 / 0.08 = 2.1 | [Binary](04_binary) |
# | KNN needs an FPR of 0.015 to find 99% of attacks | It finds 99.71% at 0.22 / 26.74 = 0.008 | [ROC](05_roc) |
# | Addresses are removed | `Dst IP` is in the top ten | [Preprocessing](02_preprocessing) |
# | There are about 50 features (Table 5) | Section 2.1 and the repository have 78 | [Preprocessing](02_preprocessing) |
# | Figure 15 shows the forest | The repository has those values for the tree | [Importance](08_importance) |
# | Dense layers hold most of the CNN's parameters | They hold 16,641 of 67,265, a quarter | [Models](03_models) |
# | The setting is transportation | It shows no vehicle traffic in the dataset | [Dataset](01_dataset) |
#
# ### Our assumptions
#
# We fill missing values after the split, draw our own splits, and time one thread. The other choices are
# parameters: change one, and the claims that depend on it show as not tested.

# %% tags=["hide-input"]
settings = [
    (name, str(setting["value"]), setting["ground"])
    for name, setting in run.paper.settings.items()
]
show_table(
    pd.DataFrame(settings, columns=["Parameter", "Default", "Ground"]),
    "The settings of study 1.",
    index=False,
)

# %% [markdown]
# All these scores come from a random split of one capture. The second look asks how much of them is left once
# we allow for [twins](../second_look/02_twins), [shortcuts](../second_look/03_shortcuts), [realistic rates of
# attack](../second_look/05_alarms) and [attackers who adapt](../second_look/07_robustness), and ends with [a
# recommendation](../second_look/09_recommendation).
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
# A higher threshold can only remove alarms, so false alarms fall or stay, and misses rise or stay. To choose
# a threshold for real, use validation rows, as here.

# %%
pipeline, split = results["Two stages"][0].model, multiclass[0]
attack, trade = split.y_val.to_numpy() != "Normal", {}
for threshold in 0.1, 0.9, 0.5:  # the default comes last, to leave the model as it was
    pipeline.set_params(twostageclassifier__threshold=threshold)
    alarm = pipeline.predict(split.X_val) != "Normal"
    trade[threshold] = {
        "False alarms": (alarm & ~attack).sum(),
        "Missed attacks": (~alarm & attack).sum(),
    }
show_table(
    pd.DataFrame(trade).T.sort_index().rename_axis("Threshold"),
    f"Errors on {len(attack):,} validation rows (seed {split.seed}).",
)

# %% [markdown]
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
# Rank on the training rows and score on the validation rows, since the count is a setting that you are
# choosing.

# %%
small = thin(split, 3000)
ranked = split.features.columns[np.argsort(-trees[0].model[-1].feature_importances_)]
counts = [count for count in (1, 3, 5, 10) if count < len(ranked)] + [len(ranked)]
splits = {
    count: [small.but(features=small.features[ranked[:count]], test=small.validation)]
    for count in counts
}
growing = in_percent(
    run.fit(dict.fromkeys(splits, models["Decision tree"]), splits).scores("Features")
)
show_table(
    over_seeds(growing, ["accuracy", "macro_f1"]),
    f"A tree on {len(small.train):,} rows, in per cent (seed {small.seed}).",
)

# %% [markdown]
# ```{solution-end}
# ```
