"""The figures that `hypergammon plan` prints."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import psutil

from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr import writer
from hypergammon_pipeline.cluster.connection import connect
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.effort import Effort, expected_effort
from hypergammon_pipeline.planning.plan import (
    Job,
    TablePlan,
    free_disk,
    parquet_bytes,
    plan_table,
    store_bytes,
)
from hypergammon_pipeline.planning.traffic import Traffic, chunk_traffic, exchange_traffic, table_traffic
from hypergammon_pipeline.planning.wanted import unsolved
from hypergammon_pipeline.solving.job import INTERVAL_PER_COST, SHORTEST_INTERVAL
from hypergammon_pipeline.solving.timing import DISK_BYTES_A_SECOND, working_seconds

_EXPORT_SECONDS_PER_ROW, _EXPORT_SECONDS_PER_VALUE = 1e-7, 5e-8
_SETUP_REQUESTS, _WORKER_REQUESTS, _LEASE_REQUESTS_A_SECOND = 30, 6, 1.0


class Network(NamedTuple):
    """Between each worker and the store."""

    latency: float
    """Seconds for a request."""
    bandwidth: float
    """Bytes a second."""

    def seconds(self, traffic: Traffic, workers: int) -> float:
        return traffic.round_trips * self.latency + traffic.bytes / workers / self.bandwidth


_OWN_DISK = Network(0.0, DISK_BYTES_A_SECOND / 2)


class _Estimate(NamedTuple):
    plan: TablePlan
    effort: Effort
    traffic: Traffic
    seconds: float


def _resources(config: Config, nodes: int | None) -> Resources:
    if nodes is not None:
        if nodes < 1:
            raise InputError(f"--nodes must be at least 1, not {nodes}.")
        return replace(local_resources(config.workers, config.memory_bytes), workers=nodes, local=False)
    if config.scheduler is None:
        return local_resources(config.workers, config.memory_bytes)
    with connect(config.scheduler, None, config.timeout, memory=config.memory_bytes) as executor:
        return executor.resources()


def _estimate(plan: TablePlan, network: Network, interval: float | None) -> _Estimate:
    effort, shares = expected_effort(plan.method, plan.tolerance), plan.layout.shares
    working = working_seconds(plan, effort)
    without, with_one = (network.seconds(table_traffic(plan, effort, count), shares) for count in (0, 1))
    if interval is None:
        interval = max(SHORTEST_INTERVAL, INTERVAL_PER_COST * (with_one - without))
    checkpoints = min(int((working + without) / max(interval, 1e-3)), effort.sweeps - 1)
    traffic = table_traffic(plan, effort, checkpoints)
    return _Estimate(plan, effort, traffic, working + network.seconds(traffic, shares))


def _timetable(estimates: Sequence[_Estimate], workers: int) -> tuple[float, int]:
    """When the last table ends, if each starts once it has its needs and workers; and the threads used."""
    free_at, ends, used = [0.0] * workers, dict[str, float](), [0] * workers
    for plan, _, _, seconds in estimates:
        ready = max((ends.get(need.name, 0.0) for need in plan.method.table.needs), default=0.0)
        taken = sorted(range(workers), key=lambda each: (max(free_at[each], ready), each))[
            : plan.layout.shares
        ]
        end = ends[plan.method.table.name] = max(ready, *(free_at[each] for each in taken)) + seconds
        for each in taken:
            free_at[each], used[each] = end, max(used[each], plan.layout.threads)
    return max(free_at), sum(used)


def forecast(config: Config, nodes: int | None, network: Network) -> dict[str, Any]:
    """What the store still lacks of a solve: here, on the config's scheduler, or on `nodes` workers."""
    started_up = time.time() - psutil.Process().create_time()
    files, job, resources = open_files(config.store_location), Job.of(config), _resources(config, nodes)
    manifest = writer.inspect(files, config.checkers)
    wanted = job.wanted(manifest)
    lacking, is_near = unsolved(wanted, manifest), resources.local and files.local_path("") is not None

    def estimates(on: Resources, through: Network) -> list[_Estimate]:
        plans = (plan_table(config, each, manifest, on) for each in lacking)
        return [_estimate(plan, through, config.checkpoint_seconds) for plan in plans]

    found = estimates(resources, _OWN_DISK if is_near else network)
    solving, busy = _timetable(
        found, min(resources.workers, sum(each.plan.layout.shares for each in found) + 1)
    )
    positions, columns = index.position_count(config.checkers), job.parquet_columns(manifest)
    besides = started_up + positions * (_EXPORT_SECONDS_PER_ROW + columns * _EXPORT_SECONDS_PER_VALUE) * bool(
        columns
    )
    alone = None
    if not resources.local:
        with suppress(InputError):  # It does not fit in one.
            alone = besides + sum(
                each.seconds for each in estimates(replace(resources, workers=1, local=True), _OWN_DISK)
            )
    traffic = sum((each.traffic for each in found), chunk_traffic(config.checkers, columns))
    upkeep = _SETUP_REQUESTS + _WORKER_REQUESTS * resources.workers + _LEASE_REQUESTS_A_SECOND * solving
    peak, kept = store_bytes([each.plan for each in found])
    tables = {each.plan.method.table.name: _table_figures(each) for each in found}
    return {
        "checkers": config.checkers,
        "positions": positions,
        "workers": resources.workers,
        "threads": resources.threads,
        "idle_threads": resources.workers * resources.threads - busy if found else 0,
        "memory": max((table["memory"] for table in tables.values()), default=PROCESS_BYTES),
        "disk": peak,
        "worker_disk": max((each.plan.layout.file_bytes for each in found), default=0)
        * (not resources.local),
        "finished_store": kept,
        "parquet": parquet_bytes(config.checkers, columns),
        "free_disk": free_disk(config.store_location),
        "tasks": sum(table["sweeps"] * table["tasks_per_sweep"] for table in tables.values()),
        "requests": round(traffic.requests + upkeep),
        "traffic": 0 if is_near else round(traffic.bytes),
        "latency": network.latency,
        "bandwidth": network.bandwidth,
        "seconds": besides + solving,
        "one_machine_seconds": alone,
        "tables": tables,
        "solved": list(dict.fromkeys(each.table.name for each in wanted if each.table.name not in tables)),
    }


def _table_figures(estimate: _Estimate) -> dict[str, Any]:
    plan, effort, traffic, seconds = estimate
    return {
        "method": plan.method.name,
        "sweeps": effort.sweeps,
        "passes": effort.passes,
        "split": plan.layout.shares,
        "tasks_per_sweep": plan.layout.shares * plan.layout.bands,
        "in_memory": not plan.layout.streamed,
        "layout": plan.layout.describe(),
        "memory": PROCESS_BYTES + plan.layout.memory,
        "traffic_per_sweep": round(exchange_traffic(plan).bytes),
        "requests": round(traffic.requests),
        "seconds": seconds,
    }
