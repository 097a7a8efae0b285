"""Generations between checkpoints, cut into tiles and kept in memory or in the store.

A task writes one band of a column, once, under a key that nothing else will ever use. So a task that is
retried, or that wakes long after it was given up, can only write the same bytes again or bytes that nobody
reads. A tile in the store ends with a checksum of its key and values, which every read checks.
"""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import xxhash
from numpy.typing import NDArray

from hypergammon.errors import DamagedError
from hypergammon.kernels.passes import pick_rows
from hypergammon.model.tables import Values
from hypergammon.storage.files import Bytes, open_files
from hypergammon.storage.zarr.manifest import SCRATCH

_CHECKSUM_BYTES = 8

_in_memory: dict[str, dict[int, Bytes]] = {}


class Tiled(Protocol):
    """A column of a table that can be read tile by tile."""

    @property
    def row_edges(self) -> tuple[int, ...]: ...
    @property
    def column_edges(self) -> tuple[int, ...]: ...
    def tile(self, row: int, column: int) -> Values: ...


def _checksum(key: str, data: Any) -> bytes:
    return xxhash.xxh3_64_digest(data, seed=xxhash.xxh3_64_intdigest(key.encode()))


@dataclass(frozen=True)
class TileStore:
    """Where bands are put: the store at `url`, or with no URL the memory that local threads share."""

    url: str | None
    row_edges: tuple[int, ...]

    def write(self, key: str, part: int, array: NDArray[Any]) -> None:
        data = array.reshape(-1).view(np.uint8)
        if self.url is None:
            _in_memory.setdefault(key, {})[part] = data
        else:
            open_files(self.url).write(f"{key}/{part}", data.data, _checksum(f"{key}/{part}", data))

    def read(self, key: str, part: int) -> Bytes:
        if self.url is None:
            return _in_memory[key][part]
        name = f"{key}/{part}"
        data = open_files(self.url).read(name)
        if data is None or _checksum(name, data[:-_CHECKSUM_BYTES]) != bytes(data[-_CHECKSUM_BYTES:]):
            raise DamagedError(
                f"the working file {name} in {self.url} is {'missing' if data is None else 'damaged'}. "
                "Run the same command again to go on from the last checkpoint."
            )
        return data[:-_CHECKSUM_BYTES]

    def put(self, key: str, band: Values) -> None:
        for row, (start, stop) in enumerate(itertools.pairwise(self.row_edges)):
            self.write(key, row, band[start:stop])

    def tile(self, key: str, row: int, width: int) -> Values:
        data, height = self.read(key, row), self.row_edges[row + 1] - self.row_edges[row]
        return data.view(f"<f{len(data) // (height * width)}").reshape(height, width)

    def drop(self, keys: Iterable[str]) -> None:
        for key in keys:
            if self.url is None:
                _in_memory.pop(key, None)
            else:
                open_files(self.url).delete(key)


@dataclass(frozen=True)
class Banded:
    """A column in a tile store: one key for each band of opponent sides."""

    tiles: TileStore
    column_edges: tuple[int, ...]
    keys: tuple[str, ...]

    @property
    def row_edges(self) -> tuple[int, ...]:
        return self.tiles.row_edges

    def tile(self, row: int, column: int) -> Values:
        start, stop = self.column_edges[column : column + 2]
        return self.tiles.tile(self.keys[column], row, stop - start)


class Scratch:
    """Hands out fresh keys in a tile store, and deletes the bands that are no longer wanted."""

    def __init__(self, tiles: TileStore, column_edges: tuple[int, ...]) -> None:
        self.tiles, self.column_edges = tiles, column_edges
        self._prefix = f"{SCRATCH}/{uuid.uuid4().hex[:12]}"
        self._serials = itertools.count()
        self._issued: set[str] = set()
        self._deleter = ThreadPoolExecutor(1)
        self._deleting: Future[None] | None = None

    def fresh(self, bands: Iterable[int] | None = None, others: Banded | None = None) -> Banded:
        """A column with new keys for `bands` (by default all), and the keys of `others` elsewhere."""
        keys = list(others.keys) if others else [""] * (len(self.column_edges) - 1)
        for band in range(len(keys)) if bands is None else bands:
            keys[band] = f"{self._prefix}-{next(self._serials)}"
            self._issued.add(keys[band])
        return Banded(self.tiles, self.column_edges, tuple(keys))

    def keep_only(self, columns: Iterable[Banded]) -> None:
        """Delete all other bands. Files go while the next tasks run."""
        unwanted = self._issued.difference(*(column.keys for column in columns))
        self._issued -= unwanted
        if self.tiles.url is None:
            self.tiles.drop(unwanted)
        else:
            self.wait()
            self._deleting = self._deleter.submit(self.tiles.drop, unwanted)

    def wait(self) -> None:
        deleting, self._deleting = self._deleting, None
        if deleting:
            deleting.result()


def _overlaps(edges: tuple[int, ...], wanted: range) -> Iterable[tuple[int, slice, slice]]:
    """Each tile that meets `wanted`: its number, and the overlap within it and within `wanted`."""
    for tile, (start, stop) in enumerate(itertools.pairwise(edges)):
        first, last = max(start, wanted.start), min(stop, wanted.stop)
        if first < last:
            yield tile, slice(first - start, last - start), slice(first - wanted.start, last - wanted.start)


def read_block(source: Tiled, rows: range, columns: range) -> NDArray[np.float64]:
    block = np.empty((len(rows), len(columns)))
    for row, tile_rows, block_rows in _overlaps(source.row_edges, rows):
        for column, tile_columns, block_columns in _overlaps(source.column_edges, columns):
            block[block_rows, block_columns] = source.tile(row, column)[tile_rows, tile_columns]
    return block


class RowReader:
    """Some whole rows of a column, read once and then picked from."""

    def __init__(self, source: Tiled, wanted: NDArray[np.bool_]) -> None:
        self._width = source.column_edges[-1]
        self._tiles = [
            (source.tile(row, column), top, left)
            for row, (top, bottom) in enumerate(itertools.pairwise(source.row_edges))
            if wanted[top:bottom].any()
            for column, left in enumerate(source.column_edges[:-1])
        ]

    def take(self, sides: NDArray[np.int32], dtype: type[np.floating[Any]]) -> Values:
        rows, sides = np.empty((len(sides), self._width), dtype), sides.copy()
        for tile, top, left in self._tiles:
            pick_rows(tile, top, left, sides, rows)
        return rows
