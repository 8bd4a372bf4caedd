"""The manual's examples, run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ids_lib
from ids_lib.data.datasets import DATASETS, Dataset

MANUAL = Path(__file__).parents[1] / "book" / "manual"
CHECKS = """
assert len(scores) == 2 and len(sampler_scores) == 4
assert min(*scores["accuracy"], *network_scores["accuracy"], *own_scores["accuracy"]) > 0.8
assert sampler_scores["train_rows"].max() < scores["train_rows"].min()
capped = splits[0].y_train.value_counts().clip(upper=200)
assert sampler_scores.loc[("First 200", 0), "train_rows"] == capped.sum()
assert own.classes.tolist() == capture.classes.tolist()
"""


def examples(page):
    return re.findall(r"```python\n(.*?)```", (MANUAL / page).read_text("utf-8"), re.DOTALL)


def test_the_examples_of_extending_the_book_run_and_learn(tmp_path, monkeypatch):
    monkeypatch.setenv("IDS_JOBS", "1")
    (tmp_path / "example.py").write_text("\n".join([*examples("extending.md"), CHECKS]))
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)


def test_the_declared_dataset_loads_by_its_name(tmp_path, monkeypatch):
    [declaration] = [code for code in examples("data.md") if code.startswith("Dataset(")]
    lab = eval(declaration, {"Dataset": Dataset})
    monkeypatch.setitem(DATASETS, lab.name, lab)
    monkeypatch.setenv("IDS_DATA", str(tmp_path))
    kinds = pd.Series(lab.class_rows.keys()).repeat(list(lab.class_rows.values()))
    sizes = np.random.default_rng(0).integers(1500, size=len(kinds))
    table = pd.DataFrame({"bytes_in": sizes, "sensor": kinds.factorize()[0], "kind": kinds})
    (tmp_path / lab.name).mkdir()
    table.to_csv(tmp_path / lab.name / "flows.csv", index=False)
    flows = ids_lib.load_flows(lab.name)
    assert (flows.title, flows.coverage, list(flows.features)) == (lab.title, "full", ["bytes_in"])


def test_every_public_name_is_listed():
    page = (MANUAL / "extending.md").read_text("utf-8")
    assert [name for name in ids_lib.__all__ if f"`{name}`" not in page] == []
