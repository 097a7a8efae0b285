"""The vector work of Anderson's mixing (see `model/mixing.py`) for the whole numbers of `lanes.py`.

Each lane is mixed by itself. So rows come as [piece, element], and an element has its own sums and weights.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def record(new: Any, old: Any, slot: int, results: Any, changes: Any, products: Any, largest: Any) -> None:
    """Keep `new` in results[slot], and its change from `old` in changes[slot].

    That change raises `largest`, and its products with the first few slots' are added to `products`.
    """
    for piece in range(len(new)):
        given, before, result, change = new[piece], old[piece], results[slot, piece], changes[slot, piece]
        for i in range(len(given)):
            result[i] = given[i]
            change[i] = np.float64(given[i]) - np.float64(before[i])
        for i in range(len(given)):
            largest[i] = max(largest[i], abs(change[i]))
        for other in range(len(products)):
            total, earlier = products[other], changes[other, piece]
            for i in range(len(given)):
                total[i] += change[i] * earlier[i]


@njit(nogil=True, cache=True)
def mix(results: Any, weights: Any, limit: float, row: Any) -> None:
    """`row` becomes the weighted sum of the first few `results`, to within ± `limit`."""
    total = np.empty(row.shape[1])
    for piece in range(len(row)):
        total[:] = 0
        for slot in range(len(weights)):
            weight, result = weights[slot], results[slot, piece]
            for i in range(len(total)):
                total[i] += weight[i] * result[i]
        mixed = row[piece]
        for i in range(len(total)):
            mixed[i] = np.int32(np.rint(min(max(total[i], -limit), limit)))
