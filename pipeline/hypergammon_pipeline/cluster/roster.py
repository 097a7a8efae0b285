"""Which workers may be used: a watchdog that follows the scheduler's list, and checks each newcomer."""

from __future__ import annotations

import asyncio
import logging
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import distributed

from hypergammon.errors import HypergammonError, StoreError
from hypergammon_pipeline.cluster.checks import Check, CutOff, ReadCgroup, check_version
from hypergammon_pipeline.cluster.executor import WorkerLost
from hypergammon_pipeline.cluster.memory import SAFE_SHARE, CgroupLimit
from hypergammon_pipeline.executors import Errand, packed

log = logging.getLogger("hypergammon")

T = TypeVar("T")

WORKER_WAIT_SECONDS = 30.0
SCHEDULER_SECONDS = 20.0
ANSWER_SECONDS = 45.0
"""For each step of a worker's check."""
SILENCE_SECONDS = 10.0
"""A worker with no heartbeat for this long gets no tasks, and its running ones start again elsewhere."""
RECHECK_SECONDS = 10.0
"""How often a worker that cannot use the store gets another chance."""

_POLL_SECONDS = 0.25
_UNSTATED_MEMORY = 4_000_000_000
"""Shared by the workers of a host that were started with no memory limit."""

RESUME = "Run the same command again to go on from the last checkpoint."
LOST_SCHEDULER = f"lost the connection to the scheduler. Start it again if it has stopped. {RESUME}"


@dataclass
class Worker:
    threads: int
    dask_limit: int
    host: str
    heartbeat: float
    heard_at: float
    cgroup: CgroupLimit | None = None
    admitted: bool = False
    checking: bool = False
    refusal: HypergammonError | None = None
    check_at: float | None = 0.0
    """When its next check is due."""


