"""A single file or folder that a user names, such as an export or a report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from hypergammon.errors import InputError, StoreError
from hypergammon.storage.files.backends import open_files
from hypergammon.storage.files.partial import final_name
from hypergammon.storage.files.protocol import Files, Kind


class Destination(NamedTuple):
    """A file's folder, and its key there."""

    files: Files
    key: str

    @classmethod
    def of(cls, location: str) -> Destination:
        files = open_files(location)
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

    def refusal(self, fault: str) -> StoreError:
        return StoreError(f"cannot export to {self.name}: {fault}. Move it, or choose another path.")

    def check_outside(self, store: Files) -> None:
        if PurePath(self.files.url, self.key).is_relative_to(store.url):
            raise StoreError(
                f"cannot export to {self.name}: that is in the store itself. Choose another path."
            )

    def remove_leftovers(self, endings: Sequence[str] = ()) -> None:
        """Remove what a killed write left, to this name or to this name with one of `endings`."""
        names = {self.key + ending for ending in ("", *endings)}
        for key in self.files.children():
            if final_name(key) in names:
                self.files.remove(key)
