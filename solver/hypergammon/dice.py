"""Games pickled by release 1.0 look for this name here."""

from hypergammon.rules.dice import Roll

__all__ = ["Roll"]
