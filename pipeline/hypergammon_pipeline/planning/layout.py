"""How a solve is cut up so that it fits: bands, tiles, slots for partial rows, and tasks at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hypergammon.errors import InputError
from hypergammon.kernels.band import batch_size, play_type, slot_bytes
from hypergammon.kernels.plays import MOST_PLAYS
from hypergammon.kernels.schedule import fewest_slots, schedule, sides_read, work
from hypergammon.model import index
from hypergammon.model.iteration import Method
from hypergammon.storage.zarr.chunks import CHUNK_SIDES
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.sizes import format_size

PROCESS_BYTES = 390_000_000
"""What a process holds before any table: Python, Dask, numba and the compiler."""

COLUMNS_PER_SCORE = 12
"""The most that one match score has on the shelf: a table, its held generations, and those that it reads."""

_PLAYS = 22
"""A position's best plays: one for each roll, and a few that tie."""

_BAR_STRIPS = {1: 1, 2: 1, 3: 1, 4: 8, 5: 58}
"""The rows of sides on the bar, which all bands read from, are cut into this many strips of tiles."""

_ALLOCATOR = 1.04
"""What a task takes over what it asks for, since freed tiles are not all given back to the system."""

_MOST_BANDS = 512
_DATA_SHARE = 0.62
"""Rows and results may take this much of a task's memory. The rest is for partial rows."""


@dataclass(frozen=True)
class Layout:
    waves: tuple[range, ...]
    """The bands of each wave."""
    column_edges: tuple[int, ...]
    row_edges: tuple[int, ...]
    slots: int
    threads: int
    """How many tasks each worker runs at a time."""
    in_memory: bool
    peak_memory: int
    """For each worker."""
    rows_read: int
    """Of each column that a sweep reads, by all its bands together."""

    @property
    def bands(self) -> int:
        return len(self.column_edges) - 1


def column_bytes(checkers: int) -> int:
    return 8 * index.side_count(checkers) ** 2


def plays_bytes(method: Method) -> int:
    plays = _PLAYS * index.position_count(method.checkers) if method.table.follows else 0
    return plays * play_type(method.checkers).itemsize


