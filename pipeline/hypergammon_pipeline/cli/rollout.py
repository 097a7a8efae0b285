"""`hypergammon rollout`: check the tables by self-play."""

from __future__ import annotations

import argparse
from dataclasses import asdict

from rich.console import Console
from rich.progress import track

from hypergammon.analysis.summary import columns
from hypergammon.errors import DamagedError, InputError
from hypergammon.opponent.rollout import LIMIT, Measure, rollout
from hypergammon.rules.ids import parse_situation
from hypergammon.rules.stakes import Stakes, parse_score
from hypergammon_pipeline.cli import common, playing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("position", nargs="*", help="where to start, before the roll (default: the opening)")
    parser.add_argument(
        "--games", type=playing.whole_number, default=10_000, metavar="N", help="(default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=1, help="for the dice (default: %(default)s)")
    parser.add_argument("--cubeful", action="store_true", help="play for money with a centred cube")
    playing.add_money_rules(parser)
    parser.add_argument("--score", metavar="A,B", help="the side on roll is A-away, and its opponent B-away")
    parser.add_argument("--crawford", action="store_true", help="this is the Crawford game")
    common.add_json(parser)
    common.add_store(parser)
    common.add_solve_missing(parser)


def _stakes(arguments: argparse.Namespace) -> Stakes | None:
    if arguments.crawford and arguments.score is None:
        raise InputError("--crawford needs a match score: add --score A,B.")
    score = None if arguments.score is None else parse_score(arguments.score, arguments.crawford)
    if score or arguments.cubeful or arguments.jacoby or arguments.beavers:
        return Stakes(jacoby=arguments.jacoby, beavers=arguments.beavers, score=score)
    return None


def _row(name: str, measure: Measure) -> tuple[str, ...]:
    row = name, f"{measure.mean:.5f}", f"{measure.standard_error:.5f}"
    if measure.table is None:
        return *row, "not solved", ""
    apart = (
        f"{(measure.mean - measure.table) / measure.standard_error:+.1f}" if measure.standard_error else ""
    )
    return *row, f"{measure.table:.5f}", apart


def run(arguments: argparse.Namespace) -> None:
    games, stakes, position = arguments.games, _stakes(arguments), None
    if not 2 <= games <= 10**9:
        raise InputError(f"a rollout has from 2 to {10**9:,} games, not {games}.")
    checkers = playing.store_checkers(arguments)
    if arguments.position:
        situation = parse_situation(" ".join(arguments.position), checkers)
        position, stakes = situation.position, stakes or situation.stakes
    with playing.open_with(arguments, [stakes], checkers) as table:
        console = Console(stderr=True)
        counter = track(
            range(games), "playing", console=console, transient=True, disable=not console.is_terminal
        )
        measures = rollout(table, counter, arguments.seed, stakes, position)
    off = [name for name, measure in measures.items() if not measure.agrees(games)]
    if arguments.json:
        results = {name: asdict(measure) for name, measure in measures.items()}
        common.print_json({"games": games, "seed": arguments.seed, "agrees": not off, "results": results})
    else:
        side = f"the side on roll in {position}" if position else "the side that opens"
        print(f"{games:,} games, for {side}:")
        rows = [("", "rollout", "standard error", "table", "errors apart")]
        print("\n".join(columns(rows + [_row(*each) for each in measures.items()], "<>>>>")))
    if off:
        raise DamagedError(
            f"the rollout is over {LIMIT} standard errors from {arguments.store} in {', '.join(off)}. "
            "Try another --seed, and run `hypergammon verify`."
        )
