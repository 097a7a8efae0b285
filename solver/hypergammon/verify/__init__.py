"""Checking a store or an exported dataset: first its bytes, then its values against the plain rules."""

from __future__ import annotations

from hypergammon.errors import InputError
from hypergammon.storage.files import open_files
from hypergammon.storage.parquet.reader import data_files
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
    halves = open_files(location).split()
    if halves and data_files(*halves):
        return verify_parquet(location, sample, memory)
    return verify_store(location, sample, memory)
