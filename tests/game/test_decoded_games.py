"""A site stores a `Game` as JSON, and may get it back from a browser."""

import json
from contextlib import suppress
from random import Random

import msgspec
import pytest

from games import at_random, step
from hypergammon import HypergammonError, open_table
from hypergammon.game import Game, PerfectPlayer, Rules

MATCH = {"checkers": 1, "length": 5}
ROLLED = Game.start(Rules(checkers=1)).roll(2, 1).act("24/21").roll(6, 5)
BEFORE_ROLL = {"phase": "roll", "dice": None}
OVER = {"phase": "over", "dice": None}
FINISHED = {"mover": [3], "opponent": [0]}


def decoded(**changes):
    return msgspec.json.decode(json.dumps(json.loads(msgspec.json.encode(ROLLED)) | changes), type=Game)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"on_roll": 7}, "on_roll must be player 0 or 1, not 7"),
        ({"on_roll": -1}, "on_roll must be player 0 or 1"),
        ({"owner": 5}, "the cube's owner must be player 0 or 1, not 5"),
        ({"last": [2, "roll", []]}, "the last to act must be player 0 or 1"),
        ({"cube": 3}, "a cube shows 1, 2, 4"),
        ({"cube": 2, "rules": {"checkers": 1, "cube": False}}, "no cube"),
        ({"cube": 2, "rules": MATCH}, "one side must own it"),
        ({"owner": 0, "rules": MATCH}, "nobody owns it"),
        ({"cube": 2, "owner": 0, "rules": MATCH, "score": [4, 0], "crawford": True}, "in the Crawford game"),
        ({"score": [-1, 0]}, "no game is played at a score of -1-0"),
        ({"score": [5, 0], "rules": MATCH}, "no game is played at a score of 5-0"),
        ({"crawford": True}, "there is no Crawford game"),
        ({"rules": {"checkers": 2}}, "has 1 checkers a side, and the rules have 2"),
        ({"dice": [7, 1]}, "not a roll"),
        ({"dice": None}, "must have dice"),
        ({"phase": "roll"}, "must have no dice"),
        ({"winner": 0}, "has no winner"),
        ({"points": 2}, "no points yet"),
        (OVER | {"points": 1}, "must have a winner"),
        (OVER | {"winner": 0}, "at least 1 point"),
        (OVER | {"winner": 2, "points": 1}, "the winner must be player 0 or 1"),
        (OVER | {"winner": 1, "points": 2, "position": FINISHED}, "player 1 is not the winner"),
        (BEFORE_ROLL | {"position": FINISHED}, "is a finished game"),
        ({"phase": "opening", "dice": None}, "the sides must be alike"),
        ({"phase": "doubled", "dice": None, "cube": 2, "owner": 0}, "the other player owns the cube"),
    ],
)
def test_a_state_that_cannot_be_is_refused_as_it_is_decoded(changes, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        decoded(**changes)


@pytest.mark.parametrize(
    "rules", [Rules(cube=False), Rules(checkers=1, jacoby=True, beavers=True), Rules(checkers=2, length=4)]
)
def test_every_state_that_legal_actions_reach_is_decoded(rules):
    random, game = Random(1), Game.start(rules)
    for _ in range(300):
        for state in [game] if game.over else [game, game.resign(random.randrange(2), 2)]:
            assert msgspec.json.decode(msgspec.json.encode(state), type=Game) == state
        if game.over:
            game = Game.start(rules) if game.match_over else game.next_game()
        else:
            game = step(game, at_random(game, random), random)


def test_dice_may_come_in_the_order_that_they_fell():
    assert decoded(dice=[5, 6]) == decoded() == ROLLED


def test_a_state_that_is_built_is_checked_too():
    with pytest.raises(HypergammonError, match="the phase is one of opening, roll"):
        Game(rules=ROLLED.rules, position=ROLLED.position, phase="rolling")
    with pytest.raises(HypergammonError, match="player 0 or 1, not 2"):
        ROLLED.seen_by(2)


def test_whatever_is_decoded_plays_to_its_end(store1):
    options = {
        "on_roll": [0, 1, 2],
        "owner": [None, 0, 1, -1],
        "winner": [None, None, 0, 1],
        "points": [0, 0, 1, -1],
        "cube": [0, 1, 2, 4],
        "phase": ["opening", "roll", "play", "doubled", "over"],
        "dice": [None, None, [1, 2], [0, 0]],
        "crawford": [False, True],
        "position": [FINISHED, {"mover": [9], "opponent": [9]}, {"mover": [9, 9], "opponent": [3, 3]}],
        "rules": [{"checkers": 1, rule: on} for rule, on in (("cube", False), ("jacoby", True))],
    }
    random, bot, games = Random(1), PerfectPlayer(open_table(store1)), []
    for _ in range(1500):
        with suppress(msgspec.ValidationError):
            games.append(
                decoded(**{key: random.choice(options[key]) for key in random.sample([*options], 3)})
            )
    assert len({game.phase for game in games}) >= 3
    for game in games:
        while not game.over:
            action = bot.choose(game)
            assert action in game.legal_actions()
            game = game.roll(6, 5) if action == "roll" else game.act(action)
        assert sum(game.next_game().score) == game.points > 0
