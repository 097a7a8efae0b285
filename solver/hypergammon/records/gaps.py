"""Plays that a file leaves blank or half made, and when the rules leave no doubt about them."""

from __future__ import annotations

from collections import Counter

from hypergammon.errors import InputError
from hypergammon.records.written import plain
from hypergammon.rules.dice import ROLLS, Roll
from hypergammon.rules.moves import Play, legal_plays, single_moves
from hypergammon.rules.notation import MAX_TEXT, parse_hops
from hypergammon.rules.payoffs import Payoffs
from hypergammon.rules.position import BAR, OFF, Position


def blank_play(position: Position, dice: Roll, lost: float | None, payoffs: Payoffs) -> Play | None:
    """The play that a blank stands for, or None if the choice could change an analysis.

    That is the only legal play. Or else this is the last turn of a player who then loses `lost` times the
    cube: all plays that are sure to lose that are worth the same, and the one that bears off most is taken.
    """
    plays = legal_plays(position, dice)
    if len(plays) == 1:
        return plays[0]
    fitting = [play for play in plays if lost and _sure_win(play.position, payoffs) == lost]
    return max(fitting, key=lambda play: play.position.opponent.count(OFF), default=None)


def _sure_win(position: Position, payoffs: Payoffs) -> float | None:
    """What the side on roll wins, if the sides have passed each other and any roll can end the game."""
    if position.finished or max(position.mover) + max(position.opponent) >= BAR:
        return None
    wins = {max(-play.position.result for play in legal_plays(position, roll)) for roll in ROLLS}
    return payoffs.points(wins.pop()) if len(wins) == 1 and 0 not in wins else None


def is_part_of_a_play(position: Position, dice: Roll, text: str) -> bool:
    """Whether `text` plays some of the dice by the rules, and fewer than have to be played."""
    try:
        hops = parse_hops(plain(text, MAX_TEXT))
    except InputError:
        return False
    written = Counter(position.mover)
    written.update(end for _, end in hops)
    written.subtract(start for start, _ in hops)
    plays = legal_plays(position, dice)
    if any(Counter(play.position.opponent) == written for play in plays):
        return False
    boards = {(position.mover, position.opponent)}
    for _ in plays[0].moves[1:]:
        boards = {after for board in boards for die in set(dice) for _, after in single_moves(board, die)}
        if any(Counter(mover) == written for mover, _ in boards):
            return True
    return False
