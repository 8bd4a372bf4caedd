# %% [markdown]
# # Labels
#
# The best models get about 99.5% of the flows right. What is the last half per cent made of? Flows are often labelled
# by the hour or the host of an attack, so a label can mark ordinary traffic, or part two classes that look the same.
#
# On this page you will trace errors to one class, look at what its rows hold, and ask a model what it goes by. You
# need [twins](02_twins) and [shortcuts](03_shortcuts).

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
import pandas as pd
from xgboost import DMatrix

from ids_lib import at_hand, twin_ids
from ids_lib.page import Run, require
from ids_lib.studies import classifiers, selection
from ids_lib.studies.second_look import attack_or_normal, with_validation

# %% [markdown]
# The published run adds a **sample** of CIC-IDS2017, and an **excerpt** of 255 rows of study 1's ACI-IoT-2023.

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
datasets = [flows]
if dataset == "auto" and at_hand("cic-ids2017-improved"):
    datasets.append(run.load("cic-ids2017-improved", max_rows=max_rows))
if dataset == "auto" and (aci := classifiers.own_flows(run)):
    datasets.append(aci)
share = run.settings.test_size
splits = {each: run.split(each, by=split, test_size=share) for each in datasets}

# %% [markdown]
# ## The suspects
#
# Each suspect is an attack that models confuse with one other class. We chose them after seeing confusion matrices,
# and added ACI's OS scan for its fixed source port. On other flows, we take the pair that the tree confuses most.

# %%
SUSPECTS = {
    "rt-iot2022": [("ARP_poisioning", "Normal")],
    "cic-ids2017-improved": [("Infiltration - Portscan", "Portscan")],
    "aci-iot-2023": [
        ("UDP Flood", "Normal"),
        ("Vulnerability Scan", "Port Scan"),
        ("OS Scan", "Port Scan"),
    ],
}
models = run.configure({"Decision tree": classifiers.best_pipeline()})


def most_confused(each):
    counts = run.fit(models, splits[each])["Decision tree"][0].confusion
    pairs = (counts + counts.T).drop("Normal", errors="ignore").stack()
    return [pairs[[one != other for one, other in pairs.index]].idxmax()]


cases = [
    (each, *pair)
    for each in datasets
    for pair in SUSPECTS.get(each.name) or most_confused(each)
]

# %% [markdown]
# We count the errors of study 1's tree and study 2's ANN, then remove the suspect from training and test rows and
# count again. The quick profile leaves out the ANN.


# %%
def only(each, wanted):
    parts = {"train": each.train, "validation": each.validation, "test": each.test}
    return each.but(**{name: rows[wanted.iloc[rows]] for name, rows in parts.items()})


def errors(fit):
    wrong = fit.split.y_test != fit.predicted
    return {"errors": wrong.sum(), "test_rows": len(wrong)}


# %%
if not run.quick:
    models["ANN"] = run.configure(selection.best_pipeline())
fits = []
for each, suspect, _ in cases:
    rest = [only(one, each.classes != suspect) for one in splits[each]]
    require(
        all(one.y_train.nunique() > 1 and len(one.test) for one in rest),
        f"Without {suspect}, {each.title} has too few classes left to tell apart.",
    )
    for arm, rows in {"with": splits[each], "without": rest}.items():
        fits.append({(arm, suspect): run.fit(models, rows)})
counted = run.record("label-errors", fits, errors, names=["arm", "variant", "model"])
caption = "Errors with the suspect class, and without it."
run.show(counted, ["errors", "test_rows"], caption, across="arm", variant="Suspect")

# %% [markdown]
# Much of the error goes with one class. Without ARP poisoning the tree's errors on RT-IoT2022 fall from
# {ours}`label-errors/errors/rt-iot2022/Decision tree/with` to
# {ours}`label-errors/errors/rt-iot2022/Decision tree/without`. Without one of CIC-IDS2017's two port scans, the ANN's
# fall from {ours}`label-errors/errors/cic-ids2017-improved/ANN/with` to
# {ours}`label-errors/errors/cic-ids2017-improved/ANN/without`. The excerpt is too small to say, but in [study 1's own
# results](../classifiers/08b_own_data) the UDP flood and the vulnerability scan are in over two thirds of the tree's
# errors.
#
# ## What the rows hold
#
# A hard class need not be mislabelled, so we look at its rows. How many just look up a name, by DNS or its local
# relatives? How many have a twin in the other class of the pair?


# %%
def is_lookup(each):
    port = each.features[list(each.ports[1:])].max(
        axis=1
    )  # the destination, if there is one
    return port.isin([53, 137, 5353, 5355]).astype(float).where(port.notna())


def contents(each, pair):
    rows = {"class": each.classes, "twin": twin_ids(each), "lookups": is_lookup(each)}
    rows = pd.DataFrame(rows)[each.classes.isin(pair)]
    rows["twinned"] = rows.groupby("twin")["class"].transform("nunique") > 1
    classes = rows.groupby("class")
    return classes[["lookups", "twinned"]].mean().assign(rows=classes.size())


held = [contents(each, pair).assign(dataset=each.name) for each, *pair in cases]
held = pd.concat(held).reset_index(names="variant").drop_duplicates(["dataset", "variant"])
held = run.record("label-rows", held)
run.show(
    held, ["rows", "lookups", "twinned"], "Both classes of each pair.", variant="Class"
)

