"""Solving matches: the match equities score by score, and the tables of one score."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace

from hypergammon import met
from hypergammon.errors import InputError, StoreError
from hypergammon.model import match
from hypergammon.model.tables import WIN_ONLY, TableSpec, with_needs
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.storage.zarr.manifest import MatchEquity, SolvedScore
from hypergammon_pipeline.planning.layout import COLUMNS_PER_SCORE, Layout, choose_layout, column_bytes
from hypergammon_pipeline.sizes import format_duration
from hypergammon_pipeline.solving import progress
from hypergammon_pipeline.solving.driver import Driver
from hypergammon_pipeline.solving.solver import Solver, unconverged
from hypergammon_pipeline.solving.tiles import Tiled

log = logging.getLogger("hypergammon")


def _sharers(scores: Sequence[Score]) -> dict[Stakes, set[Score]]:
    """For each cube at each score, all the scores that will want its table."""
    equities = match.stand_in_equities()
    wanted_by: dict[str, set[Score]] = defaultdict(set)
    for score in scores:
        for table in with_needs([match.reading(equities, Stakes(score=score)).table]):
            wanted_by[table.name].add(score)
    states = (stakes for score in scores for stakes in match.cube_states(score))
    return {stakes: wanted_by[match.reading(equities, stakes).table.name] for stakes in states}


@dataclass
class _Shared:
    wanted_by: set[Score]
    driver: Future[Driver] = field(default_factory=Future)


class _Scores:
    """Solves scores for their match equity alone. A table is only kept while a score wants it."""

    def __init__(self, solver: Solver, scores: Sequence[Score], tolerance: float) -> None:
        self.solver, self.tolerance, self.resources = solver, tolerance, solver.resources
        self._sharers, self._unsolved = _sharers(scores), set(scores)
        self._tables: dict[str, _Shared] = {}
        self._lock = threading.Lock()
        shared = len({frozenset(each) for each in self._sharers.values() if len(each) > 1})
        self.abreast, self._reserved = self._share_out(2 * shared)

    def _share_out(self, kept_columns: int) -> tuple[int, int]:
        """How many scores to solve side by side, and the memory that their generations may take."""
        resources, config = self.resources, self.solver.config
        widest = match.largest_table()
        most = min(6, max(2, resources.workers * resources.threads // 2))
        for abreast in range(most, 0, -1) if resources.local else ():
            reserved = (kept_columns + abreast * COLUMNS_PER_SCORE) * column_bytes(config.checkers)
            with suppress(InputError):
                if choose_layout(self.solver.method(widest), resources, config.bands, reserved).in_memory:
                    return abreast, reserved
        self.resources = replace(resources, local=False)
        return 1 if resources.local else most, 0

    def _layout(self, table: TableSpec) -> Layout:
        return choose_layout(
            self.solver.method(table), self.resources, self.solver.config.bands, self._reserved
        )

    def _solve(self, table: TableSpec, finished: Mapping[str, Tiled], label: str) -> Driver:
        solver = self.solver
        driver = Driver(solver.executor, solver.store.files.url, solver.method(table), self._layout(table))
        tolerance = WIN_ONLY.tolerance if table is WIN_ONLY else self.tolerance
        try:
            driver.load_sources(finished)
            driver.start(finished)
            with progress.showing(solver.bars, label, tolerance, every_sweeps=False) as show:
                if not driver.converge(tolerance, solver.config.max_sweeps, lambda: show(driver.history)):
                    raise unconverged(label, driver, tolerance, "The scores so far are kept: run again with")
        except BaseException:
            with suppress(StoreError):
                driver.release()
            raise
        driver.release(keep_result=True)
        return driver

    def _get(
        self, table: TableSpec, finished: Mapping[str, Tiled], score: Score, sharers: set[Score]
    ) -> Driver:
        with self._lock:
            first = table.name not in self._tables
            shared = self._tables.setdefault(table.name, _Shared(set()))
            shared.wanted_by |= {score} | (sharers & self._unsolved)
        if first:
            try:
                shared.driver.set_result(
                    self._solve(table, finished, WIN_ONLY.name if table is WIN_ONLY else str(score))
                )
            except BaseException as error:
                shared.driver.set_exception(error)
        return shared.driver.result()

    def let_go(self, names: Iterable[str], scores: set[Score]) -> None:
        with self._lock:
            for name in [name for name in names if name in self._tables]:
                shared = self._tables[name]
                shared.wanted_by -= scores
                if not shared.wanted_by and self._tables.pop(name).driver.exception() is None:
                    shared.driver.result().release()

    def close(self) -> None:
        with suppress(StoreError):
            self.let_go(
                list(self._tables), {score for each in self._tables.values() for score in each.wanted_by}
            )

    def equity(self, equities: match.MatchEquities, score: Score) -> float:
        sharers: dict[str, set[Score]] = defaultdict(set)
        for stakes in match.cube_states(score):
            sharers[match.reading(equities, stakes).table.name] |= self._sharers[stakes]
        sharers[WIN_ONLY.name] = set(self._unsolved)
        mine, theirs = (match.reading(equities, Stakes(score=each)) for each in (score, score.swapped()))
        tables = with_needs([mine.table])
        finished: dict[str, Tiled] = {}
        for done, table in enumerate(tables, 1):
            driver = self._get(table, finished, score, sharers[table.name])
            finished |= driver.columns
            still_read = {need.name for later in tables[done:] for need in later.needs}
            self.let_go({each.name for each in tables[:done]} - still_read, {score})
        with self._lock:
            self._unsolved.discard(score)
        self.let_go(list(self._tables), {score})
        opening, reply = (
            driver.openings[each.chance.column] * each.chance.scale + each.chance.offset
            for each in (mine, theirs)
        )
        return (opening + 1 - reply) / 2


def _with_following(scores: Iterable[Score], known: Mapping[Score, float]) -> list[Score]:
    """Those of `scores` that are not known, with the unknown ones that they lead to, shortest first."""
    lacking = {score for score in scores if score not in known}
    for score in reversed(match.scores_to(max((score.away for score in lacking), default=1))):
        if score in lacking:
            lacking |= match.following(score) - known.keys()
    return sorted(lacking, key=lambda score: (score.away + score.opponent_away, score))


def solve_equities(solver: Solver, wanted: Iterable[Score], use_shipped: bool = False) -> dict[Score, float]:
    """The match equities of `wanted`, trailer first. Each is stored as soon as it is solved."""
    manifest, tolerance = solver.manifest, solver.config.tolerance or match.TOLERANCE
    known = met.shipped(manifest.checkers) if use_shipped and tolerance >= match.TOLERANCE else {}
    known |= {each.score: each.chance for each in manifest.match_equities if each.tolerance <= tolerance}
    waiting = _with_following(wanted, known)
    if not waiting:
        return known
    total, began = len(waiting), time.monotonic()
    scores = _Scores(solver, waiting, tolerance)
    running: dict[Future[float], Score] = {}
    log.info("solving the match equities of %d scores, %d at a time", total, scores.abreast)
    pool = ThreadPoolExecutor(scores.abreast)
    try:
        while waiting or running:
            ready = [score for score in waiting if match.following(score) <= known.keys()]
            for score in ready[: scores.abreast - len(running)]:
                waiting.remove(score)
                running[pool.submit(scores.equity, dict(known), score)] = score
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                score = running.pop(future)
                # Rounded as in the CSV file, so that a score solved from either has the same bits.
                known[score] = round(future.result(), met.DIGITS if tolerance >= match.TOLERANCE else 15)
                others = [each for each in manifest.match_equities if each.score != score]
                manifest.match_equities = [*others, MatchEquity(score, known[score], tolerance)]
                solver.store.publish()
                done, spent = total - len(waiting) - len(running), format_duration(time.monotonic() - began)
                log.info("%s: %.8f (%d of %d, %s so far)", score, known[score], done, total, spent)
    except BaseException:
        solver.executor.stop()
        raise
    finally:
        pool.shutdown()
        scores.close()
    return known


def solve_score(solver: Solver, score: Score) -> None:
    """Solve and keep the tables for every cube at `score`, for both sides."""
    score = match.trailer_first(score)
    following = sorted(match.following(score))
    known = solve_equities(solver, following, use_shipped=True)
    equities = {each: known[each] for each in following}
    log.info("solving the tables of %s", score)
    for table in match.tables_of(equities, score):
        solver.solve(table, WIN_ONLY.tolerance if table is WIN_ONLY else None)
    others = [each for each in solver.manifest.scores if each.score != score]
    solver.manifest.scores = [*others, SolvedScore(score, list(equities.items()))]
    solver.store.publish()
