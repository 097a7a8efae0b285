"""The record of a solve, sweep by sweep. Its field names are keys in every store."""

import msgspec


class Sweep(msgspec.Struct, frozen=True):
    """What one sweep changed."""

    sweep: int
    residual: float
    """The largest absolute change."""
    rms: float
    """The root mean square change over the legal positions."""
    changing: int
    """How many positions moved by more than 1e-14."""
    opening_equity: float
    """The table's value for the winner of the opening roll. It is 0 for `visits`, which has none."""
    seconds: float
    extrapolated: bool = False
    """Whether the sweep started from an extrapolated table, which only algorithm 1 made."""
    passes: int = 0
    """How many passes followed the sweep."""
    plays_changed: int | None = None
    """How many of the plays that it listed differ from the list before. None unless it had both."""
    sweep_seconds: float = 0.0
    pass_seconds: float = 0.0
    exchange_seconds: float = 0.0
    """Turning the new table's columns into rows, and bringing those to the workers that read them."""
