"""Files in a folder of this machine."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from hypergammon.errors import StoreError
from hypergammon.storage.files.partial import partial_name
from hypergammon.storage.files.protocol import Bytes, Kind, already_locked


def _sync_folder(folder: Path) -> None:
    """Make the names in `folder` durable, where the system can: Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class FolderLock(NamedTuple):
    """A lock of the operating system. It dies with its process, and cannot be lost before."""

    unlock: Callable[[], None]

    def confirm(self) -> None:
        pass

    def release(self) -> None:
        self.unlock()


class Folder:
    """`Files` at a path."""

    client_memory = 0

    def __init__(self, path: str, name: str | None = None) -> None:
        self.name = name or path
        self.root = Path(path).expanduser().absolute()
        self.url = str(self.root)

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot {action} {self.name}: {error.strerror or error}.") from error

    def kind(self, key: str) -> Kind | None:
        path = self.root / key
        with self._reporting("read"):
            if not path.exists():
                return None
            return "file" if path.is_file() else "folder" if path.is_dir() else "device"

    def children(self, prefix: str = "") -> list[str]:
        with self._reporting("read"), suppress(FileNotFoundError):
            return sorted(path.name for path in (self.root / prefix).iterdir())
        return []

    def read(self, key: str) -> Bytes | None:
        with self._reporting("read"), suppress(FileNotFoundError, NotADirectoryError):
            return np.fromfile(self.root / key, np.uint8)
        return None

    def reading(self, key: str) -> IO[bytes]:
        with self._reporting("read"):
            return (self.root / key).open("rb")

    def split(self) -> tuple[Folder, str]:
        path = Path(os.path.normpath(self.root))
        return Folder(str(path.parent), self.name), path.name

    @contextmanager
    def writing(self, key: str, durable: bool = True) -> Iterator[IO[bytes]]:
        """Every write comes here: it goes to a hidden name, and is renamed once it is whole."""
        path = self.root / key
        partial = path.with_name(partial_name(path.name))
        with self._reporting("write to"):
            new_folders = [folder for folder in path.parents[: key.count("/") + 1] if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    yield file
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            if durable:
                for each in (path, *new_folders):
                    _sync_folder(each.parent)

    def write(self, key: str, *parts: Any, durable: bool = False) -> None:
        with self.writing(key, durable) as file:
            file.writelines(parts)

    def put(self, key: str, blocks: Iterable[bytes]) -> None:
        with self.writing(key) as file:
            file.writelines(blocks)

    def replace_folder(self, key: str, staged: str) -> None:
        old = partial_name(key)
        with self._reporting("write to"):
            if self.kind(key):
                (self.root / key).rename(self.root / old)
            (self.root / staged).rename(self.root / key)
            _sync_folder(self.root)
        self.remove(old)

    def delete(self, prefix: str) -> None:
        # Whatever a late task leaves goes with the next tidying.
        shutil.rmtree(self.root / prefix, ignore_errors=True)

    def remove(self, key: str) -> None:
        path = self.root / key
        with self._reporting("delete from"):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def lock(self) -> FolderLock:
        import filelock  # Late, so that a look-up starts sooner.

        lock = filelock.FileLock(self.root / ".lock", blocking=False, thread_local=False)
        with self._reporting("write to"):
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise already_locked(self.name) from None
        return FolderLock(lock.release)

    def check_writable(self) -> None:
        with self._reporting("write to"):
            existing = [folder for folder in (self.root, *self.root.parents) if folder.exists()]
            for folder in existing:
                if (folder / "zarr.json").exists():
                    raise StoreError(f"{self.name} is inside the store {folder}. Choose another path.")
            tempfile.TemporaryFile(dir=existing[0] if existing else self.root).close()

    def free_bytes(self, reusable: str) -> int | None:
        with self._reporting("write to"):
            free = shutil.disk_usage(self.local_folder()).free
        try:
            return free + sum(path.stat().st_size for path in (self.root / reusable).rglob("*"))
        except OSError:  # Another solve is at work there, and the lock will say so.
            return None

    def local_folder(self) -> Path:
        """This folder, or the one that it would be made under."""
        return next(folder for folder in (self.root, *self.root.parents) if folder.is_dir())
