"""A share's part of the passes after a sweep. `kernels/passes.py` has the mathematics, and D and E."""

from __future__ import annotations

import math
import queue
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypergammon.kernels import mixing, passes, play_list
from hypergammon.kernels.hit_sides import hit_sides
from hypergammon.kernels.rows import correct
from hypergammon.model import index
from hypergammon.model.mixing import KEPT
from hypergammon.model.stages import Stage, pass_order, stages
from hypergammon.model.tables import Column, Term
from hypergammon.storage.zarr.chunks import Floats
from hypergammon_pipeline.planning.memory import PIECE_POSITIONS, Part, batch_size
from hypergammon_pipeline.shares.listing import Listing
from hypergammon_pipeline.shares.share import Share
from hypergammon_pipeline.shares.slabs import Loan, Offsets, Slab
from hypergammon_pipeline.shares.values import Values

Singles = NDArray[np.float32]

_FEWEST_POSITIONS = 20_000
"""A smaller piece would not be worth waking a thread for."""


class _Piece(NamedTuple):
    """Some of the opponents that a share has in a stage: one thread's work."""

    among: Offsets
    """Which of them."""
    run_at: Offsets
    taken: NDArray[np.uint32]
    bar_rows_hit: NDArray[np.int32]
    records_at: Offsets
    record_words: Offsets


class _Parcel(NamedTuple):
    """What one share's stage has made for this one's next."""

    corrections: Singles
    """[column, that stage's opponent, this one's]"""
    places: Offsets
    """Of that stage's opponents."""


def _within(places: Offsets, span: range) -> Offsets:
    return places[slice(*np.searchsorted(places, (span.start, span.stop)))]


