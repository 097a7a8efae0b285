"""The solver against one iteration of GNU Backgammon's `makehyper -c 3`, which is M, all in one run.

    python benchmarks/speed.py [--match] [--keep FOLDER]

It takes about 20 minutes on two otherwise idle cores, and --match adds half an hour.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from measuring import Measured, by_precision, makehyper_iteration, measure

import hypergammon


def memory_bandwidth() -> float:
    """Bytes read and written a second by one core, copying an array far larger than the caches."""
    source, target, best = np.ones(1 << 25), np.ones(1 << 25), float("inf")
    for _ in range(5):
        began = time.perf_counter()
        target[:] = source
        best = min(best, time.perf_counter() - began)
    return 2 * source.nbytes / best


def print_sweeps(store: Path) -> None:
    print(
        "\n| table | sweeps | seconds | ns a position in a float32 sweep | in a float64 sweep |"
        "\n|---|---|---|---|---|"
    )
    table = hypergammon.open_table(store)
    for name in ("cubeless", "outcomes", "cube", "jacoby", "beavers", "win-only", "gammons"):
        history = table.history(name)
        single, double = by_precision(history, 3)
        phases = ([], single + double) if name == "outcomes" else (single, double)
        each = " | ".join(f"{median(times):.0f}" if times else "" for times in phases)
        print(f"| `{name}` | {len(history)} | {sum(sweep['seconds'] for sweep in history):.1f} | {each} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--match", action="store_true", help="also solve the match equities to 9 points")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the stores in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = arguments.keep or Path(scratch), str(Path(scratch, "kernels"))

        def solve(name: str, *flags: object, workers: int = 2, parquet: bool = True) -> Measured:
            out = ("--parquet", folder / f"{name}.parquet") if parquet else ("--no-parquet",)
            store = folder / f"{name}.zarr"
            return measure(
                "solve", "--store", store, "--workers", workers, *out, *flags, NUMBA_CACHE_DIR=cache
            )

        m = makehyper_iteration()
        print(
            f"M = {m:.0f} s\n\n| job | seconds | peak memory | in M | target | |\n|---|---|---|---|---|---|"
        )

        def report(job: str, took: Measured, target: float, memory: float = float("inf")) -> None:
            times = [f"M / {1 / x:.3g}" if x < 1 else f"{x:.3g} M" for x in (took.seconds / m, target)]
            limit = f", {memory / 1e9:g} GB" if memory < float("inf") else ""
            verdict = "met" if took.seconds <= target * m and took.memory <= memory else "missed"
            print(
                f"| {job} | {took.seconds:.1f} | {took.memory / 1e9:.2f} GB "
                f"| {times[0]} | {times[1]}{limit} | {verdict} |",
                flush=True,
            )

        report("the default solve, compiling its kernels", solve("cold"), 1 / 2, 1.5e9)
        default = solve("default")
        report("the default solve", default, 1 / 12)
        alone = solve("alone", workers=1)
        ratio, verdict = (
            alone.seconds / default.seconds,
            "met" if alone.seconds >= 1.8 * default.seconds else "missed",
        )
        print(
            f"| the same with one worker | {alone.seconds:.1f} | {alone.memory / 1e9:.2f} GB "
            f"| {ratio:.2f} times as long | 1.8 times | {verdict} |"
        )

        solve("compile", "--tables", "outcomes", "--tolerance", 0.99, parquet=False)
        job = solve("gnubg", "--tables", "cubeless,outcomes,cube,jacoby", "--tolerance", 1e-5, parquet=False)
        job += measure(
            "export",
            "--store",
            folder / "gnubg.zarr",
            "--format",
            "gnubg",
            "--out",
            folder / "hyper3.bd",
            NUMBA_CACHE_DIR=cache,
        )
        report("`makehyper`'s own job, to `hyper3.bd`", job, 1 / 3)
        report("`--tables all`", solve("all", "--tables", "all"), 1, 3e9)
        if arguments.match:
            words = (
                "met",
                "--length",
                9,
                "--workers",
                2,
                "--store",
                folder / "met.zarr",
                "--out",
                folder / "met3.csv",
            )
            report("`met --length 9`", measure(*words, NUMBA_CACHE_DIR=cache), 20, 6e9)
        print_sweeps(folder / "all.zarr")
        print(f"\nOne core copies memory at {memory_bandwidth() / 1e9:.0f} GB/s, counting reads and writes.")


if __name__ == "__main__":
    main()
