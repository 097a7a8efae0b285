"""`hypergammon export`."""

from __future__ import annotations

import argparse
import logging

import psutil

from hypergammon.errors import InputError
from hypergammon.model.tables import TABLES
from hypergammon.storage.gnubg import write_gnubg
from hypergammon.storage.parquet.writer import write_parquet
from hypergammon.storage.zarr.reader import Reader
from hypergammon_pipeline.cli.common import add_store
from hypergammon_pipeline.sizes import parse_size

log = logging.getLogger("hypergammon")


def add_memory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memory", metavar="SIZE", help="the most that the process may use, such as 600MB")


def memory_left(arguments: argparse.Namespace) -> int | None:
    """What `--memory` leaves above what the process already holds."""
    if arguments.memory is None:
        return None
    return parse_size(arguments.memory) - psutil.Process().memory_info().rss


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("parquet", "gnubg"),
        default="parquet",
        help="a Parquet dataset (the default), or a hyperN.bd for GNU Backgammon",
    )
    parser.add_argument("--out", required=True, metavar="PATH", help="a path or s3:// URL")
    parser.add_argument("--columns", metavar="A,B", help="the Parquet's value columns (default: all solved)")
    parser.add_argument(
        "--float32", action="store_true", help="round the Parquet's values, for a smaller file"
    )
    add_memory(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.format == "gnubg" and (arguments.columns is not None or arguments.float32):
        raise InputError("--columns and --float32 are for Parquet: GNU Backgammon's file has a fixed layout.")
    reader = Reader(arguments.store)
    if arguments.format == "gnubg":
        write_gnubg(reader, arguments.out, memory_left(arguments))
        log.info("wrote %s", arguments.out)
        return
    columns = None if arguments.columns is None else arguments.columns.replace(",", " ").split()
    write_parquet(reader, arguments.out, columns, arguments.float32, memory_left(arguments))
    left_out = [
        TABLES[name]
        for name in TABLES
        if name in reader.manifest.tables and TABLES[name] not in reader.tables
    ]
    if columns is None and left_out:
        names = ",".join(table.name for table in left_out)
        log.warning("left out %s, as not finished. Run: %s", names, reader.solve_command(f"--tables {names}"))
    log.info("wrote %s, with its card (.md) and checksums (.sha256)", arguments.out)
