"""The dataset card: a page that tells a stranger what the Parquet beside it holds."""

from __future__ import annotations

from itertools import groupby

from hypergammon.model.iteration import method_name
from hypergammon.model.tables import COLUMNS, TABLE_OF, TABLES, TIE
from hypergammon.rules.position import Position
from hypergammon.storage.parquet.description import Description, Solved

TITLE = "# Hypergammon solved: "

_NOTES = {
    "outcomes": "Gammon chances include backgammons, and `win` includes both. Among plays within "
    f"{TIE:g} of the best equity, the one with the highest `win` is made.",
    "cube": "The cube columns are the value of not doubling this turn. Doubling is worth "
    "min(1, 2 × `cube_opponent`).",
}


def _method_flags(table: Solved) -> str:
    start = "" if table.start is None else f" --start={table.start!r}"
    return ("" if table.extrapolation else " --method jacobi") + start


def _commands(description: Description) -> str:
    """The commands that make this dataset again. A table is solved at least as tightly as its readers."""
    store = f"tables/hyper{description.checkers}.zarr"
    settings = {name: (table.tolerance, _method_flags(table)) for name, table in description.tables.items()}
    lines = []
    for (tolerance, flags), names in groupby(
        sorted(settings, key=lambda name: settings[name][0]), settings.__getitem__
    ):
        lines.append(
            f"hypergammon solve --checkers {description.checkers} --tables {','.join(names)} "
            f"--tolerance {tolerance!r}{flags} --no-parquet"
        )
    export = f"hypergammon export --store {store} --format parquet --out hyper{description.checkers}.parquet"
    if list(description.columns) != [name for name in COLUMNS if TABLE_OF[name].name in settings]:
        export += f" --columns {','.join(description.columns)}"
    return "\n".join([*lines, export + " --float32" * (description.value_type == "float32")])


def card(description: Description) -> str:
    checkers, value_type = description.checkers, description.value_type
    exported = {TABLE_OF[name].name for name in description.columns}
    values = "\n".join(
        f"| `{name}` | {value_type} | {meaning} |" for name, meaning in description.columns.items()
    )
    notes = "".join(f"\n{_NOTES[name]}\n" for name in TABLES if name in exported and name in _NOTES)
    rules = "\n".join(f"- {name.capitalize()}: {rule}" for name, rule in description.rules.items())
    tables = "\n".join(
        f"| {name} | {table.tolerance:g} | {method_name(table.algorithm, table.extrapolation)} "
        f"| {table.algorithm} | `{table.sha256}` |"
        for name, table in description.tables.items()
    )
    rounding = "\nThis export is rounded to float32, which moves a value by up to 1.2e-7."
    last = f" to `{{}}_{checkers}`" * (checkers > 1)
    return f"""\
{TITLE}{checkers} checker{"s" * (checkers > 1)} a side

The value under perfect play of all {description.rows:,} legal positions, one to a row. The game starts at
`{Position.start(checkers)}`. Made by hypergammon {description.package_version}, in dataset format \
version {description.format_version}.

## Whose view

{description.view}

## Columns

| column | type | meaning |
|---|---|---|
| `mover_1`{last.format("mover")} | uint8 | The points of the side on roll, highest first |
| `opponent_1`{last.format("opponent")} | uint8 | The points of its opponent, highest first |
| `position_id` | string | GNU Backgammon's Position ID |
| `finished` | bool | Whether a side has borne off. The values are then the result of the game |
{values}
{notes}
Rows are sorted by the point columns. A filter on all the `mover_` columns reads one row group.

## Rules

{rules}

## Precision

Each table was iterated until no value moved by more than its tolerance. That is not a bound on the error,
which is usually within ten times the tolerance.{rounding * (value_type == "float32")}

| table | tolerance | method | algorithm version | sha256 |
|---|---|---|---|---|
{tables}

A table's `sha256` covers its columns in order, each as little-endian float64 over all rows.

## Checking it

`sha256sum -c` on the `.sha256` file beside this card checks the bytes. `hypergammon verify PATH` does that
too, and checks the values against the rules of the game without solving anything.

## Making it again

```sh
{_commands(description)}
```
"""
