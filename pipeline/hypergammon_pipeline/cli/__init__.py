"""The `hypergammon` command. Each subcommand is a module with `add_arguments` and `run`.

Only the module that is asked for is imported, so that a look-up does not wait for Dask or numba.
"""

from __future__ import annotations

import argparse
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from hypergammon import HypergammonError, __version__

COMMANDS = {
    "solve": "solve or resume the tables, then write Parquet",
    "plan": "estimate the memory, disk and time of a solve",
    "status": "show how far a store is solved",
    "verify": "check a store or a Parquet file: its bytes, then its values against the rules",
    "export": "write a solved store as Parquet or for GNU Backgammon",
    "eval": "look up a position: its values, cube action and best plays",
    "facts": "compute the openings, the records and the hardest positions to reach",
    "met": "solve the match equity table",
    "analyse": "grade every decision in played games",
    "play": "play against the perfect player in the terminal",
    "serve": "be an external player for GNU Backgammon",
    "rollout": "check the tables by self-play under the plain rules",
}


class _StandardError(logging.Handler):
    """Writes to whatever standard error is at the time, which a progress bar may have wrapped."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def _not_a_flag(word: str) -> str:
    """An XGID without its `XGID=` starts with a hyphen. Behind a space, argparse takes it for a value."""
    return f" {word}" if re.match(r"-[-a-pA-P]{25}\s*$|-[-a-zA-Z]*:", word) else word


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="hypergammon", description="Solve hypergammon, and ask the tables.")
    parser.add_argument("--version", action="version", version=f"hypergammon {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args([_not_a_flag(word) for word in words])

    log = logging.getLogger("hypergammon")
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HypergammonError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted.", file=sys.stderr)
        return 130
    return 0
