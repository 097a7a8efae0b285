"""Named files in a folder or under an `s3://` prefix. Every write appears whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hypergammon.errors import InputError, StoreError

Bytes = NDArray[np.uint8]
Location = str | os.PathLike[str]


class Files(Protocol):
    url: str
    """What any process on any host would open: an absolute path or an `s3://` URL."""
    name: str
    """The location as the user gave it, for messages."""

    def read(self, key: str) -> Bytes | None:
        """The file's bytes, or None if there is no such file."""

    def write(self, key: str, *parts: Any, durable: bool = False) -> None:
        """Join the buffers `parts` into a file. A durable one survives a power cut."""

    def delete(self, prefix: str) -> None:
        """Remove everything under the folder `prefix`, if there is anything."""

    def children(self, prefix: str = "") -> list[str]:
        """The names directly under the folder `prefix`."""


def is_s3(location: Location) -> bool:
    return os.fspath(location).lower().startswith("s3://")


def open_files(location: Location) -> Files:
    text = os.fspath(location)
    if is_s3(text):
        return _bucket(text.rstrip("/"), tuple(each for each in os.environ.items() if each[0][:4] == "AWS_"))
    if "://" in text:
        raise InputError(f"{text.split('://')[0]}:// is not supported: give a path or an s3:// URL.")
    if not text.strip():
        raise InputError("the path is empty.")
    return Folder(text)


@lru_cache(maxsize=8)
def _bucket(url: str, settings: object) -> Files:
    """One client, with its open connections, for each URL and set of `AWS_*` settings."""
    from hypergammon.storage.files.bucket import Bucket

    return Bucket(url)


def sync_folder(folder: Path) -> None:
    """Make the names in `folder` durable, where the system can: Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Folder:
    def __init__(self, path: str) -> None:
        self.name = path
        self.root = Path(path).expanduser().absolute()
        self.url = str(self.root)

    @contextmanager
    def reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot {action} {self.name}: {error.strerror or error}.") from error

    def read(self, key: str) -> Bytes | None:
        with self.reporting("read"), suppress(FileNotFoundError, NotADirectoryError):
            return np.fromfile(self.root / key, np.uint8)
        return None

    def write(self, key: str, *parts: Any, durable: bool = False) -> None:
        path = self.root / key
        aside = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
        with self.reporting("write to"):
            new_folders = [folder for folder in path.parents[: key.count("/") + 1] if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with aside.open("wb") as file:
                    file.writelines(parts)
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                aside.replace(path)
            finally:
                aside.unlink(missing_ok=True)
            if durable:
                for each in (path, *new_folders):
                    sync_folder(each.parent)

    def delete(self, prefix: str) -> None:
        # A late task may still be writing here; whatever it leaves goes with the next tidying.
        shutil.rmtree(self.root / prefix, ignore_errors=True)

    def children(self, prefix: str = "") -> list[str]:
        with self.reporting("read"), suppress(FileNotFoundError):
            return sorted(path.name for path in (self.root / prefix).iterdir())
        return []
