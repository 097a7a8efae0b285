"""The keys of each command's output that the manual documents. Keys may be added."""

import shutil

import pytest

from helpers import DATA, run
from hypergammon import open_table

PLAY = "play position equity"
TOTALS = "checker_error cube_error luck unforced_plays cube_decisions mistakes error_rate"
RECORDS = ["best_roll", "worst_roll", "biggest_error"]
MATCH = """\
 0 point match

 Game 1
 north : 0                      south : 0
  1) 21: 24/21                   42: 24/18
  2)  Doubles => 2                Drops
      Wins 1 point
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    store = tmp_path_factory.mktemp("finished")
    shutil.unpack_archive(DATA / "format1" / "finished.zip", store)
    return store


def assert_keys(found, keys):
    """Of one object, or of each in a list that is not empty."""
    assert found
    for each in found if isinstance(found, list) else [found]:
        assert each.keys() >= set(keys.split())


def test_status(store1):
    status = run("status", "--store", store1, "--json").json
    assert_keys(status, "checkers format_version tables scores")
    keys = "converged sweeps residual opening_equity sha256 tolerance checkpoint extrapolation algorithm"
    assert_keys(list(status["tables"].values()), keys)
    assert f"sha256 {status['tables']['cube']['sha256']}" in run("status", "--store", store1).out


def test_eval_for_money(finished):
    answer = run("eval", "13 v 20", "--roll", 53, "--store", finished, "--json").json
    assert_keys(answer, "position gnubg_id xgid finished stakes cube_action roll plays")
    assert_keys(answer, "equity win win_gammon win_backgammon lose_gammon lose_backgammon win_only")
    assert_keys(answer, "cube_owned cube_centred cube_opponent jacoby_centred jacoby_beaver_centred")
    assert_keys(answer, "equity_gammons")
    assert_keys(answer["cube_action"], "action double response no_double take pass beaver")
    assert_keys(answer["plays"], PLAY)
    assert answer["stakes"] is None
    with open_table(finished) as table:
        assert table.evaluate("13 v 20", "53").as_dict() == answer


@pytest.mark.parametrize("owner", ["centred", "mover", "opponent"])
def test_eval_with_a_cube(finished, owner):
    answer = run("eval", "13 v 20", "--owner", owner, "--store", finished, "--json").json
    assert_keys(answer, "cubeful_equity")
    assert_keys(answer["stakes"], "cube owner jacoby beavers score")
    assert answer["stakes"]["owner"] == owner


def test_eval_in_a_match(finished):
    answer = run("eval", "13 v 20", "--score", "3,2", "--store", finished, "--json").json
    assert_keys(answer, "match_winning_chance")
    assert_keys(answer["stakes"]["score"], "away opponent_away crawford")


def test_plan(store):
    plan = run("plan", "--checkers", 1, "--store", store, "--json").json
    assert_keys(plan, "memory disk finished_store parquet free_disk tasks seconds tables")
    assert_keys(plan["tables"]["cubeless"], "traffic_per_sweep")


def test_met(finished, copy_of):
    done = run("met", "--checkers", 1, "--length", 3, "--store", copy_of(finished))
    header, *rows = (line.split(",") for line in done.out.splitlines())
    assert header[:4] == ["away", "opponent_away", "state", "match_win"]
    assert {row[2] for row in rows} == {"normal", "crawford", "post-crawford"}


def test_facts(finished):
    facts = run("facts", "--top", 2, "--store", finished, "--json").json
    assert_keys(facts, "checkers opening_equity openings top reach")
    assert_keys(facts["openings"], f"roll {PLAY}")
    for name in RECORDS:
        records = [facts[name], *facts["top"][name]]
        assert_keys(records, "position roll value rank equity best worst reachable rolls")
        assert_keys([facts[name]["best"], facts[name]["worst"]], PLAY)
    reach = facts["reach"]
    assert_keys(reach, "legal reachable by_rolls shortest_game start hardest")
    assert_keys(reach["by_rolls"], "rolls positions")
    route = run("facts", "--route", "13 v 20", "--store", finished, "--json").json
    assert_keys([route, reach["start"], *reach["hardest"]], "position reachable rolls route")
    assert_keys(route["route"], "roll play position")


def test_rollout(finished):
    rollout = run("rollout", "--games", 20, "--seed", 1, "--store", finished, "--json").json
    assert_keys(rollout, "games seed agrees results")
    assert_keys(list(rollout["results"].values()), "mean standard_error table")


def test_analyse(finished, tmp_path):
    (tmp_path / "game.mat").write_text(MATCH, "utf-8")
    analysis = run("analyse", tmp_path / "game.mat", "--store", finished, "--json").json
    assert_keys(analysis["players"], f"name unit {TOTALS}")
    assert_keys(analysis["records"], "file names rules score notes")
    (game,) = analysis["games"]
    assert_keys(game, "record game score crawford winner points ending start_equity end_equity")
    assert_keys(game["players"], TOTALS)
    assert_keys(game["decisions"], "move player kind position roll cube chosen best equity loss")
    assert_keys(game["rolls"], "move player roll luck")
    assert {decision["kind"] for decision in game["decisions"]} == {"play", "double", "take"}
    assert (game["ending"], analysis["players"][0]["unit"]) == ("dropped", "points")
