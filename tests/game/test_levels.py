"""The bot's levels. Their rates are defined with 3 checkers, and with 2 the same blurs give lower ones."""

import pickle
from collections import Counter
from dataclasses import replace
from math import exp

import pytest

from games import played, with_scores
from hypergammon import HypergammonError, Position, open_table
from hypergammon.analysis.grading import grade
from hypergammon.analysis.totals import player_totals
from hypergammon.game import Bot, Game, PerfectPlayer, Rules
from hypergammon.game.levels import LEVELS


@pytest.fixture(scope="module")
def table(store2):
    return open_table(store2)


def graded(table, level, games):
    def choose(game, random):
        return Bot(table, level, random.getrandbits(32)).choose(game)

    return grade(played(Rules(checkers=table.checkers), games, 1, choose), lambda stakes: table)


def rate(analysis):
    return sum(totals.error_rate for totals in player_totals([analysis])) / 2


def test_each_level_errs_less_than_the_one_before_and_mostly_by_little(table):
    analyses = [graded(table, level, 30) for level in LEVELS]
    rates = [rate(analysis) for analysis in analyses]
    assert rates == sorted(set(rates), reverse=True) and rates[-1] == 0
    mistakes = [decision for game in analyses[0].games for _, decision in game.mistakes]
    assert {each.kind for each in mistakes} == {"play", "double", "take"}
    sizes = Counter(min(int(each.loss / 0.15), 3) for each in mistakes)
    assert sizes[0] > 2 * sizes[1] > 4 * sizes[2] >= 8 * sizes[3]


@pytest.mark.full
@pytest.mark.parametrize("level", LEVELS)
def test_with_3_checkers_each_level_has_its_error_rate(level, store3_all):
    assert rate(graded(open_table(store3_all), level, 600)) == pytest.approx(
        LEVELS[level].error_rate, rel=0.08
    )


@pytest.mark.parametrize(("length", "score"), [(0, (0, 0)), (3, (0, 0)), (3, (1, 0))])
def test_a_wrong_answer_to_a_double_is_as_likely_at_any_score(length, score, store1, tmp_path_factory):
    table = open_table(with_scores(store1, 3, tmp_path_factory))
    start = Game.start(Rules(checkers=1, length=length), score)
    blur = LEVELS["beginner"].blur

    def loss(game):
        """A single game is worth 1 when it is won, as by a drop, and -1 when it is lost."""
        cube = table.cube_action(game.position, game.stakes)
        lost = 1 - table.cube_action(game.position, game.stakes.swapped()).drop if length else -1
        return abs(cube.take - cube.drop) / ((cube.drop - lost) / 2)

    positions = (Position((mine,), (theirs,)) for mine in range(1, 13) for theirs in range(1, 13))
    doubles = (replace(start, position=position, phase="doubled") for position in positions)
    game = min(doubles, key=lambda game: abs(loss(game) - blur))
    weight, best = exp(-((loss(game) / blur) ** 2)), PerfectPlayer(table).choose(game)
    wrong = sum(Bot(table, "beginner", seed).choose(game) != best for seed in range(1000)) / 1000
    assert 0.1 < wrong < 0.4 and wrong == pytest.approx(weight / (1 + weight), abs=0.04)


def test_a_seed_repeats_the_errors_in_any_order_and_after_pickling(table):
    states = [state for game in played(Rules(checkers=2), 4, 5).games for state in game.states[:-1]]
    bot = Bot(table, " Beginner ", seed=7)
    actions = [bot.choose(state) for state in states]
    assert all(action in state.legal_actions() for action, state in zip(actions, states, strict=True))
    again = pickle.loads(pickle.dumps(bot))
    assert [again.choose(state) for state in reversed(states)] == actions[::-1]
    assert [Bot(table, "beginner", seed=8).choose(state) for state in states] != actions
    assert [Bot(table).choose(state) for state in states] == list(map(PerfectPlayer(table).choose, states))
    assert len({Bot(table, "beginner").choose(states[1]) for _ in range(100)}) > 1


def test_where_every_play_is_worth_the_same_the_natural_one_is_made(table):
    game = replace(Game.start(Rules(checkers=2)), position=Position.parse("18,12 v 2,1", 2), phase="roll")
    game = replace(game, rules=Rules(checkers=2, jacoby=True)).roll(2, 1)
    values = PerfectPlayer(table).choices(game)
    assert len(values) > 2 and len({round(value, 9) for value in values.values()}) == 1
    assert {Bot(table, "beginner", seed).choose(game) for seed in range(30)} == {next(iter(values))}


def test_an_unknown_level_lists_the_levels(table):
    with pytest.raises(HypergammonError, match="beginner, intermediate, advanced, expert, perfect"):
        Bot(table, "hard")
