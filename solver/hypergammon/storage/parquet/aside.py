"""Keeping an export of another store's tables, where a new one is about to take its name."""

from __future__ import annotations

import logging
import re
from itertools import count
from posixpath import splitext

from hypergammon.storage.files import Destination
from hypergammon.storage.parquet.checksums import (
    CARD,
    CHECKSUMS,
    format_checksums,
    parse_checksums,
    read_text,
)
from hypergammon.storage.parquet.reader import data_files, written_description
from hypergammon.storage.zarr.lineage import digests_ever_held
from hypergammon.storage.zarr.reader import Reader

log = logging.getLogger("hypergammon")


def _table_digests(export: Destination) -> set[str]:
    """The `sha256` of each table, from the description of any release, or failing that from the card."""
    files, name = export
    keys = data_files(files, name)
    if not keys:
        return set()
    description = written_description(files, keys[0])
    text = description.decode(errors="replace") if description else read_text(files, name + CARD)
    return set(re.findall(r"\b[0-9a-f]{64}\b", text))


def _free_name(export: Destination) -> str:
    stem, suffix = splitext(export.key)
    names = (f"{stem}.old{number}{suffix}" for number in count(1))
    return next(
        name for name in names if not any(export.files.kind(name + end) for end in ("", CARD, CHECKSUMS))
    )


def _rename(export: Destination, new: str) -> None:
    files, name = export
    if export.kind() == "folder":
        files.replace_folder(new, name)
    else:
        files.rename(name, new)
    if files.kind(name + CARD):
        files.rename(name + CARD, new + CARD)
    if listed := parse_checksums(read_text(files, name + CHECKSUMS)):
        renamed = {re.sub(f"^{re.escape(name)}", new, key): digest for key, digest in listed.items()}
        export.at(new + CHECKSUMS).write(format_checksums(renamed).encode())
        files.remove(name + CHECKSUMS)


def set_aside_if_foreign(export: Destination, store: Reader) -> None:
    """Rename the export, with its card and checksums, if it has a table that `store` has never held."""
    if _table_digests(export) - digests_ever_held(store.files, store.manifest):
        new = _free_name(export)
        _rename(export, new)
        log.warning(
            "%s held tables that are not from %s, so it is kept as %s", export.name, store.files.name, new
        )
