"""Checking a store or an exported dataset: first its bytes, then its values against the plain rules."""

from __future__ import annotations

from hypergammon.errors import InputError
from hypergammon.storage.files.folder import is_s3
from hypergammon.storage.files.shelf import open_shelf
from hypergammon.storage.parquet.reader import data_files
from hypergammon.verify.parquet import verify_parquet
from hypergammon.verify.rules import Report
from hypergammon.verify.sample import Sample
from hypergammon.verify.store import verify_store

__all__ = ["Report", "Sample", "verify"]


def verify(location: str, sample: Sample, memory: int | None = None) -> Report:
    """Check whichever is at `location`. The first fault raises `DamagedError`.

    `memory` is the bytes that may be used above what the process holds.
    """
    if sample.size < 0 or sample.seed < 0:
        raise InputError("--sample and --seed cannot be negative.")
    whole_bucket = is_s3(location) and location.rstrip("/").count("/") == 2
    if not whole_bucket and data_files(*open_shelf(location)):
        return verify_parquet(location, sample, memory)
    return verify_store(location, sample, memory)
