"""Solving the many tables of a match in waves. In each, a worker first guesses a group of tables at once."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hypergammon.model import match
from hypergammon.model.tables import WIN_ONLY, TableSpec
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.chunks import StoredColumn
from hypergammon.storage.zarr.manifest import SCRATCH, Array
from hypergammon_pipeline.cluster.executor import Host
from hypergammon_pipeline.planning.waves import GROUP, guess_memory, packs, plan_waves
from hypergammon_pipeline.shares.lanes import Guesser
from hypergammon_pipeline.shares.threads import Threads
from hypergammon_pipeline.solving.solver import Solver, Terms

Columns = Mapping[str, StoredColumn]


@dataclass(frozen=True)
class GuessTables:
    """The task that writes first guesses at a group of tables."""

    url: str
    checkers: int
    tables: Sequence[TableSpec]
    finished: Columns
    tolerance: float
    threads: int
    folder: str

    def run(self, host: Host) -> dict[str, Array]:
        threads = Threads(self.threads, host.pulse)
        host.cleanup.callback(threads.close)
        guesser = Guesser(self.checkers, self.tables, threads)
        guesser.run(self.finished, self.tolerance)
        return guesser.save(open_files(self.url), self.folder)


class Waves:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._resources = solver.executor.resources()
        self._plan = plan_waves(solver.config, self._resources)
        self.size = GROUP * self._plan.groups
        """The most tables in one wave."""

    def _guess(self, tables: Sequence[TableSpec], finished: Columns, folder: str) -> Columns:
        solver, memory = self._solver, guess_memory(self._solver.config, self._resources)
        if not (tables and memory):
            return {}
        names = [*WIN_ONLY.names, *(name for table in tables for name in table.sources)]
        sources = {name: finished[name] for name in names}
        tolerance, files = max(solver.config.tolerance or 0, match.TOLERANCE), solver.store.files
        task = GuessTables(
            files.url,
            solver.config.checkers,
            tables,
            sources,
            tolerance,
            self._resources.threads,
            folder + "/",
        )
        return solver.manifest.stored(files, solver.executor.run(task, memory, lambda news: None))

    def run(
        self, tables: Sequence[TableSpec], finished: Columns, solve: Callable[[TableSpec, Terms], None]
    ) -> None:
        """Call `solve` for each of a wave's `tables`, which read only `finished` columns."""
        solver, plan = self._solver, self._plan

        def solve_group(first: int) -> None:
            group, folder = tables[first : first + GROUP], f"{SCRATCH}/{uuid.uuid4().hex[:12]}"
            guesses = self._guess([table for table in group if table != WIN_ONLY], finished, folder)

            def solve_one(table: TableSpec) -> None:
                own = {name: guesses[name] for name in table.names if name in guesses}
                resources = plan.resources if len(group) > 1 else None
                solve(table, Terms(own, packs(solver.config) and table != WIN_ONLY, resources))
                solver.whole_job.advance()

            solver.side_by_side(group, lambda table: [], solve_one, min(plan.at_once, len(group)))
            solver.store.files.delete(folder)

        solver.side_by_side(range(0, len(tables), GROUP), lambda first: [], solve_group, plan.groups)
