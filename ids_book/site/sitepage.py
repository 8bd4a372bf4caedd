"""One page of the site: its quotes and blocks filled in, its box, and the files that it offers."""

import base64
import copy
import inspect
import io
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode
from PIL import Image

from ids_book import myst, notebooks
from ids_book.migration import migrate
from ids_book.site import box, downloads, exports
from ids_book.site.edition import Edition
from ids_book.site.markup import Listing, Piece, html, way_up
from ids_book.site.summaries import BLOCKS
from ids_lib.errors import InputError
from ids_lib.experiments.papers import slug
from ids_lib.page.tables import Table, mirroring

QUOTES = ("ours", "paper", "verdict")
FOLDED_IMPORTS = {"code_prompt_show": "Show the imports", "code_prompt_hide": "Hide the imports"}


class SitePage:
    """`out` is the site's folder. `warn` hears of each quote or block that cannot be answered."""

    def __init__(self, edition: Edition, page: str, out: Path, warn: Callable[[str], None]) -> None:
        self.edition, self.page, self.out, self.warn = edition, page, out, warn
        self.part, self.up = page.split("/")[0], way_up(page)
        self._anchors: Counter[str] = Counter()
        self._front_page = edition.prose.get("index", "") * (page != "index")
        # A page is filled three times: for the site, and for each download.
        self._answer, self._frozen = cache(edition.quoted.answer), cache(self._freeze)

    def fill(self, text: str, *, plain: bool = False) -> str:
        """Markdown with its quotes and blocks answered: for the site, or `plain` for a download."""

        def role(name: str, content: str) -> str:
            try:
                return self._quote(name, content, plain) if name in QUOTES else f"{{{name}}}`{content}`"
            except InputError as error:
                return complain(f"{{{name}}}`{content}`: {error}")

        def block(block: myst.Block) -> str:
            if block.name not in BLOCKS:
                return "" if block.name == "check" else str(block)  # a check is for the student version
            try:
                if plain:
                    return self._frozen(block)
                pieces = self._pieces(self.edition, block.name, block.words)
            except InputError as error:
                return complain(f"{{{block.name}}}: {error}")
            return myst.raw("".join(map(self._html, pieces)), block.fence)

        def complain(problem: str) -> str:
            if not plain:  # the site's copy of the text has said it
                self.warn(problem)
            return "(not available)"

        return myst.rewrite(text, role, block)

    def _quote(self, role: str, text: str, plain: bool) -> str:
        text = text.replace("\\|", "|")  # as a table's cell may spell it
        answer = self._answer(role, text, self.part)
        reruns, name = self.edition.reruns, " ".join(text.split()).split("|")[0].rpartition(":")[2]
        if role == "ours" and not plain and name in self._front_page:
            self._anchors[anchor := f"ours-{slug(name)}"] += 1  # the front page links to the first
            answer = html.anchored(anchor, answer) if self._anchors[anchor] == 1 else answer
        is_marked = self.page in reruns or (bool(reruns) and self.page not in self.edition.pages)
        if not (plain or is_marked or self.page == "index"):
            return f"<span>{answer}</span>" if answer.isdecimal() else answer  # or "1." could start a list
        address, is_published = self.edition.origin(text, self.part)
        is_published &= role != "paper"
        if plain:
            return answer + downloads.PUBLISHED * is_published
        shown = html.link(self.up, self._place(address, name) if self.page == "index" else "", answer)
        return f'<span class="ids-quoted">{shown}</span>' if is_marked and is_published else str(shown)

    def _place(self, address: str, name: str) -> str:
        """A number that is no claim is found where its page quotes it, or else another page of its part."""
        if "#" in address or not address:
            return address
        own, quote = address.removeprefix("book/").removesuffix(".html"), rf"{{ours}}`{re.escape(name)}[`|\\]"
        for page in own, *self.edition.pages:
            if page.split("/")[0] == own.split("/")[0] and re.search(quote, self.edition.prose[page]):
                return self.edition.address(page, f"ours-{slug(name)}")
        return address

    def _pieces(self, edition: Edition, name: str, words: list[str]) -> list[Piece]:
        try:
            inspect.signature(BLOCKS[name]).bind(edition, self.page, *words)
        except TypeError:
            raise InputError(f"It does not take {' '.join(words)!r}.") from None
        return BLOCKS[name](edition, self.page, *words)

    def _freeze(self, block: myst.Block) -> str:
        """A block in a download. The paper's tables are code, and the rest is text of the published run."""
        paper, edition = self.edition.papers.get(self.part), copy.copy(self.edition)
        edition.claims, edition.current, edition.reruns = edition.published_claims, edition.published, []
        is_live = block.name == "claims" and downloads.has_run(edition.pages[self.page])
        live = [word for word in block.words if is_live and paper and word in paper.tables]
        rest = [word for word in block.words if word not in live]
        texts = [downloads.LIVE.format(f'run.show_paper("{name}")') for name in live]
        for piece in self._pieces(edition, block.name, rest) if rest or not live else []:
            if isinstance(piece, Listing):
                piece.caption += f" From the published run{downloads.PUBLISHED}." * bool(piece.footing)
                texts.append(exports.to_markdown(piece))
        return "\n\n".join(texts)

    def _anchors_of(self, kind: str, mirrors: list[str]) -> tuple[list[str], str]:
        """An exhibit's anchors, and the name of its files. The first to mirror the paper's gets that name."""
        fresh = [anchor for name in mirrors if not self._anchors[anchor := f"paper-{slug(name)}"]]
        self._anchors.update(fresh or [kind])
        anchors = fresh or [f"our-{kind}-{self._anchors[kind]}"]
        return anchors, f"_files/{self.page}-{anchors[0]}"

    def _html(self, piece: Piece) -> Markup:
        if isinstance(piece, Markup):
            return piece
        anchors, stem = self._anchors_of("table", piece.mirrors)
        csv, latex = exports.to_csv(piece), exports.to_latex(piece, slug(f"{self.page}-{anchors[0]}"))
        files = self._offer(f"{stem}.csv", csv, "CSV"), self._offer(f"{stem}.tex", latex, "LaTeX")
        caption = html.caption("table", anchors, mirroring(piece.mirrors), piece.caption, files)
        return html.listing(anchors[0], caption, piece, self.up, self.edition.address("manual/verdicts"))

    def _exhibit(self, output: NotebookNode, footing: dict[str, str], pdfs: dict[str, bytes]) -> Markup:
        """A table or a figure of a notebook, from its record, with anchors and files."""
        record, mirrors = output.metadata["ids"], output.metadata["ids"].get("mirrors", [])
        if "cells" in record:
            return self._html(Listing(Table.from_json(record["cells"]), record["caption"], mirrors, footing))
        (anchors, stem), png = self._anchors_of("figure", mirrors), base64.b64decode(output.data["image/png"])
        pdf, alt = pdfs.get(record["pdf"]), output.metadata["image/png"]["alt"]
        files = [html.offer(self._write(f"{stem}.pdf", pdf), "PDF")] if pdf else []
        caption = html.caption("figure", anchors, mirroring(mirrors), record["caption"], files)
        size = Image.open(io.BytesIO(png)).size
        return html.drawing(anchors[0], caption, self._write(f"{stem}.png", png), size, alt)

    def _write(self, name: str, content: bytes) -> str:
        """Write a file of the site, and give its address."""
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_bytes(content)
        return self.up + name

    def _offer(self, name: str, text: str, label: str) -> Markup:
        return html.offer(self._write(name, text.encode()), label, base64.b64encode(text.encode()).decode())

    def notebook(self, repository: str = "", branch: str = "main") -> NotebookNode:
        """The executed page as the site shows it. `repository` is the book's "owner/name" on GitHub."""
        notebook = copy.deepcopy(self.edition.pages[self.page])
        files = self.edition.root.glob(f"book/{self.page}.files/*.pdf")
        pdfs = {file.name: file.read_bytes() for file in files} | migrate(notebook)
        footing = box.footing(notebooks.run_record(notebook))
        cells: list[NotebookNode] = []
        top = box.top(self.edition, self.page, self._downloads(notebook, repository, branch), repository)
        for cell in notebooks.own_cells(notebook):
            cells += top if notebooks.has_tag(cell, "parameters") else [cell]
        for cell in cells:
            if cell.cell_type == "markdown":
                cell.source = self.fill(cell.source)
            if notebooks.has_tag(cell, "imports"):
                cell.metadata |= {"tags": ["imports", "hide-input"], "mystnb": FOLDED_IMPORTS}
            for output in list(cell.get("outputs", [])):
                record = output.get("metadata", {}).get("ids", {})
                if "caption" in record:
                    output.update(data={"text/html": str(self._exhibit(output, footing, pdfs))}, metadata={})
                elif "run" in record or "repeats" in record:  # the box or a caption says it
                    cell.outputs.remove(output)
        notebook.cells = cells
        notebook.metadata.pop("ids", None)
        return notebook

    def _downloads(self, notebook: NotebookNode, repository: str, branch: str) -> list[Markup]:
        package = f"iot-ids-book @ git+https://github.com/{repository}@{branch}" * bool(repository)
        if repository:  # for Binder
            self._write("_notebooks/requirements.txt", f"{package}\n".encode())
            self._write("_notebooks/runtime.txt", b"python-3.11\n")
        pages, references = list(self.edition.pages), self.edition.root / "book/references.bib"
        earlier, links = [self.edition.prose[page] for page in pages[: pages.index(self.page)]], []
        for suffix, label in {"": "this notebook", "_student": "the student version"}.items():
            version = downloads.for_students(notebook) if suffix else notebook
            clean = downloads.plain(version, partial(self.fill, plain=True), references, earlier, package)
            name = f"_notebooks/{self.page}{suffix}.ipynb"
            links.append(self._offer(name, nbformat.v4.writes(clean), label))
        return links
