"""`hypergammon export`."""

from __future__ import annotations

import argparse

from hypergammon.storage.export import FORMATS, Export
from hypergammon_pipeline.cli.common import add_store
from hypergammon_pipeline.cli.memory import add_memory, memory_limit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        default="parquet",
        help="a Parquet dataset (the default), a compact 16-bit zip, or a hyperN.bd for GNU Backgammon",
    )
    parser.add_argument("--out", required=True, metavar="PATH", help="a path or s3:// URL")
    parser.add_argument("--columns", metavar="A,B", help="the value columns (default: all solved)")
    parser.add_argument(
        "--float32", action="store_true", help="round the Parquet's values, for a smaller file"
    )
    add_memory(parser)


def run(arguments: argparse.Namespace) -> None:
    columns = None if arguments.columns is None else arguments.columns.replace(",", " ").split()
    export = Export(arguments.store, arguments.out, columns, arguments.float32, memory_limit(arguments))
    FORMATS[arguments.format](export)
