"""Games to test with: the samples, games played to order, and stores that hold match scores."""

import shutil
from functools import cache
from random import Random

from helpers import DATA
from hypergammon import Score, Stakes
from hypergammon.game import Game
from hypergammon.model import match
from hypergammon.probe.source import TableSource
from hypergammon.records.files import read_bytes
from hypergammon.records.house_rules import Assumptions
from hypergammon.records.record import GameRecord, MatchRecord
from hypergammon_pipeline.cli.solve import solve_for

SAMPLES = DATA / "games"
HABITS = DATA / "habits"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def read(text, **assumed):
    (record,) = read_bytes(text.encode(), Assumptions(**assumed))
    return record


def read_file(path, assumed=None):
    return read_bytes(path.read_bytes(), assumed, str(path))


def step(game, action, random):
    return game.roll(random.randint(1, 6), random.randint(1, 6)) if action == "roll" else game.act(action)


def at_random(game, random):
    """Any legal action, but seldom a double."""
    actions = game.legal_actions()
    return "roll" if "roll" in actions and random.random() < 0.85 else random.choice(actions)


def played(rules, games, seed, choose=at_random):
    """The record of so many games, or of a match if it ends sooner."""
    random, records, game = Random(seed), [], Game.start(rules)
    while True:
        states = [game]
        while not game.over:
            game = step(game, choose(game, random), random)
            states += [game] * (game is not states[-1])
        records.append(GameRecord(len(records) + 1, tuple(states)))
        if len(records) == games or game.match_over:
            return MatchRecord(("north", "south"), tuple(records))
        game = game.next_game()


def with_scores(store, length, factory):
    """A copy of `store`, made once, with every score of a match to `length`."""
    return _with_scores(store, length, factory.getbasetemp())


@cache
def _with_scores(store, length, folder):
    copy = shutil.copytree(store, folder / f"to-{length}" / store.name, dirs_exist_ok=True)
    scores = [Score(away, away) for away in range(1, length + 1)] + match.scores_to(length)
    TableSource(str(copy), solve_for).open([Stakes(score=score) for score in scores]).close()
    return copy
