"""Reaching Dask: a private cluster of threads in this process, or somebody else's scheduler."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec

import dask
import distributed
from distributed.comm import inproc

from hypergammon.errors import HypergammonError, InputError
from hypergammon_pipeline.cluster.checks import Check
from hypergammon_pipeline.cluster.dask_executor import DaskExecutor
from hypergammon_pipeline.cluster.executor import Executor
from hypergammon_pipeline.cluster.roster import Roster

log = logging.getLogger("hypergammon")

CONNECT_SECONDS = 15.0


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs a traceback for each fault that `DaskExecutor` handles or reports in a sentence."""
    names = "distributed", "distributed.client", "distributed.gc", "tornado", "tornado.application", "asyncio"
    loggers = [logging.getLogger(name) for name in names]
    levels = [logger.level for logger in loggers]
    if not os.environ.get("HYPERGAMMON_DASK_LOGS"):
        for logger in loggers:
            logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _local_client(stack: ExitStack, threads: int | None, dashboard: bool) -> distributed.Client:
    if dashboard and not find_spec("bokeh"):
        raise InputError("--dashboard needs bokeh: pip install 'hypergammon[dashboard]'.")
    # Dask would look for this machine's outside address, only to put it in the names of in-process queues.
    inproc.global_manager._ip = "127.0.0.1"
    folder = stack.enter_context(
        tempfile.TemporaryDirectory(prefix="hypergammon-", ignore_cleanup_errors=True)
    )
    stack.enter_context(
        dask.config.set(
            {
                "temporary-directory": folder,
                # TLS settings are meant for a cluster, and this host may not have their certificates.
                "distributed.comm.require-encryption": False,
                "distributed.comm.tls.ca-file": None,
                "distributed.worker.profile.enabled": False,
                "distributed.admin.system-monitor.gil.enabled": False,
                "distributed.scheduler.worker-ttl": None,
                "distributed.admin.tick.interval": "1s",
                "distributed.admin.system-monitor.interval": "1s" if dashboard else "10s",
                "distributed.worker.http.routes": [],
            }
            | ({} if dashboard else {"distributed.scheduler.http.routes": []})
        )
    )
    # Both always open an HTTP port, by default on every interface. Here it is on loopback.
    private = {"protocol": "inproc", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"nthreads": threads or dask.system.CPU_COUNT, "memory_limit": 0, "local_directory": folder}
    cluster = distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": private | {"dashboard": dashboard}},
        workers={0: {"cls": distributed.Worker, "options": private | worker}},
    )
    stack.enter_context(cluster)
    return distributed.Client(cluster, set_as_default=False)


class _RemoteClient(distributed.Client):
    def __del__(self) -> None:
        """`connect` closes it. Dask would try again here, for half a minute if there is no scheduler."""


def _remote_client(address: str) -> distributed.Client:
    try:
        return _RemoteClient(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception as error:
        cause = str(error.__cause__ or error).partition("\n")[0].rpartition(">: ")[2] or "no answer"
        raise HypergammonError(f"cannot reach a Dask scheduler at {address}: {cause}.") from None


@contextmanager
def connect(
    scheduler: str | None,
    threads: int | None,
    timeout: float,
    client: distributed.Client | None = None,
    check: Check = lambda address, ask: None,
    memory: int | None = None,
    dashboard: bool = False,
) -> Iterator[Executor]:
    """The caller's client, or one for the scheduler at an address, or threads in this process.

    Each worker passes `check` before it gets a task, and `memory` is the most that it may use.
    """
    local = client is None and scheduler is None
    if client is not None and (not isinstance(client, distributed.Client) or client.asynchronous):
        raise InputError("client must be a distributed.Client that was made without asynchronous=True.")
    if scheduler is not None and not scheduler.strip():
        raise InputError("the scheduler's address is empty. Give one such as tcp://HOST:8786.")
    with ExitStack() as stack:
        if client is None:
            stack.enter_context(_quiet_dask())
            client = (
                _local_client(stack, threads, dashboard) if scheduler is None else _remote_client(scheduler)
            )
            stack.callback(_close, client)
        if dashboard:
            log.info("the dashboard is at %s", client.dashboard_link.replace("localhost", "127.0.0.1"))
        roster = Roster(client, check, timeout, local)
        executor = DaskExecutor(roster, memory)
        stack.callback(executor.stop)
        roster.start()
        yield executor


def _close(client: distributed.Client) -> None:
    with suppress(Exception):  # With the scheduler gone there is nobody to say goodbye to.
        client.close(timeout=5)
