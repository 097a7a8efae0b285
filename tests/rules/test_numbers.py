"""Whole numbers arrive as NumPy's integers and as floats, and every public name takes them like `int`."""

import json
import pickle

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypergammon import HypergammonError, Position, Roll, Score, Situation, Stakes, facts, met, open_table
from hypergammon.game import Game, Rules
from hypergammon_pipeline import solve
from random_positions import positions

KINDS = [np.uint8, np.int8, np.int64, np.uint64, float, np.float32, np.array]


def started(n):
    return Game.start(Rules(checkers=n(2), length=n(5), crawford=n(1)), (n(4), n(1)), n(1))


DOORS = {
    "Position": lambda n: Position((n(24), n(17), n(0)), (n(25), n(13), n(13))),
    "Position.start": lambda n: Position.start(n(2)),
    "Position.parse": lambda n: Position.parse("13 v 20", n(2)),
    "a pair of dice": lambda n: Position.start().plays((n(5), n(6))),
    "a roll as one number": lambda n: Position.start().after(n(65), "24/13"),
    "Roll": lambda n: Situation(Position.start(), roll=Roll(n(6), n(5))),
    "Score": lambda n: Score(n(1), n(3), n(1)),
    "Score.after": lambda n: Score(2, 3).after(n(4)),
    "Stakes": lambda n: Stakes(n(64), "mover", n(1), n(0)).doubled().doubled(),
    "Situation": lambda n: Situation(Position.start(), Stakes(), None, n(1), n(0), (n(100), n(3))),
    "Game.start": started,
    "Game.roll": lambda n: started(n).roll(n(2), n(5)),
    "Game.resign": lambda n: started(n).resign(n(1), n(3)),
    "Game.seen_by": lambda n: started(n).seen_by(n(1)),
    "take_point": lambda n: met.take_point(Score(n(5), n(7)), n(2)),
    "Reach": lambda n: facts.Reach(n(1)).hardest(),
}


@pytest.mark.parametrize("door", DOORS)
def test_any_kind_of_whole_number_gives_what_an_int_gives(door):
    expected = DOORS[door](int)
    for kind in KINDS:
        assert repr(DOORS[door](kind)) == repr(expected), kind


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    "spoilt", [lambda n: n + 0.5, lambda n: float("nan"), lambda n: np.inf, lambda n: None]
)
def test_what_is_not_a_whole_number_is_refused(door, spoilt):
    with pytest.raises(HypergammonError, match=r"whole number|is not a roll"):
        DOORS[door](spoilt)


@settings(max_examples=25)
@given(positions(), st.sampled_from(KINDS[:-1]))
def test_a_position_from_arrays_is_the_same_position(position, kind):
    built = Position(np.array(position.mover[::-1], kind), np.array(position.opponent, kind))
    assert pickle.dumps(built) == pickle.dumps(position)
    assert built.plays(np.array([6, 1], kind)) == position.plays("61")
    assert (built.pips, Situation(built).gnubg_id) == (position.pips, Situation(position).gnubg_id)


def test_answers_to_numpy_numbers_are_written_as_json(store1):
    table, n = open_table(store1), np.uint8
    answer = table.evaluate(Position([n(13)], [n(20)]), (n(6), n(5)), Stakes(n(2), "mover", np.True_))
    expected = table.evaluate("13 v 20", "65", Stakes(2, "mover", True))
    assert json.dumps(answer.as_dict()) == json.dumps(expected.as_dict())
    assert msgspec.json.encode(started(n).resign(n(1))) == msgspec.json.encode(started(int).resign(1))
    assert facts.find_records(table, n(2)) == facts.find_records(table, 2.0) == facts.find_records(table, 2)


def test_arrays_of_whole_floats_are_looked_up(store1):
    table = open_table(store1)
    assert table.lookup([[13.0], [0.0]], [20.0]).tolist() == table.lookup([[13], [0]], [20]).tolist()
    for point, cause in ((np.nan, "points are integers"), (np.inf, "no point inf"), (256.0, "no point 256")):
        with pytest.raises(HypergammonError, match=cause):
            table.lookup([[point]], [20])


def test_a_solve_takes_numpy_settings(store):
    status = solve(checkers=np.uint8(1), tolerance=np.float32(0.25), parquet=np.False_, store=str(store))
    assert status["checkers"] == open_table(store).checkers == 1


def test_a_pair_of_sides_is_not_taken_for_a_position(store1):
    with pytest.raises(HypergammonError, match="text, a Position or a Situation"):
        open_table(store1).equity(((13,), (20,)))
