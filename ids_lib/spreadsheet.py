"""CSV in which text stays text: no cell is a formula to a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from ids_lib.writing import write_text

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA = r"'*[ ]*[-=+@\t\r]"


def inert(cell: Any) -> Any:
    """The cell, behind an apostrophe if it is text that a spreadsheet would compute."""
    is_formula = isinstance(cell, str) and re.match(_FORMULA, cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _inert_column(column: pd.Series) -> pd.Series:
    if column.dtype == "str":  # its distinct values are often few
        return column.astype("category").map(inert) if column.str.match(_FORMULA).any() else column
    return column if column.dtype.kind in "iuf" else column.map(inert)


def to_csv(table: pd.DataFrame, *, header: bool = True) -> str:
    """The table's columns, without its index."""
    safe = table.apply(_inert_column).rename(columns=inert)
    return safe.to_csv(index=False, header=header, lineterminator="\n", float_format="%.10g")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Replace the file whole, or not at all."""
    write_text(path, to_csv(table))


def read_csv(source: Any) -> pd.DataFrame:
    """What `to_csv` wrote, with every cell as text."""
    table = pd.read_csv(source, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    labels = table.astype("category")
    return labels.apply(lambda each: each.str.replace(f"^'({_FORMULA})", r"\1", regex=True)).astype("str")
