import base64
import io

import matplotlib.pyplot as plt
import pandas as pd

from ids_lib.page import draw_confusion, say, show_figure, show_table
from ids_lib.page.figures import PALETTE, colours, use_theme
from ids_lib.page.tables import Spread

ODD = "<script>$\\oops{$"


def test_a_readers_text_stays_text(shown):
    use_theme()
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
    assert not any("\\oops" in record["table"]["tex"] for _, record in shown[1:4])


def test_a_table_carries_its_unrounded_numbers(shown):
    show_table(pd.DataFrame({"F1": [Spread.of([1 / 3, 2 / 3], 1)], "Rows": [1200]}, ["=1+1"]), "caption")
    [(html, record)] = shown
    assert "0.5<br><small>0.3–0.7</small>" in html
    assert "1,200" in html
    [row] = pd.read_csv(io.StringIO(record["table"]["csv"])).round(6).to_dict("records")
    assert row == {"Row": "'=1+1", "F1, mean": 0.5, "F1, low": 0.333333, "F1, high": 0.666667, "Rows": 1200}


def test_a_figure_carries_a_pdf_and_a_narrow_logarithmic_axis_has_labels(shown):
    figure, ax = plt.subplots()
    ax.semilogy([0.3, 0.7])
    show_figure(figure, "caption", alt="a line", mirrors=["Figure 1", "Figure 2"])
    assert sum(0.3 <= float(label.get_text()) <= 0.7 for label in ax.get_yticklabels()) >= 2
    [(html, record)] = shown
    assert "Figures 1 and 2." in html
    assert base64.b64decode(record["figure"]["pdf"].removeprefix("base64,")).startswith(b"%PDF")


def test_a_new_name_gets_no_colour_like_one_in_use():
    oranges = [PALETTE[place] for place in (1, 3, 5)]
    chosen = colours(["XGBoost", "ANN", "Yours", "Mine", "Theirs"])
    assert [name for name, colour in chosen.items() if colour in oranges] == ["XGBoost"]
    assert len(set(colours(range(10)).values())) == 10
