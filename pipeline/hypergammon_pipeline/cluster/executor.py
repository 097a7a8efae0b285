"""All that the solver needs from a cluster. `dask_executor` provides it.

A table is solved in one of two ways. Most fit in one worker, and are a single task that `Executor.run`
lets the cluster place. A larger one is split over a `Crew`, whose workers each keep a share of it.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class WorkerLost(Exception):
    """A worker of a crew died, fell silent or lost its way to the store. Its share has gone with it."""


class Host(Protocol):
    """What a running task has from its worker. Any thread may use it."""

    folder: Path
    """For files that only this worker needs."""
    kept: dict[str, Any]
    """What one task of a crew leaves for the next."""
    cleanup: ExitStack
    """Closed when the task ends, or in a crew when the crew does or its client has gone."""

    def tell(self, message: Any) -> None:
        """Send something small and picklable to the `hear` of `Executor.run`."""

    def pulse(self) -> None:
        """Show progress, and raise if the result is no longer wanted. It is cheap, so call it often."""


class Task(Protocol[Result_co]):
    """A small picklable record of some work."""

    def run(self, host: Host) -> Result_co: ...


@dataclass(frozen=True)
class Resources:
    workers: int
    threads: int
    """For each worker."""
    memory: int
    """For each worker."""
    local: bool
    """Whether the one worker is this process."""


class Crew(Protocol):
    """Workers that are set aside for one table."""

    @property
    def size(self) -> int: ...

    def each(self, task: Callable[[int], Task[Result]]) -> list[Result]:
        """Run `task(i)` on worker i, all at once and each just once. Raises `WorkerLost`."""


class Executor(Protocol):
    """Workers that have passed their check. Several threads may use one at once."""

    def resources(self) -> Resources:
        """What the smallest worker has. It waits until there is one."""

    def run(self, task: Task[Result], memory: int, hear: Callable[[Any], None]) -> Result:
        """Run `task` on any worker that has `memory` to spare, and again elsewhere if that one is lost.

        `hear` gets what the task tells, in order, on the calling thread and before this returns.
        """

    def crew(self, most: int) -> AbstractContextManager[Crew]:
        """Up to `most` workers, and at least one, with all their memory."""

    def stop(self) -> None:
        """Make every `run` and `each`, in any thread, give up."""
