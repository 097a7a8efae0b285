"""Writing a solved store in a format for others. A new format is an entry in `FORMATS`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hypergammon.errors import InputError
from hypergammon.model.tables import TABLES
from hypergammon.storage.gnubg import write_gnubg
from hypergammon.storage.memory import memory_left
from hypergammon.storage.parquet.writer import write_parquet
from hypergammon.storage.zarr.advice import command_for_tables
from hypergammon.storage.zarr.reader import Reader

log = logging.getLogger("hypergammon")


@dataclass(frozen=True)
class Export:
    """What to write, and where."""

    store: str
    out: str
    columns: Sequence[str] | None = None
    float32: bool = False
    memory: int | None = None
    """The most bytes that the whole process may use."""


def _parquet(export: Export) -> None:
    reader = Reader(export.store)
    write_parquet(reader, export.out, export.columns, export.float32, memory_left(export.memory))
    tables = reader.manifest.tables
    left_out = [name for name in TABLES if name in tables and not reader.manifest.finished(name)]
    if export.columns is None and left_out:
        command = command_for_tables(reader.files.name, reader.manifest, left_out)
        log.warning("left out %s, as not finished. Run: %s", ",".join(left_out), command)
    log.info("wrote %s, with its card (.md) and checksums (.sha256)", export.out)


def _gnubg(export: Export) -> None:
    if export.columns is not None or export.float32:
        raise InputError("--columns and --float32 are for Parquet: GNU Backgammon's file has a fixed layout.")
    write_gnubg(Reader(export.store), export.out, memory_left(export.memory))
    log.info("wrote %s", export.out)


FORMATS: dict[str, Callable[[Export], None]] = {"parquet": _parquet, "gnubg": _gnubg}
