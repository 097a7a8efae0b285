"""Messages between the shares of a split table: arrays in the store, sent and fetched side by side.

Each exchange has a folder that nothing else will ever use, so a worker that wakes long after it was given up
can only write what nobody reads. A message ends with a checksum of its key and its values.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from hypergammon.errors import DamagedError
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.chunks import REQUESTS_AT_ONCE

_CHECKSUM_BYTES = 8


def _checksum(key: str, data: Any) -> bytes:
    return xxhash.xxh3_64_digest(data, seed=xxhash.xxh3_64_intdigest(key.encode()))


class Post:
    def __init__(self, url: str) -> None:
        self._files = open_files(url)
        self._requests = ThreadPoolExecutor(REQUESTS_AT_ONCE, "hypergammon-post")

    def close(self) -> None:
        self._requests.shutdown(cancel_futures=True)

    def side_by_side(self, request: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Even if one request fails, none is still at work once this returns."""
        futures = [self._requests.submit(request, item) for item in items]
        wait(futures)
        return [future.result() for future in futures]

    def send(self, key: str, values: NDArray[Any]) -> None:
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        self._files.write(key, data.data, _checksum(key, data))

    def fetch(self, key: str, dtype: DTypeLike) -> NDArray[Any]:
        data = self._files.read(key)
        if data is None or _checksum(key, data[:-_CHECKSUM_BYTES]) != bytes(data[-_CHECKSUM_BYTES:]):
            fault = "missing" if data is None else "damaged"
            raise DamagedError(
                f"the working file {key} in {self._files.name} is {fault}. "
                "Run the same command again to go on from the last checkpoint."
            )
        # One type for the kernels, which numba would otherwise compile again for memory that is read-only.
        return np.require(data[:-_CHECKSUM_BYTES].view(dtype), requirements=["ALIGNED", "WRITEABLE"])
