"""The order of a share's sweep: bands for its threads, and batches for the kernel."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from hypergammon.kernels import bands
from hypergammon.kernels.schedule import Steps, schedule
from hypergammon.model import index
from hypergammon_pipeline.planning.memory import batch_size, group_size
from hypergammon_pipeline.shares.share import Share


@lru_cache(maxsize=8)  # A match solves hundreds of tables with the same ones.
def _batches(checkers: int, sides: bytes, band_count: int, slots: int) -> list[list[Steps]]:
    size = batch_size(checkers)
    cut = bands.cut(checkers, np.frombuffer(sides, np.int64), band_count)
    schedules = (schedule(checkers, band, slots) for band in cut)
    return [np.split(steps, range(size, len(steps), size)) for steps in schedules]


def batches(share: Share) -> list[list[Steps]]:
    """Each band's schedule, in batches."""
    return _batches(share.checkers, share.sides.tobytes(), share.layout.bands, share.layout.slots)


def groups(checkers: int, band: list[Steps]) -> list[index.Ranks]:
    """The results of every few batches. If their plays are streamed, they lie together in the file."""
    size = group_size(checkers)
    joined = (np.concatenate(band[first : first + size]) for first in range(0, len(band), size))
    return [steps["side"][steps["is_result"] > 0].astype(np.int64) for steps in joined]
