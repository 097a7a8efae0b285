"""`hypergammon solve`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from hypergammon.probe.valuation import money_table
from hypergammon.rules.stakes import Stakes
from hypergammon_pipeline.cli.settings import add_solve_flags, config_from
from hypergammon_pipeline.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_solve_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    config = config_from(arguments)
    from hypergammon_pipeline.solving import run

    run.run(config)


def solve_for(store: str, checkers: int, needed: Sequence[Stakes | None]) -> None:
    """Solve what games with these stakes need (None: cubeless). This is `--solve-missing`."""
    from hypergammon_pipeline.solving import run

    tables = [money_table(stakes).name for stakes in needed if not (stakes and stakes.score)]
    scores = [stakes.score for stakes in needed if stakes and stakes.score]
    run.run(Config(checkers=checkers, store=store, tables=tables, parquet=False), scores=scores)
