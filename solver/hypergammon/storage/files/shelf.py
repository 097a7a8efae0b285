"""Files too large to hold in memory, in a folder or under an `s3://` prefix."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Literal, Protocol

from hypergammon.errors import InputError, StoreError
from hypergammon.storage.files.folder import Folder, is_s3, open_files, sync_folder

Kind = Literal["file", "folder", "device"]

BLOCK_BYTES = 1 << 22


class Shelf(Protocol):
    """The folder that holds an export. Keys are relative to it, and a file appears only when whole."""

    def kind(self, key: str) -> Kind | None: ...

    def children(self, key: str) -> list[str]: ...

    def reading(self, key: str) -> AbstractContextManager[IO[bytes]]: ...

    def put(self, key: str, blocks: Iterable[bytes]) -> None:
        """Make a file of `blocks`, in order."""

    def writing(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """Make a file that is written out of order."""

    def replace_folder(self, key: str, staged: str) -> None: ...

    def remove(self, key: str) -> None:
        """Remove a file or folder, if there is one."""

    def check_writable(self) -> None: ...


def open_shelf(location: str) -> tuple[Shelf, str]:
    """The shelf that `location` is on, and its key there."""
    files = open_files(location)
    if is_s3(location):
        from hypergammon.storage.files.s3_shelf import S3Shelf

        parent, _, name = files.url.rpartition("/")
        if "/" not in files.url[len("s3://") :]:
            raise InputError(f"{location} is a whole bucket. Add a name, as in {files.url}/hyper3.parquet.")
        return S3Shelf(parent, location), name
    path = Path(os.path.normpath(files.url))
    return LocalShelf(path.parent, location), path.name


def aside(name: str) -> str:
    """A hidden name for `name` to have until it is complete."""
    return f".{name}.{uuid.uuid4().hex}.partial"


def remove_leftovers(shelf: Shelf, name: str) -> None:
    """Remove what a killed export to `name` left aside."""
    leftover = re.compile(rf"\.{re.escape(name)}(\.md|\.sha256)?\.[0-9a-f]{{32}}\.partial")
    for key in filter(leftover.fullmatch, shelf.children("")):
        shelf.remove(key)


class LocalShelf:
    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        self.folder = Folder(str(root))
        self.folder.name = name

    def kind(self, key: str) -> Kind | None:
        path = self.root / key
        with self.folder.reporting("read"):
            return (
                "file"
                if path.is_file()
                else "folder"
                if path.is_dir()
                else "device"
                if path.exists()
                else None
            )

    def children(self, key: str) -> list[str]:
        return self.folder.children(key)

    def reading(self, key: str) -> IO[bytes]:
        with self.folder.reporting("read"):
            return (self.root / key).open("rb")

    def put(self, key: str, blocks: Iterable[bytes]) -> None:
        with self.writing(key) as file:
            file.writelines(blocks)

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        path = self.root / key
        partial = path.with_name(aside(path.name))
        with self.folder.reporting("write to"):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            sync_folder(path.parent)

    def replace_folder(self, key: str, staged: str) -> None:
        old = aside(key)
        with self.folder.reporting("write to"):
            if self.kind(key):
                (self.root / key).rename(self.root / old)
            (self.root / staged).rename(self.root / key)
            sync_folder(self.root)
        self.remove(old)

    def remove(self, key: str) -> None:
        path = self.root / key
        with self.folder.reporting("delete from"):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def check_writable(self) -> None:
        with self.folder.reporting("write to"):
            existing = [folder for folder in (self.root, *self.root.parents) if folder.exists()]
            for folder in existing:
                if (folder / "zarr.json").exists():
                    raise StoreError(f"{self.folder.name} is inside the store {folder}. Choose another path.")
            tempfile.TemporaryFile(dir=existing[0] if existing else self.root).close()
