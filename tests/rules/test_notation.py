import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypergammon import Position, Roll
from hypergammon.errors import InputError
from hypergammon.rules.dice import ROLLS
from hypergammon.rules.moves import legal_plays
from hypergammon.rules.notation import parse_roll
from random_positions import positions


@pytest.mark.parametrize(
    "text",
    [
        "bar,13,13 v 6,off,off",
        "13, 25, 13 vs 6",
        "BAR 13(2) VS. 0 6 OFF",
        " b,13 (2)v6,o(2)\r\n",
        "13,13,bar\tV\N{NO-BREAK SPACE}6,",
    ],
)
def test_order_case_spaces_and_shorthand_do_not_matter(text):
    assert Position.parse(text) == Position((25, 13, 13), (6, 0, 0))


@given(positions())
def test_a_position_reads_back_as_itself(position):
    assert Position.parse(str(position), position.checkers) == position


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("24,23,22,21 v 24", "the side on roll has 4 checkers, and this game has 3"),
        ("24 v 13(15)", "the opponent has 15 checkers"),
        ("24,13 v 12", "the mover's 13 is the opponent's 12"),
        ("26 v 24", "no point 26"),
        ("-1 v 24", "no point -1"),
        ("24,2.5 v 24", "'2.5' is not a point"),
        ("24,23,22", "two sides"),
        ("1 v 2 v 3", "two sides"),
        ("", "two sides"),
        ("24 v", "no checkers listed"),
        ("1," * 200, "at most 200 characters"),
    ],
)
def test_a_bad_position_gets_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Position.parse(text)


@pytest.mark.parametrize("roll", ["65", "56", "6-5", " 5 6 ", "6,5", 65, (5, 6), [6, 5], Roll(6, 5)])
def test_rolls(roll):
    assert parse_roll(roll) == Roll(6, 5)


@pytest.mark.parametrize("roll", ["7", "71", "60", "6", "655", "", "six", (6, 7), (6,), 7, 6.5, None])
def test_a_bad_roll_is_refused(roll):
    with pytest.raises(InputError, match="two dice from 1 to 6"):
        parse_roll(roll)


@settings(max_examples=150)
@given(positions(), st.sampled_from(ROLLS))
def test_every_play_has_its_own_text_and_reads_back(position, roll):
    plays, plain = position.plays(roll), legal_plays(position, roll)
    assert list(plays.values()) == [play.position for play in plain]
    for (text, after), play in list(zip(plays.items(), plain, strict=True))[:12]:
        assert position.after(roll, text) == after
        assert position.after(roll, " ".join(f"{move.start}/{move.end}" for move in play.moves)) == after


@pytest.mark.parametrize(
    ("position", "roll", "text", "after"),
    [
        ("24,23,22 v 24,23,22", "65", "24/13", "24,23,22 v 23,22,13"),
        ("24,23 v 7", "65", "24/18* 23/18", "bar v 18,18"),
        ("bar,6,6 v 2,2", "33", "bar/19 6/3(2)", "2,2 v 19,3,3"),
        ("23,15,10 v 6,4", "22", "23/21*/19*/15", "bar,bar v 15,15,10"),
        ("13,13 v 18", "66", "13/7*/1(2)", "bar v 1,1"),
        ("13,13,8 v 18", "66", "13/7* 13/1 8/2", "bar v 7,2,1"),
        ("6,2 v 3", "61", "6/off 2/1", "3 v 1"),
        ("bar v 6,6", "66", "cannot move", "6,6 v bar"),
    ],
)
def test_plays_are_written_in_the_short_form(position, roll, text, after):
    assert Position.parse(position).plays(roll)[text] == Position.parse(after)


@pytest.mark.parametrize("text", ["25/22 24/18", "24-18, Bar-22", "B/22 24 / 18*"])
def test_a_play_is_read_in_any_spelling(text):
    assert Position.parse("bar,24 v 13").after("63", text) == Position.parse("13 v 22,18")


@pytest.mark.parametrize(
    ("position", "roll", "text", "cause"),
    [
        ("24 v 7,6", "65", "24/13", "write where the checker hits"),
        ("24,23 v 24", "65", "24/18", "not a legal play"),
        ("24,23 v 24", "65", "", "must be"),
        ("24,23 v 24", "65", "18/24", "not a move"),
        ("2 v 24", "61", "2/1", "not a legal play"),
    ],
)
def test_a_bad_play_gets_its_cause(position, roll, text, cause):
    with pytest.raises(InputError, match=cause):
        Position.parse(position).after(roll, text)


def test_a_checker_passes_a_blot_unless_the_hit_is_written():
    position = Position.parse("24 v 7")
    assert position.after("65", "24/13") == Position.parse("7 v 13")
    assert position.after("65", "24/18/13") == Position.parse("bar v 13")


@given(positions(), st.text("0123456789/*(), -barof", max_size=14))
def test_any_text_is_a_legal_play_or_refused(position, text):
    try:
        after = position.after("21", text)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert after in position.plays("21").values()