# %% [markdown]
# ARP poisoning uses no IP packets, so it leaves no flow of its own. The rows with its label are other traffic:
# {ours}`label-rows/lookups/ARP_poisioning` are name lookups. So are {ours}`label-rows/lookups/UDP Flood` of the
# excerpt's "UDP floods". CIC-IDS2017's two scans are one kind of attack from two machines, and
# {ours}`label-rows/twinned/Portscan` of one have a twin in the other.
#
# ## What the model goes by
#
# Models still tell most of these rows apart. How? We train XGBoost on each pair alone. Its *SHAP values* divide a
# flow's score among the columns; we take each column's share of their size, over up to 500 test flows.

# %%
xgboost = run.configure({"XGBoost": classifiers.pipelines()["XGBoost"]})


def shap_shares(fit):
    rows = fit.split.X_test.sample(frac=1, random_state=fit.split.seed).head(500)
    booster = fit.model[-1].model_.get_booster()
    values = booster.predict(DMatrix(fit.model[:-1].transform(rows)), pred_contribs=True)
    sizes = pd.Series(
        abs(values[:, :-1]).mean(axis=0), rows.columns
    )  # the last is a constant
    return (sizes / sizes.sum()).to_frame("shap")


# %%
leading = []
for each, *pair in cases:
    alone = [only(one, each.classes.isin(pair)) for one in splits[each]]
    if all(one.y_train.nunique() == 2 and len(one.test) for one in alone):
        shares = run.measure(run.fit(xgboost, alone), shap_shares, arm=" or ".join(pair))
        top = shares.groupby("variant")["shap"].mean().nlargest(3)
        medians = each.features.groupby(each.classes).median(numeric_only=True).loc[pair]
        shares = shares.join(medians.set_axis(["first", "second"]).T, on="variant")
        leading += [shares[shares["variant"] == name] for name in top.index[top > 0]]
require(leading, "No pair has the rows that XGBoost needs to tell it apart.")
measures = ["shap", "first", "second"]
leading = pd.concat(leading, ignore_index=True)[
    ["dataset", "arm", "variant", "seed", *measures]
]
reasons = run.record("label-reasons", leading)
run.show(reasons, measures, "The leading columns.", arm="Pair", variant="Column")

# %% [markdown]
# For ARP poisoning the leading column is the shortest gap between two packets, in microseconds. That could mark relayed
# packets, or just another computer; the file has no addresses to settle it. Between CIC-IDS2017's scans it counts
# packets and reads the source port. For the excerpt's few scans it reads one column: the header's length for one
# pair, the source port for the other. Those may just mark a scanner and its run.
#
# ## What it does to the alarms
#
# A model that must call some ordinary flows attacks will suspect the others too. We train XGBoost on attack or
# normal, and ask how many of its alarms are real if one flow in 1,000 is an attack, as [a later chapter](05_alarms)
# explains.


# %%
def alarms(fit):
    scores, share = fit.scores("Attack"), run.settings.attack_share
    real, false = share * scores["recall"], (1 - share) * scores["fpr"]
    mistaken = fit.split.test[(fit.split.y_test == "Normal") & (fit.predicted == "Attack")]
    return {
        "false_alarms": len(mistaken),
        "lookups": is_lookup(flows).iloc[mistaken].mean(),
        "real": real / (real + false) if real + false else float("nan"),
    }


# %%
suspect, size = cases[0][1], run.settings.validation_size
binary = [attack_or_normal(with_validation(one, size)) for one in splits[flows]]
rest = [only(one, flows.classes != suspect) for one in binary]
require(
    all(one.y_train.nunique() == one.y_test.nunique() == 2 for one in rest),
    "The training and test rows each need normal flows, and an attack besides the suspect.",
)
fits = {"with": run.fit(xgboost, binary), "without": run.fit(xgboost, rest)}
raised = run.record("label-alarms", fits, alarms, names=["arm", "model"])
caption = f"{flows.title}: XGBoost's alarms, with and without {suspect}."
run.show(raised, ["false_alarms", "lookups", "real"], caption, arm="Suspect")

# %% [markdown]
# With the labels as given, {ours}`label-alarms/real/with` of the alarms are real, and
# {ours}`label-alarms/lookups/with` of the false ones are name lookups. Without ARP poisoning, false alarms fall from
# {ours}`label-alarms/false_alarms/with` to {ours}`label-alarms/false_alarms/without`, and
# {ours}`label-alarms/real/without` of all alarms are real. So few false alarms leave that share uncertain.
#
# ## Findings
#
# We cannot prove a label wrong without the packets, and removing a class can make any task easier. On RT-IoT2022 the
# ANN's seeds also leave it open whether ARP poisoning makes most of its errors. But much of the last half per cent lies
# in these few classes. Read a confusion matrix before a ranking.
#
# ```{claims} labels-one-class labels-raise-alarms
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-labels-control
#
# Would any class do? Remove the first dataset's largest attack instead. How many errors does the tree make then?
# ```

# %% [markdown]
# ```{solution-start} second-look-labels-control
# :class: dropdown
# ```
#
# About as many as before. On RT-IoT2022 three quarters of the rows go, and the errors stay.

# %%
largest = flows.classes[flows.is_attack].mode()[0]
rest = only(splits[flows][0], flows.classes != largest)
(fit,) = run.fit({"Tree": models["Decision tree"]}, [rest])["Tree"]
int(errors(fit)["errors"])

# %% [markdown]
# ```{check} The number of errors, on the first split
# :within: 0.2
# _
# ```
#
# ```{solution-end}
# ```
