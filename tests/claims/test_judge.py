import subprocess
import sys

import numpy as np
import pytest

from ids_book.claims.judge import COLUMNS, judge, read_claims, write_claims
from ids_book.claims.quoting import Quotes
from ids_lib import InputError
from ids_lib.experiments.results import join, read_results, write_results

TREE, NET = "toy.table1.tree.accuracy", "toy.table1.net.accuracy"
BEST, FASTER = "toy.tree-best", "toy.tree-faster"


def verdicts(results, papers):
    return judge(results, papers).set_index("id")["verdict"].to_dict()


def test_claims_show_the_quantity_that_is_tested_and_why_they_are_in_doubt(results, papers):
    claims = judge(results, papers()).set_index("id")[["paper", "ours", "low", "high", "verdict", "why"]]
    assert claims.T.to_dict("list") == {
        TREE: ["99.7", "99.60", "99.50", "99.70", "reproduced", ""],
        NET: ["99", "82.00", "80.00", "84.00", "inconclusive", "it depends on scaling (otherwise 99.00%)"],
        BEST: ["holds", "17.60", "15.70", "19.50", "reproduced", ""],
        FASTER: ["holds", "6.00", "5.00", "7.00", "reproduced", ""],
    }


def test_a_control_that_the_seed_decides_shows_its_interval(results, papers):
    control = """control = { assumption = "a limit", value = "8 - fit_seconds['Net']" }"""
    claims = judge(results, papers('holds = "value > 2"', f'holds = "value > 2"\n{control}'))
    why = claims.set_index("id").loc[FASTER, "why"]
    assert why == "it depends on a limit (otherwise 95% interval 0.23 to 14.64 times)"


def test_the_interval_of_a_rate_stays_within_its_ends(results, papers):
    seconds = 'holds = "value > 2"'
    rate = (
        """[statements.rate]\nexperiment = "scores"\nrows = "model == 'Net' and arm == 'raw'"\nunit = "%"\n"""
    )
    rate += 'value = "(accuracy - 0.8) * 24"\nholds = "value > 50"'
    why = judge(results, papers(seconds, f"{seconds}\n{rate}")).iloc[-1]["why"]
    assert why == "the seeds differ too much to tell (95% interval 0.00 to 100.00%)"


@pytest.mark.parametrize(("cause", "verdict"), [("false", "inconclusive"), ("true", "differs")])
def test_a_control_that_removes_the_effect_refutes_a_cause(cause, verdict, results, papers):
    control = """control = { assumption = "raw features", rows = "arm == 'scaled' or model == 'Tree'" }"""
    assert verdicts(results, papers('value > 5"', f'value > 5"\ncause = {cause}\n{control}'))[BEST] == verdict


def test_under_three_seeds_only_what_no_seed_can_move_is_judged(results, papers):
    assert set(verdicts(results.query("seed < 2"), papers()).values()) == {"inconclusive"}
    classes = results.query("seed == 0 and measure == 'accuracy'").assign(measure="rows", value=99, split="")
    assert verdicts(classes, papers("Model|accuracy", "Model|rows"))["toy.table1.net.rows"] == "reproduced"


def test_a_cell_is_as_exact_as_its_column_is_printed(results, papers):
    results.loc[results["model"] == "Tree", "value"] = 0.997
    assert verdicts(results, papers("Tree|99.7", "Tree|100"))[TREE] == "reproduced"
    assert verdicts(results, papers("Tree|99.7\nNet|99", "Tree|100\nNet|99.00"))[TREE] == "differs"


