"""How many sweeps and passes a table is expected to take, going by solves that have been run."""

from __future__ import annotations

import math
from typing import NamedTuple

from hypergammon.model.iteration import JACOBI, Method

_JACOBI_SWEEPS_A_DIGIT = {1: 9.0, 2: 14.2, 3: 19.4, 4: 21.0, 5: 22.0}
_ORDERED_TO_14_DIGITS = {1: (8, 30), 2: (9, 42), 3: (11, 58), 4: (13, 76), 5: (14, 82)}
"""Sweeps and passes of the cubeless table. In both, the figures for five checkers are guesses."""
_VISITS_PASSES_A_RUN = 20

_SETTLING = 0.45
"""The share of those that goes on finding the right plays, whatever the tolerance."""
_ENDED_BY_DOUBLES = 0.6
"""Where every column lets the opponent double, games are short."""


class Effort(NamedTuple):
    sweeps: int
    passes: int


def expected_effort(method: Method, tolerance: float) -> Effort:
    table, digits = method.table, -math.log10(tolerance)
    length = _ENDED_BY_DOUBLES if all(column.double for column in table.columns) else 1.0
    if method.name == JACOBI:
        return Effort(math.ceil(_JACOBI_SWEEPS_A_DIGIT[method.checkers] * digits * length), 0)
    if table.forwards:
        return Effort(1 + math.ceil(digits / 7), math.ceil(digits / 7) * _VISITS_PASSES_A_RUN)
    sweeps, passes = _ORDERED_TO_14_DIGITS[method.checkers]
    share = _SETTLING + (1 - _SETTLING) * digits / 14
    return Effort(round(sweeps * share), round(passes * share * length))
