"""Slabs: flat arrays that lie in memory, or in a file of this worker's if memory is short.

Kernels take a flat array and the starts of some runs in it. A slab in memory lends itself, and one in a file
lends a copy of just those runs. So no kernel knows whether its table is streamed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from hypergammon.errors import DamagedError, StoreError

Offsets = NDArray[np.int64]
Loan = tuple[NDArray[Any], Offsets]
"""A flat array, and where each of the runs that were asked for starts in it."""
Use = Literal["read", "write", "update"]

_LINE = 64


class Slab(Protocol):
    def lend(
        self, starts: Offsets, lengths: Offsets | int, use: Use = "read"
    ) -> AbstractContextManager[Loan]:
        """Some runs. Threads may borrow at once, if none writes what another uses."""

    def clear(self) -> None:
        """Make it all 0."""


class MemorySlab:
    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    def lend(
        self, starts: Offsets, lengths: Offsets | int, use: Use = "read"
    ) -> AbstractContextManager[Loan]:
        return nullcontext((self._values, starts))

    def clear(self) -> None:
        self._values.fill(0)


class FileSlab:
    """If it is `checked`, each run must be read just as it was written, and has a checksum."""

    def __init__(self, path: Path, dtype: DTypeLike, size: int, checked: bool) -> None:
        self._path, self._dtype, self._size = path, np.dtype(dtype), size
        self._checksums: dict[int, int] | None = {} if checked else None
        self.clear()

    def _damage(self, fault: str) -> DamagedError:
        return DamagedError(
            f"the working file {self._path} is {fault}. "
            "Run the same command again to go on from the last checkpoint."
        )

    @contextmanager
    def _opened(self, mode: str) -> Iterator[Any]:
        try:
            with self._path.open(mode) as file:
                yield file
        except FileNotFoundError:
            raise self._damage("missing") from None
        except OSError as error:
            raise StoreError(f"cannot use the working file {self._path}: {error.strerror}.") from error

    def clear(self) -> None:
        with self._opened("wb") as file:
            file.truncate(self._size * self._dtype.itemsize)

    @contextmanager
    def lend(self, starts: Offsets, lengths: Offsets | int, use: Use = "read") -> Iterator[Loan]:
        edges = np.concatenate([[0], np.cumsum(np.broadcast_to(lengths, starts.shape))])
        values = np.empty(edges[-1], self._dtype)
        places = (starts * self._dtype.itemsize).tolist()
        runs = list(zip(places, np.split(values, edges[1:-1]), strict=False))
        if use != "write":
            with self._opened("rb") as file:
                for place, run in runs:
                    file.seek(place)
                    whole = file.readinto(run) == run.nbytes
                    if not whole or (self._checksums and self._checksums[place] != _checksum(run)):
                        raise self._damage("damaged")
        yield values, edges[:-1]
        if use != "read":
            with self._opened("r+b") as file:
                for place, run in runs:
                    file.seek(place)
                    file.write(run)
                    if self._checksums is not None:
                        self._checksums[place] = _checksum(run)


def _checksum(run: NDArray[Any]) -> int:
    return xxhash.xxh3_64_intdigest(run.data)


class Workspace:
    """Memory that sweeps and passes use in turn, since fresh pages would cost a tenth of a sweep."""

    def __init__(self, size: int) -> None:
        self._memory = np.empty(size, np.uint8)
        self._used = 0

    def reset(self) -> None:
        """Take back all that has been given out."""
        self._used = 0

    def take(self, dtype: DTypeLike, size: int) -> NDArray[Any]:
        start = self._used + -(self._memory.ctypes.data + self._used) % _LINE
        self._used = start + size * np.dtype(dtype).itemsize
        assert self._used <= len(self._memory), "the layout has left too little room"
        return self._memory[start : self._used].view(dtype)