def test_totals_count_each_model_and_statement_once(results, papers):
    tables = """Model|accuracy|fit_seconds\nTree|99.7|1\nNet|99|6\n\"\"\"\n{}
[tables.again]\nsource = "Table 1"\nreprints = "table1"\nexperiment = "scores"\nrows = "arm == 'scaled'"
index = ["Model"]\nby = ["model"]\n{}"""

    def counted(first="", again=""):
        paper = papers('Model|accuracy\nTree|99.7\nNet|99\n"""', tables.format(first, again))
        claims = judge(join([results, results.assign(dataset="iotid20")]), paper)
        return claims.query("counted != ''").set_index("id")["counted"].to_dict()

    statements = {BEST: "statement", FASTER: "statement"}
    assert counted() == {TREE: "model", NET: "model"} | statements
    chosen = counted('counted = ["Tree"]', 'counted = ["Net"]')
    assert chosen == {TREE: "model", "toy.again.net.accuracy": "model"} | statements
    with pytest.raises(InputError, match="Did you mean Tree"):
        counted('counted = ["Tre"]')


def test_claims_are_read_without_scipy():
    code = "import sys, ids_book.claims.judge; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_mending_the_paper_changes_the_verdict_with_no_rerun(results, papers):
    assert verdicts(results, papers("Tree|99.7", "Tree|50.0"))[TREE] == "differs"
    assert verdicts(results, papers("value > 5", "value > 17"))[BEST] == "inconclusive"


@pytest.mark.parametrize(
    ("change", "number", "statement"),
    [
        ({"profile": "quick"}, "not tested", "not tested"),
        ({"changed": "ann_epochs=1"}, "not tested", "not tested"),
        ({"coverage": "simulated"}, "not tested", "not tested"),
        ({"split": "time"}, "not tested", "not tested"),
        ({"coverage": "sample"}, "not tested", "supported"),
        ({"dataset": "bot-iot"}, "not tested", "supported"),
        ({"page": "toy/02_my_copy"}, "not tested", "not tested"),
    ],
)
def test_footing_comes_from_the_rows(change, number, statement, results, papers):
    found = verdicts(results.assign(**change), papers())
    assert (found[TREE], found[BEST]) == (number, statement)


@pytest.mark.parametrize("model", ["Tree", "Net"])
def test_a_nan_or_a_missing_model_is_not_tested(model, results, papers):
    is_model = results["model"] == model
    for rows in (
        results[~is_model],
        results.assign(value=results["value"].mask(is_model & (results["seed"] == 1))),
    ):
        found = verdicts(rows, papers())
        assert found[f"toy.table1.{model.lower()}.accuracy"] == found[BEST] == "not tested"
    assert set(verdicts(results[:0], papers()).values()) == {"not tested"}


def test_a_ratio_of_times_from_two_machines_is_not_tested(results, papers):
    results.loc[(results["model"] == "Net") & (results["machine"] != ""), "machine"] = "another"
    found = verdicts(results, papers())
    assert (found[FASTER], found[BEST]) == ("not tested", "reproduced")


def test_a_readers_own_model_moves_no_verdict(results, papers):
    own = results.query("model == 'Tree'").assign(model="Mine", value=1.0, changed="depth=1")
    assert judge(join([results, own]), papers()).equals(judge(results, papers()))


def test_a_second_dataset_adds_statements_and_moves_no_claim(results, papers):
    other = results.assign(dataset="iotid20", value=0.5)
    again = {f"{BEST}.iotid20": "not supported", f"{FASTER}.iotid20": "not supported"}
    assert verdicts(join([results, other]), papers()) == verdicts(results, papers()) | again


def test_a_statement_that_a_second_dataset_cannot_test_names_that_dataset(results, papers):
    other = results.query("arm == 'scaled'").assign(dataset="iotid20")
    claim = judge(join([results, other]), papers()).set_index("id").loc[f"{BEST}.iotid20"]
    assert (claim["dataset"], claim["verdict"]) == ("iotid20 (stand-in)", "not tested")


