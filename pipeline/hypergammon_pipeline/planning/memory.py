"""How much room each part of a solve takes on a worker."""

from __future__ import annotations

import enum
import math
from typing import Any

import numpy as np

from hypergammon.kernels.play_list import ROLLS, record_words
from hypergammon.kernels.sweep import CELL
from hypergammon.kernels.ties import MOST_PLAYS
from hypergammon.model import index
from hypergammon.model.iteration import ORDERED, Method
from hypergammon.model.mixing import KEPT
from hypergammon.model.stages import pass_order, stages
from hypergammon_pipeline.planning.ownership import Ownership

PIECE_POSITIONS = 250_000
"""The most that one piece of a stage reads, which is what a thread holds if its parts are streamed."""

_TIED_PLAYS = 22.5
"""A position's best plays: one for each roll, and a few that tie."""


class Part(enum.Enum):
    """What can be streamed through a file. Those that lose least by it come first."""

    TIES = enum.auto()
    ROWS = enum.auto()
    COLUMNS = enum.auto()
    PLAYS = enum.auto()
    ANSWERS = enum.auto()
    RESIDUALS = enum.auto()
    LEAVES = enum.auto()
    MIXING = enum.auto()

    @property
    def is_passing(self) -> bool:
        """Whether it is only needed during passes, and so shares its memory with a sweep's partial rows."""
        return self in (Part.LEAVES, Part.MIXING)


def column_bytes(checkers: int) -> int:
    return 8 * index.side_count(checkers) ** 2


def batch_size(checkers: int) -> int:
    """How many sides a kernel takes in one call: few enough for their rows to stay in the cache."""
    return max(8, 100_000 // index.side_count(checkers))


def group_size(checkers: int) -> int:
    """How many batches write their plays at once, if those are streamed."""
    sides = min(96, 40_000_000 // (index.side_count(checkers) * record_words(checkers)))
    return max(1, sides // batch_size(checkers))


def slot_length(method: Method) -> int:
    """The float64 values in one side's partial row, or in its leaves if the table follows another's plays."""
    n = index.side_count(method.checkers)
    # A cell for each mover and one that is always unplayable, rounded up to whole cache lines.
    return n * len(method.table.columns) if method.table.follows else (n + 2) // 2 * 2 * CELL


def tie_type(checkers: int) -> np.dtype[Any]:
    """What holds one of the plays of `kernels/ties.py`: its blots, its mover and a sign."""
    return np.dtype(np.int16 if checkers + index.side_count(checkers).bit_length() < 16 else np.int32)


def part_bytes(method: Method, ownership: Ownership) -> dict[Part, int]:
    """For the share that has the most of each."""
    checkers, table, shares = method.checkers, method.table, range(ownership.shares)
    n, columns = index.side_count(checkers), len(table.columns)
    cells = n * ownership.width * len(ownership.owned(0))
    read = n * ownership.width * max(len(ownership.read(share)) for share in shares)
    # Sides that hold fewer points have more legal movers, and a share may have more than its part of them.
    positions = index.position_count(checkers) * cells / n**2 * (1.05 if ownership.shares > 1 else 1)
    sizes = {Part.ROWS: 8 * read * (columns + len(table.sources)), Part.COLUMNS: 8 * cells * columns}
    if table.follows:
        sizes[Part.TIES] = math.ceil(_TIED_PLAYS * positions) * tie_type(checkers).itemsize
    if method.name == ORDERED:
        on_bar = max(int((ownership.sides(share) >= index.first_on_bar(checkers)).sum()) for share in shares)
        sizes |= {
            Part.PLAYS: math.ceil(2 * record_words(checkers) * positions) * (1 if table.follows else columns),
            Part.ANSWERS: cells * sum(column.double is not None for column in table.columns),
            Part.RESIDUALS: 4 * cells * columns,
            Part.LEAVES: 4 * cells * columns,
            Part.MIXING: 4 * 2 * KEPT * on_bar * n * columns,
        }
    return {part: size for part, size in sizes.items() if size}


def stage_bytes(method: Method, ownership: Ownership) -> int:
    """The most that one stage of a pass makes on one share."""
    spans = stages(method.checkers)
    largest = 0
    for share in range(ownership.shares):
        places = np.sort(pass_order(method.checkers).places[ownership.sides(share)])
        for stage in spans:
            first, end = np.searchsorted(places, (stage.opponents.start, stage.opponents.stop))
            largest = max(largest, int(end - first) * len(stage.movers))
    return 4 * largest * len(method.table.columns)


def bar_bytes(method: Method, threads: int) -> int:
    """The rows that hits read in a pass. Every share has them all, and a spare one for each thread."""
    n = index.side_count(method.checkers)
    return 4 * n * (n - index.first_on_bar(method.checkers) + threads) * len(method.table.columns)


def thread_bytes(method: Method, ownership: Ownership, streamed: frozenset[Part]) -> int:
    """The most that one thread holds for a moment, in a sweep, an exchange or a pass."""
    checkers, table = method.checkers, method.table
    n, batch = index.side_count(checkers), batch_size(checkers)
    record = 2 * record_words(checkers) * (Part.PLAYS in streamed)
    sweep = n * batch * (8 * 4 + 2 * record * group_size(checkers))
    if table.follows:
        tie = tie_type(checkers).itemsize
        sweep += n * (batch * (16 * len(table.columns) + 8 * ROLLS + 2 * ROLLS * tie) + MOST_PLAYS * tie)
    strips = (Part.ROWS in streamed) + (Part.COLUMNS in streamed) + (ownership.shares > 1) + 1 / 8
    piece = PIECE_POSITIONS * (record + 16) + n * batch * 4 * 2 * KEPT if streamed else 0
    return math.ceil(max(sweep, strips * 8 * n * ownership.width, piece))
