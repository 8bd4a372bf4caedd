"""The `{explorer}` block: a figure for each choice in study 2. A script shows the one that the menus name."""

from itertools import product

import numpy as np
from markupsafe import Markup

from ids_book.site.edition import Edition
from ids_book.site.markup import Piece, templates, way_up
from ids_lib.data.datasets import title_of
from ids_lib.experiments.papers import known
from ids_lib.page.tables import Spread

PART = "selection"


def _across(accuracy: float) -> str:
    """Its place on an axis of errors, which fall tenfold at each third."""
    return f"{4 - 30 * np.log10(np.clip(1 - accuracy / 100, 0.001, 1)):.1f}%"


def explorer(edition: Edition, page: str) -> list[Piece]:
    """The published run's accuracies beside the paper's. The paper's best choice shows first."""
    paper = known(edition.papers, PART, "There is no part")
    rows = edition.published.editions[PART][""].query("measure == 'accuracy'")
    measured = dict(list(rows.groupby(["experiment", "model", "variant", "arm"])))
    printed = {table: paper.table(table)["accuracy"] for table in ("table5", "table6", "table7")}
    networks, selectors = (list(printed["table7"].index.unique(level)) for level in (0, 1))
    menus = {"Network": networks, "Selector": ["none", *selectors], "Scaling": ["raw", "standardised"]}
    menus["PCA"], figures = ["off", "on"], []
    for choice in product(*menus.values()):
        network, selector, scaling, pca = choice
        table = "table7" if pca == "on" else "table5" if selector == "none" else "table6"
        arm = scaling if pca == "off" else "PCA" * (scaling == "standardised")
        ours = measured.get((table, network, selector, arm), rows[:0])
        theirs = printed[table].get(network if table == "table5" else (network, selector))
        source = f"{PART}/{paper.experiment(table).page}"
        figure = {"choice": " ".join(choice), "theirs": theirs, "table": paper.tables[table].source}
        figure |= {"source": source, "address": edition.address(source), "seeds": list(ours["seed"])}
        if len(ours):
            figure |= {"scores": list(100 * ours["value"]), "spread": Spread.of(100 * ours["value"], 2)}
            figure["data"] = f"{title_of(ours['dataset'].iloc[0])} ({ours['coverage'].iloc[0]})"
        figures.append(figure)
    best = [*printed["table7"].idxmax(), "standardised", "on"]
    shown = templates.get_template("explorer.html").render(
        menus=menus, figures=figures, best=best, across=_across, up=way_up(page)
    )
    return [Markup(shown)]
