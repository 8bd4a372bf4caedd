"""Quotes and blocks, answered from a small book on disk. Nothing is executed or rendered."""

import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from ids_book import notebooks
from ids_book.claims.gathering import gather
from ids_book.claims.judge import write_claims
from ids_book.site import box
from ids_book.site.edition import Edition
from ids_book.site.sitepage import SitePage
from ids_lib.data import datasets
from ids_lib.errors import InputError
from ids_lib.experiments.papers import papers_in
from ids_lib.experiments.results import COLUMNS, write_results
from ids_lib.page.show import table_output
from ids_lib.page.tables import Table

PAGE = "study/01_page"
PAPER = '''
name = "Study 1"
title = "A <b>paper</b>"
authors = "Ada and Bo"
link = "https://example.org/paper"
datasets = ["toy", "iotid20"]
also_on = ["second"]
settings.depth = { value = 3, ground = "Section 2." }
exhibits = { "Table 1" = "others", "Table 5" = "scores", "Table 6" = "more", "Figure 1" = "a photograph" }
unavailable = { "Figure 1" = "not in the text" }
experiments.scores = { page = "01_page", models = ["A", "B"] }

[tables.table1]
source = "Table 1"
index = ["Study"]
printed = """
Study|Accuracy
[21]|95.00
"""

[tables.table5]
source = "Table 5"
experiment = "scores"
index = ["Model"]
by = ["model"]
printed = """
Model|accuracy|f1
A|90.0|
B|60.0|70
"""

[statements.best]
source = "Section 4"
claim = "A is <b>best</b>"
experiment = "scores"
by = "model"
value = "accuracy['A'] - accuracy['B']"
quantity = "the lead of A"
unit = "points"
holds = "value > 0"
'''
USED = {"name": "toy", "title": "Toy", "coverage": "full", "rows": 10, "source_rows": 2000}
RUN = {
    "datasets": [USED | {"checksums": {"toy.csv": "ab" * 32}, "stands_in_for": ["iotid20"]}],
    **{"profile": "paper", "seeds": [0, 1], "changed": {}, "fit_seconds": 200},
    **{"version": "0.2", "packages": {"numpy": "2"}, "hardware": "a CPU"},
}


def measured(dataset="toy", **accuracies):
    common = dict.fromkeys(COLUMNS, "") | {"part": "study", "experiment": "scores", "page": PAGE}
    common |= {"dataset": dataset, "coverage": "full", "split": "random", "profile": "paper"}
    return pd.DataFrame(
        common | {"model": model, "seed": seed, "measure": "accuracy", "value": value + offset}
        for model, value in accuracies.items()
        for seed, offset in enumerate([0, 0.002, 0.001])
    )


PUBLISHED = measured(A=0.9, B=0.8)


@pytest.fixture
def book(tmp_path):
    """Gives a page of a book with these published rows, whose one chapter may have been rerun."""

    def make(page=PAGE, published=PUBLISHED, rerun=None, paper=PAPER):
        (tmp_path / "notebooks/study").mkdir(parents=True, exist_ok=True)
        (tmp_path / "notebooks/study/paper.toml").write_text(paper)
        status = new_output("display_data", {"text/html": "Recorded."}, metadata={"ids": {"run": RUN}})
        cells = [
            new_markdown_cell("# The page"),
            new_code_cell("seeds = [0]  # one run a seed", metadata={"tags": ["parameters"]}),
            new_code_cell("run = Run()", outputs=[status]),
            new_markdown_cell("A has {ours}`scores/accuracy/A`.\n\n```{claims} table1 table5 best\n```"),
        ]
        ids = {"published": rerun is None}
        chapter = new_notebook(cells=cells, metadata={"ids": ids | {"seconds": 3}})
        notebooks.write(chapter, tmp_path / f"book/{PAGE}.ipynb")
        if published is not None:
            write_results(published, tmp_path / "book/results.csv")
        gather(tmp_path, papers_in(tmp_path), {} if rerun is None else {PAGE: rerun}, only=False)
        return SitePage(Edition(tmp_path), page, tmp_path / "html", make.warnings.append)

    make.warnings = []
    return make


def block(page, words):
    name, _, words = words.partition(" ")
    return BeautifulSoup(page.fill(f"```{{{name}}} {words}\n```"), "html.parser")


def rows(html):
    return [
        [" ".join(cell.get_text(" ").split()) for cell in row(["th", "td"])]
        for row in html.select("tbody tr")
    ]


