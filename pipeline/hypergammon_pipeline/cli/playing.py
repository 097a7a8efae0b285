"""What the commands that play or analyse games share."""

from __future__ import annotations

import argparse
import sys


def add_money_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jacoby", action="store_true", help="gammons count only once the cube is turned")
    parser.add_argument("--beavers", action="store_true", help="a double may be beavered")


def whole_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text[:20]!r} is not a whole number")
    return int(text)


def say(text: str) -> None:
    """Print text with names in it, even to a console that lacks their letters."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
