"""`hypergammon plan`."""

from __future__ import annotations

import argparse

from hypergammon_pipeline.cli.common import add_json, print_json
from hypergammon_pipeline.cli.settings import add_solve_flags, config_from
from hypergammon_pipeline.sizes import format_duration, format_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_solve_flags(parser)
    parser.add_argument(
        "--nodes",
        type=int,
        metavar="N",
        help="plan for N Dask workers, each with --workers threads and --memory",
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    config = config_from(arguments)
    from hypergammon_pipeline.solving.forecast import forecast

    plan = forecast(config, arguments.nodes)
    if arguments.json:
        print_json(plan)
        return
    print(f"{plan['checkers']} checkers: {plan['positions']:,} positions")
    print(f"workers  {plan['workers']}, with {plan['threads']} threads each")
    print(f"memory   {format_size(plan['memory'])} for each worker")
    disk = (
        f"disk     {format_size(plan['disk'])} at most, {format_size(plan['finished_store'])} when finished"
    )
    print(disk + (f", and {format_size(plan['parquet'])} of Parquet" if plan["parquet"] else ""))
    print(f"tasks    {plan['tasks']:,}")
    print(f"time     about {format_duration(plan['seconds'])}, if the cores are like this machine's")
    for name, table in plan["tables"].items():
        traffic = f"{format_size(table['traffic_per_sweep'])} of traffic a sweep through the store"
        where = "in memory with no traffic" if table["in_memory"] else traffic
        print(
            f"  {name}: about {table['sweeps']} sweeps of {table['tasks_per_sweep']} tasks, "
            f"{where}, {format_duration(table['seconds'])}"
        )
    if plan["free_disk"] is not None and plan["disk"] > plan["free_disk"]:
        print(f"This does not fit: {config.store_location} has {format_size(plan['free_disk'])} free.")
