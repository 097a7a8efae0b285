"""The figures that `hypergammon plan` prints."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import psutil

from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.storage.files import open_files
from hypergammon_pipeline.cluster.connection import connect
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.plan import (
    Job,
    free_disk,
    parquet_bytes,
    plan_table,
    store_bytes,
)
from hypergammon_pipeline.solving.timing import expected_sweeps, table_seconds

_EXPORT_SECONDS_PER_ROW, _EXPORT_SECONDS_PER_VALUE = 2e-7, 1e-7


def _resources(config: Config, nodes: int | None) -> Resources:
    if nodes is not None:
        if nodes < 1:
            raise InputError(f"--nodes must be at least 1, not {nodes}.")
        return replace(local_resources(config.workers, config.memory_bytes), workers=nodes, local=False)
    if config.scheduler is None:
        return local_resources(config.workers, config.memory_bytes)
    with connect(config.scheduler, None, config.timeout) as executor:
        return executor.resources(config.memory_bytes)


def forecast(config: Config, nodes: int | None) -> dict[str, Any]:
    """The needs of a solve from nothing: here, on the config's scheduler, or on `nodes` workers."""
    started_up = time.time() - psutil.Process().create_time()
    job, resources, room = Job.of(config), _resources(config, nodes), local_resources(None, None)
    plans = [plan_table(config, table, resources) for table in job.unsolved(None)]
    folder = open_files(config.store_location).local_folder()
    tables: dict[str, dict[str, Any]] = {}
    with connect(None, room.threads, config.timeout) as executor:
        for plan in plans:
            tolerance = config.tolerance or plan.method.table.tolerance
            tables[plan.method.table.name] = {
                "sweeps": expected_sweeps(plan.method, tolerance),
                "tasks_per_sweep": plan.layout.bands,
                "in_memory": plan.layout.in_memory,
                "memory": plan.layout.peak_memory,
                "traffic_per_sweep": sum(plan.traffic),
                "seconds": table_seconds(executor, plan, tolerance, room, resources, folder),
            }
    positions = index.position_count(config.checkers)
    columns = sum(len(table.columns) for table in job.money)
    export = positions * (_EXPORT_SECONDS_PER_ROW + columns * _EXPORT_SECONDS_PER_VALUE)
    peak, kept = store_bytes(config.checkers, plans)
    return {
        "checkers": config.checkers,
        "positions": positions,
        "workers": resources.workers,
        "threads": resources.threads,
        "memory": max(table["memory"] for table in tables.values()),
        "disk": peak,
        "finished_store": kept,
        "parquet": parquet_bytes(job),
        "free_disk": free_disk(config),
        "tasks": sum(table["sweeps"] * table["tasks_per_sweep"] for table in tables.values()),
        "seconds": started_up
        + sum(table["seconds"] for table in tables.values())
        + export * bool(parquet_bytes(job)),
        "tables": tables,
    }
