"""A match equity table as a file: CSV, Parquet, or GNU Backgammon's XML."""

from __future__ import annotations

from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from hypergammon import met
from hypergammon.errors import InputError
from hypergammon.model.match import MatchEquities
from hypergammon.storage.files.folder import Files, Folder, is_s3, open_files

SUFFIXES = (".csv", ".parquet", ".xml")


def _split(out: str) -> tuple[Files, str]:
    if is_s3(out):
        folder, _, name = out.rpartition("/")
        return open_files(folder), name
    path = Folder(out).root
    files = Folder(str(path.parent))
    files.name = out
    return files, path.name


def check_equities_destination(out: str) -> None:
    """Fail now, and not after the solve."""
    if PurePosixPath(out.lower()).suffix not in SUFFIXES:
        raise InputError(
            f"cannot tell the format of {out}: end it in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}."
        )
    files, name = _split(out)
    files.read(name)
    files.write(f".{name}.probe/file", b"")
    files.delete(f".{name}.probe")


def _as_parquet(equities: MatchEquities, length: int, checkers: int) -> bytes:
    about = "match_win: the chance of the side that is `away` from winning, before the opening roll"
    schema = pa.schema(
        zip(met.FIELDS, (pa.uint8(), pa.uint8(), pa.string(), pa.float64()), strict=True),
        metadata={"checkers": str(checkers), "length": str(length), "description": about},
    )
    records = [dict(zip(met.FIELDS, row, strict=True)) for row in met.rows(equities, length)]
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records, schema), sink)
    return bytes(sink.getvalue())


def write_equities(out: str, equities: MatchEquities, length: int, checkers: int) -> None:
    if out.lower().endswith(".parquet"):
        data = _as_parquet(equities, length, checkers)
    elif out.lower().endswith(".xml"):
        data = met.as_gnubg_xml(equities, length, checkers).encode()
    else:
        data = met.as_csv(equities, length).encode()
    files, name = _split(out)
    files.write(name, data, durable=True)
