"""Games pickled by release 1.0 look for this name here."""

from hypergammon.rules.moves import Move

__all__ = ["Move"]
