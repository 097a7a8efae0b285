"""The `solve` that gives a store what it lacks. A table that is begun must go on by its own method."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from hypergammon.model.tables import TABLES, TableSpec, with_needs
from hypergammon.rules.stakes import Score
from hypergammon.storage.commands import solve_command
from hypergammon.storage.zarr.manifest import Manifest, TableEntry


def _method_flag(entry: TableEntry | None) -> str:
    return "--no-extrapolation" if entry and not entry.extrapolation else ""


def _needs_work(manifest: Manifest, table: TableSpec) -> bool:
    finished = manifest.finished(table.name)
    return finished is None or finished.tolerance > table.tolerance


def command_for_tables(store: str, manifest: Manifest, names: Sequence[str]) -> str:
    """One command, or several joined by `&&` if the tables were begun by different methods."""
    to_do = [each.name for each in with_needs(TABLES[name] for name in names) if _needs_work(manifest, each)]
    begun = [name for name in to_do if name in manifest.tables]
    flag_of = {name: _method_flag(manifest.tables.get(name)) for name in to_do}
    if len(flags := {flag_of[name] for name in begun}) <= 1:
        return solve_command(store, manifest.checkers, *flags, f"--tables {','.join(names)}")
    return " && ".join(
        solve_command(store, manifest.checkers, flag, f"--tables {','.join(group)}")
        for flag, group in groupby(to_do, flag_of.__getitem__)
    )


def command_for_score(store: str, manifest: Manifest, score: Score) -> str:
    begun = (entry for name, entry in manifest.tables.items() if name not in TABLES and not entry.finished)
    return solve_command(store, manifest.checkers, _method_flag(next(begun, None)), score.flags())
