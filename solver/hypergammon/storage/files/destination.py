"""A single file or folder that a user names, such as an export or a report."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import NamedTuple

from hypergammon.errors import InputError, StoreError
from hypergammon.storage.files.backends import open_files
from hypergammon.storage.files.partial import final_name
from hypergammon.storage.files.protocol import Files, Kind, Lock, LockedError

TURN_SECONDS = 10.0
"""How long an export waits for another to the same name."""


class Destination(NamedTuple):
    """A file's folder, and its key there."""

    files: Files
    key: str

    @classmethod
    def of(cls, location: str) -> Destination:
        files = open_files(location)
        if files.read_only:
            files.check_writable()
        if (halves := files.split()) is None:
            raise InputError(f"{location} is a whole bucket. Add a name, as in {files.url}/hyper3.parquet.")
        return cls(*halves)

    @property
    def name(self) -> str:
        """The location as the user gave it."""
        return self.files.name

    def at(self, key: str) -> Destination:
        """Another key in the same folder."""
        return Destination(self.files, key)

    def kind(self) -> Kind | None:
        return self.files.kind(self.key)

    def first_bytes(self, count: int) -> bytes:
        with self.files.reading(self.key) as file:
            return file.read(count)

    def write(self, data: bytes) -> None:
        self.files.put(self.key, [data])

    def claim(self) -> bool:
        return self.files.claim(self.key)

    def refusal(self, fault: str) -> StoreError:
        return StoreError(f"cannot write to {self.name}: {fault}. Move it, or choose another path.")

    def check_replaceable(self, what: str, is_one: Callable[[Destination], object]) -> None:
        """Raise unless a file can be written here, over nothing but an empty file or an earlier `what`."""
        if (kind := self.kind()) not in ("file", None):
            raise self.refusal(f"it is a {kind}")
        if kind and self.first_bytes(1) and not is_one(self):
            raise self.refusal(f"a file is already there, and is not {what}")
        self.files.check_writable()

    def check_outside(self, store: Files) -> None:
        if PurePath(self.files.url, self.key).is_relative_to(store.url):
            raise StoreError(
                f"cannot export to {self.name}: that is in the store itself. Choose another path."
            )

    def _lock(self) -> Lock:
        deadline = time.monotonic() + TURN_SECONDS
        while time.monotonic() < deadline:
            with suppress(LockedError):
                return self.files.lock(self.key)
            time.sleep(0.1)
        return self.files.lock(self.key)

    @contextmanager
    def reserved(self, endings: Sequence[str] = ()) -> Iterator[Lock]:
        """Keep other exports away from this name, and from this name with one of `endings`.

        Any partial file of those names is then a killed export's, and is removed.
        """
        lock = self._lock()
        try:
            names = {self.key + ending for ending in ("", *endings)}
            for key in self.files.children():
                if final_name(key) in names:
                    self.files.remove(key)
            yield lock
        finally:
            lock.release()
