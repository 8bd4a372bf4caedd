"""Results kept on disk under a key: written atomically, checked when read, computed once."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from ids_lib import settings

T = TypeVar("T")
DIGEST_BYTES = hashlib.sha256().digest_size


def _entry(key: str, folder: Path | None) -> Path:
    folder = folder or settings.cache_folder()
    if not folder.exists():
        # Entries can hold a reader's own rows, which must reach no other user and no repository.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder / f"{key}.entry"


def _entries(folder: Path) -> dict[str, os.stat_result]:
    """By file name. Every store looks at them all, which through `Path` would cost more than the store."""
    found = {}
    for entry in os.scandir(folder) if folder.exists() else ():
        if entry.name.endswith(".entry"):
            with suppress(FileNotFoundError):  # another process has just removed it
                found[entry.name] = entry.stat()
    return found


def size() -> int:
    """The bytes that the cache holds."""
    return sum(stat.st_size for stat in _entries(settings.cache_folder()).values())


def _make_room(newest: Path) -> None:
    """Remove the entries that were used longest ago, until the cache is within its limit."""
    entries = _entries(newest.parent)
    excess = sum(stat.st_size for stat in entries.values()) - settings.cache_limit()
    for name in sorted(entries.keys() - {newest.name}, key=lambda name: entries[name].st_mtime_ns):
        if excess <= 0:
            break
        excess -= entries[name].st_size
        newest.with_name(name).unlink(missing_ok=True)


def load(key: str, folder: Path | None = None) -> Any | None:
    """The value stored under `key`, or None when it is absent or damaged."""
    entry = _entry(key, folder)
    try:
        os.utime(entry)
        file = entry.open("rb")
    except FileNotFoundError:
        return None
    # Here and in `store`, the pickle is streamed: a large table would otherwise be in memory twice.
    with file:
        if file.read(DIGEST_BYTES) != hashlib.file_digest(file, "sha256").digest():
            return None
        file.seek(DIGEST_BYTES)
        return pickle.load(file)


def store(key: str, value: object, folder: Path | None = None) -> None:
    """Keep `value`. A process killed half way leaves the entry absent, never partial."""
    partial = _entry(key, folder).with_suffix(f".{os.getpid()}.partial")
    try:
        with partial.open("w+b") as file:
            file.seek(DIGEST_BYTES)
            pickle.dump(value, file, protocol=pickle.HIGHEST_PROTOCOL)
            file.seek(DIGEST_BYTES)
            digest = hashlib.file_digest(file, "sha256").digest()
            file.seek(0)
            file.write(digest)
        _make_room(partial.replace(_entry(key, folder)))
    finally:
        partial.unlink(missing_ok=True)


def remember(key: str, compute: Callable[[], T], folder: Path | None = None) -> T:
    """The value under `key`, computed if need be. A second process waits for the first's result."""
    with FileLock(_entry(key, folder).with_suffix(".lock")):
        value = load(key, folder)
        if value is None:
            value = compute()
            store(key, value, folder)
        return value
