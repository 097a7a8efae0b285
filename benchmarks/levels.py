"""The error rate of each level, as `hypergammon analyse` counts it, and what it loses by them.

    python benchmarks/levels.py --store tables/hyper3.zarr
    python benchmarks/levels.py --match 5    # games at scores drawn from those of a match to 5
    python benchmarks/levels.py --fit        # find each level's blur anew

Each level plays itself for money with a cube, and both sides' decisions are graded.
"""

import argparse
from math import sqrt
from random import Random

from hypergammon import Table, open_table
from hypergammon.analysis.grading import Decision, grade_game
from hypergammon.game import Game, Rules
from hypergammon.game.levels import LEVELS, blurred_action
from hypergammon.probe.table import consult
from hypergammon.records.record import GameRecord

SMALL, ABSURD = 0.08, 0.5


def decisions_of_a_game(table: Table, blur: float, length: int, seed: int) -> list[Decision]:
    dice = Random(seed)
    score = (dice.randrange(length), dice.randrange(length)) if length else (0, 0)
    crawford = length > 1 and score.count(length - 1) == 1 and (0 in score or dice.random() < 0.5)
    states = [Game.start(Rules(checkers=table.checkers, length=length), score, crawford)]
    while not (game := states[-1]).over:
        action = consult(table, lambda view: blurred_action(view, game, blur, seed))
        after = game.roll(dice.randint(1, 6), dice.randint(1, 6)) if action == "roll" else game.act(action)
        states += [after] * (after is not game)
    return [each.decision for each in grade_game(GameRecord(1, tuple(states)), table).events if each.decision]


def error_rate(games: list[list[Decision]]) -> tuple[float, float]:
    """With its standard error, for which the games are the independent draws."""
    pairs = [
        (sum(each.normalised_loss for each in game), sum(each.counts for each in game)) for game in games
    ]
    counted = sum(count for _, count in pairs)
    rate = sum(loss for loss, _ in pairs) / counted
    return 1000 * rate, 1000 * sqrt(sum((loss - rate * count) ** 2 for loss, count in pairs)) / counted


def describe(games: list[list[Decision]]) -> str:
    decisions = [each for game in games for each in game]
    losses = [each.normalised_loss for each in decisions if each.is_mistake]
    rate, error = error_rate(games)
    if not losses:
        return f"error rate {rate:.1f}, no mistakes"
    wrong = len(losses) / sum(each.counts for each in decisions)
    cube = sum(each.normalised_loss for each in decisions if each.kind != "play") / sum(losses)
    return (
        f"error rate {rate:4.1f} ± {error:.1f}, wrong in {wrong:.0%}"
        f" of decisions, loses {sum(losses) / len(games) / 2:.2f} a game, {cube:.0%} of it by the cube; "
        f"{sum(loss < SMALL for loss in losses) / len(losses):.0%} of mistakes under {SMALL}, "
        f"{sum(loss > ABSURD for loss in losses) / len(losses):.1%} over {ABSURD}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", default="tables/hyper3.zarr")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--match", type=int, default=0)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    table = open_table(arguments.store)

    def play(blur: float, seeds: range) -> list[list[Decision]]:
        return [decisions_of_a_game(table, blur, arguments.match, seed) for seed in seeds]

    for name, (target, blur) in LEVELS.items():
        # The rate is roughly in proportion to the blur. The fit has games of its own.
        for games in (arguments.games // 8, arguments.games // 4, arguments.games) * (
            arguments.fit and target > 0
        ):
            blur *= (target / error_rate(play(blur, range(10**6, 10**6 + games)))[0]) ** 0.8
        print(
            f"{name:12} {target:2}, blur {blur:.4f}: {describe(play(blur, range(arguments.games)))}",
            flush=True,
        )


if __name__ == "__main__":
    main()
