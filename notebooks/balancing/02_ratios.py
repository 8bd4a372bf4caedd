# %% [markdown]
# # How far to balance
#
# Must the classes be equal, or is it enough to bring them closer? The paper cuts the majority to one, two, three
# and four times the minority (Tables 4 to 7). It finds 1:1 best, and advises tuning the ratio for each dataset.
#
# On this page you will rerun that comparison, and see why scores taken at different class ratios cannot be
# compared. You need [our reconstructions of the sampler and the network](01_method).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split, one order for the samplers and one start for the models
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes all of the four at hand
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
split = "random"  # or "time", "host", "file" or a column's name

# %% tags=["imports"]
import pandas as pd
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import CSMCR, FlowEncoder, XGBoostClassifier
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies.balancing import (
    MEASURES,
    balance_before_split,
    for_controls,
    largest,
    load_splits,
    on_both_tests,
    pipeline,
    two_models,
)

# %%
run = Run("balancing", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
reading |= {"max_rows": max_rows, "test_dataset": test_dataset}
splits, note = load_splits(run, dataset, by=split, **reading)
say(note)

# %% [markdown]
# ## Balancing before the split
#
# The paper appears to balance a dataset first and split it afterwards; the [next page](03_samplers) gives the
# evidence. Here is that order of work, with the simplest sampler. We give it only the training rows of our split,
# and keep the others **untouched**.

# %%
first = largest(splits)[0]
prepare = make_pipeline(FlowEncoder(), StandardScaler())
X, y = prepare.fit_transform(first.X_train), first.y_train

X, y = RandomUnderSampler(random_state=0).fit_resample(X, y)  # too early
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
model = run.configure(XGBoostClassifier()).fit(X_train, y_train)

# %% [markdown]
# The model's own test rows have been through the sampler, so we call them **resampled**. We score it on both kinds.

# %%
untouched = prepare.transform(first.X_test), first.y_test
for name, (X, y) in {"Resampled": (X_test, y_test), "Untouched": untouched}.items():
    f1 = f1_score(y, model.predict(X), pos_label=first.positive)
    say(f"{name} rows: {(y == 'Normal').mean():.0%} are normal, and F1 is {f1:.4f}.")

# %% [markdown]
# The resampled rows are half normal, though the traffic is not, and they give the better score. The cure is to put
# the sampler inside the pipeline, as [the previous page](01_method) did.
#
# ## Four ratios
#
# To mirror the paper we keep its order: `balance_before_split` takes the steps above for every dataset and seed. In
# imbalanced-learn, `sampling_strategy` is the minority's size over the majority's, so 1:4 is 0.25. To try others,
# change the setting `ratios`.

# %%
require(min(run.settings.ratios) >= 1, "A ratio counts majority rows: 1 or more.")
balanced = {}
for times in run.settings.ratios:
    short = [s for s in splits if (s.y_train == s.positive).mean() > 1 / (1 + times)]
    short = short if times > 1 else []
    for title in dict.fromkeys(each.flows.title for each in short):
        say(f"{title} has too few majority rows for 1:{times}, and is left out there.")
    sampler = run.configure(CSMCR(sampling_strategy=1 / times if times > 1 else "auto"))
    able = [each for each in splits if each not in short]
    balanced[f"1:{times}"] = balance_before_split(sampler, able)
require(any(balanced.values()), "No dataset has enough majority rows for these ratios.")

# %% [markdown]
# We train the hybrid and XGBoost at each ratio, and score each fit on both kinds of test rows, by the paper's measures.
#
# | Measure | What it asks | Moves with the class shares |
# |---|---|---|
# | Accuracy | What share of all answers is right? | yes |
# | Precision | What share of the rows called positive are positive? | yes |
# | Recall, or sensitivity | What share of the positive rows are found? | no |
# | F1 | The harmonic mean of precision and recall | yes |
# | FMI, the Fowlkes–Mallows index | Their geometric mean | yes |
# | Youden's J | The two classes' recalls added, less 1 | no |
# | Markedness | The two classes' precisions added, less 1 | yes |
# | MCC | The geometric mean of J and markedness, with their sign | yes |

# %%
results = {ratio: run.fit(two_models(run), each) for ratio, each in balanced.items()}
scores = run.record("ratios", results, on_both_tests, names=["variant", "model"])
as_the_paper = scores.query("model == 'Hybrid' and arm == 'resampled'")
caption = "The hybrid on resampled test rows. A sample of N-BaIoT or Bot-IoT is thinned."
run.show(as_the_paper, MEASURES, caption, dataset="Dataset", variant="Ratio")

# %% [markdown]
# Of Tables 4 to 7 we have only the cells that the text or the abstract quotes. The text mostly gives a change without
# naming the first value's table; we take it to be Table 4, though [it may be Table 5](03_samplers). The paper's
# times come from other hardware and far more rows.
#
# ```{claims} table4 table5 table6 table7
# ```
#
# On RT-IoT2022 and N-BaIoT our scores are close to the paper's. Our small samples of the other two stray further, and
# [the verdict](07_verdict) goes through those gaps.
#
# ## The same test for every ratio
#
# Each ratio above sat a different exam. At 1:4 the test has four times as many majority rows to mistake for the
# minority, which lowers precision and F1 even if the model is unchanged. The untouched rows are the same for every
# ratio.

# %%
hybrids = scores.query("model == 'Hybrid'")
figure = run.plot(hybrids, ["f1"], y="variant", hue="arm", panels="dataset")
for ax in figure.axes:
    ax.locator_params("x", nbins=4)
show_figure(
    figure,
    "F1 of the same hybrids on two sets of test rows. Whiskers span the seeds; each panel has its own scale.",
    alt="One dot plot a dataset of F1 at each class ratio, on resampled and on untouched test rows.",
)

# %%
honest, columns = scores.query("arm == 'untouched'"), ["precision", "recall", "f1"]
run.show(honest, columns, "Untouched test rows.", across="model", variant="Ratio")

# %% [markdown]
# On untouched rows, equal classes are not best for the hybrid on our sample of IoTID20. Its F1 falls from
# {ours}`ratios/f1/untouched/Hybrid/1:4/iotid20|2` at 1:4 to {ours}`ratios/f1/untouched/Hybrid/1:1/iotid20|2` at 1:1.
# On the other datasets, and with XGBoost, the ratio moves F1 by about 0.01 or less.
#
# The ratio is a dial between the two kinds of error. From 1:4 to 1:1 on IoTID20, the hybrid's recall rises from
# {ours}`ratios/recall/untouched/Hybrid/1:4/iotid20|2` to {ours}`ratios/recall/untouched/Hybrid/1:1/iotid20|2`, and
# its precision falls from {ours}`ratios/precision/untouched/Hybrid/1:4/iotid20|2` to
# {ours}`ratios/precision/untouched/Hybrid/1:1/iotid20|2`. A balanced test set hides that price.
#
# ## The paper's statements
#
# On resampled rows, the hybrid's mean F1 over the datasets is nearly the same at every ratio. We only infer that the
# paper used such rows, so the untouched ones are the control.
#
# ```{claims} one-to-one-best falls-beyond-one-to-two imbalance-costs-time
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-ratios-fixed
#
# A model finds 95% of each class, whatever it is tested on. Work out its F1 on test sets of 1:1 to 1:4. What would
# you have concluded from those four numbers alone?
# ```

# %% [markdown]
# ```{solution-start} balancing-ratios-fixed
# :class: dropdown
# ```
#
# That 1:1 is best: F1 falls from 0.95 to 0.88, though the model never changed. F1 is twice the hits, divided by twice
# the hits plus both kinds of error, and each majority row adds 0.05 false positives.

# %%
f1 = {f"1:{times}": 2 * 0.95 / (2 * 0.95 + 0.05 + 0.05 * times) for times in (1, 2, 3, 4)}
show_table(pd.DataFrame([f1]), "F1 of one fixed model.", digits=3, index=False)

# %% [markdown]
# ```{check} Its F1 at 1:4, from 0 to 1
# :within: 0.005
# f1["1:4"]
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-ratios-reverse
#
# Turn the dial past 1:1. Train a tree on a quarter as many majority rows as minority rows, and predict what
# happens to precision and recall on untouched rows.
# ```

# %% [markdown]
# ```{solution-start} balancing-ratios-reverse
# :class: dropdown
# ```
#
# The tree gives the minority more ground. On RT-IoT2022 recall goes from {ours}`reversed/recall/1:1|3` to
# {ours}`reversed/recall/4:1|3`, and precision from {ours}`reversed/precision/1:1|3` to
# {ours}`reversed/precision/4:1|3`. A dictionary asks the sampler for an exact count.

# %%
(one,), tree = for_controls(run, [first]), DecisionTreeClassifier(max_depth=20)
sizes = one.y_train.value_counts()
strategies = {"1:1": "auto", "4:1": {sizes.idxmax(): sizes.min() // 4}}
trees = {r: pipeline(CSMCR(sampling_strategy=s), tree) for r, s in strategies.items()}
turned = run.record("reversed", run.fit(run.configure(trees), [one]), names=["variant"])
run.show(turned, columns, f"A tree on {one.flows.title}, with one seed.", variant="Ratio")

# %% [markdown]
# ```{check} The precision at 4:1, trained on the split `first`, from 0 to 1
# :within: 0.03
# turned["precision"].iloc[1]
# ```
#
# ```{solution-end}
# ```
