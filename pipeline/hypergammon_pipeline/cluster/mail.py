"""Small messages between the client and a running task, through the queues of Dask's scheduler.

They use the scheduler's own calls, since `distributed.Queue` would start a client in every worker.
"""

from __future__ import annotations

import asyncio
import pickle
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeVar

import distributed

T = TypeVar("T")

_ABANDONED_SECONDS = 3600
"""The scheduler keeps a socket open for a waiting call even if its caller has died, so none waits longer."""


Kind = Literal["started", "idle", "progress", "told", "answer", "result", "failure"]
"""An "answer" is the result of one step in a crew."""


class Letter(NamedTuple):
    """One report from a task to its client."""

    worker: str
    kind: Kind
    body: Any = None


class Mailbox:
    """One end of a queue. None is the last message."""

    def __init__(self, node: distributed.Client | distributed.Worker, name: str) -> None:
        self._node: Any = node
        self._name = name

    def spawn(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Start `work` on the event loop of the client or worker, from any thread."""
        return asyncio.run_coroutine_threadsafe(work, self._node.loop.asyncio_loop)

    async def create(self) -> None:
        """It holds one message, so a sender soon finds out that nobody is reading."""
        await self._node.scheduler.queue_create(name=self._name, maxsize=1)

    async def put(self, message: Any) -> None:
        data = pickle.dumps(message)
        await self._node.scheduler.queue_put(name=self._name, data=data, timeout=_ABANDONED_SECONDS)

    async def get(self) -> Any:
        while True:
            with suppress(TimeoutError):
                record = await self._node.scheduler.queue_get(name=self._name, timeout=_ABANDONED_SECONDS)
                return pickle.loads(record["value"])

    async def delete(self) -> None:
        """For the client that created it. Whoever is waiting for a message gets the last."""
        if not await self._node.scheduler.queue_qsize(name=self._name):
            await self.put(None)
        self._node._send_to_scheduler({"op": "queue_release", "name": self._name})
