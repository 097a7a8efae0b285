"""What a table's solve asks of the store: the messages of `shares/`, and its chunks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from hypergammon.model import index
from hypergammon.model.stages import pass_order, stages
from hypergammon.storage.zarr.chunks import REQUESTS_AT_ONCE, chunks_across
from hypergammon_pipeline.planning.effort import Effort
from hypergammon_pipeline.planning.memory import column_bytes
from hypergammon_pipeline.planning.ownership import Ownership
from hypergammon_pipeline.planning.plan import TablePlan

_KEYS_A_PAGE = 1000
"""Of a listing, and of a deletion."""
_BOOKKEEPING = 12
"""Requests to begin a table and to publish it, or a checkpoint."""


@dataclass(frozen=True)
class Traffic:
    requests: float = 0
    bytes: float = 0
    round_trips: float = 0
    """The requests that wait for one another."""

    def __add__(self, other: Traffic) -> Traffic:
        return Traffic(
            self.requests + other.requests, self.bytes + other.bytes, self.round_trips + other.round_trips
        )

    def __mul__(self, times: float) -> Traffic:
        return Traffic(self.requests * times, self.bytes * times, self.round_trips * times)


def _side_by_side(requests: float, size: float, workers: int) -> Traffic:
    return Traffic(requests, size, math.ceil(requests / workers / REQUESTS_AT_ONCE))


def _deletion(messages: float) -> Traffic:
    return Traffic(2 * math.ceil(messages / _KEYS_A_PAGE))


def chunk_traffic(checkers: int, columns: float, workers: int = 1) -> Traffic:
    """To read whole columns, or to write them."""
    return _side_by_side(columns * chunks_across(checkers) ** 2, columns * column_bytes(checkers), workers)


def exchange_traffic(plan: TablePlan) -> Traffic:
    """`Values.send` and `Values.receive`, after one sweep."""
    checkers, shares = plan.method.checkers, plan.layout.shares
    if shares == 1:
        return Traffic()
    ownership, columns = Ownership(checkers, shares), len(plan.method.renewed_by(1))
    strips, on_bar = len(ownership.strips), len(ownership.bar_strips)
    # Each share sends its piece of a strip to the owner, or if it has sides on the bar to all the others.
    sent = (strips - on_bar) * (shares - 1) + on_bar * shares
    fetched = (strips - on_bar + on_bar * shares) * (shares - 1)
    piece = column_bytes(checkers) / strips / shares
    fetching = Traffic(fetched, fetched * piece, math.ceil(len(ownership.read(0)) / plan.layout.threads))
    return (_side_by_side(sent, sent * piece, shares) + fetching) * columns + _deletion(sent * columns)


def pass_traffic(plan: TablePlan) -> tuple[Traffic, Traffic]:
    """The stages of one pass, and the mixing that follows all but the last of a run."""
    checkers, shares, columns = plan.method.checkers, plan.layout.shares, len(plan.method.table.columns)
    if shares == 1:
        return Traffic(), Traffic()
    ownership, n = Ownership(checkers, shares), index.side_count(checkers)
    owners = pass_order(checkers).sides // ownership.width % shares
    total = Traffic()
    for stage in stages(checkers):
        senders, receivers = (
            np.bincount(owners[span.start : span.stop], minlength=shares)
            for span in (stage.opponents, stage.movers)
        )
        parcels = np.outer(senders, receivers) * (1 - np.eye(shares))
        count = int(np.count_nonzero(parcels))
        total += _side_by_side(count, 4 * columns * float(parcels.sum()), shares) * 2
    strips, rows = columns * len(ownership.bar_strips), 4 * columns * n * (n - index.first_on_bar(checkers))
    mixing = _side_by_side(strips, rows, shares) + _side_by_side(
        strips * (shares - 1), rows * (shares - 1), shares
    )
    return total + _deletion(total.requests / 2 + strips), mixing


def table_traffic(plan: TablePlan, effort: Effort, checkpoints: int) -> Traffic:
    checkers, table, shares = plan.method.checkers, plan.method.table, plan.layout.shares
    ownership, columns = Ownership(checkers, shares), len(table.columns)
    rows_read = sum(len(ownership.read(share)) for share in range(shares)) / len(ownership.strips)
    saving = chunk_traffic(checkers, columns, shares) + Traffic(_BOOKKEEPING + columns, 0, _BOOKKEEPING / 2)
    stages_of_a_pass, mixing = pass_traffic(plan)
    # Its sources are read for the guess, which is written and then read.
    guessing = chunk_traffic(checkers, len(table.sources) + 2 * columns) * bool(plan.guess_memory)
    total = (
        chunk_traffic(checkers, len(table.sources) * rows_read, shares)
        + (exchange_traffic(plan) + Traffic(requests=1)) * effort.sweeps
        + stages_of_a_pass * effort.passes
        + mixing * max(effort.passes - effort.sweeps + 1, 0)
        + saving * (checkpoints + 1)
        + chunk_traffic(checkers, columns)  # For the digest.
        + guessing
    )
    return replace(total, bytes=total.bytes / 2) if plan.is_packed and shares == 1 else total
