"""Parquet format 3, saved games and records with house rules, and the names that came with them."""

import pickle

import msgspec
import pytest

from games import read_file
from helpers import DATA, run
from hypergammon import Payoffs, Score, Stakes, open_table
from hypergammon.analysis import analyse
from hypergammon.game import Game, PerfectPlayer, Rules

SAVED = DATA / "house_rules1"
MONEY = Rules(checkers=1, payoffs=Payoffs(gammon=1.5, backgammon=5))
MATCH = Rules(checkers=1, length=3, match_jacoby=True)


def test_an_export_with_other_payoffs_has_them():
    """From the 6, nine throws in 36 do not bear off."""
    table = open_table(SAVED / "payoffs.parquet")
    assert (table.payoffs.gammon, table.payoffs.backgammon) == (1.5, 5)
    assert table.equity("6 v 1") == pytest.approx(1.5 * (27 - 9) / 36)
    assert table.equity("1 v 23", Stakes()) == pytest.approx(5)
    assert table.evaluate("6 v 1").as_dict()["payoffs"] == [1, 1.5, 5]
    assert "cube: 20 positions obey" in run("verify", SAVED / "payoffs.parquet", "--sample", 20).out


def test_an_export_of_a_jacoby_score_has_that_rule():
    table = open_table(SAVED / "jacoby.parquet")
    action = table.cube_action("1 v 23", Stakes(score=Score(3, 2), match_jacoby=True))
    assert action.no_double == action.drop == pytest.approx(0.5) and action.take == pytest.approx(1)
    assert "Jacoby rule: 20 positions obey" in run("verify", SAVED / "jacoby.parquet", "--sample", 20).out
    assert "Jacoby rule" in run("eval", "1 v 23", "--score", "3,2", "--store", SAVED / "jacoby.parquet").error


@pytest.mark.parametrize(
    "load",
    [
        lambda: pickle.loads((SAVED / "games.pickle").read_bytes()),
        lambda: msgspec.json.decode((SAVED / "games.json").read_bytes(), type=list[Game]),
    ],
    ids=["pickle", "json"],
)
def test_a_saved_game_keeps_its_rules_and_plays_on(load):
    games = load()
    assert games == [Game.start(rules).resign(0, 2).next_game().roll(2, 1) for rules in (MONEY, MATCH)]
    assert [game.score for game in games] == [(0, 1.5), (0, 1)]
    for game, name in zip(games, ("payoffs", "jacoby"), strict=True):
        assert PerfectPlayer(open_table(SAVED / f"{name}.parquet")).choose(game) == "24/21"


def test_a_saved_record_keeps_its_rules():
    for name, rules, score in (("payoffs", MONEY, (1.5, 1.5)), ("jacoby", MATCH, (1, 1))):
        (record,) = read_file(SAVED / f"{name}.mat")
        assert (record.rules, record.score) == (rules, score)
    table = open_table(SAVED / "payoffs.parquet")
    report = analyse(table, SAVED / "payoffs.mat", payoffs=table.payoffs, match_jacoby=False).as_dict()
    assert report["records"][0]["rules"]["payoffs"] == {"gammon": 1.5, "backgammon": 5}
