"""Passes over tiles of a table. Sums run down each opponent's column, so no tiling changes their bits."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def compare(new: Any, old: Any, noise: float, totals: Any) -> None:
    """Fold a tile's changes into `totals`: by column the largest, the sum of squares, and how many count."""
    largest, squares, changing = totals[0], totals[1], totals[2]
    for row in range(new.shape[0]):
        for column in range(new.shape[1]):
            change = abs(np.float64(new[row, column]) - np.float64(old[row, column]))
            largest[column] = max(largest[column], change)
            squares[column] += change * change
            changing[column] += change > noise


@njit(nogil=True, cache=True)
def products(a: Any, b: Any, c: Any, totals: Any) -> None:
    """With d = c − b and e = d − (b − a), add d⋅e and e⋅e to `totals`, by column."""
    de, ee = totals[0], totals[1]
    for row in range(a.shape[0]):
        for column in range(a.shape[1]):
            middle = np.float64(b[row, column])
            d = np.float64(c[row, column]) - middle
            e = d - (middle - np.float64(a[row, column]))
            de[column] += d * e
            ee[column] += e * e


@njit(nogil=True, cache=True)
def extrapolate(b: Any, c: Any, step: float, result: Any) -> None:
    """result = c − step × (c − b)."""
    for row in range(b.shape[0]):
        for column in range(b.shape[1]):
            last = np.float64(c[row, column])
            result[row, column] = last - step * (last - np.float64(b[row, column]))


@njit(nogil=True, cache=True)
def pick_rows(tile: Any, top: int, left: int, sides: Any, rows: Any) -> None:
    """Copy into `rows` whatever the tile at (top, left) has of the rows of `sides`."""
    for i, side in enumerate(sides):
        if top <= side < top + len(tile):
            source, target = tile[side - top], rows[i, left:]
            for column in range(len(source)):
                target[column] = source[column]
