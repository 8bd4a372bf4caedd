# %% [markdown]
# # The verdict on study 3
#
# The paper ends by setting its scores beside those of other studies. We do the same, as far as its text allows,
# and then gather what this part has found.
#
# On this page you will see what such a comparison can tell, check a paper against itself with a little arithmetic,
# and find every claim with its verdict. You need [the four ways to balance](03_samplers).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows; "auto" takes all of the four at hand
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split, one order for the samplers and one start for the models
test_size = 0.3  # the share of rows kept for testing
theta = 0.9  # the similarity at which CSMCR's first walk passes a row over
hybrid_epochs = 20  # the most passes of the hybrid network over the training rows

# %%
import numpy as np
import pandas as pd
from scipy import stats

from ids_lib import CSMCR
from ids_lib.page import BESIDE_THE_PAPER, Run, listing, over_seeds, say, show_table
from ids_lib.studies.balancing import balance_before_split, load_tasks

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)

# %% [markdown]
# ## Against other studies
#
# Table 11 lists the paper's scores at 1:1 beside earlier work. Of that work, the text quotes only a range: F1 from
# 0.939 to 0.961 on RT-IoT2022. We have not rerun those studies.

# %%
samplers = {(title, "CSMCR"): CSMCR(theta=theta) for title in tasks}
scored = balance_before_split(run, tasks, samplers, run.epochs(hybrid_epochs), test_size)
resampled, untouched = (scores.droplevel("Balancing") for scores in scored)
run.claims.table(
    "table11",
    resampled,
    "CSMCR with the hybrid, on resampled test rows. "
    "A dash under “paper” means not available.",
    on=lambda title: tasks[title].flows if title in tasks else None,
)
show_table(
    over_seeds(untouched, ["f1", *BESIDE_THE_PAPER], 4),
    "The same networks on untouched test rows.",
)

# %% [markdown]
# Scores from two papers compare only if they share the test rows, the positive class and the way of averaging. The
# two tables above hold the same networks, and the gap between them comes from the test rows alone. Keep that gap in
# mind when one study leads another by a point or two.

# %% tags=["hide-input"]
for key in "prior-f1-low", "prior-f1-high":
    run.claims.number(key, [])
prior = run.paper.number("prior-f1-high").value
for key, title, claim, measure, floor in [
    (
        "beats-prior-work",
        "RT-IoT2022",
        f"On RT-IoT2022, F1 is above the best earlier study's {prior}",
        "f1",
        prior,
    ),
    (
        "n-baiot-perfect",
        "N-BaIoT",
        "N-BaIoT is classified perfectly (test: F1 rounds to 1.0000)",
        "f1",
        0.99995,
    ),
    (
        "bot-iot-precise",
        "Bot-IoT",
        "On Bot-IoT, precision is very high (test: above 0.99)",
        "precision",
        0.99,
    ),
]:
    first, second = (
        s[measure][s.index.isin([title], level="Dataset")] for s in (resampled, untouched)
    )
    run.claims.statement(
        key,
        "Table 11",
        claim,
        holds=first > floor,
        control=second > floor,
        ours=f"{first.mean():.4f} on resampled rows, {second.mean():.4f} on untouched"
        if len(first)
        else "",
        on=tasks[title].flows if title in tasks else None,
    )
run.claims.show()

# %% [markdown]
# ## The paper against itself
#
# Some of the paper's numbers do not fit each other. These checks use only what it prints, so they do not depend on
# our reconstruction. The sections that we lack may explain some of them.

# %% tags=["hide-input"]
table4, table8 = run.paper.table("table4"), run.paper.table("table8")
f1 = table8["f1"].unstack("Balancing")
printed = {name: run.paper.number(name).value for name in run.paper.numbers}
differing = [
    title for title in table4.index if table4.loc[title, "f1"] != f1.loc[title, "CSMCR"]
]
accuracy, precision, recall = table8.loc[
    ("Bot-IoT", "No balancing"), ["accuracy", "precision", "recall"]
]
iotid = table8["accuracy"]["IoTID20"]
smote_time, csmcr_time = (table8["time"]["Bot-IoT", name] for name in ["SMOTE", "CSMCR"])
t_smote, t_random = (stats.ttest_rel(f1["CSMCR"], f1[name]) for name in ["SMOTE", "Random"])
anova = stats.f_oneway(f1["CSMCR"], f1["SMOTE"], f1["Random"])
normal_row = table8.loc["RT-IoT2022", "No balancing"]


def positive_share(accuracy, precision, recall):
    share = (1 - accuracy) / (1 - recall + recall * (1 - precision) / precision)
    return f"(1 − {accuracy}) / (1 − {recall} + {recall} × (1 − {precision}) / {precision}) = {share:.1%}"


