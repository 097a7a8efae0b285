"""The shares of one table, seen from its driver: one in this process, or one on each worker of a crew."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from hypergammon.storage.files import Files
from hypergammon.storage.zarr.manifest import SCRATCH
from hypergammon_pipeline.cluster.executor import Crew, Host
from hypergammon_pipeline.shares.share import Share

Role = TypeVar("Role")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class Team(Protocol):
    @property
    def is_split(self) -> bool: ...

    def each(self, step: Callable[[Share], Result]) -> list[Result]:
        """Take one step on every share, and wait for them all."""

    def new_folder(self) -> str:
        """A place in the store for the messages of one exchange, or of one pass."""

    def drop_folder(self, folder: str) -> None: ...


def _take_step(
    kind: Callable[[Share], Role], step: Callable[..., Result], arguments: Any, share: Share
) -> Result:
    return step(share.role(kind), *arguments)


@dataclass(frozen=True)
class Every(Generic[Role]):
    """One role of every share. `Every(team, Passer)(Passer.begin)` calls `begin` on them all."""

    team: Team
    kind: Callable[[Share], Role]

    def __call__(
        self,
        step: Callable[Concatenate[Role, Arguments], Result],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> list[Result]:
        return self.team.each(partial(_take_step, self.kind, step, arguments))


@dataclass(frozen=True)
class Alone:
    """The whole table, in the driver's own process. It sends no messages."""

    share: Share
    is_split = False

    def each(self, step: Callable[[Share], Result]) -> list[Result]:
        return [step(self.share)]

    def new_folder(self) -> str:
        return ""

    def drop_folder(self, folder: str) -> None:
        pass


@dataclass(frozen=True)
class _Open:
    make_share: Callable[[int, Host], Share]
    number: int

    def run(self, host: Host) -> None:
        host.kept["share"] = self.make_share(self.number, host)


@dataclass(frozen=True)
class _Step(Generic[Result]):
    step: Callable[[Share], Result]

    def run(self, host: Host) -> Result:
        return self.step(host.kept["share"])


class _Split:
    is_split = True

    def __init__(self, crew: Crew, files: Files, deleter: ThreadPoolExecutor) -> None:
        self._crew, self._files, self._deleter = crew, files, deleter
        self._folders = (f"{SCRATCH}/{uuid.uuid4().hex[:12]}-{serial}" for serial in itertools.count())
        self._deleting: Future[None] | None = None

    def each(self, step: Callable[[Share], Result]) -> list[Result]:
        return self._crew.each(lambda _: _Step(step))

    def new_folder(self) -> str:
        return next(self._folders)

    def drop_folder(self, folder: str) -> None:
        """It goes while the next steps run."""
        if self._deleting:
            self._deleting.result()
        self._deleting = self._deleter.submit(self._files.delete, folder)


@contextmanager
def split_over(crew: Crew, files: Files, make_share: Callable[[int, Host], Share]) -> Iterator[Team]:
    crew.each(partial(_Open, make_share))
    with ThreadPoolExecutor(1) as deleter:
        yield _Split(crew, files, deleter)
