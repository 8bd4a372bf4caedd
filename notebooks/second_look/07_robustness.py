# %% [markdown]
# # Robustness
#
# A source port, a TCP window, the padding of a packet and the pause before it are all the sender's choice. Yet the
# source port is among study 1's top three features {cite:p}`study1`, and a window size is study 2's first
# {cite:p}`study2`. Does a detector still work when they change?
#
# On this page you will measure how much recall rests on such fields, and try a cure. We only edit stored test rows:
# no traffic is made. You need [shortcuts](03_shortcuts).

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
import re

import numpy as np
import pandas as pd
from sklearn.base import clone

from ids_lib import InputError
from ids_lib.page import Run, require, say, show_figure, show_table
from ids_lib.studies import classifiers, selection
from ids_lib.studies.second_look import attack_or_normal

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

# %% [markdown]
# ## What a sender controls
#
# One choice reaches many columns, each with a power: half the speed doubles a duration (1) and halves a rate (−1). We
# find the columns by name, so on your own flows check the table.

# %%
N_BAIOT = r"^(mi_dir|h|hh|hphp)_l.*_"
# For each choice: names beyond its reach, then patterns with powers. The first match decides.
PATTERNS = {
    "Source port": (r"^$", {r"^(id_orig_p|s_?port|(l4_)?(src|source)_?port)$": 1}),
    "Window size": (r"bwd|backward", {r"window_size|(^|_)win(_|$)": 1}),
    "Padding": (
        r"bwd|backward|^d(st_)?bytes|(^|_)win|header",
        {
            rf"len(gth)?_var|{N_BAIOT}(variance|radius)": 2,
            r"payload|(packet|pkt)s?_(len|size)|totlen|total_length|seg(ment)?_size_avg|byte?s": 1,
            rf"(bulk|blk)_rate|{N_BAIOT}(mean|std|magnitude|covariance)": 1,
        },
    ),
    "Timing": (
        r"^$",
        {
            r"jit.*variance": 2,
            r"(^|_)(dur|iat)|^active|^idle|jit.*mean|^(min|max|mean|stddev|sum)$": 1,
            r"per_sec|_s$|(^|_)[sd]?rate(_|$)|_l\d.*_weight$": -1,
        },
    ),
}


# %%
def sender_fields(features):
    found = {choice: {} for choice in PATTERNS}
    for column in features.select_dtypes("number"):
        name = re.sub(r"[\W_]+", "_", column.lower()).strip("_")
        for choice, (beyond_reach, patterns) in PATTERNS.items():
            powers = [power for each, power in patterns.items() if re.search(each, name)]
            if powers and not re.search(beyond_reach, name):
                found[choice][column] = powers[0]
    return {choice: powers for choice, powers in found.items() if powers}


fields = sender_fields(flows.features)
require(
    fields,
    "No column's name marks it as a port, a window, a size or a time, so nothing can be changed.",
)
reached = pd.Series({choice: ", ".join(powers) for choice, powers in fields.items()})
show_table(
    reached.rename_axis("Choice").to_frame("Columns"),
    "The columns that each choice reaches.",
)

# %% [markdown]
# ## Changing the test rows
#
# An attack row borrows its source port or its window from a random normal training row. Zero or less means that the
# flow has no such field, and stays.


# %%
def borrow(rows, columns, lenders, seed):
    usable = lenders.loc[(lenders[columns] > 0).any(axis=1), columns]
    if usable.empty:
        return rows
    lent = usable.sample(len(rows), replace=True, random_state=seed).set_axis(rows.index)
    return rows.assign(**rows[columns].mask((rows[columns] > 0) & (lent > 0), lent))


# %% [markdown]
# Padding doubles the sizes, and timing slows a flow tenfold. A row gets a smaller factor where a column would leave
# the range of the training rows.


# %%
def stretch(rows, powers, factor, seen):
    if not factor >= 1:
        raise InputError(
            f"A sender adds bytes or delay: a factor is 1 or more, not {factor}."
        )
    power = pd.Series(powers, dtype=float)
    values = rows[power.index].where(lambda table: np.isfinite(table) & (table > 0))
    known = seen[power.index].where(np.isfinite)
    limit = known.max().where(power > 0, known.min()).clip(lower=0)
    room = values.div(limit).pow(-1 / power).min(axis=1).fillna(1).clip(1, factor)
    stretched = values * room.to_numpy()[:, None] ** power.to_numpy()
    return rows.assign(**stretched.fillna(rows[power.index]))


# %%
def changed(rows, choices, each, seed):
    factors = {"Padding": run.settings.padding_factor, "Timing": run.settings.slowdown}
    for choice in choices:
        if choice in factors:
            rows = stretch(rows, fields[choice], factors[choice], each.X_train)
        else:
            rows = borrow(
                rows, list(fields[choice]), each.X_train[each.y_train == "Normal"], seed
            )
    return rows


changes = {
    "Nothing": [],
    **{choice: [choice] for choice in fields},
    "All together": list(fields),
}
attacks = {
    (change, each.seed): changed(
        each.X_test[each.y_test != "Normal"], choices, each, each.seed
    )
    for each in splits
    for change, choices in changes.items()
}

