"""A store held for writing. Data is made durable first, and the manifest names it afterwards."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from hypergammon.errors import StoreError
from hypergammon.model.history import Sweep
from hypergammon.rules.payoffs import STANDARD, Payoffs
from hypergammon.storage.files import Files, Lock, open_files
from hypergammon.storage.zarr import metadata
from hypergammon.storage.zarr.lineage import held_digests, record_superseded
from hypergammon.storage.zarr.manifest import (
    ROOT_KEY,
    SCRATCH,
    WORK,
    Array,
    Manifest,
    Snapshot,
    find_manifest,
    progress_key,
)

CHECKPOINTS = f"{WORK}/checkpoints"
PROGRESS = f"{WORK}/progress"


def checkpoint_folder(table: str, sweep: int) -> str:
    """A place that nothing else will ever use."""
    return f"{CHECKPOINTS}/{table}-{sweep}-{uuid.uuid4().hex[:8]}"


def inspect(files: Files, checkers: int, payoffs: Payoffs = STANDARD) -> Manifest | None:
    """The manifest, if there is a store already. Anything but this game's store is refused."""
    manifest = find_manifest(files)
    if manifest and manifest.checkers != checkers:
        raise StoreError(
            f"{files.name} holds a {manifest.checkers}-checker solve, and this run asks for {checkers}. "
            f"Choose another --store, or give --checkers {manifest.checkers}."
        )
    if manifest and manifest.payoffs != payoffs:
        raise StoreError(
            f"{files.name} holds a solve for payoffs {manifest.payoffs}, and this run asks for {payoffs}. "
            f"Choose another --store, or for money tables give --payoffs {manifest.payoffs}."
        )
    return manifest


class Store:
    def __init__(self, files: Files, manifest: Manifest, lock: Lock) -> None:
        self.files, self.manifest, self._lock = files, manifest, lock
        self._publishing = threading.RLock()
        self._published = held_digests(manifest)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Change the manifest, and publish it. Tables that are solved side by side take turns."""
        with self._publishing:
            yield
            self.publish()

    def publish(self) -> None:
        with self._publishing:
            self._lock.confirm()
            self.manifest.format_version = self.manifest.lowest_format
            held = held_digests(self.manifest)
            if gone := self._published - held:
                record_superseded(self.files, gone)
            self.files.write(ROOT_KEY, metadata.root_document(self.manifest), durable=True)
            self._published = held

    def report(self, table: str, history: Sequence[Sweep]) -> None:
        """Let `status` and notebooks see the sweeps since the last checkpoint."""
        try:
            self.files.write(progress_key(table), msgspec.json.encode(history))
        except StoreError as error:
            # Windows will not replace a file that `status` is reading, and the next sweep writes it again.
            if not isinstance(error.__cause__, PermissionError):
                raise

    def clear(self, path: str) -> None:
        """Remove an array that the manifest no longer names."""
        self._lock.confirm()
        self.files.delete(path)

    def seal(self, array: Array, column: str) -> None:
        """Make the chunks of `array` one that zarr opens."""
        document = metadata.column_metadata(self.manifest.checkers, column, array.step)
        self.files.write(f"{array.path}/{ROOT_KEY}", json.dumps(document).encode(), durable=True)

    def _snapshots(self) -> Iterator[Snapshot]:
        for entry in self.manifest.tables.values():
            yield from entry.checkpoints
            if entry.finished:
                yield entry.finished.snapshot

    def drop_checkpoints(self, snapshots: Iterable[Snapshot]) -> None:
        """Remove checkpoints that the manifest no longer names. Other tables may be writing theirs."""
        self._lock.confirm()
        for folder in {
            array.path.rpartition("/")[0] for each in snapshots for array in each.columns.values()
        }:
            self.files.delete(folder)

    def _drop_unnamed_checkpoints(self) -> None:
        self._lock.confirm()
        paths = [
            array.path
            for snapshot in self._snapshots()
            for arrays in (snapshot.columns, *snapshot.earlier)
            for array in arrays.values()
        ]
        for folder in self.files.children(CHECKPOINTS):
            if not any(path.startswith(f"{CHECKPOINTS}/{folder}/") for path in paths):
                self.files.delete(f"{CHECKPOINTS}/{folder}")

    def tidy(self) -> None:
        """Remove what this run or a killed one left, and nothing that a later run can use."""
        self._drop_unnamed_checkpoints()
        self.files.delete(SCRATCH)
        self.files.delete(PROGRESS)
        if not self.files.children(CHECKPOINTS):
            self.files.delete(WORK)


@contextmanager
def hold(location: str, checkers: int, payoffs: Payoffs = STANDARD) -> Iterator[Store]:
    """Lock the store, making it if there is none."""
    files = open_files(location)
    inspect(files, checkers, payoffs)
    lock = files.lock()
    try:
        manifest = inspect(files, checkers, payoffs)
        new = Manifest(1, checkers, metadata.rules_text(payoffs), payoffs=payoffs)
        store = Store(files, manifest or new, lock)
        if manifest is None:
            store.publish()
        for key, data in metadata.coordinate_files(checkers).items():
            found = files.read(key)
            if found is None or found.tobytes() != data:
                files.write(key, data, durable=True)
        store.tidy()
        try:
            yield store
        finally:
            with suppress(StoreError):
                # A write that failed halfway may or may not have happened, so ask the store.
                store.manifest = inspect(files, checkers, payoffs) or store.manifest
                store.tidy()
    finally:
        lock.release()
