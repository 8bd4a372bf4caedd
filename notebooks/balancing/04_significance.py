# %% [markdown]
# # Is the difference real?
#
# A sampler can come out ahead by luck. The paper tests for that, with paired t-tests, an analysis of variance
# (ANOVA) and Tukey's test on its F1 scores, and reports that CSMCR's lead is significant.
#
# On this page you will run those tests on our scores and on the paper's own Table 8, measure the size of each
# effect, and learn what four datasets can show. You need [the four ways to balance](03_samplers).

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
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from imblearn.pipeline import make_pipeline
from scipy import stats
from sklearn.preprocessing import StandardScaler

from ids_lib import FlowEncoder
from ids_lib.page import Run, by_model, colours, listing, say, show_figure, show_table
from ids_lib.studies.balancing import balance_before_split, load_tasks, score

run = Run("balancing", globals())
tasks = load_tasks(run, dataset, test_size)
epochs = run.epochs(hybrid_epochs)

# %% [markdown]
# ## The scores
#
# We take the networks of the last page from the cache, balanced before and after the split. The paper's tests use
# its Table 9, whose cells we do not have. Its Table 8 gives F1 for the same samplers on the same datasets, so we
# use that in its place.

# %%
names = ["CSMCR", "SMOTE", "Random"]
samplers = {
    (title, name): task.samplers(theta)[name]
    for title, task in tasks.items()
    for name in names
}
before, _ = balance_before_split(run, tasks, samplers, epochs, test_size)
models = {
    (title, name): make_pipeline(
        FlowEncoder(), StandardScaler(), sampler, tasks[title].hybrid(epochs)
    )
    for (title, name), sampler in samplers.items()
}
after = score(
    run.fit(models, {key: tasks[key[0]].splits for key in models}),
    tasks,
    ["Dataset", "Balancing"],
)
sources = {
    "Paper's Table 8": run.paper.table("table8")["f1"],
    "Ours, before the split": by_model(before["f1"]).mean(),
    "Ours, after the split": by_model(after["f1"]).mean(),
}
f1 = {
    source: values.unstack("Balancing", sort=False)[names]
    for source, values in sources.items()
}

# %% tags=["hide-input"]
table = pd.concat(f1, names=["Scores"]).rename_axis(columns=None)
show_table(
    table,
    "The F1 scores that we test; ours are means over the seeds.",
    digits=4,
    mirrors="Table 9",
)
figure, axes = plt.subplots(1, 3, figsize=(7.5, 3.3), sharey=True)
for ax, (source, scores) in zip(axes, f1.items(), strict=True):
    points = scores.stack().rename("F1").reset_index()
    style = {
        "palette": colours(names),
        "dodge": 0.4,
        "linestyle": "",
        "markers": ["o", "s", "^"],
    }
    sns.pointplot(
        points, x="Dataset", y="F1", hue="Balancing", markersize=5, ax=ax, **style
    )
    ax.set(title=source, xlabel="")
    ax.tick_params(axis="x", rotation=30)
    handles = ax.get_legend_handles_labels()
    ax.get_legend().remove()
figure.legend(*handles, loc="outside upper center", ncols=3, frameon=False)
show_figure(
    figure,
    "F1 by dataset and sampler, drawn from the paper's description of its figure.",
    alt="Dot plots of F1 for three samplers on each dataset: the paper's, and ours before and after the split.",
    mirrors="Figure 10",
)

# %% [markdown]
# ## Paired t-tests
#
# A paired test takes CSMCR's lead on each dataset and asks whether the mean lead is large beside its spread. The
# mean divided by the standard deviation is the *effect size* d, and t is d times the square root of the number of
# datasets. The p-value is the chance of a t this far from zero if neither sampler is better; below 0.05, a
# lead is called *significant*. The 95% interval holds the mean leads that the data do not rule out.
#
# The unit is the dataset. Seeds reuse the same flows, so counting each as a new observation would overstate the
# evidence.


