"""Asking a solved store about positions."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any, Self

import msgspec
from numpy.typing import ArrayLike

from hypergammon.errors import InputError, NotSolvedError
from hypergammon.model import index
from hypergammon.model.arrays import cells
from hypergammon.model.tables import CUBELESS, TIE
from hypergammon.probe.evaluation import Evaluation, RankedPlay
from hypergammon.probe.valuation import CubeAction, Valuation
from hypergammon.rules.dice import OPENING_ROLLS
from hypergammon.rules.ids import Situation, parse_situation
from hypergammon.rules.moves import legal_plays
from hypergammon.rules.notation import format_play, parse_roll
from hypergammon.rules.position import Position
from hypergammon.rules.stakes import Stakes
from hypergammon.storage.files.folder import Location
from hypergammon.storage.zarr.chunks import Floats
from hypergammon.storage.zarr.manifest import read_history, read_manifest
from hypergammon.storage.zarr.reader import Reader, default_store

__all__ = ["RankedPlay", "Table", "open_table"]

Where = Position | Situation | str
Dice = str | int | tuple[int, int]

DEFAULT_STORE = default_store()

log = logging.getLogger("hypergammon")


class Table:
    """The finished tables of one store. Make one with `open_table`."""

    def __init__(self, store: Location) -> None:
        self._reader = Reader(store)
        self._valuations: dict[Stakes | None, Valuation] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the chunks that have been read."""
        self._reader.chunk.cache_clear()

    @property
    def checkers(self) -> int:
        return self._reader.checkers

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the solved columns."""
        return self._reader.columns

    def _situation(self, where: Where) -> Situation:
        if isinstance(where, str):
            return parse_situation(where, self.checkers)
        position = self._position(where)
        return where if isinstance(where, Situation) else Situation(position)

    def _position(self, where: Where) -> Position:
        if isinstance(where, str):
            where = parse_situation(where, self.checkers)
        position = where.position if isinstance(where, Situation) else where
        if position.checkers != self.checkers:
            raise InputError(
                f"{position} has {position.checkers} checkers a side, and this table has {self.checkers}."
            )
        return position

    def _carried(self, situation: Situation) -> Stakes | None:
        """The stakes that an ID carries. Nearly all have a money cube, which a cubeless store passes over."""
        stakes = situation.stakes
        if stakes and not stakes.score:
            try:
                self._valuation(stakes)
            except NotSolvedError as error:
                self._valuation(None)
                log.warning("the ID's cube is left out, and the values are cubeless: %s", error)
                return None
        return stakes

    def _valuation(self, stakes: Stakes | None) -> Valuation:
        if stakes not in self._valuations:
            self._valuations[stakes] = Valuation(self._reader, stakes)
        return self._valuations[stakes]

    def equity(self, position: Where, stakes: Stakes | None = None) -> float:
        """Expected points for the side on roll, before it rolls, with no cube.

        With `stakes`, the value with the best cube action: per unit of cube, or the match-winning chance.
        """
        position = self._position(position)
        return self._valuation(stakes).before_roll(position.mover, position.opponent)

    def values(self, position: Where) -> dict[str, float]:
        """Every solved column, for the side on roll before it rolls."""
        cell = index.cell(self._position(position))
        return {name: self._reader.cell(name, *cell) + 0.0 for name in self.columns or CUBELESS.names}

    def lookup(self, movers: ArrayLike, opponents: ArrayLike, column: str = "equity") -> Floats:
        """One column for many positions, each for its side on roll.

        The last axis of each array holds one side's points, in any order. The other axes are broadcast.
        """
        rows, columns = cells(self.checkers, movers, opponents)
        return self._reader.cells(column, rows.ravel(), columns.ravel()).reshape(rows.shape)

    def plays(
        self, position: Where, roll: Dice | None = None, stakes: Stakes | None = None
    ) -> list[RankedPlay]:
        """All legal plays, best first: cubeless, or for `stakes`. A finished game has none.

        An ID's dice and stakes stand in for those that are not given. If `outcomes` is solved, cubeless
        plays that tie for best come in order of their chance of winning.
        """
        situation = self._situation(position)
        roll = situation.roll if roll is None else roll
        if roll is None:
            raise InputError(f"no roll was given for {situation.position}.")
        stakes = stakes or self._carried(situation)
        valuation = self._valuation(stakes)
        plays = [
            RankedPlay(format_play(moves), after, valuation.after_play(after.opponent, after.mover))
            for moves, after in legal_plays(situation.position, parse_roll(roll))
        ]
        plays.sort(key=lambda play: (-play.equity, index.cell(play.position)))
        if stakes is None and "win" in self.columns:
            tied = [play for play in plays if play.equity >= plays[0].equity - TIE]
            tied.sort(key=lambda play: self._reader.cell("win", *index.cell(play.position)))
            plays[: len(tied)] = tied
        return plays

    def cube_action(self, position: Where, stakes: Stakes | None = None) -> CubeAction | None:
        """The cube decision of the side on roll: for `stakes`, an ID's, or money with a centred cube.

        None if it has none: the opponent owns the cube, it is the Crawford game, or the game is over.
        """
        situation = self._situation(position)
        return self._valuation(stakes or situation.stakes or Stakes()).cube_action(situation.position)

    def evaluate(self, position: Where, roll: Dice | None = None, stakes: Stakes | None = None) -> Evaluation:
        """All that `hypergammon eval` shows. An ID's dice and stakes stand in for those not given."""
        given = self._situation(position)
        situation = replace(
            given, stakes=stakes or given.stakes, roll=given.roll if roll is None else parse_roll(roll)
        )
        stakes, position = stakes or self._carried(given), given.position
        has_cube = stakes or (not given.stakes and "cube_centred" in self.columns)
        return Evaluation(
            situation,
            stakes,
            self.values(position) if self.columns or not stakes else {},
            self.equity(position, stakes) if stakes else None,
            self.cube_action(position, stakes) if has_cube else None,
            self.plays(position, situation.roll, stakes) if situation.roll else None,
        )

    def opening_equity(self, stakes: Stakes | None = None) -> float:
        """The value of the game to the winner of the opening roll, over its 15 possible rolls."""
        start = Position.start(self.checkers)
        return sum(self.plays(start, roll, stakes)[0].equity for roll in OPENING_ROLLS) / len(OPENING_ROLLS)

    def history(self, table: str = CUBELESS.name) -> list[dict[str, Any]]:
        """A record of each sweep of `table` so far. It is read afresh, so it follows a run in progress."""
        files = self._reader.files
        manifest = read_manifest(files)
        if table not in manifest.tables:
            begun = ", ".join(manifest.tables) or "none"
            raise NotSolvedError(f"{files.name} has not begun a table {table!r}. It has: {begun}.")
        return [msgspec.structs.asdict(sweep) for sweep in read_history(files, manifest, table)]


def open_table(store: Location = DEFAULT_STORE) -> Table:
    """Open a store made by `hypergammon solve`: a path or an `s3://` URL."""
    return Table(store)
