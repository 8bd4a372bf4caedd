# %% [markdown]
# # Audit my flows
#
# **Can a score on these flows be trusted?** This page looks for the faults that [the primer](../primer/03_leakage)
# describes, and says what to do about those that it finds:
#
# ```bash
# ids-book run workbench/01_audit -p dataset flows.csv
# ```

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"; your own flows always get "paper"
seeds = [0]  # each gives one split of each kind
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows

# %% tags=["imports"]
import re
import shlex

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ids_lib import DataLacks, FlowEncoder, confusion, listing, per_class, twin_ids
from ids_lib.page import Run, say, show_figure, show_table
from ids_lib.studies.workbench import profile_for

# %% [markdown]
# ## What to do, worst first

# %% tags=["hide-input"]
say("The findings appear here once the last cell has run.", display_id="findings")
MEND, REPORT, TIDY = LEVELS = "Mend", "Report", "Tidy"
findings = {}


def few(names, most=5):
    rest = [f"{len(names) - most} more"] if len(names) > most else []
    return listing([*names[:most], *rest])


def dropping(names):
    """The option that leaves these columns out, along with those left out already."""
    names = list(dict.fromkeys([*([drop] if isinstance(drop, str) else drop), *names]))
    is_plain = all(re.fullmatch(r"[\w ./-]+", name) for name in names)
    return f"-p drop {shlex.quote(','.join(names) if is_plain else repr(names))}"


# %% [markdown]
# *Mend* what can make a score wrong, *report* what belongs beside it, and *tidy* the rest. Pass the options to
# [the comparison](02_compare) and [the detector](04_detector). The limits are rules of thumb: a short list is no proof
# of sound data.
#
# ## Classes and twins
#
# A *twin* is a row that equals another in every feature but the ports. Where twins have different labels, the
# minority is *outvoted*: without the ports, no model can get it right along with the rest.

