"""The phrases and figures that the summary, the report and the terminal game share."""

from __future__ import annotations

from hypergammon.analysis.grading import Decision
from hypergammon.analysis.totals import Totals, Unit
from hypergammon.records.record import GameRecord, MatchRecord

BLUNDER, ERROR = 0.08, 0.02

TOTALS = ("checker error", "cube error", "luck", "unforced plays", "cube decisions", "mistakes", "error rate")

UNITS: dict[Unit, str] = {
    "points": "For money, errors and luck are in points per unit of cube.",
    "match": "In matches, errors and luck are in chances of winning the match.",
}
RATE = "The error rate is in thousandths of a point for each decision."

_ENDINGS = {"dropped": " (dropped)", "resigned": " (resigned)", "illegal play": " (after an illegal play)"}


def figure(value: float, unit: Unit, sign: str = "") -> str:
    return f"{value:{sign}z.2%}" if unit == "match" else f"{value:{sign}z.4f}"


def loss_figure(loss: float, unit: Unit) -> str:
    """A mistake never shows as nothing."""
    text = figure(loss, unit)
    return text if text.strip("0.%") or not loss else f"<{figure(0.0001, unit)}"


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def severity(decision: Decision) -> str:
    loss = decision.normalised_loss
    return "blunder" if loss >= BLUNDER else "error" if loss >= ERROR else "inaccuracy"


def totals_row(totals: Totals) -> list[str]:
    """The figures under the headings in `TOTALS`."""
    errors = [figure(error, totals.unit) for error in (totals.checker_error, totals.cube_error)]
    counts = map(str, (totals.unforced_plays, totals.cube_decisions, totals.mistakes))
    return [*errors, figure(totals.luck, totals.unit, "+"), *counts, f"{totals.error_rate:.1f}"]


def standing(names: tuple[str, str], score: tuple[float, float]) -> str:
    return f"{names[0]} {score[0]}, {names[1]} {score[1]}"


def headline(record: MatchRecord) -> str:
    return f"{record.rules}; {counted(len(record.games), 'game')}; {standing(record.names, record.score)}"


def game_title(game: GameRecord) -> str:
    first, second = game.end.score
    return f"Game {game.number} ({first}-{second}{', Crawford' * game.end.crawford})"


def outcome(names: tuple[str, str], game: GameRecord) -> str:
    if game.end.winner is None:
        return "no result"
    how = _ENDINGS.get(game.ending, "")
    return f"{names[game.end.winner]} wins {counted(game.end.points, 'point')}{how}"
