"""The `Executor` on Dask.

Dask places, queues, steals and retries the tasks, among the workers that have passed their check. A task is
only submitted again when those workers change while it waits, or when its own falls silent.
"""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty
from typing import Any, NoReturn

import dask
import distributed
import psutil

from hypergammon.errors import HypergammonError, StoreError
from hypergammon_pipeline.cluster.executor import Resources, Result, Task, WorkerLost
from hypergammon_pipeline.cluster.hosting import Member
from hypergammon_pipeline.cluster.mail import Letter
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES, SAFE_SHARE, cgroup_limit
from hypergammon_pipeline.cluster.roster import RESUME, Roster
from hypergammon_pipeline.cluster.submission import Inbox, Submission, withdraw

log = logging.getLogger("hypergammon")

MOST_LOSSES = 6

_TICK_SECONDS = 0.1


def local_resources(threads: int | None, memory: int | None) -> Resources:
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    limit = min(free, distributed.system.MEMORY_LIMIT, cgroup.size if (cgroup := cgroup_limit()) else free)
    return Resources(1, threads or dask.system.CPU_COUNT, memory or int(SAFE_SHARE * limit), local=True)


def _count_loss(losses: int, worker: str | None) -> int:
    if losses + 1 >= MOST_LOSSES:
        raise HypergammonError(
            f"one task has lost its worker {MOST_LOSSES} times. If they run out of memory, "
            f"lower --memory. {RESUME}"
        )
    log.warning("%s was lost; its task starts again", f"worker {worker}" if worker else "a worker")
    return losses + 1


def _raise_failure(roster: Roster, letter: Letter) -> NoReturn:
    """Raise a task's failure, or `WorkerLost` if it only shows that its worker cannot reach the store."""
    if isinstance(letter.body, StoreError) and roster.is_cut_off(letter.worker):
        raise WorkerLost(letter.worker)
    place = "" if roster.local else f" on worker {letter.worker}"
    raise (
        HypergammonError(f"a task failed{place}: {letter.body}.")
        if isinstance(letter.body, str)
        else letter.body
    )


def _watch(roster: Roster, submission: Submission) -> None:
    """Raise if waiting for a task is no use."""
    if submission.is_lost():
        roster.require_scheduler()
        raise WorkerLost(submission.worker)
    # A task that has yet to start may be queued behind others, so any progress will do.
    since = submission.progress_at if submission.worker else max(submission.progress_at, roster.progress_at)
    if roster.now - since > roster.timeout and (submission.worker or roster.usable()):
        what = (
            f"a task on worker {submission.worker} has been stuck"
            if submission.worker
            else "no task has started"
        )
        raise HypergammonError(
            f"no progress: {what} for {roster.timeout:.0f} seconds (see --timeout). {RESUME}"
        )


class _Crew:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._inbox = Inbox()
        self.members: dict[Submission, str] = {}
        self.loss: WorkerLost | None = None
        self.busy = False

    def add(self, address: str) -> None:
        self.members[Submission(self._roster, self._inbox, Member(), math.inf, {address: 0})] = address

    @property
    def size(self) -> int:
        return len(self.members)

    def each(self, task: Callable[[int], Task[Result]]) -> list[Result]:
        try:
            return self.send([task(number) for number in range(self.size)])
        except WorkerLost as loss:
            self.loss = loss
            raise

    def send(self, orders: Sequence[Task[Any] | None]) -> list[Any]:
        if self.busy:
            raise self.loss or HypergammonError("a crew cannot go on after one of its tasks has failed.")
        self.busy = True
        for member, order in zip(self.members, orders, strict=True):
            member.order(order)
        answers: dict[Submission, Any] = {}
        while len(answers) < self.size:
            self._roster.require_running()
            try:
                member, letter = self._inbox.get(timeout=_TICK_SECONDS)
            except Empty:
                self._watch([member for member in self.members if member not in answers])
                continue
            if letter.kind == "failure":
                _raise_failure(self._roster, letter)
            elif letter.kind in ("answer", "result"):
                answers[member] = letter.body
            elif letter.kind == "started":
                if member.worker:  # A new worker at the old one's address, with no share.
                    raise WorkerLost(letter.worker)
                member.worker = letter.worker
        self.busy = False
        return [answers[member] for member in self.members]

    def _watch(self, awaited: list[Submission]) -> None:
        for address in self.members.values():
            if not self._roster.trusts(address):
                raise WorkerLost(address)
        for member in awaited:
            _watch(self._roster, member)


