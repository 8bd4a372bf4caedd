# %% [markdown]
# # Keep a detector
#
# Train a detector for [a budget of false alarms](../second_look/05_alarms), and save it. Then apply it to flows
# without labels:
#
# ```bash
# ids-book run workbench/04_detector -p dataset flows.csv -p save_to lab.onnx
# ids-book run workbench/04_detector -p detector lab.onnx -p apply_to monday.csv -p write_to alarms.csv
# ```

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"; your own flows always get "paper"
seeds = [0]  # each gives one split; the first one's detector is saved
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
split = "random"  # or "time", "host", "file" or a column's name
model = "ids_lib.studies.classifiers:two_stages"  # module:name of a classifier
budget = 0.01  # the share of normal flows that may raise an alarm
validation_size = 0.15  # the share of distinct flows on which the threshold is set
save_to = ""  # the detector's file; by default a free name in the run's folder
detector = ""  # a saved detector to use, in place of training one
apply_to = ""  # a file or folder of flows to classify; it needs no labels
identifiers = []  # its columns to copy beside the answers; by default, the ports and all that are no features
write_to = ""  # the answers' file; by default a free name in the run's folder
overwrite = False  # let save_to and write_to replace a file that exists

# %% tags=["imports"]
import copy
import filecmp
import hashlib
import os
import sys
import warnings
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import DATASETS, DataLacks, InputError, data_folder, listing, own_book, to_csv

# isort: split
from ids_lib import NO_ANSWER, AsWritten, Detector, FlowEncoder, TwoStageClassifier

# isort: split
from ids_lib import package_versions, read_batches, steps_of, wilson_interval
from ids_lib.page import Run, require, say, show_table
from ids_lib.studies.second_look import threshold_for
from ids_lib.studies.workbench import estimator_named, profile_for

# %% [markdown]
# We check the files first, so that a slip costs nothing.

# %% tags=["hide-input"]
run = Run("workbench", profile_for(dataset, profile, test_dataset), seeds)
training = not detector
scratch = Path(
    os.environ.get("IDS_OUT") or (own_book() or Path.cwd()) / "_build", "workbench"
)
detector_file = Path(detector or save_to or scratch / "detector.onnx").expanduser()
answers_file = Path(write_to or scratch / "answers.csv").expanduser()

if detector and (save_to or run.options("model")):
    raise InputError(
        "With `detector`, nothing is trained: leave out `save_to` and the model's settings."
    )
if detector and not detector_file.is_file():
    raise InputError(f"There is no saved detector {detector!r}.")
if apply_to and not Path(apply_to).expanduser().exists():
    raise InputError(f"There is no file or folder {apply_to!r} to apply the detector to.")
if training:
    threshold_for([], budget)  # refuses a budget that is no share
    estimator = estimator_named(model, run.options("model"))


# %% tags=["hide-input"]
def tell(text):
    say(text, {"terminal": text})


# %% tags=["hide-input"]
def is_among(target, inputs):
    """Whether it is one of these files, or inside one of these folders, by any name or link."""
    inputs = [path for each in inputs for path in (each, *each.rglob("*")) if path.exists()]
    paths = target.resolve(), target.parent.resolve()
    places = [place for path in paths for place in (path, *path.parents) if place.exists()]
    return any(place.samefile(each) for place in places for each in inputs)


# %% tags=["hide-input"]
module = getattr(sys.modules.get(model.partition(":")[0]), "__file__", None)
own = [
    dataset * (dataset not in ("auto", "simulated")),
    test_dataset,
    apply_to,
    detector,
    module,
]
inputs = [Path(each).expanduser() for each in own if each] + [
    data_folder() / each for each in DATASETS
]
outputs = {"save_to": (save_to, detector_file)} if training else {}
for option, (named, target) in (outputs | {"write_to": (write_to, answers_file)}).items():
    if (target.exists() and not target.is_file()) or is_among(target, inputs):
        raise InputError(
            f"{target.name} is a folder, or on or inside this run's input. Give another `{option}`."
        )
    if named and target.exists() and not overwrite:
        raise InputError(f"{named} exists. Take another name, or add `-p overwrite true`.")
if detector_file.resolve() == answers_file.resolve():
    raise InputError("The detector and its answers need a file each.")


