"""Self-play under the plain rules, against what the tables promise.

The tables only choose. Dice, moves and scoring come from `Game`, which shares nothing with the kernels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import sqrt
from random import Random
from statistics import fmean

from hypergammon.errors import InputError
from hypergammon.game.player import PerfectPlayer
from hypergammon.game.state import Game, Rules
from hypergammon.probe.table import Table
from hypergammon.rules.dice import OPENING_ROLLS
from hypergammon.rules.position import Position
from hypergammon.rules.stakes import Stakes

LIMIT = 4
"""How many standard errors a rollout may be from the table."""

_RATES: dict[str, Callable[[int], bool]] = {
    "win": lambda points: points > 0,
    "win_gammon": lambda points: points > 1,
    "win_backgammon": lambda points: points > 2,
    "lose_gammon": lambda points: points < -1,
    "lose_backgammon": lambda points: points < -2,
}


@dataclass(frozen=True)
class Measure:
    mean: float
    standard_error: float
    table: float | None
    """None if the store does not hold it."""

    def agrees(self, games: int) -> bool:
        """A rare result that never came up leaves no spread to measure, so a few games' swing is allowed."""
        return self.table is None or abs(self.mean - self.table) <= LIMIT * max(
            self.standard_error, 6 / games
        )


def self_play(player: PerfectPlayer, game: Game, dice: Random) -> Iterator[Game]:
    """`game`, and every state from there to its end."""
    yield game
    while not game.over:
        if game.dice:
            game = game._played(player._best_play(game))
        elif (action := player.choose(game)) != "roll":
            game = game.act(action)
        elif (game := game.roll(dice.randint(1, 6), dice.randint(1, 6))).phase == "opening":
            continue
        yield game


def rollout(
    table: Table, games: Iterable[object], seed: int, stakes: Stakes | None, position: Position | None = None
) -> dict[str, Measure]:
    """Play once for each of `games`, for the side on roll in `position`, or else the side that opens."""
    if position and position.finished:
        raise InputError(f"{position} is a finished game, so there is nothing to play out.")
    player, dice, start = PerfectPlayer(table), Random(seed), _start(table.checkers, stakes, position)
    results: Counter[int] = Counter()
    for _ in games:
        *_, end = self_play(player, start if position else start.roll(*dice.choice(OPENING_ROLLS)), dice)
        results[(end.points if end.winner == 0 else -end.points) // start.cube] += 1
    equity = table.equity(position, stakes) if position else table.opening_equity(stakes)
    measures = {"equity": _measure(results, table._valuation(stakes).points, equity)}
    if stakes is None:
        rates = _table_rates(table, position)
        measures |= {name: _measure(results, happened, rates.get(name)) for name, happened in _RATES.items()}
    return measures


def _start(checkers: int, stakes: Stakes | None, position: Position | None) -> Game:
    if stakes is None:
        game = Game.start(Rules(checkers=checkers, cube=False))
    elif score := stakes.score:
        length = max(score.away, score.opponent_away)
        won = length - score.away, length - score.opponent_away
        game = Game.start(Rules(checkers=checkers, length=length), won, score.crawford)
    else:
        game = Game.start(Rules(checkers=checkers, jacoby=stakes.jacoby, beavers=stakes.beavers))
    if stakes:
        game = replace(game, cube=stakes.cube, owner={"mover": 0, "opponent": 1}.get(stakes.owner))
    return replace(game, position=position, phase="roll") if position else game


def _measure(results: Counter[int], worth: Callable[[int], float], expected: float | None) -> Measure:
    games = results.total()
    mean = sum(worth(points) * count for points, count in results.items()) / games
    squares = sum((worth(points) - mean) ** 2 * count for points, count in results.items())
    return Measure(mean, sqrt(squares / max(games - 1, 1) / games), expected)


def _table_rates(table: Table, position: Position | None) -> dict[str, float]:
    if "win" not in table.columns:
        return {}
    if position:
        return table.values(position)
    start = Position.start(table.checkers)
    replies = [table.values(table.plays(start, roll)[0].position) for roll in OPENING_ROLLS]
    theirs = {name: fmean(values[name] for values in replies) for name in _RATES}
    rates = {"win": 1 - theirs["win"]}
    for kind in ("gammon", "backgammon"):
        rates |= {f"win_{kind}": theirs[f"lose_{kind}"], f"lose_{kind}": theirs[f"win_{kind}"]}
    return rates
