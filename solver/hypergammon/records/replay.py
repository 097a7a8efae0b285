"""Playing through one written game under the rules."""

from __future__ import annotations

import re
from dataclasses import replace

from hypergammon.errors import InputError
from hypergammon.game.state import Action, Game
from hypergammon.records.record import MoveCounter
from hypergammon.records.written import (
    OTHER_GAME,
    Edit,
    WrittenAction,
    WrittenGame,
    WrittenMatch,
    fault,
    plain,
)
from hypergammon.rules.notation import MAX_TEXT
from hypergammon.rules.position import OFF, Position

MAX_CUBE = 1 << 30

_FROM_A_BACKGAMMON_POINT = re.compile(r"(?<![\w/*])(?:6|8|13)[/ -]")
_REDOUBLES = ("beaver", "raccoon")


def replay(match: WrittenMatch, written: WrittenGame, start: Game) -> list[Game]:
    """Every state from `start` on. A last roll that moved nothing is left out: the game stopped there."""
    assert match.names
    entries = written.entries
    last = entries[-1] if entries else None
    if (
        isinstance(last, WrittenAction)
        and last.kind == "play"
        and not re.search(r"[0-9]|/|illegal", last.play.lower())
    ):
        entries = entries[:-1]
    states, edits, counter = [start], [], MoveCounter()
    for entry in entries:
        if isinstance(entry, Edit):
            edits.append(entry)
            continue
        player = _in_turn(states[-1], entry) if entry.player is None else entry.player
        if entry.kind == "take" and _answers_a_beaver(states[-1], entry):
            continue  # A beaver stands unless it is dropped, and a .mat file gives this no row.
        move = counter.count(player)
        try:
            if edits:
                states += _set_up(states[-1], edits, player, entry)
                edits = []
            states += _act(states[-1], entry, player, match.names)
        except InputError as error:
            message = str(error)
            if move <= 3 and not match.hypergammon and _FROM_A_BACKGAMMON_POINT.search(entry.play):
                message = f"{plain(entry.play)} shows that {OTHER_GAME}"
            elif entry.dice and match.checkers is None and start.rules.checkers != 3:
                message += f" The file gives no number of checkers, so {start.rules.checkers} was assumed."
            raise fault(entry.line, message, written.number, entry.move or move) from None
    return states


def _answers_a_beaver(game: Game, entry: WrittenAction) -> bool:
    return bool(game.last and game.last.kind in _REDOUBLES) and entry.kind not in ("play", "double")


def _in_turn(game: Game, entry: WrittenAction) -> int:
    return 1 - game.last.player if game.last and _answers_a_beaver(game, entry) else game.turn


def _act(game: Game, entry: WrittenAction, player: int, names: tuple[str, str]) -> list[Game]:
    if game.over:
        raise InputError("the game is already over.")
    if game.phase != "opening" and player != _in_turn(game, entry):
        raise InputError(f"{names[player]} acts out of turn.")
    if entry.dice:
        high, low = entry.dice
        rolled = game.roll(low, high) if player else game.roll(high, low)
        if rolled.phase == "opening":
            raise InputError(f"the opening roll cannot be a double, and this one is {entry.dice}.")
        if "illegal" in entry.play.lower():
            raise InputError(f"the file marks the play of {entry.dice} by {names[player]} as illegal.")
        try:
            return [rolled, rolled.act(plain(entry.play, MAX_TEXT))]
        except InputError as error:
            raise InputError(f"illegal play by {names[player]}: {error}") from None
    if not _answers_a_beaver(game, entry):
        if entry.kind == "raccoon":
            raise InputError("cannot raccoon: there is no beaver.")
        after = game.act(entry.kind)
    elif entry.kind == "drop":
        return [game._won(1 - player, game.cube // 2, Action(player, "drop"))]
    else:
        after = replace(game, cube=2 * game.cube, last=Action(player, "raccoon"))
    cube = after.cube * (2 if entry.kind == "double" else 1)
    if entry.kind != "drop" and entry.cube not in (None, cube):
        raise InputError(f"this {entry.kind} turns the cube to {cube}, not {entry.cube}.")
    if cube > MAX_CUBE:
        raise InputError(f"the cube is past {MAX_CUBE:,}.")
    return [after]


def _set_up(game: Game, edits: list[Edit], player: int, entry: WrittenAction) -> list[Game]:
    """The state that `edits` leave, with `player` on roll, unless they change nothing."""
    if game.phase not in ("opening", "roll"):
        raise InputError("a position can be set up only before a roll.")
    seated = game.position.swapped() if game.on_roll else game.position
    sides, cube, owner = [list(seated.mover), list(seated.opponent)], game.cube, game.owner
    for edit in edits:
        for side, cleared, added in zip(sides, edit.cleared, edit.added, strict=True):
            side[:] = [point for point in [*(p for p in side if p not in cleared), *added] if point != OFF]
            if len(side) > game.rules.checkers:
                raise InputError(f"the position has {len(side)} checkers a side, not {game.rules.checkers}.")
        cube = cube if edit.cube is None else edit.cube
        owner = None if edit.centred else owner if edit.owner is None else edit.owner
    mover, opponent = ((*sides[seat], *[OFF] * game.rules.checkers) for seat in (player, 1 - player))
    position = Position(mover[: game.rules.checkers], opponent[: game.rules.checkers])
    if position.finished:
        raise InputError(f"the position that is set up, {position}, is a finished game.")
    opens = game.phase == "opening" and position == game.position and entry.dice and not entry.dice.is_double
    phase, on_roll = (game.phase, game.on_roll) if opens else ("roll", player)
    edited = replace(game, position=position, phase=phase, on_roll=on_roll, cube=cube, owner=owner)
    if edited.stakes is None and cube != 1:
        raise InputError("this game has no cube to set.")
    return [] if edited == game else [replace(edited, last=Action(player, "set up"))]