class DaskExecutor:
    """`memory` is the most that each worker may use, if the user has said."""

    def __init__(self, roster: Roster, memory: int | None) -> None:
        self._roster = roster
        self._memory = local_resources(None, memory).memory if roster.local else memory
        self._in_crews: set[str] = set()
        self._recruiting = threading.Lock()
        self._this_thread = threading.local()

    def stop(self) -> None:
        self._roster.stop(HypergammonError("stopped."))

    def _caps(self) -> dict[str, int]:
        """The memory of each usable worker."""
        return {at: self._memory or self._roster.memory(each) for at, each in self._roster.usable().items()}

    def resources(self) -> Resources:
        workers = self._roster.wait_until(self._roster.usable).values()
        memory = self._memory or min(map(self._roster.memory, workers))
        return Resources(len(workers), min(worker.threads for worker in workers), memory, self._roster.local)

    def _rooms(self, memory: int) -> dict[str, int]:
        """Where a task may run, and the memory that each of those workers has for tasks."""
        rooms = {address: cap - PROCESS_BYTES for address, cap in self._caps().items()}
        least = min(memory, max(rooms.values(), default=0))
        return {at: room for at, room in rooms.items() if room >= least and at not in self._in_crews}

    def run(self, task: Task[Result], memory: int, hear: Callable[[Any], None]) -> Result:
        roster, losses = self._roster, 0
        while True:
            roster.require_running()
            inbox = Inbox()
            submission = Submission(roster, inbox, task, memory, self._rooms(memory))
            try:
                while submission.worker or not inbox.empty() or submission.rooms == self._rooms(memory):
                    roster.require_running()
                    try:
                        _, letter = inbox.get(timeout=_TICK_SECONDS)
                    except Empty:
                        _watch(roster, submission)
                        continue
                    if letter.kind == "started":
                        if submission.worker:  # Dask has run it again.
                            losses = _count_loss(losses, submission.worker)
                        submission.worker = letter.worker
                    elif letter.worker != submission.worker:
                        continue  # The last words of the worker before.
                    elif letter.kind == "told":
                        hear(letter.body)
                    elif letter.kind == "failure":
                        _raise_failure(roster, letter)
                    else:
                        result: Result = letter.body
                        return result
            except WorkerLost:
                losses = _count_loss(losses, submission.worker)
            finally:
                withdraw([submission])

    def _recruit(self, most: int) -> list[str]:
        """The largest workers, once other crews have left enough of them."""

        def free() -> list[str]:
            caps = self._caps()
            found = sorted(caps.keys() - self._in_crews, key=lambda address: (-caps[address], address))
            return found[:most] if len(found) >= min(most, len(caps)) else []

        with self._recruiting:
            addresses = self._roster.wait_until(free)
            self._in_crews.update(addresses)
        return addresses

    @contextmanager
    def crew(self, most: int) -> Iterator[_Crew]:
        addresses, crew = self._recruit(most), _Crew(self._roster)
        try:
            for address in addresses:
                crew.add(address)
            yield crew
            if not crew.busy:
                with suppress(WorkerLost):  # Its work is done. This only waits for it to clean up.
                    crew.send([None] * crew.size)
        finally:
            withdraw(list(crew.members))
            self._in_crews.difference_update(addresses)
            # One thread drives one table, through as many crews as it takes.
            losses = getattr(self._this_thread, "losses", 0)
            self._this_thread.losses = 0
            if crew.loss:
                self._this_thread.losses = _count_loss(losses, *crew.loss.args)
