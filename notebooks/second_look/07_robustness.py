# %% [markdown]
# # Robustness
#
# **Does the detector still work when the sender changes what is free to change?** A source port, a TCP
# window, the padding of a packet and the pause before it are all the sender's choice, and they differ between
# tools and between versions of one tool. Yet the source port is among study 1's three most important features
# {cite:p}`study1`, and a window size is study 2's first {cite:p}`study2`.
#
# On this page you will measure how much recall rests on such fields, and try the obvious cure. We only edit
# numbers in stored test rows: no traffic is made, and no change is steered by a model's answers. You need
# [shortcuts](03_shortcuts).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
test_size = 0.3  # the share of rows kept for testing
ann_epochs = 100  # passes of the ANN over the training rows
pearson_k = 32  # the features that the Pearson selector keeps
variance_kept = 0.99  # the share of the variance that PCA keeps
padding_factor = 2  # padded packets are up to this many times larger
slowdown = 10  # slowed flows last up to this many times longer

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import (
    ANNClassifier,
    FlowEncoder,
    PearsonSelector,
    XGBoostClassifier,
    split_flows,
)
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    by_model,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.second_look import attack_or_normal, borrow, sender_fields, stretch

run = Run("second_look", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## What a sender controls
#
# One choice reaches many columns: slowing down changes every duration, gap and rate. We find the columns by
# their names, with patterns written for this book's datasets. On your own flows, check this table before you
# trust the rest of the page.

# %%
fields = {
    choice: powers for choice, powers in sender_fields(flows.features).items() if powers
}
controlled = [
    name for name in flows.features if any(name in powers for powers in fields.values())
]

# %% tags=["hide-input"]
found = {
    choice: {"Count": len(powers), "Columns": listing(powers)}
    for choice, powers in fields.items()
}
if fields:
    show_table(
        pd.DataFrame(found).T.rename_axis("Choice"),
        "The columns that each choice of a sender reaches.",
    )
    say(f"That makes {len(controlled)} of the {flows.features.shape[1]} features.")
else:
    say(
        "No column's name marks it as a sender's choice, so nothing is changed below and no claim is tested."
    )

# %% [markdown]
# ## Changing the test rows
#
# An attack row borrows its source port or its window from a random normal training row, so the value is one
# that real traffic uses. A row that has no such field, like a UDP flow with no window, stays as it is.
# Padding multiplies sizes by `padding_factor`, and delay multiplies times, and divides rates, by `slowdown`. Where
# that would take a column outside the range of the training rows, the row gets a smaller factor.


# %%
def changed(rows, choices, split, seed):
    factors = {"Padding": padding_factor, "Timing": slowdown}
    for choice in choices:
        if choice in factors:
            rows = stretch(rows, fields[choice], factors[choice], split.X_train)
        else:
            rows = borrow(
                rows, list(fields[choice]), split.X_train[split.y_train == "Normal"], seed
            )
    return rows


changes = {
    "Nothing": [],
    **{choice: [choice] for choice in fields},
    "All together": list(fields),
}
attacks = {
    (change, split.seed): changed(
        split.X_test[split.y_test != "Normal"], choices, split, split.seed
    )
    for split in splits
    for change, choices in changes.items()
}

# %% [markdown]
# This is an approximation. We scale a flow's statistics and do not rebuild its packets, so a column that
# mixes both directions moves as if the replies had changed too. Slowing also stretches the wait for a reply,
# which a sender controls only in part. Nor do we check that the attack would still work: a flood that is ten
# times slower may be no flood.
#
# ## Three detectors, and a cure
#
# We take study 1's tree and XGBoost, trained on attack or normal, and study 2's best pipeline, for which any
# answer but Normal is an alarm. The cure is to train XGBoost without the sender's columns: what it never sees
# cannot mislead it.

# %%
tree = make_pipeline(FlowEncoder(), StandardScaler(), DecisionTreeClassifier(max_depth=20))
xgboost = make_pipeline(FlowEncoder(), StandardScaler(), XGBoostClassifier())
network = ANNClassifier(epochs=run.epochs(ann_epochs))
ann = make_pipeline(
    FlowEncoder(),
    PearsonSelector(k=pearson_k),
    StandardScaler(),
    PCA(variance_kept),
    network,
)

binary = [attack_or_normal(split) for split in splits]
models = {"Decision tree": tree, "XGBoost": xgboost, "ANN": ann}
rows_for = {"Decision tree": binary, "XGBoost": binary, "ANN": splits}
blind = "XGBoost, fewer columns"
if 0 < len(controlled) < flows.features.shape[1]:
    models[blind] = xgboost
    rows_for[blind] = [
        split.but(features=flows.features.drop(columns=controlled)) for split in binary
    ]
results = run.fit(models, rows_for)

# %% [markdown]
# We compute recall for each kind of attack and then average, so that the largest kind does not hide the
# others.

# %%
per_kind, false_alarms = {}, {}
for name, fitted in results.items():
    for result in fitted:
        split = result.split
        false_alarms[name, split.seed] = (
            100 * (result.predicted != "Normal")[split.y_test == "Normal"].mean()
        )
        for change in changes:
            rows = attacks[change, split.seed][split.features.columns]
            alarm = pd.Series(result.predict(rows) != "Normal", rows.index)
            per_kind[name, change, split.seed] = 100 * alarm.groupby(flows.classes).mean()
per_kind = pd.DataFrame(per_kind).T.rename_axis(["Model", "Change", "seed"])
recall = per_kind.mean(axis=1).rename("recall")

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 3.5))
sns.barplot(
    recall.reset_index(),
    x="Change",
    y="recall",
    hue="Model",
    palette=colours(models) | {blind: "0.6"},
    errorbar=("pi", 100),
    ax=ax,
)
ax.set(
    xlabel="What the sender changes", ylabel="Recall, mean over kinds (%)", ylim=(0, 100)
)
sns.move_legend(
    ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=4, title=None, frameon=False
)
show_figure(
    figure,
    "Recall on the attack test rows as stored and after each change. Whiskers span the seeds.",
    alt="Grouped bars of each detector's recall, for each change that a sender can make.",
)
before, after = (
    recall.xs(change, level="Change") for change in ["Nothing", "All together"]
)
scores = in_percent(results.scores()).assign(
    **{
        "Recall, stored": before,
        "Recall, all changes": after,
        "fpr": pd.Series(false_alarms),
    }
)
show_table(
    over_seeds(scores, ["Recall, stored", "Recall, all changes", "fpr", *BESIDE_THE_PAPER]),
    "Recall over kinds, and the usual scores on the stored test rows, in per cent. "
    "The ANN's macro F1 and accuracy "
    "are over all classes; the others' are over two.",
)

