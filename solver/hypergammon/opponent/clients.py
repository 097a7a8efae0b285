"""Bounds on what a server's clients can take: its connections, and its log."""

from __future__ import annotations

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

MAX_CLIENTS = 100
MAX_LOGGED = 20
LOG_SECONDS = 60.0
"""`MAX_LOGGED` refusals are logged in this time."""

log = logging.getLogger("hypergammon")


@dataclass(order=True)
class _Standing:
    """The client that compares lowest is the first to lose its place."""

    being_answered: bool
    has_been_answered: bool
    idle_since: float


class Clients:
    """The open connections. When there are too many, an idle one gives way to the newcomer."""

    def __init__(self) -> None:
        self._standing: dict[socket.socket, _Standing] = {}
        self._lock = threading.Lock()

    def admit(self, connection: socket.socket) -> bool:
        with self._lock:
            if len(self._standing) >= MAX_CLIENTS:
                idlest = min(self._standing, key=self._standing.__getitem__)
                if self._standing[idlest].being_answered:
                    return False
                del self._standing[idlest]
                with suppress(OSError):  # Its thread wakes, and closes it.
                    idlest.shutdown(socket.SHUT_RDWR)
            self._standing[connection] = _Standing(False, False, time.monotonic())
            return True

    def forget(self, connection: socket.socket) -> None:
        with self._lock:
            self._standing.pop(connection, None)

    @contextmanager
    def answering(self, connection: socket.socket) -> Iterator[None]:
        with self._lock:
            if (standing := self._standing.get(connection)) is None:
                raise ConnectionAbortedError
            standing.being_answered = True
        try:
            yield
            standing.has_been_answered = True
        finally:
            standing.being_answered, standing.idle_since = False, time.monotonic()


class RefusalLog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._count, self._until = 0, time.monotonic()

    def add(self, host: str, reason: str) -> None:
        with self._lock:
            if (now := time.monotonic()) >= self._until:
                self._count, self._until = 0, now + LOG_SECONDS
            self._count += 1
            if self._count <= MAX_LOGGED:
                log.warning("refused a line from %s: %s", host, reason)
            elif self._count == MAX_LOGGED + 1:
                log.warning("no more refusals are logged for %.0f seconds", self._until - now)
