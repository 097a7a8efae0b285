"""How long a solve will take, from a timed sample of its own tasks on this machine.

A task's time hardly depends on the values in the table, so the sample reads one made-up band over and
over, and needs no store. The number of sweeps is taken from solves that have been run.
"""

from __future__ import annotations

import math
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hypergammon.kernels.band import Band, release_workspaces, slot_bytes
from hypergammon.kernels.schedule import HELPER_COST, fewest_slots, schedule
from hypergammon.model import index
from hypergammon.model.iteration import SINGLE_PRECISION_UNTIL, Method
from hypergammon.model.tables import Values
from hypergammon.storage.files import open_files
from hypergammon_pipeline.cluster.executor import Executor, Resources, Task
from hypergammon_pipeline.planning.layout import column_bytes
from hypergammon_pipeline.planning.plan import TablePlan
from hypergammon_pipeline.solving.tasks import ListPlays, SweepBand
from hypergammon_pipeline.solving.tiles import Scratch, TileStore

_SWEEPS_PER_DECADE = {1: 3.8, 2: 3.7, 3: 7.4, 4: 7.1, 5: 7.5}
"""Of the accelerated cubeless solve. That for five checkers is a guess from three and four."""
_PLAIN, _ALTERNATING, _CUT_SHORT_BY_PASSES = 2.6, 1.3, 0.6

_BETWEEN_SWEEPS = 1.08
"""Extrapolations and checkpoints, over the sweeps themselves."""
_SAVE_SECONDS_PER_BYTE = 3e-9
_SAMPLE_BYTES = 64 << 20
_SAMPLE_SECONDS, _MOST_RUNS = 2.0, 10
_SAMPLE_WIDTH = {5: 24}


def expected_sweeps(method: Method, tolerance: float) -> int:
    table, per_decade = method.table, _SWEEPS_PER_DECADE[method.checkers]
    per_decade *= _PLAIN if not method.accelerated else _ALTERNATING if table.alternating else 1
    per_decade *= _CUT_SHORT_BY_PASSES if all(column.double for column in table.columns) else 1
    return math.ceil(per_decade * -math.log10(tolerance))


@dataclass(frozen=True)
class _Repeated:
    """A column whose every band is the same made-up one."""

    row_edges: tuple[int, ...]
    column_edges: tuple[int, ...]
    tiles: TileStore
    key: str
    width: int

    def tile(self, row: int, column: int) -> Values:
        start, stop = self.column_edges[column : column + 2]
        return self.tiles.tile(self.key, row, self.width)[:, : stop - start]


def _work(checkers: int, start: int, stop: int, slots: int) -> float:
    return stop - start + HELPER_COST * (len(schedule(checkers, start, stop, slots)) - (stop - start))


def _timed(executor: Executor, tasks: Sequence[Task[Any]]) -> float:
    """The usual time of `tasks` side by side, from a few seconds of runs after one that compiles."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < _SAMPLE_SECONDS and len(times) <= _MOST_RUNS):
        began = time.perf_counter()
        executor.map(tasks, len(tasks))
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:]))


def _task_seconds(
    executor: Executor, plan: TablePlan, dtype: Any, room: Resources, resources: Resources
) -> tuple[float, float]:
    """The time to list any plays, and that of a sweep without its traffic.

    Both are from as many real tasks at once as this machine can run.
    """
    layout, table, checkers = plan.layout, plan.method.table, plan.method.checkers
    n, columns, spans = index.side_count(checkers), table.renewed_by(1), list(pairwise(layout.column_edges))
    wave = layout.waves[len(layout.waves) // 2]
    bands = wave[len(wave) // 2 - min(len(wave), room.threads, layout.threads) // 2 :]
    bands = bands[: min(room.threads, layout.threads)]
    slot = slot_bytes(checkers, len(columns) if table.follows else 0)
    slots = max(fewest_slots(checkers), min(layout.slots, room.memory // 3 // len(bands) // slot))

    tiles = TileStore(None, layout.row_edges)
    scratch = Scratch(tiles, layout.column_edges)

    def made_up(width: int) -> _Repeated:
        (key,) = scratch.fresh([0]).keys[:1]
        tiles.put(key, np.random.default_rng(0).random((n, width), dtype))
        return _Repeated(layout.row_edges, layout.column_edges, tiles, key, width)

    reads = dict.fromkeys(table.reads(columns), made_up(max(stop - start for start, stop in spans)))
    tasks, listings, plays = [], [], scratch.fresh() if table.follows else None
    for band in bands:
        start, stop = spans[band]
        work = Band(checkers, start, min(stop, start + _SAMPLE_WIDTH.get(checkers, n)), slots, dtype)
        old = dict.fromkeys((column.name for column in columns), made_up(work.stop - start))
        new = {name: scratch.fresh() for name in old}
        tasks.append(SweepBand(work, band, columns, reads, old, new, table.follows, plays))
        if table.follows and plays:
            listings.append(ListPlays(work, band, table.follows, reads, plays))
    listing, sweep = _timed(executor, listings), _timed(executor, tasks)
    scratch.keep_only([])
    release_workspaces()

    sampled = max(_work(checkers, task.work.start, task.work.stop, slots) for task in tasks)
    at_once, total = resources.workers * layout.threads, 0.0
    for each in layout.waves:
        works = [_work(checkers, *spans[band], layout.slots) for band in each[:: math.ceil(len(each) / 4)]]
        total += math.ceil(len(each) / at_once) * sum(works) / len(works)
    return listing * total / sampled, sweep * total / sampled


@cache
def _disk_seconds_per_byte(folder: Path) -> tuple[float, float, float]:
    """To read a tile, to write one, and to make written bytes durable."""
    with tempfile.TemporaryDirectory(prefix=".hypergammon-plan-", dir=folder) as scratch:
        band = np.ones((8, _SAMPLE_BYTES // 64))
        tiles, times = TileStore(scratch, tuple(range(9))), [time.perf_counter()]
        tiles.put("sample", band)
        times.append(time.perf_counter())
        read_back = [tiles.tile("sample", row, band.shape[1]) for row in range(8)]
        times.append(time.perf_counter())
        open_files(scratch).write("durable", *(tile.data for tile in read_back), durable=True)
        times.append(time.perf_counter())
    write, read, durable = np.diff(times) / _SAMPLE_BYTES
    return read, write, durable


def table_seconds(
    executor: Executor, plan: TablePlan, tolerance: float, room: Resources, resources: Resources, folder: Path
) -> float:
    """The time to solve a table on `resources`, if each of their cores is like one of this machine's."""
    method = plan.method
    read, write, durable = _disk_seconds_per_byte(folder)
    sweeps = expected_sweeps(method, tolerance)
    single = method.precision([]) is np.float32
    coarse = expected_sweeps(method, max(tolerance, SINGLE_PRECISION_UNTIL)) if single else 0
    seconds = 0.0
    for dtype, count in ((np.float32, coarse), (np.float64, sweeps - coarse)):
        if count:
            bytes_read, written = (size * np.dtype(dtype).itemsize / 8 for size in plan.traffic)
            traffic = (bytes_read * read + written * write) / (resources.workers * plan.layout.threads)
            listing, sweep = _task_seconds(executor, plan, dtype, room, resources)
            reaches_disk = resources.local and written > psutil.virtual_memory().total / 10
            seconds += listing + count * max(sweep + traffic, written * durable * reaches_disk)
    stored = len(method.table.columns) * column_bytes(method.checkers)
    return seconds * _BETWEEN_SWEEPS + stored * (durable / resources.workers + _SAVE_SECONDS_PER_BYTE)
