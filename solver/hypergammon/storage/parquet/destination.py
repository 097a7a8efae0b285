"""Whether an export can be written at a path, without destroying anything but an earlier export."""

from __future__ import annotations

from contextlib import suppress
from pathlib import PurePath

import pyarrow as pa
import pyarrow.parquet as pq

from hypergammon.errors import InputError, StoreError
from hypergammon.storage.files.folder import Files, open_files
from hypergammon.storage.files.shelf import Shelf, open_shelf
from hypergammon.storage.parquet.card import TITLE
from hypergammon.storage.parquet.checksums import CARD, CHECKSUMS, PART, parse_checksums, read_text
from hypergammon.storage.parquet.description import METADATA_KEY

MOST_CHECKERS_IN_ONE_FILE = 3


def in_parts(checkers: int) -> bool:
    return checkers > MOST_CHECKERS_IN_ONE_FILE


def first_bytes(shelf: Shelf, key: str, count: int) -> bytes:
    with shelf.reading(key) as file:
        return file.read(count)


def refusal(out: str, fault: str) -> StoreError:
    return StoreError(f"cannot export to {out}: {fault}. Move it, or choose another path.")


def check_outside(store: Files, out: str) -> None:
    if PurePath(open_files(out).url).is_relative_to(store.url):
        raise StoreError(f"cannot export to {out}: that is in the store itself. Choose another path.")


def _describes_itself(shelf: Shelf, key: str) -> bool:
    with shelf.reading(key) as file, suppress(pa.ArrowException, OSError, ValueError):
        return METADATA_KEY in (pq.read_metadata(file).metadata or {})
    return False


def check_destination(out: str, checkers: int) -> None:
    """Fail unless a Parquet export can be written at `out`. Nothing is left behind."""
    shelf, name = open_shelf(out)
    if not name.isprintable() or "\\" in name:
        raise InputError(f"cannot export to {out!r}: a checksum file could not list that name.")
    wanted = "folder" if in_parts(checkers) else "file"
    found = {key: kind for key in (name, name + CARD, name + CHECKSUMS) if (kind := shelf.kind(key))}
    for key, kind in found.items():
        if kind != (expected := wanted if key == name else "file"):
            raise refusal(out, f"{key or out} is a {kind}, and this export puts a {expected} there")
    data = [name] if name in found else []
    if found.get(name) == "folder":
        parts = [part for part in shelf.children(name) if part != ".DS_Store"]
        data = [f"{name}/{part}" for part in parts]
        for part, key in zip(parts, data, strict=True):
            if not PART.fullmatch(part) or shelf.kind(key) != "file":
                raise refusal(out, f"the folder holds {part}, which is not part of a hypergammon export")
    # An export is known by its metadata or by its card, so that one damaged file can still be replaced.
    if not read_text(shelf, name + CARD).startswith(TITLE) and not (
        data and _describes_itself(shelf, data[0])
    ):
        listed = parse_checksums(read_text(shelf, name + CHECKSUMS))
        others = [] if name + CARD in listed else [key for key in found if key != name]
        for key in (*data, *others):
            if first_bytes(shelf, key, 1):
                raise refusal(out, f"{key} is already there, and is not a hypergammon export")
    shelf.check_writable()
