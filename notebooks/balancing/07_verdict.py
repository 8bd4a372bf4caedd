# %% [markdown]
# # The verdict on study 3
#
# CSMCR saves training time, and on untouched test rows it is usually a better way to drop rows than chance. We do not
# find that it scores significantly better than its rivals, or that equal classes are best. All of this rests on
# **our reconstructions** of the sampler and the network, with five seeds, on RT-IoT2022 and on samples of the other
# three datasets, two of them thinned.
#
# ## The main claims
#
# 1. **CSMCR with the hybrid beats earlier work on RT-IoT2022. This holds** ({verdict}`beats-prior-work`). The paper's
#    F1 is {paper}`table11.rt-iot2022.f1`, and ours {ours}`beats-prior-work`, on the full release. The best earlier F1
#    that it cites is {paper}`prior-f1-high`, which we also pass [without balancing](03_samplers). We have not rerun
#    that work, whose test rows may differ.
# 2. **CSMCR cuts training time against over-sampling. This holds** ({verdict}`halves-training-time`). We save
#    {ours}`time-saved|0` of it. The abstract says {paper}`time-saved`, and [the paper's Table 8](03_samplers), averaged
#    as ours is, gives {ours}`table8-saving/saved|0`. Random under-sampling saves as much, and the sampler itself is
#    [slower than SMOTE](06_scalability).
# 3. **CSMCR scores significantly better than SMOTE and random under-sampling. This does not hold**
#    (SMOTE: {verdict}`significant-over-smote`; random: {verdict}`significant-over-random`). In our runs it trails
#    both on average, and the paper's own Table 8 [shows no significant lead](04_significance) either.
#    In CSMCR's favour, balanced after the split it
#    [beats random under-sampling](03_samplers) in seven of eight pairs of a model and a dataset. The exception is the
#    hybrid on our small sample of IoTID20.
# 4. **Equal classes are best. We cannot show that this holds** ({verdict}`one-to-one-best`). On the paper's kind of
#    test rows the ratios are nearly tied. On untouched rows of IoTID20, the hybrid's F1 rises from
#    {ours}`ratios/f1/untouched/Hybrid/1:1/iotid20|2` at 1:1 to {ours}`ratios/f1/untouched/Hybrid/1:4/iotid20|2` at 1:4.
#    Test rows that follow the ratio [tilt F1 towards 1:1](02_ratios).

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
import numpy as np
import pandas as pd
from sklearn.base import clone

