"""Settling the rules that a written match was played under, of which files record only some."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hypergammon.errors import InputError
from hypergammon.game.state import Rules
from hypergammon.records.written import GALAXY, OTHER_GAME, PLAYSTRATEGY, WrittenGame, WrittenMatch

MONEY_HINT = "If this is a money game that is headed by its stake limit, pass --money."


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """What to take as given where a file does not record it. None leaves a rule to the games' evidence."""

    checkers: int = 3
    money: bool | None = None
    """True reads a match as a money session. False believes its heading, however it looks."""
    cube: bool = True
    jacoby: bool | None = None
    beavers: bool | None = None
    crawford: bool | None = None
    unfinished: bool = False
    """Whether the last game may stop with no result."""

    def __post_init__(self) -> None:
        if not self.cube and (self.jacoby or self.beavers):
            raise InputError("--cubeless cannot go with --jacoby or --beavers.")


def may_be_money(match: WrittenMatch, assumed: Assumptions) -> bool:
    """Whether this is a money game as Backgammon Galaxy writes one, with the stake limit for a length."""
    first, *others = match.games
    even = match.length > 0 and match.length % 2 == 0
    is_match = others or match.says_match_won or match.whole
    return assumed.money is None and even and first.score == (0, 0) and not is_match


def rules_of(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> Rules:
    """All but the Jacoby rule, which only the results can show. What is assumed is added to `notes`."""
    if match.site == GALAXY and may_be_money(match, assumed):
        raise InputError(
            f"this looks like a money game, which {GALAXY} heads with its stake limit as "
            f"'{match.length} point match'. Pass --money to read it as one, or --no-money if it is a match."
        )
    if match.length and assumed.money:
        notes.append(f"Read as a money session, as --money says, and not as a match to {match.length}.")
    in_match = match.length and not assumed.money
    rules = _match_rules(match, assumed, notes) if in_match else _money_rules(match, assumed, notes)
    if match.cube_limit and not 0 < rules.length <= match.cube_limit:
        notes.append(f"The cube was limited to {match.cube_limit}, and the tables know no limit.")
    return rules


def has_jacoby(match: WrittenMatch, assumed: Assumptions, shown: bool, notes: list[str]) -> bool:
    """For a money session with a cube. `shown` is whether an undoubled gammon was scored as a single game."""
    usual = match.site in (GALAXY, PLAYSTRATEGY)
    return _settle("Jacoby rule", "jacoby", match.jacoby, assumed.jacoby, shown or None, usual, notes)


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
    return any(action.kind == kind for action in written.actions)


def _checkers(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> int:
    if match.checkers == 15:
        raise InputError(OTHER_GAME)
    if match.checkers is None and (assumed.checkers != 3 or not match.hypergammon):
        notes.append(f"Number of checkers not recorded: {assumed.checkers}, assumed.")
    return assumed.checkers if match.checkers is None else match.checkers


def _money_rules(match: WrittenMatch, assumed: Assumptions, notes: list[str]) -> Rules:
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
    if match.site == PLAYSTRATEGY or match.jacoby:
        whose = f"{PLAYSTRATEGY} has" if match.site == PLAYSTRATEGY else "the file records"
        notes.append(
            f"These figures are not exact: {whose} the Jacoby rule in matches too, so that a gammon counts "
            "only once the cube is turned, and the match tables count every gammon."
        )
    due = crawford_game(match)
    shown = False if due and _has(due, "double") else None
    if _settle("Crawford rule", "crawford", match.crawford, assumed.crawford, shown, True, notes):
        return rules
    notes.append("The match tables have the Crawford rule, so values are exact only from match point on.")
    return replace(rules, crawford=False)


def crawford_game(match: WrittenMatch) -> WrittenGame | None:
    """The first game at match point, unless a double shows that the record begins after that one."""
    for written in match.games:
        if written.score and (at_match_point := written.score.count(match.length - 1)):
            begins_late = written is match.games[0] and _has(written, "double")
            return None if begins_late or at_match_point == 2 else written
    return None
