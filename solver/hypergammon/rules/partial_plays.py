"""A play as a person makes it, one move at a time, and never a move that no legal play goes on from."""

from __future__ import annotations

from dataclasses import dataclass

from hypergammon.rules.dice import Roll
from hypergammon.rules.moves import Board, Move, reachable_boards, single_moves
from hypergammon.rules.notation import format_play
from hypergammon.rules.position import Position


@dataclass(frozen=True)
class NextMove:
    die: int
    move: Move
    leads_to: int
    """A place in the list of partial plays."""


@dataclass(frozen=True)
class PartialPlay:
    """The moves of a roll that have been made so far, which may be none or all of them."""

    dice: tuple[int, ...]
    """Those that are left."""
    next_moves: tuple[NextMove, ...]
    play: str | None
    """Once no move is left, the whole play as `Game.legal_actions` writes it."""


def partial_plays(position: Position, roll: Roll) -> list[PartialPlay]:
    """Every stage of every legal play. The last is the one before any move."""
    legal = reachable_boards(position, roll)
    found: list[PartialPlay] = []
    places: dict[tuple[Board, tuple[int, ...]], int | None] = {}

    def place(board: Board, dice: tuple[int, ...]) -> int | None:
        """None for a dead end, such as a move that blocks the other die when both can be played."""
        if (board, dice) not in places:
            next_moves = tuple(
                NextMove(die, move, leads_to)
                for die in sorted(set(dice))
                for move, after in single_moves(board, die)
                if (leads_to := place(after, _without(dice, die))) is not None
            )
            places[board, dice] = None
            if next_moves or board in legal:
                places[board, dice] = len(found)
                found.append(PartialPlay(dice, next_moves, None if next_moves else format_play(legal[board])))
        return places[board, dice]

    place((position.mover, position.opponent), roll * 2 if roll.is_double else tuple(roll))
    return found


def moves_of_plays(position: Position, roll: Roll) -> dict[str, tuple[Move, ...]]:
    """Each legal play as it is written, with its moves in an order that can be played."""
    return {format_play(moves): moves for moves in reachable_boards(position, roll).values()}


def _without(dice: tuple[int, ...], die: int) -> tuple[int, ...]:
    at = dice.index(die)
    return dice[:at] + dice[at + 1 :]
