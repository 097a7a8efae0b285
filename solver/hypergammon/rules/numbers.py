"""Numbers as callers pass them.

A NumPy integer wraps round and cannot be written as JSON, and a row of pandas turns integers into floats.
So every public class and function makes a plain `int` of each whole number as it comes in.
"""

from __future__ import annotations

from typing import Any

from hypergammon.errors import InputError


def whole(value: Any, what: str) -> int:
    """`value` as a plain `int`. 24.0 is 24, and 24.5, NaN and "24" are refused as `what`."""
    if type(value) is int:
        return value
    try:
        if (number := int(value)) == value:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be a whole number, not {value!r:.40}.")


def whole_pair(pair: Any, what: str) -> tuple[int, int]:
    """One number for each player."""
    try:
        first, second = pair
    except (TypeError, ValueError):
        raise InputError(f"{what} must be two numbers, one for each player, not {pair!r:.40}.") from None
    return whole(first, what), whole(second, what)


def set_fields(frozen: object, **fields: object) -> None:
    """Put converted values in a frozen dataclass, from its `__post_init__`."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)
