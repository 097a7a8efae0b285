"""Solving scores for their match equity alone. A table is a working file, kept while it may be read."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hypergammon.model import match
from hypergammon.model.iteration import ORDERED, Method
from hypergammon.model.tables import WIN_ONLY, TableSpec
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.storage.zarr.chunks import StoredColumn
from hypergammon.storage.zarr.manifest import SCRATCH
from hypergammon_pipeline.planning.scores import doubled_from, useful_cubes
from hypergammon_pipeline.solving.job import TableJob
from hypergammon_pipeline.solving.solver import Solver, Terms
from hypergammon_pipeline.solving.waves import Waves


class _WorkingTable(NamedTuple):
    folder: str
    columns: dict[str, StoredColumn]


class Scores:
    """A table is declared from the equities of shorter scores.

    A high cube takes only much shorter ones, so its table can fill a place in an early wave.
    """

    def __init__(self, solver: Solver, scores: Sequence[Score], known: dict[Score, float]) -> None:
        """`scores` come shortest first. Each equity is read from `known` once it is there."""
        self._solver, self._known, self._waves = solver, known, Waves(solver)
        self._starts = [Stakes(score=score, match_jacoby=solver.config.match_jacoby) for score in scores]
        self._waiting = [stakes for start in self._starts for stakes in useful_cubes(start)]
        stand_ins = match.stand_in_equities()
        self._kind = {stakes: match.reading(stand_ins, stakes).table.name for stakes in self._waiting}
        """Stakes of one kind will have the same table, whatever the equities turn out to be."""
        self._tables: dict[Stakes, TableSpec] = {}
        self._working: dict[str, _WorkingTable] = {}
        self._openings: dict[str, float] = {}

    def _table(self, stakes: Stakes) -> TableSpec | None:
        """None while an equity that it takes is unknown."""
        if stakes not in self._tables:
            with suppress(KeyError):
                self._tables[stakes] = match.reading(self._known, stakes).table
        return self._tables.get(stakes)

    def _lacking(self, table: TableSpec) -> list[TableSpec]:
        """What can be solved now on the way to `table`."""
        if table.name in self._working:
            return []
        return [each for need in table.needs for each in self._lacking(need)] or [table]

    def _next_wave(self) -> list[TableSpec]:
        wave: dict[str, TableSpec] = {}
        for table in filter(None, map(self._table, self._waiting)):
            wave |= {each.name: each for each in self._lacking(table)}
            if len(wave) >= self._waves.size:
                break
        return list(wave.values())[: self._waves.size]

    def _finished(self, tables: Sequence[TableSpec]) -> dict[str, StoredColumn]:
        needs = (self._working[need.name] for table in tables for need in table.needs)
        return {name: column for need in needs for name, column in need.columns.items()}

    def _solve(self, table: TableSpec, terms: Terms) -> None:
        solver, config = self._solver, self._solver.config
        method = Method(config.checkers, table, config.asked_method or ORDERED, config.start)
        tolerance = table.tolerance if table == WIN_ONLY else config.tolerance or table.tolerance
        folder = f"{SCRATCH}/{uuid.uuid4().hex[:12]}"
        limits = tolerance, config.max_sweeps
        job = TableJob(solver.store.files.url, method, self._finished([table]), *limits, folder + "/")
        ending = solver.carry_out(terms.applied_to(job), self._label(table), resources=terms.resources)
        self._openings.update(ending.openings)
        self._working[table.name] = _WorkingTable(folder, job.stored(ending.arrays))

    def _label(self, table: TableSpec) -> str:
        scores = (str(stakes.score) for stakes, each in self._tables.items() if each.name == table.name)
        return table.name if table == WIN_ONLY else next(scores, table.name)

    def _let_go(self) -> None:
        """Delete the tables that no waiting stakes have, or read."""
        kinds = {self._kind[each] for stakes in self._waiting for each in (stakes, *doubled_from(stakes))}
        wanted = {table.name for stakes, table in self._tables.items() if self._kind[stakes] in kinds}
        for name in self._working.keys() - wanted - {WIN_ONLY.name}:
            self._solver.store.files.delete(self._working.pop(name).folder)

    def _equity(self, start: Stakes) -> float:
        mine, theirs = (match.reading(self._known, each).chance for each in (start, start.swapped()))
        opening, reply = (self._openings[each.column] * each.scale + each.offset for each in (mine, theirs))
        return (opening + 1 - reply) / 2

    def solve(self, keep: Callable[[Score, float], None]) -> None:
        """Call `keep` with each score's equity as soon as it is solved. It must add it to those known."""
        while self._waiting:
            done = [
                each for each in self._waiting if (table := self._table(each)) and table.name in self._working
            ]
            for stakes in done:
                self._waiting.remove(stakes)
                if stakes.score and stakes.owner == "centred":
                    keep(stakes.score, self._equity(stakes))
            if not done:
                self._let_go()
                wave = self._next_wave()
                self._waves.run(wave, self._finished(wave), self._solve)
