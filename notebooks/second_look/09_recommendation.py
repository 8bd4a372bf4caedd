# %% [markdown]
# # What we would do
#
# **Start from plain XGBoost, train it on your own network's flows, and set its threshold on the machines that it will
# watch.** No model [moves reliably to another network](06b_transfer). We are less sure of XGBoost: none of its leads
# that we test is beyond the seeds' noise.
#
# On this page you will compare detectors at one budget of false alarms. You need [the harder splits](03b_splits) and
# [thresholds](05_alarms).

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
from contextlib import suppress

import pandas as pd
from sklearn.metrics import f1_score

from ids_lib import DATASETS, DataLacks, TwoStageClassifier, at_hand, split_flows
from ids_lib.page import Run, require
from ids_lib.studies import balancing, classifiers, selection
from ids_lib.studies.second_look import alarms_at, attack_or_normal, with_validation

# %% [markdown]
# ## The comparison
#
# We take the first dataset's random split, and every split by time or host that our **samples** allow.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
others = [n for n in DATASETS if dataset == "auto" and n != flows.name and at_hand(n)]
size = run.settings.test_size
trials = [run.split(flows, by=split, test_size=size)]
for each in [flows, *(run.load(name, max_rows=max_rows) for name in others)]:
    for by in [by for by in ("time", "host") if each is not flows or by != split]:
        with suppress(DataLacks):  # the chapter on splits says what each dataset lacks
            trials.append([split_flows(each, n, by=by, test_size=size) for n in run.seeds])


# %%
def has_both_sides(each):
    return all(0 < (y == "Normal").mean() < 1 for y in (each.y_train, each.y_test))


trials = [
    [with_validation(each, run.settings.validation_size) for each in splits]
    for splits in trials
    if all(map(has_both_sides, splits))
]
require(trials, "The training and test rows each need normal flows and attacks.")

# %% [markdown]
# The contenders are plain XGBoost, study 1's tree and its two stages, study 2's ANN and
# [our reconstruction](../balancing/01_method) of study 3's hybrid, which names no attack. The quick profile leaves
# out the networks.

# %%
models = {name: classifiers.pipelines()[name] for name in ["XGBoost", "Decision tree"]}
models["Two stages"] = classifiers.two_stages()
models |= {} if run.quick else {"ANN": selection.best_pipeline()}
hybrid = {} if run.quick else {"Hybrid": run.configure(balancing.best_pipeline())}
naming = [run.fit(run.configure(models), splits) for splits in trials]
alarming = [run.fit(hybrid, list(map(attack_or_normal, splits))) for splits in trials]

# %% [markdown]
# Each gets the threshold that gives 1% false alarms on the validation rows, with tied scores broken by lot.


# %%
def suspicion(fit, X):
    if isinstance(stages := fit.model[-1], TwoStageClassifier):
        chances = stages.detector_.predict_proba(fit.model[:-1].transform(X))
        return pd.Series(chances[:, 1], X.index)
    return fit.predict_proba(X).drop(columns="Normal").astype(float).sum(axis=1)


def at_the_budget(fit):
    each = fit.split
    known = suspicion(fit, each.X_val)[each.y_val == "Normal"]
    alarm = alarms_at(
        run.settings.equal_budget, known, suspicion(fit, each.X_test), each.seed
    )
    rates = alarm.groupby(each.flows.classes).mean()
    return {"kind_recall": rates.drop("Normal").mean(), "fpr": rates["Normal"]}


scores = run.record("trials", [naming, alarming], at_the_budget)
run.show(
    scores, ["kind_recall"], "Attacks found, as a mean over their kinds.", across="model"
)
run.show(scores, ["fpr"], "False alarms, where the budget was 1%.", across="model")

# %% [markdown]
# In every row the highest mean recall is that of XGBoost or the two stages, whose first stage is XGBoost too. But a
# budget set on old hosts can fail on new ones: on Bot-IoT's, XGBoost flags from none to
# {ours}`trials/fpr/bot-iot/host/XGBoost|max|0` of the normal flows. Recalls at such different prices cannot be
# ranked.
#
# Raising the alarm is half the job. We also score the names, on the classes with training and test rows.


# %%
def names_given(fit):
    known = fit.split.y_test.isin(fit.split.y_train.unique())
    actual, named = fit.split.y_test[known], fit.predicted[known]
    return {"macro_f1": f1_score(actual, named, labels=actual.unique(), average="macro")}


named = run.record("naming", naming, names_given)
run.show(named, ["macro_f1"], "Naming the class.", across="model")

# %% [markdown]
# Plain XGBoost has the highest mean in every row, such as {ours}`naming/macro_f1/rt-iot2022/XGBoost` against the two
# stages' {ours}`naming/macro_f1/rt-iot2022/Two stages` on RT-IoT2022. The ranges mostly overlap, so that proves no
# lead. Take the two stages if you want [our export to one file](08_edge).
#
# ## Findings
#
# ```{claims} xgboost-matches-two-stages budget-breaks-on-new-hosts
# ```
#
# ## A checklist for the next paper
#
# Finding attacks is harder for machine learning than most tasks {cite:p}`sommer2010outside`, and Arp and colleagues
# {cite:p}`arp2022dos` name ten pitfalls. The names are theirs; the questions and answers are our reading. Of study 3
# we have only the results section, so "not seen" may be elsewhere in it.
#
# ```{list-table}
# :header-rows: 1
#
# * - Pitfall, and what to ask
#   - Study 1
#   - Study 2
#   - Study 3
# * - **Sampling bias.** Is the data like the traffic to be defended? [Another network](06b_transfer)
#   - One dataset, not shown to hold vehicle traffic; more are named as future work
#   - One dataset, 77% of it a single flood; more are named as future work
#   - Four datasets
# * - **Label inaccuracy.** Were the labels checked? [Labels](03c_labels)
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
#   - Averages, apparently weighted, and one confusion matrix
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
# The list applies to this book too: our harder splits are of samples, we have run nothing on a live network, and we
# designed this comparison after seeing results on these datasets. Test the advice on [your own
# flows](../manual/own-flows).
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-recommendation-ties
#
# Why do ties matter? On the first split, count the normal validation flows that share the tree's highest score.
# ```

# %% [markdown]
# ```{solution-start} second-look-recommendation-ties
# :class: dropdown
# ```
#
# A deep tree gives nearly every flow 0 or 1. If more normal flows get a 1 than the budget allows, no threshold lets
# any alarm through. The lot lets through as many as the budget pays for.

# %%
fit = naming[0]["Decision tree"][0]
known = suspicion(fit, fit.split.X_val)[fit.split.y_val == "Normal"]
int((known == known.max()).sum())

# %% [markdown]
# ```{check} The number of flows
# _
# ```
#
# ```{solution-end}
# ```
