"""A match equity table as Parquet."""

from __future__ import annotations

from contextlib import suppress
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from hypergammon import met
from hypergammon.model.match import MatchEquities

_ABOUT = "match_win: the chance of the side that is `away` from winning, before the opening roll"


def holds_equities(file: IO[bytes]) -> bool:
    """Whether this is a file that `as_parquet` made."""
    with suppress(pa.ArrowException, OSError, ValueError):
        schema = pq.read_schema(file)
        described = (schema.metadata or {}).get(b"description") == _ABOUT.encode()
        return described and tuple(schema.names) == met.FIELDS
    return False


def as_parquet(equities: MatchEquities, length: int, checkers: int, jacoby: bool = False) -> bytes:
    rule = {"match_jacoby": "true"} if jacoby else {}
    schema = pa.schema(
        zip(met.FIELDS, (pa.uint8(), pa.uint8(), pa.string(), pa.float64()), strict=True),
        metadata={"checkers": str(checkers), "length": str(length), "description": _ABOUT, **rule},
    )
    records = [dict(zip(met.FIELDS, row, strict=True)) for row in met.rows(equities, length)]
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records, schema), sink)
    return bytes(sink.getvalue())