def test_a_whole_number_that_ends_a_sentence_starts_no_list(book):
    filled = book().fill("{ours}`scores/accuracy/A|bare|0`. So it is.")
    assert BeautifulSoup(MarkdownIt().render(filled), "html.parser").p.text == "90. So it is."


def test_quotes_are_filled_in_prose_and_never_in_code(book):
    quote = "{ours}`scores/accuracy/A|1`"
    code = f"`` {quote} `` and `{{claims}}`\n\n````python\n# {quote}\n# ```{{claims}}\n# ```\n````\n"
    prose = f":::{{dropdown}} Why {quote}?\n[{quote}](x) against {{paper}}`table5.a.accuracy`\n:::"
    filled = book().fill(code + prose + "\nIt is {verdict}`best` {cite:p}`key`.")
    assert (
        filled
        == code + ":::{dropdown} Why 90.1%?\n[90.1%](x) against 90%\n:::\nIt is reproduced {cite:p}`key`."
    )
    assert book.warnings == []


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("{ours}`scores/accuracy/C`", "no value"),
        ("{verdict}`bets`", "Did you mean study.best?"),
        ("```{claims} tabel5\n```", "Did you mean table5?"),
        ("```{scoreboard} studdy\n```", "Did you mean study?"),
        ("```{papers} all\n```", "does not take 'all'"),
    ],
)
def test_what_cannot_be_answered_is_a_warning(book, text, warning):
    assert book().fill(text) == "(not available)"
    [said] = book.warnings
    assert warning in said


def test_a_rerun_page_quotes_the_published_run_and_says_so(book):
    cells = book(rerun=measured(A=0.5, B=0.8)).notebook().cells
    assert "its text describes the published run" in cells[1].source
    assert cells[3].outputs == []
    assert cells[4].source.startswith('A has <span class="ids-quoted">90.10%</span>.')

    cells = book().notebook().cells
    assert "published run" not in cells[1].source
    assert cells[4].source.startswith("A has 90.10%.")


def test_an_unpublished_experiment_is_quoted_from_this_build_unmarked(book):
    page = book(published=None, rerun=measured(A=0.5, B=0.8))
    assert page.fill("{ours}`scores/accuracy/A`") == "50.10%"


def test_the_front_page_links_a_quote_to_the_very_number(book):
    page = book("index", measured(A=0.9, B=0.8, C=0.7))
    quotes = "{ours}`study:scores/accuracy/B` {verdict}`study:best` {ours}`study:scores/accuracy/C`"
    addresses = [link["href"] for link in BeautifulSoup(page.fill(quotes), "html.parser")("a")]
    assert addresses == [
        f"../book/{PAGE}.html{each}" for each in ("#study.table5.b.accuracy", "#study.best", "")
    ]


def test_a_number_that_is_no_claim_is_linked_where_its_page_quotes_it(book, tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "book/index.md").write_text(quote := "{ours}`study:scores/accuracy/A|1`")
    paper = PAPER.replace('by = ["model"]', 'by = ["model"]\nrows = "model == \'B\'"')
    link = BeautifulSoup(book("index", paper=paper).fill(quote), "html.parser").a
    page = BeautifulSoup(notebooks.prose(book(paper=paper).notebook()), "html.parser")
    assert page.find(id=link["href"].partition("#")[2]).text == "90.10%"


def test_a_table_puts_ours_beside_the_papers_and_judges_only_its_cells(book, tmp_path):
    html = block(book(published=measured(A=0.9, B=0.8, **{"=<i>C": 0.7})), "claims table5")
    assert rows(html) == [
        ["A", "90.0", "90.10 ✓ 90.00–90.20", "–", "–"],
        ["B", "60.0", "80.10 ✗ 80.00–80.20", "70", "– ○"],
        ["=<i>C", "–", "70.10 70.00–70.20", "–", "–"],
    ]
    anchors = ["paper-table-5", *(f"study.table5.{each}" for each in ("a.accuracy", "b.accuracy", "b.f1"))]
    assert [tag["id"] for tag in html.select("[id]")] == anchors
    file = pd.read_csv(tmp_path / f"html/_files/{PAGE}-paper-table-5.csv", index_col="Model")
    assert file.loc["B", ["Accuracy (%), Paper", "Accuracy (%), Ours, high"]].tolist() == [60, 80.2]
    assert file.index[-1] == "'=<i>C"


def test_a_wide_table_puts_ours_under_the_papers(book):
    wide = "Model|accuracy|f1|recall|precision|mcc|fpr\nA|90.0|1|2|3|4|5"
    html = block(book(paper=PAPER.replace("Model|accuracy|f1\nA|90.0|\nB|60.0|70", wide)), "claims table5")
    assert [row[:2] for row in rows(html)[:2]] == [["A, Paper", "90.0"], ["A, Ours", "90.10 ✓ 90.00–90.20"]]


