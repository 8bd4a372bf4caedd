# %% [markdown]
# # On the edge
#
# Study 1 {cite:p}`study1` proposes two stages for small devices, and leaves the prototype as future work. We build it
# as one file in ONNX, an open format for trained models. Does it give the same answers, and how fast?
#
# On this page you will export a pipeline, use it without this book's library, and time it. You need [the two-stage
# detector](../classifiers/10_deployment).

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
import tempfile
from pathlib import Path
from timeit import Timer

import numpy as np
from threadpoolctl import threadpool_limits

from ids_lib import XGBoostClassifier, clock, export_onnx
from ids_lib.page import Run, say
from ids_lib.studies.classifiers import two_stages

# %%
run = Run("second_look", profile, seeds)
reading = {"label": label, "normal": normal, "drop": drop, "keep": keep}
flows = run.load(dataset, max_rows=max_rows, test_dataset=test_dataset, **reading)
splits = run.split(flows, by=split, test_size=run.settings.test_size)

# %% [markdown]
# ## Train and export
#
# If a device fills a gap or numbers a protocol differently from training, nothing fails and the answers are wrong. So
# `export_onnx` puts the encoder, the scaler and both stages into one graph.


# %%
def score_and_size(fit):
    return fit.scores() | {"megabytes": export_onnx(fit.model).ByteSize() / 1e6}


results = run.fit({"Two stages": run.configure(two_stages())}, splits)
fits = results["Two stages"]
exported = {fit.split.seed: export_onnx(fit.model).SerializeToString() for fit in fits}
scores = run.record("export", results, score_and_size)
run.show(scores, ["accuracy", "macro_f1", "megabytes"], "The detector that we export.")

# %% [markdown]
# The whole detector takes {ours}`export/megabytes`.
#
# ## Score a file without this library
#
# We write the model and about a thousand test flows to a temporary folder.