checks = {
    "Normal traffic is the majority, and attacks the minority.": (
        "Attacks are the majority in all four releases. RT-IoT2022's unbalanced row implies "
        f"{positive_share(*normal_row[['accuracy', 'precision', 'recall']])} positives, which is its normal share."
    ),
    "CSMCR at 1:1 is reported in Table 4 and again in Table 8.": "F1 differs: "
    + listing(
        f"{table4.loc[t, 'f1']:.4f} against {f1.loc[t, 'CSMCR']:.4f} on {t}"
        for t in differing
    )
    + ".",
    "On IoTID20, random under-sampling is less accurate than CSMCR.": (
        f"Table 8 has {iotid['Random']:.4f} − {iotid['CSMCR']:.4f} = {iotid['Random'] - iotid['CSMCR']:+.4f} "
        "in favour of random under-sampling."
    ),
    "Bot-IoT without balancing is highly imbalanced.": (
        f"Its row implies {positive_share(accuracy, precision, recall)} positives."
    ),
    "CSMCR saves 99% of training time; elsewhere, 99% of balancing time.": (
        f"Both point to one pair of times: 1 − {csmcr_time:,} / {smote_time:,} = {1 - csmcr_time / smote_time:.1%}. "
        "Table 8 lists them as training time."
    ),
    f"t is {printed['t-smote']} against SMOTE and {printed['t-random']} against random under-sampling; "
    f"F is {printed['anova-f']}.": (
        f"Table 8's F1 scores give t = {t_smote.statistic:.2f} (p = {t_smote.pvalue:.2f}), t = "
        f"{t_random.statistic:.2f} (p = {t_random.pvalue:.2f}) and F = {anova.statistic:.2f} (p = {anova.pvalue:.2f}). "
        "The paper uses Table 9, which we lack."
    ),
    f"t = {printed['t-smote']} has p = {printed['p-smote']}.": (
        f"Four datasets leave 3 degrees of freedom, so p = {2 * stats.t.sf(printed['t-smote'], 3):.3f}."
    ),
}
show_table(
    pd.DataFrame(checks.items(), columns=["The paper says", "Its numbers give"]),
    "Places where the paper's text and numbers disagree.",
    index=False,
)

# %% [markdown]
# ## What holds
#
# Because the sampler and the network are reconstructions, a statement is at best *supported*, and the paper's
# numbers are shown beside ours but *not tested*. The manual gives [the rule](../manual/verdicts).
#
# In the published run, with three seeds on RT-IoT2022 and three samples:
#
# - **The saving in time holds.** CSMCR trains much faster than SMOTE because it leaves fewer rows. On all of
#   RT-IoT2022 the sampler itself is the slower of the two, and its time grows linearly only while the minority stays
#   fixed.
# - **The gain in accuracy does not.** With our hybrid, CSMCR's mean F1 is below that of SMOTE and of random
#   under-sampling, and no test finds it significantly better. With XGBoost it beats random under-sampling, but does
#   no better than leaving the data alone.
# - **1:1 is not clearly best.** On untouched test rows, keeping more of the majority mostly gives a higher F1.
# - **Balancing before the split flatters.** On our N-BaIoT sample, the network that is nearly perfect on the rows that
#   CSMCR kept calls about a quarter of the untouched attacks normal. Nearly all of those errors are copies of
#   [one flow](03_samplers), so this shows what can go wrong and not how often it will.
#
# Our hybrid is [weaker than study 2's ANN](01_method) on these datasets, most of all on the small samples, where
# its 20 epochs make few updates. Under-sampling leaves it fewer still, so the authors' own network may treat CSMCR
# more kindly.
#
# ```{scoreboard} balancing
# ```
#
# ## Our assumptions
#
# Each of these could change a verdict.
#
# - **The sampler** standardises the rows, walks them in a seeded order, and raises theta when a walk ends short.
# - **The network** has one small block of each kind, and trains with Adam at 0.001 on batches of 256.
# - **The task** has two classes, and the minority is positive.
# - **The order of work** in the mirrored tables is to balance first and split afterwards. We set untouched rows
#   aside before that, so those networks train on fewer rows than they otherwise would.
# - **The columns** leave out addresses, counters and clock times, which give the label away.
# - **The data** of the published edition are samples, but for RT-IoT2022, and two of them are thinned.
#
# The rest are parameters, which you can change.

# %% tags=["hide-input"]
settings = [
    (name, str(setting["value"]), setting["ground"])
    for name, setting in run.paper.settings.items()
]
show_table(
    pd.DataFrame(settings, columns=["Parameter", "Default", "Ground"]),
    "The settings of study 3.",
    index=False,
)

# %% [markdown]
# Even our untouched test rows come from the same capture as the training rows. The second look asks what is left
# after allowing for [twins](../second_look/02_twins) and [shortcuts](../second_look/03_shortcuts), whether
# balancing helps [rare attacks](../second_look/04_rare_classes), and what happens at
# [realistic rates of attack](../second_look/05_alarms).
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
# Recompute both. Rounding to four places can explain a gap of about 0.0001, and the table passes.

# %%
precision, recall = table8["precision"], table8["recall"]
f1_gap = (2 * precision * recall / (precision + recall) - table8["f1"]).abs().max()
fmi_gap = (np.sqrt(precision * recall) - table8["fmi"]).abs().max()
say(f"The largest gap is {f1_gap:.5f} for F1 and {fmi_gap:.5f} for FMI.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-verdict-natural
#
# Table 8 gives CSMCR a precision of 0.9254 on balanced Bot-IoT rows. If its error rates on each class stayed the
# same, what would its precision be on the release, with 477 normal rows and 3,668,045 attacks?
# ```

# %% [markdown]
# ```{solution-start} balancing-verdict-natural
# :class: dropdown
# ```
#
# On equal classes, the false positive rate is R (1 − P) / P. Apply it to all the attacks. The estimate is
# pessimistic if the attacks that CSMCR kept are the hard ones, and only untouched test rows can settle that.

# %%
precision, recall = table8.loc[("Bot-IoT", "CSMCR"), ["precision", "recall"]]
rate = recall * (1 - precision) / precision
hits, mistakes = recall * 477, rate * 3_668_045
natural = hits / (hits + mistakes)
say(f"{rate:.1%} of attacks would pass as normal, for a precision of {natural:.4f}.")

# %% [markdown]
# ```{solution-end}
# ```