class Roster:
    def __init__(self, client: distributed.Client, check: Check, timeout: float, local: bool) -> None:
        self.client, self._check, self.timeout, self.local = client, check, timeout, local
        self.workers: dict[str, Worker] = {}
        self.now = 0.0
        """Seconds of watching. It stands still while this process is suspended, as when a laptop sleeps."""
        self.progress_at = 0.0
        """When any task last showed progress."""
        self._staffed_at = 0.0
        self._scheduler_id: str | None = None
        self._changed = threading.Condition()
        self._fault: HypergammonError | None = None
        self._started = False
        self._doorbell: distributed.Future[int] | None = None

    def stop(self, fault: HypergammonError) -> None:
        """End the watch, and make `require_running` raise."""
        with self._changed:
            self._fault = self._fault or fault
            self._changed.notify_all()
        if self._doorbell:
            self._doorbell.release()

    def require_running(self) -> None:
        if self._fault:
            raise type(self._fault)(*self._fault.args)

    def wait_until(self, condition: Callable[[], T]) -> T:
        with self._changed:
            while True:
                self.require_running()
                if found := condition():
                    return found
                self._changed.wait(_POLL_SECONDS)

    def _heard(self, address: str) -> bool:
        worker = self.workers.get(address)
        return worker is not None and (self.local or self.now - worker.heard_at < SILENCE_SECONDS)

    def trusts(self, address: str) -> bool:
        """Whether a task that is running there may go on."""
        return self._heard(address) and getattr(self.workers.get(address), "admitted", False)

    def usable(self) -> dict[str, Worker]:
        """The workers that may be given a task."""
        return {at: each for at, each in self.workers.items() if self.trusts(at) and not each.checking}

    def memory(self, worker: Worker) -> int:
        """What a worker's process may use, unless the user says otherwise."""
        neighbours = [
            worker,
            *(w for w in self.workers.values() if w.host == worker.host and w is not worker),
        ]
        limit = worker.dask_limit or _UNSTATED_MEMORY / len(neighbours)
        if worker.cgroup:
            limit = min(limit, worker.cgroup.size / sum(each.cgroup == worker.cgroup for each in neighbours))
        return int(SAFE_SHARE * limit)

    def start(self) -> None:
        """Wait for the first workers and their checks.

        A worker that fails now stops the run, since it was meant to take part. A later one is left idle.
        """
        # An adaptive cluster starts a worker for this task, and keeps one for as long as its result is held.
        self._doorbell = None if self.local else self.client.submit(abs, 0, pure=False)
        self._poll()
        threading.Thread(target=self._watch, name="hypergammon-watchdog", daemon=True).start()

        def settled() -> bool:
            workers = [worker for address, worker in self.workers.items() if self._heard(address)]
            # Newcomers could keep arriving for ever, and the run need not wait for them all.
            checked = self.now > WORKER_WAIT_SECONDS + ANSWER_SECONDS or not any(w.checking for w in workers)
            return checked and bool(self.usable())

        self.wait_until(settled)
        self._started = True
        if not self.local:
            count = len(self.usable())
            log.info("%d worker%s passed the check", count, "" if count == 1 else "s")

    def is_cut_off(self, address: str) -> bool:
        """After a task's trouble with the store: check its worker again, to learn which is at fault."""
        if self.local or (worker := self.workers.get(address)) is None:
            return not self.local
        with self._changed:
            self._begin_check(address, worker)
        self.wait_until(lambda: not (worker.checking and self.trusts(address)))
        return not self.trusts(address)

    def require_scheduler(self) -> None:
        """Ask it now, so that no worker is blamed for its silence."""
        self.require_running()
        self._list_workers()

    def _watch(self) -> None:
        while not self._fault:
            began = time.monotonic()
            time.sleep(_POLL_SECONDS)
            try:
                self._poll(min(time.monotonic() - began, 1.0))
            except HypergammonError as error:
                self.stop(error)

    def _list_workers(self) -> dict[str, Any]:
        client: Any = self.client
        with suppress(Exception, distributed.CancelledError):
            if client.status == "running":
                found = client.sync(
                    client.scheduler.identity, n_workers=-1, callback_timeout=SCHEDULER_SECONDS
                )
                self._scheduler_id = self._scheduler_id or found["id"]
                if found["id"] == self._scheduler_id:  # One that has restarted knows nothing of our tasks.
                    return dict(found["workers"])
        raise HypergammonError(LOST_SCHEDULER)

    def _poll(self, elapsed: float = 0.0) -> None:
        if self.local and self.workers:
            self.now += elapsed
            return
        found, workers = self._list_workers(), {}
        now = self.now + elapsed
        for address, info in found.items():
            worker = workers[address] = self.workers.get(address) or Worker(
                info["nthreads"], info["memory_limit"] or 0, info["host"], info["last_seen"], now
            )
            # A worker that Dask has paused, or is retiring, still beats but starts no task.
            if info["last_seen"] != worker.heartbeat and info["status"] == "running":
                worker.heartbeat, worker.heard_at = info["last_seen"], now
        with self._changed:
            self.workers, self.now = workers, now
            for address, worker in workers.items():
                due = worker.check_at is not None and worker.check_at <= now
                if self.local:
                    worker.admitted = True
                elif due and found[address]["status"] == "running" and self._heard(address):
                    self._begin_check(address, worker)
            self._changed.notify_all()
        self._require_staff()

    def _require_staff(self) -> None:
        heard = [worker for address, worker in self.workers.items() if self._heard(address)]
        if any(worker.admitted for worker in heard):
            self._staffed_at = self.now
        # Workers that an adaptive cluster asks for may be queued behind other people's jobs.
        adaptive = getattr(getattr(self.client.cluster, "_adaptive", None), "periodic_callback", None)
        limit = self.timeout if adaptive else WORKER_WAIT_SECONDS
        hopeful = any(worker.checking and not worker.refusal for worker in heard)
        if self.now - self._staffed_at <= limit + ANSWER_SECONDS * hopeful:
            return
        advice = "Raise --timeout if they are queued" if adaptive else "Start some with `dask worker`"
        if self.workers:
            advice = "Those that it has are frozen, paused for lack of memory, or were refused. Replace them"
        raise HypergammonError(
            f"the scheduler has had no usable worker for {limit:.0f} seconds. "
            f"{advice}, then run the same command again."
        )

    def _begin_check(self, address: str, worker: Worker) -> None:
        if not worker.checking:
            worker.checking, worker.check_at = True, None
            threading.Thread(target=self._examine, args=(address, worker), daemon=True).start()

    def _examine(self, address: str, worker: Worker) -> None:
        ask = partial(self._ask, address)
        try:
            check_version(address, ask)
            self._check(address, ask)
            worker.cgroup = ask(ReadCgroup())
            if self._started and not worker.admitted:
                log.info("worker %s joined", address)
            worker.admitted, worker.refusal = True, None
        except WorkerLost:
            worker.admitted, worker.check_at = False, self.now + 1
        except HypergammonError as error:
            self._judge(worker, error)
        finally:
            with self._changed:
                worker.checking = False
                self._changed.notify_all()

    def _judge(self, worker: Worker, error: HypergammonError) -> None:
        if not self._started:
            self.stop(error)
        if isinstance(error, StoreError):
            worker.check_at = self.now + RECHECK_SECONDS
            if not isinstance(error, CutOff):  # The store itself has failed, and the tasks will say so.
                return
        if not (worker.refusal or self._fault):
            log.warning(
                "%s: %s", "setting a worker aside" if worker.admitted else "not using a new worker", error
            )
        worker.admitted, worker.refusal = False, error

    def _ask(self, address: str, errand: Errand) -> Any:
        """Run one step of a check. It is not a Dask task, so it need not wait for a busy worker."""
        try:
            answers: Any = self.client.run(
                asyncio.to_thread,
                pickle.loads,
                packed(errand),
                workers=[address],
                callback_timeout=ANSWER_SECONDS,
            )
        except (Exception, distributed.CancelledError) as error:
            late = isinstance(error, TimeoutError)
            if self._fault or not self._heard(address) or (isinstance(error, OSError) and not late):
                raise WorkerLost from error
            cause = (
                f"no answer in {ANSWER_SECONDS:.0f} seconds" if late else f"{type(error).__name__}: {error}"
            )
            raise HypergammonError(f"{cause}.") from None
        result, failure = pickle.loads(answers[address])
        if failure:
            raise HypergammonError(f"{failure}.") if isinstance(failure, str) else failure
        return result
