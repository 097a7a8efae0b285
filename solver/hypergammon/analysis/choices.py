"""What each choice of a decision would cost, before one is made: for hints and quizzes."""

from __future__ import annotations

from dataclasses import replace
from random import Random
from typing import Literal

from hypergammon.analysis.grading import Decision, decision_between
from hypergammon.errors import InputError
from hypergammon.game.player import action_values
from hypergammon.game.state import Game, Rules
from hypergammon.probe.view import View

Topic = Literal["any", "play", "cube"]

CLOSE_PLAY, CLOSE_CUBE = (0.005, 0.06), (0.005, 0.12)
"""What the second-best choice of a close decision loses, on the scale of money play."""

_MOST_GAMES = 100


def faced(view: View, game: Game) -> Decision | None:
    """The decision of the player in turn, with the best choice made. None if it can only roll."""
    if game.phase in ("opening", "over"):
        return None
    values = action_values(view, game)
    best = next(iter(values))
    return decision_between(view, game, game.roll(2, 1) if best == "roll" else game.act(best), values)


def each_choice(decision: Decision) -> list[Decision]:
    """The same decision with each of its choices made, best first."""
    return [replace(decision, chosen=choice) for choice in decision.choices]


def _is_close(decision: Decision, topic: Topic) -> bool:
    about = "play" if decision.kind == "play" else "cube"
    if topic not in ("any", about) or len(decision.choices) < 2:
        return False
    least, most = CLOSE_PLAY if about == "play" else CLOSE_CUBE
    second = each_choice(decision)[1]
    return second.is_mistake and least <= second.normalised_loss <= most


def at_any_score(rules: Rules, seed: int) -> Game:
    """The start of a game. In a match its score is drawn, short of match point, where the cube is dull."""
    random, most = Random(seed), max(rules.length - 2, 0)
    return Game.start(rules, (random.randint(0, most), random.randint(0, most)))


def close_decision(view: View, start: Game, topic: Topic, seed: int) -> Game:
    """A close decision from a game of perfect play that begins at `start`. The seed repeats it."""
    if topic == "cube" and not (start.stakes and start.stakes.may_double):
        raise InputError("a game without a cube has no cube decisions.")
    random = Random(seed)
    for _ in range(_MOST_GAMES):
        game, close = start, []
        while not game.over:
            decision = faced(view, game)
            if decision and _is_close(decision, topic):
                close.append(game)
            if decision and decision.chosen in game.legal_actions():
                game = game.act(decision.chosen)
            else:
                game = game.roll(random.randint(1, 6), random.randint(1, 6))
        if close:
            return random.choice(close)
    raise InputError(f"{_MOST_GAMES} games of perfect play had no close decision of this kind: try another.")
