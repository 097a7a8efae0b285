"""From the states that a program has kept of its games to a record of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from hypergammon.errors import InputError
from hypergammon.game.state import Game
from hypergammon.records.record import GameRecord, MatchRecord
from hypergammon.records.writer import format_mat
from hypergammon.records.written import two_names


def to_mat(states: Iterable[Game], names: tuple[str, str] = ("Player 1", "Player 2")) -> str:
    """One match or money session as .mat text, which `analyse` and GNU Backgammon read.

    `states` is every `Game` in order: that from `Game.start`, and the one that each `roll`, `act`, `resign`
    and `next_game` returned. The last game need not be over. `names` are those of players 0 and 1.
    Raises `HypergammonError` if a state does not follow from the one before it.

    >>> from hypergammon.game import Game
    >>> states = [Game.start()]
    >>> states.append(states[-1].roll(6, 5))
    >>> states.append(states[-1].act("24/18 23/18"))
    >>> states.append(states[-1].resign(1))
    >>> to_mat(states, ("Ann", "Bob")).split()[-7:]
    ['1)', '65:', '24/18', '23/18', 'Wins', '1', 'point']
    """
    games: list[list[Game]] = []
    for place, state in enumerate(states):
        before = games[-1][-1] if games else None
        if state == before:  # As after a tied opening roll.
            continue
        if before is None or before.over:
            if not _begins(before, state):
                due = "next_game()" if before else "Game.start()"
                raise InputError(f"state {place} must begin a game of this match or session, as {due} does.")
            games.append([state])
        elif _follows(before, state):
            games[-1].append(state)
        else:
            raise InputError(
                f"state {place} does not follow from the one before: give every state, even after a roll."
            )
    if not games:
        raise InputError("there is no game to write.")
    records = tuple(GameRecord(number, tuple(game)) for number, game in enumerate(games, 1))
    return format_mat(MatchRecord(two_names(*names), records))


def _begins(before: Game | None, state: Game) -> bool:
    """Money games need not carry a score from one to the next."""
    if before and before.rules.length:
        return not before.match_over and state == before.next_game()
    rules = before.rules if before else state.rules
    return state.phase == "opening" and state == Game.start(rules, state.score, state.crawford)


def _follows(before: Game, after: Game) -> bool:
    if after.last is None:
        return False
    player, kind, _ = after.last
    try:
        if after.dice:
            return after == before.roll(*after.dice[:: -1 if player else 1])
        if kind == "resign":
            return any(after == before.resign(player, value) for value in (1, 2, 3))
        return after == replace(before.act(str(after.last)), last=after.last)
    except InputError:
        return False
