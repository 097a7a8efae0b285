"""How long each table of a job will take, and all of them together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hypergammon.storage.zarr.manifest import Manifest
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.planning.effort import Effort, expected_effort
from hypergammon_pipeline.planning.job import Job
from hypergammon_pipeline.planning.plan import TablePlan, plan_table
from hypergammon_pipeline.planning.traffic import Traffic, table_traffic
from hypergammon_pipeline.planning.wanted import Wanted, unsolved
from hypergammon_pipeline.planning.waves import GROUP, count_waves
from hypergammon_pipeline.solving.job import INTERVAL_PER_COST, SHORTEST_INTERVAL
from hypergammon_pipeline.solving.timing import DISK_BYTES_A_SECOND, guessing_seconds, working_seconds


class Network(NamedTuple):
    """Between each worker and the store."""

    latency: float
    """Seconds for a request."""
    bandwidth: float
    """Bytes a second."""

    def seconds(self, traffic: Traffic, workers: int) -> float:
        return traffic.round_trips * self.latency + traffic.bytes / workers / self.bandwidth


OWN_DISK = Network(0.0, DISK_BYTES_A_SECOND / 2)
USUAL_NETWORK = Network(0.02, 1e9)
_ONLY_JUDGED = Effort(1, 0)


class Estimate(NamedTuple):
    plan: TablePlan
    effort: Effort
    traffic: Traffic
    seconds: float


def _estimate(plan: TablePlan, network: Network, interval: float | None) -> Estimate:
    effort = _ONLY_JUDGED if plan.guess_memory else expected_effort(plan.method, plan.tolerance)
    shares = plan.layout.shares
    working = working_seconds(plan, effort)
    without, with_one = (network.seconds(table_traffic(plan, effort, count), shares) for count in (0, 1))
    if interval is None:
        interval = max(SHORTEST_INTERVAL, INTERVAL_PER_COST * (with_one - without))
    checkpoints = min(int((working + without) / max(interval, 1e-3)), effort.sweeps - 1)
    traffic = table_traffic(plan, effort, checkpoints)
    return Estimate(plan, effort, traffic, working + network.seconds(traffic, shares))


def timetable(estimates: Sequence[Estimate], workers: int) -> tuple[float, int]:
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


class JobEstimate(NamedTuple):
    working: list[Estimate]
    """The tables that are solved for match equities, and not kept."""
    kept: list[Estimate]
    seconds: float
    busy_threads: int


def estimate_job(job: Job, manifest: Manifest | None, resources: Resources, network: Network) -> JobEstimate:
    """What the store still lacks."""
    config, seconds, busy = job.config, 0.0, 0

    def part(tables: Sequence[Wanted], fewest_waves: int) -> list[Estimate]:
        nonlocal seconds, busy
        plans = (plan_table(config, each, manifest, resources) for each in tables)
        found = [_estimate(plan, network, config.checkpoint_seconds) for plan in plans]
        workers = min(resources.workers, sum(each.plan.layout.shares for each in found) + 1)
        solving, threads = timetable(found, workers)
        if guessed := [each.plan.method.table for each in found if each.plan.guess_memory]:
            waves = max(count_waves(guessed, GROUP * resources.workers), fewest_waves)
            solving += waves * guessing_seconds(config.checkers, resources.threads)
        seconds, busy = seconds + solving, max(busy, threads)
        return found

    # A score waits for the equities of all that are a point shorter.
    steps = len({each.away + each.opponent_away for each in job.unknown_equities(manifest)})
    working, kept = part(job.working(manifest), steps), part(unsolved(job.wanted(manifest), manifest), 0)
    return JobEstimate(working, kept, seconds, busy)
