"""The commands that messages suggest. Each must work when it is pasted into the user's shell."""

from __future__ import annotations

import os
import re
import shlex

from hypergammon.rules.position import MAX_CHECKERS


def default_store(checkers: int = 3) -> str:
    return f"tables/hyper{checkers}.zarr"


def store_flag(store: str) -> str:
    if os.name == "nt":  # cmd and PowerShell have only double quotes in common.
        quoted = store if re.fullmatch(r"[\w./\\:-]+", store) else f'"{store}"'
    else:
        quoted = shlex.quote(store)
    return f"--store={quoted}" if store.startswith("-") else f"--store {quoted}"


def solve_command(store: str, checkers: int, *flags: str) -> str:
    """A store of the user's own naming is not exported: the default path belongs to the default store."""
    words = ["hypergammon solve"]
    if checkers != 3:
        words.append(f"--checkers {checkers}")
    if store != default_store(checkers):
        words += [store_flag(store), "--no-parquet"]
    return " ".join([*words, *filter(None, flags)])


def first_solve_command(store: str) -> str:
    """The command that makes a new store, for as many checkers as a name such as hyper2.zarr says."""
    named = re.search(rf"hyper([1-{MAX_CHECKERS}])\.zarr/?$", store)
    return solve_command(store, int(named[1]) if named else 3)
