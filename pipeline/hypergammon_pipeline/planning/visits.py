"""What the table `visits` needs. It is neither streamed nor split, so it has to fit in one worker."""

from __future__ import annotations

from typing import Any

import numpy as np

from hypergammon.kernels.play_list import ROLLS, code_bits
from hypergammon.kernels.schedule import fewest_slots
from hypergammon.kernels.ties import MOST_PLAYS
from hypergammon.model import index
from hypergammon.model.flow import LANES
from hypergammon.model.mixing import KEPT
from hypergammon_pipeline.planning.memory import column_bytes


def code_type(checkers: int) -> np.dtype[Any]:
    return np.dtype(np.uint16 if code_bits(checkers) <= 16 else np.uint32)


def visits_bytes(checkers: int, threads: int) -> int:
    n = index.side_count(checkers)
    tables = 3 * column_bytes(checkers) + n * n * ROLLS * code_type(checkers).itemsize
    bar_rows = 8 * n * (n - index.first_on_bar(checkers)) * (LANES + 2 * KEPT + 2)
    listing = n * (4 * MOST_PLAYS + 8 * fewest_slots(checkers) * (ROLLS + 12))
    return tables + bar_rows + threads * listing
