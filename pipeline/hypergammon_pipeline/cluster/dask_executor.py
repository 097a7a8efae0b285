"""Running tasks on Dask.

Tasks have no dependencies in Dask's eyes, since their data is in a tile store. Each is pinned to a worker
with room for it, which is what keeps `--memory`, and is sent elsewhere if that worker dies or falls silent.
"""

from __future__ import annotations

import logging
import pickle
import threading
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import distributed
import psutil

from hypergammon.errors import HypergammonError
from hypergammon_pipeline.cluster.executor import Check, Resources, Result, Task
from hypergammon_pipeline.executors import run_task
from hypergammon_pipeline.preflight import Version

log = logging.getLogger("hypergammon")

WORKER_WAIT_SECONDS = 30.0
ANSWER_SECONDS = 45.0
"""For each step of a worker's check."""
SILENCE_SECONDS = 10.0
"""A worker with no heartbeat for this long gets no tasks, and its running ones start again elsewhere."""

_MOST_LOSSES = 6

_SAFE_SHARE = 0.7
"""Dask pauses a worker at 80% of its memory limit, and a laptop has other things to do."""

_RESUME = "Run the same command again to go on from the last checkpoint."
_LOST_SCHEDULER = f"lost the connection to the scheduler. Start it again if it has stopped. {_RESUME}"


