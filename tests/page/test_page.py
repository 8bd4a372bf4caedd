from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from ids_lib import InputError, simulate_flows
from ids_lib.page import Run, draw_confusion, say, show_figure, show_table
from ids_lib.page import run as run_module
from ids_lib.page import show as show_module

ODD = "<script>$\\oops{$"


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    plt.switch_backend("agg")
    monkeypatch.setattr(
        show_module, "display", lambda data, raw, metadata: outputs.append((data["text/html"], metadata))
    )
    return outputs


def test_a_readers_text_stays_text(shown):
    Run("primer", {})
    names = pd.Index([ODD, "b"], name=ODD)
    counts = pd.DataFrame([[1, 2], [3, 4]], names, names)
    say(ODD)
    show_table(counts, ODD)
    show_table(pd.DataFrame({ODD: [ODD, f"a\n{ODD}"]}, names), "caption")
    show_table(pd.concat({ODD: pd.concat({ODD: counts}, axis=1)}), "caption")
    figure, ax = plt.subplots()
    draw_confusion(counts, ax)  # read as maths, the name would stop the drawing
    show_figure(figure, ODD, alt=f'">{ODD}')
    assert len(shown) == 5
    for html, _ in shown:
        assert "<script" not in html
        assert "&lt;script&gt;$\\oops{$" in html


@pytest.mark.parametrize(
    ("parameters", "data", "number", "statement"),
    [
        ({}, {}, "reproduced", "reproduced"),
        ({"seeds": [4, 5]}, {}, "reproduced", "reproduced"),
        ({"profile": "quick"}, {}, "not tested", "not tested"),
        ({"ann_epochs": 99}, {}, "not tested", "not tested"),
        ({"max_rows": 50}, {}, "not tested", "not tested"),
        ({"normal": "scan"}, {}, "not tested", "not tested"),
        ({}, {"coverage": "simulated"}, "not tested", "not tested"),
        ({}, {"coverage": "sample"}, "not tested", "supported"),
        ({}, {"name": "iotid20"}, "not tested", "supported"),
        ({"label": "Attack"}, {"name": "mine.csv", "coverage": "own file"}, "not tested", "supported"),
    ],
)
def test_verdicts_follow_the_data_and_the_settings(parameters, data, number, statement, shown, monkeypatch):
    flows = replace(simulate_flows(600), **{"name": "rt-iot2022", "coverage": "full"} | data)
    monkeypatch.setattr(run_module, "load_flows", lambda *_, **__: flows)
    run = Run("selection", {"profile": "paper", "ann_epochs": 100} | parameters)
    run.load()
    run.claims.number("variance-all", [74.1])
    run.claims.statement("holds", "4.1", "It holds", holds=[True], ours="")
    run.claims.show()
    assert [claim["verdict"] for claim in shown[0][1]["ids"]["claims"]] == [number, statement]


def test_each_cell_of_a_table_is_a_claim_with_its_own_row(shown):
    run = Run("selection", {"profile": "paper", "seeds": [0, 1]})
    theirs = run.paper.table("table6")
    scores = pd.concat({0: theirs + 1, 1: theirs + 2}, names=["seed"]).reorder_levels([1, 2, 0])
    run.claims.table("table6", scores.drop("DNN", level=0)[::-1], "caption")
    claims = {claim["id"]: claim for claim in shown[0][1]["ids"]["claims"]}
    assert len(claims) == 60
    cell = claims["selection.table6.tabnet.cfs.precision"]
    assert [cell[name] for name in ("paper", "ours", "low", "high")] == ["87.4", "88.90", "88.40", "89.40"]
    assert claims["selection.table6.dnn.cfs.precision"]["ours"] == ""


def test_lists_that_papermill_passed_as_text_are_read_and_checked():
    parameters = {"seeds": "[1, 2]"}
    Run("selection", parameters)
    assert parameters["seeds"] == [1, 2]
    with pytest.raises(InputError, match="seeds"):
        Run("selection", {"seeds": [1, 1]})


@pytest.mark.parametrize(
    ("ours", "figures"),
    [([5, 5], ["5", "5", "5"]), ([5, 6], ["5.5", "5.0", "6.0"]), ([float("nan")], ["", "", ""])],
)
def test_a_count_has_a_decimal_only_where_the_seeds_disagree(ours, figures, shown, monkeypatch):
    run = Run("selection", {})
    monkeypatch.setitem(run.paper.numbers, "kept", {"value": 5, "kind": "count", "source": "", "claim": ""})
    run.claims.number("kept", ours)
    run.claims.show()
    [claim] = shown[0][1]["ids"]["claims"]
    assert [claim[name] for name in ("ours", "low", "high")] == figures


def test_a_narrow_logarithmic_axis_has_labels(shown):
    figure, ax = plt.subplots()
    ax.semilogy([0.3, 0.7])
    show_figure(figure, "caption", alt="a line", mirrors=["Figure 1", "Figure 2"])
    assert sum(0.3 <= float(label.get_text()) <= 0.7 for label in ax.get_yticklabels()) >= 2
    assert "Figures 1 and 2." in shown[0][0]
