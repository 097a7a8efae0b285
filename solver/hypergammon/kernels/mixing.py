"""The vector work of Anderson's mixing (see `model/mixing.py`), on rows of float32."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def subtract(new: Any, old: Any, scale: Any, result: Any, change: Any) -> float:
    """Keep a row of a pass's `result`, and its scaled `change`. Gives the largest size of that."""
    largest = np.int32(0)
    for m in range(len(new)):
        result[m] = new[m]
        change[m] = (new[m] - old[m]) * scale
        largest = max(largest, np.float32(abs(change[m])).view(np.int32))  # These bits sort as the size does.
    return np.float64(np.int32(largest).view(np.float32))


@njit(nogil=True, cache=True)
def dot(a: Any, b: Any, products: Any) -> float:
    """a⋅b, folded in halves: that uses vectors, and adds in the same order on every processor."""
    count = len(a)
    for m in range(count):
        products[m] = a[m] * b[m]
    while count > 1:
        half = count // 2
        count -= half
        upper = products[count:]
        for m in range(half):
            products[m] += upper[m]
    return np.float64(products[0])


@njit(nogil=True, cache=True)
def record(
    rows: Any, starts: Any, bar_rows: Any, numbers: Any, scale: Any, slot: int, history: Any, totals: Any
) -> None:
    """Keep row i, and its change from bar_rows[numbers[i]], in history[i, result | change, slot].

    totals[i] is the products of that change with those in the first few slots, and then its largest size.
    """
    n = bar_rows.shape[1]
    products = np.empty(n, np.float32)
    for i, start in enumerate(starts):
        results, changes = history[i, 0], history[i, 1]
        totals[i, -1] = subtract(
            rows[start : start + n], bar_rows[numbers[i]], scale, results[slot], changes[slot]
        )
        for other in range(totals.shape[1] - 1):
            totals[i, other] = dot(changes[slot], changes[other], products)


@njit(nogil=True, cache=True)
def mix(history: Any, weights: Any, rows: Any, starts: Any, bar_rows: Any, numbers: Any) -> None:
    """Row i, and bar_rows[numbers[i]], become the weighted sum of the results in history[i]."""
    n = bar_rows.shape[1]
    for i, start in enumerate(starts):
        row, copy = rows[start : start + n], bar_rows[numbers[i]]
        row[:] = 0
        for slot, weight in enumerate(weights):
            result = history[i, 0, slot]
            for m in range(n):
                row[m] += weight * result[m]
        for m in range(n):
            copy[m] = row[m]