@dataclass(frozen=True)
class _Call:
    """Unpickling this runs the task. Dask only sees `pickle.loads`, so the scheduler needs no package."""

    task: Task[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return run_task, (pickle.dumps(self.task), None if self.task == Version() else Version().run())


def local_resources(threads: int | None, memory: int | None) -> Resources:
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    default = int(_SAFE_SHARE * min(free, distributed.system.MEMORY_LIMIT))
    return Resources(1, threads or dask.system.CPU_COUNT, memory or default, local=True)


@dataclass
class _Worker:
    threads: int
    memory_limit: int
    host: str
    heartbeat: float
    heard_at: float
    checking: bool = False
    admitted: bool = False
    refusal: HypergammonError | None = None


class _WorkerLost(Exception):
    """A worker died or fell silent before it gave a result. That says nothing about the task."""


@dataclass
class _Running:
    number: int
    worker: str
    future: distributed.Future[bytes]
    checked_at: float
    waited: float = 0.0


class DaskExecutor:
    """The `Executor` for a client's workers."""

    def __init__(self, client: distributed.Client, timeout: float, local: bool) -> None:
        self._local = local
        self._client, self._timeout = client, timeout
        self._workers: dict[str, _Worker] = {}
        self._busy: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._polling = threading.Lock()
        self._polled_at = 0.0
        self._check: Check = lambda address, ask: None
        self._connected, self._started, self._stopped = True, False, False

    def stop(self) -> None:
        """Make every `map`, in any thread, give up."""
        self._stopped = True

    def _identity(self) -> dict[str, Any]:
        client = self._client
        with suppress(OSError, RuntimeError, distributed.CancelledError):
            if self._connected and client.status == "running" and (scheduler := client.scheduler) is not None:
                identity: dict[str, Any] = client.sync(scheduler.identity, n_workers=-1, callback_timeout=20)
                return identity
        self._connected = False
        raise HypergammonError(_LOST_SCHEDULER)

    def _poll(self, at_once: bool = False) -> None:
        """Learn which workers there are, and start the check of any newcomer."""
        if not (at_once or time.monotonic() - self._polled_at > 1) or not self._polling.acquire(at_once):
            return
        try:
            found, now, workers = self._identity()["workers"], time.monotonic(), {}
            for address, info in found.items():
                worker = workers[address] = self._workers.get(address) or _Worker(
                    info["nthreads"], info["memory_limit"] or 0, info["host"], info["last_seen"], now
                )
                # A worker that Dask has paused, or is retiring, still beats but starts no task.
                if self._local or (info["last_seen"] != worker.heartbeat and info["status"] == "running"):
                    worker.heartbeat, worker.heard_at = info["last_seen"], now
            self._workers, self._polled_at = workers, now
            for address, worker in workers.items():
                if self._alive(address) and not (worker.checking or worker.admitted or worker.refusal):
                    worker.checking = True
                    threading.Thread(target=self._examine, args=(address, worker), daemon=True).start()
        finally:
            self._polling.release()

    def _examine(self, address: str, worker: _Worker) -> None:
        try:
            self._check(address, partial(self._ask, address))
            worker.admitted = True
            if self._started:
                log.info("worker %s joined", address)
        except _WorkerLost:
            pass  # It is checked again if it comes back.
        except HypergammonError as error:
            worker.refusal = error
            if self._started and not self._stopped:
                log.warning("not using a new worker: %s", error)
        finally:
            worker.checking = False
            self._wake(None)

    def _alive(self, address: str) -> bool:
        worker = self._workers.get(address)
        return worker is not None and self._polled_at - worker.heard_at < SILENCE_SECONDS

    def _no_workers(self) -> HypergammonError:
        advice = "Start some with `dask worker`"
        if self._workers:
            advice = "Those that it has are frozen, paused for lack of memory, or were refused. Replace them"
        return HypergammonError(
            f"the scheduler has had no usable worker for {WORKER_WAIT_SECONDS:.0f} seconds. "
            f"{advice}, then run the same command again."
        )

    def admit(self, check: Check) -> None:
        """Wait for workers, and have each pass `check` before it gets any task, now or when it joins.

        A worker that fails now stops the run, since it was meant to take part. A later one is left idle.
        """
        self._check = check
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        while True:
            self._poll(at_once=True)
            with self._changed:
                checking = any(worker.checking for worker in self._workers.values())
                for worker in self._workers.values():
                    if worker.refusal:
                        raise worker.refusal
                admitted = sum(worker.admitted for worker in self._workers.values())
                # Newcomers could keep arriving for ever, and the run need not wait for them all.
                if admitted and not (checking and time.monotonic() < deadline + ANSWER_SECONDS):
                    break
                if time.monotonic() > deadline and not checking:
                    raise self._no_workers()
                self._changed.wait(0.2)
        self._started = True
        if not self._local:
            log.info("%d worker%s passed the check", admitted, "" if admitted == 1 else "s")

    def resources(self, memory: int | None) -> Resources:
        """What the smallest worker has."""
        workers = [worker for worker in self._workers.values() if worker.admitted]
        if not workers:
            raise self._no_workers()
        threads = min(worker.threads for worker in workers)
        if self._local:
            return local_resources(threads, memory)
        sharing = Counter(worker.host for worker in workers)
        limits = [worker.memory_limit or 4e9 / sharing[worker.host] for worker in workers]
        return Resources(len(workers), threads, memory or int(_SAFE_SHARE * min(limits)), local=False)

    def _submit(self, tasks: Sequence[Task[Any]], address: str) -> list[distributed.Future[bytes]]:
        keys = [f"{type(task).__name__}-{uuid.uuid4().hex}" for task in tasks]
        blobs = [pickle.dumps(_Call(task)) for task in tasks]
        try:
            return list(self._client.map(pickle.loads, blobs, key=keys, workers=[address], pure=False))
        except Exception as error:
            raise HypergammonError(_LOST_SCHEDULER) from error

    def _outcome(self, future: distributed.Future[bytes], address: str) -> Any:
        """The task's result, or its own failure. Fetching it takes the worker, which may be gone by now."""
        if not future.done():
            raise _WorkerLost
        try:
            outcome = future.result(timeout=SILENCE_SECONDS)
        except (Exception, distributed.CancelledError) as error:
            if future.status == "error" and not isinstance(error, distributed.KilledWorker):
                raise HypergammonError(
                    f"a task could not start ({type(error).__name__}: {error})."
                ) from error
            raise _WorkerLost from error
        result, failure = pickle.loads(outcome)
        if isinstance(failure, str):
            raise HypergammonError(
                f"a task failed{'' if self._local else f' on worker {address}'}: {failure}."
            )
        if failure:
            raise failure
        return result

    def _settle(self, futures: dict[str, distributed.Future[bytes]], wait: float) -> bool:
        """Wait until each worker has finished its task or is lost. False if the time runs out first."""
        deadline = time.monotonic() + wait
        for future in futures.values():
            future.add_done_callback(self._wake)
        while time.monotonic() < deadline:
            self._poll()
            with self._changed:
                if self._stopped or all(each.done() or not self._alive(at) for at, each in futures.items()):
                    return True
                self._changed.wait(0.2)
        return False

    def _ask(self, address: str, task: Task[Result]) -> Result:
        """Run one task of the check on one worker."""
        [future] = self._submit([task], address)
        if not self._settle({address: future}, ANSWER_SECONDS):
            raise HypergammonError(f"it did not answer within {ANSWER_SECONDS:.0f} seconds.")
        result: Result = self._outcome(future, address)
        return result

    def broadcast(self, task: Task[None]) -> None:
        """Run a task that may be skipped on every worker in use."""
        with suppress(HypergammonError):
            usable = [at for at, worker in self._workers.items() if worker.admitted and self._alive(at)]
            self._settle({address: self._submit([task], address)[0] for address in usable}, 2)

    def _wake(self, _: object) -> None:
        with self._changed:
            self._changed.notify_all()

    def _claim(self, wanted: int, threads: int) -> Counter[str]:
        """Take up to `wanted` free places, spread over the workers."""
        claimed: Counter[str] = Counter()
        with self._changed:
            usable = {
                at: min(w.threads, threads)
                for at, w in self._workers.items()
                if w.admitted and self._alive(at)
            }
            for _ in range(wanted):
                free = [address for address, places in usable.items() if self._busy[address] < places]
                if free:
                    address = min(free, key=self._busy.__getitem__)
                    self._busy[address] += 1
                    claimed[address] += 1
        return claimed

    def _free(self, each: _Running) -> None:
        with self._changed:
            self._busy[each.worker] -= 1
            self._changed.notify_all()

    def map(self, tasks: Sequence[Task[Result]], threads: int) -> list[Result]:
        """The results of `tasks`, with at most `threads` tasks running on each worker."""
        waiting, results = list(range(len(tasks))), {}
        running: list[_Running] = []
        losses: Counter[int] = Counter()
        staffed_at = time.monotonic()
        try:
            while waiting or running:
                if self._stopped:
                    raise HypergammonError("stopped.")
                self._poll()
                now = time.monotonic()
                if any(worker.admitted and self._alive(at) for at, worker in self._workers.items()):
                    staffed_at = now
                elif now - staffed_at > WORKER_WAIT_SECONDS:
                    raise self._no_workers()
                for address, count in self._claim(len(waiting), threads).items():
                    numbers, waiting = waiting[:count], waiting[count:]
                    futures = self._submit([tasks[number] for number in numbers], address)
                    for number, future in zip(numbers, futures, strict=True):
                        running.append(_Running(number, address, future, now))
                        future.add_done_callback(self._wake)
                with self._changed:
                    if not any(each.future.done() for each in running):
                        self._changed.wait(0.2 if running else 0.02)
                for each in [each for each in running if each.future.done() or not self._alive(each.worker)]:
                    running.remove(each)
                    self._free(each)
                    try:
                        results[each.number] = self._outcome(each.future, each.worker)
                    except _WorkerLost:
                        self._poll(at_once=True)
                        log.warning("worker %s died or fell silent; its task starts again", each.worker)
                        waiting.insert(0, each.number)
                        losses[each.number] += 1
                self._refuse_endless(running, losses)
        finally:
            for each in running:
                self._free(each)
        return [results[number] for number in range(len(tasks))]

    def _refuse_endless(self, running: list[_Running], losses: Counter[int]) -> None:
        if losses and max(losses.values()) >= _MOST_LOSSES:
            raise HypergammonError(
                f"one task has lost its worker {_MOST_LOSSES} times. If they run out of memory, "
                f"lower --memory. {_RESUME}"
            )
        for each in running:
            # A long gap between two looks means that this process was suspended, as when a laptop sleeps.
            now = time.monotonic()
            each.waited, each.checked_at = each.waited + min(now - each.checked_at, 1.0), now
            if each.waited > self._timeout:
                raise HypergammonError(
                    f"no progress: a task on worker {each.worker} has run for {self._timeout:.0f} seconds "
                    f"(see --timeout). {_RESUME}"
                )
