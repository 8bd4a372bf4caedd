"""From results and papers to claims. It reads no data and trains nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ids_book.claims import rule
from ids_book.claims.evaluation import NOT_MEASURED, Measured, by_edition, evaluate
from ids_lib import spreadsheet
from ids_lib.data.datasets import title_of
from ids_lib.errors import InputError
from ids_lib.experiments.papers import Entry, Paper, known, places_of, slug
from ids_lib.experiments.results import SEVERAL, cell_id, several, table_cells
from ids_lib.wording import number

COLUMNS = ["id", "part", "source", "claim", "paper", "ours", "low", "high", "seeds", "dataset", "profile"]
COLUMNS += ["verdict", "quantity", "unit", "why", "counted"]


def judge(results: pd.DataFrame, papers: Mapping[str, Paper]) -> pd.DataFrame:
    """Every claim of the papers, as text, with the columns of claims.csv."""
    for part in results["part"].unique():
        known(dict(papers), part, "The results name a part that has no paper.toml:")
    claims = [claim for paper in papers.values() for claim in _claims(paper, by_edition(results, paper))]
    table = pd.DataFrame(claims, columns=COLUMNS, dtype="str").fillna("")
    if repeated := list(table.loc[table["id"].duplicated(), "id"]):
        raise InputError(f"The claim {repeated[0]} is made twice.")
    return table


def write_claims(claims: pd.DataFrame, path: Path) -> None:
    """Write a claims.csv."""
    spreadsheet.write_csv(claims[COLUMNS], path)


def read_claims(path: Path) -> pd.DataFrame:
    """A claims.csv of any release. The columns that it lacks are empty."""
    return spreadsheet.read_csv(path).reindex(columns=COLUMNS, fill_value="")


def _claims(paper: Paper, editions: dict[str, pd.DataFrame]) -> Iterator[dict[str, str]]:
    judged = [name for name, table in paper.tables.items() if table.experiment]
    makers = [(name, _table_claims) for name in judged]
    for name, make in [*makers, *((name, _entry_claims) for name in paper.numbers | paper.statements)]:
        try:
            yield from make(paper, name, editions)
        except (ValueError, TypeError, NameError, AttributeError, KeyError, SyntaxError) as error:
            raise InputError(f"notebooks/{paper.part}/paper.toml, {name}: {error}") from None


def _entry_claims(paper: Paper, name: str, editions: dict[str, pd.DataFrame]) -> Iterator[dict[str, str]]:
    entry = paper.numbers.get(name) or paper.statements[name]
    parts = dict(editions) if entry.holds else {"": editions[""]}
    if entry.each:
        rows = editions[""][editions[""]["experiment"].isin(entry.experiments)]
        parts = {str(dataset): each for dataset, each in rows.groupby("dataset", sort=False)}
    for dataset, rows in parts.items():
        ours = evaluate(entry, rows, paper)
        if entry.each and ours.rows.empty:
            continue
        control = evaluate(entry.controlled, rows, paper) if entry.control else None
        claim = _claim(paper, entry, ours, control, places_of([0 if entry.paper is None else entry.paper]))
        if entry.counted and (entry.each or not dataset):
            claim["counted"] = "statement" if paper.makes(entry) else "finding"
        if dataset and ours.rows.empty:  # or it would look like the same claim on the study's own data
            tried = rows[rows["experiment"].isin(entry.experiments)]
            claim["dataset"] = _context(paper, tried).get("dataset", "")
        yield claim | {
            "id": ".".join(filter(None, [paper.part, name, dataset])),
            "claim": entry.claim.replace("{dataset}", dataset and title_of(dataset)),
        }


def _table_claims(paper: Paper, name: str, editions: dict[str, pd.DataFrame]) -> Iterator[dict[str, str]]:
    table, rows = paper.tables[name], editions[""]
    readings = table_cells(paper, name, rows), table_cells(paper, name, rows, True) if table.control else {}
    experiment, cells = rows[rows["experiment"].isin(table.experiments)], paper.table(name, as_text=True)
    seen = set()
    for column, printed in cells.items():
        measure, places = paper.measure(str(column)), places_of(printed.dropna())
        for row, value in printed.dropna().items():
            names = row if isinstance(row, tuple) else (row,)
            key = (*map(slug, names), column)
            words = f"{', '.join(names)}: {measure.heading}"
            entry = Entry(table.source, words, table.experiment, unit=measure.unit, digits=measure.digits)
            ours, control = (_cell(each.get(key), experiment, measure.factor) for each in readings)
            claim = _claim(
                paper, replace(entry, paper=float(value), control=table.control), ours, control, places
            )
            claim["counted"] = "model" * (row not in seen and table.counts(names))
            seen.add(row)
            yield claim | {"id": f"{paper.part}.{cell_id(name, names, str(column))}"}


def _cell(rows: pd.DataFrame | None, experiment: pd.DataFrame, factor: float) -> Measured:
    if rows is None:
        return Measured(
            [], experiment[:0], NOT_MEASURED if experiment.empty else "not in the data that we used"
        )
    if not np.isfinite(rows["value"]).all():
        return Measured([], rows, "a measurement is not a number")
    return Measured((factor * rows["value"]).round(9).tolist(), rows)


def _claim(
    paper: Paper, entry: Entry, ours: Measured, control: Measured | None, places: int
) -> dict[str, str]:
    printed = f"{entry.paper:.10g}" if entry.paper is not None else "holds" * paper.makes(entry)
    claim = {"part": paper.part, "source": entry.source, "claim": entry.claim, "paper": printed}
    claim |= {"quantity": entry.quantity, "unit": entry.unit}
    claim |= _context(paper, ours.rows) | _figures(ours.values, entry)
    if ours.lack or (entry.needs and not ours.rows.eval(entry.needs, engine="python").all()):
        return claim | {"verdict": "not tested", "why": ours.lack or entry.why}
    # A table's control may leave some rows out, as that on scaling leaves out TabNet.
    if control and control.lack and (entry.value or len(control.rows)):
        return claim | {"verdict": "not tested", "why": f"its control: {control.lack}"}
    verdict, why = _verdict(paper, entry, ours, control if control and control.values else ours, places)
    return claim | {"verdict": verdict, "why": why}


def _verdict(paper: Paper, entry: Entry, ours: Measured, control: Measured, places: int) -> tuple[str, str]:
    footing = rule.footing_of(ours.rows if control is ours else pd.concat([ours.rows, control.rows]), paper)
    if footing.trial or (footing.similar and not entry.holds):
        return "not tested", footing.trial or footing.similar
    if not entry.holds and entry.unit not in rule.WHOLES:
        return "not tested", "a time or a statistic: the statement that it backs has the verdict"
    if footing.lacks_seeds:
        return "inconclusive", f"a verdict needs {rule.FEWEST_SEEDS} seeds"

    answer, otherwise = (
        rule.holds(entry.holds, entry.unit, each, paper.test_share)
        if entry.paper is None
        else rule.agrees(entry.paper, places, entry.unit, each, ours.rows["test_rows"].min())
        for each in (ours.values, control.values)
    )
    is_direct = not entry.holds or (paper.makes(entry) and not footing.similar)
    yes, no = ("reproduced", "differs") if is_direct else ("supported", "not supported")
    assumption, shown = entry.control.get("assumption"), _summary(paper, entry, control.values, otherwise)
    if entry.cause and otherwise is False and answer is not False:
        return no, f"the effect depends on {assumption} (otherwise {shown})"
    if answer is None:
        return (
            "inconclusive",
            f"the seeds differ too much to tell ({_summary(paper, entry, ours.values, None)})",
        )
    if answer != otherwise:
        return "inconclusive", f"it depends on {assumption} (otherwise {shown})"
    return yes if answer else no, ""


def _summary(paper: Paper, entry: Entry, values: list[float], answer: bool | None) -> str:
    """The mean of values that settle a claim, or else the spread that leaves it open."""
    spread = rule.ends(values, paper.test_share, entry.unit) if entry.holds else values
    if answer is None and entry.unit == "%" and 0 <= min(values) <= max(values) <= 100:
        spread = list(np.clip(spread, 0, 100))
    mean, low, high = map(number, _figures(spread, entry).values())
    kind = "95% interval" if entry.holds else "range"
    return (f"{kind} {low} to {high}" if answer is None else mean) + entry.written.suffix


def _figures(values: Any, entry: Entry) -> dict[str, str]:
    """The mean and range of our values. Counts that differ between seeds get a decimal, for their mean."""
    if not len(values):
        return {}
    digits = entry.written.places or int(entry.unit == "count" and bool(np.ptp(values)))
    found = {"ours": np.mean(values), "low": min(values), "high": max(values)}
    return {name: f"{figure:z.{digits}f}" for name, figure in found.items()}


def _context(paper: Paper, rows: pd.DataFrame) -> dict[str, str]:
    if rows.empty:
        return {}
    sampled = set(rows.loc[rows["coverage"] == "sample", "dataset"])
    names = []
    for name in several(rows["dataset"]):
        notes = ["sample"] * (name in sampled) + ["stand-in"] * bool(
            paper.datasets and name not in paper.datasets
        )
        names.append(f"{name} ({', '.join(notes)})" if notes else name)
    # A row over several datasets has their weakest coverage, and does not say whose that is.
    data = SEVERAL.join(names) + " (not all in full)" * any(SEVERAL in name for name in sampled)
    profile = SEVERAL.join(several(rows["profile"]))
    return {"seeds": str(rows["seed"].nunique()), "dataset": data, "profile": profile}
