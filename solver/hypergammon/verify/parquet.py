"""Checking an exported dataset, with no store: its checksums, every row, then a sample of its values."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from posixpath import basename

from hypergammon.errors import DamagedError
from hypergammon.model import index
from hypergammon.model.tables import TABLES
from hypergammon.storage.files import Destination, Files
from hypergammon.storage.memory import spare_memory
from hypergammon.storage.parquet.arrays import to_floats
from hypergammon.storage.parquet.checksums import (
    CARD,
    CHECKSUMS,
    PART,
    file_sha256,
    parse_checksums,
    read_text,
)
from hypergammon.storage.parquet.reader import Dataset, data_files
from hypergammon.verify.rules import LEAST_MEMORY, Claim, Findings, check_block, check_sample
from hypergammon.verify.sample import Sample


def _check_checksums(files: Files, name: str, keys: list[str], location: str, report: Findings) -> None:
    listing = name + CHECKSUMS
    if files.kind(listing) != "file":
        report.unchecked.append(f"the checksums: there is no {listing} beside it")
        return
    listed = parse_checksums(read_text(files, listing))
    # The files may have been renamed since they were listed, so each is known by its role.
    digests = {}
    for key, digest in listed.items():
        if key.endswith(CARD + CARD if name.endswith(CARD) else CARD):
            digests[name + CARD] = digest
        else:
            digests[
                f"{name}/{basename(key)}" if keys != [name] and PART.fullmatch(basename(key)) else name
            ] = digest
    for key in keys:
        if key not in digests:
            raise DamagedError(f"{listing} has no checksum for {key}.")
    for key, digest in digests.items():
        if files.kind(key) == "file":
            if file_sha256(files, key) != digest:
                raise DamagedError(f"{location} is damaged: {key} does not match its checksum in {listing}.")
        elif key == name + CARD:
            report.unchecked.append(f"the card: there is no {key} beside it")
        else:
            raise DamagedError(f"{location} is damaged: {key} is missing.")
    report.passed.append(f"the bytes match {listing}")


def _check_values(dataset: Dataset, claim: Claim, report: Findings) -> None:
    name, digest = claim.table.name, hashlib.sha256()
    for column in claim.columns:
        for block, table in dataset.blocks([column.name]):
            values = to_floats(table[column.name])
            check_block(claim, column, block, values)
            digest.update(values.astype("<f8", copy=False).data)
    if claim.float32:
        report.unchecked.append(f"{name}: its sha256 is of float64 values, and these are float32")
    elif claim.columns != claim.table.columns:
        report.unchecked.append(f"{name}: its sha256 also covers columns that were not exported")
    elif digest.hexdigest() != dataset.description.tables[name].sha256:
        raise dataset.damaged(f"the {name} table does not have its recorded sha256")
    else:
        report.passed.append(f"{name}: every value is intact, sha256 {digest.hexdigest()}")


def _checkable(claim: Claim, dataset: Dataset, report: Findings) -> Claim:
    """The claim for those columns whose rules read only columns that were exported."""
    columns = []
    for column in claim.columns:
        if lacking := [
            name for name in claim.table.reads([column]) if name not in dataset.description.columns
        ]:
            report.unchecked.append(
                f"{column.name}: its rules need {' and '.join(lacking)}, "
                "so only its range and the finished games were checked"
            )
        else:
            columns.append(column)
    return replace(claim, columns=tuple(columns))


def verify_parquet(location: str, sample: Sample, memory: int | None) -> Findings:
    files, name = Destination.of(location)
    keys = data_files(files, name)
    report = Findings()
    _check_checksums(files, name, keys, location, report)
    dataset = Dataset(files, keys, location)
    description, checkers = dataset.description, dataset.checkers
    memory = spare_memory(memory, 70_000_000 + sample.bytes(checkers), LEAST_MEMORY, "this check")

    dataset.check_positions()
    report.passed.append(f"the rows are the {index.position_count(checkers):,} legal positions, in order")
    claims = []
    for table in TABLES.values():
        if columns := tuple(column for column in table.columns if column.name in description.columns):
            tolerance = description.tables[table.name].tolerance
            claim = Claim(location, checkers, table, columns, tolerance, description.value_type == "float32")
            _check_values(dataset, claim, report)
            claims.append(_checkable(claim, dataset, report))
    check_sample([claim for claim in claims if claim.columns], dataset.cells, sample, memory, report)
    return report
