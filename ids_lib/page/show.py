"""Sentences, tables and figures as outputs of a cell, which carry the files that a page offers."""

import base64
import io
from collections.abc import Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from PIL import Image

from ids_lib.errors import DataLacks
from ids_lib.page import tables
from ids_lib.page.tables import NO_MATHS, caption_html


def require(condition: Any, lack: str) -> None:
    """End the page here unless the flows allow the next step. `lack` is shown in its place."""
    if not condition:
        raise DataLacks(lack)


def say(text: str, record: dict[str, Any] | None = None, **options: Any) -> None:
    """Show a short readout. It is plain text: no markup applies. `options` go to IPython's display."""
    _show(f'<p class="ids-say {NO_MATHS}">{escape(text)}</p>', text, record or {}, **options)


def show_table(
    table: pd.DataFrame,
    caption: str,
    *,
    mirrors: str | Sequence[str] = (),
    digits: int = 2,
    index: bool = True,
) -> None:
    """Show a table. `mirrors` names the paper's tables or figures that it stands for, such as "Table 5"."""
    body = tables.to_html(table, digits=digits, index=index)
    files = {
        "csv": tables.to_csv(table, index=index),
        "tex": tables.to_latex(table, caption, digits=digits, index=index),
    }
    html = f'<figure class="ids-table {NO_MATHS}">{caption_html(caption, mirrors)}{body}</figure>'
    _show(html, caption, {"table": files} | _mirrored(mirrors))


def show_figure(figure: Figure, caption: str, *, alt: str, mirrors: str | Sequence[str] = ()) -> None:
    """Show a figure and close it. `alt` says what it shows to someone who cannot see it."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        # Matplotlib writes these ticks as maths, which is off so that a `$` in a name stays a `$`.
        if axis.get_scale() in {"log", "symlog"} and "Log" in type(axis.get_major_formatter()).__name__:
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            axis.set_minor_formatter(NullFormatter())
            low, high = sorted(axis.get_view_interval())
            if high < 30 * low:  # it may cross a single power of ten, or none
                axis.set_major_locator(MaxNLocator(4))
    drawn, compact, vector = io.BytesIO(), io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", dpi=130, bbox_inches="tight", pil_kwargs={"compress_level": 1})
    figure.set_layout_engine("none")  # it has been laid out, and doing so is most of the cost
    figure.savefig(
        vector, format="pdf", bbox_inches="tight", metadata=dict.fromkeys(["CreationDate", "Creator"])
    )
    plt.close(figure)
    # A palette makes the file a third of the size, and a chart has few colours.
    picture = Image.open(drawn).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(compact, "png")
    png, pdf = (base64.b64encode(file.getvalue()).decode() for file in (compact, vector))
    size = f'width="{picture.width}" height="{picture.height}" style="max-width:100%;height:auto"'
    image = f'<img src="data:image/png;base64,{png}" {size} alt="{escape(alt)}">'
    html = f'<figure class="ids-figure {NO_MATHS}">{image}{caption_html(caption, mirrors)}</figure>'
    _show(html, caption, {"figure": {"pdf": f"base64,{pdf}"}} | _mirrored(mirrors))


def _mirrored(mirrors: str | Sequence[str]) -> dict[str, list[str]]:
    return {"mirrors": [mirrors] if isinstance(mirrors, str) else list(mirrors)} if mirrors else {}


def _show(html: str, plain: str, record: dict[str, Any], **options: Any) -> None:
    metadata = {"ids": record} if record else {}
    display({"text/html": html, "text/plain": plain}, raw=True, metadata=metadata, **options)
