"""What `ids-book data` and `data get` print."""

import os
import tempfile
import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from tqdm import tqdm

from ids_book.terminal import plain, say
from ids_lib import cache, settings
from ids_lib.data.datasets import DATASETS, Dataset
from ids_lib.data.downloading import DownloadError, download, fetch, holds, how_to_get
from ids_lib.data.loading import read_once, source_files
from ids_lib.data.reader.files import still_packed
from ids_lib.data.reader.reading import read_flows
from ids_lib.errors import InputError

# Counts come from every row; only this many are held.
SHOWN_ROWS = 1_000
SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text("utf-8"))
RELEASES, SAMPLES = SOURCES["release"], SOURCES["sample"]
EXCERPT = "aci-iot-2023-excerpt"  # no release has its folder, so it can lie among them


def _state(dataset: Dataset) -> str:
    if not (source_files(dataset.name) or still_packed(settings.data_folder() / dataset.name)):
        return "missing"
    try:
        flows = read_once(settings.data_folder() / dataset.name, max_rows=SHOWN_ROWS)
    except InputError as error:
        return f"cannot be read: {error}"
    kind = flows.coverage if flows.name == dataset.name else f"other data ({flows.title})"
    return f"{kind}, {flows.source_rows:,} rows"


def show_data() -> None:
    """List the datasets, and what of each is at hand."""
    say(f"Data folder: {settings.data_folder()}")
    table = Table(Column("Dataset", no_wrap=True), "At hand", "Full release", "Licence")
    for dataset in DATASETS.values():
        table.add_row(dataset.name, plain(_state(dataset)), f"{dataset.full_rows:,} rows", dataset.licence)
    Console().print(table)
    say("`ids-book data get` takes a name, `all` for the papers' releases, or `published`.")
    sizes = f"{cache.size() / 1e6:,.0f} MB of at most {settings.cache_limit() / 1e9:g} GB"
    say(f"Cache: {settings.cache_folder()} ({sizes}). It is safe to delete.")


def _sources(dataset: Dataset) -> list[tuple[str, Dataset]]:
    """Whose copy each source is, and the dataset with its address and checksums. A user's stands alone."""
    if dataset.url and (settings.data_folder() / "layouts" / f"{dataset.name}.toml").exists():
        return [("your layout's address", dataset)]
    found = [("the creators' copy", dataset)] if dataset.url else []
    for source in RELEASES.get(dataset.name, {}).get("sources", []):
        address = {key: source.get(key, "") for key in ("url", "sha256", "table_sha256")}
        found.append((source["by"], replace(dataset, **address)))
    return found


def _get_release(dataset: Dataset, must_be_full: bool) -> None:
    """Only an empty folder is downloaded into, so a release never joins a sample."""

    def is_whole(file: Path) -> bool:
        flows = read_flows(file, max_rows=SHOWN_ROWS)
        return (flows.name, flows.coverage) == (dataset.name, "full")

    for whose, source in _sources(dataset):
        if _state(dataset) == "missing":
            say(f"{dataset.title}, from {whose}: {source.url}")
            try:
                download(source, progress=True, is_whole=None if source is dataset else is_whole)
            except DownloadError as error:
                say(error.reason)
    if (state := _state(dataset)) == "missing":
        raise InputError(f"To get {dataset.title} by hand: {how_to_get(dataset)}")
    say(f"At hand in {settings.data_folder() / dataset.name}: {state}")
    if not state.startswith(("full", "cannot")):
        say(f"To download {dataset.title} in full, first move those files away.")
    if must_be_full and not state.startswith("full"):
        raise InputError(f"{dataset.title} is not at hand in full.")


def _get_sample(name: str) -> None:
    recipe, target = SAMPLES[name], settings.data_folder() / name
    checksums = [table["sha256"] for table in recipe["tables"].values()]
    if target.exists():
        if not holds(target, checksums):
            raise InputError(f"{target} is not the published sample. Move it away, to download that.")
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=target.parent) as scratch:
        (made := Path(scratch, name)).mkdir()
        for file, table in recipe["tables"].items():
            lines = [f"{','.join(recipe['header'])}\n".encode()] if "header" in recipe else []
            for part in tqdm(table.get("parts", [""]), f"{name}/{file}", unit="file"):
                try:
                    fetch(DATASETS[recipe["of"]], table["url"] + part, made / file)
                except DownloadError as error:
                    raise InputError(f"{error.reason} It was asked for {table['url']}{part}") from error
                lines += (made / file).read_bytes().splitlines(keepends=True)
            (made / file).write_bytes(b"".join(dict.fromkeys(lines) if table.get("distinct") else lines))
        if not holds(made, checksums):
            raise InputError(f"What came for {name} is not the published sample: its checksum differs.")
        made.rename(target)


def _terms(dataset: Dataset) -> str:
    return f"Licence: {dataset.licence}." + f" Cite: {dataset.citation}." * bool(dataset.citation)


def get_each(releases: Collection[str], samples: Collection[str], *, must_be_full: bool = True) -> list[str]:
    """Say the sizes and terms, then get what is missing. Gives the names that failed, which stop no other."""
    for name in (*releases, *samples):
        entry = SAMPLES[name] if name in samples else RELEASES.get(name, {})
        dataset, kind = DATASETS[entry.get("of", name)], ", a third party's sample" * (name in samples)
        size = f" ({entry['size']})" if entry else ""
        say(f"{dataset.title}{kind}{size}. {_terms(dataset)}")
    if settings.mirror():
        say(f"Every address is asked of the mirror {settings.mirror()} instead.")
    failed = []
    for name in (*releases, *samples):
        try:
            _get_sample(name) if name in samples else _get_release(DATASETS[name], must_be_full)
        except (InputError, OSError) as error:
            say(str(error))
            failed.append(name)
    return failed


def get_published() -> list[str]:
    """Get the published edition's files into a data folder of their own, and use that from now on."""
    os.environ["IDS_DATA"] = str(settings.data_folder() / "published")
    say(f"The published edition's files go in {settings.data_folder()}, apart from the releases.")
    return get_each(["rt-iot2022"], SAMPLES)


def get_data(name: str) -> None:
    """Download a dataset, `all` the papers' releases, or the `published` edition's files."""
    if name == "published":
        failed = get_published()
    elif name in ("all", EXCERPT):
        failed = get_each(RELEASES if name == "all" else [], [EXCERPT])
    elif name not in DATASETS:
        names = ", ".join(dict.fromkeys(["all", "published", *DATASETS, EXCERPT]))
        raise InputError(f"There is no dataset {name!r}. There are: {names}.")
    elif not _sources(dataset := DATASETS[name]):
        say(f"{dataset.title}. {_terms(dataset)} {how_to_get(dataset)}")
        return
    else:
        failed = get_each([name], [], must_be_full=False)
    if failed:
        raise InputError(f"Not got: {', '.join(failed)}. The same command tries these again.")
