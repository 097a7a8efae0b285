"""Checking a store or an export: first its bytes, then its values against the plain rules."""

from __future__ import annotations

from hypergammon.errors import InputError
from hypergammon.storage.compact.reader import CompactReader
from hypergammon.storage.files import open_files
from hypergammon.storage.opening import find_form, open_reader, place_of
from hypergammon.verify.compact import verify_compact
from hypergammon.verify.parquet import verify_parquet
from hypergammon.verify.rules import Findings
from hypergammon.verify.sample import Sample
from hypergammon.verify.store import verify_store

__all__ = ["Findings", "Sample", "verify"]


def verify(location: str, sample: Sample, memory: int | None = None) -> Findings:
    """Check whichever is at `location`. The first fault raises `DamagedError`.

    `memory` is the bytes that may be used above what the process holds.
    """
    if sample.size < 0 or sample.seed < 0:
        raise InputError("--sample and --seed cannot be negative.")
    # Each format has bytes of its own to check.
    files = open_files(location)
    if find_form(files) in ("parquet", "parquet parts"):
        return verify_parquet(place_of(files), sample, memory)
    reader = open_reader(files, cache_bytes=0)
    if isinstance(reader, CompactReader):
        return verify_compact(reader, sample, memory)
    return verify_store(reader, sample, memory)
