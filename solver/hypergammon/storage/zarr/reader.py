"""The finished columns of a store, cell by cell. Nothing unfinished or unchecked gets past here."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from hypergammon.errors import InputError, NotSolvedError
from hypergammon.model import index, match
from hypergammon.model.tables import COLUMNS, TABLE_OF, TABLES, TableSpec
from hypergammon.rules.stakes import Score
from hypergammon.storage.commands import default_store as default_store
from hypergammon.storage.files import Location, open_files
from hypergammon.storage.zarr.advice import command_for_tables
from hypergammon.storage.zarr.chunks import CHUNK_SIDES, Floats, StoredColumn
from hypergammon.storage.zarr.manifest import Finished, read_manifest

CACHE_BYTES = 1 << 30


class Reader:
    """A store as it was when opened. Chunks are read on demand, and the latest `cache_bytes` are kept."""

    def __init__(self, location: Location, cache_bytes: int = CACHE_BYTES) -> None:
        self.files = open_files(location)
        self.manifest = read_manifest(self.files)
        self.checkers = self.manifest.checkers
        self.edge = CHUNK_SIDES[self.checkers]
        self.stored: dict[str, StoredColumn] = {}
        for name in self.manifest.tables:
            if finished := self.manifest.finished(name):
                self.stored |= self.manifest.stored(self.files, finished.snapshot.columns)
        self.chunk = lru_cache(cache_bytes // (8 * self.edge**2))(self._chunk)

    @property
    def columns(self) -> tuple[str, ...]:
        """The finished money columns, in the Parquet file's order."""
        return tuple(name for name in COLUMNS if name in self.stored)

    @property
    def tables(self) -> list[TableSpec]:
        """The finished money tables, in the Parquet file's order."""
        return [table for name, table in TABLES.items() if self.manifest.finished(name)]

    def require(self, tables: Iterable[TableSpec]) -> list[Finished]:
        """The records of these money tables, or an error that gives the command that solves them."""
        records = {table.name: self.manifest.finished(table.name) for table in tables}
        lacking = [name for name, finished in records.items() if finished is None]
        if not lacking:
            return [finished for finished in records.values() if finished]
        faults = []
        for name in lacking:
            entry = self.manifest.tables.get(name)
            fault = "is missing" if not entry else "is out of date" if entry.finished else "has not converged"
            faults.append(f"the {name} table {fault}")
        command = command_for_tables(self.files.name, self.manifest, lacking)
        raise NotSolvedError(f"in {self.files.name}, {' and '.join(faults)}. Run: {command}")

    def column(self, name: str) -> StoredColumn:
        if name not in self.stored:
            if name not in COLUMNS:
                raise InputError(f"there is no column {name!r}. Choose from {', '.join(COLUMNS)}.")
            self.require([TABLE_OF[name]])
        return self.stored[name]

    def match_equities(self, score: Score) -> match.MatchEquities | None:
        """The match equities that the tables of `score` were solved from; None if it is not solved."""
        for solved in self.manifest.scores:
            if solved.score == match.trailer_first(score):
                equities = dict(solved.following)
                if all(self.manifest.finished(table.name) for table in match.tables_of(equities, score)):
                    return equities
        return None

    def _chunk(self, name: str, row: int, column: int) -> Floats:
        return self.column(name).tile(row, column)

    def cell(self, name: str, mover: int, opponent: int) -> float:
        edge = self.edge
        value: float = self.chunk(name, mover // edge, opponent // edge).item(mover % edge, opponent % edge)
        return value

    def cells(self, name: str, movers: index.Ranks, opponents: index.Ranks) -> Floats:
        """The values at these pairs of ranks, reading each chunk once."""
        across = len(self.column(name).edges) - 1
        rows, row_offsets = np.divmod(movers.astype(np.int32), self.edge)
        columns, column_offsets = np.divmod(opponents.astype(np.int32), self.edge)
        chunks = (rows * across + columns).astype(np.uint16)
        offsets = row_offsets * self.edge + column_offsets
        order = np.argsort(chunks, kind="stable")
        counts = np.bincount(chunks)
        values = np.empty(len(chunks))
        done = 0
        for chunk in np.flatnonzero(counts).tolist():
            wanted = order[done : done + counts[chunk]]
            values[wanted] = self.chunk(name, *divmod(chunk, across)).ravel()[offsets[wanted]]
            done += len(wanted)
        return values
