"""From a written match to a record: settling the rules that it was played under, and each game's result."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hypergammon.errors import InputError
from hypergammon.game.state import Action, Game, Rules
from hypergammon.records.record import GameRecord, MatchRecord
from hypergammon.records.replay import replay
from hypergammon.records.written import OTHER_GAME, Result, WrittenAction, WrittenGame, WrittenMatch, fault


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """What to take as given where a file does not record it. None leaves a rule to the games' evidence."""

    checkers: int = 3
    cube: bool = True
    jacoby: bool | None = None
    beavers: bool | None = None
    crawford: bool | None = None
    unfinished: bool = False
    """Whether the last game may stop with no result."""


def to_record(match: WrittenMatch, assumed: Assumptions, source: str) -> MatchRecord:
    for written in match.games:
        if written.score is None:
            raise fault(
                written.line, "this game has no scores and no moves: is the file truncated?", written.number
            )
    assert match.names
    notes = list(match.notes)
    rules = _match_rules(match, assumed, notes) if match.length else _money_rules(match, assumed, notes)
    games = _replayed(match, rules)
    if rules.cube and not rules.length:
        shown = any(map(_shows_jacoby, games, _results(match)))
        if _settle("Jacoby rule", "jacoby", match.jacoby, assumed.jacoby, shown or None, False, notes):
            rules = replace(rules, jacoby=True)
            games = [[replace(state, rules=rules) for state in states] for states in games]
    records = tuple(
        GameRecord(written.number, _ended(written, states, result, notes))
        for written, states, result in zip(match.games, games, _results(match), strict=True)
    )
    last = match.games[-1]
    if not records[-1].end.over and not (last.result or match.whole or assumed.unfinished):
        message = "this game has no end, so the file is truncated or was saved during play."
        line = last.entries[-1].line if last.entries else last.line
        raise fault(line, f"{message} Pass --unfinished to analyse what it holds.", last.number)
    if match.length and not records[-1].end.match_over:
        notes.append("The record stops before the match is decided.")
    return MatchRecord(match.names, records, source, tuple(notes))


def _settle(
    rule: str,
    flag: str,
    recorded: bool | None,
    asked: bool | None,
    shown: bool | None,
    default: bool,
    notes: list[str],
) -> bool:
    """The file's own word comes first, then a flag, then what the games show, then the default."""
    given, other = f"--{'' if asked else 'no-'}{flag}", f"--{'no-' if default else ''}{flag}"
    if recorded is not None:
        if asked not in (None, recorded):
            notes.append(f"{rule} {'on' if recorded else 'off'}, as the file records: {given} is ignored.")
        return recorded
    if asked is not None:
        value, reason = asked, f"as {given} says"
    elif shown is not None:
        value, reason = shown, "as the games show"
    else:
        value, reason = default, f"assumed (pass {other} if not)"
    notes.append(f"{rule} not recorded: {'on' if value else 'off'}, {reason}.")
    return value


def _has(written: WrittenGame, kind: str) -> bool:
    return any(isinstance(entry, WrittenAction) and entry.kind == kind for entry in written.entries)


def _checkers(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> int:
    if match.checkers == 15:
        raise InputError(OTHER_GAME)
    if match.checkers is None and (assumed.checkers != 3 or not match.hypergammon):
        notes.append(f"Number of checkers not recorded: {assumed.checkers}, assumed.")
    return assumed.checkers if match.checkers is None else match.checkers


def _money_rules(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> Rules:
    """All but the Jacoby rule, which only the results can show."""
    checkers = _checkers(match, assumed, notes)
    if match.cube is False or not assumed.cube:
        if match.jacoby:
            raise InputError(
                "with the Jacoby rule and no cube, gammons never count, and no table is for that."
            )
        return Rules(checkers=checkers, cube=False)
    shown = any(_has(written, "beaver") for written in match.games) or None
    beavers = _settle("Beavers", "beavers", match.beavers, assumed.beavers, shown, False, notes)
    return Rules(checkers=checkers, beavers=beavers)


def _match_rules(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> Rules:
    rules = Rules(checkers=_checkers(match, assumed, notes), length=match.length)
    if match.length == 1:
        return rules
    if match.cube is False or not assumed.cube:
        raise InputError("this is a match without a cube, and the match tables are for play with one.")
    due = _crawford_game(match)
    shown = False if due and _has(due, "double") else None
    if _settle("Crawford rule", "crawford", match.crawford, assumed.crawford, shown, True, notes):
        return rules
    notes.append("The match tables have the Crawford rule, so values are exact only from match point on.")
    return replace(rules, crawford=False)


def _crawford_game(match: WrittenMatch) -> WrittenGame | None:
    """The first game at match point, unless a double shows that the record begins after that one."""
    for written in match.games:
        if written.score and (at_match_point := written.score.count(match.length - 1)):
            begins_late = written is match.games[0] and _has(written, "double")
            return None if begins_late or at_match_point == 2 else written
    return None


def _replayed(match: WrittenMatch, rules: Rules) -> list[list[Game]]:
    games, due = [], _crawford_game(match)
    for written in match.games:
        assert written.score
        crawford = written is due if written.crawford is None else written.crawford
        try:
            start = Game.start(rules, written.score, crawford and rules.crawford and rules.length > 1)
        except InputError as error:
            raise fault(written.line, str(error), written.number) from None
        games.append(replay(match, written, start))
    return games


def _results(match: WrittenMatch) -> list[tuple[Result | None, bool]]:
    """Each game's result, and whether it comes from the next game's score, which is the surer source."""
    results: list[tuple[Result | None, bool]] = []
    for written, following in zip(match.games, [*match.games[1:], None], strict=True):
        results.append((written.result, False))
        if following and following.number == written.number + 1 and following.score and written.score:
            gains = [after - before for before, after in zip(written.score, following.score, strict=True)]
            if min(gains) == 0 < max(gains):
                results[-1] = Result(following.line, gains.index(max(gains)), max(gains)), True
    return results


def _shows_jacoby(states: list[Game], told: tuple[Result | None, bool]) -> bool:
    """Whether an undoubled gammon was scored as a single game."""
    end, (result, _) = states[-1], told
    return bool(result and end.owner is None and end.points > end.cube == result.points)


def _ended(
    written: WrittenGame, states: list[Game], told: tuple[Result | None, bool], notes: list[str]
) -> tuple[Game, ...]:
    """`states` with the result that the file records."""
    end, (result, from_scores) = states[-1], told
    points = result and result.points
    if end.rules.jacoby and end.owner is None:
        end = replace(end, points=min(end.points, end.cube))
        if points and not from_scores:  # `Wins` counts the gammon that the Jacoby rule takes away.
            points = min(points, end.cube)
    if not end.over:
        if result is None or result.winner is None:
            notes.append(f"Game {written.number} has no result{' that shows who won' * bool(result)}.")
            return tuple(states)
        resigned = Action(1 - result.winner, "resign")
        return *states, end._won(result.winner, points or end._worth(result.value), resigned)
    if result and from_scores and result.winner != end.winner:
        raise fault(result.line, f"these scores give game {written.number} to the player who lost it.")
    scored = replace(end, points=points or end.points)
    if scored != end and not (scored.match_over and end.match_over):
        notes.append(f"Game {written.number} is scored as {points}, and is worth {end.points} by the rules.")
    return *states[:-1], scored
