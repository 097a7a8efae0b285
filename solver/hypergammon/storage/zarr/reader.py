"""The finished columns of a store, cell by cell. Nothing unfinished or unchecked gets past here.

`Reader` is also the interface to the published formats: `opening.open_reader` gives the right kind.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypergammon.errors import InputError, NotSolvedError
from hypergammon.model import index, match
from hypergammon.model.tables import COLUMNS, TABLE_OF, TABLES, TableSpec
from hypergammon.rules.stakes import Score
from hypergammon.storage.commands import default_store as default_store
from hypergammon.storage.commands import solve_command
from hypergammon.storage.files import Files, Location, open_files
from hypergammon.storage.zarr.chunks import CHUNK_SIDES, Floats, StoredColumn, chunks_across
from hypergammon.storage.zarr.manifest import Finished, Manifest, read_manifest

CACHE_BYTES = 1 << 30

_SECONDS_PER_COLUMN_AND_POSITION = 5e-7
"""Roughly, on two cores."""


class Reader:
    """A store as it was when opened. Chunks are read on demand, and the latest `cache_bytes` are kept."""

    is_store = True
    tile_memory = 0
    """The bytes that are kept while columns are read by `tile`."""

    def __init__(
        self, location: Location | Files, cache_bytes: int = CACHE_BYTES, manifest: Manifest | None = None
    ) -> None:
        self.files = open_files(location) if isinstance(location, str | os.PathLike) else location
        self.manifest = manifest or read_manifest(self.files)
        self.checkers = self.manifest.checkers
        self.edge = CHUNK_SIDES[self.checkers]
        self._across = chunks_across(self.checkers)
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

    @property
    def solvable(self) -> bool:
        """Whether `solve` could add to these tables."""
        return self.is_store and not self.files.read_only

    def rounding(self, name: str) -> float:
        """The furthest that a column's values may be from the solved ones, as they are stored here."""
        return 0.0

    def not_published(self, what: str, flags: str) -> NotSolvedError:
        """The error for something that is lacking from tables that are not `solvable`."""
        held = ", ".join([*self.columns, *(str(each.score) for each in self.manifest.scores)]) or "nothing"
        command = solve_command(default_store(self.checkers), self.checkers, flags)
        return NotSolvedError(
            f"{self.files.name} lacks {what}. It has {shorten(held, 300, placeholder=' and more')}. "
            f"Choose a fuller export, or a store of your own from: {command}"
        )

    def require(self, tables: Iterable[TableSpec]) -> list[Finished]:
        """The records of these money tables, or an error that gives the command that solves them."""
        records = {table.name: self.manifest.finished(table.name) for table in tables}
        lacking = [name for name, finished in records.items() if finished is None]
        if not lacking:
            return [finished for finished in records.values() if finished]
        if not self.solvable:
            what = " and ".join(f"the {name} table" for name in lacking)
            raise self.not_published(what, f"--tables {','.join(lacking)}")
        faults = []
        for name in lacking:
            entry = self.manifest.tables.get(name)
            fault = "is missing" if not entry else "is out of date" if entry.finished else "has not converged"
            faults.append(f"the {name} table {fault}")
        command = solve_command(self.files.name, self.checkers, f"--tables {','.join(lacking)}")
        raise NotSolvedError(f"in {self.files.name}, {' and '.join(faults)}. Run: {command}")

    def column(self, name: str) -> StoredColumn:
        if name not in self.stored:
            if name not in COLUMNS:
                raise InputError(f"there is no column {name!r}. Choose from {', '.join(COLUMNS)}.")
            if not self.solvable:
                raise self.not_published(f"the column {name}", f"--tables {TABLE_OF[name].name}")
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

    def require_score(self, score: Score) -> match.MatchEquities:
        """`match_equities`, or an error that says what it takes to solve the score."""
        if (equities := self.match_equities(score)) is not None:
            return equities
        if not self.solvable:
            raise self.not_published(f"the score {score}", score.flags())
        columns = 2 * sum(1 for _ in match.cube_states(score))
        seconds = columns * index.position_count(self.checkers) * _SECONDS_PER_COLUMN_AND_POSITION
        megabytes = columns * 8e-6 * index.side_count(self.checkers) ** 2
        raise NotSolvedError(
            f"{score} is not solved in {self.files.name}. Its tables take about {seconds + 5:,.0f} seconds "
            f"on two cores and up to {megabytes + 1:,.0f} MB of disk, once the shorter scores' match "
            f"equities are known. Run: {solve_command(self.files.name, self.checkers, score.flags())}"
        )

    def _chunk(self, name: str, number: int) -> NDArray[Any]:
        return self.column(name).tile(*divmod(number, self._across))

    def cell(self, name: str, mover: int, opponent: int) -> float:
        edge = self.edge
        chunk = self.chunk(name, mover // edge * self._across + opponent // edge)
        value: float = chunk.item(mover % edge, opponent % edge)
        return value

    def cells(self, name: str, movers: index.Ranks, opponents: index.Ranks) -> Floats:
        """The values at these pairs of ranks, reading each chunk once."""
        rows, row_offsets = np.divmod(movers.astype(np.int32), self.edge)
        columns, column_offsets = np.divmod(opponents.astype(np.int32), self.edge)
        chunks = (rows * self._across + columns).astype(np.uint16)
        return self._gather(name, chunks, row_offsets * self.edge + column_offsets)

    def _gather(self, name: str, chunks: NDArray[Any], offsets: NDArray[Any]) -> Floats:
        self.column(name)
        order = np.argsort(chunks, kind="stable")
        counts = np.bincount(chunks)
        values = np.empty(len(chunks))
        done = 0
        for chunk in np.flatnonzero(counts).tolist():
            wanted = order[done : done + counts[chunk]]
            values[wanted] = self.chunk(name, chunk).ravel()[offsets[wanted]]
            done += len(wanted)
        return values
