"""The order in which a band's opponent sides are swept, and where their partial rows are kept.

A side's sweep reads the partial rows of the sides that hits turn it into: its helpers. Those rows are large
(3.8 MB each with four checkers), so a band has a limited number of slots for them. A row is dropped once
nothing needs it; when the slots run out, the row needed last is dropped too, and computed again later.

Sides that differ only in their highest checker share the helper in which that checker is hit, so they are
swept together. Taken from the highest down, this order also puts every helper before those that need it.
"""

from __future__ import annotations

import heapq
from functools import cache, lru_cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels.board import hits
from hypergammon.model import index
from hypergammon.rules.position import BAR

HELPER_COST = 0.8
"""A helper's cell against a result's."""

_HELPER_OVERHEAD = 0.2
"""Fetching a helper's row and finding its legal cells, which no reach shortens, against a whole side."""


@cache
def helpers(checkers: int) -> NDArray[np.int32]:
    """[side]: what it becomes when each subset of its blots is hit, highest rank first; −1 fills the row."""
    points, blot = index.sides(checkers), hits(checkers) >= 0
    table = np.empty((len(points), 2**checkers - 1), np.int32)
    for subset in range(1, 2**checkers):
        chosen = np.array([subset >> checker & 1 for checker in range(checkers)], bool)
        after = np.sort(np.where(chosen, BAR, points), axis=1)[:, ::-1]
        table[:, subset - 1] = np.where(blot[:, chosen].all(axis=1), index.ranks(after), -1)
    return np.sort(table, axis=1)[:, ::-1]


@cache
def families(checkers: int) -> NDArray[np.int32]:
    """[side]: itself and its helpers. It also fills the row."""
    sides = np.arange(index.side_count(checkers), dtype=np.int32)[:, None]
    return np.hstack([sides, np.where(helpers(checkers) < 0, sides, helpers(checkers))])


def sides_read(checkers: int, start: int, stop: int) -> NDArray[np.bool_]:
    """Which rows of a table the band of opponent sides start..stop reads."""
    read = np.zeros(index.side_count(checkers) + 1, bool)
    read[helpers(checkers)[start:stop]] = True
    read[start:stop] = True
    return read[:-1]


@cache
def _cell_shares(checkers: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The share of movers that are legal against each side, and the share within each reach."""
    held = np.bitwise_count(index.point_masks(checkers)[0])
    legal = np.array([comb(BAR - count + checkers, checkers) for count in range(checkers + 1)])[held]
    within = np.cumsum(np.bincount(index.sides(checkers)[:, -1]))
    return legal / len(held), within / len(held)


def work(checkers: int, start: int, stop: int) -> float:
    """Roughly what a band costs with slots to spare, in sides that face an empty board."""
    legal, within = _cell_shares(checkers)
    hit, points = hits(checkers)[start:stop], index.sides(checkers)[start:stop]
    reach = np.zeros(len(legal), np.uint8)
    np.maximum.at(reach, hit[hit >= 0], BAR - points[hit >= 0])
    outside = sides_read(checkers, start, stop)
    outside[start:stop] = False
    as_helper = _HELPER_OVERHEAD + HELPER_COST * legal * within[reach]
    return float(legal[start:stop].sum() + as_helper[outside].sum())


def fewest_slots(checkers: int) -> int:
    """One side and all its helpers."""
    return 1 << checkers


@lru_cache(maxsize=512)
def schedule(checkers: int, start: int, stop: int, slots: int) -> NDArray[np.int32]:
    """The steps of a band, each (side, slot, column in the band's result or −1 for a helper, reach)."""
    points = index.sides(checkers)[start:stop]
    band = (start + np.lexsort(np.roll(points, -1, axis=1).T[::-1]))[::-1].tolist()
    needs = [[each for each in row if each >= 0] for row in helpers(checkers)[band].tolist()]
    # For each side, the turns at which its row is read or is a result, the soonest last.
    turns: dict[int, list[int]] = {}
    for turn in reversed(range(len(band))):
        for side in (*needs[turn], band[turn]):
            turns.setdefault(side, []).append(turn)

    steps = []
    held: dict[int, int] = {}
    free = list(reversed(range(slots)))
    needed_last: list[tuple[int, int]] = []
    for turn, result in enumerate(band):
        wanted = (*needs[turn], result)
        for side in wanted:
            if side in held:
                continue
            while not free:
                when, victim = heapq.heappop(needed_last)
                if victim in held and turns[victim][-1] == -when > turn:
                    free.append(held.pop(victim))
            held[side] = free.pop()
            steps.append((side, held[side], side - start if side == result else -1))
        for side in wanted:
            turns[side].pop()
            if turns[side]:
                heapq.heappush(needed_last, (-turns[side][-1], side))
            else:
                free.append(held.pop(side))
    return np.array(_with_reach(checkers, steps), np.int32).reshape(-1, 4)


def _with_reach(checkers: int, steps: list[tuple[int, int, int]]) -> list[tuple[int, int, int, int]]:
    """Add to each step the highest point that the mover's most advanced checker can be on.

    A helper is only reached by a hit, and the checker that hit never moves back. So its row is only needed
    for movers with a checker on that point or beyond it.
    """
    sides = [side for side, _, _ in steps]
    rows = zip(steps, index.sides(checkers)[sides].tolist(), hits(checkers)[sides].tolist(), strict=True)
    needed: dict[int, int] = {}
    complete = []
    for (side, slot, column), points, hit in reversed(list(rows)):
        reach = max(needed.pop(side, 0), BAR if column >= 0 else 0)
        for point, helper in zip(points, hit, strict=True):
            needed[helper] = max(needed.get(helper, 0), min(reach, BAR - point))
        complete.append((side, slot, column, reach))
    return complete[::-1]
