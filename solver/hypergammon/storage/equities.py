"""A match equity table as a file: CSV, Parquet, or GNU Backgammon's XML."""

from __future__ import annotations

from pathlib import PurePosixPath

from hypergammon import met
from hypergammon.errors import InputError
from hypergammon.model.match import MatchEquities
from hypergammon.storage.files import Destination
from hypergammon.storage.parquet.equities import as_parquet, holds_equities

SUFFIXES = (".csv", ".parquet", ".xml")


def _is_equity_table(found: Destination) -> bool:
    start = found.first_bytes(400)
    if start.startswith(b"PAR1"):
        with found.files.reading(found.key) as file:
            return holds_equities(file)
    return start.splitlines()[0] == ",".join(met.FIELDS).encode() or b"Solved exactly by hypergammon" in start


def check_equities_destination(out: str) -> None:
    """Fail now, and not after the solve."""
    if PurePosixPath(out.lower()).suffix not in SUFFIXES:
        raise InputError(
            f"cannot tell the format of {out}: end it in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}."
        )
    Destination.of(out).check_replaceable("a table that `met` wrote", _is_equity_table)


def write_equities(
    out: str, equities: MatchEquities, length: int, checkers: int, jacoby: bool = False
) -> None:
    if out.lower().endswith(".parquet"):
        data = as_parquet(equities, length, checkers, jacoby)
    elif out.lower().endswith(".xml"):
        data = met.as_gnubg_xml(equities, length, checkers, jacoby).encode()
    else:
        data = met.as_csv(equities, length).encode()
    check_equities_destination(out)  # Again: the solve may have taken hours.
    Destination.of(out).write(data)