# %%
folder = tempfile.TemporaryDirectory()
model_file, flows_file = Path(folder.name, "detector.onnx"), Path(folder.name, "flows.csv")
model_file.write_bytes(exported[run.seeds[0]])
spaced = slice(None, None, max(1, len(splits[0].test) // 1000))
splits[0].X_test.iloc[spaced].to_csv(flows_file, index=False)

# %% [markdown]
# The next cell is all that the other machine needs. The model carries the names of its columns.

# %%
import json
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or onnxruntime reports its use to its maker

import onnxruntime
import pandas as pd

session = onnxruntime.InferenceSession(model_file)
columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
new = pd.read_csv(flows_file, converters=dict.fromkeys(columns.get("text", []), str))
inputs = {
    table: new[names].to_numpy(object if table == "text" else float)
    for table, names in columns.items()
}
labels, probabilities = session.run(["label", "attack_probability"], inputs)

# %% [markdown]
# Back in the notebook, we compare those labels with scikit-learn's.

# %%
folder.cleanup()
say(
    f"The same label: {(labels == fits[0].predicted[spaced]).sum():,} of {len(labels):,} flows."
)

# %% [markdown]
# ## The same answers?
#
# A conversion can go wrong quietly, so we check every test row, on one thread as a small device would.


# %%
def as_inputs(rows):
    tables = {name: rows[names] for name, names in columns.items()}
    return {
        name: np.ascontiguousarray(
            table.astype(object).fillna("") if name == "text" else table.astype(float)
        )
        for name, table in tables.items()
    }


one_thread = onnxruntime.SessionOptions()
one_thread.intra_op_num_threads = 1
sessions = {
    seed: onnxruntime.InferenceSession(exported[seed], one_thread) for seed in exported
}

# %% [markdown]
# The usual trap is rounding. Trees compare numbers in single precision, and scikit-learn scales them in double.
# Round *before* scaling, and a value can cross a threshold, so our graph rounds last.


# %%
def differences(fit):
    rows = fit.split.X_test
    labels, probabilities = sessions[fit.split.seed].run(None, as_inputs(rows))
    original = fit.model[-1].detector_.predict_proba(fit.model[:-1].transform(rows))[:, 1]
    gap = abs(probabilities - original).max()
    return {
        "rows": len(rows),
        "other_labels": (labels != fit.predicted).sum(),
        "largest_gap": gap,
    }


checks = run.record("export", results, differences)
run.show(
    checks,
    ["rows", "other_labels", "largest_gap"],
    "The exported model against its pipeline.",
)

# %% [markdown]
# Of {ours}`export/rows` test rows a seed, {ours}`export/other_labels|max` get another label. The probabilities differ
# in their last digits, because the programs add up the trees in different orders.
#
# ## Speed
#
# Study 1 times training. A device cares how long one flow takes when it arrives alone.


# %%
def microseconds(answer, batches):
    with threadpool_limits(1):
        timer = Timer(lambda: [answer(batch) for batch in batches], timer=clock)
        passes, seconds = timer.autorange()
    return 1e6 * seconds / passes


# %% [markdown]
# We time single flows, and one batch. "Stages only" is scikit-learn without the encoder and the scaler.


# %%
def time_a_flow(fit):
    model, rows, session = fit.model, fit.split.X_test, sessions[fit.split.seed]
    count = run.settings.timed_flows
    count = min(len(rows), count // 5 + 1 if run.quick else count)
    some = rows.sample(count, random_state=fit.split.seed)
    ways = {"Alone": [some.iloc[[n]] for n in range(count)], "In a batch": [rows]}
    programs = {
        "scikit-learn": (model.predict, pd.DataFrame),
        "Stages only": (model[-1].predict, model[:-1].transform),
        "ONNX": (lambda batch: session.run(None, batch), as_inputs),
    }
    found = {
        (name, way): microseconds(answer, list(map(prepare, batches)))
        / sum(map(len, batches))
        for name, (answer, prepare) in programs.items()
        for way, batches in ways.items()
    }
    return pd.Series(found).rename_axis(["model", "variant"]).to_frame("flow_time")


times = run.record("speed", fits, time_a_flow)
run.show(times, ["flow_time"], "CPU time on one thread.", across="variant", model="Program")

# %% [markdown]
# A lone flow takes {ours}`speed/flow_time/ONNX/Alone` in ONNX and {ours}`speed/flow_time/scikit-learn/Alone` in
# scikit-learn, which spends most of that in the encoder and the scaler. In a batch the gap closes. So the export pays
# where flows must be answered as they come, or Python does not fit.
#
# These times are from the computer that built this page, not a small device. They leave out the flow meter, which
# must wait for a flow to end.
#
# ## Findings
#
# ```{claims} onnx-same-labels onnx-ten-times-faster
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: second-look-edge-precision
#
# Suppose that the device kept its numbers in single precision. How many labels would change?
# ```

# %% [markdown]
# ```{solution-start} second-look-edge-precision
# :class: dropdown
# ```
#
# None on RT-IoT2022, though over a thousand probabilities move. XGBoost puts its thresholds on values that it saw,
# where the smallest rounding counts.

# %%
session, inputs = sessions[run.seeds[0]], as_inputs(splits[0].X_test)
rounded = {
    name: table.astype(np.float32).astype(float) if name == "numbers" else table
    for name, table in inputs.items()
}
before, after = session.run(None, inputs), session.run(None, rounded)
say(
    f"Other labels: {(before[0] != after[0]).sum():,}. Other probabilities: {(before[1] != after[1]).sum():,}."
)

# %% [markdown]
# ```{check} The number of test rows whose label changes, for the first seed
# int((before[0] != after[0]).sum())
# ```
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-edge-small
#
# Your device has little memory. Export a detector whose first stage has 10 trees of depth 4. What do you save, and
# what do you lose?
# ```

# %% [markdown]
# ```{solution-start} second-look-edge-small
# :class: dropdown
# ```
#
# You save nine tenths of the file, and lose about a point of macro F1. So few trees need a higher learning rate.

# %%
full, small = run.configure(two_stages()), run.configure(two_stages())
small[-1].detector = XGBoostClassifier(n_estimators=10, max_depth=4, learning_rate=0.5)
both = run.measure(run.fit({"Full": full, "Small": small}, splits[:1]), score_and_size)
run.show(
    both, ["accuracy", "macro_f1", "megabytes"], "Two sizes of detector, with one seed."
)

# %% [markdown]
# ```{check} The small file's size as a share of the full one's, with a learning rate of 0.5, from 0 to 1
# :within: 0.15
# both["megabytes"].iloc[1] / both["megabytes"].iloc[0]
# ```
#
# ```{solution-end}
# ```
