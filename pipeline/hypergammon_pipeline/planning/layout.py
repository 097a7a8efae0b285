"""How a table is cut up so that it fits: into shares and bands, and between memory and files."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache

from hypergammon.errors import InputError
from hypergammon.kernels.schedule import fewest_slots
from hypergammon.model import index
from hypergammon.model.iteration import ORDERED, Method
from hypergammon.storage.zarr.chunks import REQUESTS_AT_ONCE, chunks_across
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES
from hypergammon_pipeline.planning import memory
from hypergammon_pipeline.planning.memory import Part
from hypergammon_pipeline.planning.ownership import Ownership
from hypergammon_pipeline.planning.visits import visits_bytes
from hypergammon_pipeline.sizes import format_size

_ALLOCATOR = 1.03
"""What a task takes over what it asks for, since freed memory is not all given back to the system."""

_ALIGNMENT = 1 << 16
_FEWEST_SIDES = 16
"""In a band. A narrower one would spend nearly all its time on hit sides."""

_MOST_TABLES = 4
"""Side by side on one machine. A match seldom has more scores ready."""

_SLOTS_SHARE = 1 / 16
"""Parts are streamed rather than leave a band with less of the slots that it could use."""


@dataclass(frozen=True)
class Layout:
    shares: int
    """How many workers the table is split over. The rest is for each of them."""
    threads: int
    bands: int
    slots: int
    """For each thread."""
    streamed: frozenset[Part]
    workspace: int
    memory: int
    """The most that the table adds to a process."""
    file_bytes: int

    def describe(self) -> str:
        threads = f"{self.threads} thread{'s' * (self.threads > 1)}"
        split = (
            f"split over {self.shares} workers with {threads} each" if self.shares > 1 else f"on {threads}"
        )
        return f"{split}, {f'with {format_size(self.file_bytes)} in files' if self.streamed else 'in memory'}"


@dataclass(frozen=True)
class Wishes:
    """What the user has fixed."""

    bands: int | None = None
    split: int | None = None


@lru_cache(maxsize=1024)
def _sizes(method: Method, ownership: Ownership) -> tuple[dict[Part, int], int, int]:
    """The parts; what passes need of the workspace besides; and what is in the post at one time."""
    parts, n = memory.part_bytes(method, ownership), index.side_count(method.checkers)
    stage = memory.stage_bytes(method, ownership) if method.name == ORDERED else 0
    message = 8 * ownership.width * n // ownership.shares
    posted = max(2 * stage, 2 * message * REQUESTS_AT_ONCE) if ownership.shares > 1 else 0
    return parts, 2 * stage, posted


def _fit(
    method: Method,
    shares: int,
    threads: int,
    bands: int | None,
    room: int,
    streamed: frozenset[Part],
    slots_share: float,
) -> Layout | int:
    """The layout with these choices, or if it does not fit, the least room in which it would."""
    checkers, ownership = method.checkers, Ownership(method.checkers, shares)
    n, sides = index.side_count(checkers), ownership.width * len(ownership.owned(0))
    bands = math.ceil(bands / shares) if bands else max(1, min(threads, sides // _FEWEST_SIDES))
    threads = min(threads, bands)
    parts, passing, posted = _sizes(method, ownership)
    passing += memory.bar_bytes(method, threads) * (method.name == ORDERED)
    in_memory = {part: size for part, size in parts.items() if part not in streamed}
    passing += sum(size for part, size in in_memory.items() if part.is_passing)
    fixed = sum(size for part, size in in_memory.items() if not part.is_passing) + posted
    fixed += threads * memory.thread_bytes(method, ownership, streamed) + 64 * n * (
        2**checkers + 8 * checkers
    )

    slot = 8 * memory.slot_length(method) * threads
    on_bar = n - index.first_on_bar(checkers)
    enough = min(on_bar, math.ceil(sides / bands) * fewest_slots(checkers)) + fewest_slots(checkers)
    least = max(fewest_slots(checkers), math.ceil(slots_share * enough))
    spare = int(room / _ALLOCATOR) - fixed - _ALIGNMENT
    if spare < max(passing, least * slot):
        return int((fixed + _ALIGNMENT + max(passing, least * slot) + 2) * _ALLOCATOR)
    slots = min(enough, spare // slot)
    workspace = max(passing, slots * slot) + _ALIGNMENT
    on_disk = sum(parts[part] for part in streamed)
    peak = math.ceil((fixed + workspace) * _ALLOCATOR)
    return Layout(shares, threads, bands, slots, streamed, workspace, peak, on_disk)


def _rounded_up(size: float) -> str:
    unit = 1e6 if size < 1e9 else 1e8
    return format_size(math.ceil(size / unit) * unit)


def _on_shares(method: Method, resources: Resources, shares: int, bands: int | None) -> Layout:
    """Stream as little as can be, then give up slots, and last of all threads."""
    room, least = resources.memory - PROCESS_BYTES, math.inf
    parts = [part for part in Part if part in _sizes(method, Ownership(method.checkers, shares))[0]]
    streams = [frozenset(parts[:count]) for count in range(len(parts) + 1)]
    threads = resources.threads
    while threads:
        for slots_share in (_SLOTS_SHARE, 0.0):
            for streamed in streams:
                fitted = _fit(method, shares, threads, bands, room, streamed, slots_share)
                if isinstance(fitted, Layout):
                    return fitted
                least = min(least, fitted)
        threads -= 1 + threads // 4
    raise InputError(
        f"the {method.table.name} table of {method.checkers} checkers needs at least "
        f"{_rounded_up(least + PROCESS_BYTES)} of memory{'' if resources.local else ' on each worker'}, "
        f"and there is {format_size(resources.memory)}. Allow more with --memory."
    )


def _for_visits(checkers: int, resources: Resources) -> Layout:
    """Threads are given up if that makes it fit."""
    for threads in range(resources.threads, 0, -1):
        size = math.ceil(visits_bytes(checkers, threads) * _ALLOCATOR)
        if size + PROCESS_BYTES <= resources.memory:
            return Layout(1, threads, 1, 0, frozenset(), 0, size, 0)
    raise InputError(
        f"the visits table of {checkers} checkers is neither streamed nor split, so it needs "
        f"{_rounded_up(size + PROCESS_BYTES)} of memory{'' if resources.local else ' on one worker'}, "
        f"and there is {format_size(resources.memory)}. Allow more with --memory."
    )


def choose_layout(method: Method, resources: Resources, wishes: Wishes) -> Layout:
    """A table stays whole on one worker, where it needs no messages, unless it is too large for one."""
    if method.table.forwards:
        return _for_visits(method.checkers, resources)
    most = min(resources.workers, chunks_across(method.checkers))
    if wishes.split or most == 1 or method.checkers <= 3:
        return _on_shares(method, resources, min(wishes.split or 1, most), wishes.bands)
    room = resources.memory - PROCESS_BYTES
    whole = _fit(method, 1, resources.threads, wishes.bands, room, frozenset(), _SLOTS_SHARE)
    return whole if isinstance(whole, Layout) else _on_shares(method, resources, most, wishes.bands)


def share_out(method: Method, resources: Resources) -> tuple[int, Resources]:
    """How many tables like this one a machine had best solve side by side, and what each then has."""
    for tables in range(min(resources.threads, _MOST_TABLES), 1, -1):
        room, threads = (resources.memory - PROCESS_BYTES) // tables, max(2, 2 * resources.threads // tables)
        if isinstance(_fit(method, 1, threads, None, room, frozenset(), 1.0), Layout):
            return tables, replace(resources, threads=threads, memory=PROCESS_BYTES + room)
    return 1, resources
