"""What follows from an export's columns, as SQL for its card."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hypergammon.model import match
from hypergammon.model.chances import column_name, column_stakes
from hypergammon.model.tables import OUTCOMES
from hypergammon.rules.payoffs import STANDARD, Payoffs
from hypergammon.storage.parquet.description import Description

_DOUBLING = "least(1, 2 * cube_opponent)"
_DOUBLING_WITH_BEAVERS = "least(1, 2 * cube_opponent, 4 * cube_opponent)"
_BEST_ACTIONS = (
    ("cube centred", "cube_centred", _DOUBLING),
    ("cube owned", "cube_owned", _DOUBLING),
    ("cube centred, Jacoby", "jacoby_centred", _DOUBLING),
    ("cube centred, Jacoby, beavers", "jacoby_beaver_centred", _DOUBLING_WITH_BEAVERS),
)


class Formula(NamedTuple):
    meaning: str
    sql: str


def _cubeless(payoffs: Payoffs) -> str:
    """The chances are cumulative, so each is paid what it adds to the one before."""
    if payoffs == STANDARD:
        return "2 * win - 1 + win_gammon + win_backgammon - lose_gammon - lose_backgammon"
    gammon, backgammon = payoffs.gammon, payoffs.backgammon
    return (
        f"2 * win - 1 + {gammon - 1:.15g} * (win_gammon - lose_gammon)"
        f" + {backgammon - gammon:.15g} * (win_backgammon - lose_backgammon)"
    )


def _for_money(description: Description) -> Iterator[Formula]:
    columns = description.columns
    if all(name in columns for name in OUTCOMES.names):
        yield Formula("Cubeless equity", _cubeless(description.payoffs))
    if "cube_opponent" in columns:
        yield Formula("Doubling", _DOUBLING)
        yield Formula("Doubling, beavers", _DOUBLING_WITH_BEAVERS)
        for stakes, column, doubling in _BEST_ACTIONS:
            if column in columns:
                yield Formula(f"Best action, {stakes}", f"greatest({column}, {doubling})")


def _for_a_score(description: Description) -> Iterator[Formula]:
    assert description.match
    for name, stakes in column_stakes(description.match.score).items():
        if stakes.score and match.cube_is_live(stakes):
            passed = match.chance_after(dict(description.match.following), stakes.score, stakes.cube)
            doubling = f"least({passed!r}, {column_name(stakes.doubled())})"
            yield Formula(f"Doubling, from `{name}`", doubling)
            yield Formula(f"Best action, from `{name}`", f"greatest({name}, {doubling})")


def formulas(description: Description) -> list[Formula]:
    return list(_for_a_score(description) if description.match else _for_money(description))


def handed_over(description: Description) -> Formula | None:
    """What the opponent's turn is worth to it after the opening play, which the best play makes least."""
    found = {each.meaning: each.sql for each in formulas(description)}
    if description.match:
        score = description.match.score
        name = column_name(next(match.cube_states(score.swapped())))
        return Formula(f"at {score}", found.get(f"Best action, from `{name}`", name))
    choices = (
        Formula(
            "with no cube", "equity" if "equity" in description.columns else found.get("Cubeless equity", "")
        ),
        Formula("with a centred cube", found.get("Best action, cube centred", "")),
        Formula("when only winning counts", "win_only" * ("win_only" in description.columns)),
    )
    return next((each for each in choices if each.sql), None)
