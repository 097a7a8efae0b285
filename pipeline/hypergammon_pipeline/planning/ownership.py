"""Which share of a split table has which sides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hypergammon.model import index
from hypergammon.storage.zarr.chunks import CHUNK_SIDES, chunks_across


@dataclass(frozen=True)
class Ownership:
    """Sides go by strips, each as wide as a chunk of the store, so that a share saves whole chunks.

    Strips are dealt round. That gives every share sides of all pip counts, and so work in every stage.
    """

    checkers: int
    shares: int

    @property
    def width(self) -> int:
        return CHUNK_SIDES[self.checkers]

    @property
    def strips(self) -> range:
        return range(chunks_across(self.checkers))

    @property
    def bar_strips(self) -> range:
        """Those with sides on the bar, whose rows every share reads after a hit."""
        return self.strips[index.first_on_bar(self.checkers) // self.width :]

    def owner(self, strip: int) -> int:
        return strip % self.shares

    def owned(self, share: int) -> range:
        return self.strips[share :: self.shares]

    def read(self, share: int) -> list[int]:
        """The strips whose rows `share` reads."""
        return sorted({*self.owned(share), *self.bar_strips})

    def sides_of(self, strip: int) -> index.Ranks:
        return np.arange(strip * self.width, (strip + 1) * self.width)

    def sides(self, share: int) -> index.Ranks:
        return np.concatenate([self.sides_of(strip) for strip in self.owned(share)])
