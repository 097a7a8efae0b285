"""An analysis as one HTML page that loads nothing and runs no script."""

from __future__ import annotations

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from hypergammon.analysis import wording
from hypergammon.analysis.grading import Analysis, Decision
from hypergammon.analysis.graph import graph_svg
from hypergammon.analysis.totals import game_totals, player_totals, unit_of
from hypergammon.analysis.turns import turns
from hypergammon.rules.drawing import board_svg

_SHOWN_CHOICES = 5


def report(analyses: Sequence[Analysis]) -> str:
    pages = Environment(
        loader=PackageLoader("hypergammon.analysis", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (game_totals, graph_svg, turns, unit_of, _board, _shown)
    return pages.get_template("report.html").render(
        {helper.__name__.lstrip("_"): helper for helper in helpers},
        analyses=analyses,
        players=player_totals(analyses),
        wording=wording,
    )


def _board(decision: Decision, names: tuple[str, str]) -> str:
    """With the player who decides at the bottom, which for a take is not the one on roll."""
    game = decision.game
    position, stakes = game.seen_by(game.turn)
    return board_svg(position, stakes=stakes, roll=game.dice, names=(names[game.turn], names[1 - game.turn]))


def _shown(decision: Decision) -> list[tuple[int, str, float]]:
    """The best few choices and the chosen one, each with its rank and its value."""
    ranked = enumerate(decision.choices.items(), 1)
    return [(rank, *each) for rank, each in ranked if rank <= _SHOWN_CHOICES or each[0] == decision.chosen]
