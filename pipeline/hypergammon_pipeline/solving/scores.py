"""Solving scores for their match equity alone. A table is a working file, kept while a score wants it."""

from __future__ import annotations

import threading
import uuid
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from hypergammon.model import match
from hypergammon.model.iteration import ORDERED, Method
from hypergammon.model.tables import WIN_ONLY, TableSpec, with_needs
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.storage.zarr.chunks import StoredColumn
from hypergammon.storage.zarr.manifest import SCRATCH
from hypergammon_pipeline.planning.layout import share_out
from hypergammon_pipeline.solving.job import TableJob
from hypergammon_pipeline.solving.solver import MOST_AT_ONCE, Solver


def _sharers(scores: Sequence[Score]) -> dict[Stakes, set[Score]]:
    """For each cube at each score, all the scores that will want its table."""
    equities = match.stand_in_equities()
    wanted_by: dict[str, set[Score]] = defaultdict(set)
    for score in scores:
        for table in with_needs([match.reading(equities, Stakes(score=score)).table]):
            wanted_by[table.name].add(score)
    states = (stakes for score in scores for stakes in match.cube_states(score))
    return {stakes: wanted_by[match.reading(equities, stakes).table.name] for stakes in states}


class _Result(NamedTuple):
    columns: dict[str, StoredColumn]
    openings: dict[str, float]


@dataclass
class _Shared:
    wanted_by: set[Score] = field(default_factory=set)
    folder: str = field(default_factory=lambda: f"{SCRATCH}/{uuid.uuid4().hex[:12]}")
    result: Future[_Result] = field(default_factory=Future)


class Scores:
    """`equity` may be called from several threads."""

    def __init__(self, solver: Solver, scores: Sequence[Score], tolerance: float) -> None:
        self._solver, self._tolerance = solver, tolerance
        self._sharers, self._unsolved = _sharers(scores), set(scores)
        self._tables: dict[str, _Shared] = {}
        self._lock = threading.Lock()
        resources = solver.executor.resources()
        # One table leaves a machine's threads idle now and then, and another fills those gaps.
        tables, part = share_out(self._method(match.largest_table()), resources)
        self.at_once = tables if resources.local else MOST_AT_ONCE
        self._resources = part if resources.local else None

    def _method(self, table: TableSpec) -> Method:
        config = self._solver.config
        return Method(config.checkers, table, config.asked_method or ORDERED, config.start)

    def _solve(
        self, table: TableSpec, finished: dict[str, StoredColumn], folder: str | None, score: Score
    ) -> _Result:
        solver = self._solver
        tolerance, label = (
            (table.tolerance, table.name) if table is WIN_ONLY else (self._tolerance, str(score))
        )
        job = TableJob(
            solver.store.files.url, self._method(table), finished, tolerance, solver.config.max_sweeps, folder
        )
        ending = solver.carry_out(job, label, resources=self._resources)
        return _Result(job.stored(ending.arrays), ending.openings)

    def _shared(
        self, table: TableSpec, finished: dict[str, StoredColumn], score: Score, sharers: set[Score]
    ) -> _Result:
        with self._lock:
            is_first = table.name not in self._tables
            shared = self._tables.setdefault(table.name, _Shared())
            shared.wanted_by |= {score} | (sharers & self._unsolved)
        if is_first:
            try:
                shared.result.set_result(self._solve(table, finished, shared.folder + "/", score))
            except BaseException as error:
                shared.result.set_exception(error)
        return shared.result.result()

    def _let_go(self, score: Score) -> None:
        with self._lock:
            self._unsolved.discard(score)
            for shared in self._tables.values():
                shared.wanted_by.discard(score)
            unwanted = [
                self._tables.pop(name) for name, each in list(self._tables.items()) if not each.wanted_by
            ]
        for shared in unwanted:
            self._solver.store.files.delete(shared.folder)

    def equity(self, equities: match.MatchEquities, score: Score) -> float:
        sharers: dict[str, set[Score]] = defaultdict(set)
        for stakes in match.cube_states(score):
            sharers[match.reading(equities, stakes).table.name] |= self._sharers[stakes]
        with self._lock:
            sharers[WIN_ONLY.name] = set(self._unsolved)
        mine, theirs = (match.reading(equities, Stakes(score=each)) for each in (score, score.swapped()))
        finished: dict[str, StoredColumn] = {}
        for table in with_needs([mine.table]):
            if table == mine.table and sharers[table.name] <= {score} and table.name not in self._tables:
                result = self._solve(table, finished, None, score)  # Nothing will read it.
            else:
                result = self._shared(table, finished, score, sharers[table.name])
            finished = finished | result.columns
        self._let_go(score)
        opening, reply = (
            result.openings[each.chance.column] * each.chance.scale + each.chance.offset
            for each in (mine, theirs)
        )
        return (opening + 1 - reply) / 2
