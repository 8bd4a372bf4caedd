"""Render executed notebooks as a site, and put it in the output folder only when all went well."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import click
from filelock import FileLock

from ids_book import myst, notebooks, out_folder, publish
from ids_book.claims.gathering import gather
from ids_book.project import Project
from ids_book.running.launch import Outcome
from ids_book.site.summaries import BLOCKS
from ids_lib.errors import InputError
from ids_lib.writing import write_text

STAGE = ".ids-book-stage-"
# A page that stands alone has nowhere to link to.
LINK_WARNING = re.compile(r"xref_missing|undefined label|unknown document|term not in glossary")
DEAD_LINK = re.compile(r'<a [^>]*>(<span class="xref myst">.*?</span>)</a>', re.DOTALL)
TABLES = ("claims.csv", "results.csv")


def check_out(project: Project, out: Path, pages: Iterable[str]) -> None:
    """Refuse an unusable output folder before anything trains."""
    if project.is_among_sources(out):
        raise InputError(f"{out} is among the book's sources. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    executed = [f"notebooks/{page}.ipynb" for page in pages]
    out_folder.refuse_to_replace(out, [*TABLES, "html/index.html", *executed])


@contextmanager
def _jupyter_book() -> Iterator[subprocess.Popen]:
    """A process that loads its packages while the book is staged, and then waits for its arguments."""
    code = "import json, sys, myst_nb, ids_book.site.extension, jupyter_book.cli.main as cli; "
    command = [sys.executable, "-P", "-X", "utf8", "-c", f"{code}cli.main(json.load(sys.stdin))"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def _build(jupyter_book: subprocess.Popen, stage: Path, *, strict: bool) -> str:
    arguments = ["build", str(stage), "-q", *(["-W", "--keep-going"] if strict else [])]
    _, errors = jupyter_book.communicate(json.dumps(arguments))
    report = click.unstyle(errors).replace(f"{stage}{os.sep}", "")
    # MyST-NB numbers a notebook's lines as 10,000 times the cell, plus the line.
    report = re.sub(r"book/(\S+)\.ipynb(?:\.rst)?:(\d+)\d{4}:", r"\1, cell \2:", report)
    if jupyter_book.returncode:
        raise InputError(f"The pages did not render. Their fits are kept for the next try.\n{report}")
    return report


def _parts_behind(page: str, outcome: Outcome, parts: set[str]) -> set[str]:
    """The parts that a page records, quotes or sums up. A summary that names none is of them all."""
    prose = notebooks.prose(outcome.notebook)
    used = {page.partition("/")[0], *outcome.rows["part"]}
    used |= {part for part in parts if f"{part}:" in prose}
    for block in myst.blocks(prose):
        if block.name in BLOCKS and block.name != "claims":
            used |= parts.intersection(block.words) or parts
    return parts & used


def _narrow(stage: Path, page: str) -> None:
    """Make the staged book one of a single page, and the bibliography that its citations need."""
    cited = [{"file": "book/bibliography"}] * (stage / "book/bibliography.md").exists()
    contents = {"format": "jb-book", "root": f"book/{page}"} | ({"chapters": cited} if cited else {})
    (stage / "_toc.yml").write_text(json.dumps(contents), encoding="utf-8")
    for path in set(stage.glob("book/**/*.md")) - {stage / "book/bibliography.md"}:
        path.unlink()


def render(
    project: Project,
    executed: Mapping[str, Outcome],
    out: Path,
    *,
    alone: bool = False,
    publishing: bool = False,
) -> Path:
    """Write `html/`, `notebooks/` and `TABLES` in `out`, and give the page to open.

    The published pages come too, unless the one executed page stands `alone`.
    With `publishing`, the site is the edition as it will be.
    """
    out.mkdir(parents=True, exist_ok=True)
    first = f"book/{next(iter(executed))}.html" if alone else "index.html"
    # A page that ended early lacks rows that prose may quote, and that must not cost the reader the book.
    is_whole = all(notebooks.is_whole(each.notebook) for each in executed.values())
    with (
        FileLock(out / ".ids-book.lock"),
        tempfile.TemporaryDirectory(prefix=STAGE, dir=out.resolve()) as folder,
        _jupyter_book() as jupyter_book,
    ):
        for left_by_a_kill in set(out.resolve().glob(f"{STAGE}*")) - {Path(folder)}:
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        stage, made = Project(Path(folder, "stage")), Path(folder, "made")
        project.copy_to(stage.root, *["*.ipynb"] * alone)
        sources = project.sources()
        for page, path in stage.published().items():
            if page not in sources:
                path.unlink()
        for page, outcome in executed.items():
            outcome.write(stage.root / f"book/{page}.ipynb")
            notebooks.write(outcome.notebook, made / f"notebooks/{page}.ipynb")
        papers, rerun = stage.papers(), {page: outcome.rows for page, outcome in executed.items()}
        if publishing:
            publish.publish(stage, executed)
        if alone:  # judging all the papers would take longer than many a page does to run
            [(page, outcome)] = executed.items()
            _narrow(stage.root, page)
            needed = _parts_behind(page, outcome, set(papers))
            papers = {part: paper for part, paper in papers.items() if part in needed}
        gather(stage.root, papers, {} if publishing else rerun, only=alone)
        report = _build(jupyter_book, stage.root, strict=is_whole and not alone)
        warnings = report.splitlines(keepends=True)
        sys.stderr.writelines(line for line in warnings if not (alone and LINK_WARNING.search(line)))
        made.mkdir(exist_ok=True)
        (stage.root / "_build/html").rename(made / "html")
        if alone:
            html = made / "html" / first
            html.write_text(DEAD_LINK.sub(r"\1", html.read_text("utf-8")), encoding="utf-8")
            if outcome.table:
                write_text(made / "html/results.csv", outcome.table)
        for name in TABLES:
            shutil.copyfile(made / "html" / name, made / name)
        out_folder.install(made, out)
    return out.resolve() / "html" / first