class Passer:
    def __init__(self, share: Share) -> None:
        self._share, self._listing, self._order = share, share.role(Listing), pass_order(share.checkers)
        self._columns, self._literals = share.table.columns, play_list.literals(share.checkers)
        self._first_on_bar = index.first_on_bar(share.checkers)
        self._places = [
            np.sort(self._order.places[share.ownership.sides(each)]).astype(np.int64)
            for each in range(share.layout.shares)
        ]
        self._others = [each for each in range(share.layout.shares) if each != share.number]
        # One more stage, with no movers, takes in what the last one made.
        last = stages(share.checkers)[-1]
        self._stages = [*stages(share.checkers), Stage(range(0), last.movers, last.opponents)]
        self._pieces = [self._cut(stage, by_group=False) for stage in self._stages]
        self._is_streamed = Part.PLAYS in share.layout.streamed
        self._groups = [self._cut(stage, by_group=True) for stage in self._stages if self._is_streamed]
        self._slopes = [self._slope(column) for column in self._columns]
        on_bar, size = share.sides[share.sides >= self._first_on_bar], batch_size(share.checkers)
        self._bar_batches = [(at, on_bar[at : at + size]) for at in range(0, len(on_bar), size)]
        self._bar_count = len(on_bar)
        self._spare_rows = queue.SimpleQueue[int]()
        for thread in range(share.threads.count):
            self._spare_rows.put(share.n - self._first_on_bar + thread)
        self._slabs: dict[tuple[Part, int], Slab] = {}

    def _slope(self, column: Column) -> tuple[Offsets, Singles]:
        """For each answer to a double, the column of D that moves the leaf, and by how much."""
        names = self._share.table.names
        terms = [column.after, Term("", 0.0), *(column.double.takes if column.double else ())]
        sources = [names.index(term.column) if term.column in names else 0 for term in terms]
        return np.array(sources), np.array(
            [term.scale * (term.column in names) for term in terms], np.float32
        )

    def _cut(self, stage: Stage, by_group: bool) -> list[_Piece]:
        """Into neighbouring opponents, which receive a parcel at once, or into those streamed together."""
        share, listing = self._share, self._listing
        places = _within(listing.places, stage.opponents)
        sides, order = self._order.sides[places], np.arange(len(places))
        width = len(stage.left if Part.LEAVES in share.layout.streamed else stage.movers or stage.left)
        count = min(3 * share.threads.count - 2, len(places) * width // _FEWEST_POSITIONS)
        count = min(max(count, math.ceil(len(places) * width / PIECE_POSITIONS)), len(places))
        if by_group:
            order = np.argsort(listing.group[sides], kind="stable")
        classes = np.searchsorted(self._order.edges, (stage.movers.start, stage.movers.stop))
        pieces = []
        for among in np.array_split(order, count) if count else ():
            first, end = listing.records_at[sides[among]][:, classes].T
            hit = np.maximum(hit_sides(share.checkers)[sides[among]] - self._first_on_bar, 0)
            run_at, taken = listing.run_at[sides[among]], listing.taken[places[among]]
            pieces.append(_Piece(among, run_at, taken, hit, first.copy(), end - first))
        return pieces

    def _slab(self, part: Part, number: int, size: int) -> Slab:
        """One in memory is taken from the workspace anew, and one in a file is used again."""
        if (part, number) not in self._slabs or part not in self._share.layout.streamed:
            self._slabs[part, number] = self._share.slab(part, np.float32, size)
        return self._slabs[part, number]

    def begin(self) -> None:
        """Start from D = 0."""
        share, n, count = self._share, self._share.n, len(self._columns)
        share.workspace.reset()
        self._leaves = [self._slab(Part.LEAVES, i, n * len(share.sides)) for i in range(count)]
        self._kept = [self._slab(Part.MIXING, i, 2 * KEPT * n * self._bar_count) for i in range(count)]
        on_bar = n - self._first_on_bar + share.threads.count  # With a spare row for each thread.
        self._bar_rows = share.workspace.take(np.float32, count * on_bar * n).reshape(count, on_bar, n)
        largest = max(
            len(_within(self._listing.places, each.opponents)) * len(each.movers) for each in self._stages
        )
        self._made = [share.workspace.take(np.float32, count * largest) for _ in range(2)]
        clears: list[Callable[[], None]] = [
            *(slab.clear for slab in self._leaves),
            partial(self._bar_rows.fill, 0),
        ]
        share.threads.map(lambda clear: clear(), clears)

    def _made_by(self, number: int) -> Singles:
        """D as stage `number` makes it: [column, opponent, mover]."""
        stage = self._stages[number]
        shape = len(self._columns), len(_within(self._listing.places, stage.opponents)), len(stage.movers)
        return self._made[number % 2][: math.prod(shape)].reshape(shape)

    def _for_share(self, number: int, share: int) -> Singles:
        made, movers = self._made_by(number), self._stages[number].movers
        return (
            made.take(_within(self._places[share], movers) - movers.start, axis=2) if self._others else made
        )

    def _parcels(self, number: int, folder: str) -> list[_Parcel]:
        """What stage `number` has made for this share, here and elsewhere."""
        me, stage = self._share.number, self._stages[number]
        wanted = len(_within(self._places[me], stage.movers))

        def parcel(share: int) -> _Parcel:
            places = _within(self._places[share], stage.opponents)
            if share == me:
                return _Parcel(self._for_share(number, me), places)
            values = self._share.post.fetch(f"{folder}/{number}-{share}-{me}", np.float32)
            return _Parcel(values.reshape(-1, len(places), wanted), places)

        senders = [
            each for each in self._others if wanted and len(_within(self._places[each], stage.opponents))
        ]
        return [parcel(me), *self._share.post.side_by_side(parcel, senders)]

    def _receive(self, i: int, piece: _Piece, parcels: Sequence[_Parcel], left: range, leaves: Loan) -> None:
        (sources, scales), name = self._slopes[i], self._columns[i].name
        if name not in self._listing.answers:
            for corrections, places in parcels:
                passes.receive(corrections[sources[0]], piece.among[0], places, scales[0], *leaves)
            return
        with self._listing.answers[name].lend(piece.run_at + left.start, len(left)) as (answers, at):
            for corrections, places in parcels:
                given = sources, scales, answers, at - left.start
                passes.receive_answered(corrections, piece.among[0], places, *given, *leaves)

    def _run_piece(
        self, stage: Stage, parcels: Sequence[_Parcel], made: Singles, is_last: bool, piece: _Piece
    ) -> None:
        listing, left, movers = self._listing, stage.left, stage.movers
        opponents = listing.movers[movers.start : movers.stop], piece.taken, piece.bar_rows_hit
        for i, column in enumerate(self._columns):
            with self._leaves[i].lend(piece.run_at + left.start, len(left), "update") as (rows, at):
                leaves = rows, at - left.start
                self._receive(i, piece, parcels, left, leaves)
                if not movers:
                    continue
                with (
                    listing.plays[column.name].lend(piece.records_at, piece.record_words) as plays,
                    listing.residuals[column.name].lend(
                        piece.run_at + movers.start, len(movers), "update" if is_last else "read"
                    ) as residuals,
                ):
                    read = *plays, *residuals, *leaves, (left.start, left.stop), self._bar_rows[i]
                    spare, target = self._spare_rows.get(), made[i, piece.among[0] :][: len(piece.among)]
                    target = np.empty_like(made[i, : len(piece.among)]) if self._is_streamed else target
                    passes.follow_plays(self._literals, *opponents, *read, spare, target, is_last)
                    self._spare_rows.put(spare)
                    if self._is_streamed:
                        made[i, piece.among] = target

    def run_stage(self, number: int, is_last: bool, folder: str) -> None:
        """`folder` is for this pass's messages."""
        stage, made, me = self._stages[number], self._made_by(number), self._share.number
        parcels = self._parcels(number - 1, folder) if number else []
        threads, pieces = self._share.threads, self._pieces[number]
        if self._is_streamed:  # Receive first, and then follow the plays in the order of their file.
            threads.map(
                partial(self._run_piece, stage._replace(movers=range(0)), parcels, made, False), pieces
            )
            parcels, pieces = [], self._groups[number] if stage.movers else []
        threads.map(partial(self._run_piece, stage, parcels, made, is_last), pieces)

        def send(share: int) -> None:
            if (parcel := self._for_share(number, share)).size:
                self._share.post.send(f"{folder}/{number}-{me}-{share}", parcel)

        self._share.post.side_by_side(send, self._others)

    def _bar_work(self) -> list[tuple[int, int, index.Ranks]]:
        return [(i, at, sides) for i in range(len(self._columns)) for at, sides in self._bar_batches]

    def record(self, slot: int, filled: int, scale: float, folder: str) -> Floats:
        """End a pass, and keep its rows of sides on the bar. Gives the `totals` of `mixing.record`."""
        self.run_stage(len(self._stages) - 1, False, folder)
        n, length = self._share.n, 2 * KEPT * self._share.n

        def record(work: tuple[int, int, index.Ranks]) -> Floats:
            i, at, sides = work
            totals = np.empty((len(sides), filled + 1))
            with (
                self._leaves[i].lend(self._listing.run_at[sides], n) as rows,
                self._kept[i].lend(np.array([at * length]), len(sides) * length, "update") as (
                    kept,
                    (start,),
                ),
            ):
                history = kept[start : start + len(sides) * length].reshape(-1, 2, KEPT, n)
                mixing.record(
                    *rows,
                    self._bar_rows[i],
                    sides - self._first_on_bar,
                    np.float32(scale),
                    slot,
                    history,
                    totals,
                )
            return totals

        return np.concatenate([np.empty((0, filled + 1)), *self._share.threads.map(record, self._bar_work())])

    def mix(self, weights: Sequence[float], folder: str) -> None:
        """Mix the kept rows of sides on the bar, and post them for the other shares."""
        share, n, length = self._share, self._share.n, 2 * KEPT * self._share.n

        def mix(work: tuple[int, int, index.Ranks]) -> None:
            i, at, sides = work
            with (
                self._leaves[i].lend(self._listing.run_at[sides], n, "write") as rows,
                self._kept[i].lend(np.array([at * length]), len(sides) * length) as (kept, (start,)),
            ):
                history = kept[start : start + len(sides) * length].reshape(-1, 2, KEPT, n)
                mixing.mix(
                    history,
                    np.array(weights, np.float32),
                    *rows,
                    self._bar_rows[i],
                    sides - self._first_on_bar,
                )

        share.threads.map(mix, self._bar_work())
        if self._others:
            share.post.side_by_side(lambda each: share.post.send(*each), self._bar_messages(folder, True))

    def _bar_messages(self, folder: str, mine: bool) -> list[tuple[str, Singles]]:
        ownership, messages = self._share.ownership, []
        for strip in ownership.bar_strips:
            if (ownership.owner(strip) == self._share.number) == mine:
                first, end = (
                    max(each * ownership.width - self._first_on_bar, 0) for each in (strip, strip + 1)
                )
                messages += [
                    (f"{folder}/bar-{i}-{strip}", rows[first:end]) for i, rows in enumerate(self._bar_rows)
                ]
        return messages

    def fetch_bar_rows(self, folder: str) -> None:
        def fetch(message: tuple[str, Singles]) -> None:
            key, rows = message
            rows[:] = self._share.post.fetch(key, np.float32).reshape(rows.shape)

        self._share.post.side_by_side(fetch, self._bar_messages(folder, False))

    def correct(self) -> None:
        """Add to the columns what stands in the place of the residuals: D after a pass, and otherwise r."""
        share, values, size = self._share, self._share.role(Values), batch_size(self._share.checkers)

        def add(column: Column, first: int) -> None:
            sides, bounds = share.sides[first : first + size], (min(column.payoffs), max(column.payoffs))
            with (
                values.columns[column.name].lend(values.column_at[sides], share.n, "update") as columns,
                self._listing.residuals[column.name].lend(
                    self._listing.run_at[sides], share.n
                ) as corrections,
            ):
                correct(*columns, *corrections, self._order.places, *bounds)

        for column in self._columns:
            share.threads.map(partial(add, column), range(0, len(share.sides), size))
