"""The stages of a pass, which solve roughly for the correction D that a sweep's residual r calls for:

    D(position) = r(position) + the mean over the 36 throws of E(position after the listed play)

E is how much a leaf changes when the values do by D. All three are float32, in pass order (see
`model/stages.py`). A stage makes columns of D, and the next one turns them into its own rows of E.
A play that hits reads a row of a side on the bar, as it was when the pass began.
"""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

# The cache would not notice a change in another file, so the kernel takes no constant from one.
_ROLLS, _MIXED = 21, 15
_BLOCK = 16
_AHEAD = 512
"""How many words of the list are asked for early."""
_I16, _I64, _F32 = ir.IntType(16), ir.IntType(64), ir.FloatType()


@intrinsic
def _prefetch_line(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        element = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        address, flag = builder.bitcast(element, ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"),
            [address, flag(0), flag(3), flag(1)],
        )

    return types.void(array, types.int64), emit


@njit(inline="always")
def _prefetch(array: Any, start: int, length: int) -> None:
    for at in range(start, start + length, 64 // array.itemsize):
        _prefetch_line(array, at)


@intrinsic
def _sum_of_throws(_: Any, plays: Any, at: Any, rows: Any, checkers: Any, code_bits: Any) -> Any:
    """The sum of E over the plays of the record `at`. rows[blots] is the address of that hit side's row."""
    count, high_bits = len(checkers), len(code_bits) - 16

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        record = builder.gep(context.make_array(plays)(context, builder, arguments[0]).data, [arguments[1]])
        addresses = context.make_array(rows)(context, builder, arguments[2]).data

        def code_of(roll: int) -> Any:
            code = builder.zext(builder.load(builder.gep(record, [_I64(roll)])), _I64)
            if high_bits <= 0:
                return code
            group, place = divmod(roll, 64 // high_bits)
            word = builder.bitcast(builder.gep(record, [_I64(_ROLLS + 4 * group)]), _I64.as_pointer())
            high = builder.lshr(builder.load(word, align=2, typ=_I64), _I64(place * high_bits))
            return builder.or_(code, builder.shl(builder.and_(high, _I64((1 << high_bits) - 1)), _I64(16)))

        def leaf(code: Any) -> Any:
            row = builder.load(builder.gep(addresses, [builder.and_(code, _I64((1 << count) - 1))]))
            mover = builder.lshr(code, _I64(count))
            return builder.load(builder.gep(builder.inttoptr(row, _F32.as_pointer()), [mover]))

        leaves = [leaf(code_of(roll)) for roll in range(_ROLLS)]
        chains = [reduce(builder.fadd, leaves[first:_MIXED:3]) for first in range(3)]
        mixed, doubles = reduce(builder.fadd, chains), reduce(builder.fadd, leaves[_MIXED:])
        return builder.fadd(builder.fadd(mixed, mixed), doubles)

    return types.float32(plays, types.int64, rows, checkers, code_bits), emit


@njit(nogil=True, cache=True, error_model="numpy")
def follow_plays(
    literals: Any,
    movers: Any,
    taken: Any,
    bar_rows_hit: Any,
    plays: Any,
    play_starts: Any,
    residuals: Any,
    residual_starts: Any,
    rows: Any,
    row_starts: Any,
    left: tuple[int, int],
    bar_rows: Any,
    corrections: Any,
    is_last: bool,
) -> None:
    """Make corrections[i, m]: D for the mover that holds the points movers[m], against opponent i.

    That opponent takes the points taken[i]. A play against it reads the places `left` of its own row of E,
    or if it hits some blots, the row bar_rows_hit[i, blots] of `bar_rows`.
    The last pass also puts D in the place of r.
    """
    checkers, code_bits, words = literals
    legal, addresses = np.empty(len(movers), np.uint32), np.empty(bar_rows_hit.shape[1], np.int64)
    for i in range(len(taken)):
        count, points = np.uint32(0), taken[i]
        for m in range(len(movers)):
            legal[count] = m
            count += np.uint32((movers[m] & points) == 0)
        addresses[0] = np.int64(rows.ctypes.data) + row_starts[i] * rows.itemsize
        for blots in range(1, len(addresses)):
            addresses[blots] = np.int64(bar_rows.ctypes.data) + bar_rows_hit[i, blots] * bar_rows.strides[0]
        correction, residual, at = corrections[i], residuals[residual_starts[i] :], play_starts[i]
        correction[:] = 0
        # The processor cannot foresee where the next opponent's runs are.
        following = min(i + 1, len(taken) - 1)
        _prefetch(plays, play_starts[following], _AHEAD)
        _prefetch(residuals, residual_starts[following], len(movers))
        _prefetch(rows, row_starts[following] + left[0], left[1] - left[0])
        for m in legal[:count]:
            total = _sum_of_throws(plays, at, addresses, checkers, code_bits)
            correction[m] = residual[m] + total * np.float32(1 / 36)
            at += len(words)
            _prefetch_line(plays, at + _AHEAD)
        for m in range(len(movers) if is_last else 0):
            residual[m] = correction[m]


@njit(nogil=True, cache=True)
def receive(corrections: Any, first: int, places: Any, scale: Any, rows: Any, starts: Any) -> None:
    """Element places[j] of row i becomes scale × corrections[j, first + i]."""
    for block in range(0, len(places), _BLOCK):
        source, at = corrections[block : block + _BLOCK], places[block : block + _BLOCK]
        for i in range(len(starts)):
            row, column = starts[i], np.uint64(first + i)
            for j in range(len(at)):
                rows[np.uint64(row + at[j])] = scale * source[j, column]


@njit(nogil=True, cache=True)
def receive_answered(
    corrections: Any,
    first: int,
    places: Any,
    sources: Any,
    scales: Any,
    answers: Any,
    answer_starts: Any,
    rows: Any,
    starts: Any,
) -> None:
    """The same where the opponent may double: each leaf's answer picks a column of D, and its scale."""
    for block in range(0, len(places), _BLOCK):
        at = places[block : block + _BLOCK]
        for i in range(len(starts)):
            row, given, column = starts[i], answer_starts[i], np.uint64(first + i)
            for j in range(len(at)):
                answer = answers[np.uint64(given + at[j])]
                correction = corrections[sources[answer], np.uint64(block + j), column]
                rows[np.uint64(row + at[j])] = scales[answer] * correction


@njit(nogil=True, cache=True)
def count_records(movers: Any, edges: Any, taken: Any, counts: Any) -> None:
    """counts[i, c] is how many of the `movers` before edges[c] are legal against taken[i]."""
    for i in range(len(taken)):
        total, points = 0, taken[i]
        counts[i, 0] = 0
        for c in range(len(edges) - 1):
            some = movers[edges[c] : edges[c + 1]]
            for m in range(len(some)):
                total += (some[m] & points) == 0
            counts[i, c + 1] = total
