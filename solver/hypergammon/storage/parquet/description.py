"""What a Parquet export says about itself, as JSON in its metadata.

It holds only what decides the values, so that two solves with the same digests export the same bytes.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
import pyarrow as pa

from hypergammon.model import match as matches
from hypergammon.model.chances import chances_table, column_stakes
from hypergammon.model.tables import TABLE_OF, TABLES, TableSpec, Term
from hypergammon.rules.position import MAX_CHECKERS
from hypergammon.storage.parquet.rows import PIP_COLUMNS, key_columns, point_columns
from hypergammon.storage.zarr.manifest import SolvedScore

FORMAT_VERSION = 2
"""Version 1 has no pip counts, `visits` or match scores."""
METADATA_KEY = b"hypergammon"
DECISIONS_KEY = b"hypergammon_decisions"
"""What a file of decisions has instead."""


def readings(names: Iterable[str], score: SolvedScore | None) -> dict[str, matches.Reading]:
    if score is None:
        return {name: matches.Reading(TABLE_OF[name], Term(name)) for name in names}
    stakes = column_stakes(score.score)
    return {name: matches.reading(dict(score.following), stakes[name]) for name in names}


class Solved(msgspec.Struct, frozen=True):
    sha256: str
    tolerance: Annotated[float, msgspec.Meta(ge=0)]
    extrapolation: bool
    algorithm: int
    start: float | None = None


class Description(msgspec.Struct, frozen=True, omit_defaults=True):
    format_version: int
    package_version: str
    checkers: Annotated[int, msgspec.Meta(ge=1, le=MAX_CHECKERS)]
    rows: int
    view: str
    rules: dict[str, str]
    value_type: Literal["float64", "float32"]
    columns: dict[str, str]
    """The meaning of each value column, in the file's order."""
    tables: dict[str, Solved]
    """The tables that the columns come from, and those that they were solved from."""
    rounding: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]] = {}
    """Only in an export of rounded values: the furthest that each column was from the solved one."""
    match: SolvedScore | None = None
    """Only in an export of a match score: that, and the match equities of the scores that it can lead to."""

    @property
    def declared(self) -> list[TableSpec]:
        """The tables whose rules the columns obey."""
        if self.match is None:
            return list(TABLES.values())
        return [chances_table(dict(self.match.following), self.match.score)]

    @property
    def readings(self) -> dict[str, matches.Reading]:
        """How each column follows from one of a store's."""
        return readings(self.columns, self.match)

    def tolerance_of(self, table: TableSpec) -> float:
        solved = self.tables.values() if self.match else [self.tables[table.name]]
        return max(each.tolerance for each in solved)

    def rounding_of(self, name: str) -> float:
        """The furthest that a column's values in this file are from the solved ones."""
        # Values are below 4, where float32 has steps of 2⁻²².
        return self.rounding.get(name, 0.0) + (2**-23 if self.value_type == "float32" else 0.0)

    @property
    def _pip_columns(self) -> tuple[str, ...]:
        return PIP_COLUMNS if self.format_version >= 2 else ()

    @property
    def key_columns(self) -> list[str]:
        """The file's columns that follow from a row's position alone."""
        return [name for name in key_columns(self.checkers) if name not in PIP_COLUMNS] + [*self._pip_columns]

    def schema(self) -> pa.Schema:
        fields = [
            *((name, pa.uint8()) for name in point_columns(self.checkers)),
            ("position_id", pa.string()),
            ("finished", pa.bool_()),
            *((name, pa.type_for_alias(self.value_type)) for name in self.columns),
            # Last, so that the columns of version 1 keep their places.
            *((name, pa.int32()) for name in self._pip_columns),
        ]
        return pa.schema(
            [pa.field(name, kind, nullable=False) for name, kind in fields],
            {METADATA_KEY: msgspec.json.encode(self)},
        )
