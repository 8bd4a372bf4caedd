"""What a notebook shows: the box at its top, sentences, tables, figures and claims."""

from ids_lib.page.figures import colours, draw_confusion, draw_diagram
from ids_lib.page.run import Run
from ids_lib.page.scores import BESIDE_THE_PAPER, by_model, in_percent, over_seeds
from ids_lib.page.show import say, show_figure, show_table
from ids_lib.wording import listing

__all__ = [
    "BESIDE_THE_PAPER",
    "Run",
    "by_model",
    "colours",
    "draw_confusion",
    "draw_diagram",
    "in_percent",
    "listing",
    "over_seeds",
    "say",
    "show_figure",
    "show_table",
]
