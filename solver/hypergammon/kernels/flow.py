"""Handing visits on along listed plays, for `model/flow.py`. Sides are given by their places."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit

_MIXED, _ROLLS = 15, 21


@njit(nogil=True, cache=True, error_model="numpy")
def hand_on(
    pieces: Any,
    checkers: int,
    plays: Any,
    row_starts: Any,
    sources: Any,
    gathers: bool,
    arrivals: Any,
    totals: Any,
) -> None:
    """Add each position's visits to the `arrivals` of the positions that its plays leave.

    Its visits are sources[opponent, mover], and if it `gathers` also its own arrivals, which are taken away.
    If there are `totals`, it is added to them too.

    plays[opponent, mover, roll] is a code as in `play_list.py`. `arrivals` is flat: first [mover, opponent],
    and then each lane's rows for hits. A play's row begins at row_starts[lane, opponent, the blots hit].
    """
    n, shift, blots = len(sources), np.uint64(checkers), np.uint64((1 << checkers) - 1)
    for piece in pieces:
        lane, first_mover, end_mover, first_opponent, end_opponent = piece
        for opponent in range(first_opponent, end_opponent):
            starts = row_starts[lane, opponent]
            for mover in range(np.uint64(first_mover), np.uint64(end_mover)):
                visits = sources[opponent, mover]
                if gathers:
                    at = mover * np.uint64(n) + np.uint64(opponent)
                    visits += arrivals[at]
                    arrivals[at] = 0.0
                if len(totals):
                    totals[opponent, mover] += visits
                if visits == 0.0 or opponent == 0:  # Nothing follows a finished game.
                    continue
                once = visits / 36.0
                for roll in range(_ROLLS):
                    code = np.uint64(plays[opponent, mover, roll])
                    arrivals[starts[code & blots] + (code >> shift)] += 2.0 * once if roll < _MIXED else once


@njit(nogil=True, cache=True)
def record(lanes: Any, entered: Any, slot: int, results: Any, changes: Any, totals: Any) -> None:
    """Empty lanes[lane, row] into results[slot, row], and keep its change from entered[row].

    totals[row] is the products of that change with those in the first few slots, and then its largest size.
    """
    for row in range(len(entered)):
        result, change = results[slot, row], changes[slot, row]
        result[:] = 0.0
        for lane in range(len(lanes)):
            for m in range(len(result)):
                result[m] += lanes[lane, row, m]
                lanes[lane, row, m] = 0.0
        totals[row] = 0.0
        for m in range(len(result)):
            change[m] = result[m] - entered[row, m]
            for other in range(totals.shape[1] - 1):
                totals[row, other] += change[m] * changes[other, row, m]
            totals[row, -1] = max(totals[row, -1], abs(change[m]))


@njit(nogil=True, cache=True)
def mix(results: Any, weights: Any, entered: Any) -> None:
    """`entered` becomes the weighted sum of the first few results."""
    for row in range(len(entered)):
        entered[row] = 0.0
        for slot, weight in enumerate(weights):
            for m in range(entered.shape[1]):
                entered[row, m] += weight * results[slot, row, m]
