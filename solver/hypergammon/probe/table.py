"""Asking a solved store about positions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self, TypeVar

import msgspec
from numpy.typing import ArrayLike

from hypergammon.errors import NotSolvedError
from hypergammon.model.arrays import cells
from hypergammon.model.tables import CUBELESS
from hypergammon.probe.evaluation import Evaluation, RankedPlay
from hypergammon.probe.valuation import CubeAction
from hypergammon.probe.view import Dice, View, Where
from hypergammon.rules.stakes import Stakes
from hypergammon.storage.files import Location
from hypergammon.storage.zarr.chunks import Floats
from hypergammon.storage.zarr.manifest import read_history, read_manifest
from hypergammon.storage.zarr.reader import Reader, default_store

__all__ = ["RankedPlay", "Table", "open_table"]

DEFAULT_STORE = default_store()

T = TypeVar("T")


class Table:
    """The finished tables of one store. Make one with `open_table`."""

    def __init__(self, store: Location) -> None:
        self._view = View(Reader(store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the chunks that have been read."""
        self._view.reader.chunk.cache_clear()

    @property
    def checkers(self) -> int:
        return self._view.checkers

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the solved columns."""
        return self._view.columns

    def equity(self, position: Where, stakes: Stakes | None = None) -> float:
        """Expected points for the side on roll, before it rolls, with no cube.

        With `stakes`, the value with the best cube action: per unit of cube, or the match-winning chance.
        """
        return consult(self, lambda view: view.equity(position, stakes))

    def values(self, position: Where) -> dict[str, float]:
        """Every solved column, for the side on roll before it rolls."""
        return consult(self, lambda view: view.values(position))

    def lookup(self, movers: ArrayLike, opponents: ArrayLike, column: str = "equity") -> Floats:
        """One column for many positions, each for its side on roll.

        The last axis of each array holds one side's points, in any order. The other axes are broadcast.
        """
        rows, columns = cells(self.checkers, movers, opponents)
        values = consult(self, lambda view: view.reader.cells(column, rows.ravel(), columns.ravel()))
        return values.reshape(rows.shape)

    def plays(
        self, position: Where, roll: Dice | None = None, stakes: Stakes | None = None
    ) -> list[RankedPlay]:
        """All legal plays, best first: cubeless, or for `stakes`. A finished game has none.

        An ID's dice and stakes stand in for those that are not given. If `outcomes` is solved, cubeless
        plays that tie for best come in order of their chance of winning.
        """
        return consult(self, lambda view: view.plays(position, roll, stakes))

    def cube_action(self, position: Where, stakes: Stakes | None = None) -> CubeAction | None:
        """The cube decision of the side on roll: for `stakes`, an ID's, or money with a centred cube.

        None if it has none: the opponent owns the cube, it is the Crawford game, or the game is over.
        """
        return consult(self, lambda view: view.cube_action(position, stakes))

    def evaluate(self, position: Where, roll: Dice | None = None, stakes: Stakes | None = None) -> Evaluation:
        """All that `hypergammon eval` shows. An ID's dice and stakes stand in for those not given."""
        return consult(self, lambda view: view.evaluate(position, roll, stakes))

    def opening_equity(self, stakes: Stakes | None = None) -> float:
        """The value of the game to the winner of the opening roll, over its 15 possible rolls."""
        return consult(self, lambda view: view.opening_equity(stakes))

    def history(self, table: str = CUBELESS.name) -> list[dict[str, Any]]:
        """A record of each sweep of `table` so far. It is read afresh, so it follows a run in progress."""
        files = self._view.reader.files
        manifest = read_manifest(files)
        if table not in manifest.tables:
            begun = ", ".join(manifest.tables) or "none"
            raise NotSolvedError(f"{files.name} has not begun a table {table!r}. It has: {begun}.")
        return [msgspec.structs.asdict(sweep) for sweep in read_history(files, manifest, table)]


def consult(table: Table, question: Callable[[View], T]) -> T:
    """Work out one answer from one `View` of `table`. This is how the library gets behind a `Table`.

    `question` may be asked more than once, so it must change nothing, and its answer must not keep the view.
    """
    return question(table._view)


def open_table(store: Location = DEFAULT_STORE) -> Table:
    """Open a store made by `hypergammon solve`: a path or an `s3://` URL."""
    return Table(store)
