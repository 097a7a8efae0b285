"""Whether an export can be written at a path, without destroying anything but an earlier export."""

from __future__ import annotations

from hypergammon.errors import InputError
from hypergammon.storage.files import Destination
from hypergammon.storage.parquet.checksums import CARD, CHECKSUMS, PART, is_card, parse_checksums, read_text
from hypergammon.storage.parquet.reader import written_description

MOST_CHECKERS_IN_ONE_FILE = 3


def in_parts(checkers: int) -> bool:
    return checkers > MOST_CHECKERS_IN_ONE_FILE


def check_destination(out: str, checkers: int) -> None:
    """Fail unless a Parquet export can be written at `out`. Nothing is left behind."""
    files, name = destination = Destination.of(out)
    if not name.isprintable() or "\\" in name:
        raise InputError(f"cannot export to {out!r}: a checksum file could not list that name.")
    wanted = "folder" if in_parts(checkers) else "file"
    found = {key: kind for key in (name, name + CARD, name + CHECKSUMS) if (kind := files.kind(key))}
    for key, kind in found.items():
        if kind != (expected := wanted if key == name else "file"):
            raise destination.refusal(f"{key or out} is a {kind}, and this export puts a {expected} there")
    data = [name] if name in found else []
    if found.get(name) == "folder":
        parts = [part for part in files.children(name) if part != ".DS_Store"]
        data = [f"{name}/{part}" for part in parts]
        for part, key in zip(parts, data, strict=True):
            if not PART.fullmatch(part) or files.kind(key) != "file":
                raise destination.refusal(
                    f"the folder holds {part}, which is not part of a hypergammon export"
                )
    # An export is known by its metadata, or by its card if the data is damaged. Sound Parquet without the
    # metadata is the user's own, whatever lies beside it.
    described = written_description(files, data[0]) if data else None
    if not described and (described is not None or not is_card(read_text(files, name + CARD))):
        listed = parse_checksums(read_text(files, name + CHECKSUMS))
        others = [] if name + CARD in listed else [key for key in found if key != name]
        for key in (*data, *others):
            if destination.at(key).first_bytes(1):
                raise destination.refusal(f"{key} is already there, and is not a hypergammon export")
    files.check_writable()
