"""What the tables are worth under other payoffs, and under the Jacoby rule in a match."""

import numpy as np
import pytest

import plain_match
from forgery import whole
from helpers import reference, run
from hypergammon import Payoffs, Stakes, open_table
from hypergammon.model import index, match
from hypergammon.rules.payoffs import MAX_PAYOFF


def solved(store, checkers, *flags):
    done = run("solve", "--checkers", checkers, "--store", store, "--no-parquet", *flags)
    assert done.code == 0, done.err
    return store


def test_steep_payoffs_give_the_reference_values(steep2):
    table, rows = open_table(steep2), reference("payoffs_1_3_5.csv")
    assert table.payoffs == Payoffs(3, 5) and len(rows) == 200
    for row in rows:
        values = table.values(row.pop("position"))
        assert {name: values[name] for name in row} == pytest.approx(
            {name: float(value) for name, value in row.items()}, abs=1e-12, rel=0
        )


@pytest.mark.parametrize(
    ("payoffs", "column", "scale", "offset"),
    [("1,2,2", "equity_gammons", 1, 0), ("1,1,1", "win_only", 2, -1)],
)
def test_equity_is_another_of_the_standard_columns(store2, store, payoffs, column, scale, offset):
    equity = whole(solved(store, 2, "--payoffs", payoffs), "equity")
    assert np.abs(equity - (scale * whole(store2, column) + offset))[index.legal(2)].max() < 1e-12


@pytest.mark.slow
@pytest.mark.parametrize(
    "payoffs", [Payoffs(1, 1), Payoffs(1, MAX_PAYOFF), Payoffs(MAX_PAYOFF, MAX_PAYOFF)], ids=str
)
def test_at_the_limits_every_table_converges_and_agrees_with_the_rules_and_with_play(store, payoffs):
    solved(store, 2, "--payoffs", payoffs, "--tables", "all,visits")
    tables = run("status", "--store", store, "--json").json["tables"]
    assert len(tables) == 8 and all(
        each["converged"] and each["residual"] <= 1e-14 for each in tables.values()
    )
    assert run("verify", store, "--sample", 200).out.endswith("No fault found.\n")
    rollout = run("rollout", "--games", 2000, "--store", store, "--json").json
    assert rollout["agrees"] and ("win_gammon" in rollout["results"]) == (payoffs.gammon > 1)
    assert ("lose_backgammon" in rollout["results"]) == (payoffs.backgammon > payoffs.gammon)


def assert_the_plain_solver_agrees(store, length, tolerance, every=1):
    table, scores = open_table(store), match.reachable_scores(length)
    for score in {*scores, *(score.swapped() for score in scores)}:
        turned = [(cube, owner) for cube in (2, 4, 8) for owner in ("mover", "opponent")]
        for cube, owner in [(1, "centred"), *turned * (not score.crawford)]:
            state = score.away, score.opponent_away, score.crawford, cube, owner
            stakes = Stakes(cube, owner, score=score, match_jacoby=True)
            no_double = plain_match.no_double_values(*state, True)
            best = plain_match.with_best_cube(*state, no_double, True)
            for at, position in list(enumerate(plain_match.POSITIONS))[::every]:
                action = table.cube_action(position, stakes)
                assert abs(table.equity(position, stakes) - best[at]) < tolerance, (position, stakes)
                assert action is None or abs(action.no_double - no_double[at]) < tolerance, (position, stakes)


def test_a_plain_solver_agrees_on_a_short_jacoby_match(jacoby_match1):
    assert_the_plain_solver_agrees(jacoby_match1, 2, 1e-7, every=13)


@pytest.mark.slow
def test_a_plain_solver_agrees_on_every_position_cube_and_score_with_the_jacoby_rule(store):
    solved(store, 1, "--match", 5, "--match-jacoby", "--tolerance", 1e-12)
    assert_the_plain_solver_agrees(store, 5, 1e-10)