# %% tags=["hide-input"]
def store(write, target, named):
    """Give a finished file its name. If that is taken, its checksum joins the name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        with (made := Path(folder, target.name)).open("w+b") as file:
            outcome = write(file)
            file.seek(0)
            mark = hashlib.file_digest(file, "sha256").hexdigest()[:8]
        for path in (
            target,
            *(target.with_stem(f"{target.stem}-{mark * n}") for n in range(1, 9)),
        ):
            try:
                path.touch(
                    exist_ok=bool(named and overwrite)
                )  # a claim that no other run can share
            except FileExistsError:
                if not filecmp.cmp(made, path, shallow=False):
                    continue
            place = path.name if named else f"workbench/{path.name} in the run's folder"
            return made.replace(path), place, outcome
    raise InputError(f"{target.name} is taken. Name another file.")


# %% [markdown]
# ## Train
#
# The detector has study 1's two stages: one scores each flow, and above the threshold the other names the attack. By
# default they are XGBoost and a tree. A classifier of your own serves as both.


# %%
def in_two_stages(estimator):
    steps = [step for step in steps_of(estimator) if not isinstance(step, FlowEncoder)]
    scaler = [steps.pop(0)] if steps and isinstance(steps[0], StandardScaler) else []
    if len(steps) == 1 and isinstance(steps[0], TwoStageClassifier):
        return make_pipeline(FlowEncoder(), *scaler, steps[0])
    if any(hasattr(step, "transformers") for step in steps):
        raise InputError(
            "A detector's file encodes text itself: leave out the ColumnTransformer."
        )
    if any(hasattr(step, "fit_resample") for step in steps):
        raise InputError(
            "A detector's file can hold no sampler: use class weights in its place."
        )
    if not hasattr(estimator, "predict_proba"):
        raise InputError("A threshold needs scores: take a model that has predict_proba.")
    stage = make_pipeline(*steps) if len(steps) > 1 else steps[0]
    return make_pipeline(FlowEncoder(), *scaler, TwoStageClassifier(stage, stage))


# %% [markdown]
# A model scores a twin of a training row too well, and the threshold would then fail on new traffic. So we hold out
# *distinct* flows: one row of each is scored, and none of its twins is trained on. A flow whose twins make up much of
# its class stays in training, since the detector must know it.


# %%
def distinct(split, rows):
    """One row of each flow. They are shuffled again, or flows with many twins would come first."""
    random = np.random.default_rng([split.seed, len(rows)])
    shuffled = random.permutation(rows)
    return random.permutation(shuffled[~pd.Series(split.twins[shuffled]).duplicated()])


# %%
def hold_out(split, rows, share):
    names = split.labels.iloc[distinct(split, rows)]
    copies = (
        pd.Series(split.twins[rows]).value_counts()[split.twins[names.index]].to_numpy()
    )
    names = names[copies <= np.maximum(10, names.map(split.labels.value_counts()) / 10)]
    by_class = names.groupby(names)
    held = names.index[
        by_class.cumcount() + 1 <= share * by_class.transform("size")
    ].to_numpy()
    return rows[~np.isin(split.twins[rows], split.twins[held])], np.sort(held)


# %%
def with_distinct_flows(split):
    if not 0 < validation_size < 0.7:
        raise InputError("validation_size is a share above 0 and below 0.7.")
    if split.by in ("random", "pooled"):
        train, test = hold_out(split, np.arange(len(split.labels)), 0.3)
    else:
        train, test = split.train, np.sort(distinct(split, split.test[split.unseen]))
    train, validation = hold_out(split, train, validation_size / 0.7)
    twins = np.setdiff1d(np.arange(len(split.labels)), np.r_[train, validation, test])
    rest = {"twins": twins} if len(twins) else {}  # the held-out flows' other rows
    return split.but(train=train, validation=validation, test=test, other_tests=rest)


# %%
if training:
    pipeline = in_two_stages(estimator)
    reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
    flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
    splits = [with_distinct_flows(each) for each in run.split(flows, by=split)]
    for each in splits:
        trains, validates, tests = (
            set(y.unique()) for y in (each.y_train, each.y_val, each.y_test)
        )
        enough = trains > {"Normal"} and "Normal" in validates and tests > {"Normal"}
        require(
            enough, "Each part of the split needs distinct normal flows, and attacks too."
        )
    try:
        fits = run.fit({"Detector": AsWritten(clone(pipeline).steps)}, splits)["Detector"]
    except Exception as error:  # a reader's model can raise anything
        needs = (
            "A detector's model must take plain numbers, and be one that skl2onnx converts."
        )
        raise InputError(
            f"{model} cannot be trained as a detector: {error}\n{needs}"
        ) from None

# %% [markdown]
# ## Set the threshold
#
# We export the model to ONNX, a format of plain arithmetic, and check that this copy scores as the model does. The
# threshold goes where only the budget's share of the normal *validation* flows lies above it.


# %%
def with_threshold(fit):
    fitted, rows = copy.deepcopy(fit.model), fit.split
    normal_flows = rows.X_val[rows.y_val == "Normal"]
    scores = Detector.of(fitted, rows.X_train).answer(normal_flows)["attack_score"]
    return fitted.set_params(twostageclassifier__threshold=threshold_for(scores, budget))


# %% [markdown]
# Then the test flows, which had no say, show what the threshold gives.


# %%
def rates(fit):
    fitted, rows = tuned[fit.split.seed], fit.split
    exported = Detector.of(fitted, rows.X_train).checked(fitted, rows.X_test)
    answers = exported.answer(rows.X_test)["predicted_class"]
    attack, alarm = rows.y_test != "Normal", ~answers.isin(["Normal", NO_ANSWER])
    return {
        "threshold": exported.card["threshold"],
        "fpr": alarm[~attack].mean(),
        "detected": alarm[attack].mean(),
        "accuracy": (answers == rows.y_test).mean(),
        "out_of_range": exported.out_of_range(rows.X_test).any(axis=1).mean(),
    }


# %%
if training:
    tuned = {fit.split.seed: with_threshold(fit) for fit in fits}
    scores = run.record("detector", {"Detector": fits}, rates)
    shown = ["threshold", "fpr", "detected", "accuracy", "out_of_range"]
    run.show(
        scores, shown, f"Distinct test flows, with a false-alarm budget of {budget:.2%}."
    )

# %% [markdown]
# The budget holds on average over many splits, and only for traffic like this. A detector that finds next to nothing
# is not saved. That befalls a model, such as a lone tree, that gives too many normal flows its highest score.

# %%
if training:
    first, measured = splits[0], scores.iloc[0]
    validated, tested = (int((y == "Normal").sum()) for y in (first.y_val, first.y_test))
    low, high = wilson_interval(round(measured["fpr"] * tested), tested)
    say(f"The first seed's FPR has a 95% interval of {low:.2%} to {high:.2%}.")
    if measured["detected"] < measured["fpr"] + 0.1:
        raise (InputError if save_to or apply_to or write_to else DataLacks)(
            f"Nothing was saved: within its budget, the detector finds {measured['detected']:.1%} of the attacks. "
            "Raise `budget`, bring more normal flows, or take a model with finer scores, such as the default."
        )
    if budget * (validated + 1) < 1:
        tell(
            f"Warning: {validated:,} distinct normal validation flows are too few for this budget."
        )
    if low > budget:
        tell(
            f"Warning: with {measured['fpr']:.2%} false alarms on the test flows, it breaks the budget."
        )

# %% [markdown]
# ## Save it with a card
#
# The *card*, inside the file, says what the detector was made from and how it did.

# %%
if training:
    data = {"name": flows.title, "coverage": flows.coverage, "split": first.by}
    data |= {"seed": first.seed, "source_rows": int(flows.source_rows)}
    counted = {"unseen_detected": measured["detected"], "normal_rows": tested}
    card = {
        "model": model,
        "options": {key: repr(value) for key, value in run.options("model").items()},
        "budget": budget,
        "data": data | {"train_rows": len(first.train)},
        "measured": measured[shown[1:]].to_dict() | counted,
        "versions": {each: version(each) for each in ("iot-ids-book", "onnx")}
        | package_versions(),
        "checksums": dict(flows.checksums),
        "classes": sorted(first.y_train.unique()),
        "ports": list(flows.ports),
    }
    content = Detector.of(tuned[first.seed], first.X_train, **card).content
    detector_file, place, _ = store(
        lambda file: file.write(content), detector_file, save_to
    )
    tell(f"Saved the detector as {place}.")

# %% [markdown]
# From here on we use the file alone. Unlike a pickle, it holds no code that loading could run.

# %%
kept = Detector(detector_file.read_bytes())
brief = pd.Series(kept.card)[["format", "model", "threshold", "budget", "data", "measured"]]
brief = pd.json_normalize({**brief, "columns": kept.columns.shape[1]}, sep=": ")
entries = brief.astype(object).iloc[0].rename_axis("Entry").to_frame("Value")
show_table(entries, "From the detector's card.", digits=4)
if (found := kept.card["measured"]["detected"]) < 0.5:
    tell(f"Warning: this detector found only {found:.1%} of the attacks in its test.")

# %% [markdown]
# ## Apply it
#
# We read a batch at a time, so memory does not grow with the file. Columns may have a known flow meter's names.


# %% tags=["hide-input"]
def to_copy(path):
    """The identifiers. Another meter's numbers are none, though no feature has their names."""
    features, ports = kept.columns, kept.card["ports"]
    head = next(read_batches(path, rows=1, like=features), None)
    if head is None:
        raise InputError(f"{Path(path).name} holds no flows.")
    if unknown := [name for name in identifiers if name not in head]:
        raise InputError(f"{Path(path).name} has no column {unknown[0]!r}.")
    plain = next(read_batches(path, rows=1))
    spent = [
        *features,
        *(plain.select_dtypes("number") if head.shape[1] > plain.shape[1] else []),
    ]
    return identifiers or [name for name in head if name not in spent or name in ports]


