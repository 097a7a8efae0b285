"""Reaching Dask: a private cluster of threads in this process, or somebody else's scheduler."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
import distributed
from distributed.comm import inproc

from hypergammon.errors import HypergammonError, InputError
from hypergammon_pipeline.cluster.dask_executor import DaskExecutor
from hypergammon_pipeline.cluster.executor import Check, Executor

CONNECT_SECONDS = 15.0

_BATCHING_SECONDS = 0.0
"""Dask would hold messages back for up to 10 ms to batch them, which is a tenth of a 3-checker wave."""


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


def _local_client(stack: ExitStack, threads: int | None) -> distributed.Client:
    # Dask would look for this machine's outside address, only to put it in the names of in-process queues.
    inproc.global_manager._ip = "127.0.0.1"
    folder = stack.enter_context(
        tempfile.TemporaryDirectory(prefix="hypergammon-", ignore_cleanup_errors=True)
    )
    stack.enter_context(
        dask.config.set(
            {
                "temporary-directory": folder,
                "distributed.worker.profile.enabled": False,
                "distributed.admin.system-monitor.gil.enabled": False,
                "distributed.scheduler.worker-ttl": None,
                "distributed.admin.tick.interval": "1s",
                "distributed.admin.system-monitor.interval": "10s",
                "distributed.scheduler.http.routes": [],
                "distributed.worker.http.routes": [],
            }
        )
    )
    # Both always open an HTTP port, by default on every interface. Here it is on loopback and serves nothing.
    private = {"protocol": "inproc", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"nthreads": threads or dask.system.CPU_COUNT, "memory_limit": 0, "local_directory": folder}
    cluster = distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": private},
        workers={0: {"cls": distributed.Worker, "options": private | worker}},
    )
    stack.enter_context(cluster)
    client = distributed.Client(cluster, set_as_default=False)
    scheduler: Any = cluster.scheduler
    for stream in (*scheduler.stream_comms.values(), *scheduler.client_comms.values()):
        stream.interval = _BATCHING_SECONDS
    cluster.workers[0].batched_stream.interval = _BATCHING_SECONDS
    return client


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
) -> Iterator[Executor]:
    """The caller's client, or one for the scheduler at an address, or threads in this process.

    Each worker passes `check` before it gets a task.
    """
    local = client is None and scheduler is None
    if client is not None and (not isinstance(client, distributed.Client) or client.asynchronous):
        raise InputError("client must be a distributed.Client that was made without asynchronous=True.")
    if scheduler is not None and not scheduler.strip():
        raise InputError("the scheduler's address is empty. Give one such as tcp://HOST:8786.")
    with ExitStack() as stack:
        if client is None:
            stack.enter_context(_quiet_dask())
            client = _local_client(stack, threads) if scheduler is None else _remote_client(scheduler)
            stack.callback(_close, client)
            assert client.scheduler_comm is not None
            client.scheduler_comm.interval = _BATCHING_SECONDS
        executor = DaskExecutor(client, timeout, local)
        stack.callback(executor.stop)
        executor.admit(check)
        yield executor


def _close(client: distributed.Client) -> None:
    with suppress(Exception):  # With the scheduler gone there is nobody to say goodbye to.
        client.close(timeout=5)
