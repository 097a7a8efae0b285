"""The figures that `hypergammon plan` prints."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.model.match import trailer_first
from hypergammon.storage.files import open_files
from hypergammon.storage.zarr import writer
from hypergammon_pipeline.cluster.connection import connect
from hypergammon_pipeline.cluster.dask_executor import local_resources
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.job import Job
from hypergammon_pipeline.planning.plan import (
    TablePlan,
    free_disk,
    parquet_bytes,
    store_bytes,
)
from hypergammon_pipeline.planning.traffic import chunk_traffic, exchange_traffic
from hypergammon_pipeline.solving.estimates import OWN_DISK, Estimate, Network, estimate_job

_EXPORT_SECONDS_PER_ROW, _EXPORT_SECONDS_PER_VALUE = 1e-7, 5e-8
_SETUP_REQUESTS, _WORKER_REQUESTS, _LEASE_REQUESTS_A_SECOND = 30, 6, 1.0


def _resources(config: Config, nodes: int | None) -> Resources:
    if nodes is not None:
        if nodes < 1:
            raise InputError(f"--nodes must be at least 1, not {nodes}.")
        return replace(local_resources(config.workers, config.memory_bytes), workers=nodes, local=False)
    if config.scheduler is None:
        return local_resources(config.workers, config.memory_bytes)
    with connect(config.scheduler, None, config.timeout, memory=config.memory_bytes) as executor:
        return executor.resources()


def forecast(config: Config, nodes: int | None, network: Network) -> dict[str, Any]:
    """What the store still lacks of a solve: here, on the config's scheduler, or on `nodes` workers."""
    started_up = time.time() - psutil.Process().create_time()
    files, job, resources = open_files(config.store_location), Job.of(config), _resources(config, nodes)
    manifest = writer.inspect(files, config.checkers, config.money_payoffs)
    is_near = resources.local and files.local_path("") is not None
    working, lacking, solving, busy = estimate_job(job, manifest, resources, OWN_DISK if is_near else network)
    found = [*working, *lacking]
    positions, columns = index.position_count(config.checkers), job.parquet_columns(manifest)
    besides = started_up + positions * (_EXPORT_SECONDS_PER_ROW + columns * _EXPORT_SECONDS_PER_VALUE) * bool(
        columns
    )
    alone = None
    if not resources.local:
        with suppress(InputError):  # It does not fit in one.
            one = replace(resources, workers=1, local=True)
            alone = besides + estimate_job(job, manifest, one, OWN_DISK).seconds
    traffic = sum((each.traffic for each in found), chunk_traffic(config.checkers, columns))
    upkeep = _SETUP_REQUESTS + _WORKER_REQUESTS * resources.workers + _LEASE_REQUESTS_A_SECOND * solving
    peak, kept = store_bytes([each.plan for each in lacking], [each.plan for each in working])
    tables = {each.plan.method.table.name: _table_figures(each) for each in lacking}
    wanted = (each.table.name for each in job.wanted(manifest))
    return {
        "checkers": config.checkers,
        "positions": positions,
        "workers": resources.workers,
        "threads": resources.threads,
        "idle_threads": resources.workers * resources.threads - busy if found else 0,
        "memory": max((_memory(each.plan) for each in found), default=PROCESS_BYTES),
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
        "solved": list(dict.fromkeys(name for name in wanted if name not in tables)),
        "scores": len({*map(trailer_first, job.scores), *job.match_scores}),
        "match_equities": {"scores": len(job.unknown_equities(manifest)), "tables": len(working)},
    }


def _memory(plan: TablePlan) -> int:
    return PROCESS_BYTES + max(plan.layout.memory, plan.guess_memory or 0)


def _table_figures(estimate: Estimate) -> dict[str, Any]:
    plan, effort, traffic, seconds = estimate
    return {
        "method": plan.method.name,
        "sweeps": effort.sweeps,
        "passes": effort.passes,
        "split": plan.layout.shares,
        "tasks_per_sweep": plan.layout.shares * plan.layout.bands,
        "in_memory": not plan.layout.streamed,
        "layout": plan.layout.describe(),
        "memory": _memory(plan),
        "traffic_per_sweep": round(exchange_traffic(plan).bytes),
        "requests": round(traffic.requests),
        "seconds": seconds,
    }
