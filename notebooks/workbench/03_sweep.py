# %% [markdown]
# # Sweep a parameter
#
# **Does a result hang on one setting?** Each curve is another page's result, over the values of one of its parameters.
# The worked example varies `max_rows` for the [primer's trees](../primer/02_accuracy), where 0 means every row.

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # each gives one split
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice
test_dataset = ""  # a separate file of test flows
page = "primer/02_accuracy"  # the page to run
parameter = "max_rows"  # the one of its parameters or settings to vary
values = "[1000, 10000, 0]"  # the values to try; the page's default is always run too
others = []  # its other parameters, each as NAME=VALUE
measures = []  # the measures to show, by name or heading; by default, three that moved
swept = ""  # the results.csv of a finished sweep; `ids-book` fills this in

# %% tags=["imports"]
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from ids_lib import InputError, listing, title_of
from ids_lib.page import Run, Spread, colours, require, show_figure, show_table

# %% tags=["hide-input"]
if not swept:  # outside `ids-book`, as in JupyterLab, we call it
    given = {"profile": profile, "seeds": seeds, "dataset": dataset, "label": label}
    given |= {"normal": normal, "max_rows": max_rows, "drop": drop, "keep": keep}
    given |= {"test_dataset": test_dataset, "page": page, "parameter": parameter}
    given |= {"values": values, "others": others}
    command = [sys.executable, "-m", "ids_book.cli", "run", "workbench/03_sweep"]
    command += [word for name in given for word in ("-p", name, str(given[name]))]
    done = subprocess.run(
        [*command, "--out", "_build/sweep"], capture_output=True, text=True
    )
    if done.returncode:
        raise InputError(done.stderr)
    swept = "_build/sweep/results.csv"
rows = pd.read_csv(swept, dtype=str, keep_default_na=False)
require(len(rows), "The page recorded no measurement, so there is nothing to draw.")
run = Run(rows["part"][0], profile, seeds)
written = {name: run.paper.measure(name) for name in rows["measure"].unique()}
factors = rows["measure"].map(lambda name: written[name].factor)
rows["value"] = factors * pd.to_numeric(rows["value"])
rows["dataset"] = rows["dataset"].map(title_of)
named = {each.heading.casefold(): name for name, each in written.items()}
asked = [named.get(name.casefold(), name) for name in measures]
if unknown := [name for name in asked if name not in written]:
    raise InputError(f"{page} has no measure {unknown[0]!r}, but {listing(written)}.")
sizes = pd.to_numeric(rows["setting"], errors="coerce").set_axis(rows["setting"])
sizes = sizes.mask((sizes == 0) & (parameter == "max_rows"))  # every row, so it goes last
tried = list(sizes.sort_values(kind="stable").index.unique())

# %% tags=["hide-input"]
labels, curves = ["dataset", "split", "arm", "model", "variant"], []
for experiment, own in rows.groupby("experiment", sort=False):
    distinct = own.groupby(["measure", *labels, "seed"], sort=False)["value"].nunique()
    moved = (distinct > 1).groupby("measure", sort=False).any()
    ranked = sorted(moved.index, key=lambda name: (written[name].is_time, not moved[name]))
    chosen = [name for name in asked if name in ranked] if asked else ranked[:3]
    own = own.set_index("measure").loc[chosen].reset_index()
    # A curve is named by the labels that vary. Many curves are parted into figures.
    varying = [name for name in labels if own.groupby("setting")[name].nunique().max() > 1]
    parted = varying[:-1] if len(own[varying].drop_duplicates()) > 8 else []
    groups = [", ".join(filter(None, [experiment, *row])) for row in own[parted].values]
    names = [", ".join(filter(None, row)) for row in own[varying[len(parted) :]].values]
    curves.append(own.assign(group=groups, curve=names))
curves = pd.concat(curves)
is_moved = curves.groupby(["group", "curve", "measure", "seed"])["value"].transform(
    "nunique"
)
still = curves.assign(still=is_moved < 2).groupby("group")["still"].transform("all")
curves = curves if still.all() else curves[~still.to_numpy()]
default = rows.query("is_default == 'True'")["setting"].unique()

# %% tags=["hide-input"]
for group, own in curves.groupby("group", sort=False):
    palette, panels = colours(own["curve"]), own.groupby("measure", sort=False)
    figure, axes = plt.subplots(1, len(panels), figsize=(7.5, 2.9), squeeze=False)
    style = {"errorbar": ("pi", 100), "linewidth": 1.3, "markersize": 4, "legend": False}
    style |= {"hue": "curve", "palette": palette, "order": tried}
    for ax, (name, each) in zip(axes.flat, panels, strict=True):
        sns.pointplot(each, x="setting", y="value", ax=ax, **style)
        for value in default:
            ax.axvline(tried.index(value), color="0.3", linestyle="--", zorder=1)
        ax.set(xlabel=parameter, ylabel=written[name].label)
        ax.tick_params(axis="x", rotation=40 * (len("".join(tried)) > 20))
    keys = {name: plt.Line2D([], [], color=palette[name]) for name in palette if name}
    if 0 < len(keys) < 12:
        figure.legend(
            keys.values(), keys, loc="outside upper center", ncols=4, frameon=False
        )
    show_figure(
        figure,
        f"What {parameter} does in {page} ({group}). Whiskers span the seeds, and the dashed line is the default.",
        alt=f"A panel a measure, with curves over the values of {parameter}.",
    )

# %% [markdown]
# The values are evenly spaced, whatever their size, and a figure in which nothing moved is left out.

# %%
cells = curves.groupby(["group", "curve", "measure", "setting"], sort=False)["value"]
table = pd.Series({key: Spread.of(each, written[key[2]].places) for key, each in cells})
table = table.unstack().reindex(table.index.droplevel(-1).unique(), columns=tried)
table = table.rename(index=lambda name: written[name].label, level=2)
table = table.rename(columns={value: f"{value} (the default)" for value in default})
caption = f"Means and ranges over the seeds, by {parameter}."
show_table(table.rename_axis(["Experiment", "curve", "measure"]), caption)

# %% [markdown]
# ## Run your own
#
# Any parameter of any page will do, and so will any setting of its part or of your own model:
#
# ```bash
# ids-book run selection/06_pca --sweep variance_kept "[0.8, 0.9, 0.99]" -p seeds 0,1,2 -p measures accuracy
# ```
#
# The runs share every fit that the parameter does not touch. `results.csv` in the output folder has each measure for
# each seed and value. Add `--profile paper` before you trust a curve.
#
# In the worked example even the floor, which always answers the largest class, moves: our samples favour rare
# classes. So read a curve against its floor.
#
# A sweep is no way to choose a value. The best of several test scores is too high, since the test rows then took part
# in the choice.
