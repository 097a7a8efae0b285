"""The plain rules, one named test for each, and the position index."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.rules.dice import OPENING_ROLLS, ROLLS, Roll
from hypergammon.rules.moves import legal_plays, reachable_boards
from hypergammon.rules.notation import parse_position, parse_roll
from hypergammon.rules.position import BAR, OFF, Position


def leaves(position, roll, checkers=3):
    """Each position that the roll can leave, with the same side first."""
    plays = legal_plays(parse_position(position, checkers), parse_roll(roll))
    return {str(play.position.swapped()) for play in plays}


@st.composite
def positions(draw):
    checkers = draw(st.integers(1, 5))
    mover = draw(st.lists(st.integers(OFF, BAR), min_size=checkers, max_size=checkers))
    free = [point for point in range(BAR + 1) if point in (OFF, BAR) or BAR - point not in mover]
    return Position(mover, draw(st.lists(st.sampled_from(free), min_size=checkers, max_size=checkers)))


def test_the_rolls_cover_the_36_throws():
    assert (len(ROLLS), sum(roll.ways for roll in ROLLS), len(OPENING_ROLLS)) == (21, 36, 15)


def test_a_checker_on_the_bar_enters_before_anything_else_moves():
    assert leaves("bar,bar,10 v 1", "65") == {"20,19,10 v 1,off,off"}


def test_two_checkers_block_a_point_and_an_unplayable_roll_moves_nothing():
    assert leaves("bar,13,8 v 6,6", "66") == {"bar,13,8 v 6,6,off"}


def test_a_lone_checker_is_hit_even_in_passing():
    assert leaves("24 v 7", "65", checkers=1) == {"13 v 7", "13 v bar"}


def test_a_double_is_played_four_times_or_as_often_as_it_can_be():
    assert leaves("24 v 24", "33", checkers=1) == {"12 v 24"}
    assert leaves("24 v 10,10", "33", checkers=2) == {"18,off v 10,10"}


def test_only_the_higher_die_is_played_when_either_but_not_both_can_be():
    assert leaves("24 v 12,12", "65") == {"18,off,off v 12,12,off"}


def test_the_lower_die_goes_first_if_that_lets_both_be_played():
    assert leaves("24 v 7,7", "65") == {"13,off,off v 7,7,off"}


def test_bearing_off_waits_until_every_checker_is_home():
    assert leaves("9,2,1 v 3", "21") == {"6,2,1 v 3,off,off", "7,1,1 v 3,off,off"}


def test_a_larger_die_bears_off_only_from_the_highest_point():
    assert leaves("4,3,1 v 3", "65") == {"1,off,off v 3,off,off"}


def test_the_last_checker_uses_both_dice_if_it_can():
    assert leaves("2 v 24", "61", checkers=1) == {"off v bar"}


@pytest.mark.parametrize(
    ("position", "result"),
    [("off v 24,24", 1), ("off v 18,1,1", 2), ("off v 19,1,1", 3), ("bar,1,1 v off", -3), ("off v off", -1)],
)
def test_a_win_is_one_two_or_three_points(position, result):
    finished = parse_position(position, 3)
    assert (finished.finished, finished.result, legal_plays(finished, Roll(2, 1))) == (True, result, [])


@pytest.mark.parametrize("checkers", [0, 6])
def test_games_have_one_to_five_checkers(checkers):
    with pytest.raises(InputError, match="from 1 to 5"):
        Position.start(checkers)


@given(positions(), st.sampled_from(ROLLS))
def test_a_play_lowers_the_movers_rank_and_only_sends_opponents_to_the_bar(position, roll):
    for moves, after in legal_plays(position, roll):
        assert (index.rank(after.opponent) < index.rank(position.mover)) == bool(moves)
        assert after.mover.count(BAR) == position.opponent.count(BAR) + sum(move.hit for move in moves)


@given(positions())
def test_a_position_and_its_cell_map_to_each_other(position):
    mover, opponent = index.cell(position)
    assert index.position_at(position.checkers, mover, opponent) == position
    assert index.legal(position.checkers, slice(mover, mover + 1), slice(opponent, opponent + 1)).all()


@pytest.mark.parametrize(
    ("checkers", "sides", "count"),
    [
        (1, 26, 652),
        (2, 351, 107_253),
        (3, 3276, 7_959_904),
        (4, 23_751, 339_183_655),
        (5, 142_506, 9_489_182_436),
    ],
)
def test_the_counts_of_sides_and_positions(checkers, sides, count):
    assert (index.side_count(checkers), index.position_count(checkers)) == (sides, count)
    assert np.array_equal(index.ranks(index.sides(checkers)), np.arange(sides))
    assert checkers > 3 or index.legal(checkers).sum() == count


@pytest.mark.parametrize(
    ("checkers", "plays"), [(1, 13_231), pytest.param(2, 5_968_418, marks=pytest.mark.slow)]
)
def test_the_number_of_distinct_plays(checkers, plays):
    cells = np.argwhere(index.legal(checkers)[1:, 1:]) + 1
    unfinished = (index.position_at(checkers, *cell) for cell in cells)
    assert sum(len(reachable_boards(position, roll)) for position in unfinished for roll in ROLLS) == plays
