"""Games pickled by release 1.0 look for this name here."""

from hypergammon.rules.position import Position

__all__ = ["Position"]
