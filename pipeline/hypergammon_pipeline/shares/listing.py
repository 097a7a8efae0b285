"""What a sweep leaves for the passes: its residuals, the best plays, and the answers to doubles."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels.passes import count_records
from hypergammon.kernels.play_list import record_words
from hypergammon.model import index
from hypergammon.model.stages import pass_order
from hypergammon_pipeline.planning.memory import Part
from hypergammon_pipeline.shares.batches import batches, groups
from hypergammon_pipeline.shares.file_slabs import Runs
from hypergammon_pipeline.shares.share import Share
from hypergammon_pipeline.shares.slabs import Offsets
from hypergammon_pipeline.shares.values import run_starts

_MOVER_OFF, _OPPONENT_OFF = 1 << 30, 1 << 31


def _points(checkers: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """`index.point_masks` in pass order, with two more bits by which finished games clash too."""
    movers, taken = (each[pass_order(checkers).sides] for each in index.point_masks(checkers))
    movers |= _OPPONENT_OFF
    taken |= _MOVER_OFF
    movers[0] |= _MOVER_OFF
    taken[0] |= _OPPONENT_OFF
    return movers, taken


def _runs(counts: Offsets, own_class: Offsets, group: Offsets) -> Runs:
    """What stages read of a side's records: those up to its own class at once, and then class by class."""
    classes, lengths = np.arange(counts.shape[1] - 1), np.diff(counts)
    lengths[classes <= own_class[:, None]] = 0
    lengths[:, 0] = counts[np.arange(len(counts)), own_class + 1]
    sides, stages = np.nonzero(lengths)
    return Runs(lengths[sides, stages], group[sides], stages)


class Listing:
    """Each slab has a run for each owned opponent side, and they and their movers are in pass order."""

    def __init__(self, share: Share) -> None:
        order, n, table = pass_order(share.checkers), share.n, share.table
        self.places = np.sort(order.places[share.sides]).astype(np.int64)
        """Of the owned sides."""
        sides = order.sides[self.places].astype(np.int64)
        self.run_at = run_starts(n, sides)
        self.movers, self.taken = _points(share.checkers)

        counts = np.empty((len(sides), len(order.edges)), np.int64)
        count_records(self.movers, order.edges, self.taken[self.places], counts)
        counts *= record_words(share.checkers)
        totals = counts[:, -1]
        self.records_at = np.zeros((n, len(order.edges)), np.int64)
        """[side, class]: the word at which the records of that class of movers begin."""
        self.records_at[sides] = counts + (np.cumsum(totals) - totals)[:, None]

        self.group = np.zeros(n, np.int64)
        """[side]: which sides its plays are streamed with."""
        for number, group in enumerate(
            each for band in batches(share) for each in groups(share.checkers, band)
        ):
            self.group[group] = number
        own_class = np.searchsorted(order.edges, self.places, "right") - 1
        words, runs = int(totals.sum()), _runs(counts, own_class, self.group[sides])
        self.residuals = {
            name: share.slab(Part.RESIDUALS, np.float32, n * len(sides)) for name in table.names
        }
        self.answers = {
            column.name: share.slab(Part.ANSWERS, np.uint8, n * len(sides))
            for column in table.columns
            if column.double
        }
        if table.follows:
            self.plays = dict.fromkeys(table.names, share.slab(Part.PLAYS, np.uint16, words, runs))
        else:
            self.plays = {name: share.slab(Part.PLAYS, np.uint16, words, runs) for name in table.names}
