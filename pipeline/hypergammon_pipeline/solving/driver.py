"""The driver: one table's generations, advanced a sweep at a time by tasks on the executor."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hypergammon.errors import HypergammonError
from hypergammon.kernels.band import Band
from hypergammon.model import index
from hypergammon.model.history import Sweep
from hypergammon.model.iteration import Method, extrapolation_step
from hypergammon.model.tables import Column, Term
from hypergammon_pipeline.cluster.executor import Executor, Result, Task
from hypergammon_pipeline.planning.layout import Layout
from hypergammon_pipeline.solving.tasks import Changes, Extrapolate, Fill, ListPlays, Products, SweepBand
from hypergammon_pipeline.solving.tiles import Banded, Scratch, Tiled, TileStore

Generation = dict[str, Banded]


class Driver:
    def __init__(self, executor: Executor, url: str, method: Method, layout: Layout) -> None:
        self.executor, self.method, self.layout = executor, method, layout
        self.scratch = Scratch(
            TileStore(None if layout.in_memory else url, layout.row_edges), layout.column_edges
        )
        self.sources: Generation = {}
        """The columns of finished tables that this one reads."""
        self.plays: Banded | None = None
        """The best plays, if the table follows another's."""
        self.columns: Generation = {}
        self.held: list[Generation] = []
        self.history: list[Sweep] = []
        self.extrapolated = False
        self.openings: dict[str, float] = {}
        """Each column's value for the winner of the opening roll."""

    def run(self, tasks: Sequence[Task[Result]]) -> list[Result]:
        return self.executor.map(tasks, self.layout.threads)

    def _fill(self, source: Tiled | None, dtype: Any, first_guess: Column | None = None) -> Banded:
        target, checkers = self.scratch.fresh(), self.method.checkers
        self.run(
            [Fill(checkers, target, band, dtype, source, first_guess) for band in range(self.layout.bands)]
        )
        return target

    def _tidy(self) -> None:
        generations = (self.sources, self.columns, *self.held)
        columns = [column for generation in generations for column in generation.values()]
        self.scratch.keep_only([*columns, self.plays] if self.plays else columns)

    def _work(self, band: int, dtype: Any) -> Band:
        start, stop = self.layout.column_edges[band : band + 2]
        return Band(self.method.checkers, start, stop, self.layout.slots, dtype)

    def load_sources(self, finished: Mapping[str, Tiled]) -> None:
        table = self.method.table
        for name in table.reads(table.columns):
            if name not in table.names:
                source = finished[name]
                self.sources[name] = source if isinstance(source, Banded) else self._fill(source, np.float64)
        if table.follows:
            self.plays = self.scratch.fresh()
            self.run(
                [
                    ListPlays(self._work(band, np.float64), band, table.follows, self.sources, self.plays)
                    for band in range(self.layout.bands)
                ]
            )

    def start(self, finished: Mapping[str, Tiled]) -> None:
        """Begin from each column's first guess."""
        self.history, self.held, self.extrapolated = [], [], False
        for column in self.method.table.columns:
            source = finished[column.start.column] if isinstance(column.start, Term) else None
            self.columns[column.name] = self._fill(source, self.method.precision([]), column)
        self._tidy()

    def restore(
        self,
        columns: Mapping[str, Tiled],
        held: Sequence[Mapping[str, Tiled]],
        history: Sequence[Sweep],
        extrapolated: bool,
    ) -> None:
        """Begin from a snapshot. Every chunk of it is checked on the way."""
        self._tidy()
        dtype = self.method.precision(history)
        self.columns, *self.held = [
            {name: self._fill(source, dtype) for name, source in generation.items()}
            for generation in (columns, *held)
        ]
        self.history, self.extrapolated = list(history), extrapolated

    def _wave(self, columns: tuple[Column, ...], bands: range) -> list[Changes]:
        table = self.method.table
        current = self.sources | self.columns
        reads = {name: current[name] for name in table.reads(columns)}
        old = {column.name: self.columns[column.name] for column in columns}
        new = {name: self.scratch.fresh(bands, column) for name, column in old.items()}
        dtype = self.method.precision(self.history)
        changes = self.run(
            [
                SweepBand(self._work(band, dtype), band, columns, reads, old, new, table.follows, self.plays)
                for band in reversed(bands)
            ]
        )
        self.columns |= new
        self._tidy()
        return changes

    def sweep(self, began: float) -> None:
        table, number = self.method.table, len(self.history) + 1
        columns = table.renewed_by(number)
        changes = [change for bands in self.layout.waves for change in self._wave(columns, bands)]
        largest, squares, changing = np.concatenate([change.totals for change in changes], axis=2).swapaxes(
            0, 1
        )
        if not np.isfinite(squares).all():
            raise HypergammonError(f"sweep {number} of {table.name} gave values that are not finite.")
        for change in changes:
            self.openings |= change.openings
        cells = index.position_count(self.method.checkers) * len(columns)
        self.history.append(
            Sweep(
                number,
                float(largest.max()),
                math.sqrt(math.fsum(squares.flat) / cells),
                int(changing.sum(axis=1).max()),
                self.openings[columns[table.headline].name],
                round(time.perf_counter() - began, 4),
                self.extrapolated,
            )
        )
        self.extrapolated = False
        if self.method.holds(self.history, len(self.held)):
            self.held.append({column.name: self.columns[column.name] for column in columns})

    def extrapolate(self) -> None:
        (first, second), bands = self.held, range(self.layout.bands)
        generations = [(first[name], second[name], self.columns[name]) for name in first]
        products = self.run([Products(band, each) for each in generations for band in bands])
        step = extrapolation_step(*np.concatenate(products, axis=1).tolist())
        self.held, dtype = [second], self.method.precision(self.history)
        self._tidy()
        self.scratch.wait()
        new = {name: self.scratch.fresh() for name in second}
        self.run(
            [
                Extrapolate(band, second[name], self.columns[name], step, new[name], dtype)
                for name in new
                for band in bands
            ]
        )
        self.columns, self.held, self.extrapolated = self.columns | new, [], True
        self._tidy()

    def converge(self, tolerance: float, max_sweeps: int, between_sweeps: Callable[[], None]) -> bool:
        """Sweep until the residual is within `tolerance` (True), or `max_sweeps` have been made (False)."""
        while self.extrapolated or self.method.residual(self.history) > tolerance:
            if len(self.history) >= max_sweeps:
                return False
            began = time.perf_counter()
            if self.method.extrapolates(self.history, len(self.held)):
                self.extrapolate()
            spent = time.perf_counter() - began
            between_sweeps()
            self.sweep(time.perf_counter() - spent)
        return True

    def release(self, keep_result: bool = False) -> None:
        self.sources, self.plays, self.held = {}, None, []
        if not keep_result:
            self.columns = {}
        self._tidy()
        self.scratch.wait()
