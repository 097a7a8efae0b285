"""What workers do. Each task is a small picklable record with a `run`, and can be run any number of times.

Tasks name their data by URL and key and return only a few numbers, so no table passes through Dask.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from hypergammon.kernels import passes
from hypergammon.kernels.band import Band, Rows, play_type, release_workspaces, set_finished
from hypergammon.kernels.schedule import sides_read
from hypergammon.model import index
from hypergammon.model.iteration import NOISE
from hypergammon.model.tables import Column, Term, Values
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.chunks import CHUNK_SIDES, Floats, write_chunk
from hypergammon_pipeline.solving.tiles import Banded, RowReader, Tiled, read_block


def _rows(column: Banded) -> list[tuple[int, slice]]:
    return [(row, slice(*span)) for row, span in enumerate(pairwise(column.row_edges))]


@dataclass(frozen=True)
class Fill:
    """Put a band in the tile store: a copy of `source`, or if `first_guess` is given, that column's start."""

    checkers: int
    target: Banded
    band: int
    dtype: type[np.floating[Any]]
    source: Tiled | None
    first_guess: Column | None = None

    def run(self) -> None:
        movers = range(index.side_count(self.checkers))
        opponents = range(*self.target.column_edges[self.band : self.band + 2])
        if self.source:
            values: Values = read_block(self.source, movers, opponents)
        else:
            values = np.zeros((len(movers), len(opponents)), self.dtype)
        if column := self.first_guess:
            start = column.start if isinstance(column.start, Term) else Term("", 0.0, column.start)
            values *= start.scale
            values += start.offset
            for _, rows in _rows(self.target):
                values[rows][~index.legal(self.checkers, rows, slice(opponents.start, opponents.stop))] = 0
            set_finished(self.checkers, column, opponents.start, values)
        self.target.tiles.put(self.target.keys[self.band], values.astype(self.dtype, copy=False))


class Changes(NamedTuple):
    totals: Floats
    """[column, largest | sum of squares | count, opponent side]"""
    openings: dict[str, float]


def _row_source(work: Band, columns: Mapping[str, Tiled]) -> Rows:
    """The rows that `work` reads. A column is only fetched if it is asked for."""
    wanted = sides_read(work.checkers, work.start, work.stop)
    reader = cache(lambda name: RowReader(columns[name], wanted))
    return lambda sides, names: {name: reader(name).take(sides, work.dtype) for name in names}


@dataclass(frozen=True)
class ListPlays:
    """Put in the tile store a band's best plays by a finished column, for every sweep to follow."""

    work: Band
    band: int
    follows: Term
    reads: Mapping[str, Tiled]
    target: Banded

    def run(self) -> None:
        for batch, plays in enumerate(self.work.best_plays(self.follows, _row_source(self.work, self.reads))):
            self.target.tiles.write(self.target.keys[self.band], batch, plays)


@dataclass(frozen=True)
class SweepBand:
    """Renew one band of `columns`. This is the task of every sweep of every table."""

    work: Band
    band: int
    columns: tuple[Column, ...]
    reads: Mapping[str, Tiled]
    old: Mapping[str, Tiled]
    new: Mapping[str, Banded]
    follows: Term | None = None
    plays: Banded | None = None
    """What `ListPlays` made of `follows`."""

    def _sweep(self) -> tuple[list[Values], dict[str, float]]:
        rows, plays = _row_source(self.work, self.reads), None
        if listed := self.plays:
            key, dtype = listed.keys[self.band], play_type(self.work.checkers)
            plays = (listed.tiles.read(key, batch).view(dtype) for batch in count())
        results = self.work.sweep(self.columns, rows, plays)
        return results, self.work.opening_values(self.columns, rows, self.follows)

    def run(self) -> Changes:
        results, openings = self._sweep()
        totals = np.zeros((len(results), 3, self.work.stop - self.work.start))
        for column, result, total in zip(self.columns, results, totals, strict=True):
            new, old = self.new[column.name], self.old[column.name]
            for row, rows in _rows(new):
                passes.compare(
                    result[rows], old.tile(row, self.band).astype(result.dtype, copy=False), NOISE, total
                )
            new.tiles.put(new.keys[self.band], result)
        return Changes(totals, openings)


@dataclass(frozen=True)
class Products:
    """The extrapolation's d⋅e and e⋅e for each opponent side of a band."""

    band: int
    generations: tuple[Banded, Banded, Banded]

    def run(self) -> Floats:
        last = self.generations[-1]
        totals = np.zeros((2, last.column_edges[self.band + 1] - last.column_edges[self.band]))
        for row, _ in _rows(last):
            a, b, c = (generation.tile(row, self.band) for generation in self.generations)
            passes.products(a.astype(c.dtype, copy=False), b.astype(c.dtype, copy=False), c, totals)
        return totals


@dataclass(frozen=True)
class Extrapolate:
    band: int
    earlier: Banded
    latest: Banded
    step: float
    target: Banded
    dtype: type[np.floating[Any]]

    def run(self) -> None:
        start, stop = self.target.column_edges[self.band : self.band + 2]
        result = np.empty((self.target.row_edges[-1], stop - start), self.dtype)
        for row, rows in _rows(self.target):
            b, c = (
                each.tile(row, self.band).astype(self.dtype, copy=False)
                for each in (self.earlier, self.latest)
            )
            passes.extrapolate(b, c, self.step, result[rows])
        self.target.tiles.put(self.target.keys[self.band], result)


@dataclass(frozen=True)
class Save:
    """Write whole rows of zarr chunks, durably. Gives their digests."""

    checkers: int
    source: Banded
    chunk_rows: range
    url: str
    path: str

    def run(self) -> str:
        edge, n, files = CHUNK_SIDES[self.checkers], index.side_count(self.checkers), open_files(self.url)
        strip = read_block(
            self.source, range(self.chunk_rows.start * edge, self.chunk_rows.stop * edge), range(n)
        )
        return "".join(
            write_chunk(files, self.path, row, column, chunk)
            for row, chunks in zip(self.chunk_rows, np.vsplit(strip, len(self.chunk_rows)), strict=True)
            for column, chunk in enumerate(np.hsplit(chunks, n // edge))
        )


@dataclass(frozen=True)
class Release:
    """Give back the memory that a worker keeps between sweeps."""

    def run(self) -> None:
        release_workspaces()
