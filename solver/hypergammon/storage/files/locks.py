"""One solve at a time on a store."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

import filelock

from hypergammon.errors import StoreError
from hypergammon.storage.files.folder import Files, Folder

if TYPE_CHECKING:
    from hypergammon.storage.files.bucket import Bucket

log = logging.getLogger("hypergammon")

HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 15.0


class Lock(Protocol):
    def confirm(self) -> None:
        """Raise unless the store is still this run's."""

    def release(self) -> None: ...


def _taken(files: Files) -> StoreError:
    return StoreError(f"another solve is running on {files.name}. Wait for it, or choose another --store.")


class FolderLock:
    """A lock of the operating system, which dies with its process."""

    def __init__(self, folder: Folder) -> None:
        self._lock = filelock.FileLock(folder.root / ".lock", blocking=False, thread_local=False)
        with folder.reporting("write to"):
            folder.root.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise _taken(folder) from None

    def confirm(self) -> None:
        pass

    def release(self) -> None:
        self._lock.release()


class Lease:
    """An object that its holder keeps rewriting. Others watch it change, so no clocks need agree."""

    _KEY = ".lease"

    def __init__(self, bucket: Bucket) -> None:
        self._bucket, self._holder, self._beats = bucket, uuid.uuid4().hex, 0
        self._renewing, self._released = threading.Lock(), threading.Event()
        seen = self._look()
        if seen:
            log.info("%s is leased; watching for %.0f s whether its holder lives", bucket.name, LEASE_SECONDS)
        deadline = time.monotonic() + LEASE_SECONDS
        while seen and time.monotonic() < deadline:
            time.sleep(0.5)
            seen, before = self._look(), seen
            if seen and seen != before:
                raise _taken(bucket)
        self._beat(seen)
        self._heart = threading.Thread(target=self._keep, daemon=True)
        self._heart.start()

    def _look(self) -> tuple[str, str | None] | None:
        """The lease's text and ETag."""
        with self._bucket.reporting("read"), suppress(FileNotFoundError):
            found = self._bucket.s3.get(self._KEY)
            tag = found.meta["e_tag"]
            return bytes(found.bytes()).decode(errors="replace"), tag
        return None

    def _beat(self, seen: tuple[str, str | None] | None) -> None:
        """Write the lease, provided that it is still as `seen`."""
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        self._beats += 1
        mode: Any = {"e_tag": seen[1]} if seen else "create"
        with self._bucket.reporting("write to"):
            try:
                self._bucket.s3.put(self._KEY, f"{self._holder} {self._beats}".encode(), mode=mode)
            except (AlreadyExistsError, PreconditionError):
                # A retried request can trip over its own first attempt.
                if not self._ours(self._look()):
                    raise _taken(self._bucket) from None

    def _ours(self, seen: tuple[str, str | None] | None) -> bool:
        return seen is not None and seen[0].startswith(self._holder)

    def _renew(self) -> None:
        seen = self._look()
        if not self._ours(seen):
            raise StoreError(f"another solve has taken over {self._bucket.name}, so this one stops.")
        self._beat(seen)

    def confirm(self) -> None:
        with self._renewing:
            try:
                self._renew()
            except StoreError:  # The library does not repeat a conditional write that a restart has cut off.
                self._renew()

    def _keep(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            with suppress(StoreError):  # The run itself finds out at its next checkpoint.
                self.confirm()

    def release(self) -> None:
        self._released.set()
        self._heart.join()
        with suppress(StoreError), self._bucket.reporting("write to"):
            if self._ours(self._look()):
                self._bucket.s3.delete(self._KEY)


def acquire(files: Files) -> Lock:
    if isinstance(files, Folder):
        return FolderLock(files)
    from hypergammon.storage.files.bucket import Bucket

    assert isinstance(files, Bucket)
    return Lease(files)
