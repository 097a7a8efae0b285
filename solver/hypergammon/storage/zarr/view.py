"""Checking the files that only zarr and xarray read, which no digest covers: metadata and coordinates."""

from __future__ import annotations

import json
from typing import Any

from hypergammon.errors import DamagedError
from hypergammon.model import index
from hypergammon.storage.zarr.chunks import AXES, checksum
from hypergammon.storage.zarr.manifest import ROOT_KEY
from hypergammon.storage.zarr.reader import Reader


def _layout(data_type: str, shape: list[int], chunk: list[int], axes: list[str]) -> dict[str, Any]:
    """The part of an array's metadata that decides which value a reader finds where."""
    order = {"configuration": {"endian": "little"}} if data_type == "float64" else {}
    return {
        "zarr_format": 3,
        "node_type": "array",
        "data_type": data_type,
        "shape": shape,
        "dimension_names": axes,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "codecs": [{"name": "bytes", **order}, {"name": "crc32c"}],
    }


def _includes(found: Any, wanted: Any) -> bool:
    """Equality, but for further keys in `found`: releases of zarr differ in which defaults they spell out."""
    if isinstance(wanted, dict):
        return all(_includes(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_includes, found, wanted))
    return bool(found == wanted)


def check_zarr_view(reader: Reader) -> None:
    def read(key: str) -> bytes:
        data = reader.files.read(key)
        return b"" if data is None else data.tobytes()

    def damaged(what: str) -> DamagedError:
        return DamagedError(
            f"{reader.files.name} is damaged for zarr and xarray: {what} is missing or wrong."
        )

    points = index.sides(reader.checkers)
    column = _layout("float64", [len(points)] * 2, [reader.edge] * 2, list(AXES))
    layouts = dict.fromkeys(reader.stored, column)
    for axis in AXES:
        layouts[f"{axis}_points"] = _layout(
            "uint8", list(points.shape), list(points.shape), [axis, "checker"]
        )
        key, data = f"{axis}_points/c/0/0", points.tobytes()
        if read(key) != data + checksum(data):
            raise damaged(f"the chunk {key}")

    root = json.loads(read(ROOT_KEY))
    for name, layout in layouts.items():
        try:
            metadata = json.loads(read(f"{name}/{ROOT_KEY}"))
            listed = root["consolidated_metadata"]["metadata"][name]
            sound = _includes(metadata, layout) and _includes(listed, layout)
        except (ValueError, KeyError, TypeError, RecursionError):
            sound = False
        if not sound:
            raise damaged(f"{name}/{ROOT_KEY}, or its copy in {ROOT_KEY},")