# %% tags=["hide-input"]
def batches(path):
    copied = to_copy(path)
    # An identifier that is a feature too is read twice: as a number, and as text.
    twice = [
        name for name in copied if name in kept.numbers and name not in kept.card["ports"]
    ]
    texts = read_batches(path, like=pd.DataFrame(columns=twice, dtype="str"))
    for batch in read_batches(path, like=kept.columns):
        unreadable, source = batch.attrs.pop("unreadable"), batch.attrs["file"]
        names = batch.reindex(columns=copied)
        if twice:
            names[twice] = next(texts)[twice]
        yield batch, names, source, unreadable


# %% [markdown]
# A cell is *out of range* if it is new text, a new gap, or beyond the training values by more than their span. A flow
# with a new gap, or a cell or score that is no number, gets "No answer" in place of "Normal".


# %%
def answer(batch, unreadable):
    answers = kept.answer(batch)
    doubtful = answers.index.isin([row for rows in unreadable.values() for row in rows])
    answers.loc[doubtful & (answers["predicted_class"] == "Normal"), "predicted_class"] = (
        NO_ANSWER
    )
    answers.insert(0, "flow_number", batch.index + 1)
    return answers


# %% tags=["hide-input"]
def classify(path, file):
    by_class, by_column, excess = pd.DataFrame(), pd.Series(dtype=float), Counter()
    for batch, names, source, unreadable in batches(path):
        odd = kept.out_of_range(batch)
        answers = answer(batch, unreadable).assign(
            out_of_range=odd.sum(axis=1), source_file=source
        )
        names = names.rename(columns={name: f"{name}_given" for name in answers})
        file.write(
            to_csv(pd.concat([names, answers], axis=1), header=not file.tell()).encode()
        )
        counts = pd.DataFrame({"Flows": 1, "Out of range": odd.any(axis=1)})
        by_class = by_class.add(
            counts.groupby(answers["predicted_class"]).sum(), fill_value=0
        )
        by_column = by_column.add(odd.sum(), fill_value=0)
        for name, seen in kept.numbers.items():  # gaps beyond those that training had
            new = batch[name].isna().sum() - seen.get("gap_share", seen["gaps"]) * len(
                batch
            )
            new = max(new, len(unreadable.get(name, ())))
            excess[f"{name!r} in {source}"] += new - len(batch) / 2
    if lost := [column for column, cells in excess.items() if cells > 5]:
        raise InputError(
            f"Nothing was written: most cells of {listing(lost[:12])} hold no number."
        )
    return by_class.astype(int), by_column[by_column > 0].astype(int)


