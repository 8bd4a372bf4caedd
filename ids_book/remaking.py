"""`ids-book reproduce` and `replicate`: get the data, say the cost, and build."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ids_book import notebooks, steps
from ids_book.data_commands import EXCERPT, RELEASES, get_each, get_published
from ids_book.project import Project
from ids_book.terminal import say
from ids_lib.errors import InputError
from ids_lib.experiments.results import IDENTITY, read_results
from ids_lib.parameter import Parameter, as_text
from ids_lib.wording import duration

KEY = ["page", *IDENTITY]
# Estimates for one seed on the full releases. The manual's page on speed says how they were made.
CPU_HOURS = {"classifiers": 2, "selection": 0.5, "balancing": 0.8}


def _cost(runs: Mapping[str, dict]) -> str:
    """A part costs at least its dearest page. The sum of its pages counts again the fits that they share."""
    parts: dict[str, list[float]] = {}
    for page, run in runs.items():
        parts.setdefault(page.partition("/")[0], []).append(max(run["fit_seconds"], run["seconds"]))
    ends = (duration(sum(map(end, parts.values()))) for end in (max, sum))  # type: ignore[arg-type]
    return f"By the published run's times, this takes about {' to '.join(dict.fromkeys(ends))} of CPU time"


def compare(published: Path, rerun: Path, pages: list[str]) -> None:
    """Say how many of these pages' published measurements came back. Times never do, and are left out."""
    theirs, ours = (rows[rows["page"].isin(pages)] for rows in map(read_results, (published, rerun)))
    both = theirs[theirs["machine"] == ""].merge(ours, "left", KEY, suffixes=("", "_now"), indicator=True)
    old, new, is_lost = both["value"], both["value_now"], both["_merge"] == "left_only"
    is_same = np.isclose(old, new, rtol=1e-6, atol=1e-12, equal_nan=True) & ~is_lost
    gaps = ((new - old).abs() / np.maximum(old.abs(), new.abs())).fillna(1)[~is_same & ~is_lost]
    say(
        f"{is_same.sum():,} of {len(both):,} published measurements came back to six digits, and "
        f"{(gaps <= 0.01).sum():,} more within 1%. {(gaps > 0.01).sum():,} differ by more, and "
        f"{is_lost.sum():,} are missing. {len(theirs) - len(both):,} times are not compared."
    )
    for _, row in both.loc[gaps.nlargest(10).index].iterrows():
        about = ", ".join(filter(None, row[KEY].drop("seed")))
        say(f"  {about}, seed {row['seed']}: published {row['value']:.7g}, now {row['value_now']:.7g}")
    if is_lost.any():
        raise InputError(f"Measurements are missing from {', '.join(both['page'][is_lost].unique())}.")


def reproduce(project: Project, only: tuple[str, ...], out: Path) -> None:
    """Rerun published pages on the published edition's files, and compare."""
    published = project.published()
    chosen = {page: path for page, path in project.select(only).items() if page in published}
    runs = {page: run for page in chosen if (run := notebooks.run_record(notebooks.read(published[page])))}
    if not runs:
        raise InputError("None of these pages has published measurements.")
    say(f"{_cost(runs)}, shared among your cores. Finished fits are kept, so a stopped run resumes.")
    rows = read_results(project.root / "book/results.csv").query("page in @chosen")
    if lacking := [name for name in get_published() if rows["dataset"].str.contains(name).any()]:
        raise InputError(f"These pages need {', '.join(lacking)}. Try again, or choose others with --only.")
    seeds = sorted({seed for run in runs.values() for seed in run["seeds"]})
    steps.build(project, chosen, {"seeds": as_text(seeds)}, "paper", out)
    compare(project.root / "book/results.csv", out / "results.csv", list(chosen))


def replicate(project: Project, only: tuple[str, ...], given: dict[str, str], out: Path) -> None:
    """Run the three studies on their papers' own datasets, in full."""
    chosen, given = project.select(only or CPU_HOURS), {"seeds": "0,1,2"} | given
    parts = {page.partition("/")[0] for page in chosen}
    papers = [paper for part, paper in project.papers().items() if part in parts]
    seeds = len(Parameter("seeds", [0], "").parse(given["seeds"]))
    for paper in (paper for paper in papers if paper.part in CPU_HOURS):
        cost = duration(3600 * CPU_HOURS[paper.part] * seeds)
        say(f"{paper.name}: all its pages take an estimated {cost} of CPU time.")
    say("Your cores share that, and a stopped run resumes. With three seeds, allow 12 GB for study 3.")
    wanted = [name for name in RELEASES if any(name in each.datasets + each.also_on for each in papers)]
    if lacking := [name for name in get_each(wanted, [EXCERPT]) if name != EXCERPT]:
        raise InputError(
            f"These studies need all of {', '.join(lacking)}. Choose others with --only, or run them on what "
            "is at hand with `ids-book build --profile paper`."
        )
    steps.build(project, chosen, given, "paper", out, baseline=False)
