"""Overlapping the making of data with its use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """The same items, each made on another thread while the one before is used. None may not be one."""
    source = iter(items)

    def fetched() -> Iterator[T]:
        coming = thread.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, source, None)
            yield item

    with ThreadPoolExecutor(1) as thread:
        yield fetched()
