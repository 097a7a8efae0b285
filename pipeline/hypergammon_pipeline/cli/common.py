"""Flags and output that several commands share."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable

from hypergammon.errors import NotSolvedError
from hypergammon.probe.table import Table, open_table
from hypergammon.rules.stakes import Stakes
from hypergammon.storage.files.folder import open_files
from hypergammon.storage.zarr.manifest import find_manifest
from hypergammon.storage.zarr.reader import default_store


def add_store(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", default=default_store(), help="a path or s3:// URL (default: %(default)s)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_solve_missing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--solve-missing", action="store_true", help="first solve the tables that are needed")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def open_for(store: str, needed: Iterable[Stakes | None], solve_missing: bool, checkers: int = 3) -> Table:
    """Open `store` for games with each of these stakes (None: cubeless), whatever the cube does later.

    What is lacking is solved first if `solve_missing` is set, in a new store of `checkers` if there is
    none. Otherwise the error gives the command that solves it.
    """
    needed = list(dict.fromkeys(needed))
    manifest = find_manifest(open_files(store))
    if manifest or not solve_missing:
        table = open_table(store)
        try:
            for stakes in needed:
                table._valuation(stakes)
            return table
        except NotSolvedError:
            if not solve_missing:
                raise
    from hypergammon_pipeline.cli.solve import solve_for

    solve_for(store, manifest.checkers if manifest else checkers, needed)
    return open_table(store)
