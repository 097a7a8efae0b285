"""What a solve needs in memory and disk, and the refusal of one that cannot fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hypergammon.errors import InputError
from hypergammon.model import index, match
from hypergammon.model.iteration import Method
from hypergammon.model.tables import TABLES, WIN_ONLY
from hypergammon.rules.stakes import Score
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.manifest import WORK, Manifest
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.layout import Layout, Wishes, choose_layout
from hypergammon_pipeline.planning.memory import column_bytes
from hypergammon_pipeline.planning.wanted import Wanted, method_for, money_wanted, score_wanted, unsolved
from hypergammon_pipeline.sizes import format_size

_CHECKPOINTS = 3
"""The two that are kept, and the next one or the finished table while it is written."""
_MESSAGES = 2.5
"""A split table's messages, in tables: those of one exchange, and the last one's until they are deleted."""
_WORKING_COLUMNS = 16
"""What the scores that are being solved keep in the store, with the tables that later ones share."""
_PARQUET_BYTES_PER_VALUE = 7.2
_BOUNDLESS = Resources(1, 1, 1 << 50, local=False)


@dataclass(frozen=True)
class Job:
    config: Config
    scores: Sequence[Score]
    """Those whose tables are kept."""
    equities: Sequence[Score] = ()
    """Those that are solved for their match equity alone."""
    has_money: bool = True

    @classmethod
    def of(cls, config: Config, scores: Sequence[Score] = ()) -> Job:
        return cls(config, [*scores, *filter(None, [config.match_score])])

    def wanted(self, manifest: Manifest | None) -> list[Wanted]:
        """Where a score's match equities are not yet known, other tables stand in for its own."""
        wanted = money_wanted(self.config, manifest) if self.has_money else []
        solved = {each.score: dict(each.following) for each in manifest.scores} if manifest else {}
        stand_ins = match.stand_in_equities()
        for score in map(match.trailer_first, self.scores):
            wanted += score_wanted(self.config, solved.get(score, stand_ins), score)
        return wanted

    def parquet_columns(self, manifest: Manifest | None) -> int:
        if not (self.has_money and self.config.parquet_location):
            return 0
        wanted = {each.table.name for each in self.wanted(manifest)}
        kept = (
            table
            for name, table in TABLES.items()
            if name in wanted or (manifest and manifest.finished(name))
        )
        return sum(len(table.columns) for table in kept)


@dataclass(frozen=True)
class TablePlan:
    method: Method
    tolerance: float
    layout: Layout
    is_local: bool

    @property
    def table_bytes(self) -> int:
        return len(self.method.table.columns) * column_bytes(self.method.checkers)

    @property
    def most_bytes(self) -> int:
        """In the store at one time. A remote worker streams through a disk of its own."""
        tables = _CHECKPOINTS + _MESSAGES * (self.layout.shares > 1)
        return round(tables * self.table_bytes) + self.layout.file_bytes * self.is_local


def plan_table(config: Config, wanted: Wanted, manifest: Manifest | None, resources: Resources) -> TablePlan:
    method = method_for(wanted, config, manifest)
    layout = choose_layout(method, resources, Wishes(config.bands, config.split))
    return TablePlan(method, wanted.tolerance, layout, resources.local)


def store_bytes(plans: Sequence[TablePlan]) -> tuple[int, int]:
    """The most that these tables add to the store at any time, and what they leave."""
    peak = kept = 0
    for plan in plans:
        peak = max(peak, kept + plan.most_bytes)
        kept += plan.table_bytes
    return peak, kept


def parquet_bytes(checkers: int, columns: int) -> int:
    return (
        round((_PARQUET_BYTES_PER_VALUE * columns + 1.8) * index.position_count(checkers)) if columns else 0
    )


def free_disk(store: str) -> int | None:
    """The room for the store, counting an earlier run's working files as free. None for S3."""
    return open_files(store).free_bytes(WORK)


def refuse_what_cannot_fit(job: Job, manifest: Manifest | None, local: bool) -> None:
    """A cluster's memory is only known once it is reached, so for one this checks the disk alone.

    A method that the store's tables rule out is refused here too, before anything is solved.
    """
    config, wanted = job.config, job.wanted(manifest)
    for each in wanted:
        method_for(each, config, manifest)
    tables = unsolved(wanted, manifest)
    known = {each.score for each in manifest.match_equities} if manifest else set()
    working = [WIN_ONLY, match.largest_table()] if set(job.equities) - known else []
    resources = local_resources(config.workers, config.memory_bytes) if local else _BOUNDLESS
    faults, plans = [], []
    for each in [*tables, *(Wanted(table, table.tolerance) for table in working)]:
        try:
            plans.append(plan_table(config, each, manifest, resources))
        except InputError as error:
            faults = [str(error)]
            plans.append(plan_table(config, each, manifest, _BOUNDLESS))

    needed, _ = store_bytes(plans[: len(tables)])
    if working:
        needed = max(needed, _WORKING_COLUMNS * column_bytes(config.checkers) + plans[-1].layout.file_bytes)
    free = free_disk(config.store_location) if needed else None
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
