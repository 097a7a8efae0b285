"""Four checkers against three, both streamed through the store, and `plan` against what was measured.

    python benchmarks/streaming.py [--sweeps N] [--keep FOLDER]

The whole 4-checker solve takes most of an hour and 25 GB of disk. With --sweeps it stops early, and only
the float32 sweeps that both solves begin with are compared.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from measuring import measure

import hypergammon
from hypergammon import index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sweeps", type=int, help="stop the 4-checker solve after this many")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the stores in")
    arguments = parser.parse_args()
    print(
        "| solve | seconds | planned | peak memory | planned | peak disk | planned | ns a position a sweep |"
    )
    print("|---|---|---|---|---|---|---|---|")
    nanoseconds = []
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
        nanoseconds.append(
            median(sweep["seconds"] for sweep in sweeps) / index.position_count(checkers) * 1e9
        )
        print(
            f"| {checkers} checkers, `--memory {memory}` | {took.seconds:.0f} | {plan['seconds']:.0f} "
            f"| {took.memory / 1e9:.2f} GB | {plan['memory'] / 1e9:.2f} GB "
            f"| {took.disk / 1e9:.2f} GB | {plan['disk'] / 1e9:.2f} GB | {nanoseconds[-1]:.0f} |",
            flush=True,
        )
    print(
        f"\nA position of 4 takes {nanoseconds[2] / nanoseconds[1]:.2f} times one of 3 (target: at most 2)."
    )


if __name__ == "__main__":
    main()
