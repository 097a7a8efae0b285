"""GNU Backgammon's external-player protocol: one line that describes a decision, and one line in reply.

The line is a FIBS board: `board`, two names, then 50 numbers, all split by colons.
"""

from __future__ import annotations

import re
from dataclasses import replace

from hypergammon.errors import InputError
from hypergammon.game.levels import PERFECT, Bot
from hypergammon.game.player import needs
from hypergammon.game.state import Action, Game, Rules
from hypergammon.probe.source import Tables
from hypergammon.rules.notation import parse_play, parse_roll
from hypergammon.rules.position import BAR, OFF, Position

_FIELDS = 53
_LENGTH, _SCORES, _BOARD, _ON_ROLL, _DICE = 3, slice(4, 6), slice(6, 32), 32, slice(33, 35)
_CUBE, _MAY_DOUBLE, _DOUBLED, _OFF, _CUBE_IN_USE = 37, slice(39, 37, -1), 40, slice(46, 44, -1), 52


def _numbers(line: str) -> list[int]:
    """The line's fields by their places, with zeros for the words."""
    fields = line.split(":")
    if fields[0] != "board" or len(fields) < _FIELDS:
        raise InputError(f"expected a board of {_FIELDS} fields split by colons, and got {line[:30]!a}.")
    numbers = fields[_LENGTH - _FIELDS :]  # Counted from the end, since a name may hold a colon.
    for place, number in enumerate(numbers, _LENGTH):
        if not re.fullmatch(r"-?[0-9]{1,9}", number):
            raise InputError(f"field {place} of the board is {number[:20]!a}, not a number.")
    return [0] * _LENGTH + list(map(int, numbers))


def _position(fields: list[int], on_roll: int, solved: int) -> Position:
    board, off = fields[_BOARD], fields[_OFF]
    if board[0] > 0 or board[BAR] < 0 or min(off) < 0:
        raise InputError("the board has a checker on the wrong bar, or fewer than none borne off.")
    if (checkers := (sum(map(abs, board)) + sum(off)) // 2) != solved:
        raise InputError(
            f"this is a {checkers}-checker game, and the store is for {solved}. "
            f"Use: set variation {solved}-chequer-hypergammon"
        )
    sides = (
        (*(BAR - at for at, count in enumerate(board) for _ in range(-count)), *[OFF] * off[0]),
        (*(at for at, count in enumerate(board) for _ in range(count)), *[OFF] * off[1]),
    )
    position = Position(sides[on_roll], sides[1 - on_roll])
    if position.finished:
        raise InputError(f"{position} is a finished game.")
    return position


def read_board(line: str, money: Rules) -> Game:
    """The decision that `line` asks for. It does not carry the rules of money play, so `money` gives them.

    A `Game` waits for no answer to a beaver or a raccoon, so one is read as a redouble, marked in `last`.
    """
    fields = _numbers(line)
    if fields[_ON_ROLL] not in (1, -1):
        raise InputError(f"field {_ON_ROLL} of the board must say who is on roll: 1 or -1.")
    on_roll = int(fields[_ON_ROLL] == 1)
    position = _position(fields, on_roll, money.checkers)
    length, doubled = fields[_LENGTH], bool(fields[_DOUBLED])
    may_double = [bool(field) for field in fields[_MAY_DOUBLE]]
    first, second = fields[_SCORES]
    score = (second, first) if doubled and may_double[on_roll] else (first, second)
    rules = Rules(checkers=money.checkers, length=length) if length else money
    crawford = length > 1 and not fields[_CUBE_IN_USE] and score.count(length - 1) == 1
    dice = parse_roll(fields[_DICE]) if any(fields[_DICE]) and not doubled else None
    start = Game.start(rules, score if length else (0, 0), crawford)
    owner = None if may_double[0] == may_double[1] else may_double.index(True)
    if beavered := doubled and owner == 1 - on_roll:
        position, on_roll = position.swapped(), 1 - on_roll
    if doubled and (crawford or not rules.cube):
        raise InputError("the board has a double on offer in a game without a cube.")
    return replace(
        start,
        position=position,
        on_roll=on_roll,
        phase="doubled" if doubled else "play" if dice else "roll",
        dice=dice,
        cube=fields[_CUBE] if rules.cube else 1,
        owner=owner if rules.cube else None,
        last=Action(on_roll, "beaver") if beavered else None,
    )


def reply(line: str, money: Rules, tables: Tables, level: str = PERFECT, seed: int | None = None) -> str:
    game = read_board(line, money)
    if game.last:
        return "take"  # As in the tables, a beaver or a raccoon is never dropped.
    action = Bot(tables(needs(game)), level, seed).choose(game)
    if game.dice:
        play = parse_play(action, game.position, game.dice)
        return " ".join(f"{move.start}/{move.end}" for move in play.moves)
    return action
