"""Saving a driver's state to the store, and getting it back."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Mapping
from itertools import pairwise

from hypergammon.errors import DamagedError
from hypergammon.model.iteration import ALGORITHM
from hypergammon.storage.zarr.chunks import chunk_edges, table_digest
from hypergammon.storage.zarr.manifest import Array, Finished, Snapshot, TableEntry
from hypergammon.storage.zarr.writer import Store
from hypergammon_pipeline.solving.driver import Driver, Generation
from hypergammon_pipeline.solving.tasks import Save
from hypergammon_pipeline.solving.tiles import Tiled

log = logging.getLogger("hypergammon")

_SHORTEST_INTERVAL = 10.0
_INTERVAL_PER_COST = 25
"""By default a checkpoint follows the last after this many times what that one took."""


class Checkpointer:
    """Looks after one table's entry in the store. The latest two checkpoints are kept."""

    def __init__(self, store: Store, driver: Driver, entry: TableEntry, interval: float | None) -> None:
        self.store, self.driver, self.entry, self.interval = store, driver, entry, interval
        self.name = driver.method.table.name
        self._due = time.monotonic() + (_SHORTEST_INTERVAL if interval is None else interval)

    def _stored(self, arrays: dict[str, Array]) -> Mapping[str, Tiled]:
        return self.store.manifest.stored(self.store.files, arrays)

    def resume(self) -> bool:
        """Restore the latest snapshot that is whole. False if there is none."""
        entry = self.entry
        snapshots = [*([entry.finished.snapshot] if entry.finished else []), *entry.checkpoints]
        for snapshot in sorted(snapshots, key=lambda snapshot: -snapshot.sweep):
            try:
                held = [self._stored(arrays) for arrays in snapshot.earlier]
                history = entry.history[: snapshot.sweep]
                self.driver.restore(self._stored(snapshot.columns), held, history, snapshot.extrapolated)
            except DamagedError as error:
                log.warning("%s Going back to before sweep %d of %s.", error, snapshot.sweep, self.name)
                entry.checkpoints = [each for each in entry.checkpoints if each is not snapshot]
            else:
                log.info("%s: resuming after sweep %d", self.name, snapshot.sweep)
                return True
        return False

    def _save(self, generation: Generation, folder: str) -> dict[str, Array]:
        checkers, url = self.driver.method.checkers, self.store.files.url
        rows = len(chunk_edges(checkers)) - 1
        widest = max(stop - start for start, stop in pairwise(self.driver.layout.column_edges))
        run = max(1, min(widest // chunk_edges(checkers)[1], math.ceil(rows / self.driver.layout.threads)))
        arrays = {}
        for name, column in generation.items():
            path = folder + name
            runs = [range(first, min(first + run, rows)) for first in range(0, rows, run)]
            digests = self.driver.run([Save(checkers, column, each, url, path) for each in runs])
            self.store.seal(path, name)
            arrays[name] = Array(path, "".join(digests))
        return arrays

    def _snapshot(self, final: bool) -> Snapshot:
        driver, sweep = self.driver, len(self.driver.history)
        if driver.held and len(self.entry.checkpoints) > 1:  # This one is large, so make room first.
            self.entry.checkpoints = self.entry.checkpoints[-1:]
            self._publish()
        folder = self.store.checkpoint_folder(self.name, sweep)
        columns = self._save(driver.columns, "" if final else f"{folder}/")
        held = [self._save(generation, f"{folder}/held{i}/") for i, generation in enumerate(driver.held)]
        if len(driver.history) >= len(self.entry.history) or final:
            self.entry.history = list(driver.history)
        return Snapshot(sweep, columns, held, driver.extrapolated)

    def _publish(self) -> None:
        self.store.publish()
        self.store.drop_unnamed_checkpoints()

    def checkpoint(self) -> None:
        began, sweep = time.monotonic(), len(self.driver.history)
        if not sweep or sweep in [each.sweep for each in self.entry.checkpoints]:
            return
        snapshot = self._snapshot(final=False)
        self.entry.checkpoints = [*self.entry.checkpoints[-1:], snapshot]
        self._publish()
        usual = max(_SHORTEST_INTERVAL, _INTERVAL_PER_COST * (time.monotonic() - began))
        self._due = time.monotonic() + (usual if self.interval is None else self.interval)

    def checkpoint_if_due(self) -> None:
        """With generations held for an extrapolation, a checkpoint would be up to three times as large."""
        if time.monotonic() >= self._due and not self.driver.held:
            self.checkpoint()

    def finish(self, tolerance: float) -> None:
        """Write the columns to the top of the store, where readers look, and read them back."""
        entry = self.entry
        if entry.finished:  # A looser solve is there. Its place is only free once nothing relies on it.
            self.checkpoint()
            entry.finished = None
            self._publish()
        for name in self.driver.columns:
            self.store.clear(name)
        snapshot = self._snapshot(final=True)
        sha256 = table_digest(self.store.manifest.stored(self.store.files, snapshot.columns).values())
        entry.finished, entry.checkpoints, entry.algorithm = (
            Finished(snapshot, tolerance, sha256),
            [],
            ALGORITHM,
        )
        self._publish()
