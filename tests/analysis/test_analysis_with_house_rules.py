"""A file is graded under the rules that it was played by, or not at all."""

import re
import shlex
from dataclasses import replace

import pytest

from games import HABITS, played, read, sample
from helpers import reference, run
from hypergammon import HypergammonError, open_table
from hypergammon.analysis import analyse
from hypergammon.game import Game, Rules
from hypergammon.records import to_mat
from hypergammon.records.writer import format_mat

PLAYSTRATEGY = HABITS / "jacoby-in-match.sgf"
TENTHS = Rules(checkers=1, payoffs="1,1.1,7.3")
JACOBY = Rules(checkers=1, length=3, match_jacoby=True)


def untagged(record):
    return re.sub(r"; \[(Jacoby|Payoffs).*", "", format_mat(record))


def never_doubling(game, random):
    return game.legal_actions()[0]


@pytest.mark.parametrize(
    "rules",
    [
        TENTHS,
        Rules(checkers=2, payoffs="1,3,5", jacoby=True, beavers=True),
        Rules(checkers=2, payoffs="1,1.3333333333333333,2", cube=False),
        Rules(checkers=2, length=7, match_jacoby=True),
    ],
    ids=str,
)
def test_a_saved_record_reads_back_under_its_rules(rules):
    for seed in range(3):
        record = played(rules, 6, seed)
        back = read(format_mat(record))
        assert back.games == record.games and not [note for note in back.notes if "scored as" in note]


def test_a_resigned_gammon_reads_back_with_its_points():
    for rules, points in ((TENTHS, 1.1), (JACOBY, 1)):
        states = [Game.start(rules)]
        assert read(to_mat([*states, states[0].resign(1, 2)])).score == (points, 0)


def test_a_fraction_is_refused_with_its_line_where_no_payoff_has_one():
    text = to_mat([Game.start(TENTHS), Game.start(TENTHS).resign(1, 2)])
    with pytest.raises(HypergammonError, match=r"game 1, line \d+: .* whole number, not 1.1.* --payoffs"):
        read(re.sub(r"; \[Payoffs.*", "", text))
    with pytest.raises(HypergammonError, match="not payoffs"):
        read(text.replace("1,1.1,7.3", "steep"))


def test_a_blank_last_play_is_found_by_what_the_loss_was_paid():
    """Bearing off would save the gammon, so the loser of 3 points cannot have done so."""
    text = '; [Payoffs "1,3,5"]\n0 point match\nGame 1\na : 0   b : 0\n; Set Pos=-B----A-----------------a-\n'
    text += " 1) 21:                         21: 1/0\n"
    ends = [read(f"{text}{'':35}Wins {points} points", checkers=3).games[0].end for points in (1, 3)]
    assert [(end.position.result, end.points) for end in ends] == [(-1, 1), (-2, 3)]


def test_money_games_are_graded_only_with_their_own_payoffs(store1, tenths1, tmp_path):
    record, path = played(TENTHS, 5, seed=2), tmp_path / "games.mat"
    tagged = analyse(open_table(tenths1), format_mat(record).encode())
    assert "money, payoffs 1,1.1,7.3" in tagged.text() and "payoffs 1,1.1,7.3" in tagged.html()
    path.write_text(format_mat(record))
    assert re.search("payoffs 1,1.1,7.3, and .* is for 1,2,3", run("analyse", path, "--store", store1).error)
    assert "--payoffs 1,2,3 is ignored" in run("analyse", path, "--store", tenths1, "--payoffs", "1,2,3").out
    refusal = run("analyse", path, "--store", tmp_path / "new", "--solve-missing").error
    assert "solve --checkers 1 --payoffs 1,1.1,7.3" in refusal and not (tmp_path / "new").exists()

    path.write_text(untagged(record))
    flagged = run("analyse", path, "--store", tenths1, "--payoffs", "1,1.1,7.3", "--json").json
    assert flagged["games"] == tagged.as_dict()["games"]
    path.write_text(format_mat(played(Rules(checkers=1), 2, seed=2)))
    refusal = run("analyse", path, "--store", tenths1).error
    assert re.search("payoffs 1,2,3, and .* is for 1,1.1,7.3.* pass --payoffs 1,1.1,7.3", refusal)


def test_other_payoffs_are_sent_to_their_own_default_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.mat").write_text(format_mat(played(replace(TENTHS, cube=False), 2, seed=2)))
    advice = run("analyse", "games.mat", "--solve-missing").error.split(". Use ")[1].split()
    assert "payoffs 1,1.1,7.3" in run("analyse", "games.mat", "--solve-missing", *advice).out
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["hyper1-1-1.1-7.3.zarr"]


