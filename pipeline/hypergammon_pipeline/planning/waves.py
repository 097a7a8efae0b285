"""How the many tables of a match are taken: in waves, each of tables that do not read each other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hypergammon.kernels.lanes import LANES
from hypergammon.kernels.paths import MOST_CHECKERS, leaf_rows
from hypergammon.model import index, match
from hypergammon.model.iteration import JACOBI, ORDERED, Method
from hypergammon.model.mixing import KEPT
from hypergammon.model.tables import TableSpec
from hypergammon.storage.zarr.chunks import CHUNK_SIDES
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.layout import share_out

GROUP = LANES
"""The tables that are guessed at once."""

_PATH_BYTES_A_SIDE = 20_000
"""While the paths are being found."""


class WavePlan(NamedTuple):
    groups: int
    """In one wave: one for each worker."""
    at_once: int
    """How many of a group's tables are solved side by side."""
    resources: Resources | None
    """What each of those has, if not all of a worker."""


def guess_bytes(checkers: int, threads: int) -> int:
    n = index.side_count(checkers)
    rows = leaf_rows(checkers) + 2 * n + 2 * KEPT * (n - index.first_on_bar(checkers))
    return 4 * LANES * (rows * n + 6 * threads * CHUNK_SIDES[checkers] ** 2) + _PATH_BYTES_A_SIDE * n


def guess_memory(config: Config, resources: Resources) -> int | None:
    """What a worker needs to guess a group. None if tables start as they would by themselves."""
    memory = guess_bytes(config.checkers, resources.threads)
    is_default = config.asked_method != JACOBI and config.start is None
    fits = config.checkers <= MOST_CHECKERS and memory + PROCESS_BYTES <= resources.memory
    return memory if is_default and fits else None


def packs(config: Config) -> bool:
    """Whether finished tables are stored as whole numbers, which would not show a tighter tolerance."""
    return (config.tolerance or match.TOLERANCE) >= match.TOLERANCE


def plan_waves(config: Config, resources: Resources) -> WavePlan:
    if not resources.local:
        return WavePlan(resources.workers, GROUP, None)
    # One table leaves a machine's threads idle now and then, and another fills those gaps.
    method = Method(config.checkers, match.largest_table(), config.asked_method or ORDERED, config.start)
    return WavePlan(1, *share_out(method, resources))


def next_wave(waiting: Mapping[str, TableSpec], size: int) -> list[TableSpec]:
    """The first of the tables that need no other that is `waiting`."""
    return [table for table in waiting.values() if not any(need.name in waiting for need in table.needs)][
        :size
    ]


def count_waves(tables: Iterable[TableSpec], size: int) -> int:
    waiting, waves = {table.name: table for table in tables}, 0
    while waiting:
        waves += 1
        for table in next_wave(waiting, size):
            del waiting[table.name]
    return waves