# %% [markdown]
# A detector without the sender's columns has level bars by construction, so they prove nothing. What matters
# is their height, and the price in the FPR column, the share of normal flows that raise an alarm. That model
# also still reads packet counts, flags and the destination port, on which a sender has some influence.
#
# A mean can hide a kind of attack that vanishes altogether, so we look at XGBoost kind by kind.

# %% tags=["hide-input"]
of_xgboost = by_model(per_kind).mean().loc["XGBoost"].T
figure, ax = plt.subplots(figsize=(7.5, 1 + 0.3 * len(of_xgboost)))
sns.heatmap(
    of_xgboost,
    annot=True,
    fmt=".0f",
    cmap="Blues",
    vmin=0,
    vmax=100,
    cbar=False,
    linewidths=1,
    ax=ax,
)
tested = splits[0].y_test.value_counts()
ax.set_yticks(
    [place + 0.5 for place in range(len(of_xgboost))],
    [f"{kind} ({tested.get(kind, 0):,})" for kind in of_xgboost.index],
    rotation=0,
)
ax.set_xticks(ax.get_xticks(), [name.replace(" ", "\n") for name in of_xgboost], rotation=0)
ax.set(xlabel="What the sender changes", ylabel="")
show_figure(
    figure,
    "XGBoost's recall on each kind of attack, in per cent and averaged over the seeds. "
    "Test rows are in brackets.",
    alt="A grid of recall with a row for each kind of attack and a column for each change.",
)
lost = of_xgboost["Nothing"] - of_xgboost["All together"]
say(
    f"Kinds that lose over 20 points with all changes together: {listing(lost.index[lost > 20])}."
)