def test_a_measure_over_several_datasets_calls_no_one_of_them_a_sample(results, papers):
    pooled = results.assign(dataset="rt-iot2022; bot-iot", coverage="sample")
    both = papers('datasets = ["rt-iot2022"]', 'datasets = ["rt-iot2022", "bot-iot"]')
    assert judge(pooled, both).set_index("id").loc[BEST, "dataset"] == "rt-iot2022; bot-iot (not all in full)"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('experiment = "scores"', 'experiment = "scors"', "no experiment 'scors'. Did you mean scores"),
        ("fit_seconds['Net']", "fit_secnds['Net']", "Did you mean fit_seconds"),
        ("Model|accuracy", "Model|acuracy", "Did you mean accuracy"),
        ("holds =", "hold =", "Did you mean holds"),
        ('unit = "times"', 'unit = "tims"', "Did you mean times"),
        ("rows = \"arm == 'raw'\"\nby", "by", "several values"),
        ("arm ==", "arn ==", "arn"),
    ],
)
def test_a_slip_in_the_paper_is_an_error(old, new, message, results, papers):
    with pytest.raises(InputError, match=message):
        judge(results, papers(old, new))


@pytest.mark.parametrize("change", [{"part": "tyo"}, {"experiment": "scors"}])
def test_a_misspelt_name_in_the_results_is_an_error(change, results, papers):
    with pytest.raises(InputError, match="Did you mean"):
        judge(results.assign(**change), papers())


def test_both_files_come_back_as_written_and_hold_no_formula(results, papers, tmp_path):
    results["variant"] = np.resize(["=1+1", "'=1+1", "-5", "NA", '@a,"b"\n'], len(results))
    results.loc[0, "value"] = np.nan
    write_results(results, tmp_path / "results.csv")
    assert read_results(tmp_path / "results.csv").equals(results)
    assert ",=1+1" not in (tmp_path / "results.csv").read_text()
    claims = judge(results.assign(variant=""), papers())
    write_claims(claims, tmp_path / "claims.csv")
    assert read_claims(tmp_path / "claims.csv").to_dict() == claims[COLUMNS].to_dict()


@pytest.mark.parametrize(
    ("role", "text", "answer"),
    [
        ("ours", "scores/accuracy/Net/raw", "82.00%"),
        ("ours", "scores/accuracy/Tree|max|1|bare", "99.7"),
        ("ours", "toy:tree-best|0", "18 points"),
        ("paper", "table1.tree.accuracy", "99.7%"),
        ("verdict", "tree-best", "reproduced"),
    ],
)
def test_prose_quotes_the_same_rows(role, text, answer, results, papers):
    assert Quotes(results, papers(), judge(results, papers())).answer(role, text, "toy") == answer


@pytest.mark.parametrize(
    "text", ["scores/accuracy/Net", "scores/accuracy/Nett", "tree-bets", "tree-best|mean"]
)
def test_a_quote_that_names_no_one_value_is_an_error(text, results, papers):
    with pytest.raises(InputError):
        Quotes(results, papers(), judge(results, papers())).answer("ours", text, "toy")


def test_a_control_that_is_missing_or_no_number_gives_no_firm_verdict(results, papers):
    controlled = papers(
        'holds = "value > 5"', """holds = "value > 5"\ncontrol = { assumption = "a", rows = "arm == 'b'" }"""
    )
    assert verdicts(results, controlled)[BEST] == "not tested"
    results.loc[results["arm"] == "scaled", "value"] = np.nan
    assert verdicts(results, papers())[NET] == "not tested"


def test_one_flow_of_a_small_test_set_is_no_difference(results, papers):
    tree = results.query("model == 'Tree' and measure == 'accuracy'").assign(value=1.0)
    found = (join([tree, tree.assign(measure="test_rows", value=rows)]) for rows in (300, 30_000))
    assert [verdicts(each, papers())[TREE] for each in found] == ["inconclusive", "differs"]


def test_a_table_can_take_its_rows_from_several_experiments(results, papers):
    table = '\n[tables.table1]\nsource = "Table 1"\nexperiment = '
    both = papers(f'{table}"scores"', f'nets = {{ page = "01_scores" }}\n{table}["scores", "nets"]')
    apart = results.assign(experiment=results["model"].map({"Tree": "scores", "Net": "nets"}))
    assert (
        judge(apart, both)
        .query("counted == 'model'")
        .equals(judge(results, papers()).query("counted == 'model'"))
    )
