"""The client's side of a task: one Dask future, and the reports that its worker sends."""

from __future__ import annotations

import pickle
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import distributed

from hypergammon.errors import HypergammonError
from hypergammon_pipeline.cluster.executor import Task
from hypergammon_pipeline.cluster.hosting import Hosted
from hypergammon_pipeline.cluster.mail import Letter, Mailbox
from hypergammon_pipeline.cluster.roster import LOST_SCHEDULER, SCHEDULER_SECONDS, SILENCE_SECONDS, Roster
from hypergammon_pipeline.executors import packed

_NOWHERE = "tcp://127.0.0.1:0"
"""No worker has this address. Dask would take no address to mean any, and the task must wait as backlog."""

Inbox = SimpleQueue[tuple["Submission", Letter]]


class Submission:
    """A task that Dask may run on any of the workers in `rooms`. Its reports arrive in `inbox`."""

    def __init__(
        self, roster: Roster, inbox: Inbox, task: Task[Any], memory: float, rooms: Mapping[str, int]
    ) -> None:
        self._roster, self.rooms = roster, rooms
        self.worker: str | None = None
        """Where it is running, once it is."""
        self.progress_at = roster.now
        key = f"{type(task).__name__}-{uuid.uuid4().hex}"  # Fresh, so that Dask never reuses a result.
        client = roster.client
        self._orders, self._reports = Mailbox(client, f"{key}-orders"), Mailbox(client, f"{key}-reports")
        call = packed(Hosted(task, key, memory, rooms, float("inf") if roster.local else SILENCE_SECONDS))
        try:
            for mailbox in (self._orders, self._reports):
                client.sync(mailbox.create, callback_timeout=SCHEDULER_SECONDS)
            self._future = client.submit(pickle.loads, call, key=key, workers=list(rooms) or [_NOWHERE])
        except (Exception, distributed.CancelledError) as error:
            roster.require_running()
            raise HypergammonError(LOST_SCHEDULER) from error
        self._listening = self._reports.spawn(self._listen(inbox))

    async def _listen(self, inbox: Inbox) -> None:
        """On the client's event loop, so the task knows that its client lives even if the caller is busy."""
        while (letter := await self._reports.get()) is not None:
            if letter.kind != "idle":
                self.progress_at = self._roster.progress_at = self._roster.now
            if letter.kind not in ("idle", "progress"):
                inbox.put((self, letter))

    def order(self, message: Any) -> None:
        self.progress_at = self._roster.now
        self._orders.spawn(self._orders.put(message))

    def is_lost(self) -> bool:
        """Whether no outcome will come. Raises if the task could not even be hosted."""
        if (self.worker and not self._roster.trusts(self.worker)) or self._listening.done():
            return True
        if not self._future.done():
            return False
        try:
            reported, failure = pickle.loads(self._future.result(timeout=SILENCE_SECONDS))
        except (Exception, distributed.CancelledError) as error:
            if self._future.status != "error" or isinstance(error, distributed.KilledWorker):
                return True
            reported, failure = False, f"{type(error).__name__}: {error}"
        if failure:
            raise (
                HypergammonError(f"a task could not start: {failure}.")
                if isinstance(failure, str)
                else failure
            )
        return not reported

    async def _close(self) -> None:
        await self._orders.delete()
        await self._reports.delete()

    def cancel(self) -> list[Future[None]]:
        """If the task is still running, its next pulse raises. Gives what must end before the client does."""
        self._future.release()
        return [self._reports.spawn(self._close()), self._listening]


def withdraw(submissions: Sequence[Submission]) -> None:
    with suppress(RuntimeError):  # The client's event loop has closed.
        calls = [call for submission in submissions for call in submission.cancel()]
        for call in wait(calls, timeout=1).not_done:
            call.cancel()
