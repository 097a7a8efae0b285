"""The `--memory` flag of `export` and `verify`."""

from __future__ import annotations

import argparse

from hypergammon_pipeline.sizes import parse_size


def add_memory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memory", metavar="SIZE", help="the most that the process may use, such as 600MB")


def memory_limit(arguments: argparse.Namespace) -> int | None:
    return None if arguments.memory is None else parse_size(arguments.memory)
