"""What the commands that play or analyse games share."""

from __future__ import annotations

import argparse
import sys
from functools import lru_cache

from hypergammon.errors import NotSolvedError
from hypergammon.game.player import Tables
from hypergammon.probe.table import Table
from hypergammon.rules.stakes import Stakes
from hypergammon.storage.files.folder import open_files
from hypergammon.storage.zarr.manifest import find_manifest, read_manifest
from hypergammon_pipeline.cli.common import open_for


def add_money_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jacoby", action="store_true", help="gammons count only once the cube is turned")
    parser.add_argument("--beavers", action="store_true", help="a double may be beavered")


def whole_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text[:20]!r} is not a whole number")
    return int(text)


def store_checkers(arguments: argparse.Namespace, new: int = 3) -> int:
    """`new` if there is no store yet, and `--solve-missing` will make one."""
    files = open_files(arguments.store)
    manifest = find_manifest(files) if arguments.solve_missing else read_manifest(files)
    return manifest.checkers if manifest else new


def open_with(arguments: argparse.Namespace, needed: list[Stakes | None], checkers: int) -> Table:
    try:
        return open_for(arguments.store, needed, arguments.solve_missing, checkers)
    except NotSolvedError as error:
        raise NotSolvedError(f"{error} (or add --solve-missing)") from None


def tables_on_demand(arguments: argparse.Namespace, checkers: int) -> Tables:
    """The store is opened afresh for each new score, which may have been solved in the meantime."""
    return lru_cache(2)(lambda stakes: open_with(arguments, [stakes], checkers))


def say(text: str) -> None:
    """Print text with names in it, even to a console that lacks their letters."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
