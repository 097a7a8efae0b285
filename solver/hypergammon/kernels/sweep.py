"""The sweep: the best play of every roll, found one die at a time without listing any play.

Fix the opponent's side, and let m run over the mover's. With step(d, m, c) the side after checker c plays
die d, and stop[m] the value of ending the turn on m:

    one[d][m]     = max over c of stop[step(d, m, c)]         the best play of one d
    two[d, e][m]  = max over c of one[e][step(d, m, c)]       a d, then an e
    three[d][m]   = max over c of two[d, d][step(d, m, c)]
    four[d][m]    = max over c of three[d][step(d, m, c)]

A mixed roll is worth the larger of two[d, e] and two[e, d], and a double four[d]. What cannot be played is
−∞, and the roll then falls back to fewer dice. A move lowers the side's rank, so one pass over m does it
all. Each m keeps a cell of 20 partial values, laid out so that a move is two vector loads:

    for each d: two[d, d], three[d];   then one[1] .. one[6], stop, unused

A move onto an opposing checker lands in a cell that is not a legal position. Those cells are filled first:
with −∞ for a block, and for a blot with the same cell of the opponent's side once that blot is on the bar.
So blocks and hits need no branch.

numba has no vector types, so `_emit_cell` writes the lines above as LLVM vector code, which compiles to
whatever the processor has. Nothing is reassociated or fused: every processor gives the same bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

# The cache would not notice a change in another file, so the kernel takes no constant from one.
CELL = 20
STOP = 6
HEAD = 12
ROLLS = 21
_BLOCK, _BAR = -1, 25
_AHEAD, _ROWS_AHEAD = 12, 4
"""How early to ask for scattered cells, and for the rows of a band, which the processor would not foresee."""

HELPER, QUICK, CAREFUL = range(3)
"""What to make of a cell: only its partial values; also its mean; or its mean with the fallbacks."""

_MIXED = [(high, low) for low, high in combinations(range(6), 2)]
_I32, _I64 = ir.IntType(32), ir.IntType(64)


class _Row:
    """Emits vector code on one side's cells."""

    def __init__(self, context: Any, builder: Any, kind: Any, row: Any) -> None:
        self.builder, self.cells = builder, _data(context, builder, kind, row)
        self.element = context.get_data_type(kind.dtype)

    def _pointer(self, at: Any, offset: int, vector: Any) -> Any:
        address = self.builder.gep(self.cells, [self.builder.add(at, _I64(offset))])
        return self.builder.bitcast(address, vector.as_pointer())

    def load(self, at: Any, offset: int, count: int) -> Any:
        vector = ir.VectorType(self.element, count)
        return self.builder.load(self._pointer(at, offset, vector), align=4, typ=vector)

    def store(self, at: Any, offset: int, vector: Any) -> None:
        self.builder.store(vector, self._pointer(at, offset, vector.type), align=4)

    def vector(self, scalars: Sequence[Any]) -> Any:
        vector = ir.VectorType(self.element, len(scalars))(ir.Undefined)
        for lane, scalar in enumerate(scalars):
            vector = self.builder.insert_element(vector, scalar, _I32(lane))
        return vector

    def lane(self, vector: Any, lane: int) -> Any:
        return self.builder.extract_element(vector, _I32(lane))

    def best(self, candidates: Sequence[Any]) -> Any:
        """The largest of some numbers, or lane by lane of some vectors."""
        return reduce(
            lambda a, b: self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b), candidates
        )

    def first_playable(self, *choices: Any) -> Any:
        result = choices[-1]
        for choice in reversed(choices[:-1]):
            playable = self.builder.fcmp_ordered(">", choice, self.element(-np.inf))
            result = self.builder.select(playable, choice, result)
        return result


def _emit_cell(v: _Row, steps: list[list[Any]], at: Any, stop: Any, mode: int) -> list[Any]:
    """Fill the cell `at`, and unless it is a helper's, give the best of the 15 mixed rolls and 6 doubles."""
    pair = 4 if v.element == ir.FloatType() else 2  # One 16-byte load, whatever else it brings.
    # heads[d] is two[d, 1] .. two[d, 6], one[d]. chains[d] is three[d], four[d].
    heads = [v.best([v.load(to, HEAD, 8) for to in steps[d]]) for d in range(6)]
    chains = [v.best([v.load(to, 2 * d, pair) for to in steps[d]]) for d in range(6)]
    one = [v.lane(heads[d], STOP) for d in range(6)]
    two = [v.lane(heads[d], d) for d in range(6)]
    three = [v.lane(chains[d], 0) for d in range(6)]
    v.store(at, HEAD, v.vector([*one, stop, stop]))
    for d in range(6):
        v.store(at, 2 * d, v.vector([two[d], three[d]]))
    if mode == HELPER:
        return []

    rolls = []
    for high, low in _MIXED:
        both = v.best([v.lane(heads[high], low), v.lane(heads[low], high)])
        rolls.append(v.first_playable(both, one[high], one[low], stop) if mode == CAREFUL else both)
    for d in range(6):
        four = v.lane(chains[d], 1)
        rolls.append(v.first_playable(four, three[d], two[d], one[d], stop) if mode == CAREFUL else four)
    return rolls


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