def test_a_table_of_text_is_shown_as_printed(book):
    assert rows(block(book(), "claims table1")) == [["[21]", "95.00"]]


def test_a_statement_shows_its_test_on_each_dataset(book):
    page = book(published=pd.concat([PUBLISHED, measured("second", A=0.7, B=0.8)]))
    assert rows(block(page, "claims")) == [
        ["A is <b>best</b> Section 4 · toy", "the lead of A value > 0", "10.00 points", "reproduced"],
        [
            "A is <b>best</b> Section 4 · second (stand-in)",
            "the lead of A value > 0",
            "−10.00 points",
            "not supported",
        ],
    ]


def test_a_finding_of_ours_does_not_read_as_the_papers_claim(book):
    page = book(paper=PAPER + "finding = true\n")
    assert rows(block(page, "claims"))[0][0] == "A is <b>best</b> Our finding · Section 4 · toy"


def test_a_rerun_stands_beside_the_published_run(book):
    page = book(rerun=measured(A=0.5, B=0.8))
    assert rows(block(page, "claims table5"))[0][1:4] == [
        "90.0",
        "50.10 ✗ 50.00–50.20",
        "90.10 ✓ 90.00–90.20",
    ]
    assert rows(block(page, "claims best"))[0][2:] == [
        "−30.00 points",
        "differs",
        "10.00 points",
        "reproduced",
    ]


@pytest.mark.parametrize("footing", [{"profile": "quick"}, {"dataset": "other"}, {"coverage": "sample"}])
def test_no_published_number_stands_beside_one_of_another_profile_or_other_data(book, footing):
    page = book(rerun=measured(A=0.5, B=0.8).assign(**footing))
    shown = block(page, "claims table5 best").text
    assert "This build" in shown and "50.10" in shown and "−30.00" in shown
    assert not any(text in shown for text in ("Published", "90.10", "10.00"))
    board = block(page, "scoreboard")
    assert (board("th")[4].text, rows(board)[0][-1]) == ("Published verdict", "reproduced")
    assert "90.10" not in board.text


def test_a_mended_paper_is_judged_again(book):
    page = book(paper=PAPER.replace("A|90.0", "A|50.0"))
    assert page.fill("{verdict}`table5.a.accuracy`") == "differs"


def test_a_paper_that_cannot_be_judged_stops_the_render_at_once(book):
    with pytest.raises(InputError, match="best: a seed has several values"):
        book(paper=PAPER.replace('by = "model"', ""))


def test_claims_without_their_results_are_shown_as_they_stand(book, tmp_path):
    write_claims(book().edition.claims, tmp_path / "book/claims.csv")
    (tmp_path / "book/results.csv").unlink()
    claims = book(published=None).edition.claims
    assert claims.loc["study.table5.a.accuracy", ["ours", "verdict"]].tolist() == ["90.10", "reproduced"]


def test_the_scoreboard_says_why_claims_are_not_tested(book):
    html = block(book("scoreboard", PUBLISHED.assign(coverage="sample")), "not-tested")
    assert html.p.text == "3 of the 4 claims are not tested."
    assert rows(html)[0] == ["a sample of the dataset", "2"]


def test_the_papers_are_named(book):
    html = block(book("index"), "papers")
    assert html.li.text == "Study 1. A <b>paper</b>. Ada and Bo."
    assert html.cite.a["href"] == "https://example.org/paper"


def test_the_index_links_an_exhibit_or_says_why_not(book):
    html = block(book("exhibits"), "exhibit-index")
    assert [row[2] for row in rows(html)] == [
        "The page",
        "The page",
        "Not run yet",
        "Not available not in the text",
    ]
    assert html("a")[1]["href"] == f"../book/{PAGE}.html#paper-table-5"


def test_the_run_and_its_settings_are_described(book):
    times, *_, checksum = rows(block(book(), "published-run"))
    assert times[1:] == ["paper", "0, 1", "3 s", "3 min"]
    assert checksum == ["Toy", "toy.csv " + "ab" * 32]
    assert rows(block(book(), "assumptions")) == [["depth", "3", "Section 2."]]


def test_every_layout_is_listed(book):
    names = [cell.text for cell in block(book(), "known-layouts").select("th code")]
    assert "rt-iot2022" in names
    assert names == [each.name for each in datasets.layouts()]


