"""`hypergammon analyse`: grade the games in match files."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from hypergammon.analysis.document import document
from hypergammon.analysis.grading import analyse
from hypergammon.analysis.report import report
from hypergammon.analysis.summary import summary
from hypergammon.errors import InputError
from hypergammon.game.player import needs
from hypergammon.records.files import read_file
from hypergammon.records.house_rules import Assumptions
from hypergammon.storage.files import Destination
from hypergammon_pipeline.cli import common, playing

log = logging.getLogger("hypergammon")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a .mat, .txt or .sgf file")
    rules = parser.add_argument_group(
        "rules", "For files that do not record them. The output says what held."
    )
    switch = argparse.BooleanOptionalAction
    rules.add_argument(
        "--jacoby", action=switch, help="the Jacoby rule (default: off, unless the scores show it)"
    )
    rules.add_argument("--beavers", action=switch, help="beavers (default: off, unless one is made)")
    rules.add_argument(
        "--crawford", action=switch, help="the Crawford rule (default: on, unless it is broken)"
    )
    rules.add_argument(
        "--money", action=switch, help="read a money session, whatever its heading says (or never doubt it)"
    )
    rules.add_argument("--cubeless", action="store_true", help="the money games were played without a cube")
    parser.add_argument("--unfinished", action="store_true", help="accept a file that stops during a game")
    parser.add_argument("--moves", action="store_true", help="list every move, with its luck and loss")
    parser.add_argument("--html", metavar="OUT", help="also write a report with boards and graphs")
    common.add_json(parser)
    common.add_store(parser)
    common.add_solve_missing(parser)


def _check_report(out: str, files: list[Path]) -> None:
    if Path(out).suffix.lower() in (".mat", ".txt", ".sgf") or Path(out).resolve() in map(
        Path.resolve, files
    ):
        raise InputError(f"the report would be written over {out}: give --html a name such as report.html.")
    Destination.of(out).check_replaceable(
        "an earlier report", lambda found: b"<title>Hypergammon: " in found.first_bytes(1000)
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.cubeless and (arguments.jacoby or arguments.beavers):
        raise InputError("--cubeless cannot go with --jacoby or --beavers.")
    if arguments.html is not None:
        _check_report(arguments.html, arguments.files)
    source = common.table_source(arguments)
    assumed = Assumptions(
        checkers=source.checkers(),
        money=arguments.money,
        cube=not arguments.cubeless,
        jacoby=arguments.jacoby,
        beavers=arguments.beavers,
        crawford=arguments.crawford,
        unfinished=arguments.unfinished,
    )
    records = [record for path in arguments.files for record in read_file(path, assumed)]
    checkers = source.checkers(records[0].rules.checkers)
    for record in records:
        if record.rules.checkers != checkers:
            raise InputError(
                f"{record.source} is played with {record.rules.checkers} checkers a side, and "
                f"{arguments.store} is for {checkers}. Choose another --store."
            )
    needed = [needs(game.end) for record in records for game in record.games]
    with source.open(needed, checkers) as table:
        analyses = [analyse(record, lambda _: table) for record in records]
    if arguments.html is not None:
        Destination.of(arguments.html).write(report(analyses).encode(errors="replace"))
        log.info("wrote %s", arguments.html)
    if arguments.json:
        common.print_json(document(analyses))
    else:
        playing.say(summary(analyses, arguments.moves))
