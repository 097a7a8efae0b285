"""`solve`, from settings to Parquet."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

from hypergammon.model import match
from hypergammon.rules.stakes import Score
from hypergammon.storage.files import Destination, open_files
from hypergammon.storage.memory import memory_left
from hypergammon.storage.parquet.destination import check_destination
from hypergammon.storage.parquet.writer import is_current, write_parquet
from hypergammon.storage.zarr import writer
from hypergammon.storage.zarr.reader import Reader
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.plan import Job, refuse_what_cannot_fit
from hypergammon_pipeline.planning.wanted import money_wanted
from hypergammon_pipeline.solving.matches import solve_equities, solve_score
from hypergammon_pipeline.solving.solver import open_solver

log = logging.getLogger("hypergammon")


def run(config: Config, client: Any = None, scores: Sequence[Score] = ()) -> None:
    """Solve the config's tables and score, and any further `scores`."""
    files, parquet = open_files(config.store_location), config.parquet_location
    manifest = writer.inspect(files, config.checkers)
    if parquet:
        Destination.of(parquet).check_outside(files)
        check_destination(parquet, config.checkers)
    job = Job.of(config, scores)
    refuse_what_cannot_fit(job, manifest, local=client is None and config.scheduler is None)
    with open_solver(config, client) as solver:
        solver.solve_all(money_wanted(config, solver.manifest))
        for score in job.scores:
            solve_score(solver, score)
        solver.finish_solving()
        if parquet:
            _export(config, parquet)


def run_match(config: Config, length: int, keep_tables: bool) -> dict[Score, float]:
    """Solve the match equities of a match to `length`, and if asked the tables of all its scores."""
    scores = match.scores_to(length)
    manifest = writer.inspect(open_files(config.store_location), config.checkers)
    kept = [*scores, *(Score(away, away) for away in range(1, length + 1))] if keep_tables else []
    refuse_what_cannot_fit(
        Job(config, kept, scores, has_money=False), manifest, local=config.scheduler is None
    )
    with open_solver(config) as solver:
        equities = solve_equities(solver, scores, are_named=True)
        for score in kept:
            solve_score(solver, score)
    return equities


def _export(config: Config, parquet: str) -> None:
    reader = Reader(config.store_location, cache_bytes=0)
    if is_current(reader, parquet):
        log.info("%s is up to date", parquet)
        return
    named = isinstance(config.parquet, str)
    write_parquet(reader, parquet, memory=memory_left(config.memory_bytes), keep_foreign=not named)
    log.info("wrote %s", parquet)