def test_binder_and_colab_need_a_repository(book, tmp_path):
    assert "Binder" not in book().notebook().cells[2].source
    assert not (tmp_path / "html/_notebooks/requirements.txt").exists()

    box = BeautifulSoup(book().notebook("ada/book", "trunk").cells[2].source, "html.parser")
    assert [link["href"] for link in box.select(".ids-launch a")] == [
        f"https://mybinder.org/v2/gh/ada/book/launch-notebooks?labpath={PAGE}.ipynb",
        f"https://colab.research.google.com/github/ada/book/blob/launch-notebooks/{PAGE}.ipynb",
    ]
    for name in ("requirements.txt", f"{PAGE}.ipynb"):
        assert "git+https://github.com/ada/book@trunk" in (tmp_path / "html/_notebooks" / name).read_text()


def test_a_downloaded_table_carries_its_data_its_footing_and_its_verdicts(book, tmp_path):
    block(
        book(
            published=measured("second", A=0.9, B=0.8),
            paper='reconstructed = "its net"' + PAPER.replace('also_on = ["second"]', ""),
        ),
        "claims table5",
    )
    stem = tmp_path / f"html/_files/{PAGE}-paper-table-5"
    row = pd.read_csv(stem.with_suffix(".csv")).iloc[0]
    facts = ["Accuracy (%), Ours, verdict", "Mirrors the paper's", "Data", "Profile", "Reconstructed"]
    expected = ["not tested", "Table 5", "second (stand-in)", "paper", "its net"]
    assert row[facts].tolist() == expected
    assert all(text in stem.with_suffix(".tex").read_text() for text in [*expected, r"90.10~$\circ$"])


def test_a_page_opens_with_what_the_readers_changes_did(book, tmp_path):
    page = book(rerun=measured(A=0.5, B=0.8))
    notebook = page.edition.pages[PAGE]
    data, metadata = table_output(Table.of(pd.DataFrame({"Gain": [8.0]})), "What your changes did.")
    outputs = [new_output("display_data", data, metadata=metadata)]
    notebook.cells.insert(
        2, new_code_cell("depth = 5", outputs=outputs, metadata={"tags": [notebooks.INJECTED]})
    )
    notebook.metadata.ids.parameters = {"depth": 5}
    _, top, changes, rerun, *_ = page.notebook().cells
    assert "Profile:" in top.source and changes.metadata.tags == ["remove-input"]
    assert "What your changes did." in changes.outputs[0].data["text/html"]
    assert "-p depth 5" in rerun.source
    assert rows(BeautifulSoup(rerun.source, "html.parser")) == [
        ["seeds", "[0]", "one run a seed"],
        ["depth", "5", "Section 2."],
    ]
    [row] = pd.read_csv(tmp_path / f"html/_files/{PAGE}-our-table-1.csv").to_dict("records")
    assert "a stand-in for IoTID20" in row["Data"]


def test_a_download_runs_the_papers_tables_and_freezes_only_the_published_run(book, tmp_path):
    book(rerun=measured(A=0.5, B=0.8)).notebook()
    for suffix in "", "_student":
        notebook = notebooks.read(tmp_path / f"html/_notebooks/{PAGE}{suffix}.ipynb")
        assert notebooks.code(notebook)[-2:] == ['run.show_paper("table1")', 'run.show_paper("table5")']
        prose = notebooks.prose(notebook)
        assert "| 10.00 points | reproduced |" in prose and "From the published run†" in prose
        assert not any(text in prose for text in ("This build", "50.10", "−30.00"))


@pytest.mark.parametrize(
    ("platform", "word", "written"),
    [
        ("linux", "my flows.csv", "'my flows.csv'"),
        ("win32", "0,1", "0,1"),
        ("win32", "R&D", '"R&D"'),
        ("win32", "C:\\my flows\\", '"C:\\my flows\\\\"'),
        ("win32", '{"a": 1}', '"{""a"": 1}"'),
        ("win32", "", '""'),
    ],
)
def test_the_command_is_quoted_for_the_platform(monkeypatch, platform, word, written):
    monkeypatch.setattr(box, "sys", SimpleNamespace(platform=platform))
    assert box.quoted(word) == written


def test_the_totals_count_a_model_once(book):
    page = book(paper=PAPER.replace("A|90.0|", "A|90.0|90"))
    totals = {name: sum(map(int, counts)) for name, *counts in rows(block(page, "verdict-counts"))}
    assert len(page.edition.claims) == 5
    assert totals == {"Study 1 Models' scores": 2, "Study 1 Statements": 1}


def test_rendering_imports_nothing_that_trains():
    code = "import sys, ids_book.site.extension; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "seaborn", "polars", "tensorflow", "keras"} & set(loaded.split())
