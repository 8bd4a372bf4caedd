# %% [markdown]
# # Is the difference real?
#
# A sampler can come out ahead by luck. The paper tests for that, with paired t-tests, an analysis of variance
# (ANOVA) and Tukey's test on its F1 scores, and reports that CSMCR's lead is significant. After Tukey's test, though,
# it calls CSMCR and SMOTE comparable.
#
# On this page you will run those tests on the paper's own Table 8 and on the scores of our reconstructions, and learn
# what four datasets can show. You need [the four ways to balance](03_samplers).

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
import warnings

import numpy as np
import pandas as pd
from scipy import stats

from ids_lib.page import Run, say, show_figure, show_table
from ids_lib.studies.balancing import (
    SAMPLERS,
    balance_before_split,
    for_controls,
    load_splits,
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
# ## The scores
#
# We take the previous page's models from the cache, balanced before and after the split.

# %%
models, measured = two_models(run), []
for way in "CSMCR", "SMOTE", "Random":
    sampler = run.configure(SAMPLERS[way])
    pipelines = {name: pipeline(sampler, model) for name, model in models.items()}
    results = {"before": run.fit(models, balance_before_split(sampler, splits))}
    results["after"] = run.fit(pipelines, for_controls(run, splits))
    measured.append(run.measure(results, names=["arm", "model"], variant=way))
    del results  # the balanced tables are large
scores = pd.concat(measured, ignore_index=True)

# %%
caption = "The F1 scores that we test. A sample of N-BaIoT or Bot-IoT is thinned."
ordered = scores.sort_values(["model", "arm"], ascending=[True, False], kind="stable")
run.show(ordered, ["f1"], caption, across="variant", mirrors="Table 9", arm="Balanced")
show_figure(
    run.plot(scores.query("model == 'Hybrid'"), ["f1"], "dataset", "variant", panels="arm"),
    "The hybrid's F1, balanced before and after the split. Whiskers span the seeds; the scales differ.",
    alt="Dot plots of F1 for three samplers on each dataset, before and after the split.",
    mirrors="Figure 10",
)

# %% [markdown]
# ## The tests
#
# A *paired t-test* takes CSMCR's lead on each dataset and asks whether the mean lead is large beside its spread. The
# p-value is the chance of a t this far from zero if neither sampler is better; below 0.05, a lead is called
# *significant*. The unit is the dataset: seeds reuse the same flows, so counting each would overstate the evidence.


# %%
def paired(f1, rival):
    test = stats.ttest_rel(f1["CSMCR"], f1[rival])
    low, high = test.confidence_interval()
    lead = (f1["CSMCR"] - f1[rival]).mean()
    return {"lead": lead, "low": low, "high": high, "t": test.statistic, "p": test.pvalue}


# %% [markdown]
# An *ANOVA* asks whether the three samplers' means differ by more than the scatter within each explains. Its F is near
# 1 if they are alike. *Tukey's test* then compares each pair. Both forget that an easy dataset lifts all three
# samplers, and count that as noise.


# %%
def all_tests(f1):
    groups = [f1[name] for name in ("CSMCR", "SMOTE", "Random")]
    with warnings.catch_warnings(action="ignore"):  # equal scores have no spread
        anova, tukey = stats.f_oneway(*groups), stats.tukey_hsd(*groups).pvalue
        rows = {rival: paired(f1, rival) for rival in ("SMOTE", "Random")}
    tests = pd.DataFrame(rows).T.rename_axis("variant")
    return tests.assign(tukey_p=tukey[0, 1:], anova_f=anova.statistic, anova_p=anova.pvalue)


# %% [markdown]
# ## The paper's own scores
#
# The paper's tests use its Table 9, which we lack. Table 8 gives F1 for the same samplers and datasets, so we use that.

# %%
theirs = run.paper.table("table8")["f1"].unstack(sort=False)
checked = run.record("table8-tests", splits[0], lambda _: all_tests(theirs))
columns = ["lead", "low", "high", "t", "p", "tukey_p", "anova_f", "anova_p"]
run.show(checked, columns, "Tests of the paper's printed F1.", variant="CSMCR against")

# %% [markdown]
# Nothing here is significant. The paper prints t = {paper}`t-smote` against SMOTE and {paper}`t-random` against
# random under-sampling, but its Table 8 gives {ours}`table8-tests/t/SMOTE` and {ours}`table8-tests/t/Random`. Table 9
# would have to differ a good deal: in Table 8, SMOTE has the higher F1 on two datasets and ties on a third.
#
# A printed statistic also fixes its own p-value. Four datasets leave t with 3 *degrees of freedom*, and F with 2 and 9.

# %%
printed = {name: number.paper for name, number in run.paper.numbers.items()}
implied = {
    "t against SMOTE": [printed["p-smote"], 2 * stats.t.sf(printed["t-smote"], 3)],
    "t against Random": [printed["p-random"], 2 * stats.t.sf(printed["t-random"], 3)],
    "F": [printed["anova-p"], stats.f.sf(printed["anova-f"], 2, 9)],
}
implied = pd.DataFrame(implied, ["Printed p", "p with four datasets"]).T
show_table(implied.rename_axis("Statistic"), "The p for t is two-sided.", digits=3)

# %% [markdown]
# The printed p-values are somewhat smaller than four datasets allow, though each stays below 0.05. One-sided t-tests
# would give just under the printed values.
#
# ## Our scores
#
# Each seed repeats the whole study once, so we run the tests seed by seed.


# %%
def across_datasets(rows):
    return all_tests(rows.pivot(index="dataset", columns="variant", values="f1"))


groups = ordered.groupby(["model", "arm"], sort=False)
if groups := {key: rows for key, rows in groups if rows["dataset"].nunique() >= 3}:
    tests = run.record("tests", groups, across_datasets, names=["model", "arm"])
    run.show(tests, columns, "Tests of our F1.", arm="Balanced", variant="CSMCR against")
else:
    say("Tests across datasets need at least three of them.")

# %% [markdown]
# With the hybrid, CSMCR trails both rivals on average, in either order of work, and no test is significant. Its best
# case is XGBoost, balanced after the split, against random under-sampling. It leads with every seed, but significantly
# with only one: p runs from {ours}`tests/p/after/XGBoost/Random|min|3` to
# {ours}`tests/p/after/XGBoost/Random|max|3`.
#
# ## What four datasets can show
#
# A test that finds nothing has not shown that the samplers are equal. Its *power* is the chance that it detects a real
# effect of a given *size* d: the mean lead divided by its standard deviation.

# %%
n = np.array([3, 4, 6, 10, 20])
critical = stats.t.ppf(0.975, n - 1)
power = {
    f"Power at d = {d}": stats.nct.sf(critical, n - 1, d * n**0.5) for d in (0.5, 0.8, 2)
}
table = pd.DataFrame({"Datasets": n, "Smallest significant d": critical / n**0.5, **power})
show_table(table, "What a paired t-test at the 5% level can detect.", index=False)

# %% [markdown]
# By convention a d of 0.8 is large, and four datasets miss it four times in five. The 95% interval of the lead is the
# better summary: it shows which gains and losses the data still allow.
#
# ## The paper's statements
#
# We judge them balanced before the split, with balancing after it as the control.
#
# ```{claims} significant-over-smote significant-over-random samplers-differ
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: balancing-significance-sign
#
# The t-test assumes normally distributed leads, which four values cannot confirm. The sign test only counts wins. If a
# sampler wins on every dataset, how many datasets does it take to reach a two-sided p < 0.05?
# ```

# %% [markdown]
# ```{solution-start} balancing-significance-sign
# :class: dropdown
# ```
#
# Six. Four wins out of four, for one side or the other, happen by chance one time in eight.

# %%
sweeps = {f"{wins} of {wins}": stats.binomtest(wins, wins).pvalue for wins in range(3, 8)}
show_table(pd.DataFrame([sweeps]), "Two-sided p of the sign test.", digits=3, index=False)

# %% [markdown]
# ```{check} The number of datasets
# next(wins for wins in range(3, 20) if stats.binomtest(wins, wins).pvalue < 0.05)
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: balancing-significance-one-out
#
# In the paper's Table 8, how much of CSMCR's mean lead over random under-sampling comes from one dataset?
# ```

# %% [markdown]
# ```{solution-start} balancing-significance-one-out
# :class: dropdown
# ```
#
# Most of it: without Bot-IoT, about a sixth is left. One large lead raises the spread along with the mean, so t
# stays small.

# %%
without = {title: paired(theirs.drop(title), "Random") for title in theirs.index}
without = pd.DataFrame(without).T[["lead", "t", "p"]].rename_axis("Without")
show_table(without, "CSMCR against random under-sampling in Table 8.", digits=3)

# %% [markdown]
# ```{check} The mean lead in F1 without the dataset that gives most of it
# :within: 0.05
# float(without["lead"].min())
# ```
#
# ```{solution-end}
# ```
