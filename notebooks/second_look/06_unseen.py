# %% [markdown]
# # Unseen attacks
#
# A random split tests a model on the attacks that it was trained on. Does it catch a kind that it has never met?
#
# On this page you will run a leave-one-attack-out test. You need [study 1's models](../classifiers/03_models).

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
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline

from ids_lib import FlowEncoder
from ids_lib.page import Run, require, show_figure, show_table
from ids_lib.studies.classifiers import pipelines
from ids_lib.studies.second_look import attack_or_normal, threshold_for

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = [
    attack_or_normal(each)
    for each in run.split(flows, by=split, test_size=run.settings.test_size)
]

# %% [markdown]
# ## Leave one attack out
#
# We train study 1's tree and XGBoost on attack or normal, then again with each kind of attack removed from the
# training rows. The test rows stay the same.

# %%
detectors = run.configure(
    {name: pipelines()[name] for name in ["Decision tree", "XGBoost"]}
)
classes = flows.classes.to_numpy()
without = {}
for kind in flows.classes[flows.is_attack].value_counts().index:
    rest = [each.but(train=each.train[classes[each.train] != kind]) for each in splits]
    tried = all(kind in classes[s.train] and kind in classes[s.test] for s in splits)
    if tried and all(each.y_train.nunique() == 2 for each in rest):
        without[kind] = run.fit(detectors, rest)
require(
    without,
    "Leaving an attack out needs two kinds of attack, and these flows have too few.",
)

# %% [markdown]
# For each kind, what share of its test rows raises an alarm when the model knows the kind, and when it is new?


# %%
def caught(fit):
    recall = pd.Series(fit.predicted == "Attack").groupby(classes[fit.split.test]).mean()
    trained = set(classes[fit.split.train])
    new = [kind for kind in without if kind not in trained]
    return recall[new or list(without)].to_frame("recall")


fits = {"known": run.fit(detectors, splits), "new": list(without.values())}
recalls = run.record("left-out", fits, caught, names=["arm", "model"])
caption = "Kinds that were left out of training."
run.show(
    recalls.query("arm == 'new'"), ["recall"], caption, across="model", variant="Attack"
)

# %% tags=["hide-input"]
figure = run.plot(recalls, ["recall"], "variant", hue="arm", panels="model")
for ax in figure.axes:
    ax.set_xlim(-3, 103)
show_figure(
    figure,
    "Recall on each kind of attack, known from training or new. Whiskers span the seeds.",
    alt="For each detector, dots give the recall on each kind of attack when it is known and when it is new.",
)

# %% [markdown]
# XGBoost catches most new kinds, but on average only {ours}`left-out/recall/XGBoost/new/NMAP_UDP_SCAN` of the UDP
# scan and {ours}`left-out/recall/XGBoost/new/ARP_poisioning` of [ARP poisoning](03c_labels). Most of that scan's rows
# are [twins](02_twins), so its recall swings with the seed, and our test is inconclusive.
#
# A classifier has no idea of "unusual", so a high recall needs care too: RT-IoT2022 has five kinds of Nmap scan, and
# leaving one out leaves its relatives in. [The next chapter](06b_transfer) changes the whole network.
#
# ## Findings
#
# ```{claims} new-attacks-missed
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-unseen-isolation
#
# To an anomaly detector every attack is new. Fit an isolation forest on normal training rows alone, with a threshold
# that 1% of them exceed. Which kinds does it catch?
# ```

# %% [markdown]
# ```{solution-start} second-look-unseen-isolation
# :class: dropdown
# ```
#
# Next to none. An isolation forest finds what is extreme, and a probe of one small packet looks quite ordinary. The
# row for Normal is its FPR.

# %%
first = splits[0]
normal_rows = first.X_train[first.y_train == "Normal"]
isolation = make_pipeline(FlowEncoder(), IsolationForest(random_state=first.seed)).fit(
    normal_rows
)
threshold = threshold_for(-isolation.score_samples(normal_rows), 0.01)  # odd rows score low
alarm = pd.Series(-isolation.score_samples(first.X_test) > threshold)
flagged = 100 * alarm.groupby(classes[first.test]).mean()
show_table(
    flagged.to_frame("Raise an alarm (%)"),
    "An isolation forest that has seen no attack.",
    digits=1,
)

# %% [markdown]
# ```{solution-end}
# ```
