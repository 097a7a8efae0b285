"""Self-play under the plain rules, against what the tables promise.

The tables only choose. Dice, moves and scoring come from `Game`, which shares nothing with the kernels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from math import sqrt
from random import Random
from statistics import fmean
from typing import Any

from hypergammon.analysis.summary import columns
from hypergammon.errors import InputError
from hypergammon.game.player import best_action, best_play
from hypergammon.game.state import Game, Rules
from hypergammon.probe.source import TableSource
from hypergammon.probe.table import consult
from hypergammon.probe.view import View
from hypergammon.rules.dice import OPENING_ROLLS
from hypergammon.rules.ids import parse_situation
from hypergammon.rules.position import Position
from hypergammon.rules.stakes import Stakes, parse_score

LIMIT = 4
"""How many standard errors a rollout may be from the table."""
MOST_GAMES = 10**9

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


@dataclass(frozen=True)
class Rollout:
    games: int
    seed: int
    position: Position | None
    """None for games from the opening."""
    measures: dict[str, Measure]

    @property
    def disagreements(self) -> list[str]:
        """The measures that are further from the table than chance explains."""
        return [name for name, measure in self.measures.items() if not measure.agrees(self.games)]

    def as_dict(self) -> dict[str, Any]:
        """The document that `hypergammon rollout --json` prints."""
        results = {name: asdict(measure) for name, measure in self.measures.items()}
        return {"games": self.games, "seed": self.seed, "agrees": not self.disagreements, "results": results}

    def __str__(self) -> str:
        side = f"the side on roll in {self.position}" if self.position else "the side that opens"
        rows = [("", "rollout", "standard error", "table", "errors apart")]
        lines = columns(rows + [_row(*each) for each in self.measures.items()], "<>>>>")
        return "\n".join([f"{self.games:,} games, for {side}:", *lines])


def _row(name: str, measure: Measure) -> tuple[str, ...]:
    row = name, f"{measure.mean:.5f}", f"{measure.standard_error:.5f}"
    if measure.table is None:
        return *row, "not solved", ""
    apart = (
        f"{(measure.mean - measure.table) / measure.standard_error:+.1f}" if measure.standard_error else ""
    )
    return *row, f"{measure.table:.5f}", apart


def rollout_stakes(
    *, cubeful: bool, jacoby: bool, beavers: bool, score: str | None, crawford: bool
) -> Stakes | None:
    """The stakes that the command's flags name, with a centred cube. None if there are no flags."""
    if crawford and score is None:
        raise InputError("--crawford needs a match score: add --score A,B.")
    away = None if score is None else parse_score(score, crawford)
    if away or cubeful or jacoby or beavers:
        return Stakes(jacoby=jacoby, beavers=beavers, score=away)
    return None


def rollout(
    source: TableSource,
    games: int,
    seed: int,
    stakes: Stakes | None = None,
    where: str | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Rollout:
    """Play `games` games from `where`, or from the opening. An ID's stakes stand in for `stakes`."""
    if not 2 <= games <= MOST_GAMES:
        raise InputError(f"a rollout has from 2 to {MOST_GAMES:,} games, not {games}.")
    checkers, position = source.checkers(), None
    if where is not None:
        situation = parse_situation(where, checkers)
        position, stakes = situation.position, stakes or situation.stakes
    with source.open([stakes], checkers) as table:
        measures = consult(
            table, lambda view: _play_out(view, progress(range(games)), seed, stakes, position)
        )
    return Rollout(games, seed, position, measures)


def self_play(view: View, game: Game, dice: Random) -> Iterator[Game]:
    """`game`, and every state from there to its end."""
    yield game
    while not game.over:
        if game.dice:
            game = game._played(best_play(view, game))
        elif (action := best_action(view, game)) != "roll":
            game = game.act(action)
        elif (game := game.roll(dice.randint(1, 6), dice.randint(1, 6))).phase == "opening":
            continue
        yield game


def _play_out(
    view: View, games: Iterable[object], seed: int, stakes: Stakes | None, position: Position | None = None
) -> dict[str, Measure]:
    """Play once for each of `games`, for the side on roll in `position`, or else the side that opens."""
    if position and position.finished:
        raise InputError(f"{position} is a finished game, so there is nothing to play out.")
    dice, start = Random(seed), _start(view.checkers, stakes, position)
    results: Counter[int] = Counter()
    for _ in games:
        *_, end = self_play(view, start if position else start.roll(*dice.choice(OPENING_ROLLS)), dice)
        results[(end.points if end.winner == 0 else -end.points) // start.cube] += 1
    equity = view.equity(position, stakes) if position else view.opening_equity(stakes)
    measures = {"equity": _measure(results, view.valuation(stakes).points, equity)}
    if stakes is None:
        rates = _table_rates(view, position)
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


def _table_rates(view: View, position: Position | None) -> dict[str, float]:
    if position:
        return view.values(position)
    if not _RATES.keys() <= set(view.columns):
        return {}
    start = Position.start(view.checkers)
    replies = [view.values(view.plays(start, roll)[0].position) for roll in OPENING_ROLLS]
    theirs = {name: fmean(values[name] for values in replies) for name in _RATES}
    rates = {"win": 1 - theirs["win"]}
    for kind in ("gammon", "backgammon"):
        rates |= {f"win_{kind}": theirs[f"lose_{kind}"], f"lose_{kind}": theirs[f"win_{kind}"]}
    return rates
