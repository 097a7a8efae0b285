"""What hits make of a side."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels.board import hits
from hypergammon.model import index
from hypergammon.rules.position import BAR


@cache
def hit_sides(checkers: int) -> NDArray[np.int32]:
    """[side, set of checkers]: the side once those are hit, or the side itself unless all are blots.

    A set has a bit for each checker, the lowest for the most advanced.
    """
    points, blot = index.sides(checkers), hits(checkers) >= 0
    table = np.empty((len(points), 2**checkers), np.int32)
    for subset in range(2**checkers):
        chosen = np.array([subset >> bit & 1 for bit in reversed(range(checkers))], bool)
        after = np.sort(np.where(chosen, BAR, points), axis=1)[:, ::-1]
        table[:, subset] = np.where(blot[:, chosen].all(axis=1), index.ranks(after), np.arange(len(points)))
    return table
