"""Opening a store for the stakes that are about to be played for, solving first what it lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from hypergammon.errors import NotSolvedError
from hypergammon.probe.table import Table, consult, open_table
from hypergammon.rules.stakes import Stakes
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr.manifest import find_manifest, read_manifest

Solve = Callable[[str, int, Sequence[Stakes | None]], None]
"""Solves, in this store and for this many checkers, what games with these stakes need (None: cubeless)."""

Tables = Callable[[Stakes | None], Table]
"""Gives a table that holds a game begun with these stakes, or says how to solve one."""


@dataclass(frozen=True)
class TableSource:
    """A store, and what to do when it lacks a table. The library cannot solve, so that is a callback."""

    store: str
    solve: Solve | None = None
    advice: str = ""
    """For a table that is lacking, when there is no `solve`. It goes before the command, which comes last."""

    def checkers(self, new: int = 3) -> int:
        """The store's, or `new` if there is no store yet and `solve` will make one."""
        files = open_files(self.store)
        manifest = find_manifest(files) if self.solve else read_manifest(files)
        return manifest.checkers if manifest else new

    def open(self, needed: Iterable[Stakes | None], checkers: int = 3) -> Table:
        """A table for games with each of these stakes (None: cubeless), whatever the cube does later.

        What is lacking is solved first, in a new store of `checkers` if there is none. Without `solve`,
        the error gives the command that solves it.
        """
        needed = list(dict.fromkeys(needed))
        if not self.solve or find_manifest(open_files(self.store)):
            table = open_table(self.store)
            try:
                consult(table, lambda view: [view.valuation(stakes) for stakes in needed])
                return table
            except NotSolvedError as error:
                if not self.solve:
                    raise NotSolvedError(str(error).replace("Run: ", f"{self.advice}Run: ", 1)) from None
            checkers = table.checkers
        self.solve(self.store, checkers, needed)
        return open_table(self.store)

    def on_demand(self, checkers: int) -> Tables:
        """The store is opened afresh for each new score, which may have been solved in the meantime."""
        return lru_cache(2)(lambda stakes: self.open([stakes], checkers))
