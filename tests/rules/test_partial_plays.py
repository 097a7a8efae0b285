"""A play made move by move is always a legal one, and every legal one can be made so."""

from hypothesis import given
from hypothesis import strategies as st

from hypergammon import Position
from hypergammon.rules.dice import ROLLS, Roll
from hypergammon.rules.moves import relocate
from hypergammon.rules.partial_plays import moves_of_plays, partial_plays
from random_positions import positions


def made(position, move):
    start, end, hit = move
    opponent = relocate(position.opponent, 25 - end, 25) if hit else position.opponent
    return Position(relocate(position.mover, start, end), opponent)


def first_moves(text, roll):
    return {each.move[:2] for each in partial_plays(Position.parse(text), roll)[-1].next_moves}


@given(positions().filter(lambda position: not position.finished), st.sampled_from(ROLLS))
def test_every_way_through_ends_in_the_legal_play_that_it_names(position, roll):
    stages, legal, ended = partial_plays(position, roll), position.plays(roll), set()
    waiting, seen = [(len(stages) - 1, position)], set()
    while waiting:
        seen.add(visit := waiting.pop())
        stage, board = stages[visit[0]], visit[1]
        assert bool(stage.next_moves) != bool(stage.play)
        if stage.play:
            assert board.swapped() == legal[stage.play]
            ended.add(stage.play)
        for each in stage.next_moves:
            assert sorted((*stages[each.leads_to].dice, each.die)) == sorted(stage.dice)
            waiting += {(each.leads_to, made(board, each.move))} - seen
    assert ended == set(legal) == set(moves_of_plays(position, roll))


def test_either_die_may_be_played_first():
    assert first_moves("13 v 3", Roll(6, 5)) == {(13, 7), (13, 8)}


def test_the_lower_die_is_not_offered_when_only_one_can_be_played():
    assert first_moves("13 v 23,23", Roll(6, 5)) == {(13, 7)}


def test_a_move_that_would_leave_the_other_die_unplayable_is_not_offered():
    assert first_moves("24,5 v 7,7", Roll(6, 1)) == {(24, 23)}


def test_a_roll_that_cannot_be_played_is_whole_at_once():
    (only,) = partial_plays(Position.parse("bar v 6,6"), Roll(6, 6))
    assert (only.play, only.dice) == ("cannot move", (6, 6, 6, 6))