# %% [markdown]
# We scale a flow's statistics and do not rebuild its packets. Nor do we check that the attack still works: a slowed
# flood may be no flood.
#
# ## Three detectors, and a cure
#
# We take study 1's tree and XGBoost, and study 2's ANN. The cure is to train XGBoost without the sender's
# columns.

# %%
binary = [attack_or_normal(each) for each in splits]
detectors = {name: classifiers.pipelines()[name] for name in ["Decision tree", "XGBoost"]}
detectors = run.configure(detectors)
ann = run.configure(selection.best_pipeline())
results = run.fit(detectors, binary) | run.fit({"ANN": ann}, splits)

rest = flows.features.drop(columns=[name for powers in fields.values() for name in powers])
if not rest.empty:
    cure = {"XGBoost, fewer columns": detectors["XGBoost"]}
    results |= run.fit(cure, [each.but(features=rest) for each in binary])

# %% [markdown]
# We average recall over the kinds of attack, so that the largest does not hide the others.


# %%
def by_kind(fit):
    found = {}
    for change in changes:
        rows = attacks[change, fit.split.seed][fit.split.features.columns]
        alarm = pd.Series(fit.predict(rows) != "Normal", rows.index)
        found[change] = alarm.groupby(flows.classes).mean()
    return pd.concat(found, names=["variant", "arm"]).to_frame("kind_recall")


def over_kinds(fit):
    return by_kind(fit).groupby("variant", sort=False).mean()


recall = run.record("changes", results, over_kinds)
run.show(recall, ["kind_recall"], "After each change.", across="model", variant="Change")

# %% tags=["hide-input"]
show_figure(
    run.plot(recall, ["kind_recall"], y="variant", hue="model"),
    "Recall on the attack test rows, as stored and after each change. Whiskers span the seeds.",
    alt="Dots for each detector's recall, with a row for each change that a sender can make.",
)

# %% [markdown]
# All the changes together take the tree from {ours}`changes/kind_recall/Decision tree/Nothing` to
# {ours}`changes/kind_recall/Decision tree/All together`, XGBoost to {ours}`changes/kind_recall/XGBoost/All together`
# and the ANN to {ours}`changes/kind_recall/ANN/All together`. The cure cannot move, by construction. What matters is
# its price in false alarms.


# %%
def false_alarms(fit):
    return {"fpr": (fit.predicted != "Normal")[fit.split.y_test == "Normal"].mean()}


run.show(
    run.record("cure", results, false_alarms),
    ["fpr"],
    "False alarms on the stored normal test rows.",
)

# %% [markdown]
# They rise from {ours}`cure/fpr/XGBoost` to {ours}`cure/fpr/XGBoost, fewer columns`. And the cure still reads packet
# counts and flags, on which a sender has some influence. Now XGBoost, kind by kind.

# %%
kinds = run.record("changes-by-kind", results["XGBoost"], by_kind)
run.show(
    kinds,
    ["kind_recall"],
    "XGBoost, after each change, for each kind alone.",
    across="variant",
    arm="Attack",
)

# %% [markdown]
# Timing does most of the harm. The SSH brute force, with eleven test rows, loses most on average, but keeps anything
# from {ours}`changes-by-kind/kind_recall/All together/Metasploit_Brute_Force_SSH|min|0` to
# {ours}`changes-by-kind/kind_recall/All together/Metasploit_Brute_Force_SSH|max|0` recall.
#
# ## Findings
#
# These changes are blind. A sender who could try the detector would do at least as well, so a fall shows a weakness,
# and the lack of one does not show safety.
#
# ```{claims} sender-fields-cost-recall dropping-sender-fields-helps
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-robustness-augment
#
# Another cure adds a changed copy of every attack row to the training rows. Try it with the tree. Why is the result
# too kind?
# ```

# %% [markdown]
# ```{solution-start} second-look-robustness-augment
# :class: dropdown
# ```
#
# The tree gets back its recall, because we train on the very changes that we test.

# %%
first = binary[0]
copies = changed(first.X_train[first.y_train == "Attack"], fields, first, first.seed + 1)
hardened = clone(results["Decision tree"][0].model)
hardened.fit(
    pd.concat([first.X_train, copies]), [*first.y_train, *["Attack"] * len(copies)]
)
rows = attacks["All together", first.seed]
alarm = pd.Series(hardened.predict(rows) == "Attack", rows.index)
say(
    f"Recall over kinds, after all changes: {alarm.groupby(flows.classes).mean().mean():.1%}."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-robustness-normal
#
# Normal traffic changes too, after a firmware update or on a slower link. Apply all the changes to the *normal* test
# rows. What happens to the tree's false alarms?
# ```

# %% [markdown]
# ```{solution-start} second-look-robustness-normal
# :class: dropdown
# ```
#
# They go from under one normal flow in a hundred to about one in five. A model that has learned a few devices'
# rhythms fails in both directions.

# %%
drifted = changed(first.X_test[first.y_test == "Normal"], fields, first, first.seed)
say(
    f"FPR after the changes: {(results['Decision tree'][0].predict(drifted) == 'Attack').mean():.1%}."
)

# %% [markdown]
# ```{check} The tree's FPR after the changes, on the first split and with its seed, from 0 to 1
# :within: 0.1
# float((results["Decision tree"][0].predict(drifted) == "Attack").mean())
# ```
#
# ```{solution-end}
# ```
