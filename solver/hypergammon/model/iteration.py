"""How a table is iterated: waves, precision, extrapolation, and when to stop.

The plain method is Jacobi's: each sweep computes a whole new table from the last, in float64. The
accelerated one reaches the same table in under half the sweeps:

- A sweep has a few waves of opponent sides, each a Jacobi step that reads the waves before it.
- Sweeps are float32 until the residual is down to 1e-5.
- After every tenth sweep from the 20th, with a, b, c the tables of sweeps n − 4, n − 2 and n, d = c − b and
  e = d − (b − a), the table becomes c − d (d⋅e)/(e⋅e). That removes the slowest error. It takes every
  second sweep because that error can change sign each sweep.

Every choice here depends only on the history so far, never on the tolerance or on how the work is split.
So a solve has one path, and a tighter tolerance only walks further along it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hypergammon.model import index
from hypergammon.model.history import Sweep
from hypergammon.model.tables import TableSpec

ALGORITHM = 1
"""Raise this with any change that alters the bits of a table."""

NOISE = 1e-14
"""A position counts as still changing if a sweep moves it by more."""

_WAVES = {1: 1, 2: 2, 3: 2, 4: 4, 5: 4}
SINGLE_PRECISION_UNTIL = 1e-5
_FIRST_EXTRAPOLATION, _PERIOD = 20, 10
_SLOW_RATE = 0.7
_LONGEST_STEP = 20.0


@dataclass(frozen=True)
class Method:
    checkers: int
    table: TableSpec
    accelerated: bool

    @property
    def wave_edges(self) -> list[int]:
        """Alternating columns already read each other's newest values, so waves would gain them nothing."""
        waves = _WAVES[self.checkers] if self.accelerated and not self.table.alternating else 1
        return [index.side_count(self.checkers) * wave // waves for wave in range(waves + 1)]

    def precision(self, history: Sequence[Sweep]) -> type[np.floating[Any]]:
        """The type of the sweep that follows `history`. Telling ties between plays takes float64."""
        coarse = all(sweep.residual > SINGLE_PRECISION_UNTIL for sweep in history)
        return np.float32 if coarse and self.accelerated and not self.table.follows else np.float64

    def residual(self, history: Sequence[Sweep]) -> float:
        """The tightest tolerance that the table meets after `history`."""
        rounds = self.table.round
        if len(history) < rounds:
            return math.inf
        residual = max(sweep.residual for sweep in history[-rounds:])
        if self.precision(history[:-rounds]) is np.float32:
            return max(residual, SINGLE_PRECISION_UNTIL)
        return residual

    def holds(self, history: Sequence[Sweep], held: int) -> bool:
        """Whether the latest table is the next extrapolation's a (with none held yet) or b."""
        sweep = len(history)
        if held == 0 and (sweep + 4) % _PERIOD == 0 and sweep + 4 >= _FIRST_EXTRAPOLATION:
            # A table that is about to reach the default tolerance would only store what it held.
            before, residual = history[-2].residual, history[-1].residual
            slow = residual > _SLOW_RATE * before
            return self.accelerated and residual > (10 if slow else 100) * NOISE
        return held == 1 and (sweep + 2) % _PERIOD == 0

    def extrapolates(self, history: Sequence[Sweep], held: int) -> bool:
        return held == 2 and len(history) % _PERIOD == 0


def extrapolation_step(de: Iterable[float], ee: Iterable[float]) -> float:
    """(d⋅e)/(e⋅e) from per-side sums. `fsum` is exact, so their order does not matter."""
    curvature = math.fsum(ee)
    return min(max(math.fsum(de) / curvature, -_LONGEST_STEP), 1.0) if curvature else 0.0


def sweeps_left(history: Sequence[Sweep], tolerance: float) -> float | None:
    """A guess from the last ten sweeps, or None while the residual is not yet falling."""
    if len(history) <= _PERIOD:
        return None
    before, now = history[-1 - _PERIOD].residual, history[-1].residual
    if now <= tolerance:
        return 0.0
    return _PERIOD * math.log(now / tolerance) / math.log(before / now) if before > now else None
