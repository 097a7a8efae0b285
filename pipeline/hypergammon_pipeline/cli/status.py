"""`hypergammon status`."""

from __future__ import annotations

import argparse

from hypergammon.probe.status import store_status
from hypergammon_pipeline.cli.common import add_json, add_store, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    status = store_status(arguments.store)
    if arguments.json:
        print_json(status)
        return
    print(f"{arguments.store}: {status['checkers']}-checker hypergammon")
    for name, table in status["tables"].items():
        state = f"converged to {table['tolerance']:g}" if table["converged"] else "not converged"
        print(f"{name}: {state}, {table['sweeps']} sweeps", end="")
        if table["sweeps"]:
            print(
                f", residual {table['residual']:.1e}, opening value {table['opening_equity']:+.13f}", end=""
            )
        print(f", checkpoint at sweep {table['checkpoint']}" if table["checkpoint"] else "")
        if table["sha256"]:
            print(f"  sha256 {table['sha256']}")
    for score in status["scores"]:
        print(f"match score {score}: solved")