from ids_lib.page import Run, say
from ids_lib.studies.balancing import (
    SAMPLERS,
    balance_before_split,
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
# ## Against other studies
#
# Table 11 lists the paper's scores beside earlier work. We take them to be from 1:1, so our models are those of
# Table 4.

# %%
models, samplers = two_models(run), run.configure(SAMPLERS)
balanced = {way: balance_before_split(samplers[way], splits) for way in ("CSMCR", "Random")}
scores = run.record("proposal", run.fit(models, balanced["CSMCR"]), on_both_tests)
caption = "CSMCR at 1:1. A sample of N-BaIoT or Bot-IoT is thinned."
run.show(scores, ["precision", "f1"], caption, across="arm", dataset="Dataset")

# %% [markdown]
# ```{claims} table11
# ```
#
# On IoTID20 the very same networks have an F1 of {ours}`proposal/f1/resampled/Hybrid/iotid20|2` or
# {ours}`proposal/f1/untouched/Hybrid/iotid20|2`, by the choice of test rows alone. Keep that in mind when one study
# leads another by a point or two.
#
# ```{claims} beats-prior-work n-baiot-perfect bot-iot-precise
# ```
#
# ## The large gaps
#
# On two datasets the paper's network does badly after random under-sampling, and ours does not. Perhaps its input was
# not standardised, or it trained for much less time. To explain Table 8, such a
# reading must hurt random under-sampling and spare CSMCR.


# %%
def unscaled(balanced, original):
    scaler = pipeline(None, None)[:2].fit(original.X_train)[1]
    raw = scaler.inverse_transform(balanced.features.to_numpy(dtype=float))
    return balanced.but(features=pd.DataFrame(raw, columns=balanced.features.columns))


hybrid, tried = models["Hybrid"], {}
for way, each in balanced.items():
    raw = [unscaled(*pair) for pair in zip(each, splits, strict=True)]
    tried["as above", way] = run.fit({"Hybrid": hybrid}, each)
    tried["unscaled", way] = run.fit({"Hybrid": hybrid}, raw)
    tried["one epoch", way] = run.fit({"Hybrid": clone(hybrid).set_params(epochs=1)}, each)

# %%
readings = run.record("readings", tried, names=["arm", "variant", "model"])
caption = "The hybrid's accuracy on resampled test rows, under three readings."
run.show(readings, ["accuracy"], caption, across="arm", variant="Balancing")

# %% [markdown]
# Neither does: on RT-IoT2022 both hurt CSMCR too.
#
# That leaves these gaps of over 5 points in [Tables 4 to 7](02_ratios), [8](03_samplers) and 11. N-BaIoT has none.
#
# - **RT-IoT2022, random under-sampling: unexplained.** The paper's accuracy is
#   {paper}`table8.rt-iot2022.random.accuracy` and ours {ours}`readings/accuracy/as above/Random/rt-iot2022`. We have
#   the full release, so the data is not the cause.
# - **Bot-IoT, random under-sampling: unexplained.** Accuracy is {paper}`table8.bot-iot.random.accuracy` against our
#   {ours}`readings/accuracy/as above/Random/bot-iot`. The paper's row is close to [a constant answer](03_samplers),
#   which suggests a run that failed to learn.
# - **Bot-IoT, the other rows: perhaps our sample.** We score higher. The release has thousands of attacks for each
#   normal row, and our sample has five.
# - **IoTID20: unexplained.** We are lower with CSMCR at 1:1, and higher at 1:3 and without balancing. Our sample is
#   under 1% of the release, and holds Mirai's attacks only.
#
# ## The paper against itself
#
# The sections that we lack may explain some of these.
#
# - **The majority** is said to be normal traffic. In all four releases it is attacks.
# - **CSMCR at 1:1 is reported twice.** Its F1 on IoTID20 is {paper}`table4.iotid20.f1` in Table 4 and
#   {paper}`table8.iotid20.csmcr.f1` in Table 8, and RT-IoT2022 and Bot-IoT differ too. The first
#   [may be from the run at 1:2](03_samplers), which we would then have misread.
# - **Random under-sampling is called less accurate than CSMCR on IoTID20.** Table 8 gives it
#   {paper}`table8.iotid20.random.accuracy`, against {paper}`table8.iotid20.csmcr.accuracy`.
# - **Bot-IoT without balancing is called highly imbalanced.** Its row implies that half the test rows were positive.
# - **The saving of 99%** is training time in one place and balancing time in another.
# - **The tests of significance** [do not follow from Table 8](04_significance).
#
# ## Every claim
#
# Because the sampler and the network are reconstructions, a statement is at best *supported*, and the paper's
# numbers are *not tested*. The manual gives [the rule](../manual/verdicts).
#
# ```{scoreboard} balancing
# ```
#
# ## Our assumptions
#
# Besides [the sampler and the network](01_method), each of these could change a verdict.
#
# - **The task** has two classes, and the minority is positive.
# - **The order of work** in the mirrored tables is to balance first and split afterwards. We set untouched rows
#   aside before that, so those networks train on fewer rows than they otherwise would.
# - **The columns** leave out addresses, counters and timestamps. N-BaIoT keeps all 115.
#
# ```{assumptions}
# ```
#
# Even our untouched test rows come from the same capture as the training rows. The second look asks what is left
# after allowing for [twins](../second_look/02_twins) and [shortcuts](../second_look/03_shortcuts), and whether
# balancing helps [rare attacks](../second_look/04_rare_classes).
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-verdict-f1
#
# F1 and FMI follow from precision and recall. Does every row of the paper's Table 8 pass that check?
# ```

# %% [markdown]
# ```{solution-start} balancing-verdict-f1
# :class: dropdown
# ```
#
# Yes. Rounding to four places can explain a gap of about 0.0001, and no row is further off.

# %%
table8 = run.paper.table("table8")
precision, recall = table8["precision"], table8["recall"]
f1_gap = (2 * precision * recall / (precision + recall) - table8["f1"]).abs().max()
fmi_gap = (np.sqrt(precision * recall) - table8["fmi"]).abs().max()
say(f"Largest gap: {f1_gap:.5f} for F1, {fmi_gap:.5f} for FMI.")

# %% [markdown]
# ```{check} True if every row passes, to within 0.0002
# bool(max(f1_gap, fmi_gap) < 0.0002)
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-verdict-natural
#
# Table 8 gives CSMCR a precision of {paper}`table8.bot-iot.csmcr.precision` on balanced Bot-IoT rows. If its error
# rates on each class stayed the same, what would its precision be on the release, with 477 normal rows and 3,668,045
# attacks?
# ```

# %% [markdown]
# ```{solution-start} balancing-verdict-natural
# :class: dropdown
# ```
#
# About 0.002. On equal classes, the false positive rate is R (1 − P) / P, and we apply that to all the attacks. The
# estimate is pessimistic if the attacks that CSMCR kept are the hard ones.

# %%
precision, recall = table8.loc[("Bot-IoT", "CSMCR"), ["precision", "recall"]]
rate = recall * (1 - precision) / precision
hits, mistakes = recall * 477, rate * 3_668_045
say(f"FPR {rate:.1%}, precision {hits / (hits + mistakes):.4f}.")

# %% [markdown]
# ```{check} The precision, from 0 to 1
# :within: 0.05
# float(hits / (hits + mistakes))
# ```
#
# ```{solution-end}
# ```