# %% [markdown]
# Without `apply_to`, the first seed's test flows, less their labels, stand in for new ones.

# %%
require(apply_to or training, "Name the flows to classify with `apply_to`.")
with TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as remarks:
    warnings.simplefilter("always", UserWarning)
    source = apply_to or Path(folder, "test flows.parquet")
    if not apply_to:
        first.X_test.to_parquet(source, index=False)
    answers_file, place, counts = store(
        lambda file: classify(source, file), answers_file, write_to
    )
for remark in remarks:  # of rows that were skipped, or cells that are no number
    if remark.category is UserWarning:
        tell(str(remark.message))

# %%
by_class, by_column = counts
total, odd = by_class[["Flows", "Out of range"]].sum()
tell(f"Wrote {total:,} answers to {place}. Out of range: {odd:,} ({odd / total:.2%}).")
usual = kept.card["measured"]["out_of_range"]
if wilson_interval(odd, total)[0] > 2 * usual + 0.02:
    tell(
        f"Warning: these flows are unlike the training data, where {usual:.2%} were out of range. Suspect other "
        f"units, another meter or another network, starting with {by_column.idxmax()!r}. The card's rates do not hold."
    )
if NO_ANSWER in by_class.index:
    tell(
        f"Warning: {by_class.loc[NO_ANSWER, 'Flows']:,} flows got no answer, for a cell or a score that is no number."
    )
show_table(
    by_class.sort_values("Flows", ascending=False).rename_axis("Answer"),
    "The detector's answers.",
)
if odd:
    worst = by_column.nlargest(5).rename_axis("Column").to_frame("Flows")
    show_table(worst, "The columns that are most often out of range.")

# %% [markdown]
# ## The worked example
#
# On RT-IoT2022 the detector finds {ours}`detector/detected` of the distinct attack flows, which are mostly ARP
# poisoning. Its budget is 1%, and its FPR ranges from {ours}`detector/fpr|min` to {ours}`detector/fpr|max` over the
# seeds, since the threshold rests on a few high scores. If your budget is a hard limit, ask for less.
