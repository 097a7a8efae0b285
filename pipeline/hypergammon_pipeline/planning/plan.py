"""What a solve needs in memory and disk, and the refusal of one that cannot fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.model.iteration import Method
from hypergammon.model.tables import WIN_ONLY
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.manifest import WORK, Manifest
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.job import Job
from hypergammon_pipeline.planning.layout import Layout, Wishes, choose_layout
from hypergammon_pipeline.planning.memory import column_bytes
from hypergammon_pipeline.planning.wanted import Wanted, method_for, unsolved
from hypergammon_pipeline.planning.waves import GROUP, guess_memory, packs
from hypergammon_pipeline.sizes import format_size

_CHECKPOINTS = 3
"""The two that are kept, and the next one or the finished table while it is written."""
_MESSAGES = 2.5
"""A split table's messages, in tables: those of one exchange, and the last one's until they are deleted."""
_WORKING_TABLES = 40
"""What the scores that are being solved keep in the store, with the tables that later ones share."""
_PARQUET_BYTES_PER_VALUE = 7.2
_BOUNDLESS = Resources(1, 1, 1 << 50, local=False)


@dataclass(frozen=True)
class TablePlan:
    method: Method
    tolerance: float
    layout: Layout
    is_local: bool
    is_packed: bool
    guess_memory: int | None
    """If it is one of a group that a worker guesses first, the memory for that."""

    @property
    def table_bytes(self) -> int:
        return len(self.method.table.columns) * column_bytes(self.method.checkers)

    @property
    def kept_bytes(self) -> int:
        return self.table_bytes // 2 if self.is_packed else self.table_bytes

    @property
    def most_bytes(self) -> int:
        """In the store at one time. A remote worker streams through a disk of its own."""
        tables = _CHECKPOINTS + _MESSAGES * (self.layout.shares > 1)
        tables += GROUP / 2 * bool(self.guess_memory)
        return round(tables * self.table_bytes) + self.layout.file_bytes * self.is_local


def plan_table(config: Config, wanted: Wanted, manifest: Manifest | None, resources: Resources) -> TablePlan:
    method = method_for(wanted, config, manifest)
    layout = choose_layout(method, resources, Wishes(config.bands, config.split))
    in_waves = wanted.in_waves and wanted.table != WIN_ONLY
    guess = guess_memory(config, resources) if in_waves else None
    return TablePlan(method, wanted.tolerance, layout, resources.local, in_waves and packs(config), guess)


def store_bytes(plans: Sequence[TablePlan], working: Sequence[TablePlan] = ()) -> tuple[int, int]:
    """The most that these tables add to the store at any time, and what they leave. Of `working` tables,
    the store holds a few dozen at a time, and leaves none."""
    kept, held = 0, sum(plan.kept_bytes for plan in working[-_WORKING_TABLES:])
    peak = held + max((plan.most_bytes for plan in working), default=0)
    for plan in plans:
        peak = max(peak, kept + plan.most_bytes)
        kept += plan.kept_bytes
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
    resources = local_resources(config.workers, config.memory_bytes) if local else _BOUNDLESS
    faults, plans = [], []
    for each in [*tables, *job.working(manifest)]:
        try:
            plans.append(plan_table(config, each, manifest, resources))
        except InputError as error:
            faults = [str(error)]
            plans.append(plan_table(config, each, manifest, _BOUNDLESS))

    needed, _ = store_bytes(plans[: len(tables)], plans[len(tables) :])
    free = free_disk(config.store_location) if needed else None
    if free is not None and needed > free:
        smaller = f", or solve {config.checkers - 1} checkers" if config.checkers > 3 else ""
        of_match = f" --match {config.match}" if config.match else ""
        faults.append(
            f"{'The' if faults else 'the'} solve of {config.checkers} checkers needs {format_size(needed)} "
            f"of disk, and {config.store_location} has {format_size(free)} free. "
            f"Give a --store with more room (s3:// will do){smaller}. "
            f"`hypergammon plan --checkers {config.checkers}{of_match}` gives the sizes."
        )
    if faults:
        raise InputError(" ".join(faults))
