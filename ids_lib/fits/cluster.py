"""The connection to a Dask cluster, and the tables that its workers already hold."""

from functools import cache
from typing import Any

import pandas as pd

from ids_lib.errors import InputError
from ids_lib.fits.fingerprint import fingerprint

TABLES_KEPT = 32


class Cluster:
    """The cluster forgets our tables when this process ends."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "A scheduler needs Dask: install this package with its `cluster` extra."
            ) from error
        self.client = Client(address, set_as_default=False)
        self._held: dict[str, Any] = {}

    def with_tables_sent(self, calls: dict[str, tuple]) -> dict[str, tuple]:
        """The same calls, with each table replaced by a handle to the cluster's copy."""
        tables = {
            id(a): a for call in calls.values() for a in call if isinstance(a, pd.DataFrame | pd.Series)
        }
        handles = {identity: self._handle(table) for identity, table in tables.items()}
        return {key: tuple(handles.get(id(a), a) for a in call) for key, call in calls.items()}

    def _handle(self, table: pd.DataFrame | pd.Series) -> Any:
        key = fingerprint([table, getattr(table, "name", None)])
        handle = self._held.pop(key, None)
        if handle is None or handle.status != "finished":  # a table is lost with the worker that held it
            handle = self.client.scatter(table, hash=False)
        self._held = dict(list(self._held.items())[1 - TABLES_KEPT :]) | {key: handle}
        return handle


connect = cache(Cluster)