@intrinsic(prefer_literal=True)
def _cell(_: Any, row: Any, step: Any, checkers: Any, m: Any, stop: Any, mode: Any) -> Any:
    """Sweep cell `m` of `row`, and give the value of each roll."""
    if not isinstance(mode, types.IntegerLiteral):
        return None
    count, rolls = len(checkers), types.UniTuple(stop, ROLLS)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        v, mover = _Row(context, builder, row, arguments[0]), arguments[3]
        moves = builder.gep(
            _data(context, builder, step, arguments[1]), [builder.mul(mover, _I64(6 * count))]
        )
        ends = [builder.zext(builder.load(builder.gep(moves, [_I64(i)])), _I64) for i in range(6 * count)]
        steps = [ends[d * count : (d + 1) * count] for d in range(6)]
        best = _emit_cell(v, steps, builder.mul(mover, _I64(CELL)), arguments[4], mode.literal_value)
        return context.make_tuple(builder, rolls, best) if best else context.get_constant_null(rolls)

    return rolls(row, step, checkers, types.int64, stop, mode), emit


@intrinsic
def _copy_cell(_: Any, source: Any, source_m: Any, target: Any, target_m: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        reader, writer = (_Row(context, builder, source, arguments[i]) for i in (0, 2))
        cell = reader.load(builder.mul(arguments[1], _I64(CELL)), 0, CELL)
        writer.store(builder.mul(arguments[3], _I64(CELL)), 0, cell)

    return types.void(source, types.int64, target, types.int64), emit


@njit(inline="always")
def _sum_of_throws(r: Any) -> Any:
    """The sum over the 36 throws, from the 15 mixed rolls and the 6 doubles."""
    mixed = (((r[0] + r[1]) + (r[2] + r[3])) + ((r[4] + r[5]) + (r[6] + r[7]))) + (
        ((r[8] + r[9]) + (r[10] + r[11])) + ((r[12] + r[13]) + r[14])
    )
    return (mixed + mixed) + (((r[15] + r[16]) + (r[17] + r[18])) + (r[19] + r[20]))


@intrinsic
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = _data(context, builder, array, arguments[0])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), emit


@njit(nogil=True)
def _fill_contact(board: Any, side: int, reach: int, rows: Any, slot_of: Any, movers: Any) -> None:
    """Fill the cells where one of the mover's checkers has just landed on a point of `side`."""
    row, n, own, lowest = rows[slot_of[side]], len(board.own), board.own, board.lowest
    for checker in range(board.hit.shape[1]):
        hit, point = board.hit[side, checker], _BAR - board.points[side, checker]
        if hit < _BLOCK:
            continue
        count, others = np.uint32(0), board.facing[side] ^ (1 << point)
        for m in board.alone[point]:
            movers[count] = m
            count += np.uint32(((own[m] & others) == 0) & (lowest[m] <= reach))
        if hit == _BLOCK:
            for m in movers[:count]:
                _copy_cell(row, n, row, m)
            continue
        helper = rows[slot_of[hit]]
        for i in range(count):
            for line in range(0, CELL, 64 // row.itemsize):
                _prefetch(helper, movers[i + _AHEAD] * CELL + line)
                _prefetch(row, movers[i + _AHEAD] * CELL + line)
            _copy_cell(helper, movers[i], row, movers[i])


@njit(nogil=True)
def _list_legal(board: Any, side: int, reach: int, movers: Any) -> Any:
    count, taken, own, lowest = np.uint32(0), board.facing[side], board.own, board.lowest
    for m in range(len(own)):
        movers[count] = m
        count += np.uint32(((own[m] & taken) == 0) & (lowest[m] <= reach))
    return movers[:count]


@njit(nogil=True, cache=True, error_model="numpy")
def sweep_values(
    board: Any, checkers: Any, steps: Any, leaves: Any, rows: Any, slot_of: Any, means: Any
) -> None:
    """Run `steps` of a schedule. Unless i is a helper, means[i, m] is the best leaf, averaged over rolls.

    `leaves[i, m]` is stop[m] against the side of step i. `board.step` is scaled by CELL, and `checkers` is a
    tuple of that length, so that the loop over them is unrolled.
    """
    movers = np.zeros(len(board.own) + _AHEAD, np.uint32)
    step, throws = board.step, rows.dtype.type(36)
    for i in range(len(steps)):
        side, slot, column, reach = steps[i]
        slot_of[side] = slot
        _fill_contact(board, side, reach, rows, slot_of, movers)
        row, stop, mean = rows[slot], leaves[i], means[i]
        legal = _list_legal(board, side, reach, movers)
        if column < 0:
            for m in legal:
                _cell(row, step, checkers, m, stop[m], HELPER)
            continue
        mean[:] = 0
        for m in legal:
            total = _sum_of_throws(_cell(row, step, checkers, m, stop[m], QUICK))
            if total == -np.inf:
                total = _sum_of_throws(_cell(row, step, checkers, m, stop[m], CAREFUL))
            mean[m] = total / throws


@njit(nogil=True, cache=True)
def place_columns(rows: Any, steps: Any, band: Any) -> None:
    """Turn the `rows` of a schedule's steps into their columns of `band`."""
    results = np.flatnonzero(steps[:, 2] >= 0).astype(np.uint32)
    columns = steps[:, 2][results].astype(np.uint32)
    for m in range(len(band)):
        target = band[m]
        for i in range(len(results)):
            _prefetch(band, (m + _ROWS_AHEAD) * len(target) + columns[i])
            target[columns[i]] = rows[results[i], m]
