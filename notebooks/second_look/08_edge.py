# %% [markdown]
# # On the edge
#
# **Can the detector leave the notebook?** Study 1 {cite:p}`study1` proposes two stages for small devices,
# XGBoost to raise the alarm and a tree to name the attack, and leaves the prototype as future work. We build
# it as one file in ONNX, an open format for trained models, and check that it gives the same answers and
# gives them fast.
#
# On this page you will export a pipeline together with its preprocessing, time it as a device would use it,
# and score a file without this book's library. You need
# [the two-stage detector](../classifiers/10_deployment).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
test_size = 0.3  # the share of rows kept for testing
timed_flows = 200  # the flows that are scored one at a time, on a clock

# %%
import pickle
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from ids_lib import (
    FlowEncoder,
    TwoStageClassifier,
    XGBoostClassifier,
    export_onnx,
    split_flows,
)
from ids_lib.page import (
    BESIDE_THE_PAPER,
    Run,
    in_percent,
    over_seeds,
    say,
    show_figure,
    show_table,
)

run = Run("second_look", globals())
flows = run.load()
splits = [split_flows(flows, seed, test_size=test_size) for seed in seeds]

# %% [markdown]
# ## Train and export
#
# A model without its preprocessing is half a model. If the device fills a gap or numbers a protocol
# differently from training, nothing fails and the answers are simply wrong. So `export_onnx` puts the
# encoder, the scaler and both stages into one graph, which takes the columns as the flow meter wrote them.

# %%
stages = TwoStageClassifier(XGBoostClassifier(), DecisionTreeClassifier(max_depth=20))
results = run.fit(
    {"Two stages": make_pipeline(FlowEncoder(), StandardScaler(), stages)}, splits
)
fitted = {result.split.seed: result for result in results["Two stages"]}
exported = {
    seed: export_onnx(result.model).SerializeToString() for seed, result in fitted.items()
}
show_table(
    over_seeds(in_percent(results.scores()), ["accuracy", *BESIDE_THE_PAPER]),
    "The detector that we export, with rates in per cent.",
)

# %% [markdown]
# ## Score a file without this library
#
# We write the model and a CSV file of test flows to a temporary folder. To keep the model, write it to a
# folder of your own.

