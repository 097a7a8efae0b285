"""How far a store is solved, during a run or after it."""

from __future__ import annotations

from typing import Any

from hypergammon.model.tables import TABLES
from hypergammon.storage.files import Location
from hypergammon.storage.zarr.manifest import read_history
from hypergammon.storage.zarr.reader import Reader


def store_status(location: Location) -> dict[str, Any]:
    reader = Reader(location, cache_bytes=0)
    manifest, tables = reader.manifest, {}
    for name in [
        *(name for name in TABLES if name in manifest.tables),
        *sorted(manifest.tables.keys() - TABLES),
    ]:
        entry, finished = manifest.tables[name], manifest.finished(name)
        history = read_history(reader.files, manifest, name)
        if finished:
            history = history[: finished.snapshot.sweep]
        tables[name] = {
            "converged": finished is not None,
            "sweeps": len(history),
            "residual": history[-1].residual if history else None,
            "sha256": finished and finished.sha256,
            "tolerance": finished and finished.tolerance,
            "opening_equity": history[-1].opening_equity if history else None,
            "checkpoint": entry.checkpoints[-1].sweep if entry.checkpoints else None,
            "extrapolation": entry.extrapolation,
            "algorithm": entry.algorithm,
        }
    scores = [str(each.score) for each in manifest.scores if reader.match_equities(each.score) is not None]
    return {
        "checkers": manifest.checkers,
        "format_version": manifest.format_version,
        "tables": tables,
        "scores": scores,
    }
