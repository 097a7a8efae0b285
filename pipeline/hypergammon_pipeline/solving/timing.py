"""How long a table's kernels will take, from a timed sample of a sweep on this machine.

A sweep's time hardly depends on the values in the table, so the sample is one share of a table of zeros.
Passes, and larger games, are scaled from it by ratios from solves that have been run.
"""

from __future__ import annotations

import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from hypergammon.kernels import bands
from hypergammon.model import index
from hypergammon.model.flow import LANES
from hypergammon.model.iteration import ORDERED, Method
from hypergammon.model.stages import stages
from hypergammon.model.tables import CUBELESS
from hypergammon.storage.zarr.chunks import chunks_across
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.planning.effort import Effort
from hypergammon_pipeline.planning.layout import Wishes, choose_layout
from hypergammon_pipeline.planning.memory import Part, part_bytes
from hypergammon_pipeline.planning.ownership import Ownership
from hypergammon_pipeline.planning.plan import TablePlan
from hypergammon_pipeline.shares.share import Share
from hypergammon_pipeline.shares.sweeper import Request, Sweeper

DISK_BYTES_A_SECOND = 3e9
"""For streamed parts: an SSD, or the system's cache of one."""

_LARGEST_SAMPLE = 3
_SAMPLE_RUNS = 7
_SWEEP = {4: 3.0, 5: 4.0}
_PASS = {4: 0.85, 5: 1.0}
"""A position's cost against one in the sample. Those for five checkers are guesses."""
_SAMPLE_PASS = 0.6
_LISTING, _FOLLOWING, _LISTING_TIES = 1.45, 0.8, 14.0
"""The same for a sweep that lists its plays, for a column that follows plays, and for listing those."""
_HANDING_ON = 0.5
"""The same for a sweep or a pass of `visits`."""
_GUESSING = 15.0
"""The same for a pass over a whole group of match tables, with its mixing."""
_GUESSING_PASSES = {1: 8, 2: 13, 3: 20}
_STAGE_SECONDS, _SPLIT_STAGE_SECONDS = 3e-4, 5e-3


class _Bench:
    """Stands in for a worker."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.folder, self.cleanup, self.kept = Path(tempfile.gettempdir()), cleanup, dict[str, Any]()

    def tell(self, message: Any) -> None:
        pass

    def pulse(self) -> None:
        pass


@cache
def _cell_seconds(checkers: int) -> float:
    """For one cell of an exact sweep, on one thread."""
    method, shares = Method(checkers, CUBELESS), chunks_across(checkers)
    layout = choose_layout(method, Resources(shares, 1, 1 << 40, local=False), Wishes(split=shares))
    with ExitStack() as cleanup:
        bench, times = _Bench(cleanup), []
        share = Share(method, layout, shares // 2, str(bench.folder), None, bench)
        for _ in range(_SAMPLE_RUNS):
            began = time.perf_counter()
            share.role(Sweeper).sweep(Request(CUBELESS.columns, "nothing"))
            times.append(time.perf_counter() - began)
        return statistics.median(times) / (bands.cost(checkers, share.sides) * share.n)


def guessing_seconds(checkers: int, threads: int) -> float:
    """For one group of match tables, however many it has."""
    one_pass = _cell_seconds(checkers) * _GUESSING * index.position_count(checkers) / threads
    return _GUESSING_PASSES[checkers] * (one_pass + _STAGE_SECONDS * len(stages(checkers)))


def working_seconds(plan: TablePlan, effort: Effort) -> float:
    """Without waiting for the store, if each core is like one of this machine's."""
    method, layout, checkers, table = plan.method, plan.layout, plan.method.checkers, plan.method.table
    cell, n = _cell_seconds(min(checkers, _LARGEST_SAMPLE)), index.side_count(checkers)
    if table.forwards:
        whole = cell * _SWEEP.get(checkers, 1) * n * n
        steps = _HANDING_ON * (effort.sweeps + effort.passes) / min(layout.threads, LANES)
        return whole * (_LISTING_TIES / layout.threads + steps)
    ownership = Ownership(checkers, layout.shares)
    costs = [bands.cost(checkers, band) for band in bands.cut(checkers, ownership.sides(0), layout.bands)]
    sweep = cell * _SWEEP.get(checkers, 1) * n * max(sum(costs) / layout.threads, *costs)
    per_column = _FOLLOWING if table.follows else _LISTING if method.name == ORDERED else 1
    seconds = sweep * (
        per_column * len(method.renewed_by(1)) * effort.sweeps + _LISTING_TIES * bool(table.follows)
    )

    positions = (
        index.position_count(checkers) * len(table.columns) * len(ownership.owned(0)) / len(ownership.strips)
    )
    stage = _SPLIT_STAGE_SECONDS if layout.shares > 1 else _STAGE_SECONDS
    one_pass = cell * _PASS.get(checkers, _SAMPLE_PASS) * positions / layout.threads + stage * len(
        stages(checkers)
    )
    streamed = {part: size for part, size in part_bytes(method, ownership).items() if part in layout.streamed}
    in_a_pass = sum(
        size for part, size in streamed.items() if part not in (Part.TIES, Part.ROWS, Part.COLUMNS)
    )
    on_disk = 2 * sum(streamed.values()) * effort.sweeps + in_a_pass * effort.passes
    return seconds + one_pass * effort.passes + on_disk / DISK_BYTES_A_SECOND / min(layout.threads, 2)
