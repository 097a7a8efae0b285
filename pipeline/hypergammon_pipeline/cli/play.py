"""`hypergammon play`: a game, a money session or a match in the terminal."""

from __future__ import annotations

import argparse
import io
import secrets
import sys
import time
from contextlib import suppress
from itertools import count

from hypergammon.analysis.grading import analyse
from hypergammon.analysis.summary import totals_text
from hypergammon.errors import InputError
from hypergammon.game import Game, Rules
from hypergammon.game.player import needs
from hypergammon.model import match
from hypergammon.opponent.terminal import TerminalGame
from hypergammon.records.record import MatchRecord
from hypergammon.records.writer import format_mat
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.storage.files.shelf import open_shelf
from hypergammon_pipeline.cli import common, playing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    length, whole = parser.add_mutually_exclusive_group(), playing.whole_number
    length.add_argument(
        "--games", type=whole, metavar="N", help="money games (default: 1; 0: until you quit)"
    )
    length.add_argument("--match", type=whole, default=0, metavar="N", help="play a match to N points")
    playing.add_money_rules(parser)
    parser.add_argument("--cubeless", action="store_true", help="play for money without a cube")
    parser.add_argument("--name", default="player", help="yours, for the board and the record")
    parser.add_argument("--seed", type=int, help="the same seed gives the same dice (default: a new one)")
    record = parser.add_mutually_exclusive_group()
    record.add_argument("--save", metavar="FILE", help="a new .mat file (default: hypergammon-DATE-N.mat)")
    record.add_argument("--no-save", action="store_true", help="keep no record")
    common.add_store(parser)
    common.add_solve_missing(parser)


def _record_name(arguments: argparse.Namespace) -> str | None:
    if arguments.no_save:
        return None
    dated = (time.strftime(f"hypergammon-%Y-%m-%d-{number}.mat") for number in count(1))
    for name in dated if arguments.save is None else [arguments.save]:
        shelf, key = open_shelf(name)
        if shelf.kind(key) is None:
            shelf.check_writable()
            return name
    raise InputError(f"{arguments.save} already exists. Choose another name for --save.")


def _reachable(length: int) -> list[Stakes | None]:
    """Every score of a match. After the Crawford game, the trailer has won at least a point."""
    scores = [Score(away, away) for away in range(length, 0, -1)] + match.scores_to(length)
    return [Stakes(score=score) for score in scores if length == 1 or score != Score(length, 1)]


def _ask(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        playing.say(line)
    return line


def run(arguments: argparse.Namespace) -> None:
    rules = Rules(
        checkers=playing.store_checkers(arguments),
        length=arguments.match,
        cube=not arguments.cubeless,
        jacoby=arguments.jacoby,
        beavers=arguments.beavers,
    )
    saved = _record_name(arguments)
    if rules.length and not arguments.solve_missing:  # Better to stop now than halfway through the match.
        playing.open_with(arguments, _reachable(rules.length), rules.checkers)
    tables = playing.tables_on_demand(arguments, rules.checkers)
    tables(needs(Game.start(rules)))
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with suppress(ImportError):  # It gives `input` line editing. Windows has its own.
            import readline  # noqa: F401

    def save(record: MatchRecord) -> None:
        if saved:
            shelf, key = open_shelf(saved)
            shelf.put(key, [format_mat(record).encode()])

    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    games = 1 if arguments.games is None else arguments.games
    terminal = TerminalGame(tables, rules, arguments.name, seed, games, playing.say)
    playing.say(f"Hypergammon ({rules}), seed {seed}. You are X. Type help for the commands.")
    if saved:
        playing.say(f"The record is kept in {saved}.")
    terminal.run(_ask, save)
    playing.say(f"\n{totals_text([analyse(terminal.record, tables)])}")
