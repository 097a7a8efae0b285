"""All that the solver needs from a cluster. `dask_executor` provides it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Task(Protocol[Result_co]):
    """A small picklable record that can be run any number of times, on any worker."""

    def run(self) -> Result_co: ...


Ask = Callable[[Task[Any]], Any]
"""Runs a task on one worker, and gives its result."""

Check = Callable[[str, Ask], None]
"""Given a worker's address and a way to ask it, raises `HypergammonError` if it must get no task."""


@dataclass(frozen=True)
class Resources:
    workers: int
    threads: int
    """For each worker."""
    memory: int
    """For each worker."""
    local: bool
    """Whether the one worker is this process, so that generations can stay in its memory."""


class Executor(Protocol):
    """Workers that have passed their check. Several threads may use one at once."""

    def resources(self, memory: int | None) -> Resources:
        """What the smallest worker has, with `memory` in place of its own if that is given."""

    def map(self, tasks: Sequence[Task[Result]], threads: int) -> list[Result]:
        """The results of `tasks`, in order, with at most `threads` of them running on each worker."""

    def broadcast(self, task: Task[None]) -> None:
        """Run a task that may be skipped on every worker."""

    def stop(self) -> None:
        """Make every `map`, in any thread, give up."""
