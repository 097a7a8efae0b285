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
    """The table's value for the winner of the opening roll."""
    seconds: float
    extrapolated: bool = False
    """Whether the sweep started from an extrapolated table."""