# %% [markdown]
# These changes are blind. A sender who could try the detector and keep what works would do at least as well,
# so a fall here shows a weakness, while the lack of one does not show safety.
#
# ## Findings

# %% tags=["hide-input"]
fall = (before - after).unstack("Model")
studied = ["Decision tree", "XGBoost", "ANN"]
run.claims.statement(
    "sender-fields-cost-recall",
    "Second look 7",
    "Other ports, windows, sizes and timing cost each of three detectors over 5 points "
    "of recall (mean over kinds)",
    holds=(fall[studied] > 5).all(axis=1) if fields else [],
    ours=", ".join(
        f"{name} {before[name].mean():.1f}% to {after[name].mean():.1f}%"
        for name in studied
    ),
)
if "Source port" in fields:
    other_port = recall.xs("Source port", level="Change")["XGBoost"]
    run.claims.statement(
        "source-port-costs-recall",
        "Second look 7",
        "Another source port alone costs XGBoost over 1 point of recall (mean over kinds)",
        holds=before["XGBoost"] - other_port > 1,
        ours=f"{before['XGBoost'].mean():.1f}% to {other_port.mean():.1f}%",
    )
if blind in models:
    run.claims.statement(
        "dropping-sender-fields-helps",
        "Second look 7",
        "Trained without the sender's fields, XGBoost catches more of the changed attacks",
        holds=after[blind] > after["XGBoost"],
        ours=f"{after[blind].mean():.1f}% against {after['XGBoost'].mean():.1f}%, with "
        f"{scores.loc[blind, 'fpr'].mean():.2f}% false alarms against "
        f"{scores.loc['XGBoost', 'fpr'].mean():.2f}%",
    )
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: second-look-robustness-augment
#
# Another cure keeps the columns and adds a changed copy of every attack row to the training rows. Try it with
# the tree. Why is the result too kind?
# ```
#
# ```{solution-start} second-look-robustness-augment
# :class: dropdown
# ```
#
# We train on the very changes that we test. A sender who picks other ones is not covered.

# %%
split = binary[0]
copies = changed(
    split.X_train[split.y_train == "Attack"], list(fields), split, split.seed + 1
)
X, y = pd.concat([split.X_train, copies]), [*split.y_train, *["Attack"] * len(copies)]
hardened = make_pipeline(
    FlowEncoder(), DecisionTreeClassifier(max_depth=20, random_state=split.seed)
).fit(X, y)
rows = attacks["All together", split.seed]
alarm = pd.Series(hardened.predict(rows) == "Attack", rows.index)
say(
    f"With seed {split.seed}, on the changed rows the tree's recall over kinds goes from "
    f"{after['Decision tree', split.seed]:.1f}% to "
    f"{alarm.groupby(flows.classes).mean().mean():.1%}."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-robustness-normal
#
# Normal traffic changes too, after a firmware update or on a slower link. Apply all the changes to the
# *normal* test rows. What happens to the tree's false alarms?
# ```
#
# ```{solution-start} second-look-robustness-normal
# :class: dropdown
# ```
#
# A model that has learned the exact sizes and rhythms of a few devices can fail in both directions.

# %%
drifted = changed(split.X_test[split.y_test == "Normal"], list(fields), split, split.seed)
stored = false_alarms["Decision tree", split.seed]
later = (results["Decision tree"][0].predict(drifted) == "Attack").mean()
say(f"With seed {split.seed}, false alarms go from {stored:.2f}% to {later:.2%}.")

# %% [markdown]
# ```{solution-end}
# ```
