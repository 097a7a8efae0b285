"""Four checkers against three, both streamed through the store, and `plan` against what was measured.

    python benchmarks/streaming.py [--sweeps N] [--keep FOLDER]

The whole 4-checker solve takes over an hour and 25 GB of disk. With --sweeps it stops early, and only
the float32 sweeps that both solves begin with are compared.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any

from measuring import by_precision, measure

import hypergammon


def nanoseconds(history: list[dict[str, Any]], checkers: int) -> dict[str, float]:
    single, double = by_precision(history, checkers)
    medians = {"the median float32 sweep": single, "the median float64 sweep": double}
    return {"the mean of all sweeps": mean(single + double)} | {
        name: median(each) for name, each in medians.items() if each
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sweeps", type=int, help="stop the 4-checker solve after this many")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the stores in")
    arguments = parser.parse_args()
    print("| solve | seconds | planned | peak memory | planned | peak disk | planned |\n" + "|---" * 7 + "|")
    paces = []
    for checkers, memory in ((3, "16GB"), (3, "600MB"), (4, "8GB")):
        with tempfile.TemporaryDirectory() as scratch:
            store = Path(arguments.keep or scratch, f"hyper{checkers}-{memory}.zarr")
            flags = (
                "--checkers",
                checkers,
                "--memory",
                memory,
                "--workers",
                2,
                "--store",
                store,
                "--no-parquet",
            )
            plan = json.loads(measure("plan", *flags, "--json").output)
            limit = arguments.sweeps if checkers == 4 and arguments.sweeps else 1000
            took = measure("solve", *flags, "--max-sweeps", limit, watch=store, may_fail=limit < 1000)
            sweeps = hypergammon.open_table(store).history()[: arguments.sweeps]
        paces.append(nanoseconds(sweeps, checkers))
        print(
            f"| {checkers} checkers, `--memory {memory}` | {took.seconds:.0f} | {plan['seconds']:.0f} "
            f"| {took.memory / 1e9:.2f} GB | {plan['memory'] / 1e9:.2f} GB "
            f"| {took.disk / 1e9:.2f} GB | {plan['disk'] / 1e9:.2f} GB |",
            flush=True,
        )
    print(
        "\n| ns a position a sweep | 3 checkers, streamed | 4 checkers | ratio (target: 2) |\n"
        + "|---" * 4
        + "|"
    )
    for name, four in paces[2].items():
        print(f"| {name} | {paces[1][name]:.0f} | {four:.0f} | {four / paces[1][name]:.2f} |")


if __name__ == "__main__":
    main()
