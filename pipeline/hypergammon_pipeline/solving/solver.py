"""A locked store and a checked cluster, on which tables are solved one after another."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from hypergammon.errors import DamagedError, HypergammonError, InputError, StoreError
from hypergammon.model.iteration import ALGORITHM, Method
from hypergammon.model.tables import TableSpec
from hypergammon.storage.zarr import writer
from hypergammon.storage.zarr.chunks import StoredColumn
from hypergammon.storage.zarr.manifest import Finished, TableEntry
from hypergammon_pipeline.cluster.checks import check_worker
from hypergammon_pipeline.cluster.connection import connect
from hypergammon_pipeline.cluster.executor import Executor, Resources
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.layout import choose_layout
from hypergammon_pipeline.sizes import format_duration
from hypergammon_pipeline.solving import progress
from hypergammon_pipeline.solving.checkpoints import Checkpointer
from hypergammon_pipeline.solving.driver import Driver
from hypergammon_pipeline.solving.tasks import Release

log = logging.getLogger("hypergammon")


class Solver:
    def __init__(self, config: Config, store: writer.Store, client: Any, stack: ExitStack) -> None:
        self.config, self.store, self.manifest = config, store, store.manifest
        self._client, self._stack = client, stack
        self._checked: set[str] = set()
        self.bars = stack.enter_context(progress.bars())

    @cached_property
    def executor(self) -> Executor:
        """Started only when there is something to solve."""
        config, check = self.config, partial(check_worker, self.store.files)
        executor = self._stack.enter_context(
            connect(config.scheduler, config.workers, config.timeout, self._client, check)
        )
        self._stack.callback(executor.broadcast, Release())
        return executor

    @cached_property
    def _first_resources(self) -> Resources:
        return self.executor.resources(self.config.memory_bytes)

    @property
    def resources(self) -> Resources:
        """A cluster may have grown since the last table. This machine's free memory is only asked once."""
        first = self._first_resources
        return first if first.local else self.executor.resources(self.config.memory_bytes)

    def finish_solving(self) -> None:
        """Let go of the cluster and its memory, and keep the store."""
        self._stack.close()

    def method(self, table: TableSpec) -> Method:
        return Method(self.config.checkers, table, self.config.extrapolation)

    def finished_columns(self, table: TableSpec) -> dict[str, StoredColumn]:
        finished = self.manifest.finished(table.name)
        assert finished
        return self.manifest.stored(self.store.files, finished.snapshot.columns)

    def _is_whole(self, table: TableSpec) -> bool:
        """Check every byte of a finished table. Damage is an error unless a repair was asked for."""
        try:
            for column in self.finished_columns(table).values() if table.name not in self._checked else ():
                for _ in column.strips():
                    pass
        except DamagedError as error:
            if not self.config.repair:
                raise DamagedError(
                    f"{error} Restore it, or add --repair to solve {table.name} again."
                ) from None
            log.warning("%s Solving %s again.", error, table.name)
            return False
        self._checked.add(table.name)
        return True

    def _entry(self, table: TableSpec) -> TableEntry:
        """The table's entry, or a new one if what is there was solved from other tables or is damaged."""
        needs = {need.name: self.manifest.finished(need.name) for need in table.needs}
        sources = {name: finished.sha256 for name, finished in needs.items() if finished}
        entry = self.manifest.tables.get(table.name)
        if entry and entry.sources != sources:
            log.info("%s: the tables that it was solved from have changed, so it starts again", table.name)
        elif (
            entry and (not entry.finished or self._is_whole(table)) and (entry.finished or entry.checkpoints)
        ):
            return entry
        entry = self.manifest.tables[table.name] = TableEntry(ALGORITHM, self.config.extrapolation, sources)
        self.store.publish()
        return entry

    def _check_settings(self, name: str, entry: TableEntry) -> None:
        if entry.algorithm != ALGORITHM:
            raise StoreError(
                f"{name} in {self.store.files.name} was begun by algorithm version {entry.algorithm}, and "
                f"this release has version {ALGORITHM}. Upgrade hypergammon, or choose another --store."
            )
        if entry.extrapolation != self.config.extrapolation:
            begun, advice = ("with", "Leave out") if entry.extrapolation else ("without", "Add")
            raise InputError(
                f"{name} in {self.store.files.name} was begun {begun} extrapolation. "
                f"{advice} --no-extrapolation to go on with it, or choose another --store."
            )

    def solve(self, table: TableSpec, tolerance: float | None = None) -> Finished:
        """Bring `table`, whose needs are finished, to the tolerance: by default the config's or its own."""
        tolerance = tolerance or self.config.tolerance or table.tolerance
        entry = self._entry(table)
        if entry.finished and entry.finished.tolerance <= tolerance:
            log.info("%s: already solved to %g", table.name, entry.finished.tolerance)
            return entry.finished
        self._check_settings(table.name, entry)
        method = self.method(table)
        layout = choose_layout(method, self.resources, self.config.bands)
        where = "in memory" if layout.in_memory else "through the store"
        log.info("%s: %d bands, %s", table.name, layout.bands, where)
        driver = Driver(self.executor, self.store.files.url, method, layout)
        try:
            self._converge(
                driver, Checkpointer(self.store, driver, entry, self.config.checkpoint_seconds), tolerance
            )
        finally:
            with suppress(StoreError):
                driver.release()
        self.executor.broadcast(Release())
        assert entry.finished
        self._checked.add(table.name)
        seconds = format_duration(sum(sweep.seconds for sweep in entry.history))
        log.info(
            "%s: converged after %d sweeps (%s), sha256 %s",
            table.name,
            len(entry.history),
            seconds,
            entry.finished.sha256,
        )
        return entry.finished

    def _converge(self, driver: Driver, checkpointer: Checkpointer, tolerance: float) -> None:
        table = driver.method.table
        finished = {
            name: column for need in table.needs for name, column in self.finished_columns(need).items()
        }
        driver.load_sources(finished)
        if not checkpointer.resume():
            driver.start(finished)
        # A solve that has already gone past the tolerance cannot stop where a fresh one would. It records
        # the tolerance at which a fresh one stops where it does, so the digest can still be reproduced.
        passed = range(len(driver.history) + driver.extrapolated)
        reached = min((driver.method.residual(driver.history[:count]) for count in passed), default=math.inf)
        if reached <= tolerance:
            tolerance = math.nextafter(reached, 0)
            log.info("%s: already past that tolerance, so it is finished at %.3g", table.name, tolerance)

        with progress.showing(self.bars, table.name, tolerance) as show:

            def between_sweeps() -> None:
                show(driver.history)
                self.store.report(table.name, driver.history)
                checkpointer.checkpoint_if_due()

            if not driver.converge(tolerance, self.config.max_sweeps, between_sweeps):
                checkpointer.checkpoint()
                raise unconverged(table.name, driver, tolerance, "The checkpoint is kept: run again with")
            checkpointer.finish(tolerance)


def unconverged(name: str, driver: Driver, tolerance: float, advice: str) -> HypergammonError:
    return HypergammonError(
        f"{name} has not converged after {len(driver.history)} sweeps: the residual is "
        f"{driver.history[-1].residual:.2g}, and the tolerance {tolerance:g}. {advice} a higher --max-sweeps."
    )


@contextmanager
def open_solver(config: Config, client: Any = None) -> Iterator[Solver]:
    with writer.hold(config.store_location, config.checkers) as store, ExitStack() as stack:
        yield Solver(config, store, client, stack)