def _split(checkers: int, start: int, stop: int, bands: int) -> list[int]:
    """Edges for bands of about equal work: a band also sweeps the helpers that lie outside it."""
    edges = np.linspace(start, stop, bands + 1).round().astype(int)
    for _ in range(4 if 1 < bands <= min(16, (stop - start) // 32) else 0):
        done = np.cumsum([0, *(work(checkers, *band) for band in pairwise(edges))])
        edges = np.interp(np.linspace(0, done[-1], bands + 1), done, edges).round().astype(int)
    return sorted(set(edges.tolist()))


@lru_cache(maxsize=256)
def _geometry(
    checkers: int, wave_edges: tuple[int, ...], bands: int
) -> tuple[tuple[range, ...], tuple[int, ...], tuple[int, ...], list[tuple[int, int, int]]]:
    """The waves, column edges and row edges, and for each band its width, tile rows read and helpers."""
    waves, edges, n = [], [0], wave_edges[-1]
    for wave, (start, stop) in enumerate(pairwise(wave_edges)):
        share = (bands + wave) // (len(wave_edges) - 1)
        first = len(edges) - 1
        edges += _split(checkers, start, stop, min(max(share, 1), stop - start))[1:]
        waves.append(range(first, len(edges) - 1))
    on_bar = np.linspace(index.first_on_bar(checkers), n, _BAR_STRIPS[checkers] + 1).astype(int).tolist()
    row_edges = tuple(sorted({*edges, *on_bar}))
    needs = []
    for start, stop in pairwise(edges):
        read = sides_read(checkers, start, stop)
        rows = np.diff(row_edges)[np.logical_or.reduceat(read, row_edges[:-1])].sum()
        needs.append((stop - start, int(rows), int(read[on_bar[0] :].sum())))
    return tuple(waves), tuple(edges), row_edges, needs


def generations_held(method: Method) -> float:
    """The most columns that are on the shelf at once, with the finished ones and the plays that it reads."""
    table = method.table
    renewed = len(table.renewed_by(1))
    sources = len(set(table.reads(table.columns)) - set(table.names))
    passing = renewed * (1 / (len(method.wave_edges) - 1) + 2 * method.accelerated)
    return sources + plays_bytes(method) / column_bytes(method.checkers) + len(table.columns) + passing


def _slots_used(checkers: int, column_edges: tuple[int, ...], slots: int) -> int:
    used = max(int(schedule(checkers, *band, slots)[:, 1].max()) + 1 for band in pairwise(column_edges))
    return max(used, fewest_slots(checkers))


def _fit(
    method: Method, threads: int, memory: int, bands: int, in_memory: bool, share: float
) -> Layout | int:
    """The layout with these choices, or if it does not fit, the least memory in which it would."""
    checkers, table = method.checkers, method.table
    waves, column_edges, row_edges, needs = _geometry(checkers, tuple(method.wave_edges), bands)
    row = 8 * column_edges[-1]
    renewed = table.renewed_by(1)
    reads = max(len(table.reads(table.renewed_by(sweep))) for sweep in (1, 2))
    widest, most_helpers = max(need[0] for need in needs), max(need[2] for need in needs)
    tile = 8 * widest * int(np.diff(row_edges).max())
    # Filling a band and saving a strip of chunks take less than a sweep, unless the bands are very narrow.
    data = row * max(widest + widest // 2, widest + CHUNK_SIDES[checkers])
    if not in_memory:
        data = (
            max(data, *(row * (rows * reads + width * len(renewed)) for width, rows, _ in needs)) + 2 * tile
        )
    data += 3 * (reads + 1) * batch_size(checkers) * row
    if table.follows:  # A batch of plays, twice while it is joined, and room for one side's.
        data += (
            column_edges[-1] * (2 * _PLAYS * batch_size(checkers) + MOST_PLAYS) * play_type(checkers).itemsize
        )
    fixed: int = PROCESS_BYTES + 8 * row * (2**checkers + 8 * checkers)
    if in_memory:
        fixed += math.ceil(generations_held(method) * column_bytes(checkers))

    slot = slot_bytes(checkers, len(renewed) if table.follows else 0)

    def peak(slots: int) -> int:
        return fixed + math.ceil(threads * _ALLOCATOR * (data + slots * slot))

    enough = most_helpers + fewest_slots(checkers)
    if checkers <= 3:  # Quick to find out exactly.
        enough = _slots_used(checkers, column_edges, enough)
    least = min(enough, max(fewest_slots(checkers), math.ceil(data * (1 / share - 1) / slot)))
    slots = min(enough, int((memory - fixed) / threads / _ALLOCATOR - data) // slot)
    if slots < least:
        return peak(least)
    if checkers == 4:
        slots = _slots_used(checkers, column_edges, slots)
    rows_read = sum(rows for _, rows, _ in needs)
    return Layout(waves, column_edges, row_edges, slots, threads, in_memory, peak(slots), rows_read)


def _band_counts(method: Method, tasks_at_once: int) -> Iterator[int]:
    """From the fewest bands that keep every thread busy, upwards. Each more band repeats more helpers."""
    most = min(_MOST_BANDS, max(index.side_count(method.checkers) // 50, 4))
    unit, rounds = (len(method.wave_edges) - 1) * tasks_at_once, 1
    while unit * rounds < most:
        yield unit * rounds
        rounds += 1 + rounds // 3
    yield most


def _rounded_up(size: float) -> str:
    unit = 1e6 if size < 1e9 else 1e8
    return format_size(math.ceil(size / unit) * unit)


def choose_layout(method: Method, resources: Resources, bands: int | None, reserved: int = 0) -> Layout:
    """The fastest layout that fits. `reserved` is memory that finished generations already take."""
    least = math.inf
    threads = resources.threads
    while threads:
        counts: Sequence[int] = [bands] if bands else list(_band_counts(method, resources.workers * threads))
        choices = [(counts[0], True, _DATA_SHARE)] if resources.local else []
        choices += [(count, False, _DATA_SHARE) for count in counts] + [(counts[-1], False, 1.0)]
        for choice in choices:
            fitted = _fit(method, threads, resources.memory - reserved, *choice)
            if isinstance(fitted, Layout):
                return fitted
            least = min(least, fitted + reserved)
        threads -= 1 + threads // 4
    raise InputError(
        f"the {method.table.name} table of {method.checkers} checkers needs at least {_rounded_up(least)} "
        f"of memory{'' if resources.local else ' on each worker'}{f' with {bands} bands' if bands else ''}, "
        f"and there is {format_size(resources.memory)}. Allow more with --memory"
        f"{', or leave --bands out' if bands else ''}."
    )
