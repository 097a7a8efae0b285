"""The one play of each position and roll that the finished `outcomes` table follows, by its own kernels."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels import ties
from hypergammon.kernels.hit_sides import hit_sides
from hypergammon.kernels.moves import single_moves
from hypergammon.kernels.play_list import ROLLS, literals
from hypergammon.kernels.schedule import STEP, Steps, fewest_slots
from hypergammon.model import index
from hypergammon.model.tables import OUTCOMES, TIE
from hypergammon.storage.zarr.chunks import Floats
from hypergammon_pipeline.planning.memory import tie_type
from hypergammon_pipeline.planning.visits import code_type
from hypergammon_pipeline.shares.share import Share

_SIDES_AT_ONCE = 16


def _steps(sides: list[int]) -> Steps:
    """A schedule whose only result is the last side. The others are its hit sides."""
    steps = np.zeros(len(sides), STEP)
    steps["side"], steps["slot"], steps["is_result"][-1] = sides, range(len(sides)), True
    return steps


def followed_plays(share: Share, equity: Floats, win: Floats, sides: index.Ranks) -> NDArray[Any]:
    """[opponent, mover, roll]: a code as in `play_list.py`, where `sides` has the side at each place.

    `equity` and `win` are those columns by rank. `equity` is used up.
    """
    checkers, n = share.checkers, share.n
    hits, slots, chance = hit_sides(checkers), fewest_slots(checkers), OUTCOMES.columns[0].after
    ranks, places = np.arange(n, dtype=np.uint32), np.argsort(sides).astype(np.uint32)
    moves, leaves = single_moves(checkers), np.negative(equity, out=equity)
    plays = np.zeros((n, n, ROLLS), code_type(checkers))

    def list_sides(first: int) -> None:
        tied, slot_of = np.empty(n * ties.MOST_PLAYS, tie_type(checkers)), np.zeros(n, np.int32)
        kept, means = np.empty((slots, n, 5)), np.empty((5, slots, n))
        codes = np.zeros((slots, n, ROLLS), np.int64)
        for side in range(first, min(first + _SIDES_AT_ONCE, n)):
            ties.list_best(moves, literals(checkers)[0], hits, n.bit_length(), side, leaves, ranks, TIE, tied)
            steps = _steps(sorted(set(hits[side].tolist()), reverse=True))
            carried = (chance.of({"win": win[steps["side"]]}),) * 5
            game = moves.own, moves.facing, hits, n.bit_length()
            ties.follow(*game, steps, carried, tied, kept, slot_of, means, places, codes)
            plays[places[side]] = codes[len(steps) - 1].astype(plays.dtype).take(sides, axis=0)

    share.threads.map(list_sides, range(1, n, _SIDES_AT_ONCE))
    return plays