# %%
def paired(scores, rival):
    lead = scores["CSMCR"] - scores[rival]
    # Equal scores have no spread. The table then shows a dash, so we need no warning.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        test = stats.ttest_rel(scores["CSMCR"], scores[rival])
        low, high = test.confidence_interval()
        d = lead.mean() / lead.std()
    effect = {"Mean lead": lead.mean(), "95% from": low, "95% to": high, "d": d}
    return effect | {"t": test.statistic, "p": test.pvalue}


enough = {source: scores for source, scores in f1.items() if len(scores) >= 3}
if len(tasks) < 3:
    say(
        f"Tests across datasets need at least three, and this run has {len(tasks)}. "
        "We test the paper's scores only."
    )
tests = {
    (source, rival): paired(scores, rival)
    for source, scores in enough.items()
    for rival in names[1:]
}
tests = pd.DataFrame(tests).T.rename_axis(["Scores", "CSMCR against"])
show_table(tests, "Paired t-tests of F1. A positive lead favours CSMCR.", digits=3)

# %% tags=["hide-input"]
printed = {name: run.paper.number(name).value for name in run.paper.numbers}
own = tests.loc["Paper's Table 8"]
say(
    f"The paper prints t = {printed['t-smote']} against SMOTE and {printed['t-random']} against random "
    f"under-sampling. Its Table 8 gives {own.loc['SMOTE', 't']:.2f} (p = {own.loc['SMOTE', 'p']:.2f}) and "
    f"{own.loc['Random', 't']:.2f} (p = {own.loc['Random', 'p']:.2f})."
)
found = [
    f"{rival} ({source[0].lower()}{source[1:]})"
    for source, rival in tests.index[tests["p"] < 0.05]
]
say(
    f"CSMCR differs significantly from {listing(found)}."
    if found
    else "No difference in the table is significant."
)

# %% [markdown]
# Table 9 may hold other scores than Table 8, and that could explain the gap. It would have to differ a good deal:
# in Table 8, SMOTE has the higher F1 on two datasets and ties on a third.
#
# ## ANOVA and Tukey's test
#
# A one-way ANOVA asks whether the three samplers' means differ by more than the scatter within each sampler
# explains. Its statistic, F, is the ratio of the two, and is near 1 if the samplers are alike. Tukey's test then
# compares each pair, allowing for the number of comparisons. The effect size, eta squared, is the share of all
# variance that lies between the samplers.


# %%
def three_way(scores):
    groups = [scores[name] for name in names]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        anova, tukey = stats.f_oneway(*groups), stats.tukey_hsd(*groups).pvalue
        eta_squared = scores.mean().var(ddof=0) / scores.to_numpy().var()
    return {
        "F": anova.statistic,
        "p": anova.pvalue,
        "Eta squared": eta_squared,
        "Tukey's p, SMOTE": tukey[0, 1],
        "Tukey's p, Random": tukey[0, 2],
    }


anovas = pd.DataFrame(
    {source: three_way(scores) for source, scores in enough.items()}
).T.rename_axis("Scores")
show_table(
    anovas,
    f"ANOVA of F1, and CSMCR against each rival. The paper prints F = {printed['anova-f']}.",
    digits=3,
)

# %% [markdown]
# These two tests forget that the scores come in pairs. An easy dataset lifts all three samplers, and they count
# that as noise, so they usually see less than the paired test does.
#
# A printed statistic also fixes its own p-value, given the number of datasets. That check needs no scores at all:
# four datasets leave t with 3 *degrees of freedom*, and F with 2 and 9.

# %%
t_smote, t_random, ratio = printed["t-smote"], printed["t-random"], printed["anova-f"]
implied = pd.DataFrame(
    [
        ["t against SMOTE", t_smote, printed["p-smote"], 2 * stats.t.sf(t_smote, 3)],
        ["t against Random", t_random, printed["p-random"], 2 * stats.t.sf(t_random, 3)],
        ["F", ratio, printed["anova-p"], stats.f.sf(ratio, 2, 9)],
    ],
    columns=["Statistic", "Printed value", "Printed p", "p with four datasets"],
).set_index("Statistic")
show_table(implied, "The paper's statistics, with two-sided p for t.", digits=3)

