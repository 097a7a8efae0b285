"""The flags of `solve`, `plan` and `met`. Each is a setting of the config file."""

from __future__ import annotations

import argparse
from typing import Any

from hypergammon.model.tables import TABLES
from hypergammon_pipeline.config import Config, load_config


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--checkers", type=int, metavar="K", help="checkers a side, from 1 to 5 (default: 3)")
    add("--store", help="a path or s3:// URL (default: tables/hyperK.zarr)")
    add("--workers", type=int, metavar="N", help="local threads (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--bands", type=int, metavar="N", help="tasks in a sweep (default: the fewest that fit)")
    add(
        "--memory", metavar="SIZE", help="the most that this run, or each remote worker, may use, such as 8GB"
    )
    add(
        "--tolerance",
        type=float,
        metavar="X",
        help="stop at this residual (default: 1e-14; for matches 1e-8)",
    )
    add("--max-sweeps", type=int, metavar="N", help="give up on a table after this many (default: 1000)")
    add("--no-extrapolation", dest="extrapolation", action="store_false", default=None, help="plain Jacobi")
    add("--checkpoint-seconds", type=float, metavar="S", help="time between checkpoints (default: automatic)")
    add("--timeout", type=float, metavar="S", help="give up on a task that takes longer (default: 900)")
    add("--repair", action="store_true", default=None, help="solve a damaged finished table again")


def add_solve_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("config", nargs="?", metavar="CONFIG.toml", help="a file of settings, which flags override")
    add("--tables", metavar="A,B", help=f"any of {', '.join(TABLES)}, or all (default: cubeless)")
    add("--score", metavar="A,B", help="solve the match tables for A-away against B-away")
    add("--crawford", action="store_true", default=None, help="with --score: the Crawford game")
    parquet = parser.add_mutually_exclusive_group()
    parquet.add_argument("--parquet", metavar="PATH", help="where to export (default: tables/hyperK.parquet)")
    parquet.add_argument(
        "--no-parquet", dest="parquet", action="store_false", default=None, help="do not export"
    )
    add_run_flags(parser)


def config_from(arguments: argparse.Namespace, **fixed: Any) -> Config:
    flags = {name: value for name, value in vars(arguments).items() if name in Config.__struct_fields__}
    return load_config(getattr(arguments, "config", None), flags | fixed)
