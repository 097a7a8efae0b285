"""Slabs in files of the worker's own."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hypergammon.errors import DamagedError, StoreError
from hypergammon_pipeline.shares.slabs import Loan, Offsets, Use

BLOCK_BYTES = 4096


class _File:
    def __init__(self, path: Path, dtype: DTypeLike, size: int) -> None:
        self._path, self._dtype = path, np.dtype(dtype)
        self._bytes = size * self._dtype.itemsize
        self.clear()

    def _damage(self, fault: str) -> DamagedError:
        return DamagedError(
            f"the working file {self._path} is {fault}. "
            "Run the same command again to go on from the last checkpoint."
        )

    @contextmanager
    def _opened(self, mode: str, flags: int = 0) -> Iterator[Any]:
        try:
            with open(self._path, mode, 0, opener=lambda path, usual: os.open(path, usual | flags)) as file:
                yield file
        except FileNotFoundError:
            raise self._damage("missing") from None
        except OSError as error:
            raise StoreError(f"cannot use the working file {self._path}: {error.strerror}.") from error

    def clear(self) -> None:
        with self._opened("wb") as file:
            file.truncate(self._bytes)

    def _move(self, spans: Sequence[list[int]], data: memoryview, writes: bool, flags: int = 0) -> None:
        """Each span is a place in the file, and the first and last place in `data`."""
        with self._opened("r+b" if writes else "rb", flags) as file:
            move = file.write if writes else file.readinto
            for place, first, end in spans:
                file.seek(place)
                while first < end:
                    if not (moved := move(data[first:end])):
                        raise self._damage("cut short")
                    first += moved


def _spans(places: Offsets, edges: Offsets) -> list[list[int]]:
    """The spans of some runs, with those that follow one another in the file joined."""
    lengths = np.diff(edges)
    firsts = np.flatnonzero(np.concatenate([[True], places[1:] != (places + lengths)[:-1]])[: len(places)])
    spans: list[list[int]] = np.stack(
        [places[firsts], edges[firsts], np.append(edges[firsts], edges[-1])[1:]], 1
    ).tolist()
    return spans


class FileSlab(_File):
    """If `checked` is given, it is lent in pieces of that length, and the sum of each one's bits is kept."""

    def __init__(self, path: Path, dtype: DTypeLike, size: int, checked: int | None) -> None:
        super().__init__(path, dtype, size)
        self._piece, self._sums = checked or 0, np.zeros(size // checked if checked else 0, np.uint64)

    def _pieces(self, starts: Offsets, length: int) -> Offsets:
        return (starts[:, None] // self._piece + np.arange(length // self._piece)).ravel()

    def _summed(self, values: NDArray[Any]) -> NDArray[np.uint64]:
        bits = values.view(f"u{values.itemsize}").reshape(-1, self._piece)
        sums: NDArray[np.uint64] = bits.sum(axis=1, dtype=np.uint64)
        return sums

    @contextmanager
    def lend(self, starts: Offsets, lengths: Offsets | int, use: Use = "read") -> Iterator[Loan]:
        edges = np.concatenate([[0], np.cumsum(np.broadcast_to(lengths, starts.shape))])
        values, size = np.empty(edges[-1], self._dtype), self._dtype.itemsize
        spans, data = _spans(starts * size, edges * size), values.view(np.uint8).data
        pieces = self._pieces(starts, int(lengths)) if self._piece else None
        if use != "write":
            self._move(spans, data, writes=False)
            if pieces is not None and not np.array_equal(self._summed(values), self._sums[pieces]):
                raise self._damage("damaged")
        yield values, edges[:-1]
        if use != "read":
            self._move(spans, data, writes=True)
            if pieces is not None:
                self._sums[pieces] = self._summed(values)


class HalfCachedSlab(_File):
    """A list of plays that is too large for the system's cache, where it would only push out itself.

    Each side has a long run for one stage, and then short ones for many. The long runs, which a disk reads
    quickly, go past the cache, and that leaves room there for the short ones. `sides` has, for each side,
    where it begins and where its short runs do. It moves whole blocks, so each side must begin one.
    """

    def __init__(self, path: Path, dtype: DTypeLike, size: int, sides: Offsets) -> None:
        super().__init__(path, dtype, size + BLOCK_BYTES)
        self._begins, self._short_from = (sides * self._dtype.itemsize // BLOCK_BYTES * BLOCK_BYTES).T.copy()
        self._past_cache = 0
        # Only Linux has this flag, and not every file system takes it.
        with suppress(StoreError), self._opened("rb", flag := getattr(os, "O_DIRECT", 0)):
            self._past_cache = flag

    @contextmanager
    def lend(self, starts: Offsets, lengths: Offsets | int, use: Use = "read") -> Iterator[Loan]:
        size = self._dtype.itemsize
        places, skipped = starts * size // BLOCK_BYTES * BLOCK_BYTES, starts * size % BLOCK_BYTES
        blocks = -(-(skipped + lengths * size) // BLOCK_BYTES) * (np.asarray(lengths) > 0)
        edges = np.concatenate([[0], np.cumsum(blocks * BLOCK_BYTES)])
        room = np.empty(edges[-1] + BLOCK_BYTES, np.uint8)
        room = room[-room.ctypes.data % BLOCK_BYTES :][: edges[-1]]
        sides = np.searchsorted(self._begins, places, "right") - 1
        long = np.clip(self._short_from[sides] - places, 0, np.diff(edges))
        long_spans = np.stack([places, edges[:-1], edges[:-1] + long], 1)[long > 0].tolist()
        short_spans = np.stack([places + long, edges[:-1] + long, edges[1:]], 1).tolist()

        def move(writes: bool) -> None:
            self._move(long_spans, room.data, writes, self._past_cache)
            self._move(short_spans, room.data, writes)

        move(writes=False)
        yield room.view(self._dtype), (edges[:-1] + skipped) // size
        if use != "read":
            move(writes=True)