# %% [markdown]
# The printed p-values are somewhat smaller than four datasets allow, though each stays below 0.05.
#
# ## What four datasets can show
#
# A test that finds nothing has not shown that the samplers are equal. It may simply have too little to go on. Its
# *power* is the chance that it detects a real effect of a given size.

# %%
sizes = pd.Index([3, 4, 6, 10, 20], name="Datasets")
n = sizes.to_numpy()
critical = stats.t.ppf(0.975, n - 1)
power = {
    f"Power at d = {d}": stats.nct.sf(critical, n - 1, d * np.sqrt(n))
    for d in (0.5, 0.8, 2.0)
}
show_table(
    pd.DataFrame({"Smallest significant d": critical / np.sqrt(n), **power}, sizes),
    "What a paired t-test at the 5% level can detect.",
)

# %% [markdown]
# By convention a d of 0.8 is a large effect, and four datasets miss it four times in five. They can confirm only a
# lead that is nearly the same everywhere. The interval in the first table of tests is the better summary: it shows
# which leads and losses the data still allow.
#
# ## The paper's statements
#
# Each seed repeats the whole study once, so we run the tests seed by seed, balanced before the split, with
# balancing after the split as the control.


# %% tags=["hide-input"]
def seed_by_seed(scores):
    rows = []
    for seed in seeds if len(tasks) >= 3 else []:
        table = scores["f1"].xs(seed, level="seed").unstack("Balancing")
        smote, random, three = (
            paired(table, "SMOTE"),
            paired(table, "Random"),
            three_way(table[names]),
        )
        rows.append(
            [smote["t"], smote["p"], random["t"], random["p"], three["F"], three["p"]]
        )
        rows[-1] += [three["Tukey's p, SMOTE"], three["Tukey's p, Random"]]
    keys = [
        "t-smote",
        "p-smote",
        "t-random",
        "p-random",
        "anova-f",
        "anova-p",
        "tukey-smote",
        "tukey-random",
    ]
    return pd.DataFrame(rows, columns=keys, dtype=float)


ours, control = seed_by_seed(before), seed_by_seed(after)
statements = {
    "significant-over-smote": (
        "CSMCR's F1 is significantly above SMOTE's (paired t-test)",
        "t-smote",
        "p-smote",
        0.05,
    ),
    "significant-over-random": (
        "CSMCR's F1 is significantly above random under-sampling's (paired t-test)",
        *("t-random", "p-random", 0.05),
    ),
    "samplers-differ": (
        "The three samplers' F1 scores differ significantly (ANOVA)",
        "anova-f",
        "anova-p",
        0.05,
    ),
    "tukey-over-random": (
        "Tukey's test puts CSMCR above random under-sampling with p below 0.01",
        *("t-random", "tukey-random", 0.01),
    ),
}
for key, (claim, sign, p, level) in statements.items():
    holds, other = ((table[sign] > 0) & (table[p] < level) for table in (ours, control))
    lowest = f"lowest p over the seeds: {ours[p].min():.3f}" if len(ours) else ""
    run.claims.statement(
        key, "Significance", claim, holds=holds, control=other, ours=lowest
    )
for key, values in ours.items():
    run.claims.number(key, values)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: balancing-significance-sign
#
# The t-test assumes that the leads are normally distributed, which four values cannot confirm. The sign test
# assumes less: it only counts wins. How many datasets must a sampler win, out of as many, to reach p < 0.05?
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
# Leave each out in turn. Most of the lead is Bot-IoT's, and one large lead raises the spread along with the mean,
# which is why t stays small.

# %%
theirs = f1["Paper's Table 8"]
without = pd.DataFrame(
    {title: paired(theirs.drop(title), "Random") for title in theirs.index}
).T
show_table(
    without[["Mean lead", "t", "p"]].rename_axis("Without"),
    "CSMCR against Random in Table 8.",
    digits=3,
)

# %% [markdown]
# ```{solution-end}
# ```
