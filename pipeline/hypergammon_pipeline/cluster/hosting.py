"""The worker's side of a task: room in memory, the `Host`, and stopping when the client has gone."""

from __future__ import annotations

import asyncio
import gc
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import distributed

from hypergammon_pipeline.cluster.executor import Task
from hypergammon_pipeline.cluster.mail import Kind, Letter, Mailbox
from hypergammon_pipeline.executors import as_failure

T = TypeVar("T")

_BEAT_SECONDS = 0.5

_claims: defaultdict[str, list[float]] = defaultdict(list)
"""The memory of the tasks that are running, by their worker's address."""
_claims_changed = threading.Condition()


class Unwanted(Exception):
    """The task's client has cancelled it, has gone, or cannot be reached."""


@contextmanager
def _claim(address: str, memory: float, room: int) -> Iterator[None]:
    """A task may always run alone. If it does not fit beside the others, Dask places it again."""
    with _claims_changed:
        claims = _claims[address]
        if not _claims_changed.wait_for(lambda: not claims or sum(claims) + memory <= room, timeout=0.5):
            raise distributed.Reschedule
        claims.append(memory)
    try:
        yield
    finally:
        with _claims_changed:
            claims.remove(memory)
            _claims_changed.notify_all()


class DaskHost:
    """The `Host` of a task on a Dask worker."""

    folder: Path

    def __init__(self, worker: distributed.Worker, key: str, patience: float) -> None:
        self.kept: dict[str, Any] = {}
        self.cleanup = ExitStack()
        self.orders, self._reports = Mailbox(worker, f"{key}-orders"), Mailbox(worker, f"{key}-reports")
        self._worker, self._task = worker, worker.state.tasks[key]
        self._patience, self._heard_at = patience, time.monotonic()
        self._pulsed = self._ended = False

    def _require_wanted(self) -> None:
        # The scheduler cancels the tasks of a client that dies. One that is frozen or cut off stops reading.
        self._ended |= (
            self._task.state != "executing"
            or self._worker.status.name in ("closing", "closed", "failed")
            or time.monotonic() - self._heard_at > self._patience
        )
        if self._ended:
            raise Unwanted

    def pulse(self) -> None:
        self._pulsed = True
        self._require_wanted()

    def tell(self, message: Any) -> None:
        self.pulse()
        self.report("told", message)

    def report(self, kind: Kind, body: Any = None) -> None:
        self._require_wanted()
        self.wait_for(self._reports.spawn(self._reports.put(Letter(self._worker.address, kind, body))))

    def wait_for(self, call: Future[T]) -> T:
        """The answer to a call to the scheduler."""
        try:
            while not wait([call], timeout=0.1).done:
                self._require_wanted()
            return call.result()
        except (OSError, KeyError) as error:  # The scheduler has gone, or the client has deleted the queue.
            self._ended = True
            raise Unwanted from error
        finally:
            call.cancel()

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            self._require_wanted()
            sent_at, pulsed, self._pulsed = time.monotonic(), self._pulsed, False
            await self._reports.put(Letter(self._worker.address, "progress" if pulsed else "idle"))
            self._heard_at = sent_at

    def run(self, task: Task[Any]) -> tuple[Kind, Any]:
        """Run the task and clean up after it. Gives the last report to make."""
        self.report("started")
        beating = self._reports.spawn(self._beat())
        try:
            scratch = tempfile.TemporaryDirectory(
                dir=self._worker.local_directory, ignore_cleanup_errors=True
            )
            with scratch as folder, self.cleanup:
                self.folder = Path(folder)
                return "result", task.run(self)
        except Exception as error:
            failure = as_failure(error)
            if isinstance(failure, Exception):  # Its traceback and causes would keep the task's arrays alive.
                failure.__traceback__ = failure.__cause__ = failure.__context__ = None
        finally:
            beating.cancel()
            self.kept.clear()
        gc.collect()
        return "failure", failure

    def end(self) -> None:
        """Stop any thread that the task has left running, at its next pulse."""
        self._ended = True


@dataclass(frozen=True)
class Hosted:
    """A task, and what a worker needs to know to be its host."""

    task: Task[Any]
    key: str
    memory: float
    rooms: Mapping[str, int]
    """The memory that each worker has for tasks."""
    patience: float
    """How many seconds it goes on for while nobody reads its reports."""

    def run(self) -> bool:
        """Whether the outcome was reported."""
        worker = distributed.get_worker()
        try:
            with _claim(worker.address, self.memory, self.rooms[worker.address]):
                host = DaskHost(worker, self.key, self.patience)
                outcome = host.run(self.task)
            host.report(*outcome)
            host.end()
        except Unwanted:
            return False
        return True


@dataclass(frozen=True)
class Member:
    """A worker's whole time in a crew. As one long task, it keeps an adaptive cluster from retiring it."""

    def run(self, host: Any) -> None:
        while (step := host.wait_for(host.orders.spawn(host.orders.get()))) is not None:
            host.report("answer", step.run(host))