def test_a_match_is_not_graded_when_it_is_said_to_have_other_payoffs(jacoby_match1):
    with pytest.raises(HypergammonError, match="a match is played with payoffs 1,2,3, not 1,3,5"):
        analyse(open_table(jacoby_match1), format_mat(played(JACOBY, 9, 1)).encode(), payoffs="1,3,5")


@pytest.mark.parametrize(
    ("store", "rules"), [("tenths1", replace(TENTHS, cube=False)), ("jacoby_match1", JACOBY)]
)
def test_the_start_and_the_luck_and_the_errors_add_up_to_the_result(store, rules, request):
    table = open_table(request.getfixturevalue(store))
    for seed in range(3):
        for game in analyse(table, format_mat(played(rules, 4, seed)).encode()).as_dict()["games"]:
            first, second = (
                each["luck"] - each["checker_error"] - each["cube_error"] for each in game["players"]
            )
            assert game["start_equity"] + first - second == pytest.approx(game["end_equity"], abs=1e-6)


def test_a_mistake_in_a_jacoby_match_is_seen_again_with_its_flags(jacoby_match1):
    text = format_mat(played(JACOBY, 9, seed=1))
    games = analyse(open_table(jacoby_match1), text.encode()).as_dict()["games"]
    plays = [each for game in games for each in game["decisions"] if each["kind"] == "play"]
    for each in plays[:5]:
        answer = run("eval", each["xgid"], *each["eval_flags"], "--store", jacoby_match1, "--json").json
        assert {play["play"]: play["equity"] for play in answer["plays"]}[each["chosen"]] == each["equity"]
    assert plays


def test_playstrategy_has_the_jacoby_rule_unless_it_is_turned_off():
    text = PLAYSTRATEGY.read_text(encoding="utf-8")
    record = read(text)
    assert record.rules == Rules(checkers=2, length=5, match_jacoby=True) and record.score == (1, 0)
    assert record.notes[0].startswith("Jacoby rule in the match: on, as PlayStrategy plays")
    off = read(text, match_jacoby=False)
    assert not off.rules.match_jacoby and "is worth 2 by the rules" in off.notes[1]


def test_the_scores_of_a_match_show_its_rule_and_outweigh_a_tag():
    rules = Rules(checkers=1, length=9)
    with_rule, without = (
        played(replace(rules, match_jacoby=on), 3, 1, never_doubling) for on in (True, False)
    )
    assert read(untagged(with_rule)).games == with_rule.games
    assert "on, as the games show" in read(untagged(with_rule)).notes[0]
    mistagged = read('; [Jacoby "On"]\n' + format_mat(without))
    assert mistagged.games == without.games and "off, as the games show" in mistagged.notes[0]


def test_a_standard_match_says_nothing_of_the_rule_unless_asked():
    assert not read(sample("match3.sgf")).notes
    assert "pass --match-jacoby" in read(sample("match3.sgf"), jacoby=True).notes[0]
    assert read(sample("match3.sgf"), match_jacoby=True).rules.match_jacoby


def test_a_gammon_that_is_scored_as_the_one_point_that_the_match_needs_shows_nothing():
    record = played(Rules(checkers=1, length=3), 1, 1, never_doubling)
    text = re.sub(r"Wins \d points", "Wins 1 point", format_mat(record))
    assert read(text).rules.match_jacoby and not read(text.replace(": 0", ": 2")).rules.match_jacoby


def test_the_refusal_of_a_match_names_one_command_for_all_its_scores(store1, copy_of, tmp_path):
    store, path = copy_of(store1), tmp_path / "match.mat"
    path.write_text(format_mat(played(replace(JACOBY, length=2), 9, 1, never_doubling)))
    refusal = run("analyse", path, "--store", store).error
    assert refusal.count("hypergammon solve") == 1 and refusal.endswith("--match 2 --match-jacoby")
    assert run(*shlex.split(refusal.split("Run: hypergammon")[1])).code == 0
    assert "match to 2, Jacoby" in run("analyse", path, "--store", store).out


@pytest.mark.slow
def test_a_game_from_playstrategy_is_graded_with_no_gammons_and_the_output_says_so(jacoby_match2):
    done = run("analyse", PLAYSTRATEGY, "--store", jacoby_match2)
    assert "match to 5, Jacoby" in done.out and "as PlayStrategy plays" in done.out
    (game,) = run("analyse", PLAYSTRATEGY, "--store", jacoby_match2, "--json").json["games"]
    (row,) = (
        row for row in reference("met2_jacoby.csv") if (row["away"], row["opponent_away"]) == ("5", "4")
    )
    assert game["end_equity"] == pytest.approx(1 - float(row["match_win"]), abs=1e-7)
    refusal = run("analyse", PLAYSTRATEGY, "--store", jacoby_match2, "--no-match-jacoby").error
    assert "it has the match with --match-jacoby" in refusal
