"""What a solve needs in memory, disk, tasks and traffic, and the refusal of one that cannot fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hypergammon.errors import InputError
from hypergammon.model import index, match
from hypergammon.model.iteration import Method
from hypergammon.model.tables import WIN_ONLY, TableSpec, with_needs
from hypergammon.rules.stakes import Score
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.manifest import WORK, Manifest
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.layout import (
    COLUMNS_PER_SCORE,
    Layout,
    choose_layout,
    column_bytes,
    generations_held,
    plays_bytes,
)
from hypergammon_pipeline.sizes import format_size

_KEPT_CHECKPOINTS = 2
_PARQUET_BYTES_PER_VALUE = 7.2


@dataclass(frozen=True)
class Job:
    config: Config
    money: Sequence[TableSpec]
    scores: Sequence[Score]
    """Those whose tables are kept."""
    equities: Sequence[Score] = ()
    """Those that are solved for their match equity alone."""

    @classmethod
    def of(cls, config: Config, scores: Sequence[Score] = ()) -> Job:
        return cls(config, with_needs(config.money_tables), [*scores, *filter(None, [config.match_score])])

    def unsolved(self, manifest: Manifest | None) -> list[TableSpec]:
        """The tables that the job adds to the store. Match tables stand in for the real ones."""
        solved = {each.score for each in manifest.scores} if manifest else set()
        equities = match.stand_in_equities()
        scores = [score for score in self.scores if match.trailer_first(score) not in solved]
        tables = with_needs(
            [*self.money, *(each for score in scores for each in match.tables_of(equities, score))]
        )

        def done(table: TableSpec) -> bool:
            finished = manifest and manifest.finished(table.name)
            return bool(finished and finished.tolerance <= (self.config.tolerance or table.tolerance))

        return [table for table in tables if not done(table)]


@dataclass(frozen=True)
class TablePlan:
    method: Method
    layout: Layout

    @property
    def working_disk(self) -> int:
        """Besides the finished table: generations and checkpoints, or all that is there at a last save."""
        columns = len(self.method.table.columns)
        shelved = 0 if self.layout.in_memory else generations_held(self.method)
        return round((shelved + _KEPT_CHECKPOINTS * columns - (columns if shelved else 0)) * self._column)

    @property
    def _column(self) -> int:
        return column_bytes(self.method.checkers)

    @property
    def traffic(self) -> tuple[int, int]:
        """The bytes that a float64 sweep reads from the store, and writes to it."""
        layout, table = self.layout, self.method.table
        if layout.in_memory:
            return 0, 0
        renewed = table.renewed_by(1)
        reads, written = {name for column in renewed for name in column.reads}, len(renewed) * self._column
        rows = 8 * layout.row_edges[-1] * layout.rows_read * len(reads)
        return rows + plays_bytes(self.method) + written, written


def plan_table(config: Config, table: TableSpec, resources: Resources) -> TablePlan:
    method = Method(config.checkers, table, config.extrapolation)
    return TablePlan(method, choose_layout(method, resources, config.bands))


def store_bytes(checkers: int, plans: Sequence[TablePlan]) -> tuple[int, int]:
    """The most that these tables add to the store at any time, and what they leave."""
    peak = kept = 0
    for plan in plans:
        kept += len(plan.method.table.columns) * column_bytes(checkers)
        peak = max(peak, kept + plan.working_disk)
    return peak, kept


def parquet_bytes(job: Job) -> int:
    if not job.config.parquet_location:
        return 0
    columns = sum(len(table.columns) for table in job.money)
    return round((_PARQUET_BYTES_PER_VALUE * columns + 1.8) * index.position_count(job.config.checkers))


def free_disk(config: Config) -> int | None:
    """The room for the store, counting an earlier run's working files as free. None for S3."""
    return open_files(config.store_location).free_bytes(reusable=WORK)


def refuse_what_cannot_fit(job: Job, manifest: Manifest | None, local: bool) -> None:
    """A cluster's memory is only known once it is reached, so for one this checks the disk alone."""
    config, tables = job.config, job.unsolved(manifest)
    known = {each.score for each in manifest.match_equities} if manifest else set()
    passing = [WIN_ONLY, match.largest_table()] if set(job.equities) - known else []
    resources = (
        local_resources(config.workers, config.memory_bytes) if local else Resources(1, 1, 1 << 50, False)
    )
    faults, plans = [], []
    for table in [*tables, *passing]:
        try:
            plans.append(plan_table(config, table, resources))
        except InputError as error:
            faults = [str(error)]
            plans.append(plan_table(config, table, Resources(1, 1, 1 << 50, False)))

    needed, _ = store_bytes(config.checkers, plans[: len(tables)])
    if passing and not plans[-1].layout.in_memory:
        needed = max(needed, COLUMNS_PER_SCORE * column_bytes(config.checkers))
    free = free_disk(config) if needed else None
    if free is not None and needed > free:
        smaller = f", or solve {config.checkers - 1} checkers" if config.checkers > 3 else ""
        faults.append(
            f"{'The' if faults else 'the'} solve of {config.checkers} checkers needs {format_size(needed)} "
            f"of disk, and {config.store_location} has {format_size(free)} free. "
            f"Give a --store with more room (s3:// will do){smaller}. "
            f"`hypergammon plan --checkers {config.checkers}` gives the sizes."
        )
    if faults:
        raise InputError(" ".join(faults))