# %%
run = Run("workbench", profile_for(dataset, profile, test_dataset), seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
whole = run.split(flows)


# %%
def census(flows):
    rows = pd.DataFrame({"twin": whole[0].twins, "name": whole[0].labels})
    majority = (
        rows.value_counts().reset_index().drop_duplicates("twin").set_index("twin")["name"]
    )
    rows["twins"] = rows.duplicated("twin", keep=False)
    rows["outvoted"] = rows["name"] != rows["twin"].map(majority)
    counts = rows["name"].value_counts()
    shares = rows.groupby("name")[["twins", "outvoted"]].mean().loc[counts.index]
    return shares.assign(rows=counts, share=counts / len(rows))


by_class = run.record("classes", flows, census)
run.show(by_class, ["rows", "share", "twins", "outvoted"], "The classes.", variant="Class")

# %% [markdown]
# The largest share is the accuracy of always answering that class.

# %%
classes = by_class.groupby("variant", sort=False)[["rows", "share", "outvoted"]].first()
floor, rare = classes["share"].max(), classes.query("rows < 100")
if floor > 0.6:
    text = f"Always answering {classes.index[0]} is {floor:.1%} accurate. Use macro F1."
    findings["floor"] = REPORT, floor, text
if len(rare):
    text = f"Under 100 rows: {few(rare.index)}. Give each recall its interval, or collect more."
    findings["rare"] = REPORT, len(rare) / len(classes), text
if (worst := classes["outvoted"].max()) >= 0.01:
    level = MEND if classes["outvoted"].mean() >= 0.02 else REPORT
    text = f"Twins with other labels outvote {worst:.1%} of {classes['outvoted'].idxmax()}."
    text += " Check those labels, merge the classes, or add a column that tells them apart."
    findings["conflicts"] = level, classes["outvoted"].mean(), text

# %% [markdown]
# Labelling by time can mislabel other traffic. One sign is a class named after a protocol that it does not use.

# %%
protocols = {
    "1": "ICMP",
    "6": "TCP",
    "17": "UDP",
    "icmp": "ICMP",
    "tcp": "TCP",
    "udp": "UDP",
}
signs = {"ICMP": "icmp", "TCP": r"tcp|(?<![a-z])syn(?![a-z])|synflood", "UDP": "udp"}
for column in flows.features.filter(regex=r"(?i)^(ip\W?|l4_)?proto(col)?([ _]?type)?$"):
    values = flows.features[column].astype("category")
    used = values.map(lambda value: protocols.get(str(value).lower().removesuffix(".0")))
    for name in classes.index:
        named = [each for each, sign in signs.items() if re.search(sign, name.lower())]
        rows = used[whole[0].labels == name]
        if named and len(others := rows[rows.notna() & ~rows.isin(named)]) > len(rows) / 5:
            share = len(others) / len(rows)
            text = f"{share:.0%} of {name} is not {listing(named)}, but mostly {others.mode().iloc[0]}."
            findings[f"protocol of {name}"] = (
                MEND,
                share,
                f"{text} Check how it was labelled.",
            )

# %% [markdown]
# A random split puts twins on both sides, so that a model is tested on rows that it has learnt. Noise would hide
# them, so we also count *near twins*, which are equal when rounded to two significant digits.


# %%
def rounded(column):
    if column.dtype.kind != "f":
        return column
    with np.errstate(invalid="ignore"):  # of infinite values
        unit = 10 ** (np.floor(np.log10(column.abs().where(column != 0, 1))) - 1)
        return (column / unit).round() * unit


# %%
near = np.zeros(len(flows.labels), np.uint64)
for name in flows.features.columns.difference(flows.ports):  # in turn, to copy no table
    near = 1_000_003 * near ^ twin_ids(
        flows.but(features=rounded(flows.features[name]).to_frame())
    )


# %%
def seen(split):
    return {
        "seen": 1 - split.unseen.mean(),
        "nearly_seen": 1 - split.but(twins=near).unseen.mean(),
    }


overlap = run.record("twins", whole, seen)
run.show(overlap, ["seen", "nearly_seen"], "Test rows that have a twin in training.")
exact, nearly = overlap[["seen", "nearly_seen"]].mean()
if nearly >= 0.05:
    text = f"{exact:.1%} of the test rows have a twin in training, and {nearly:.1%} a near twin."
    findings["twins"] = REPORT, nearly, f"{text} Give the accuracy on unseen rows too."

# %% [markdown]
# ## Columns
#
# A column is a *copy* if it ranks the rows as an earlier one does, as bits do beside bytes. It is *clock-like* if it
# rises or falls with the time (failing that, with the row's number), or if its values could be dates counted from
# 1970. A clock tells when an attack was recorded, not what it looks like.

# %%
columns = flows.features.items
constant = [
    name
    for name, column in columns()
    if column.isna().all() or column.eq(column.iloc[0]).all()
]
gaps = [
    name
    for name, column in columns()
    if column.dtype.kind == "f" and not np.isfinite(column).all()
]
sample = flows.sample(run.settings.audit_rows)
if sample is not flows:
    say(f"{sample.notes[-1]} The checks below use it; -p audit_rows sets its size.")

# %%
encoded = FlowEncoder().fit_transform(sample.features).astype(float)
ranks = encoded.loc[:, encoded.max() > encoded.min()].rank()
row_number = pd.Series(np.arange(len(ranks)))
has_time = "time" in sample.context
time = sample.context.get("time", row_number).rank(na_option="top")

with np.errstate(invalid="ignore"):  # the time may be constant
    alike = abs(np.corrcoef([time, *ranks.to_numpy().T]))[1:]
copies = ranks.columns[np.tril(alike[:, 1:] > 1 - 1e-12, -1).any(axis=1)]
drifts = ranks.columns[alike[:, 0] > 0.99]


# %%
def holds_dates(column):
    low, high = column[np.isfinite(column) & (column != 0)].quantile([0.25, 0.75])
    ticks_a_second = 1, 1e3, 1e6, 1e9
    return high < 1.1 * low and any(1e9 < low / ticks < 2.2e9 for ticks in ticks_a_second)


numbers = sample.features.select_dtypes("number")
dates = [name for name in numbers if name in ranks and holds_dates(numbers[name])]
clocks = list(dict.fromkeys([*drifts, *dates]))
is_sorted = len(drifts) > 0 and not has_time

# %%
unless = "Unless the file was only sorted by one, leave" if is_sorted else "Leave"
odd_columns = {
    "Clock-like": (clocks, MEND, f"{unless} them out: {dropping(clocks)}"),
    "Missing or infinite values": (gaps, TIDY, "Fill them from training rows alone."),
    "Constant": (constant, TIDY, "A constant column can go."),
    "Copies of another": (copies, TIDY, "They count twice in distances and PCA."),
}
for kind, (names, level, remedy) in odd_columns.items():
    say(f"{kind}: {listing(names)}.")
    if len(names):
        findings[kind] = (
            level,
            len(names) / encoded.shape[1],
            f"{kind}: {few(names)}. {remedy}",
        )

# %% [markdown]
# Next, with one seed, a small tree learns from each column alone, even the time and those that are no features. From
# here on we judge by *mean recall*, which counts every class the same.

# %%
at_random = whole if sample is flows else run.split(sample)
outside = FlowEncoder().fit_transform(
    sample.set_aside.assign(**{"time": time} if has_time else {})
)
candidates = dict(ranks.items()) | {
    f"{name} (no feature)": c.astype(float).rank() for name, c in outside.items()
}
codes = sample.classes.factorize()[0]


# %%
def alone(split):
    small = DecisionTreeClassifier(max_leaf_nodes=max(32, 2 * len(classes)), random_state=0)
    actual, found = codes[split.test], {}
    for name, column in candidates.items():
        values = column.to_numpy()[:, None]
        answers = small.fit(values[split.train], codes[split.train]).predict(
            values[split.test]
        )
        recall = per_class(confusion(actual, answers)).query("rows > 0")["recall"]
        found[name] = {"accuracy": (actual == answers).mean(), "mean_recall": recall.mean()}
    return pd.DataFrame(found).T.sort_values("mean_recall", ascending=False)


# %%
single = run.measure(at_random[:1], alone)
run.show(single[:8], ["mean_recall", "accuracy"], "The best columns.", variant="Column")
usable = single[single["variant"].isin(flows.features.columns)]
strongest = run.record(
    "best-column", usable, lambda rows: rows[["mean_recall", "accuracy"]].iloc[0]
)

# %%
telling = single.query("mean_recall >= 0.9").set_index("variant")["mean_recall"]
if len(shortcuts := telling[telling.index.isin(usable["variant"])]):
    best, names = shortcuts.max(), list(shortcuts.index)
    text = f"One column alone reaches a mean recall of up to {best:.1%}: {few(names)}."
    text += f" Find out why. If it describes the laboratory and not the attack: {dropping(names)}"
    findings["shortcut"] = MEND, best, text

# %%
if by_clock := telling.get("time (no feature)"):
    text = f"The time alone reaches a mean recall of {by_clock:.1%}: the classes were recorded apart, so whatever"
    text += " changed in between passes for an attack. Record normal traffic during the attacks too."
    findings["clock"] = MEND, by_clock, text

# %% [markdown]
# ## Harder tests
#
# We test study 1's tree on each class's later flows, and on hosts and files that it never trained on.

# %%
is_given = "part" in sample.context  # a given test set stays the test set
plain = "On the test set" if is_given else "At random"
splits, untested, cannot_follow = {plain: at_random}, [], set()
for by in [] if is_given else ["time", "host", "file"]:
    if by != "time" and by in sample.context:
        sources = sample.context[by].groupby(sample.classes).nunique(dropna=False)
        if len(lone := sources.index[sources == 1]):
            text = f"All flows of {few(lone)} come from one {by} each, so no test here shows that they are"
            findings[f"one {by}"] = (
                REPORT,
                len(lone) / len(sources),
                f"{text} known on another. Say so.",
            )
        cannot_follow |= {f"By {by}"} if "Normal" in lone else set()
        if len(lone) == len(sources):
            continue
    try:
        splits[f"By {by}"] = run.split(sample, by=by)
    except DataLacks as lack:
        say(str(lack))
        untested += [by] * (by != "file")

# %% [markdown]
# Without a time, we test on each class's last rows; their order need not be that of time. We also take away ports and
# clocks, and score the *unseen* test rows, which have no twin in training.

# %%
if not (has_time or is_sorted or is_given):
    in_order = run.split(sample.but(context=pd.DataFrame({"time": row_number})), by="time")
    splits["By row order"] = [each.but(by="row order") for each in in_order]
for name, left_out in {
    "Without ports": list(flows.ports),
    "Without clocks": clocks,
}.items():
    if 0 < len(left_out) < encoded.shape[1]:
        rest = sample.features.drop(columns=left_out)
        splits[name] = [each.but(features=rest) for each in at_random]
if has_unseen := all(each.unseen.any() for each in at_random):
    splits[plain] = [
        each.but(other_tests={"unseen": each.test[each.unseen]}) for each in at_random
    ]

# %%
tree = make_pipeline(FlowEncoder(), DecisionTreeClassifier(max_depth=20))
results = run.fit(dict.fromkeys(splits, tree), splits)
if has_unseen:
    results["On unseen rows"] = [fit.on("unseen") for fit in results[plain]]

# %% [markdown]
# The tests hold different mixes of classes, which alone would move a score. So the *loss* is the mean fall in recall
# from the random split, over the classes that have 20 test rows in both, and 20 to train on. *Chance* is twice its
# standard error.


# %%
def testable(fit):
    trained = fit.split.y_train.value_counts()
    return (
        per_class(fit.confusion)
        .query("rows >= 20")
        .filter(trained.index[trained >= 20], axis=0)
    )


# %%
def falls(fit):
    before, after = usual[fit.split.seed].align(testable(fit), "inner", axis=0)
    variance = sum(s["recall"] * (1 - s["recall"]) / s["rows"] for s in (before, after))
    return pd.DataFrame({"loss": before["recall"] - after["recall"], "variance": variance})


# %%
def loss(fit):
    fall, scores = falls(fit), fit.scores()
    return {name: scores[name] for name in ("test_rows", "accuracy")} | {
        "mean_recall": per_class(fit.confusion).query("rows > 0")["recall"].mean(),
        "loss": fall["loss"].mean(),
        "chance": 2 * np.sqrt(fall["variance"].mean() / max(len(fall), 1)),
        "compared": len(fall),
    }


# %%
usual = {fit.split.seed: testable(fit) for fit in results[plain]}
tests = run.record("tests", results, loss).assign(split="")
shown = ["test_rows", "accuracy", "mean_recall", "loss", "chance", "compared"]
caption = f"A decision tree under each test, on {len(sample.labels):,} of {flows.source_rows:,} rows."
run.show(tests, shown, caption, model="Test")

# %% tags=["hide-input"]
show_figure(
    run.plot(tests, ["accuracy", "mean_recall"]),
    "A decision tree under each test: the mean of the seeds, and their range.",
    alt="Two dot plots, of accuracy and of mean recall, with a row for each test.",
)

# %%
remedies = {
    "By time": "Test on later flows: -p split time",
    "By host": "Test on other hosts: -p split host",
    "By file": "Test on other files: -p split file",
    "By row order": "Neighbouring rows are alike. Get the flows' times, to test on later ones.",
    "Without ports": f"A sender can change ports. Give the score without them: {dropping(flows.ports)}",
    "Without clocks": f"The tree leans on them: {dropping(clocks)}",
    "On unseen rows": "Twins flatter the tree. In the comparison: -p judge_by unseen_accuracy",
} | dict.fromkeys(
    cannot_follow, "To test on another, you need normal traffic from a second."
)

# %%
losses = tests.groupby("model")[["loss", "chance"]].mean()
for test, lost in losses.query("loss >= 0.02 and loss > chance")["loss"].items():
    hurt = run.record("falls", {test: results[test]}, lambda fit: falls(fit)[["loss"]])
    hurt = hurt.groupby("variant")["loss"].mean()
    worst = hurt.idxmax()
    answers = np.concatenate([f.predicted[f.split.y_test == worst] for f in results[test]])
    taken_for = pd.Series(answers[answers != worst]).mode()[0]
    text = f"{test}, the tree loses {100 * lost:.1f} points of mean recall, and"
    text += (
        f" {100 * hurt.max():.1f} on {worst}, which it takes for {taken_for} most often."
    )
    findings[test] = (
        REPORT if test == "By row order" else MEND,
        lost,
        f"{text} {remedies[test]}",
    )
if untested:
    text = (
        f"These flows allow no split by {' or '.join(untested)}. Say that this is untested."
    )
    findings["untested"] = REPORT, 0, text

# %% tags=["hide-input"]
ranked = sorted(findings.values(), key=lambda found: (LEVELS.index(found[0]), -found[1]))
advice = pd.DataFrame(ranked, columns=["Level", "size", "Finding"]).drop(columns="size")
sampled = (
    ""
    if sample is flows
    else f", and a sample of {len(sample.labels):,} for columns and trees"
)
scope = f"{flows.title}, {len(flows.labels):,} of {flows.source_rows:,} rows{sampled}."
if len(advice):
    show_table(advice.set_index("Level"), scope, display_id="findings", update=True)
else:
    say(f"{scope} No check found a fault.", display_id="findings", update=True)

# %% [markdown]
# ## The worked example
#
# On RT-IoT2022 the tree is {ours}`tests/accuracy/At random` accurate, and that says little. A constant answer gets
# {ours}`classes/share/DOS_SYN_Hping`, and {ours}`twins/seen` of the test rows have a twin in training.
#
# On each class's last rows the tree loses {ours}`tests/loss/By row order` of mean recall, but one class makes that
# mean: Slowloris loses {ours}`falls/loss/By row order/DDOS_Slowloris`. The file has no times, so we cannot say that
# later flows are harder.
#
# ```{claims}
# ```
#
# Next, [compare a model](02_compare) on these flows.
