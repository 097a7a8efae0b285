"""numpy <-> Arrow. pyarrow's own conversions would import pandas, which takes longer than a small export."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hypergammon.storage.zarr.chunks import Floats


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """An array of numbers, of booleans, or of strings that all fill their width."""
    if values.dtype.kind == "b":
        kind, buffers = pa.bool_(), [np.packbits(values, bitorder="little")]
    elif values.dtype.kind == "S":
        kind, buffers = (
            pa.string(),
            [np.arange(0, values.nbytes + 1, values.itemsize, dtype=np.int32), values],
        )
    else:
        kind, buffers = pa.from_numpy_dtype(values.dtype), [values]
    return pa.Array.from_buffers(kind, len(values), [None, *map(pa.py_buffer, buffers)])


def to_floats(column: pa.ChunkedArray) -> Floats:
    """A column of floats with no nulls, as float64."""
    width = column.type.byte_width
    pieces = [
        np.frombuffer(chunk.buffers()[1], f"f{width}", len(chunk), chunk.offset * width)
        for chunk in column.chunks
        if len(chunk)
    ]
    return np.concatenate(pieces, dtype=np.float64)
