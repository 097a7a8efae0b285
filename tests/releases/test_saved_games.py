"""Games that a program saved with release 1.0.0."""

import json
import pickle
import shutil

import msgspec
import pytest

from helpers import DATA
from hypergammon import open_table
from hypergammon.game import Game, PerfectPlayer, Rules

FORMAT1 = DATA / "format1"
LOADERS = {
    "pickle": lambda: pickle.loads((FORMAT1 / "games.pickle").read_bytes()),
    "json": lambda: msgspec.json.decode((FORMAT1 / "games.json").read_bytes(), type=list[Game]),
}


def states():
    """One state just after a play, which holds moves, and one just after a roll, which holds dice."""
    game = Game.start(Rules(checkers=1, length=3), score=(0, 1)).roll(2, 1).act("24/21")
    game = game.act("double").act("take").roll(4, 2).act("24/18")
    return [game, game.roll(6, 5)]


@pytest.mark.parametrize("form", LOADERS)
def test_a_saved_game_loads_equal_and_plays_on(form, tmp_path):
    played, game = LOADERS[form]()
    assert [played, game] == states()
    assert played.roll(6, 5) == game and game.legal_actions() == ["21/10"]
    shutil.unpack_archive(FORMAT1 / "finished.zip", tmp_path / "store")
    with open_table(tmp_path / "store") as table:
        bot = PerfectPlayer(table)
        while not game.over:
            action = bot.choose(game)
            game = game.roll(6, 5) if action == "roll" else game.act(action)
    assert game.score_after[game.winner] == game.score[game.winner] + game.points


def test_a_game_is_still_written_with_the_released_keys():
    for game, saved in zip(states(), json.loads((FORMAT1 / "games.json").read_bytes()), strict=True):
        written = json.loads(msgspec.json.encode(game))
        assert written.pop("rules").items() >= saved.pop("rules").items()
        assert written.items() >= saved.items()
