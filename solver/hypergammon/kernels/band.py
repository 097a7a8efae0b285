"""One band of a sweep: new values for every mover against a run of opponent sides."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels.board import Board, board
from hypergammon.kernels.plays import MOST_PLAYS, follow, list_best
from hypergammon.kernels.schedule import families, schedule
from hypergammon.kernels.steps import steps as single_moves
from hypergammon.kernels.sweep import CELL, place_columns, sweep_values
from hypergammon.model import index
from hypergammon.model.tables import TIE, Column, Term, Values
from hypergammon.rules.dice import OPENING_ROLLS
from hypergammon.rules.moves import reachable_boards
from hypergammon.rules.position import Position

Rows = Callable[[NDArray[np.int32], Sequence[str]], dict[str, Values]]
"""Given some sides and the names of some columns, the rows of those sides in each."""

Plays = NDArray[np.signedinteger[Any]]
"""The best plays against one batch of a band's sides."""

_LINE = 64
_spare: list[NDArray[np.uint8]] = []


def batch_size(checkers: int) -> int:
    """How many steps the kernel takes in one call: few enough for their leaves to stay in the cache."""
    return max(24, 300_000 // index.side_count(checkers))


def _row_length(checkers: int) -> int:
    """A cell for each mover and one that is always −∞, rounded up to whole cache lines."""
    return (index.side_count(checkers) + 4) // 4 * 4 * CELL


def slot_bytes(checkers: int, carried: int = 0) -> int:
    """The size of one side's partial rows in float64, or of its leaves if this many are carried along."""
    return 8 * (carried * index.side_count(checkers) or _row_length(checkers))


def _play_code(checkers: int) -> tuple[NDArray[np.int32], int]:
    """The families, and how many bits a mover takes."""
    return families(checkers), index.side_count(checkers).bit_length()


def play_type(checkers: int) -> np.dtype[Any]:
    """What holds a listed play: its place, its mover and a sign."""
    return np.dtype(np.int16 if checkers + index.side_count(checkers).bit_length() < 16 else np.int32)


@contextmanager
def _workspace(size: int) -> Iterator[NDArray[np.uint8]]:
    """Aligned memory that later tasks use again, since fresh pages cost a tenth of a sweep."""
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if len(memory) < size + _LINE:
        del memory
        memory = np.empty(size + _LINE, np.uint8)
    try:
        yield memory[-memory.ctypes.data % _LINE :][:size]
    finally:
        _spare.append(memory)


def release_workspaces() -> None:
    _spare.clear()


@cache
def _game(checkers: int) -> tuple[Board, tuple[int, ...]]:
    """The first two arguments of each kernel."""
    tables = board(checkers)
    return tables._replace(step=tables.step * np.uint32(CELL)), (0,) * checkers


@cache
def _openings(checkers: int) -> list[list[int]]:
    """For each opening roll, the sides that it can leave. None of them hits."""
    start = Position.start(checkers)
    return [[index.rank(mover) for mover, _ in reachable_boards(start, roll)] for roll in OPENING_ROLLS]


def set_finished(checkers: int, column: Column, start: int, values: Values) -> None:
    """Write the finished games into the band of `column` that begins at opponent `start`."""
    losses = index.losses(checkers)
    values[0] = column.payoff(losses[start : start + values.shape[1]])
    if start == 0:
        values[:, 0] = column.payoff(-losses)


@dataclass(frozen=True)
class Band:
    checkers: int
    start: int
    stop: int
    slots: int
    dtype: type[np.floating[Any]]

    def sweep(
        self, columns: Sequence[Column], rows: Rows, plays: Iterable[Plays] | None = None
    ) -> list[Values]:
        """Each column's new band, [mover, opponent − start], with 0 in the illegal cells.

        Each column makes its own best plays, unless it is given `plays` from `best_plays`.
        """
        n = index.side_count(self.checkers)
        results = np.empty((len(columns), n, self.stop - self.start), self.dtype)
        if plays is None:
            for column, result in zip(columns, results, strict=True):
                self._maximise(column, rows, result)
        else:
            self._follow(columns, rows, plays, results)
        for column, result in zip(columns, results, strict=True):
            set_finished(self.checkers, column, self.start, result)
        return list(results)

    @property
    def _steps(self) -> NDArray[np.int32]:
        return schedule(self.checkers, self.start, self.stop, self.slots)

    @property
    def _slots_used(self) -> int:
        return int(self._steps[:, 1].max()) + 1

    def _batches(self) -> Iterator[NDArray[np.int32]]:
        steps, size = self._steps, batch_size(self.checkers)
        return (steps[first : first + size] for first in range(0, len(steps), size))

    def _maximise(self, column: Column, rows: Rows, result: Values) -> None:
        n, slots = len(result), self._slots_used
        game, slot_of = _game(self.checkers), np.zeros(n, np.int32)
        means = np.empty((batch_size(self.checkers), n), self.dtype)
        with _workspace(slots * _row_length(self.checkers) * result.itemsize) as memory:
            partial = memory.view(self.dtype).reshape(slots, -1)
            partial[:, n * CELL :] = -np.inf
            for steps in self._batches():
                leaves = column.leaves(rows(steps[:, 0], column.reads), np.s_[:, 0])
                sweep_values(*game, steps, leaves, partial, slot_of, means)
                place_columns(means, steps, result)

    def best_plays(self, follows: Term, rows: Rows) -> Iterator[Plays]:
        """The plays with the largest `follows`, batch by batch. Only the same band can follow them."""
        n = index.side_count(self.checkers)
        game = single_moves(self.checkers), (0,) * self.checkers, *_play_code(self.checkers)
        kept, slot_of = np.empty((self._slots_used, n)), np.zeros(n, np.uint32)
        room = np.empty(n * MOST_PLAYS, play_type(self.checkers))
        for steps in self._batches():
            leaves, found = follows.of(rows(steps[:, 0], [follows.column])), [room[:0]]
            for (side, slot, column, _), row in zip(steps.tolist(), leaves, strict=True):
                kept[slot], slot_of[side] = row, slot
                if side and column >= 0:
                    found.append(room[: list_best(*game, side, kept, slot_of, TIE, room)].copy())
            yield np.concatenate(found)

    def _follow(self, columns: Sequence[Column], rows: Rows, plays: Iterable[Plays], results: Values) -> None:
        n, game = len(results[0]), (*index.point_masks(self.checkers), *_play_code(self.checkers))
        slot_of = np.zeros(n, np.int32)
        means = np.empty((len(columns), batch_size(self.checkers), n))
        with _workspace(self._slots_used * slot_bytes(self.checkers, len(columns))) as memory:
            kept = memory.view(np.float64).reshape(-1, n, len(columns))
            for steps, best in zip(self._batches(), plays, strict=False):
                carried = tuple(column.after.of(rows(steps[:, 0], column.reads)) for column in columns)
                follow(*game, steps, carried, best, kept, slot_of, means)
                for mean, result in zip(means, results, strict=True):
                    place_columns(mean, steps, result)

    def opening_values(self, columns: Sequence[Column], rows: Rows, follows: Term | None) -> dict[str, float]:
        """Each column's value for the winner of the opening roll, if the starting side is in the band."""
        side = index.rank(Position.start(self.checkers).opponent)
        if not self.start <= side < self.stop:
            return {}
        sides, values = np.array([side], np.int32), {}
        for column in columns:
            leaves = column.leaves(rows(sides, column.reads), np.s_[:, 0])[0]
            guide = follows.of(rows(sides, [follows.column]))[0] if follows else leaves
            best = [float(leaves[movers[guide[movers].argmax()]]) for movers in _openings(self.checkers)]
            values[column.name] = sum(best) / len(best)
        return values
