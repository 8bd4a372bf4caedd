"""Fresh clones of this commit and of the last release, in which to run what a reader runs."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import Row, cost, row, watch
from ids_lib import settings

RELEASED = "c1d5090"
Costs = dict[str, tuple[float, float]]  # each run's wall seconds and peak GB


@dataclass
class Clone:
    root: Path
    environment: dict[str, str]

    def run(self, *command: object) -> tuple[float, float]:
        return watch(list(map(str, command)), cwd=self.root, env=self.environment)

    def ids_book(self, *arguments: object) -> tuple[float, float]:
        """The cost of a command, without that of installing it."""
        self.run("make", "--silent", ".venv/book-installed")
        return self.run(self.root / ".venv/bin/ids-book", *arguments)

    def forget(self) -> None:
        """Empty the cache of fits and files."""
        shutil.rmtree(self.environment["IDS_CACHE"], ignore_errors=True)


@contextmanager
def clone(commit: str = "HEAD") -> Iterator[Clone]:
    """With the datasets at hand, and neither a fit nor a package in any cache."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "book")
        subprocess.run(
            ["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[1], root], check=True
        )
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=root, check=True)
        places = {"IDS_CACHE": f"{folder}/cache", "UV_CACHE_DIR": f"{folder}/packages", "PYTHONPATH": ""}
        yield Clone(root, os.environ | places | {"IDS_DATA": str(settings.data_folder().resolve())})


def against_the_release(work: Callable[[Clone], Costs], *, one_job: bool = False) -> Iterator[Row]:
    """Our costs, and then their ratios to the release's. Work of `one_job` runs beside the release's."""

    def costs_at(commit: str) -> Costs:
        with clone(commit) as book:
            return work(book)

    commits = ["HEAD"] if os.environ.get("IDS_BENCH_ALONE") else ["HEAD", RELEASED]
    with ThreadPoolExecutor(2 if one_job else 1) as pool:
        costs = dict(zip(commits, pool.map(costs_at, commits), strict=True))
    yield from (cost(run, *spent) for run, spent in costs["HEAD"].items())
    for run, theirs in costs.get(RELEASED, {}).items():
        for mine, other, unit in zip(costs["HEAD"][run], theirs, ["s", "GB"], strict=True):
            yield row(f"Release: {run}", RELEASED, mine, other, unit)