# %%
folder = tempfile.TemporaryDirectory()
model_file, flows_file = Path(folder.name, "detector.onnx"), Path(folder.name, "flows.csv")
model_file.write_bytes(exported[seeds[0]])
spaced = slice(None, None, max(1, len(splits[0].test) // 1000))
splits[0].X_test.iloc[spaced].to_csv(flows_file, index=False)

# %% [markdown]
# The next cell is all that the other machine needs, with `onnxruntime` and `pandas` installed. The model
# carries the names of its columns, so their order in the file does not matter and extra columns are ignored.

# %%
import json
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or onnxruntime reports its use to its maker

import onnxruntime
import pandas as pd

session = onnxruntime.InferenceSession(model_file)
columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
as_text = dict.fromkeys(columns.get("text", []), str)
new = pd.read_csv(flows_file, converters=as_text)
inputs = {
    table: new[names].to_numpy(object if table == "text" else float)
    for table, names in columns.items()
}
labels, probabilities = session.run(["label", "attack_probability"], inputs)

# %% tags=["hide-input"]
folder.cleanup()
same = (labels == fitted[seeds[0]].predicted[spaced]).sum()
say(
    f"Of the file's {len(labels):,} flows, {(labels != 'Normal').sum():,} raise an alarm, "
    f"and {same:,} get the label "
    "that scikit-learn gave them."
)

# %% [markdown]
# ## The same answers?
#
# A conversion can go wrong quietly, so we compare every test row. The usual trap is precision. Trees compare
# numbers in single precision, about 7 digits, while scikit-learn scales them in double, about 16. Round *before*
# scaling and a value beside a threshold can land on its other side, so our graph scales in double precision too
# and rounds last.


# %%
def as_inputs(rows):
    tables = {
        "numbers": lambda part: part.to_numpy(float),
        "text": lambda part: part.astype(object).fillna(""),
    }
    return {
        table: np.ascontiguousarray(tables[table](rows[names]))
        for table, names in columns.items()
    }


one_thread = onnxruntime.SessionOptions()
one_thread.intra_op_num_threads = 1
sessions = {
    seed: onnxruntime.InferenceSession(model, one_thread)
    for seed, model in exported.items()
}
checks = {}
for seed, result in fitted.items():
    labels, probabilities = sessions[seed].run(None, as_inputs(result.split.X_test))
    prepared = result.model[:-1].transform(result.split.X_test)
    original = result.model[-1].detector_.predict_proba(prepared)[:, 1]
    differs = labels != result.predicted
    checks[seed] = {
        "Test rows": len(labels),
        "Other label": differs.sum(),
        "Of these, within 0.00001 of the threshold": (
            differs & (abs(original - 0.5) < 1e-5)
        ).sum(),
        "Largest gap in probability": f"{abs(probabilities - original).max():.1e}",
    }
checks = pd.DataFrame.from_dict(checks, orient="index").rename_axis("Seed")
show_table(checks, "The exported model against the pipeline that it came from.")

# %% [markdown]
# The probabilities can differ in their last digits, because the two programs add up the trees in different
# orders. That changes a label only where a probability lies almost on the threshold, which the table counts
# apart. Any other difference would be a fault in the export.
#
# ## Size and speed
#
# The papers time training. A device cares about something else: how long one flow takes when it arrives
# alone. We time that on one thread, and a whole batch for comparison. Each side gets its input ready-made, a
# table for scikit-learn and arrays for ONNX, and we report the fastest of three passes.


# %%
def microseconds(answer, batches):
    passes = []
    for _ in range(3):
        started = time.process_time()
        for batch in batches:
            answer(batch)
        passes.append(time.process_time() - started)
    return 1e6 * min(passes)


def time_a_flow(model, session, batches):
    prepared = [model[:-1].transform(batch) for batch in batches]
    arrays = [as_inputs(batch) for batch in batches]
    totals = {
        "scikit-learn": microseconds(model.predict, batches),
        "scikit-learn, stages only": microseconds(model[-1].predict, prepared),
        "ONNX": microseconds(lambda batch: session.run(None, batch), arrays),
    }
    return pd.Series(totals) / sum(map(len, batches))


# %% [markdown]
# A batch of one row stands for a flow that arrives alone.

# %%
timed = timed_flows // 5 + 1 if run.quick else timed_flows
times = {}
with threadpool_limits(1):
    for seed, result in fitted.items():
        rows = result.split.X_test
        some = rows.sample(min(len(rows), timed), random_state=seed)
        singles = [some.iloc[[n]] for n in range(len(some))]
        ways = {"One flow at a time": singles, "All in one batch": [rows]}
        for way, batches in ways.items():
            times[way, seed] = time_a_flow(result.model, sessions[seed], batches)
times = pd.DataFrame(times).T.rename_axis(["Scoring", "seed"])

# %% tags=["hide-input"]
points = times.rename_axis(columns="Program").stack().rename("time").reset_index()
figure, ax = plt.subplots(figsize=(7.5, 3))
sns.barplot(points, x="time", y="Scoring", hue="Program", errorbar=None, ax=ax)
for bars in ax.containers:
    ax.bar_label(bars, fmt="{:,.1f}", padding=3)
ax.set(xscale="log", xlabel="CPU time a flow (microseconds)", ylabel="")
ax.set_xlim(max(points["time"].min() / 3, 0.01), points["time"].max() * 6)
sns.move_legend(ax, "lower right", title=None)
show_figure(
    figure,
    'Time a flow on one thread, as a mean of the seeds. "Stages only" leaves out the encoder and the scaler, '
    "which the other two include.",
    alt="Bars on a logarithmic axis compare scikit-learn with ONNX, for single flows and for one batch.",
)
single, batched = times.xs("One flow at a time"), times.xs("All in one batch")
gain = single["scikit-learn"] / single["ONNX"]
sizes = pd.Series({seed: len(model) / 1000 for seed, model in exported.items()})
pickled = np.mean([len(pickle.dumps(result.model)) / 1000 for result in fitted.values()])
say(
    f"On a single flow ONNX runs at {gain.mean():,.0f} times the speed of the pipeline, and at "
    f"{(single['scikit-learn, stages only'] / single['ONNX']).mean():,.0f} times that of "
    "its two stages alone. In a "
    f"batch it runs at {(batched['scikit-learn'] / batched['ONNX']).mean():.1f} times the pipeline's speed. "
    "The file "
    f"takes {sizes.mean():,.0f} kB, against {pickled:,.0f} kB for the pipeline as Python saves it."
)

# %% [markdown]
# The gap between the two groups of bars tells us where the time goes. For one flow, Python spends most of it
# checking and converting columns, and little on the trees. A batch shares that cost among its rows. So the
# export pays where flows must be answered as they come, or where there is no room for Python.
#
# These are times on the computer that built this page, not on a small device. They also leave out the flow
# meter, which has to see every packet and wait for a flow to end before there is a row to score.
#
# ## Findings

# %% tags=["hide-input"]
run.claims.statement(
    "onnx-same-labels",
    "Second look 8",
    "Exported to ONNX with its preprocessing, the two-stage detector gives the same "
    "label on 99.99% of rows or more",
    holds=checks["Other label"] <= 0.0001 * checks["Test rows"],
    ours=f"{checks['Other label'].sum():,} of {checks['Test rows'].sum():,} labels differ; "
    f"{sizes.mean():,.0f} kB",
)
run.claims.statement(
    "onnx-ten-times-faster",
    "Second look 8",
    "The exported detector scores a single flow at least 10 times faster than the scikit-learn pipeline",
    holds=gain >= 10,
    ours=f"{single['ONNX'].mean():,.0f} against {single['scikit-learn'].mean():,.0f} microseconds, "
    "on one thread",
)
run.claims.show()

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: second-look-edge-precision
#
# Suppose that the device kept its numbers in single precision. How many labels would change?
# ```
#
# ```{solution-start} second-look-edge-precision
# :class: dropdown
# ```
#
# XGBoost puts its thresholds on values that it saw in training. A row that repeats such a value sits exactly
# on the threshold, where the smallest rounding counts.

# %%
session, inputs = sessions[seeds[0]], as_inputs(splits[0].X_test)
exact, exact_probability = session.run(None, inputs)
rounded = {
    table: values.astype(np.float32).astype(float) if table == "numbers" else values
    for table, values in inputs.items()
}
labels, probabilities = session.run(None, rounded)
moved, relabelled = (probabilities != exact_probability).sum(), (labels != exact).sum()
say(
    f"Of {len(exact):,} rows, {moved:,} get another probability "
    f"and {relabelled:,} another label."
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: second-look-edge-small
#
# Your device has little memory. Export a detector whose first stage has 10 trees of depth 4. What do you
# save, and what do you lose?
# ```
#
# ```{solution-start} second-look-edge-small
# :class: dropdown
# ```
#
# The file's size follows the number of nodes. With so few trees we raise the learning rate, or they would
# stop short.

# %%
few_trees = XGBoostClassifier(n_estimators=10, max_depth=4, learning_rate=0.5)
pipeline = make_pipeline(
    FlowEncoder(), TwoStageClassifier(few_trees, DecisionTreeClassifier(max_depth=20))
)
small = run.fit({"small": pipeline}, splits[:1])["small"][0]
size = export_onnx(small.model).ByteSize() / 1000
before, after = (fit.scores()["macro_f1"] for fit in (fitted[seeds[0]], small))
say(
    f"With seed {seeds[0]}, the file goes from {sizes[seeds[0]]:,.0f} kB "
    f"to {size:,.0f} kB, and macro F1 from {before:.1%} to {after:.1%}."
)

# %% [markdown]
# ```{solution-end}
# ```
