"""A match solver that shares only the plain rules with the product. One checker is all it can manage."""

from functools import cache

import numpy as np

from hypergammon import Position
from hypergammon.model import index
from hypergammon.rules.dice import ROLLS
from hypergammon.rules.moves import legal_plays

POSITIONS = [index.position_at(1, *cell) for cell in np.argwhere(index.legal(1))]
NUMBER = {position: number for number, position in enumerate(POSITIONS)}
RESULTS = np.array([position.result for position in POSITIONS])
WAYS = np.array([roll.ways for roll in ROLLS])
# [position, roll, play]. One checker has at most two plays.
PLAYS = np.array(
    [
        [
            ([NUMBER[play.position] for play in legal_plays(position, roll)] * 2 or [0, 0])[:2]
            for roll in ROLLS
        ]
        for position in POSITIONS
    ]
)
OTHER = {"centred": "centred", "mover": "opponent", "opponent": "mover"}


def after(away, other, points, jacoby):
    """The match-winning chance once a game has been won by `points` (negative: lost)."""
    new_away, new_other = (away - points, other) if points > 0 else (away, other + points)
    if new_away <= 0 or new_other <= 0:
        return float(new_away <= 0)
    return match_win(new_away, new_other, min(away, other) > 1 and min(new_away, new_other) == 1, jacoby)


def with_best_cube(away, other, crawford, cube, owner, no_double, jacoby=False):
    """Doubling is always on offer here, up to a cube that no match can use."""
    if crawford or owner == "opponent" or cube >= 16:
        return no_double
    taken = no_double_values(away, other, False, 2 * cube, "opponent", jacoby)
    doubled = np.minimum(after(away, other, cube, jacoby), taken)
    return np.where(RESULTS == 0, np.maximum(no_double, doubled), no_double)


@cache
def no_double_values(away, other, crawford, cube, owner, jacoby=False):
    sides = [(away, other, crawford, cube, owner), (other, away, crawford, cube, OTHER[owner])]
    won = [-1, -1, -1, 0, 1, 1, 1] if jacoby and cube == 1 else range(-3, 4)
    finished = [
        np.array([after(*side[:2], cube * points, jacoby) if points else 0.5 for points in won])[RESULTS + 3]
        for side in sides
    ]
    values, change = finished, 1.0
    while change > 1e-13:
        leaves = [1 - with_best_cube(*side, value, jacoby) for side, value in zip(sides, values, strict=True)]
        new = [np.where(RESULTS, finished[i], leaves[1 - i][PLAYS].max(axis=2) @ WAYS / 36) for i in (0, 1)]
        values, change = new, np.abs(np.subtract(new, values)).max()
    return values[0]


@cache
def match_win(away, other, crawford, jacoby=False):
    def opening(away, other):
        theirs = (other, away, crawford, 1, "centred")
        leaves = 1 - with_best_cube(*theirs, no_double_values(*theirs, jacoby), jacoby)
        return leaves[PLAYS[NUMBER[Position.start(1)]]].max(axis=1)[WAYS == 2].mean()

    return (opening(away, other) + 1 - opening(other, away)) / 2
