"""A table's share in this process, with no Dask, on tables of arbitrary values."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from hypergammon.model import index
from hypergammon.rules.moves import reachable_boards
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.planning.layout import Wishes, choose_layout
from hypergammon_pipeline.shares.share import Share


def noise(movers, opponents, salt=0):
    """A value from 0 to 1 for each cell, so that no table of any size needs to be held."""
    cells = (np.asarray(movers, np.uint64) << np.uint64(20)) + np.asarray(opponents, np.uint64)
    mixed = (np.atleast_1d(cells) + np.uint64(salt << 50)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(40)) / 2.0**24


def handed_over(position, roll):
    """The ranks of the positions that a roll can leave, with the opponent on roll."""
    boards = reachable_boards(position, roll)
    return [index.rank(opponent) for _, opponent in boards], [index.rank(mover) for mover, _ in boards]


@contextmanager
def whole_share(method):
    layout = choose_layout(method, Resources(1, 1, 1 << 40, True), Wishes())
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        host = SimpleNamespace(folder=Path(folder), cleanup=cleanup, pulse=lambda: None)
        yield Share(method, layout, 0, folder, None, host)
